"""Adagrad (Duchi, Hazan and Singer, 2011)."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, filled, numbers
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters, Rate


def _adagrad(
    value: Tensor, gradient: Tensor, total: Tensor, rate: Tensor, epsilon: Tensor
) -> tuple[Tensor, ...]:
    total = total + gradient * gradient
    return value - rate * gradient / (elementary.sqrt(total) + epsilon), total


class Adagrad(Optimizer):
    """Steps by the gradient over the root of the sum of all its squares so far."""

    _limits = {"epsilon": math.inf}

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-06,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        self._epsilon, self.initial_accumulator_value = epsilon, initial_accumulator_value
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        start = group.get("initial_accumulator_value", self.initial_accumulator_value)
        return {"moment": filled(parameter, start)}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        return Recipe(_adagrad, ["moment"], [rate, *numbers(group, rate, epsilon=self._epsilon)])
