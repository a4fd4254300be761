"""A batch of distributions, taken as one over arrays."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock.core.tensor import Tensor
from paddle.distribution._maths import (
    sum_rightmost,
)
from paddle.distribution._parameters import (
    check_kind,
)
from paddle.distribution.distribution import Distribution


class Independent(Distribution):
    """`base`, with its last `reinterpreted_batch_rank` batch axes as part of the event."""

    def __init__(self, base: Distribution, reinterpreted_batch_rank: int) -> None:
        batch = check_kind(self, "base", base, Distribution)._batch_shape
        if not 0 < reinterpreted_batch_rank <= len(batch):
            raise ValueError(
                f"Independent: reinterpreted_batch_rank must lie between 1 and {len(batch)}, "
                f"got {reinterpreted_batch_rank}"
            )
        self._base, self._reinterpreted_batch_rank = base, reinterpreted_batch_rank
        cut = -reinterpreted_batch_rank
        super().__init__(batch[:cut], batch[cut:] + base._event_shape)

    @property
    def mean(self) -> Tensor:
        return self._base.mean

    @property
    def variance(self) -> Tensor:
        return self._base.variance

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        return self._base.sample(shape)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        return self._base.rsample(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._sum_rightmost(self._base.log_prob(value), self._reinterpreted_batch_rank)

    def entropy(self) -> Tensor:
        return self._sum_rightmost(self._base.entropy(), self._reinterpreted_batch_rank)

    def _sum_rightmost(self, value: Tensor, n: int) -> Tensor:
        return sum_rightmost(value, n)
