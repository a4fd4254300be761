"""The Gumbel distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.creation import full
from oarlock.primitives.elementary import exp, log
from paddle.distribution._maths import (
    open_unit,
    supported,
)
from paddle.distribution._parameters import (
    numbers_or_tensors,
    operand,
)
from paddle.distribution.distribution import Distribution
from paddle.distribution.transformed_distribution import TransformedDistribution
from paddle.distribution.uniform import Uniform


class Gumbel(TransformedDistribution):
    """The limit of a maximum: its distribution function is exp(-exp((loc - x) / scale))."""

    def __init__(self, loc: float | Tensor, scale: float | Tensor) -> None:
        self.loc, self.scale = numbers_or_tensors(self, loc=loc, scale=scale)
        zeros = full(self.loc._shape, 0, self.loc.dtype)
        self.base_dist = Uniform(zeros, zeros + 1)
        self.transforms = ()
        super().__init__(self.base_dist, self.transforms)

    @property
    def mean(self) -> Tensor:
        return self.loc + self.scale * np.euler_gamma

    @property
    def variance(self) -> Tensor:
        return self.stddev**2

    @property
    def stddev(self) -> Tensor:
        return self.scale * (math.pi / math.sqrt(6))

    def _below(self, value: Tensor) -> Tensor:
        return (self.loc - operand(value, self.loc)) / self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        below = self._below(value)
        return supported(below == math.inf, below, 0, lambda z: z - exp(z) - log(self.scale))

    def cdf(self, value: Tensor) -> Tensor:
        return exp(-exp(self._below(value)))

    def entropy(self) -> Tensor:
        return log(self.scale) + (1 + np.euler_gamma)

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        return Distribution.sample(self, shape)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        noise = -log(-log(open_unit(self._extend_shape(shape), self.loc)))
        return self.loc + self.scale * maps.cast(noise, self.loc.dtype)
