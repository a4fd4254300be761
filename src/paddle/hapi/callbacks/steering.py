"""Callbacks that act on the model: they save it, change its learning rate, or stop it."""

from __future__ import annotations

import math
import os
import warnings
from typing import Any

from paddle.hapi.callbacks.base import Callback, first_number, is_first_rank
from paddle.optimizer import lr


def _schedule_of(model: Any) -> lr.LRScheduler | None:
    rate = getattr(model._optimizer, "_learning_rate", None)
    return rate if isinstance(rate, lr.LRScheduler) else None


class ModelCheckpoint(Callback):
    """Saves into `save_dir` after epochs 0, `save_freq`... under their numbers, and as "final"."""

    def __init__(self, save_freq: int = 1, save_dir: str | None = None) -> None:
        super().__init__()
        if save_freq < 1:
            raise ValueError(f"ModelCheckpoint: save_freq must be at least 1, got {save_freq}")
        self.save_freq, self.save_dir = save_freq, save_dir

    def _save(self, name: str) -> None:
        if self.model and self.save_dir and is_first_rank():
            path = os.path.join(self.save_dir, name)
            if self.params.get("verbose", 1):
                print(f"save checkpoint at {os.path.abspath(path)}")
            self.model.save(path)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if epoch % self.save_freq == 0:
            self._save(str(epoch))

    def on_train_end(self, logs: Any = None) -> None:
        self._save("final")


class LRScheduler(Callback):
    """Steps the optimizer's schedule after each batch, or else after each epoch."""

    def __init__(self, by_step: bool = True, by_epoch: bool = False) -> None:
        super().__init__()
        if by_step and by_epoch:
            raise ValueError("LRScheduler: by_step and by_epoch exclude each other")
        self.by_step, self.by_epoch = by_step, by_epoch

    def on_train_batch_end(self, step: int, logs: Any = None) -> None:
        if self.by_step and (schedule := _schedule_of(self.model)):
            schedule.step()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.by_epoch and (schedule := _schedule_of(self.model)):
            schedule.step()


class _Monitor(Callback):
    """Watches one entry of the evaluations' logs. In mode "auto", a name with "acc" should rise."""

    def __init__(self, monitor: str, mode: str, patience: int, verbose: int, delta: float) -> None:
        super().__init__()
        if mode not in ("auto", "min", "max"):
            warnings.warn(f"{type(self).__name__}: mode {mode!r} is taken as 'auto'", stacklevel=3)
            mode = "auto"
        self.monitor, self.mode, self.patience, self.verbose = monitor, mode, patience, verbose
        self.min_delta, self.epoch = abs(delta), 0
        self._sign = -1 if mode == "max" or (mode == "auto" and "acc" in monitor) else 1

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def _read(self, logs: Any) -> float | None:
        if self.monitor in (logs or {}):
            return first_number(logs[self.monitor])
        message = f"{type(self).__name__}: {self.monitor!r} is not among {list(logs or {})}"
        warnings.warn(message, stacklevel=2)
        return None

    def _beats(self, value: float, best: float) -> bool:
        return self._sign * value < self._sign * best - self.min_delta

    def _say(self, line: str) -> None:
        if self.verbose and is_first_rank():
            print(f"Epoch {self.epoch + 1}: {line}")


class EarlyStopping(_Monitor):
    """Ends `fit` after `patience` evaluations in a row, and at least one, without improvement.

    With `save_best_model`, each improvement is saved as "best_model" in the `save_dir` of `fit`.
    """

    def __init__(
        self,
        monitor: str = "loss",
        mode: str = "auto",
        patience: int = 0,
        verbose: int = 1,
        min_delta: float = 0,
        baseline: float | None = None,
        save_best_model: bool = True,
    ) -> None:
        super().__init__(monitor, mode, patience, verbose, min_delta)
        self.baseline, self.save_best_model = baseline, save_best_model
        self.save_dir: str | None = None
        self._reset()

    def _reset(self) -> None:
        self.wait_epoch = self.stopped_epoch = 0
        self.best_value = self._sign * math.inf if self.baseline is None else self.baseline

    def on_train_begin(self, logs: Any = None) -> None:
        self._reset()

    def on_eval_end(self, logs: Any = None) -> None:
        if (value := self._read(logs)) is None:
            return
        if self._beats(value, self.best_value):
            self.best_value, self.wait_epoch = value, 0
            if self.save_best_model and self.save_dir is not None:
                self.model.save(os.path.join(self.save_dir, "best_model"))
            return
        self.wait_epoch += 1
        if self.wait_epoch >= self.patience:
            self.model.stop_training, self.stopped_epoch = True, self.epoch
            self._say("Early stopping.")


class ReduceLROnPlateau(_Monitor):
    """Multiplies the learning rate by `factor` after `patience` evaluations without improvement.

    It then rests for `cooldown` evaluations. The rate must be a number, and stays from `min_lr`.
    """

    def __init__(
        self,
        monitor: str = "loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 1,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, mode, patience, verbose, min_delta)
        if not 0 <= factor < 1:
            raise ValueError(f"ReduceLROnPlateau: factor must be in [0, 1), got {factor}")
        self.factor, self.cooldown, self.min_lr = factor, cooldown, min_lr
        self._reset()

    def _reset(self) -> None:
        self.best, self.wait, self.cooldown_counter = self._sign * math.inf, 0, 0

    def on_train_begin(self, logs: Any = None) -> None:
        self._reset()

    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def on_eval_end(self, logs: Any = None) -> None:
        if (value := self._read(logs)) is None:
            return
        if self.model._optimizer is None or _schedule_of(self.model):
            warnings.warn("ReduceLROnPlateau: the learning rate is not a number", stacklevel=2)
            return
        self.cooldown_counter -= self.in_cooldown()
        if self._beats(value, self.best):
            self.best, self.wait = value, 0
        elif not self.in_cooldown():
            self.wait += 1
            if self.wait >= self.patience and (old := self.model._optimizer.get_lr()) > self.min_lr:
                self.model._optimizer.set_lr(rate := float(max(old * self.factor, self.min_lr)))
                self.wait, self.cooldown_counter = 0, self.cooldown
                self._say(f"ReduceLROnPlateau lowers the learning rate to {rate:g}.")
