"""The exponential distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.elementary import expm1, log, log1p
from paddle.distribution._maths import (
    clamped,
    open_unit,
    supported,
)
from paddle.distribution._parameters import (
    check_kind,
    operand,
    parameters,
)
from paddle.distribution.exponential_family import ExponentialFamily


class Exponential(ExponentialFamily):
    """The time to the next event, when they come at `rate`."""

    def __init__(self, rate: float | Tensor) -> None:
        (self.rate,) = parameters(rate)
        self.dtype = self.rate.dtype.label
        super().__init__(self.rate._shape)

    @property
    def mean(self) -> Tensor:
        return 1 / self.rate

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        noise = -log(open_unit(self._extend_shape(shape), self.rate))
        return maps.cast(noise, self.rate.dtype) / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        value = operand(value, self.rate)
        return supported(value < 0, value, 0, lambda x: log(self.rate) - self.rate * x)

    def entropy(self) -> Tensor:
        return 1 - log(self.rate)

    def cdf(self, value: Tensor) -> Tensor:
        return -expm1(-self.rate * clamped(operand(value, self.rate), 0, math.inf))

    def icdf(self, value: Tensor) -> Tensor:
        return -log1p(-operand(value, self.rate)) / self.rate

    def kl_divergence(self, other: Exponential) -> Tensor:
        ratio = check_kind(self, "other", other, Exponential).rate / self.rate
        return ratio - 1 - log(ratio)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return (-self.rate,)

    def _log_normalizer(self, *natural: Tensor) -> Tensor:
        return -log(-natural[0])
