"""The gamma distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence

import paddle
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from oarlock.primitives.elementary import log
from oarlock.primitives.special import digamma, lgamma
from paddle.distribution._maths import (
    clamped,
    precise,
    supported,
    xlogy,
)
from paddle.distribution._parameters import (
    check_kind,
    operand,
    parameters,
)
from paddle.distribution.exponential_family import ExponentialFamily


@precise
def _log_density(value: Tensor, a: Tensor, rate: Tensor) -> Tensor:
    def within(x: Tensor) -> Tensor:
        return a * log(rate) + xlogy(a - 1, x) - rate * x - lgamma(a)

    return supported((value < 0) | (value == math.inf), value, 1, within)


@precise
def _entropy(a: Tensor, rate: Tensor) -> Tensor:
    return a - log(rate) + lgamma(a) + (1 - a) * digamma(a)


@precise
def _divergence(a: Tensor, r: Tensor, b: Tensor, s: Tensor) -> Tensor:
    return b * log(r / s) + lgamma(b) - lgamma(a) + (a - b) * digamma(a) + (s - r) * a / r


class Gamma(ExponentialFamily):
    """With a density proportional to x ** (concentration - 1) * exp(-rate * x)."""

    def __init__(self, concentration: float | Tensor, rate: float | Tensor) -> None:
        self.concentration, self.rate = parameters(concentration, rate)
        self.dtype = self.rate.dtype.label
        super().__init__(self.rate._shape)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_density(operand(value, self.rate), self.concentration, self.rate)

    def entropy(self) -> Tensor:
        return _entropy(self.concentration, self.rate)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        """No value rounds to 0, where the density may be infinite."""
        concentration = views.broadcast_to(self.concentration, self._extend_shape(shape))
        drawn = paddle.standard_gamma(concentration) / self.rate
        return clamped(drawn, paddle.finfo(drawn.dtype).tiny, math.inf)

    def kl_divergence(self, other: Gamma) -> Tensor:
        check_kind(self, "other", other, Gamma)
        return _divergence(self.concentration, self.rate, other.concentration, other.rate)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return self.concentration - 1, -self.rate

    def _log_normalizer(self, *natural: Tensor) -> Tensor:
        return lgamma(natural[0] + 1) - (natural[0] + 1) * log(-natural[1])
