"""LAMB, Adam with a step size for each layer (You and others, 2020)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, reductions
from paddle.optimizer._moments import MOMENTS, MomentOptimizer, moments
from paddle.optimizer._update import Group, Recipe, Slots, filled, number
from paddle.optimizer.optimizer import Clip, Parameters, Rate


def _norm(x: Tensor) -> Tensor:
    return elementary.sqrt(reductions.reduce_sum(x * x, tuple(range(x.ndim)), False))


def _lamb(
    value: Tensor, gradient: Tensor, mean: Tensor, square: Tensor, *others: Any
) -> tuple[Tensor, ...]:
    rate, epsilon, decay, bias1, bias2, adapts, *weights = others
    mean, square = moments(gradient, mean, square, weights)
    move = mean / bias1 / (elementary.sqrt(square / bias2) + epsilon) + decay * value
    if adapts:
        size, length = _norm(value), _norm(move)
        rate = arithmetic.where((size > 0) & (length > 0), rate * size / length, rate)
    return value - rate * move, mean, square


class Lamb(MomentOptimizer):
    """Takes AdamW's step, scaled to the learning rate times the norm of the parameter.

    `exclude_from_weight_decay_fn` takes a parameter. The step of one that does not decay is scaled
    only with `always_adapt`.
    """

    _clocks = ("beta1_pow_acc", "beta2_pow_acc")

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-06,
        parameters: Parameters = None,
        grad_clip: Clip = None,
        exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None = None,
        multi_precision: bool = False,
        always_adapt: bool = False,
        name: str | None = None,
    ) -> None:
        self._beta1, self._beta2, self._epsilon = beta1, beta2, epsilon
        self._lamb_weight_decay, self.always_adapt = lamb_weight_decay, always_adapt
        self._exclude_from_weight_decay_fn = exclude_from_weight_decay_fn
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, None, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        slots = {name: filled(parameter) for name in MOMENTS}
        return slots | dict(zip(self._clocks, self._betas(parameter, group)))

    def _variant(self, parameter: Tensor) -> float:
        group = self._memory.group
        excludes = group.get("exclude_from_weight_decay_fn", self._exclude_from_weight_decay_fn)
        if excludes is not None and excludes(parameter):
            return 0.0
        return group.get("lamb_weight_decay", self._lamb_weight_decay)

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        (weights, epsilon), (power1, power2) = self._weights(rate, group), clocks
        adapts = bool(variant > 0 or group.get("always_adapt", self.always_adapt))
        operands = [rate, epsilon, number(variant, rate.dtype), 1 - power1, 1 - power2, adapts]
        powers = [power1 * weights[0], power2 * weights[2]]
        return Recipe(_lamb, MOMENTS, operands + weights, powers)
