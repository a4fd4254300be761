"""Tests of whether values lie in a set."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import absolute
from paddle.distribution._maths import (
    last_sum,
)


class Constraint:
    """Called on a tensor, it gives booleans."""

    def __call__(self, value: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define __call__")

    def check(self, value: Tensor) -> Tensor:
        return self(value)


class Real(Constraint):
    """Anything but NaN."""

    def __call__(self, value: Tensor) -> Tensor:
        return ~value.isnan()


class Range(Constraint):
    """From `lower` to `upper`, both included."""

    def __init__(self, lower: float | Tensor, upper: float | Tensor) -> None:
        self._lower, self._upper = lower, upper

    def __call__(self, value: Tensor) -> Tensor:
        return (value >= self._lower) & (value <= self._upper)


class Positive(Constraint):
    """From 0 up."""

    def __call__(self, value: Tensor) -> Tensor:
        return value >= 0


class Simplex(Constraint):
    """Vectors on the last axis that are not negative, and sum to 1 within 1e-6."""

    def __call__(self, value: Tensor) -> Tensor:
        return (value >= 0).all(-1) & (absolute(last_sum(value) - 1) < 1e-6)


real, positive, simplex = Real(), Positive(), Simplex()
