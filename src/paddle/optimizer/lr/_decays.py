"""Schedules that only fall, or that follow a function of the user's."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Sequence

from paddle.optimizer.lr._base import LRScheduler, check_count, check_types, require


class ExponentialDecay(LRScheduler):
    """learning_rate * gamma ** epoch."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        require(self, 0 < gamma < 1, "0 < gamma < 1", gamma=gamma)
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma**self.last_epoch


class NaturalExpDecay(LRScheduler):
    """learning_rate * exp(-gamma * epoch)."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        require(self, gamma > 0, "gamma > 0", gamma=gamma)
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * math.exp(-self.gamma * self.last_epoch)


class InverseTimeDecay(LRScheduler):
    """learning_rate / (1 + gamma * epoch)."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr / (1 + self.gamma * self.last_epoch)


class PolynomialDecay(LRScheduler):
    """Falls to `end_lr` at `decay_steps`, as a power of the share of the time that is left.

    With `cycle` it then rises again, and aims for the next multiple of `decay_steps`.
    """

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        check_count(self, decay_steps=decay_steps)
        require(self, power > 0, "power > 0", power=power)
        self.decay_steps, self.end_lr, self.power, self.cycle = decay_steps, end_lr, power, cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        rounds = max(1, math.ceil(self.last_epoch / self.decay_steps)) if self.cycle else 1
        left = max(0.0, 1 - self.last_epoch / (rounds * self.decay_steps))
        return (self.base_lr - self.end_lr) * left**self.power + self.end_lr


class StepDecay(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        check_types(self, int, step_size=step_size)
        check_count(self, step_size=step_size)
        require(self, gamma < 1, "gamma < 1", gamma=gamma)
        self.step_size, self.gamma = step_size, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class MultiStepDecay(LRScheduler):
    """Multiplies the rate by `gamma` at each of the epochs `milestones`."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        check_types(self, (list, tuple), milestones=milestones)
        rising = all(a < b for a, b in itertools.pairwise(milestones))
        require(self, rising, "rising milestones", milestones=milestones)
        require(self, gamma < 1, "gamma < 1", gamma=gamma)
        self.milestones, self.gamma = milestones, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect.bisect(self.milestones, self.last_epoch)


class PiecewiseDecay(LRScheduler):
    """values[i] before the epoch boundaries[i], and the last value after all of them."""

    def __init__(
        self,
        boundaries: Sequence[int],
        values: Sequence[float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        fits = 0 < len(boundaries) < len(values)
        require(self, fits, "boundaries, and one value more", boundaries=boundaries, values=values)
        self.boundaries, self.values = boundaries, values
        super().__init__(last_epoch=last_epoch, verbose=verbose)

    def get_lr(self) -> float:
        ahead = (x for end, x in zip(self.boundaries, self.values) if self.last_epoch < end)
        return next(ahead, self.values[-1])


class _ByFunction(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        check_types(self, Callable, lr_lambda=lr_lambda)
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)


class LambdaDecay(_ByFunction):
    """learning_rate * lr_lambda(epoch)."""

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class MultiplicativeDecay(_ByFunction):
    """Multiplies the rate by lr_lambda(epoch) at each epoch from 1."""

    _known = (0, 1.0)  # an epoch, and the product of the factors up to it

    def get_lr(self) -> float:
        reached, product = self._known if self._known[0] <= self.last_epoch else (0, 1.0)
        for epoch in range(reached + 1, self.last_epoch + 1):
            product *= self.lr_lambda(epoch)
        self._known = max(0, self.last_epoch), product
        return self.base_lr * product
