"""Changing a tensor's shape, order of axes or dtype."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core import dtypes, errors, sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from paddle._arguments import AxesLike, DTypeLike, ShapeLike, as_axis, as_ints, as_shape
from paddle._operator import export, inplace, operator, synonym


@operator
def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """A copy in another dtype. Floats become integers by truncation."""
    wanted = dtypes.convert(dtype)
    return maps.copy(x) if wanted is x.dtype else maps.cast(x, wanted)


def _completed(old: Shape, shape: Shape) -> Shape:
    """`shape` with each 0 copied from `old`, and its -1 worked out."""
    count, new = math.prod(old), list(shape)
    if 0 in new and count != 0:
        if 0 in new[len(old) :]:
            raise ValueError(f"a 0 in {list(shape)} has no axis of {list(old)} to copy")
        new = [old[axis] if size == 0 else size for axis, size in enumerate(new)]
    if -1 in new:
        free = new.index(-1)
        others = new[:free] + new[free + 1 :]
        if any(type(size) is int and size < 0 for size in others):
            raise ValueError(f"only one size may be negative, and only -1, got {list(shape)}")
        if 0 in others:  # any size would fit, so the other axes decide
            new[free] = math.prod(filter(None, old)) // math.prod(filter(None, others))
        else:
            new[free] = count // math.prod(others)
        if sizes.differ(math.prod(new), count):
            raise ValueError(f"cannot reshape {list(old)} ({count} elements) to {list(shape)}")
    return tuple(new)


def _completed_size(old: Shape, shape: Shape, axis: int) -> int:
    return _completed(old, shape)[axis]


@operator(varargs="shape")
def reshape(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """A view in another shape, or a copy if strides cannot express it.

    A size of -1 is worked out from the others, and a 0 copies the size of the same axis of `x`.
    """
    asked = as_shape(shape)
    if sizes.is_known(asked):
        return views.reshape(x, _completed(x._shape, asked))
    return views.reshape(
        x,
        [
            size
            if type(size) is int and size > 0
            else sizes.deferred(_completed_size, x._shape, asked, axis)
            for axis, size in enumerate(asked)
        ],
    )


@operator(aliases={"start_dim": "start_axis", "end_dim": "stop_axis"})
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Tensor:
    """`x` reshaped so that the axes from `start_axis` to `stop_axis` become one."""
    first, last, old = as_axis(start_axis, x.ndim), as_axis(stop_axis, x.ndim), x._shape
    if first > last:
        raise ValueError(f"start_axis {start_axis} comes after stop_axis {stop_axis}")
    return views.reshape(x, (*old[:first], math.prod(old[first : last + 1]), *old[last + 1 :]))


@operator
def squeeze(x: Tensor, axis: AxesLike = None, name: str | None = None) -> Tensor:
    """A view without the axes of size 1. Axes of another size in `axis` are left."""
    named = [as_axis(one, x.ndim) for one in (() if axis is None else as_ints(axis))]
    kept = [
        size
        for index, size in enumerate(x._shape)
        if not (index in named and type(size) is sizes.Dim)
        and (size != 1 or (named and index not in named))
    ]
    return views.reshape(x, kept)


@operator
def unsqueeze(x: Tensor, axis: AxesLike, name: str | None = None) -> Tensor:
    """A view with axes of size 1 inserted, one after the other."""
    shape = list(x._shape)
    for one in as_ints(axis):
        shape.insert(as_axis(one, len(shape) + 1), 1)
    return views.reshape(x, shape)


@operator
def transpose(x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
    """A view whose axis i is axis `perm[i]` of `x`. Two integers in place of `perm` swap axes."""
    if isinstance(perm, int) and isinstance(name, int):
        a, b = as_axis(perm, x.ndim), as_axis(name, x.ndim)
        return views.transpose(x, [{a: b, b: a}.get(axis, axis) for axis in range(x.ndim)])
    return views.transpose(x, sizes.normalize_axes(as_shape(perm), x.ndim))


@operator
def t(input: Tensor, name: str | None = None) -> Tensor:
    """The transpose of a matrix, as a view. A vector or scalar stays as it is."""
    if input.ndim > 2:
        raise ValueError(f"takes at most two axes, got shape {list(input._shape)}; use transpose")
    return views.transpose(input, range(input.ndim)[::-1])


@operator
def moveaxis(x: Tensor, source: AxesLike, destination: AxesLike, name: str | None = None) -> Tensor:
    """A view with the axes `source` at the positions `destination`."""
    try:
        old, new = (sizes.normalize_axes(as_ints(axes), x.ndim) for axes in (source, destination))
    except ValueError as error:
        raise errors.AssertedError(*error.args) from None
    if len(old) != len(new):
        raise errors.AssertedError(f"{source} and {destination} differ in length")
    return views.move_axes(x, old, new) if x.ndim else views.reshape(x, ())


@operator(aliases={"dim1": "axis1", "dim2": "axis2"})
def diagonal(
    x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """A view whose last axis runs along a diagonal of two axes of `x`."""
    if x.ndim < 2:
        raise errors.RangeError(f"needs at least two axes, got shape {list(x._shape)}")
    x = views.move_axes(x, sizes.normalize_axes((axis1, axis2), x.ndim), (x.ndim - 2, x.ndim - 1))
    row, column = max(-offset, 0), max(offset, 0)
    length = sizes.deferred(_diagonal_length, x._shape[-2] - row, x._shape[-1] - column)
    square = [(start, start + length, None) for start in (row, column)]
    return views.diagonal(views.basic_index(x, (*[views.WHOLE] * (x.ndim - 2), *square)))


def _diagonal_length(rows: int, columns: int) -> int:
    return max(0, min(rows, columns))


def _or_kept(size: int, old: int) -> int:
    return old if size == -1 else size


@operator
def broadcast_to(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """A copy repeated along new leading axes and axes of size 1. A size of -1 stays as it is."""
    if x.dtype is dtypes.bool_ and not x.stop_gradient:
        raise ValueError("a bool tensor must have stop_gradient=True")
    asked = as_shape(shape)
    old = ((-1,) * len(asked) + x._shape)[x.ndim :]
    return views.broadcast_to(
        x,
        [
            sizes.deferred(_or_kept, size, have)
            if type(size) is sizes.Dim
            else _or_kept(size, have)
            for size, have in zip(asked, old)
        ],
    )


@operator(varargs="shape")
def expand(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """The same as `broadcast_to`."""
    return broadcast_to(x, shape)


@operator
def expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`x` broadcast to the shape of `y`."""
    return views.broadcast_to(x, y._shape)


def broadcast_shape(x_shape: Sequence[int], y_shape: Sequence[int]) -> list[int]:
    """The shape that two shapes broadcast to; -1 stands for an unknown size."""
    shapes = (tuple(sizes.unknown() if n == -1 else n for n in s) for s in (x_shape, y_shape))
    return [size if type(size) is not sizes.Dim else -1 for size in sizes.broadcast(*shapes)]


def _axes_key(x: Tensor, entries: dict[int, tuple[object, ...]]) -> views.Key:
    return tuple(entries.get(axis, views.WHOLE) for axis in range(x.ndim))


@operator
def strided_slice(
    x: Tensor,
    axes: Sequence[int],
    starts: ShapeLike,
    ends: ShapeLike,
    strides: ShapeLike,
    name: str | None = None,
) -> Tensor:
    """The view `x[start:end:stride]` along each of `axes`."""
    columns = [as_shape(values) for values in (starts, ends, strides)]
    named = sizes.normalize_axes(as_ints(axes), x.ndim)
    if any(len(column) != len(named) for column in columns):
        raise ValueError(f"needs one start, end and stride for each of axes {axes}, got {columns}")
    return views.basic_index(x, _axes_key(x, dict(zip(named, zip(*columns)))))


@operator
def slice(input: Tensor, axes: Sequence[int], starts: ShapeLike, ends: ShapeLike) -> Tensor:
    """The view `input[start:end]` along each of `axes`."""
    return strided_slice(input, axes, starts, ends, [1] * len(as_ints(axes)))


@operator(aliases={"dims": "axis"})
def flip(x: Tensor, axis: AxesLike, name: str | None = None) -> Tensor:
    """A copy in reverse order along the given axes."""
    backwards = dict.fromkeys(sizes.normalize_axes(as_ints(axis), x.ndim), (None, None, -1))
    return maps.copy(views.basic_index(x, _axes_key(x, dict(backwards))))


reverse = synonym("reverse", flip)
cast_ = inplace(cast)
reshape_ = inplace(reshape, view=True)
flatten_ = inplace(flatten, view=True)
squeeze_ = inplace(squeeze, view=True)
unsqueeze_ = inplace(unsqueeze, view=True)
transpose_ = inplace(transpose, view=True)
t_ = inplace(t, view=True)

export(globals())
