"""The stochastic average gradient (Schmidt, Le Roux and Bach, 2013)."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, views
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, filled
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters, Rate


def _asgd(
    value: Tensor, gradient: Tensor, total: Tensor, oldest: Tensor, rate: Tensor
) -> tuple[Tensor, ...]:
    total = total - oldest + gradient
    return value - rate * total, total, maps.copy(gradient)


class ASGD(Optimizer):
    """Steps by the mean of the last `batch_num` gradients, all of which it keeps."""

    _clocks = ("m",)

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        batch_num: int = 1,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        if not isinstance(batch_num, int) or batch_num < 1:
            raise ValueError(f"ASGD: batch_num must be a positive integer, got {batch_num!r}")
        self._n, self._multi_precision = batch_num, multi_precision
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        total = filled(parameter)
        history = creation.full((self._n, *total._shape), 0, total.dtype)
        return {"d": total, "y": history, "m": creation.constant(0, dtypes.int64)}

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        steps = clocks[0] + 1
        count = maps.cast(arithmetic.minimum(steps, self._n), rate.dtype)
        return Recipe(_asgd, ["d", "y"], [rate / count], [steps])

    def _renew(self, parameter: Tensor, gradient: Tensor, slots: Slots, recipe: Recipe) -> None:
        place = views.reshape(slots["m"] % self._n, (1,))
        row = maps.copy(slots["y"][place][0])
        super()._renew(parameter, gradient, slots | {"y": row}, recipe)
        slots["y"][place] = row
