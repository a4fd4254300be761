"""Resilient backpropagation (Riedmiller and Braun, 1993)."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic
from paddle.optimizer._update import Group, Recipe, Slots, filled, number
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters


def _rprop(
    value: Tensor, gradient: Tensor, last: Tensor, size: Tensor, *bounds: Tensor
) -> tuple[Tensor, ...]:
    least, most, shrink, grow = bounds
    trend = arithmetic.sign(gradient) * arithmetic.sign(last)
    size = arithmetic.where(
        trend > 0, size * grow, arithmetic.where(trend < 0, size * shrink, size)
    )
    size = arithmetic.minimum(arithmetic.maximum(size, least), most)
    gradient = arithmetic.where(trend < 0, 0, gradient)
    return value - arithmetic.sign(gradient) * size, gradient, size


class Rprop(Optimizer):
    """Gives each element a step size, which grows while the gradient keeps its sign.

    `learning_rate` is only the first size. It is meant for gradients of the whole data set.
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        learning_rate_range: tuple[float, float] = (1e-05, 50),
        parameters: Parameters = None,
        etas: tuple[float, float] = (0.5, 1.2),
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        if callable(learning_rate):
            raise TypeError("Rprop: it adapts its own learning rates, and takes no scheduler")
        self._learning_rate_range, self._etas = tuple(learning_rate_range), tuple(etas)
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, None, grad_clip, name)

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        rate, (least, most, shrink, grow) = self.get_lr(), self._bounds(group)
        if not 0 < least <= rate <= most:
            raise ValueError(f"Rprop: needs 0 < {least} <= learning_rate <= {most}, got {rate}")
        if not 0 < shrink < 1 < grow:
            raise ValueError(f"Rprop: needs 0 < etas[0] < 1 < etas[1], got {shrink} and {grow}")

    def _bounds(self, group: Group) -> tuple[float, ...]:
        sizes = group.get("learning_rate_range", self._learning_rate_range)
        return *sizes, *group.get("etas", self._etas)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        size = self.get_lr() * self._rate_factor(parameter, group)
        return {"prevs": filled(parameter), "learning_rates": filled(parameter, size)}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        bounds = [number(bound, rate.dtype) for bound in self._bounds(group)]
        return Recipe(_rprop, ["prevs", "learning_rates"], bounds)
