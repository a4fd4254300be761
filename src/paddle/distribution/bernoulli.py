"""The Bernoulli distribution."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.arithmetic import where
from oarlock.primitives.elementary import log, log1p
from oarlock.primitives.special import logit
from paddle.distribution._maths import (
    inside,
    open_unit,
    precise,
)
from paddle.distribution._parameters import (
    broadcast,
    check_kind,
    operand,
    parameters,
)
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.nn.functional import binary_cross_entropy_with_logits


class Bernoulli(ExponentialFamily):
    """1 with probability `probs`, and else 0. The formulas keep `probs` just inside (0, 1)."""

    probs: Any

    def __init__(self, probs: float | Tensor, name: str | None = None) -> None:
        (self._chance,) = parameters(probs)
        self.name, self.dtype = name or "Bernoulli", self._chance.dtype.label
        self.probs = inside(self._chance)
        self.logits = self._probs_to_logits(self.probs, is_binary=True)
        super().__init__(self.probs._shape)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        unit = open_unit(self._extend_shape(shape), self.probs)
        return maps.cast(unit < maps.widened(self._chance), self.probs.dtype)

    def rsample(self, shape: Sequence[int] = [], temperature: float = 1.0) -> Tensor:
        """The logits of a relaxed sample: their sigmoid nears 0 or 1 as `temperature` falls."""
        noise = logit(open_unit(self._extend_shape(shape), self.probs))
        return (self.logits + maps.cast(noise, self.probs.dtype)) / temperature

    def cdf(self, value: Tensor) -> Tensor:
        value = operand(value, self.probs)
        return where(value < 0, 0, where(value < 1, 1 - self.probs, 1))

    def log_prob(self, value: Tensor) -> Tensor:
        logits, value = broadcast(self.logits, operand(value, self.probs, cast=True))
        return -binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self) -> Tensor:
        return -self.log_prob(self.probs)

    def kl_divergence(self, other: Bernoulli) -> Tensor:
        check_kind(self, "other", other, Bernoulli)
        return _divergence(self.probs, other.probs)


@precise
def _divergence(p: Tensor, q: Tensor) -> Tensor:
    return p * log(p / q) + (1 - p) * (log1p(-p) - log1p(-q))
