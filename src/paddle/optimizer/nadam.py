"""Adam with Nesterov's momentum (Dozat, 2016)."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, elementary, maps
from paddle.optimizer._moments import MOMENTS, ElementClocks, moments
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, clock, filled, numbers
from paddle.optimizer.optimizer import Clip, Parameters, Rate

_BASE = 0.96  # of the momentum's schedule


def _nadam(
    value: Tensor, gradient: Tensor, mean: Tensor, square: Tensor, *others: Tensor
) -> tuple[Tensor, ...]:
    on_mean, on_gradient, bias, epsilon, *weights = others
    mean, square = moments(gradient, mean, square, weights)
    move = (on_mean * mean + on_gradient * gradient) / (elementary.sqrt(square / bias) + epsilon)
    return value - move, mean, square


class NAdam(ElementClocks):
    """Adam that looks one step ahead, with a momentum that rises from beta1 / 2 to beta1."""

    _limits = {**ElementClocks._limits, "momentum_decay": math.inf}
    # Paddle counts the steps by the first of these, which soon underflows.
    _clocks = ("momentum_decay_pow", "beta2_pow", "mu_product", "step")

    def __init__(
        self,
        learning_rate: Rate = 0.002,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-08,
        momentum_decay: float = 0.004,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        self._beta1, self._beta2, self._epsilon = beta1, beta2, epsilon
        self._momentum_decay = momentum_decay
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        self._betas(parameter, group)
        slots = {name: clock(parameter, 1) for name in self._clocks[:3]}
        slots |= {name: filled(parameter) for name in MOMENTS}
        return slots | {"step": creation.constant(0, dtypes.int64)}

    def _saved_slots(self, parameter: Tensor, slots: Slots) -> Slots:
        return super()._saved_slots(parameter, slots) | {"step": slots["step"]}

    def _loaded_slots(self, saved: dict[str, Any]) -> dict[str, Any]:
        power = np.asarray(saved.get("momentum_decay_pow", 1.0), np.float64).min(initial=1)
        return {"step": round(math.log(max(power, 1e-45), _BASE))} | saved

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        (weights, epsilon), (counter, power, product, steps) = self._weights(rate, group), clocks
        pace = numbers(group, rate, momentum_decay=self._momentum_decay)[0] * math.log(_BASE)
        steps = steps + 1
        time = maps.cast(steps, rate.dtype)
        now, then = (weights[0] * (1 - 0.5 * elementary.exp(pace * t)) for t in (time, time + 1))
        power, product = power * weights[2], product * now
        shares = rate * then / (1 - product * then), rate * (1 - now) / (1 - product)
        operands = [*shares, 1 - power, epsilon, *weights]
        return Recipe(_nadam, MOMENTS, operands, [counter * _BASE, power, product, steps])
