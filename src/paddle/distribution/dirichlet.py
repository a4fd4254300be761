"""The Dirichlet distribution."""

from __future__ import annotations

from collections.abc import Sequence

import paddle
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.special import digamma, lgamma
from paddle.distribution._maths import (
    clamped,
    last_sum,
    log_gamma_sample,
    precise,
    supported,
    xlogy,
)
from paddle.distribution._parameters import (
    operand,
    parameters,
)
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.nn.functional import softmax


def _log_normalizer(a: Tensor) -> Tensor:
    return last_sum(lgamma(a)) - lgamma(last_sum(a))


def _mean_logs(a: Tensor) -> Tensor:
    return digamma(a) - digamma(a.sum(-1, keepdim=True))


@precise
def _log_density(value: Tensor, a: Tensor) -> Tensor:
    terms = supported(value < 0, value, 1, lambda x: xlogy(a - 1, x))
    return last_sum(terms) - _log_normalizer(a)


@precise
def _entropy(a: Tensor) -> Tensor:
    return _log_normalizer(a) - last_sum((a - 1) * _mean_logs(a))


@precise
def divergence(a: Tensor, b: Tensor) -> Tensor:
    """KL between the distributions of these concentrations."""
    return _log_normalizer(b) - _log_normalizer(a) + last_sum((a - b) * _mean_logs(a))


class Dirichlet(ExponentialFamily):
    """Over vectors of shares, with a density proportional to prod(x ** (concentration - 1))."""

    def __init__(self, concentration: Tensor) -> None:
        (self.concentration,) = parameters(concentration)
        shape = self.concentration._shape
        if not shape:
            raise ValueError("Dirichlet: concentration needs at least one axis, got shape []")
        super().__init__(shape[:-1], shape[-1:])

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, keepdim=True)

    @property
    def variance(self) -> Tensor:
        total = self.concentration.sum(-1, keepdim=True)
        return self.mean * ((total - self.concentration) / total) / (total + 1)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        """No share rounds to 0 or 1, where the density may be infinite."""
        shares = softmax(log_gamma_sample(self.concentration, self._extend_shape(shape)))
        limits = paddle.finfo(dtype := self.concentration.dtype)
        return clamped(maps.cast(shares, dtype), limits.tiny, 1 - limits.eps / 2)

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_density(operand(value, self.concentration), self.concentration)

    def entropy(self) -> Tensor:
        return _entropy(self.concentration)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return (self.concentration,)

    def _log_normalizer(self, *natural: Tensor) -> Tensor:
        return _log_normalizer(*natural)
