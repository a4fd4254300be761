"""Callbacks that send the loss and the metrics to an experiment tracker."""

from __future__ import annotations

import importlib
from typing import Any

from paddle.hapi.callbacks.base import Callback, first_number, is_first_rank


def _imported(owner: str, package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ImportError(f"{owner}: needs the package {package}: pip install {package}") from error


class _Tracker(Callback):
    """Records "train/NAME" at each step, and "eval/NAME" at each epoch."""

    def __init__(self) -> None:
        super().__init__()
        self.epoch = self.train_step = 0
        self._eval_names: list[str] = []
        self._is_fitting = False

    def _write(self, mode: str, step: int, values: dict[str, float]) -> None:
        raise NotImplementedError

    def _close(self) -> None:
        raise NotImplementedError

    def _record(self, mode: str, step: int, names: list[str], logs: Any) -> None:
        if is_first_rank():
            found = [name for name in names if name in (logs or {})]
            self._write(mode, step, {f"{mode}/{name}": first_number(logs[name]) for name in found})

    def on_train_begin(self, logs: Any = None) -> None:
        self._is_fitting, self.train_step = True, 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def on_train_batch_end(self, step: int, logs: Any = None) -> None:
        self._record("train", self.train_step, self.params["metrics"], logs)
        self.train_step += 1

    def on_train_end(self, logs: Any = None) -> None:
        self._is_fitting = False
        self._close()

    def on_eval_begin(self, logs: Any = None) -> None:
        self._eval_names = (logs or {}).get("metrics", [])

    def on_eval_end(self, logs: Any = None) -> None:
        self._record("eval", self.epoch, self._eval_names, logs)
        if not self._is_fitting:
            self._close()


class VisualDL(_Tracker):
    """Writes scalars into `log_dir`, with the package visualdl."""

    def __init__(self, log_dir: str) -> None:
        super().__init__()
        self.log_dir = log_dir
        self.writer: Any = None

    def _write(self, mode: str, step: int, values: dict[str, float]) -> None:
        if self.writer is None:
            self.writer = _imported("VisualDL", "visualdl").LogWriter(self.log_dir)
        for tag, value in values.items():
            self.writer.add_scalar(tag=tag, step=step, value=value)

    def _close(self) -> None:
        if self.writer is not None:
            self.writer.close()
            self.writer = None


class WandbCallback(_Tracker):
    """Logs to the current run of the package wandb, or to one that it starts with the arguments."""

    def __init__(
        self,
        project: str | None = None,
        entity: str | None = None,
        name: str | None = None,
        dir: str | None = None,
        mode: str | None = None,
        job_type: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self.wandb = _imported("WandbCallback", "wandb")
        self.wandb_args = kwargs | {"project": project, "entity": entity, "name": name}
        self.wandb_args |= {"dir": dir, "mode": mode, "job_type": job_type}
        self._run: Any = None
        self._owns_run = False

    @property
    def run(self) -> Any:
        if self._run is None and is_first_rank():
            self._owns_run = self.wandb.run is None
            self._run = self.wandb.init(**self.wandb_args) if self._owns_run else self.wandb.run
            self._run.define_metric("train/*", step_metric="train/step")
            self._run.define_metric("eval/*", step_metric="epoch")
        return self._run

    def _write(self, mode: str, step: int, values: dict[str, float]) -> None:
        self.run.log(values | {"train/step" if mode == "train" else "epoch": step})

    def _close(self) -> None:
        if self._run is not None and self._owns_run:
            self._run.finish()
        self._run = None
