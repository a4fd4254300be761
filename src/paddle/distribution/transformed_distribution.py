"""The distribution of a transformed random value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from paddle.distribution._maths import (
    sum_rightmost,
)
from paddle.distribution._parameters import (
    check_kind,
)
from paddle.distribution.distribution import Distribution
from paddle.distribution.transform import ChainTransform, Transform
from paddle.distribution.transform.base import summed_log_det


class TransformedDistribution(Distribution):
    """Values of `base`, put through each of `transforms` in turn."""

    def __init__(self, base: Distribution, transforms: Sequence[Transform]) -> None:
        self._base, self._transforms = check_kind(self, "base", base, Distribution), transforms
        chain = ChainTransform(transforms)
        shape, needed = base._batch_shape + base._event_shape, chain._domain.event_rank
        if len(shape) < needed:
            raise ValueError(
                f"TransformedDistribution: the transforms need {needed} axes, and base has "
                f"{len(shape)}"
            )
        shape = tuple(chain.forward_shape(shape))
        cut = len(shape) - chain._codomain.event_rank - max(len(base._event_shape) - needed, 0)
        super().__init__(shape[:cut], shape[cut:])

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        return ChainTransform(self._transforms).forward(self._base.sample(shape))

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        return ChainTransform(self._transforms).forward(self._base.rsample(shape))

    def log_prob(self, value: Tensor) -> Tensor:
        rank = len(self._event_shape)
        total: Any = 0
        for transform in reversed(self._transforms):
            if not transform._is_injective():
                raise NotImplementedError(
                    f"TransformedDistribution: no log_prob, since {type(transform).__name__} is "
                    "not injective"
                )
            value = transform.inverse(value)
            rank += transform._domain.event_rank - transform._codomain.event_rank
            total += summed_log_det(transform, value, rank)
        return (
            sum_rightmost(self._base.log_prob(value), rank - len(self._base._event_shape)) - total
        )
