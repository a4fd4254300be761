"""The binomial distribution."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from oarlock.primitives.arithmetic import absolute, floor, maximum, minimum, where
from oarlock.primitives.creation import full
from oarlock.primitives.elementary import exp, sqrt
from oarlock.primitives.special import lgamma
from paddle.distribution._maths import (
    precise,
    supported,
    xlog1py,
    xlogy,
)
from paddle.distribution._parameters import (
    broadcast,
    check_kind,
    operand,
    parameters,
)
from paddle.distribution.distribution import Distribution


def _log_mass(value: Tensor, n: Tensor, p: Tensor) -> Tensor:
    def within(k: Tensor) -> Tensor:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + xlogy(k, p) + xlog1py(n - k, -p)

    return supported((value < 0) | (value > n), value, 0, within)


_log_prob = precise(_log_mass)


def expectation(n: Tensor, p: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """The mean of a function of the count, over the counts whose probability is not negligible."""
    with paddle.no_grad():
        reach = floor(10 * sqrt(absolute(n * p * (1 - p)))) + 30
        first = maximum(floor(n * p) - reach, 0)
        spans = paddle.nan_to_num(minimum(2 * reach, n)).flatten()
        width = paddle.concat([spans, full((1,), 0, n.dtype)]).max() + 1
        steps = paddle.arange(maps.cast(width, dtypes.int64), dtype="int64")
    counts = first + views.reshape(maps.cast(steps, n.dtype), (*steps._shape, *[1] * first.ndim))
    mass = exp(_log_mass(counts, n, p))
    return (mass * where(mass == 0, 0, function(counts))).sum(0)


class Binomial(Distribution):
    """The successes in `total_count` trials of chance `probs`."""

    probs: Any

    def __init__(self, total_count: int | Tensor, probs: float | Tensor) -> None:
        (probs,) = parameters(probs)
        self.total_count, self.probs = broadcast(operand(total_count, probs, cast=True), probs)
        self.dtype = probs.dtype.label
        super().__init__(self.probs._shape)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        probs = views.broadcast_to(self.probs, self._extend_shape(shape))
        return maps.cast(paddle.binomial(self.total_count, probs), probs.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_prob(operand(value, self.probs, cast=True), self.total_count, self.probs)

    def entropy(self) -> Tensor:
        n, p = (maps.cast(x, dtypes.float64) for x in (self.total_count, self.probs))
        return maps.cast(expectation(n, p, lambda k: -_log_mass(k, n, p)), self.probs.dtype)

    def kl_divergence(self, other: Binomial) -> Tensor:
        """Infinite where this one can give a count that the other cannot."""
        check_kind(self, "other", other, Binomial)
        given = broadcast(self.total_count, self.probs, other.total_count, other.probs)
        n, p, m, q = (maps.cast(x, dtypes.float64) for x in given)
        total = expectation(n, p, lambda k: _log_mass(k, n, p) - _log_mass(k, m, q))
        return maps.cast(where((n > m) & (p > 0), math.inf, total), self.probs.dtype)
