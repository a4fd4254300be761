"""Stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from oarlock.core import dtypes
from oarlock.core.fusion import fused_in_place
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps
from paddle.optimizer.optimizer import Decay, Group, Optimizer, Slots, decayed


@fused_in_place(0)
def _sgd(value: Tensor, gradient: Tensor, rate: Tensor, decay: Decay) -> Tensor:
    wide = maps.widened(value)
    return maps.cast(wide - rate * decayed(wide, gradient, decay), value.dtype)


class SGD(Optimizer):
    """Subtracts the learning rate times the gradient."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        parameters: Iterable[Any] | None = None,
        weight_decay: float | Decay = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)
        self._multi_precision = multi_precision

    def _update(
        self, value: Tensor, gradient: Tensor, slots: Slots, rate: float, decay: Decay, group: Group
    ) -> Tensor:
        return _sgd(
            value, gradient, creation.constant(rate, dtypes.computed_in(value.dtype)), decay
        )
