"""Stochastic gradient descent."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters, Rate


def _sgd(value: Tensor, gradient: Tensor, rate: Tensor) -> tuple[Tensor, ...]:
    return (value - rate * gradient,)


class SGD(Optimizer):
    """Subtracts the learning rate times the gradient."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)
        self._multi_precision = multi_precision

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        return Recipe(_sgd, (), [rate])
