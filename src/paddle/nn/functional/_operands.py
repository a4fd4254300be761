"""Checks on the operands of the functions in this package."""

from __future__ import annotations

from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps


def as_floats(x: Tensor) -> Tensor:
    """`x` as real floats. Integers become the default float type."""
    if x.dtype.is_complex:
        raise ArgumentError(f"not defined for {x.dtype.label} tensors")
    return maps.floating(x)


def optional_vector(value: Any, name: str, length: Any) -> Tensor | None:
    """None, or a vector of `length` floats."""
    if value is None:
        return None
    if not isinstance(value, Tensor):
        raise ArgumentError(f"{name} must be a Tensor or None, got {type(value).__name__}")
    if sizes.shapes_differ(value._shape, (length,)):
        raise ValueError(f"{name} must have shape [{length}], got {list(value._shape)}")
    return as_floats(value)
