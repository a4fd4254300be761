"""Schedules that rise at first."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from paddle.optimizer.lr._base import NUMBER, LRScheduler, check_count, check_types, require

_INNER = "LinearWarmup_LR"


class NoamDecay(LRScheduler):
    """Rises in a line for `warmup_steps`, then falls as learning_rate / sqrt(d_model * epoch)."""

    def __init__(
        self,
        d_model: int,
        warmup_steps: int,
        learning_rate: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        positive = d_model > 0 and warmup_steps > 0
        require(self, positive, "positive numbers", d_model=d_model, warmup_steps=warmup_steps)
        self.d_model, self.warmup_steps = d_model, warmup_steps
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        epoch = self.last_epoch
        factor = min(epoch**-0.5, epoch * self.warmup_steps**-1.5) if epoch else 0.0
        return self.base_lr * self.d_model**-0.5 * factor


class LinearLR(LRScheduler):
    """learning_rate times a factor that goes from `start_factor` to `end_factor` in a line."""

    def __init__(
        self,
        learning_rate: float,
        total_steps: int,
        start_factor: float = 1.0 / 3,
        end_factor: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(self, 0 < start_factor <= 1, "a factor in (0, 1]", start_factor=start_factor)
        require(self, 0 <= end_factor <= 1, "a factor in [0, 1]", end_factor=end_factor)
        require(self, total_steps > 0, "total_steps > 0", total_steps=total_steps)
        self.total_steps, self.start_factor, self.end_factor = total_steps, start_factor, end_factor
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        done = min(self.last_epoch / self.total_steps, 1)
        return self.base_lr * (self.start_factor + (self.end_factor - self.start_factor) * done)


class LinearWarmup(LRScheduler):
    """Goes from `start_lr` towards `end_lr` in a line, and from `warmup_steps` on follows
    `learning_rate`: a number, or a schedule that starts then."""

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        check_types(self, (*NUMBER, LRScheduler), learning_rate=learning_rate)
        check_count(self, warmup_steps=warmup_steps)
        require(self, start_lr < end_lr, "start_lr < end_lr", start_lr=start_lr, end_lr=end_lr)
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps
        self.start_lr, self.end_lr = start_lr, end_lr
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            rise = (self.end_lr - self.start_lr) * self.last_epoch / self.warmup_steps
            return self.start_lr + rise
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()

    def state_dict(self) -> dict[str, Any]:
        """Its own state, with that of the schedule that follows."""
        state = super().state_dict()
        if isinstance(self.learning_rate, LRScheduler):
            state[_INNER] = self.learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a `state_dict`."""
        state = dict(state_dict)
        if isinstance(self.learning_rate, LRScheduler):
            self.learning_rate.set_state_dict(state.pop(_INNER, {}))
        super().set_state_dict(state)
