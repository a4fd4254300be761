"""What Adam and its relatives share: two betas, an epsilon and running moments."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import creation
from paddle.optimizer._update import Group, Slots, clock, numbers
from paddle.optimizer.optimizer import Optimizer

MOMENTS = ("moment1", "moment2")


def moments(
    gradient: Tensor, mean: Tensor, square: Tensor, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """The running mean and mean square after one more gradient."""
    beta1, rest1, beta2, rest2 = weights
    return beta1 * mean + rest1 * gradient, beta2 * square + rest2 * gradient * gradient


class MomentOptimizer(Optimizer):
    """The betas and epsilon may be tensors, which are read at each step."""

    _limits = {"beta1": 1, "beta2": 1, "epsilon": math.inf}
    _beta1: float | Tensor
    _beta2: float | Tensor
    _epsilon: float | Tensor

    def _betas(self, parameter: Tensor, group: Group) -> list[Tensor]:
        """The first powers of the betas, as clocks."""
        betas = group.get("beta1", self._beta1), group.get("beta2", self._beta2)
        clocks = [clock(parameter, beta) for beta in betas]
        if max(map(float, clocks)) >= 1:
            kind, dtype = type(self).__name__, clocks[0].dtype.label
            raise ValueError(f"{kind}: the betas must be below 1 in {dtype}, got {betas}")
        return clocks

    def _weights(self, rate: Tensor, group: Group) -> tuple[list[Tensor], Tensor]:
        """The weights for `moments`, and epsilon."""
        beta1, beta2, epsilon = numbers(
            group, rate, beta1=self._beta1, beta2=self._beta2, epsilon=self._epsilon
        )
        return [beta1, 1 - beta1, beta2, 1 - beta2], epsilon


class ElementClocks(MomentOptimizer):
    """One whose checkpoints repeat each clock for every element, as Paddle's do."""

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        if self.get_lr() < 0:
            raise ValueError(f"{type(self).__name__}: learning_rate is negative: {self.get_lr()}")

    def _saved_slots(self, parameter: Tensor, slots: Slots) -> Slots:
        shape = parameter._shape
        return slots | {n: wrap(creation.spread(slots[n]._data, shape)) for n in self._clocks}
