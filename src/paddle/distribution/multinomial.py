"""The multinomial distribution."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, views
from oarlock.primitives.arithmetic import absolute
from oarlock.primitives.creation import constant, full, iota
from oarlock.primitives.special import lgamma
from paddle.distribution._maths import (
    last_sum,
    precise,
    supported,
    xlogy,
)
from paddle.distribution._parameters import (
    operand,
    parameters,
)
from paddle.distribution.binomial import expectation
from paddle.distribution.categorical import draw
from paddle.distribution.distribution import Distribution


@precise
def _log_mass(counts: Tensor, probs: Tensor) -> Tensor:
    terms = supported(counts < 0, counts, 0, lambda k: xlogy(k, probs) - lgamma(k + 1))
    return lgamma(last_sum(absolute(counts)) + 1) + last_sum(terms)


class Multinomial(Distribution):
    """How often each class comes up in `total_count` draws. `probs` is divided by its sum."""

    probs: Any
    total_count: int

    def __init__(self, total_count: int, probs: Tensor) -> None:
        if not isinstance(total_count, numbers.Integral) or total_count < 1:
            raise ValueError(
                f"Multinomial: total_count must be a positive int, got {total_count!r}"
            )
        (probs,) = parameters(probs)
        if not probs.ndim:
            raise ValueError("Multinomial: probs needs at least one axis, got shape []")
        self.total_count, self.probs = int(total_count), probs / probs.sum(-1, keepdim=True)
        super().__init__(probs._shape[:-1], probs._shape[-1:])

    @property
    def mean(self) -> Tensor:
        return self.probs * self.total_count

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        """The number of draws is taken from `value`."""
        return _log_mass(operand(value, self.probs, cast=True), self.probs)

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        whole = self._extend_shape(shape)
        vectors, repeats = math.prod(whole[:-1]), math.prod(whole[: -self.probs.ndim])
        classes = draw(self.probs, self.total_count * repeats)
        places = views.reshape(classes, (self.total_count, vectors)) + iota(vectors) * whole[-1]
        zeros = full((math.prod(whole),), 0, dtypes.int64)
        counts = indexing.index_add(zeros, places, full(places._shape, 1, dtypes.int64))
        return views.reshape(maps.cast(counts, self.probs.dtype), whole)

    def entropy(self) -> Tensor:
        p = maps.cast(self.probs, dtypes.float64)
        p, n = p / p.sum(-1, keepdim=True), constant(self.total_count, dtypes.float64)
        terms = expectation(n, p, lambda k: lgamma(k + 1)) - n * xlogy(p, p)
        return maps.cast(last_sum(terms) - lgamma(n + 1), self.probs.dtype)
