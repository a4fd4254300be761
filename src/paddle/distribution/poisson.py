"""The Poisson distribution."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence

import paddle
from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import iota
from oarlock.primitives.elementary import exp, log
from oarlock.primitives.special import lgamma
from paddle.distribution._maths import (
    precise,
    supported,
    xlogy,
)
from paddle.distribution._parameters import (
    check_kind,
    operand,
    parameters,
)
from paddle.distribution.distribution import Distribution

# Below this rate the entropy is a sum over so many counts, and above it a series in 1 / rate.
_SMALL_RATE, _COUNTS = 50, 128
_SERIES = (1 / 12, 1 / 24, 19 / 360, 9 / 80, 863 / 2520, 1375 / 1008)


def _log_mass(value: Tensor, rate: Tensor) -> Tensor:
    return supported(value < 0, value, 0, lambda k: xlogy(k, rate) - rate - lgamma(k + 1))


_log_prob = precise(_log_mass)


@precise
def _entropy(rate: Tensor) -> Tensor:
    small = rate < _SMALL_RATE
    counts = views.reshape(maps.cast(iota(_COUNTS), rate.dtype), (_COUNTS, *[1] * rate.ndim))
    logs = _log_mass(counts, where(small, rate, 1))
    summed = -(exp(logs) * where(logs == -math.inf, 0, logs)).sum(0)
    large = where(small, _SMALL_RATE, rate)
    series = sum(term / large**power for power, term in enumerate(_SERIES, 1))
    return where(small, summed, 0.5 * log(large * (2 * math.pi * math.e)) - series)


@precise
def _divergence(own: Tensor, other: Tensor) -> Tensor:
    return xlogy(own, own) - xlogy(own, other) - own + other


class Poisson(Distribution):
    """The number of events, when `rate` are expected. A plain number makes a batch of one."""

    def __init__(self, rate: float | Tensor) -> None:
        (self.rate,) = parameters(
            [rate] if isinstance(rate, numbers.Real) else rate, keep_float64=True
        )
        self.dtype = self.rate.dtype.label
        super().__init__(self.rate._shape)

    @property
    def mean(self) -> Tensor:
        return self.rate

    @property
    def variance(self) -> Tensor:
        return self.rate

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        with paddle.no_grad():
            return paddle.poisson(views.broadcast_to(self.rate, self._extend_shape(shape)))

    def entropy(self) -> Tensor:
        return _entropy(self.rate)

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_prob(operand(value, self.rate, cast=True), self.rate)

    def kl_divergence(self, other: Poisson) -> Tensor:
        check_kind(self, "other", other, Poisson)
        if sizes.shapes_differ(self._batch_shape, other._batch_shape):
            shapes = f"{self.batch_shape} and {other.batch_shape}"
            raise ValueError(f"Poisson: KL needs one batch shape, got {shapes}")
        return _divergence(self.rate, other.rate)
