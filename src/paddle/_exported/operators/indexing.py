"""Slices, gathers and scatters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import paddle
from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from paddle._exported.operators.creation import literal
from paddle._exported.registry import Size, Sizes, forward, operation
from paddle.tensor._places import fitted

_PAIR, _TRIPLE = "Tensor Tensor", "Tensor Tensor Tensor"
_OPEN_END = 2**31 - 1

forward("gather_nd", paddle.gather_nd, operands=_PAIR)
forward("index_select", paddle.index_select, "axis", _PAIR, "picks")
forward("index_sample", paddle.index_sample, operands=_PAIR)
forward("masked_select", paddle.masked_select, operands=_PAIR)
forward("multiplex", paddle.multiplex, operands=_PAIR)
forward("nonzero", paddle.nonzero)
forward("searchsorted", paddle.searchsorted, "out_int32 right", _PAIR)
forward("scatter", paddle.scatter, "overwrite", _TRIPLE)
forward("scatter_nd_add", paddle.scatter_nd_add, operands=_TRIPLE)
forward("index_put", paddle.index_put, "accumulate", _TRIPLE)


def _key(x: Tensor, axes: list[int], starts: Sizes, ends: Sizes, steps: Sizes) -> list[Any]:
    key: list[Any] = [views.WHOLE] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        if type(end) is int and end >= _OPEN_END and step == 1:
            end = None
        key[sizes.normalize_axis(axis, x.ndim)] = (start, end, step)
    return key


def _without(x: Tensor, axes: Sequence[int]) -> Tensor:
    dropped = sizes.normalize_axes(axes, x.ndim)
    return views.reshape(x, [size for axis, size in enumerate(x._shape) if axis not in dropped])


def _end_of_one(start: int, end: int) -> int:
    """x[-1] is written as the slice from -1 to 0."""
    return _OPEN_END if (start, end) == (-1, 0) else end


@operation("slice", "picks")
def _slice(
    x: Tensor, starts: Sizes, ends: Sizes, *, axes: list[int], decrease_axis: Sequence[int] = ()
) -> Tensor:
    ends = tuple(
        sizes.deferred(_end_of_one, start, end) if axis in decrease_axis else end
        for axis, start, end in zip(axes, starts, ends, strict=True)
    )
    part = views.basic_index(x, tuple(_key(x, axes, starts, ends, (1,) * len(axes))))
    return _without(part, decrease_axis) if decrease_axis else part


@operation("strided_slice", "picks")
def _strided_slice(x: Tensor, starts: Sizes, ends: Sizes, steps: Sizes, *, axes: Any) -> Tensor:
    return paddle.strided_slice(x, axes, starts, ends, steps)


@operation("set_value_with_tensor")
def _set_tensor(
    x: Tensor,
    value: Tensor,
    starts: Sizes,
    ends: Sizes,
    steps: Sizes,
    *,
    axes: list[int],
    decrease_axes: list[int],
    none_axes: list[int],
) -> Tensor:
    key = _key(x, axes, starts, ends, steps)
    for axis in decrease_axes:
        key[axis] = key[axis][0]
    for axis in sorted(none_axes, reverse=True):
        key.insert(axis, None)
    shape = views.slice_shape(x._shape, tuple(key))
    return views.put_slice(x, tuple(key), fitted(maps.cast(value, x.dtype), shape))


@operation("set_value")
def _set_value(
    x: Tensor,
    starts: Sizes,
    ends: Sizes,
    steps: Sizes,
    *,
    axes: list[int],
    decrease_axes: list[int],
    none_axes: list[int],
    shape: list[int],
    values: list[Any],
) -> Tensor:
    value = creation.from_array(literal(values, shape, x.dtype))
    return _set_tensor(
        x, value, starts, ends, steps, axes=axes, decrease_axes=decrease_axes, none_axes=none_axes
    )


@operation("gather", "picks")
def _gather(x: Tensor, index: Tensor, axis: Size = 0) -> Tensor:
    return paddle.gather(x, index, axis or 0)


@operation("fill_diagonal_tensor")
def _fill_diagonal(x: Tensor, y: Tensor, *, offset: int, dim1: int, dim2: int) -> Tensor:
    values = views.reshape(y, paddle.diagonal(x, offset, dim1, dim2)._shape)
    return paddle.diagonal_scatter(x, values, offset, dim1, dim2)


@operation("index_add")
def _index_add(x: Tensor, index: Tensor, value: Tensor, *, axis: int) -> Tensor:
    return paddle.index_add(x, index, axis, value)


@operation("take_along_axis")
def _take_along_axis(x: Tensor, index: Tensor, *, axis: int) -> Tensor:
    return paddle.take_along_axis(x, index, axis, broadcast=False)


@operation("put_along_axis")
def _put_along_axis(
    x: Tensor, index: Tensor, values: Tensor, *, axis: int, reduce: str, include_self: bool = True
) -> Tensor:
    return paddle.put_along_axis(x, index, values, axis, reduce, include_self, broadcast=False)
