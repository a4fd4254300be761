"""The categorical distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import paddle
from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, sorting, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import full
from oarlock.primitives.elementary import exp, log
from paddle.distribution._maths import (
    last_sum,
)
from paddle.distribution._parameters import (
    check_kind,
    parameters,
    tensor_operand,
)
from paddle.distribution.distribution import Distribution
from paddle.nn.functional import log_softmax, softmax


def draw(probs: Tensor, count: Any) -> Tensor:
    """`count` classes for each distribution on the last axis, in the shape [count, batch size]."""
    rows = views.reshape(probs.detach(), (math.prod(probs._shape[:-1]), probs._shape[-1]))
    if count == 0:
        return full((0, rows._shape[0]), 0, dtypes.int64)
    return views.transpose(paddle.multinomial(rows, count, True), (1, 0))


class Categorical(Distribution):
    """One class among those on the last axis.

    As in Paddle, `sample`, `entropy` and `kl_divergence` take the softmax of `logits`, while
    `probs` and `log_prob` take them for weights, and divide them by their sum.
    """

    def __init__(self, logits: Any, name: str | None = None) -> None:
        (self.logits,) = parameters(logits, keep_float64=True)
        if not self.logits.ndim or self.logits._shape[-1] == 0:
            raise ValueError(f"Categorical: logits needs classes, got shape {self.logits.shape}")
        self.name, self.dtype = name or "Categorical", self.logits.dtype.label
        super().__init__(self.logits._shape[:-1])

    @property
    def _prob(self) -> Tensor:
        return self.logits / self.logits.sum(-1, keepdim=True)

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        whole = self._extend_shape(shape)
        count = math.prod(whole[: len(whole) - len(self._batch_shape)])
        return views.reshape(draw(softmax(maps.widened(self.logits)), count), whole)

    def kl_divergence(self, other: Categorical) -> Tensor:
        """It keeps the last axis, with size 1."""
        check_kind(self, "other", other, Categorical)
        own = log_softmax(self.logits)
        gaps = where(own == -math.inf, 0, own - log_softmax(other.logits))
        return (exp(own) * gaps).sum(-1, keepdim=True)

    def entropy(self) -> Tensor:
        logs = log_softmax(self.logits)
        return -last_sum(exp(logs) * where(logs == -math.inf, 0, logs))

    def probs(self, value: Tensor) -> Tensor:
        """The last axis of `value` lists classes for each distribution; the others broadcast."""
        shares = self._prob
        if shares.ndim == 1 or not tensor_operand(self, "value", value).ndim:
            return indexing.take(shares, tensor_operand(self, "value", value), shares.ndim - 1)
        rank = max(shares.ndim, value.ndim)
        shares, value = (
            views.reshape(x, (*[1] * (rank - x.ndim), *x._shape)) for x in (shares, value)
        )
        return sorting.take_along(shares, value, rank - 1, True)

    def prob(self, value: Tensor) -> Tensor:
        return self.probs(value)

    def log_prob(self, value: Tensor) -> Tensor:
        return log(self.probs(value))
