"""The events of a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from oarlock.core.errors import AssertedError
from paddle.distributed import get_rank


def is_first_rank() -> bool:
    """Of several processes that train together, only this one prints and writes."""
    return get_rank() == 0


def first_number(value: Any) -> float:
    """A log's entry as one number. The loss is a list."""
    return float(np.ravel(value)[0])


class Callback:
    """Subclasses override the events that they care for. Epochs and steps count from 0.

    After a batch, `logs` has its `step`, its `batch_size`, its `loss` as a list, and each metric
    over the batches so far. Setting `self.model.stop_training` ends `fit`.
    """

    def __init__(self) -> None:
        self.model: Any = None
        self.params: dict[str, Any] = {}

    def set_params(self, params: dict[str, Any]) -> None:
        """Gets the run's `batch_size`, `epochs`, `steps`, `verbose` and the names of `metrics`."""
        self.params = params

    def set_model(self, model: Any) -> None:
        self.model = model

    def on_train_begin(self, logs: Any = None) -> None:
        """Before the first epoch of `fit`."""

    def on_train_end(self, logs: Any = None) -> None:
        """After the last epoch of `fit`."""

    def on_eval_begin(self, logs: Any = None) -> None:
        """Before an evaluation; `logs` has its `steps` and the names of its `metrics`."""

    def on_eval_end(self, logs: Any = None) -> None:
        """After an evaluation."""

    def on_predict_begin(self, logs: Any = None) -> None:
        """Before `predict`; `logs` has its `steps`."""

    def on_predict_end(self, logs: Any = None) -> None:
        """After `predict`."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """Before an epoch of training."""

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """After an epoch of training, and before its evaluation."""

    def on_train_batch_begin(self, step: int, logs: Any = None) -> None:
        """Before a batch of training."""

    def on_train_batch_end(self, step: int, logs: Any = None) -> None:
        """After a batch of training."""

    def on_eval_batch_begin(self, step: int, logs: Any = None) -> None:
        """Before a batch of evaluation."""

    def on_eval_batch_end(self, step: int, logs: Any = None) -> None:
        """After a batch of evaluation."""

    def on_predict_batch_begin(self, step: int, logs: Any = None) -> None:
        """Before a batch of prediction."""

    def on_predict_batch_end(self, step: int, logs: Any = None) -> None:
        """After a batch of prediction."""


class CallbackList:
    """Passes each event to its callbacks in order. A mode is "train", "eval" or "predict"."""

    def __init__(self, callbacks: Sequence[Callback] | None = None) -> None:
        self.callbacks = list(callbacks or ())

    def append(self, callback: Callback) -> None:
        self.callbacks.append(callback)

    def __iter__(self) -> Iterator[Callback]:
        return iter(self.callbacks)

    def _call(self, name: str, *args: Any) -> None:
        if not hasattr(Callback, name):
            raise AssertedError(f"CallbackList: there is no event {name}")
        for callback in self.callbacks:
            getattr(callback, name)(*args)

    def set_params(self, params: dict[str, Any]) -> None:
        self._call("set_params", params)

    def set_model(self, model: Any) -> None:
        self._call("set_model", model)

    def on_begin(self, mode: str, logs: Any = None) -> None:
        self._call(f"on_{mode}_begin", logs)

    def on_end(self, mode: str, logs: Any = None) -> None:
        self._call(f"on_{mode}_end", logs)

    def on_epoch_begin(self, epoch: int | None = None, logs: Any = None) -> None:
        self._call("on_epoch_begin", epoch, logs)

    def on_epoch_end(self, epoch: int | None = None, logs: Any = None) -> None:
        self._call("on_epoch_end", epoch, logs)

    def on_batch_begin(self, mode: str, step: int | None = None, logs: Any = None) -> None:
        self._call(f"on_{mode}_batch_begin", step, logs)

    def on_batch_end(self, mode: str, step: int | None = None, logs: Any = None) -> None:
        self._call(f"on_{mode}_batch_end", step, logs)
