"""Joining, splitting and repeating tensors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from oarlock.core import sizes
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


def _existing_axis(x: Tensor, axis: IntLike) -> int:
    if x.ndim == 0:
        raise ValueError("a 0-d tensor has no axis to work along")
    return as_axis(axis, x.ndim)


@operator(aliases={"tensors": "x"})
def concat(
    x: Sequence[Tensor], axis: IntLike = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """Tensors of one dtype joined along an axis that they have."""
    parts = as_tensors(x)
    parts = [part for part in parts if part._shape != (0,)] or parts  # an empty vector fits any
    return views.concat(parts, _existing_axis(parts[0], axis))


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
    if count <= 0 or size % count:
        raise ValueError(f"cannot split an axis of size {size} into {count} equal parts")
    return size // count


def _section(size: int, sections: tuple[int, ...], index: int) -> int:
    rest = size - sum(length for length in sections if length != -1)
    if sections.count(-1) > 1 or min(sections) < -1 or rest < 0 or (rest and -1 not in sections):
        raise ValueError(f"cannot split an axis of size {size} into sections {list(sections)}")
    return rest if sections[index] == -1 else sections[index]


@operator(aliases={})
def split(
    x: Tensor, num_or_sections: int | ShapeLike, axis: IntLike = 0, name: str | None = None
) -> list[Tensor]:
    """Copies of that many equal parts, or of parts of the given lengths, of which one may be -1."""
    axis = _existing_axis(x, axis)
    size = x._shape[axis]
    if isinstance(num_or_sections, (list, tuple)) or getattr(num_or_sections, "shape", None):
        if not (sections := as_shape(num_or_sections)):
            raise ValueError("needs at least one section")
        lengths = [sizes.deferred(_section, size, sections, i) for i in range(len(sections))]
    else:
        (count,) = as_ints(num_or_sections)
        lengths = [sizes.deferred(_equal_part, size, count)] * count
    edges = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    parts = [views.narrow(x, axis, start, stop) for start, stop in edges]
    if not isinstance(num_or_sections, (list, tuple)) or sizes.is_known(size):
        return [maps.copy(part) for part in parts]
    return [maps.copy(_sized(p, axis, n)) for p, n in zip(parts, as_shape(num_or_sections))]


def _sized(x: Tensor, axis: int, length: Any) -> Tensor:
    """`x`, with a size that is unknown to the graph declared to be `length`, unless that is -1."""
    if type(length) is not int or length < 0:
        return x
    return views.reshape(x, (*x._shape[:axis], length, *x._shape[axis + 1 :]))


@operator
def chunk(x: Tensor, chunks: int, axis: IntLike = 0, name: str | None = None) -> list[Tensor]:
    """Copies of `chunks` equal parts."""
    return split(x, chunks, axis)


@operator
def unbind(input: Tensor, axis: int = 0) -> list[Tensor]:
    """A view for each index along `axis`."""
    axis = _existing_axis(input, axis)
    if not sizes.is_known(input._shape[axis]):
        raise ValueError(f"axis {axis} of shape {list(input._shape)} must have a known size")
    return [views.basic_index(input, (*[views.WHOLE] * axis, i)) for i in range(input._shape[axis])]


@operator
def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """A copy for each index along `axis`, which must have size `num` if that is given."""
    axis = _existing_axis(x, axis)
    if num is not None:
        if sizes.differ(x._shape[axis], num):
            raise ValueError(f"num is {num}, but axis {axis} has size {x._shape[axis]}")
        x = _sized(x, axis, num)
    return [maps.copy(part) for part in unbind(x, axis)]


@operator(aliases={"dims": "repeat_times"}, varargs="repeat_times")
def tile(x: Tensor, repeat_times: ShapeLike, name: str | None = None) -> Tensor:
    """The whole of `x` repeated along each axis. The shorter of the two is padded in front."""
    times = as_shape(repeat_times)
    shape = (1,) * (len(times) - x.ndim) + x._shape
    pairs = list(zip((1,) * (x.ndim - len(times)) + times, shape))
    spaced = views.reshape(x, [n for _, size in pairs for n in (1, size)])
    repeated = views.broadcast_to(spaced, [n for pair in pairs for n in pair])
    return views.reshape(repeated, [count * size for count, size in pairs])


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


def _cut(size: int, shift: int) -> int:
    return -shift % size if size else 0


@operator(aliases={"dims": "axis"})
def roll(
    x: Tensor, shifts: int | ShapeLike, axis: AxesLike = None, name: str | None = None
) -> Tensor:
    """A copy with the elements moved along, wrapping round; without `axis`, as if flattened."""
    moves = as_shape(shifts if isinstance(shifts, (list, tuple, Tensor)) else [shifts])
    flat = axis is None or x.ndim == 0
    result, axes = (views.flatten(x), (0,)) if flat else (x, as_ints(axis))
    if len(moves) != len(axes) or not moves:
        raise ValueError(f"needs one shift for each axis, got shifts {list(moves)} and axis {axis}")
    for shift, one in zip(moves, axes):
        one = as_axis(one, result.ndim)
        cut = sizes.deferred(_cut, result._shape[one], shift)
        ends = [views.narrow(result, one, cut, None), views.narrow(result, one, None, cut)]
        result = views.concat(ends, one)
    return views.reshape(result, x._shape)


export(globals())
