"""The Laplace distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.elementary import exp, log
from paddle.distribution._maths import (
    open_unit,
)
from paddle.distribution._parameters import (
    check_kind,
    numbers_or_tensors,
    operand,
)
from paddle.distribution.distribution import Distribution


def _quantile(u: Tensor) -> Tensor:
    lower = u < 0.5
    tail = log(2 * where(lower, u, 1 - u))
    return where(lower, tail, -tail)


class Laplace(Distribution):
    """With a density proportional to exp(-|x - loc| / scale)."""

    def __init__(self, loc: float | Tensor, scale: float | Tensor) -> None:
        self.loc, self.scale = numbers_or_tensors(self, loc=loc, scale=scale)
        super().__init__(self.loc._shape)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale * math.sqrt(2)

    @property
    def variance(self) -> Tensor:
        return 2 * self.scale**2

    def _standard(self, value: float | Tensor) -> Tensor:
        return (operand(value, self.loc) - self.loc) / self.scale

    def log_prob(self, value: float | Tensor) -> Tensor:
        return -absolute(self._standard(value)) - log(2 * self.scale)

    def entropy(self) -> Tensor:
        return 1 + log(2 * self.scale)

    def cdf(self, value: float | Tensor) -> Tensor:
        z = self._standard(value)
        tail = exp(where(z < 0, z, -z)) / 2
        return where(z < 0, tail, 1 - tail)

    def icdf(self, value: float | Tensor) -> Tensor:
        return self.loc + self.scale * _quantile(operand(value, self.loc))

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        noise = _quantile(open_unit(self._extend_shape(shape), self.loc))
        return self.loc + self.scale * maps.cast(noise, self.loc.dtype)

    def kl_divergence(self, other: Laplace) -> Tensor:
        check_kind(self, "other", other, Laplace)
        ratio, distance = self.scale / other.scale, absolute(self.loc - other.loc)
        return ratio * exp(-distance / self.scale) + distance / other.scale - log(ratio) - 1
