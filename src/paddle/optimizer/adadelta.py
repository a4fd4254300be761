"""Adadelta (Zeiler, 2012)."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, filled, numbers
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters, Rate

_SLOTS = ("_avg_squared_grad", "_avg_squared_update")


def _adadelta(
    value: Tensor,
    gradient: Tensor,
    square: Tensor,
    moved: Tensor,
    rate: Tensor,
    rho: Tensor,
    rest: Tensor,
    epsilon: Tensor,
) -> tuple[Tensor, ...]:
    square = rho * square + rest * gradient * gradient
    move = elementary.sqrt((moved + epsilon) / (square + epsilon)) * gradient
    return value - rate * move, square, rho * moved + rest * move * move


class Adadelta(Optimizer):
    """Scales the gradient by the running size of the steps over the running size of itself."""

    _limits = {"epsilon": math.inf, "rho": math.inf}

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        epsilon: float = 1e-06,
        rho: float = 0.95,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        self._epsilon, self._rho = epsilon, rho
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        return {name: filled(parameter) for name in _SLOTS}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        rho, epsilon = numbers(group, rate, rho=self._rho, epsilon=self._epsilon)
        return Recipe(_adadelta, _SLOTS, [rate, rho, 1 - rho, epsilon])
