"""The beta distribution."""

from __future__ import annotations

from collections.abc import Sequence

import paddle
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle.distribution._maths import (
    log_beta,
    precise,
    supported,
    xlog1py,
    xlogy,
)
from paddle.distribution._parameters import (
    operand,
    parameters,
)
from paddle.distribution.dirichlet import Dirichlet
from paddle.distribution.exponential_family import ExponentialFamily


@precise
def _log_density(value: Tensor, a: Tensor, b: Tensor) -> Tensor:
    def within(x: Tensor) -> Tensor:
        return xlogy(a - 1, x) + xlog1py(b - 1, -x) - log_beta(a, b)

    return supported((value < 0) | (value > 1), value, 0.5, within)


class Beta(ExponentialFamily):
    """On [0, 1], with a density proportional to x ** (alpha - 1) * (1 - x) ** (beta - 1)."""

    def __init__(self, alpha: float | Tensor, beta: float | Tensor) -> None:
        self.alpha, self.beta = parameters(alpha, beta)
        super().__init__(self.alpha._shape)

    @property
    def _dirichlet(self) -> Dirichlet:
        return Dirichlet(paddle.stack([self.alpha, self.beta], -1))

    @property
    def mean(self) -> Tensor:
        return self.alpha / (self.alpha + self.beta)

    @property
    def variance(self) -> Tensor:
        total = self.alpha + self.beta
        return self.mean * (self.beta / total) / (total + 1)

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_density(operand(value, self.alpha), self.alpha, self.beta)

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        """As in Paddle, the sample loses every axis of size 1. That of `rsample` keeps them."""
        drawn = super().sample(shape)
        return views.reshape(drawn, [size for size in drawn._shape if size != 1])

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        return self._dirichlet.rsample(shape)[..., 0]

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return self.alpha, self.beta

    def _log_normalizer(self, *natural: Tensor) -> Tensor:
        return log_beta(*natural)
