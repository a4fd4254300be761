"""Joining, splitting and repeating tensors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from oarlock.core import sizes
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, views
from paddle._arguments import (
    AxesLike,
    IntLike,
    ShapeLike,
    as_axis,
    as_ints,
    as_shape,
    as_size,
    as_tensors,
)
from paddle._operator import export, operator
from paddle.tensor.manipulation._axes import (
    INTEGERS,
    along,
    as_sizes,
    declared,
    deferred_shape,
    existing_axis,
)


@operator(aliases={"tensors": "x"})
def concat(
    x: Sequence[Tensor], axis: IntLike = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """Tensors of one dtype joined along an axis that they have."""
    parts = as_tensors(x)
    if all(part.dtype is parts[0].dtype for part in parts):  # an empty vector fits any shape
        parts = [part for part in parts if part._shape != (0,)] or parts
    return along(parts, axis, lambda parts, axis: [views.concat(parts, axis)])[0]


@operator(aliases={"tensors": "x"})
def stack(
    x: Sequence[Tensor], axis: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """Tensors of one shape and dtype joined along a new axis."""
    parts = as_tensors(x)
    axis, shape = as_axis(axis, parts[0].ndim + 1), parts[0]._shape
    for part in parts:
        if sizes.shapes_differ(part._shape, shape):
            raise ValueError(f"shapes {list(shape)} and {list(part._shape)} differ")
    return views.concat([views.basic_index(p, (*[views.WHOLE] * axis, None)) for p in parts], axis)


def _equal_part(size: int, count: int) -> int:
    if size % count:
        raise ValueError(f"cannot split an axis of size {size} into {count} equal parts")
    return size // count


def _section_lengths(size: int, sections: Shape) -> list[int]:
    rest = size - sum(length for length in sections if length != -1)
    if sections.count(-1) > 1 or min(sections) < -1 or rest < 0 or (rest and -1 not in sections):
        raise ValueError(f"cannot split an axis of size {size} into sections {list(sections)}")
    return [rest if length == -1 else length for length in sections]


@operator(aliases={})
def split(
    x: Tensor, num_or_sections: int | ShapeLike, axis: IntLike = 0, name: str | None = None
) -> list[Tensor]:
    """Copies of that many equal parts, or of parts of the given lengths, of which one may be -1."""
    return along([x], axis, lambda parts, axis: _split(parts[0], num_or_sections, axis))


def _split(x: Tensor, parts: Any, axis: int) -> list[Tensor]:
    if isinstance(parts, INTEGERS) or (isinstance(parts, Tensor) and not parts.ndim):
        (count,) = as_ints(parts)
        if count <= 0:
            raise ValueError(f"the number of parts must be positive, got {count}")
        found = cut(x, axis, [sizes.deferred(_equal_part, x._shape[axis], count)] * count)
    else:
        found = _sections(x, as_shape(parts), axis)
    return [maps.copy(part) for part in found]


def cut(x: Tensor, axis: int, lengths: Sequence[Any]) -> list[Tensor]:
    """Views of these lengths, one after the other."""
    edges = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    return [views.narrow(x, axis, start, stop) for start, stop in edges]


def _sections(x: Tensor, sections: Shape, axis: int) -> list[Tensor]:
    if not sections:
        raise ValueError("needs at least one section")
    lengths = deferred_shape(len(sections), _section_lengths, x._shape[axis], sections)
    return [declared(part, axis, n) for part, n in zip(cut(x, axis, lengths), sections)]


@operator
def split_with_sizes(self: Tensor, split_sizes: Sequence[int], dim: int = 0) -> list[Tensor]:
    """Views of the given lengths, which add up to the size of axis `dim`."""
    sections = as_shape(split_sizes)
    if -1 in sections:
        raise ValueError(f"no size may be negative, got {list(sections)}")
    return _sections(self, sections, existing_axis(self, dim))


@operator
def chunk(x: Tensor, chunks: int, axis: IntLike = 0, name: str | None = None) -> list[Tensor]:
    """Copies of `chunks` equal parts."""
    return split(x, chunks, axis)


@operator
def unbind(input: Tensor, axis: int = 0) -> list[Tensor]:
    """A view for each index along `axis`."""
    axis = existing_axis(input, axis)
    if not sizes.is_known(input._shape[axis]):
        raise ValueError(f"axis {axis} of shape {list(input._shape)} must have a known size")
    return [views.basic_index(input, (*[views.WHOLE] * axis, i)) for i in range(input._shape[axis])]


@operator
def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """A copy for each index along `axis`, which must have size `num` if that is given."""
    axis = existing_axis(x, axis)
    if num is not None:
        if sizes.differ(x._shape[axis], num):
            raise ValueError(f"num is {num}, but axis {axis} has size {x._shape[axis]}")
        x = declared(x, axis, num)
    return [maps.copy(part) for part in unbind(x, axis)]


@fused
def _tile(x: Tensor, times: Shape) -> Tensor:
    shape = (1,) * (len(times) - x.ndim) + x._shape
    pairs = list(zip((1,) * (x.ndim - len(times)) + times, shape))
    spaced = views.reshape(x, [n for _, size in pairs for n in (1, size)])
    repeated = views.broadcast_to(spaced, [n for pair in pairs for n in pair])
    return views.reshape(repeated, [count * size for count, size in pairs])


@operator(aliases={"dims": "repeat_times"}, varargs="repeat_times")
def tile(x: Tensor, repeat_times: ShapeLike, name: str | None = None) -> Tensor:
    """The whole of `x` repeated along each axis. The shorter of the two is padded in front."""
    return _tile(x, as_shape(repeat_times))


@operator(varargs="repeats")
def repeat(input: Tensor, repeats: ShapeLike) -> Tensor:
    """The same as `tile`."""
    return tile(input, as_sizes(repeats))


def _repeated_size(size: int, repeats: int, output_size: int | None) -> int:
    if repeats <= 0:
        raise ValueError(f"repeats must be positive, got {repeats}")
    if output_size not in (None, size * repeats):
        raise ValueError(f"output_size is {output_size}, but the result has {size * repeats}")
    return size * repeats


@operator
def repeat_interleave(
    x: Tensor,
    repeats: IntLike,
    axis: int | None = None,
    name: str | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Each slice along `axis` repeated in place; without `axis`, each element of the flattened `x`.

    `repeats` is one count, or a count for each slice. `output_size` is checked against their sum.
    """
    if axis is None or x.ndim == 0:
        x, axis = views.flatten(x), axis or 0
    axis = as_axis(axis, x.ndim)
    before, size, after = x._shape[:axis], x._shape[axis], x._shape[axis + 1 :]
    total = None if output_size in (None, -1) else as_size(output_size)
    if isinstance(repeats, Tensor):
        if repeats.ndim and sizes.shapes_differ(repeats._shape, (size,)):
            raise ValueError(f"repeats must have shape [{size}], got {list(repeats._shape)}")
        counts = views.broadcast_to(repeats, (size,))
        return indexing.take(x, indexing.repeated_positions(counts, total=total), axis)
    count = as_size(repeats)
    total = sizes.deferred(_repeated_size, size, count, total)
    spaced = views.reshape(x, (*before, size, 1, *after))
    repeated = views.broadcast_to(spaced, (*before, size, count, *after))
    return views.reshape(repeated, (*before, total, *after))


def _seam(size: int, shift: int) -> int:
    return -shift % size if size else 0


@operator(aliases={"dims": "axis"})
def roll(
    x: Tensor, shifts: int | ShapeLike, axis: AxesLike = None, name: str | None = None
) -> Tensor:
    """A copy with the elements moved along, wrapping round; without `axis`, as if flattened."""
    moves, axes = as_sizes(shifts), () if axis is None else as_ints(axis)
    result, axes = (x, axes) if axes and x.ndim else (views.flatten(x), axes or (0,))
    if len(moves) != len(axes) or not moves:
        raise ValueError(f"needs one shift for each axis, got shifts {list(moves)} and axis {axis}")
    for shift, one in zip(moves, axes):
        one = as_axis(one, result.ndim)
        seam = sizes.deferred(_seam, result._shape[one], shift)
        ends = [views.narrow(result, one, seam, None), views.narrow(result, one, None, seam)]
        result = views.concat(ends, one)
    return views.reshape(result, x._shape)


cat = concatenate = concat

export(globals(), leave_out={"cut"})
