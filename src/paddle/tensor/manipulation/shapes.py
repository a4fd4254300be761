"""Changing a tensor's shape, order of axes or dtype."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core import dtypes, errors, sizes, symbolic
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from paddle._arguments import AxesLike, DTypeLike, ShapeLike, as_axis, as_ints, as_shape, as_size
from paddle._operator import export, inplace, operator, synonym
from paddle.tensor.manipulation._axes import (
    INTEGERS,
    as_sizes,
    asserted_axis,
    axes_key,
    axis_pair,
    deferred_shape,
    slices_key,
)


@operator
def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """A copy in another dtype. Floats become integers by truncation."""
    wanted = dtypes.convert(dtype)
    return maps.copy(x) if wanted is x.dtype else maps.cast(x, wanted)


def _completed(old: Shape, shape: Shape) -> Shape:
    """`shape` with each 0 copied from `old`, and its -1 worked out."""
    count, new = math.prod(old), list(shape)
    if new.count(-1) > 1 or min(new, default=0) < -1:
        raise errors.AssertedError(f"only one size may be negative, and only -1, got {new}")
    if 0 in new and count != 0:
        if 0 in new[len(old) :]:
            raise errors.AssertedError(f"a 0 in {new} has no axis of {list(old)} to copy")
        new = [old[axis] if size == 0 else size for axis, size in enumerate(new)]
    if -1 in new:
        free = new.index(-1)
        others = new[:free] + new[free + 1 :]
        if 0 in others:  # any size would fit, so the other axes decide
            new[free] = math.prod(filter(None, old)) // math.prod(filter(None, others))
        else:
            new[free] = count // math.prod(others)
        if sizes.differ(math.prod(new), count):
            raise ValueError(f"cannot reshape {list(old)} ({count} elements) to {list(shape)}")
    return tuple(new)


@operator(varargs="shape")
def reshape(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """A view in another shape, or a copy if strides cannot express it.

    A size of -1 is worked out from the others, and a 0 copies the size of the same axis of `x`.
    """
    if type(shape) in (list, tuple) and float in map(type, shape):
        shape = [int(n) if type(n) is float and n.is_integer() else n for n in shape]
    asked = as_shape(shape)
    if sizes.is_known(asked):
        return views.reshape(x, _completed(x._shape, asked))
    found = deferred_shape(len(asked), _completed, x._shape, asked)
    return views.reshape(x, [n if type(n) is int and n > 0 else m for n, m in zip(asked, found)])


@operator
def ravel(input: Tensor) -> Tensor:
    """All elements as a vector: a view, or a copy if strides cannot express it."""
    return views.flatten(input)


def _unflattened(size: int, shape: Shape) -> Shape:
    new = _completed((size,), shape) if 0 not in shape else shape
    if not shape or any(n < 0 for n in new if type(n) is int) or sizes.differ(math.prod(new), size):
        raise ValueError(f"cannot unflatten an axis of size {size} to {list(shape)}")
    return new


@operator(aliases={"sizes": "shape"})
def unflatten(x: Tensor, axis: int, shape: ShapeLike, name: str | None = None) -> Tensor:
    """A view in which one axis has become several, of which one may have the size -1."""
    axis, asked = asserted_axis(x, axis), as_shape(shape)
    if sizes.is_known(asked):
        new = _unflattened(x._shape[axis], asked)
    else:
        new = deferred_shape(len(asked), _unflattened, x._shape[axis], asked)
    return views.reshape(x, (*x._shape[:axis], *new, *x._shape[axis + 1 :]))


@operator(aliases={"start_dim": "start_axis", "end_dim": "stop_axis"})
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Tensor:
    """`x` reshaped so that the axes from `start_axis` to `stop_axis` become one."""
    first, last, old = as_axis(start_axis, x.ndim), as_axis(stop_axis, x.ndim), x._shape
    if first > last:
        raise ValueError(f"start_axis {start_axis} comes after stop_axis {stop_axis}")
    return views.reshape(x, (*old[:first], math.prod(old[first : last + 1]), *old[last + 1 :]))


def _squeezed(shape: Shape, axes: tuple[int, ...]) -> list[int]:
    named = [as_axis(axis, len(shape)) for axis in axes]
    return [
        size
        for index, size in enumerate(shape)
        if (named and index not in named) or not symbolic.is_one(size, otherwise=bool(named))
    ]


def _unsqueezed(shape: Shape, axes: tuple[int, ...]) -> list[int]:
    new = list(shape)
    for axis in axes:
        new.insert(as_axis(axis, len(new) + 1), 1)
    return new


@operator
def squeeze(x: Tensor, axis: AxesLike = None, name: str | None = None) -> Tensor:
    """A view without the axes of size 1. Axes of another size in `axis` are left."""
    axes = () if axis is None else as_sizes(axis)
    if sizes.is_known(axes):
        return views.reshape(x, _squeezed(x._shape, axes))
    return views.reshape(x, deferred_shape(x.ndim - len(axes), _squeezed, x._shape, axes))


@operator
def unsqueeze(x: Tensor, axis: AxesLike, name: str | None = None) -> Tensor:
    """A view with axes of size 1 inserted, one after the other."""
    axes = as_sizes(axis)
    if sizes.is_known(axes):
        return views.reshape(x, _unsqueezed(x._shape, axes))
    return views.reshape(x, deferred_shape(x.ndim + len(axes), _unsqueezed, x._shape, axes))


@operator(aliases={"dim0": "perm", "dim1": "name", "axis0": "perm", "axis1": "name"})
def transpose(x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
    """A view whose axis i is axis `perm[i]` of `x`. `transpose(x, dim0, dim1)` swaps two axes."""
    if isinstance(perm, INTEGERS) and isinstance(name, INTEGERS):
        a, b = as_axis(perm, x.ndim), as_axis(name, x.ndim)
        return views.transpose(x, [{a: b, b: a}.get(axis, axis) for axis in range(x.ndim)])
    return views.transpose(x, sizes.normalize_axes(as_ints(perm), x.ndim))


@operator(varargs="dims")
def permute(input: Tensor, dims: Sequence[int]) -> Tensor:
    """A view whose axis i is axis `dims[i]` of `input`."""
    return transpose(input, dims)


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
    return views.diagonal(x, as_size(offset), axis_pair(x, axis1, axis2))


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
    return views.basic_index(x, slices_key(x, axes, starts, ends, strides))


@operator
def slice(input: Tensor, axes: Sequence[int], starts: ShapeLike, ends: ShapeLike) -> Tensor:
    """The view `input[start:end]` along each of `axes`."""
    return strided_slice(input, axes, starts, ends, [1] * len(as_ints(axes)))


@operator(aliases={"dims": "axis"})
def flip(x: Tensor, axis: AxesLike, name: str | None = None) -> Tensor:
    """A copy in reverse order along the given axes."""
    return maps.copy(_flipped(x, sizes.normalize_axes(as_ints(axis), x.ndim)))


def _flipped(x: Tensor, axes: Sequence[int]) -> Tensor:
    return views.basic_index(x, axes_key(x, dict.fromkeys(axes, (None, None, -1))))


@operator(aliases={"dims": "axes"})
def rot90(x: Tensor, k: int = 1, axes: Sequence[int] = [0, 1], name: str | None = None) -> Tensor:
    """A copy after `k` quarter turns from `axes[0]` towards `axes[1]`; a view after none."""
    if len(named := as_ints(axes)) != 2:
        raise ValueError(f"needs two axes, got {list(named)}")
    first, second = axis_pair(x, *named)
    turns = as_ints([k])[0] % 4
    turned = _flipped(x, [(), (second,), (first, second), (first,)][turns])
    if turns % 2:
        turned = views.move_axes(turned, (first, second), (second, first))
    return maps.copy(turned) if turns else turned


reverse = synonym("reverse", flip)
swapaxes = synonym("swapaxes", transpose)
swapdims = synonym("swapdims", transpose)
cast_ = inplace(cast)
reshape_ = inplace(reshape, view=True)
flatten_ = inplace(flatten, view=True)
squeeze_ = inplace(squeeze, view=True)
unsqueeze_ = inplace(unsqueeze, view=True)
transpose_ = inplace(transpose, view=True)
t_ = inplace(t, view=True)

export(globals())
