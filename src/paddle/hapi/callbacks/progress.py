"""Progress on standard output."""

from __future__ import annotations

import sys
import time
from typing import Any

import numpy as np

from paddle.hapi.callbacks.base import Callback, is_first_rank


def _shown(value: Any) -> str:
    numbers = np.ravel(value).tolist()
    return " ".join(
        format(n, ".4e" if 0 < abs(n) < 1e-3 else ".4f") if isinstance(n, float) else str(n)
        for n in numbers
    )


class _Progress:
    """One pass over the data."""

    def __init__(self, steps: int | None, names: list[str], log_freq: int, verbose: int) -> None:
        self.steps, self.names, self.log_freq = steps, names, log_freq
        self.done = self.reported = self.samples = 0
        self.verbose, self.started = verbose, time.perf_counter()
        self.bar: Any = None
        if verbose == 1:
            from tqdm import tqdm

            self.bar = tqdm(total=steps, unit="step", file=sys.stdout, dynamic_ncols=True)

    def say(self, line: str) -> None:
        if self.verbose:
            print(line, flush=True)

    def _report(self, logs: dict[str, Any]) -> None:
        self.reported = self.done
        facts = [f"{name}: {_shown(logs[name])}" for name in self.names if name in logs]
        if self.bar is not None:
            self.bar.set_postfix_str(" - ".join(facts), refresh=False)
            return
        seconds = (time.perf_counter() - self.started) / self.done
        pace = f"{seconds:.1f}s/step" if seconds >= 1 else f"{seconds * 1e3:.3g}ms/step"
        count = f"{self.done:{len(str(self.steps))}}/{self.steps}" if self.steps else self.done
        self.say(" - ".join([f"step {count}", *facts, pace]))

    def advance(self, logs: Any) -> None:
        self.done += 1
        self.samples += (logs or {}).get("batch_size", 1)
        if self.done % self.log_freq == 0:
            self._report(logs or {})
        if self.bar is not None:
            self.bar.update()

    def finish(self, logs: Any) -> None:
        if self.reported < self.done:
            self._report(logs or {})
        if self.bar is not None:
            self.bar.close()


class ProgBarLogger(Callback):
    """Shows the loss and the metrics every `log_freq` steps.

    `verbose` is 0 for nothing, 1 for a progress bar, and 2 for a line each time.
    """

    def __init__(self, log_freq: int = 1, verbose: int = 2) -> None:
        super().__init__()
        if log_freq < 1:
            raise ValueError(f"ProgBarLogger: log_freq must be at least 1, got {log_freq}")
        self.log_freq, self.verbose = log_freq, verbose
        self._passes: dict[str, _Progress] = {}

    def _begin(self, mode: str, title: str, facts: Any) -> None:
        if verbose := self.verbose * is_first_rank():
            print(title, flush=True)
        steps, names = (facts or {}).get("steps"), (facts or {}).get("metrics", [])
        self._passes[mode] = _Progress(steps, names, self.log_freq, verbose)

    def _end(self, mode: str, logs: Any) -> None:
        (progress := self._passes.pop(mode)).finish(logs)
        if mode != "train":
            progress.say(f"{mode.title()} samples: {progress.samples}")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._begin("train", f"Epoch {epoch + 1}/{self.params.get('epochs')}", self.params)

    def on_train_batch_end(self, step: int, logs: Any = None) -> None:
        self._passes["train"].advance(logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._end("train", logs)

    def on_eval_begin(self, logs: Any = None) -> None:
        self._begin("eval", "Eval begin...", logs)

    def on_eval_batch_end(self, step: int, logs: Any = None) -> None:
        self._passes["eval"].advance(logs)

    def on_eval_end(self, logs: Any = None) -> None:
        self._end("eval", logs)

    def on_predict_begin(self, logs: Any = None) -> None:
        self._begin("predict", "Predict begin...", logs)

    def on_predict_batch_end(self, step: int, logs: Any = None) -> None:
        self._passes["predict"].advance(logs)

    def on_predict_end(self, logs: Any = None) -> None:
        self._end("predict", logs)
