"""The log-normal distribution."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives.elementary import exp, expm1
from paddle.distribution._maths import (
    supported,
)
from paddle.distribution._parameters import (
    check_kind,
    operand,
)
from paddle.distribution.normal import Normal
from paddle.distribution.transform import ExpTransform
from paddle.distribution.transformed_distribution import TransformedDistribution


class LogNormal(TransformedDistribution):
    """The exponential of `Normal(loc, scale)`."""

    def __init__(self, loc: Any, scale: Any) -> None:
        base = Normal(loc, scale)
        self.loc, self.scale = base.loc, base.scale
        super().__init__(base, [ExpTransform()])

    @property
    def mean(self) -> Tensor:
        return exp(self.loc + self._base.variance / 2)

    @property
    def variance(self) -> Tensor:
        return expm1(self._base.variance) * exp(2 * self.loc + self._base.variance)

    def entropy(self) -> Tensor:
        return self._base.entropy() + self.loc

    def log_prob(self, value: Tensor) -> Tensor:
        value = operand(value, self.loc)
        return supported(value <= 0, value, 1, super().log_prob)

    def kl_divergence(self, other: LogNormal) -> Tensor:
        return self._base.kl_divergence(check_kind(self, "other", other, LogNormal)._base)
