"""The schedule that follows a measure of progress."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core.tensor import Tensor
from paddle.optimizer.lr._base import NUMBER, LRScheduler, check_types, require


class ReduceOnPlateau(LRScheduler):
    """Multiplies the rate by `factor` when a metric has not improved for over `patience` epochs.

    To improve is to pass the best "min" or "max" so far by `threshold`, a share of it ("rel") or
    an amount ("abs"). After a cut, `cooldown` epochs do not count. The rate stays at or above
    `min_lr`, and a cut of no more than `epsilon` is not made.
    """

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 0.0001,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-08,
        verbose: bool = False,
    ) -> None:
        self.mode, self.threshold_mode = mode.lower(), threshold_mode.lower()
        require(self, self.mode in ("min", "max"), "min or max", mode=mode)
        is_known = self.threshold_mode in ("rel", "abs")
        require(self, is_known, "rel or abs", threshold_mode=threshold_mode)
        require(self, factor < 1, "factor < 1", factor=factor)
        self.factor, self.patience, self.threshold = factor, patience, threshold
        self.cooldown, self.min_lr, self.epsilon = cooldown, min_lr, epsilon
        self.cooldown_counter = self.num_bad_epochs = 0
        self.best: float | None = None
        self._start(learning_rate, 0, verbose)

    def state_keys(self) -> None:
        """Set `keys` to the names of the attributes that `state_dict` holds."""
        self.keys = ["cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr"]

    def _is_better(self, current: float, best: float) -> bool:
        margin = self.threshold * (best if self.threshold_mode == "rel" else 1)
        return current < best - margin if self.mode == "min" else current > best + margin

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        """Take this epoch's metric, a number or a tensor or array of one element."""
        check_types(self, (*NUMBER, np.number, np.ndarray, Tensor), metrics=metrics)
        if isinstance(metrics, (np.ndarray, Tensor)):
            require(self, math.prod(metrics.shape) == 1, "one number", shape=list(metrics.shape))
            metrics = metrics.item()
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self.cooldown_counter > 0:
            self.cooldown_counter -= 1
            return
        if self.best is None or self._is_better(metrics, self.best):
            self.best, self.num_bad_epochs = float(metrics), 0
        else:
            self.num_bad_epochs += 1
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            lower = max(self.last_lr * self.factor, self.min_lr)
            if self.last_lr - lower > self.epsilon:
                self._announce(lower)
