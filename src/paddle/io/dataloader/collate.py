"""From a list of samples to a batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from oarlock.core import memory
from oarlock.core.tensor import Tensor
from paddle.tensor.manipulation import stack

_LARGE_SAMPLE = 4096  # bytes, from which the buffer pool saves more than `np.stack` costs


def _stack_arrays(batch: Sequence[Any]) -> np.ndarray:
    first = batch[0]
    for sample in batch:
        if (shape := getattr(sample, "shape", None) or np.shape(sample)) != first.shape:
            raise ValueError(
                f"default_collate_fn: samples have shapes {list(first.shape)} and {list(shape)}"
            )
    if first.nbytes < _LARGE_SAMPLE or any(np.asarray(s).dtype != first.dtype for s in batch):
        return np.array(batch)
    return np.stack(batch, out=memory.empty((len(batch), *first.shape), first.dtype))


def default_collate_fn(batch: Sequence[Any]) -> Any:
    """Stack the samples' arrays, numbers and tensors along a new first axis, field by field."""
    first = batch[0]
    if isinstance(first, np.ndarray):
        return _stack_arrays(batch)
    if isinstance(first, Tensor):
        return stack(list(batch))
    if isinstance(first, (str, bytes)):
        return batch
    if isinstance(first, (Number, np.bool_)):
        return np.array(batch)
    if isinstance(first, Mapping):
        return {key: default_collate_fn([sample[key] for sample in batch]) for key in first}
    if not isinstance(first, Sequence):
        raise TypeError(
            "default_collate_fn: samples must hold arrays, tensors, numbers or strings in lists "
            f"and dicts, got {type(first).__name__}"
        )
    if len(counts := set(map(len, batch))) > 1:
        raise RuntimeError(f"default_collate_fn: samples have {sorted(counts)} fields")
    return [default_collate_fn(field) for field in zip(*batch)]


def default_convert_fn(batch: Any) -> Any:
    """A sample that is a batch already, with lists in place of its other sequences."""
    if isinstance(batch, Mapping):
        return {key: default_convert_fn(value) for key, value in batch.items()}
    if isinstance(batch, Sequence) and not isinstance(batch, (str, bytes)):
        return [default_convert_fn(item) for item in batch]
    return batch
