"""The Cauchy distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.elementary import atan2, log, log1p, tan
from paddle.distribution._maths import (
    open_unit,
    precise,
)
from paddle.distribution._parameters import (
    check_kind,
    numbers_or_tensors,
    tensor_operand,
)
from paddle.distribution.distribution import Distribution


class Cauchy(Distribution):
    """With the median `loc`, and quartiles at the distance `scale`. It has no moments."""

    def __init__(self, loc: float | Tensor, scale: float | Tensor, name: str | None = None) -> None:
        self.loc, self.scale = numbers_or_tensors(self, loc=loc, scale=scale)
        self.name, self.dtype = name or "Cauchy", self.loc.dtype
        super().__init__(self.loc._shape)

    @property
    def mean(self) -> Tensor:
        raise ValueError("Cauchy: the mean does not exist")

    @property
    def variance(self) -> Tensor:
        raise ValueError("Cauchy: the variance does not exist")

    @property
    def stddev(self) -> Tensor:
        raise ValueError("Cauchy: the standard deviation does not exist")

    def _standard(self, value: Tensor) -> Tensor:
        return (tensor_operand(self, "value", value) - self.loc) / self.scale

    def sample(self, shape: Sequence[int] = [], name: str | None = None) -> Tensor:
        return super().sample(shape)

    def rsample(self, shape: Sequence[int] = [], name: str | None = None) -> Tensor:
        noise = -1 / tan(open_unit(self._extend_shape(shape), self.loc) * math.pi)
        return self.loc + self.scale * maps.cast(noise, self.loc.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_kernel(self._standard(value)) - log(self.scale * math.pi)

    def cdf(self, value: Tensor) -> Tensor:
        return atan2(1, -self._standard(value)) / math.pi

    def entropy(self) -> Tensor:
        return log(self.scale * (4 * math.pi))

    def kl_divergence(self, other: Cauchy) -> Tensor:
        check_kind(self, "other", other, Cauchy)
        apart = (self.scale - other.scale) ** 2 + (self.loc - other.loc) ** 2
        return log1p(apart / (4 * self.scale * other.scale))


@precise
def _log_kernel(z: Tensor) -> Tensor:
    return -log1p(z * z)
