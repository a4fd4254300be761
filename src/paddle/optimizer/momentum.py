"""Gradient descent with momentum, Polyak's or Nesterov's."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, filled, numbers
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters, Rate


def _momentum(
    value: Tensor,
    gradient: Tensor,
    velocity: Tensor,
    rate: Tensor,
    momentum: Tensor,
    nesterov: bool,
) -> tuple[Tensor, ...]:
    velocity = momentum * velocity + gradient
    return value - rate * (gradient + momentum * velocity if nesterov else velocity), velocity


class Momentum(Optimizer):
    """Steps by a decaying sum of the gradients, each times `rescale_grad`.

    `use_multi_tensor` is a tuning hint.
    """

    _limits = {"momentum": math.inf}

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        momentum: float = 0.9,
        parameters: Parameters = None,
        use_nesterov: bool = False,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        use_multi_tensor: bool = False,
        name: str | None = None,
    ) -> None:
        self._momentum, self._use_nesterov = momentum, bool(use_nesterov)
        self._rescale_grad, self._multi_precision = rescale_grad, multi_precision
        self._use_multi_tensor = use_multi_tensor
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        return {"velocity": filled(parameter)}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        nesterov = bool(group.get("use_nesterov", self._use_nesterov))
        (momentum,) = numbers(group, rate, momentum=self._momentum)
        return Recipe(_momentum, ["velocity"], [rate, momentum, nesterov])

    def _renew(self, parameter: Tensor, gradient: Tensor, slots: Slots, recipe: Recipe) -> None:
        factor = self._memory.group.get("rescale_grad", self._rescale_grad)
        gradient = gradient if factor == 1 else maps.widened(gradient) * factor
        super()._renew(parameter, gradient, slots, recipe)
