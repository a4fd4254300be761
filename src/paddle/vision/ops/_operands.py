"""Checks and conversions that the operators for detection share."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from oarlock.primitives.suppression import check_shape
from paddle.nn.functional._operands import as_floats


def _agreed(name: str, shape: sizes.Shape, expected: sizes.Shape, axis: int) -> int:
    check_shape(name, shape, expected)
    return shape[axis]


def shaped(value: Any, name: str, *expected: Any) -> Tensor:
    """A tensor of this shape, in which None is any size. Unknown sizes are checked at run time."""
    if not isinstance(value, Tensor):
        raise ArgumentError(f"{name} must be a Tensor, got {type(value).__name__}")
    check_shape(name, value._shape, expected)
    shape = tuple(
        own if want in (None, own) else sizes.deferred(_agreed, name, value._shape, expected, axis)
        for axis, (own, want) in enumerate(zip(value._shape, expected))
    )
    if shape == value._shape:
        return value
    known = [own if want is None else want for own, want in zip(shape, expected)]
    return views.reshape(views.reshape(value, shape), known)


def fixed(value: Tensor, dtype: DType) -> Tensor:
    """Real numbers in `dtype`, through which no gradient flows."""
    return maps.cast(views.stop_gradient(as_floats(value)), dtype)


def table(values: Any, dtype: DType) -> Tensor:
    return maps.cast(creation.from_array(np.array(values, np.float64)), dtype)
