"""Loading one batch, in whichever process."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock.core import devices, memory
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import operators
from paddle.io.dataloader.batch_sampler import in_batches
from paddle.io.dataloader.collate import default_collate_fn
from paddle.io.dataloader.dataset import IterableDataset, Subset, TensorDataset


class Signal(enum.Enum):
    END = enum.auto()  # of a stream


def _is_dense(value: Any) -> bool:
    return isinstance(value, Tensor) and type(value._data) in devices.ARRAYS


def _with_tensors(batch: Any, copy: bool) -> Any:
    """`batch` with a plain tensor for each array of numbers and each tensor."""
    if isinstance(batch, (list, tuple)):
        return [_with_tensors(item, copy) for item in batch]
    if isinstance(batch, Mapping):
        return {key: _with_tensors(item, copy) for key, item in batch.items()}
    if _is_dense(batch):
        array = batch._data
    elif isinstance(batch, np.ndarray) and (batch.dtype.kind in "biufc" or _is_narrow(batch)):
        array = operators.import_array(np.asarray(batch))
    else:
        return batch
    return wrap(memory.copy(array) if copy or not array.flags.carray else array)


def _is_narrow(array: np.ndarray) -> bool:
    return array.dtype.name in ("bfloat16", "float8_e4m3fn")  # NumPy does not count them as floats


def _rows_at_once(dataset: Any, indices: Any) -> list[Tensor] | None:
    """The default batch of a TensorDataset, without a tensor for each sample."""
    while type(dataset) is Subset:
        dataset, indices = dataset.dataset, [dataset.indices[index] for index in indices]
    if type(dataset) is not TensorDataset or not all(map(_is_dense, dataset.tensors)):
        return None
    if (rows := np.asarray(indices)).dtype.kind != "i":
        return None
    return [x.detach()[rows] if x.is_cuda else wrap(x._data[rows]) for x in dataset.tensors]


@dataclass
class Fetcher:
    dataset: Any
    collate_fn: Callable[[Any], Any] | None
    batched: bool
    batch_size: int | None  # only a stream's counts
    drop_last: bool
    _stream: Iterator[list[Any]] | None = None

    def restart(self) -> None:
        self._stream = None

    def _load(self, indices: Any) -> Any:
        if isinstance(self.dataset, IterableDataset):
            if self._stream is None:
                self._stream = in_batches(self.dataset, self.batch_size or 1, self.drop_last)
            if (samples := next(self._stream, None)) is None:
                return Signal.END
        elif self._collates and (batch := _rows_at_once(self.dataset, indices)):
            return batch
        else:
            samples = [self.dataset[index] for index in indices]
        if self.batched:
            return (self.collate_fn or default_collate_fn)(samples)
        return self.collate_fn(samples[0]) if self.collate_fn else samples[0]

    @property
    def _collates(self) -> bool:
        """Whether the batch comes from the default function, and so shares no memory."""
        return self.batched and self.collate_fn in (None, default_collate_fn)

    def fetch(self, indices: Any, keep: bool) -> Any:
        """A batch, or `Signal.END`. One to `keep` shares no memory with the dataset."""
        autocast, state.autocast = state.autocast, None
        try:
            with using(None, state.grad):
                batch = devices.call_on(devices.HOST, self._load, indices)
                return _with_tensors(batch, keep and not self._collates)
        except StopIteration as error:  # it would end the caller's loop without a word
            raise RuntimeError("DataLoader: loading a batch raised StopIteration") from error
        finally:
            state.autocast = autocast
