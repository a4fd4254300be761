"""Paddle's many ways to give a size, a shape, an axis or a dtype, brought to one form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.symbolic import SymbolicInt
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views, writes

DTypeLike = Any
IntLike = int | Tensor
ShapeLike = Sequence[IntLike] | Tensor
AxesLike = int | Sequence[int] | Tensor | None


def as_dtype(dtype: DTypeLike, default: DType | None = None) -> DType:
    """With None, `default` or else the default float type."""
    return (default or dtypes.default()) if dtype is None else dtypes.convert(dtype)


def as_size(value: Any) -> Any:
    """An int; in a graph, a Dim if the value is known only at run time."""
    if type(value) in (int, sizes.Dim):
        return value
    if type(value) is SymbolicInt:
        return value.dim
    if isinstance(value, Tensor):
        if value.dtype.kind not in "iu" or any(size != 1 for size in value._shape):
            given = f"{value.dtype.label}{list(value._shape)}"
            raise ArgumentError(f"a size must be one integer, got a tensor of {given}")
        return state.graph.read_size(value) if state.graph else writes.array_of(value).item()
    if not isinstance(value, (int, np.integer)):
        raise ArgumentError(f"a size must be an integer, got {value!r}")
    return int(value)


def as_shape(shape: Any) -> Shape:
    """A tuple of sizes, from a sequence of ints and tensors or from one integer vector."""
    if isinstance(shape, Tensor):
        if shape.ndim > 1 or not sizes.is_known(shape._shape):
            raise ValueError(f"a shape must be a vector of known length, got {list(shape._shape)}")
        entries = shape._shape and [views.basic_index(shape, (i,)) for i in range(*shape._shape)]
        return tuple(map(as_size, entries if shape.ndim else [shape]))
    if not isinstance(shape, (list, tuple, np.ndarray, range)):
        raise TypeError(f"a shape must be a list, a tuple or a Tensor, got {shape!r}")
    return tuple(map(as_size, shape))


def as_ints(values: Any) -> tuple[int, ...]:
    """One integer or several, which must be known when a graph is built."""
    result = as_shape([values] if isinstance(values, (int, np.integer)) else values)
    if not sizes.is_known(result):
        raise NotImplementedError("an axis that is known only when the graph runs")
    return result


def as_axis(axis: Any, ndim: int) -> int:
    """One axis, counted from the front."""
    return sizes.normalize_axis(axis if type(axis) is int else as_ints([axis])[0], ndim)


def as_axes(axis: AxesLike, ndim: int) -> tuple[int, ...]:
    """The axes of a reduction, in order. None and the empty list mean all."""
    if axis is None:
        return tuple(range(ndim))
    axes = sizes.normalize_axes(as_ints(axis), ndim)
    return tuple(sorted(axes) if axes and ndim else range(ndim))


def as_operand(value: Any, dtype: DType) -> Tensor:
    """A number, or a tensor cast, in `dtype`."""
    if isinstance(value, Tensor):
        return maps.cast(value, dtype)
    if not isinstance(value, maps.SCALARS):
        raise ArgumentError(f"expected a number or a Tensor, got {type(value).__name__}")
    return creation.constant(value, dtype)


def as_tensors(values: Any, parameter: str = "x") -> list[Tensor]:
    """A list or tuple of one or more tensors."""
    if not isinstance(values, (list, tuple)) or not all(isinstance(v, Tensor) for v in values):
        raise ArgumentError(f"{parameter} must be a list or tuple of Tensors")
    if not values:
        raise ValueError(f"{parameter} must hold at least one Tensor")
    return list(values)
