"""Rectified Adam (Liu and others, 2020)."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary
from paddle.optimizer._moments import MOMENTS, ElementClocks, moments
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, clock, filled
from paddle.optimizer.optimizer import Clip, Parameters, Rate


def _radam(
    value: Tensor, gradient: Tensor, mean: Tensor, square: Tensor, *others: Tensor
) -> tuple[Tensor, ...]:
    rate, adapts, epsilon, *weights = others
    mean, square = moments(gradient, mean, square, weights)
    divisor = arithmetic.where(adapts, elementary.sqrt(square) + epsilon, 1)
    return value - rate * mean / divisor, mean, square


class RAdam(ElementClocks):
    """Adam with smaller steps while the mean square rests on few gradients; at first, momentum."""

    _clocks = ("beta1_pow", "beta2_pow", "rho")  # rho is t * beta2**t / (1 - beta2**t)

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-08,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        self._beta1, self._beta2, self._epsilon = beta1, beta2, epsilon
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        self._betas(parameter, group)
        slots = {name: clock(parameter, 1) for name in self._clocks}
        return slots | {name: filled(parameter) for name in MOMENTS}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        weights, epsilon = self._weights(rate, group)
        beta1, _, beta2, rest2 = weights
        power1, power2 = clocks[0] * beta1, clocks[1] * beta2
        rho = (clocks[2] * (beta2 - power2) + power2) / (1 - power2)
        most = 2 / rest2 - 1
        length = most - 2 * rho  # of the plain average that the running one is worth
        ratio = (length - 4) * (length - 2) * most / ((most - 4) * (most - 2) * length)
        adapts = length > 5
        factor = arithmetic.where(adapts, elementary.sqrt(ratio * (1 - power2)), 1)
        operands = [rate * factor / (1 - power1), adapts, epsilon, *weights]
        return Recipe(_radam, MOMENTS, operands, [power1, power2, rho])
