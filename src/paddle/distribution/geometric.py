"""The geometric distribution."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.arithmetic import floor, maximum
from oarlock.primitives.elementary import exp, expm1, log, log1p, sqrt
from paddle.distribution._maths import (
    open_unit,
    supported,
    xlog1py,
)
from paddle.distribution._parameters import (
    check_kind,
    numbers_or_tensors,
    operand,
)
from paddle.distribution.distribution import Distribution


class Geometric(Distribution):
    """The failures before the first success, in trials of chance `probs`."""

    probs: Any

    def __init__(self, probs: float | Tensor) -> None:
        (self.probs,) = numbers_or_tensors(self, probs=probs)
        super().__init__(self.probs._shape)

    def _count(self, k: Any) -> Tensor:
        if not isinstance(k, (numbers.Integral, Tensor)):
            raise TypeError(f"Geometric: k must be an integer or a Tensor, got {type(k).__name__}")
        return operand(k, self.probs, cast=True)

    @property
    def mean(self) -> Tensor:
        return (1 - self.probs) / self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean / self.probs

    @property
    def stddev(self) -> Tensor:
        return sqrt(self.variance)

    def pmf(self, k: int | Tensor) -> Tensor:
        return exp(self.log_pmf(k))

    def log_pmf(self, k: int | Tensor) -> Tensor:
        count = self._count(k)
        return supported(count < 0, count, 0, lambda k: xlog1py(k, -self.probs) + log(self.probs))

    def log_prob(self, value: Tensor) -> Tensor:
        return self.log_pmf(value)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        """Counts are steps, so their gradient is 0."""
        unit = open_unit(self._extend_shape(shape), self.probs)
        return maps.cast(floor(log(unit) / log1p(-maps.widened(self.probs))), self.probs.dtype)

    def entropy(self) -> Tensor:
        return -xlog1py(self.mean, -self.probs) - log(self.probs)

    def cdf(self, k: int | Tensor) -> Tensor:
        return -expm1(xlog1py(maximum(floor(self._count(k)) + 1, 0), -self.probs))

    def kl_divergence(self, other: Geometric) -> Tensor:
        check_kind(self, "other", other, Geometric)
        failures = xlog1py(self.mean, -self.probs) - xlog1py(self.mean, -other.probs)
        return failures + log(self.probs / other.probs)
