"""Adamax, the variant of Adam with the maximum norm (Kingma and Ba, 2015)."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic
from paddle.optimizer._moments import MomentOptimizer
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, filled
from paddle.optimizer.optimizer import Clip, Parameters, Rate


def _adamax(
    value: Tensor, gradient: Tensor, mean: Tensor, peak: Tensor, *others: Tensor
) -> tuple[Tensor, ...]:
    rate, epsilon, beta1, rest1, beta2 = others
    mean = beta1 * mean + rest1 * gradient
    peak = arithmetic.maximum(beta2 * peak + epsilon, arithmetic.absolute(gradient))
    return value - rate * mean / peak, mean, peak


class Adamax(MomentOptimizer):
    """Steps by the running mean of the gradient over a decaying maximum of its size."""

    _clocks = ("beta1_pow_acc",)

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
        power = self._betas(parameter, group)[0]
        return {"moment": filled(parameter), "inf_norm": filled(parameter), "beta1_pow_acc": power}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        (weights, epsilon), (power,) = self._weights(rate, group), clocks
        operands = [rate / (1 - power), epsilon, *weights[:3]]
        return Recipe(_adamax, ["moment", "inf_norm"], operands, [power * weights[0]])
