"""RMSProp (Tieleman and Hinton, 2012), and its centered variant (Graves, 2013)."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, filled, numbers
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters, Rate

_SLOTS = ("momentum", "mean_square", "mean_grad")


def _rmsprop(
    value: Tensor, gradient: Tensor, velocity: Tensor, square: Tensor, *others: Tensor
) -> tuple[Tensor, ...]:
    *means, rate, rho, rest, epsilon, momentum = others
    square = rho * square + rest * gradient * gradient
    means = [rho * mean + rest * gradient for mean in means]
    spread = square - means[0] * means[0] if means else square
    velocity = momentum * velocity + rate * gradient / elementary.sqrt(spread + epsilon)
    return value - velocity, velocity, square, *means


class RMSProp(Optimizer):
    """Steps by the gradient over the root of its running mean square, or variance if `centered`.

    `epsilon` is added under the root.
    """

    _limits = {"rho": math.inf, "epsilon": math.inf, "momentum": math.inf}

    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-06,
        momentum: float = 0.0,
        centered: bool = False,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        self._rho, self._epsilon, self._momentum, self._centered = rho, epsilon, momentum, centered
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        return {name: filled(parameter) for name in _SLOTS}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        rho, *others = numbers(
            group, rate, rho=self._rho, epsilon=self._epsilon, momentum=self._momentum
        )
        slots = _SLOTS if group.get("centered", self._centered) else _SLOTS[:2]
        return Recipe(_rmsprop, slots, [rate, rho, 1 - rho, *others])
