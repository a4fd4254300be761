"""The uniform distribution."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.elementary import log
from paddle.distribution._maths import (
    open_unit,
    supported,
)
from paddle.distribution._parameters import (
    operand,
    parameters,
    unmixed,
)
from paddle.distribution.distribution import Distribution


class Uniform(Distribution):
    """Between `low` and `high`, which are both tensors or both not.

    As in Paddle, the density is 0 at both ends, and `sample` carries gradients too.
    """

    def __init__(self, low: Any, high: Any, name: str | None = None) -> None:
        unmixed(self, low, high)
        self.low, self.high = parameters(low, high, keep_float64=True)
        self.name, self.dtype = name or "Uniform", self.low.dtype.label
        super().__init__(self.low._shape)

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low) ** 2 / 12

    def sample(self, shape: Sequence[int] = [], seed: int = 0) -> Tensor:
        """A `seed` other than 0 always gives the same noise."""
        unit = maps.cast(open_unit(self._extend_shape(shape), self.low, seed), self.low.dtype)
        return self.low + (self.high - self.low) * unit

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        return Uniform.sample(self, shape)

    def log_prob(self, value: Tensor) -> Tensor:
        value = operand(value, self.low, cast=True)
        outside = (value <= self.low) | (value >= self.high)
        return supported(outside, value, 0, lambda x: 0 * x - log(self.high - self.low))

    def entropy(self) -> Tensor:
        return log(self.high - self.low)
