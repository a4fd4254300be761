"""A network with its loss, optimizer and metrics, and the loops that run it."""

from __future__ import annotations

import inspect
import itertools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

import paddle
from oarlock.core.errors import AssertedError
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from paddle import distributed
from paddle.distributed.parallel import DataParallel
from paddle.framework import io as checkpoints
from paddle.hapi import model_summary
from paddle.hapi._precision import Precision
from paddle.hapi._ranks import Joiner
from paddle.hapi._structure import as_list, flattened
from paddle.hapi.callbacks import Callback, CallbackList, config_callbacks
from paddle.hapi.callbacks.base import is_first_rank
from paddle.io import DataLoader, Dataset, DistributedBatchSampler, IterableDataset
from paddle.metric import Metric
from paddle.nn import Layer
from paddle.static import InputSpec

Callbacks = Sequence[Callback] | Callback | None


def _as_tensors(values: Any) -> list[Any]:
    kept = (Tensor, str, dict, type(None))
    return [x if isinstance(x, kept) else paddle.to_tensor(x) for x in as_list(values)]


def _as_array(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    return (maps.widened(value) if value.dtype is paddle.bfloat16 else value).numpy()


def _stacked(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As in Paddle, vectors become rows if they can."""
    return np.vstack(parts) if len({part.shape for part in parts}) == 1 else np.concatenate(parts)


def _batches(data: Any, size: int, workers: int, shuffle: bool = False, drop: bool = False) -> Any:
    if isinstance(data, IterableDataset):
        return DataLoader(data, batch_size=size, drop_last=drop, num_workers=workers)
    if not isinstance(data, Dataset):
        return data
    sampler = DistributedBatchSampler(data, size, shuffle=shuffle, drop_last=drop)
    return DataLoader(data, batch_sampler=sampler, num_workers=workers)


def _length(batches: Any, limit: int | None = None) -> int | None:
    try:
        return len(batches) if limit is None else min(len(batches), limit)
    except TypeError:
        return None


def _check_counts(method: str, **counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise AssertedError(f"Model.{method}: {name} must be at least 1, got {count}")


class Model:
    """Trains, evaluates and applies `network`. It runs eagerly, in static mode too.

    The first fields of a batch go to the network: one for each InputSpec in `inputs`, or else for
    each parameter of its `forward`. The loss and the metrics get its outputs, and then the rest.
    In a job of several ranks, each trains on its share of a Dataset, and all get the evaluation and
    the predictions of the whole.
    """

    def __init__(self, network: Layer, inputs: Any = None, labels: Any = None) -> None:
        if not isinstance(network, Layer):
            raise TypeError(f"Model: network must be a Layer, got {type(network).__name__}")
        self.network, self.mode, self.stop_training = network, "train", False
        if isinstance(inputs, dict):
            inputs = [inputs[name] for name in self._parameter_names() if name in inputs]
        self._inputs, self._labels = as_list(inputs), as_list(labels)
        if not all(isinstance(spec, InputSpec) for spec in self._inputs + self._labels):
            raise AssertedError(f"Model: needs InputSpecs, got {inputs!r} and {labels!r}")
        self._input_count = len(self._inputs or self._parameter_names())
        self._seen_inputs: list[InputSpec] = []
        self._joined = Joiner()
        self.prepare()

    def _parameter_names(self) -> list[str]:
        parameters = inspect.signature(self.network.forward).parameters.values()
        return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]

    def prepare(
        self,
        optimizer: Any = None,
        loss: Callable[..., Any] | None = None,
        metrics: Metric | list[Metric] | None = None,
        amp_configs: str | dict[str, Any] | None = None,
    ) -> None:
        """Choose how to train and judge. If `loss` gives several tensors, their sum is minimised.

        `amp_configs` is a level, or a dict of it and of arguments of `auto_cast` and `GradScaler`.
        """
        if loss is not None and not callable(loss):
            raise TypeError(f"Model.prepare: loss must be callable, got {type(loss).__name__}")
        for metric in as_list(metrics):
            if not isinstance(metric, Metric):
                raise AssertedError(f"Model.prepare: {type(metric).__name__} is not a Metric")
        self._precision = Precision(amp_configs)
        self._optimizer, self._loss, self._metrics = optimizer, loss, as_list(metrics)
        with using(None, grad=False):
            self._precision.decorate(self.network, optimizer)
            self._parallel: Layer | None = None
            if optimizer is not None and distributed.init_parallel_env():
                is_wrapped = isinstance(self.network, DataParallel)
                self._parallel = None if is_wrapped else DataParallel(self.network)

    def parameters(self, *args: Any, **kwargs: Any) -> list[Any]:
        return self.network.parameters(*args, **kwargs)

    # One batch

    def _forward(self, mode: str, inputs: Any) -> list[Any]:
        if mode == "train":
            self.network.train()
        else:
            self.network.eval()
        self.mode, inputs = mode, _as_tensors(inputs)
        if not self._seen_inputs and all(isinstance(x, Tensor) for x in inputs):
            shapes = [[None, *x.shape[1:]][: x.ndim] for x in inputs]
            self._seen_inputs = [InputSpec(shape, x.dtype) for shape, x in zip(shapes, inputs)]
        return as_list((self.network if self._parallel is None else self._parallel)(*inputs))

    def _judge(self, mode: str, inputs: Any, labels: Any) -> tuple[list[Any], list[Any]]:
        """The losses, and what each metric says of this batch. In training, gradients add up."""
        if mode == "train" and (self._optimizer is None or self._loss is None):
            raise AssertedError("Model: training needs an optimizer and a loss; call prepare")
        with using(None, grad=mode == "train"):
            with self._precision.casting():
                arguments = self._forward(mode, inputs) + _as_tensors(labels)
                arguments = arguments if mode == "train" else self._joined(arguments)
                losses = [] if self._loss is None else as_list(self._loss(*arguments))
            if mode == "train":
                self._precision.backward(sum(losses[1:], losses[0]))
        with using(None, grad=False):
            measures = [
                metric.update(*map(_as_array, as_list(metric.compute(*arguments))))
                for metric in self._metrics
            ]
            return [*map(_as_array, losses)], measures

    def _update(self) -> None:
        with using(None, grad=False):
            self._precision.update(self._optimizer)

    def train_batch(self, inputs: Any, labels: Any = None, update: bool = True) -> Any:
        """The list of losses; with metrics, the pair of that and their list.

        Without `update`, the gradients stay and add up with those of the next batch.
        """
        losses, measures = self._judge("train", inputs, labels)
        if update:
            self._update()
        return (losses, measures) if measures else losses

    def eval_batch(self, inputs: Any, labels: Any = None) -> Any:
        """The list of losses or that of metrics; the pair of them if there are both."""
        losses, measures = self._judge("eval", inputs, labels)
        return (losses, measures) if losses and measures else losses or measures

    def predict_batch(self, inputs: Any) -> list[Any]:
        """The network's outputs, as arrays."""
        with using(None, grad=False), self._precision.casting():
            return [*map(_as_array, self._joined(self._forward("test", inputs)))]

    # Many batches

    @contextmanager
    def _joining(self, batches: Any) -> Iterator[None]:
        before, self._joined = self._joined, Joiner(batches)
        try:
            yield
        finally:
            self._joined = before

    def _split(self, batch: Any, logs: dict[str, Any], step: int) -> tuple[list[Any], list[Any]]:
        """The inputs and the labels."""
        fields = flattened(batch)
        shape = list(getattr(fields[0], "shape", ()))
        logs.update(step=step, batch_size=shape[0] if shape else 1)
        labels = len(self._labels) or bool(self._loss or self._metrics)
        count = self._input_count or max(1, len(fields) - labels)
        return fields[:count], fields[count:]

    def _log_names(self) -> list[str]:
        names = [name for metric in self._metrics for name in as_list(metric.name())]
        return names if self._loss is None else ["loss", *names]

    def _run(
        self, mode: str, batches: Iterable[Any], events: CallbackList, limit: Any, group: int = 1
    ) -> dict[str, Any]:
        """A pass of up to `limit` batches. Training updates after each `group`, and the last."""
        logs: dict[str, Any] = {}
        steps, update = _length(batches, limit), True
        for metric in self._metrics:
            metric.reset()
        for step, batch in enumerate(itertools.islice(batches, limit)):
            events.on_batch_begin(mode, step, logs)
            if mode == "train":
                update = (step + 1) % group == 0 or step + 1 == steps
                results = self.train_batch(*self._split(batch, logs, step), update)
            else:
                results = self.eval_batch(*self._split(batch, logs, step))
            if self._loss is not None:
                losses = results[0] if self._metrics else results
                logs["loss"] = [float(np.mean(loss)) for loss in losses]
            for metric in self._metrics:
                logs.update(zip(as_list(metric.name()), as_list(metric.accumulate())))
            events.on_batch_end(mode, step, logs)
            if mode == "train" and self.stop_training:
                break
        if not update:
            self._update()
        for metric in self._metrics:
            metric.reset()
        return logs

    def _evaluate(self, batches: Any, events: CallbackList, limit: int | None) -> dict[str, Any]:
        events.on_begin("eval", {"steps": _length(batches, limit), "metrics": self._log_names()})
        with self._joining(batches):
            logs = self._run("eval", batches, events, limit)
        events.on_end("eval", logs)
        return logs

    def fit(
        self,
        train_data: Any = None,
        eval_data: Any = None,
        batch_size: int | list[int] = 1,
        epochs: int = 1,
        eval_freq: int = 1,
        log_freq: int = 10,
        save_dir: str | None = None,
        save_freq: int = 1,
        verbose: int = 2,
        drop_last: bool = False,
        shuffle: bool = True,
        num_workers: int = 0,
        callbacks: Callbacks = None,
        accumulate_grad_batches: int = 1,
        num_iters: int | None = None,
    ) -> None:
        """Train for `epochs` passes, or else for `num_iters` batches in all.

        The data are Datasets, or iterables of ready batches. `batch_size` may be a pair, for
        training and evaluation. The gradients of `accumulate_grad_batches` batches are summed.
        """
        if train_data is None:
            raise AssertedError("Model.fit: needs train_data")
        group = accumulate_grad_batches
        _check_counts(
            "fit", eval_freq=eval_freq, accumulate_grad_batches=group, num_iters=num_iters
        )
        if not 1 <= len(sizes := as_list(batch_size)) <= 2:
            raise AssertedError(f"Model.fit: batch_size must be one or two sizes, got {batch_size}")
        batches = _batches(train_data, sizes[0], num_workers, shuffle, drop_last)
        eval_batches = _batches(eval_data, sizes[-1], num_workers)
        if (steps := _length(batches, num_iters)) and num_iters:
            epochs = -(-num_iters // steps)
        reporting = log_freq, verbose, save_freq, save_dir, self._log_names()
        events = config_callbacks(callbacks, self, None, epochs, steps, *reporting)
        self.stop_training, left = False, num_iters
        logs: dict[str, Any] = {}
        events.on_begin("train")
        for epoch in itertools.count() if num_iters else range(epochs):
            events.on_epoch_begin(epoch)
            logs = self._run("train", batches, events, left, group)
            if "step" not in logs:
                raise ValueError(f"Model.fit: train_data gave no batch in epoch {epoch + 1}")
            left = left and left - logs["step"] - 1
            events.on_epoch_end(epoch, logs)
            if eval_batches is not None and epoch % eval_freq == 0:
                logs = self._evaluate(eval_batches, events, None)
            if self.stop_training or left == 0:
                break
        events.on_end("train", logs)

    def evaluate(
        self,
        eval_data: Any,
        batch_size: int = 1,
        log_freq: int = 10,
        verbose: int = 2,
        num_workers: int = 0,
        callbacks: Callbacks = None,
        num_iters: int | None = None,
    ) -> dict[str, Any]:
        """Each metric over the data. As in Paddle, "loss" is that of the last batch alone."""
        _check_counts("evaluate", num_iters=num_iters)
        names = self._log_names()
        events = config_callbacks(
            callbacks, self, log_freq=log_freq, verbose=verbose, metrics=names
        )
        logs = self._evaluate(_batches(eval_data, batch_size, num_workers), events, num_iters)
        if "step" not in logs:
            raise ValueError("Model.evaluate: eval_data gave no batch")
        return {name: logs[name] for name in names}

    def predict(
        self,
        test_data: Any,
        batch_size: int = 1,
        num_workers: int = 0,
        stack_outputs: bool = False,
        verbose: int = 1,
        callbacks: Callbacks = None,
    ) -> list[Any]:
        """For each output, the tuple of its batches; with `stack_outputs`, one array of them."""
        batches = _batches(test_data, batch_size, num_workers)
        events = config_callbacks(callbacks, self, verbose=verbose)
        events.on_begin("predict", {"steps": _length(batches)})
        logs: dict[str, Any] = {}
        results = []
        with self._joining(batches):
            for step, batch in enumerate(batches):
                events.on_batch_begin("predict", step, logs)
                results.append(self.predict_batch(self._split(batch, logs, step)[0]))
                events.on_batch_end("predict", step, logs)
        events.on_end("predict", logs)
        outputs = list(zip(*results))
        return [*map(_stacked, outputs)] if stack_outputs else outputs

    # Files and reports

    def _input_specs(self, method: str, error: type[Exception]) -> list[InputSpec]:
        if not (specs := self._inputs or self._seen_inputs):
            raise error(f"Model.{method}: the inputs are unknown; give InputSpecs, or run a batch")
        return specs

    def _training_state(self) -> dict[str, Any]:
        owners = {".pdopt": self._optimizer, ".pdscaler": self._precision.scaler}
        return {suffix: owner for suffix, owner in owners.items() if owner is not None}

    def save(self, path: str, training: bool = True) -> None:
        """Write `path`.pdparams and .pdopt; or, without `training`, export by `paddle.jit.save`."""
        if not os.path.basename(path := os.fspath(path)):
            raise AssertedError(f"Model.save: the path {path!r} has no file name")
        if not is_first_rank():
            return
        with using(None, grad=False):
            if not training:
                specs = self._input_specs("save", RuntimeError)
                jit: Any = paddle.jit
                jit.save(self.network, path, input_spec=specs)
                return
            checkpoints.save(self.network.state_dict(), f"{path}.pdparams")
            for suffix, owner in self._training_state().items():
                if (state := owner.state_dict()) or os.path.exists(path + suffix):
                    checkpoints.save(state, path + suffix)

    def load(self, path: str, skip_mismatch: bool = False, reset_optimizer: bool = False) -> None:
        """Restore what `save` wrote; with `reset_optimizer`, only the network.

        A parameter that is missing or has another shape is an error, or with `skip_mismatch` a
        warning.
        """
        stem, suffix = os.path.splitext(path := os.fspath(path))
        path = stem if suffix in (".pdparams", ".pdopt", ".pdmodel") else path
        if not os.path.exists(f"{path}.pdparams"):
            raise AssertedError(f"Model.load: the file {path}.pdparams does not exist")
        saved, state = checkpoints.load(f"{path}.pdparams"), self.network.state_dict()
        for key, tensor in state.items():
            if key not in saved:
                problem = f"Model.load: {path}.pdparams lacks {key}"
            elif (shape := list(np.shape(saved[key]))) != tensor.shape:
                problem = f"Model.load: {key} has shape {shape}, not {list(tensor.shape)}"
            else:
                continue
            if not skip_mismatch:
                raise ValueError(problem)
            warnings.warn(problem, stacklevel=2)
            saved[key] = tensor
        with using(None, grad=False):
            for suffix, owner in self._training_state().items():
                if not reset_optimizer and os.path.exists(path + suffix):
                    owner.load_state_dict(checkpoints.load(path + suffix))
            self.network.set_state_dict(saved)

    def summary(self, input_size: Any = None, dtype: Any = None) -> dict[str, int]:
        """`paddle.summary` of the network, by default for the inputs that it is known to take."""
        if input_size is None:
            input_size = self._input_specs("summary", AssertedError)
        return model_summary.summary(self.network, input_size, dtype)
