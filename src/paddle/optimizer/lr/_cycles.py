"""Schedules that fall and rise again."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

from paddle.optimizer.lr._base import NUMBER, LRScheduler, check_count, check_types, require


def _cosine(start: float, end: float, done: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * done)) / 2


def _linear(start: float, end: float, done: float) -> float:
    return start + (end - start) * done


class CosineAnnealingDecay(LRScheduler):
    """A cosine wave, which first reaches its lowest point `eta_min` at the epoch `T_max`."""

    def __init__(
        self,
        learning_rate: float,
        T_max: int,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        check_types(self, int, T_max=T_max)
        check_types(self, NUMBER, eta_min=eta_min)
        check_count(self, T_max=T_max)
        self.T_max, self.eta_min = T_max, float(eta_min)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self._get_closed_form_lr()

    def _get_closed_form_lr(self) -> float:
        return _cosine(self.base_lr, self.eta_min, self.last_epoch / self.T_max)


class CosineAnnealingWarmRestarts(LRScheduler):
    """Falls towards `eta_min` along half a cosine wave, and starts again (Loshchilov and Hutter,
    2017). The first fall takes `T_0` epochs, and each other `T_mult` times as long as the last."""

    def __init__(
        self,
        learning_rate: float,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        check_count(self, T_0=T_0, T_mult=T_mult)
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return _cosine(self.base_lr, self.eta_min, self.T_cur / self.T_i)

    def step(self, epoch: float | None = None) -> None:
        """Go on to the next epoch, or to the given one, which may be fractional."""
        epoch = self.last_epoch + 1 if epoch is None else epoch
        require(self, 0 <= epoch < math.inf, "an epoch of 0 or more", epoch=epoch)
        self.T_cur, self.T_i = epoch % self.T_0 if self.T_mult == 1 else epoch, self.T_0
        while self.T_cur >= self.T_i:
            self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        super().step(math.floor(epoch))


class OneCycleLR(LRScheduler):
    """Rises to `max_learning_rate` in the share `phase_pct` of the steps, and then falls to
    `end_learning_rate` (Smith and Topin, 2017).

    It starts from max_learning_rate / divide_factor. With `three_phase` it first falls back to
    that, as fast as it rose. `anneal_strategy` is "cos" or "linear".
    """

    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        rates = {"max_learning_rate": max_learning_rate, "end_learning_rate": end_learning_rate}
        check_types(self, NUMBER, divide_factor=divide_factor, **rates)
        check_types(self, int, total_steps=total_steps)
        check_types(self, float, phase_pct=phase_pct)
        check_count(self, total_steps=total_steps)
        require(self, min(rates.values()) >= 0, "rates of 0 or more", **rates)
        require(self, divide_factor > 0, "divide_factor > 0", divide_factor=divide_factor)
        fits = 0 <= phase_pct < 0.5 if three_phase else 0 <= phase_pct <= 1
        require(self, fits, "a share, below 0.5 for three phases", phase_pct=phase_pct)
        shapes = {"cos": _cosine, "linear": _linear}
        require(self, anneal_strategy in shapes, "cos or linear", anneal_strategy=anneal_strategy)
        self.total_steps, self.anneal_func = total_steps, shapes[anneal_strategy]
        first, peak = max_learning_rate / divide_factor, phase_pct * total_steps - 1
        back = [(2 * peak, first)] if three_phase else []
        self._corners = [
            (0, first),
            (peak, max_learning_rate),
            *back,
            (total_steps - 1, end_learning_rate),
        ]
        super().__init__(first, last_epoch, verbose)

    def get_lr(self) -> float:
        epoch, phases = self.last_epoch, list(itertools.pairwise(self._corners))
        require(self, epoch <= self.total_steps, f"at most {self.total_steps} steps", epoch=epoch)
        (start, before), (end, after) = next((p for p in phases if epoch <= p[1][0]), phases[-1])
        return self.anneal_func(
            before, after, (epoch - start) / (end - start) if end > start else 1
        )


class CyclicLR(LRScheduler):
    """Goes up and down between two rates in straight lines (Smith, 2017).

    The height is scaled by `scale_fn` of the cycle, from 1, or with scale_mode="iterations" of the
    epoch. Without that, `mode` keeps it ("triangular"), halves it in each cycle ("triangular2"), or
    multiplies it by `exp_gamma` in each epoch ("exp_range").
    """

    def __init__(
        self,
        base_learning_rate: float,
        max_learning_rate: float,
        step_size_up: int,
        step_size_down: int | None = None,
        mode: str = "triangular",
        exp_gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        down = step_size_up if step_size_down is None else step_size_down
        check_types(
            self, NUMBER, base_learning_rate=base_learning_rate, max_learning_rate=max_learning_rate
        )
        check_types(self, int, step_size_up=step_size_up, step_size_down=down)
        check_types(self, float, exp_gamma=exp_gamma)
        check_count(self, step_size_up=step_size_up, step_size_down=down)
        require(self, max_learning_rate >= 0, "0 or more", max_learning_rate=max_learning_rate)
        counts = ("cycle", "iterations")
        require(self, scale_mode in counts, "cycle or iterations", scale_mode=scale_mode)
        if scale_fn is None:
            modes = ("triangular", "triangular2", "exp_range")
            require(self, mode in modes, f"a scale_fn or one of {modes}", mode=mode)
            scale_mode = counts[mode == "exp_range"]
        self.cycle_size = float(step_size_up + down)
        self.step_up_pct = step_size_up / self.cycle_size
        self.max_lr, self.amplitude = max_learning_rate, max_learning_rate - base_learning_rate
        self.mode, self.gamma = mode, exp_gamma
        self.scale_fn, self.scale_mode = scale_fn or self._scale_by_mode, scale_mode
        super().__init__(base_learning_rate, last_epoch, verbose)

    def _scale_by_mode(self, count: float) -> float:
        if self.mode == "exp_range":
            return self.gamma**count
        return 0.5 ** (count - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> float:
        cycles, into = divmod(self.last_epoch, self.cycle_size)
        done, top = into / self.cycle_size, self.step_up_pct
        height = min(done / top, (1 - done) / (1 - top))
        scale = self.scale_fn(cycles + 1 if self.scale_mode == "cycle" else self.last_epoch)
        return self.base_lr + self.amplitude * height * scale
