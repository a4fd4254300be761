"""Datasets, and datasets made of others."""

from __future__ import annotations

import bisect
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from oarlock.core.errors import AssertedError, RangeError
from paddle.io.dataloader.sampler import permutation

T = TypeVar("T")


class _NotIndexableError(RuntimeError, TypeError):
    """Paddle raises RuntimeError. `list` goes on without a length only after a TypeError."""


class Dataset(Generic[T]):
    """Samples by index. A subclass defines `__getitem__` and `__len__`."""

    def __init__(self) -> None:
        pass

    def __getitem__(self, idx: int) -> T:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define __len__")


class IterableDataset(Dataset[T]):
    """A stream of samples. A subclass defines `__iter__`."""

    def __iter__(self) -> Iterator[T]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")

    def __getitem__(self, idx: int) -> T:
        raise _NotIndexableError(f"{type(self).__name__} is an IterableDataset, without indices")

    def __len__(self) -> int:
        raise _NotIndexableError(f"{type(self).__name__} is an IterableDataset, without a length")


def _members(owner: str, datasets: Iterable[Any], streams: bool) -> list[Any]:
    if not (members := list(datasets)):
        raise AssertedError(f"{owner}: needs at least one dataset")
    for member in members:
        if isinstance(member, IterableDataset) != streams:
            wanted = "only IterableDatasets" if streams else "datasets with indices"
            raise AssertedError(f"{owner}: needs {wanted}, got {type(member).__name__}")
    return members


def _check_lengths(owner: str, lengths: list[int]) -> None:
    if len(set(lengths)) != 1:
        raise AssertedError(f"{owner}: needs members of one length, got lengths {lengths}")


class TensorDataset(Dataset[Any]):
    """Sample `i` is the tuple of each tensor's row `i`."""

    def __init__(self, tensors: Sequence[Any]) -> None:
        _check_lengths("TensorDataset", [tensor.shape[0] for tensor in tensors])
        self.tensors = tensors

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return self.tensors[0].shape[0]


class ComposeDataset(Dataset[tuple[Any, ...]]):
    """Datasets side by side: a sample has the fields of all of them."""

    def __init__(self, datasets: Iterable[Dataset[Any]]) -> None:
        self.datasets = _members("ComposeDataset", datasets, streams=False)
        _check_lengths("ComposeDataset", [*map(len, self.datasets)])

    def __getitem__(self, idx: int) -> tuple[Any, ...]:
        fields: list[Any] = []
        for dataset in self.datasets:
            sample = dataset[idx]
            fields += sample if isinstance(sample, (list, tuple)) else [sample]
        return tuple(fields)

    def __len__(self) -> int:
        return len(self.datasets[0])


class ChainDataset(IterableDataset[Any]):
    """Streams, one after another."""

    def __init__(self, datasets: Iterable[IterableDataset[Any]]) -> None:
        self.datasets = _members("ChainDataset", datasets, streams=True)

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)


class ConcatDataset(Dataset[T]):
    """Datasets, one after another."""

    def __init__(self, datasets: Iterable[Dataset[Any]]) -> None:
        self.datasets = _members("ConcatDataset", datasets, streams=False)
        self.cumulative_sizes = self.cumsum(self.datasets)

    @staticmethod
    def cumsum(sequence: Sequence[Any]) -> list[int]:
        """The running total of the lengths."""
        return list(itertools.accumulate(map(len, sequence)))

    def __getitem__(self, idx: int) -> T:
        if not -len(self) <= idx < len(self):
            raise RangeError(f"ConcatDataset: index {idx} is out of range for {len(self)} samples")
        idx %= len(self)
        member = bisect.bisect_right(self.cumulative_sizes, idx)
        return self.datasets[member][idx - (self.cumulative_sizes[member - 1] if member else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class Subset(Dataset[T]):
    """The samples at `indices`."""

    def __init__(self, dataset: Dataset[T], indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: int) -> T:
        return self.dataset[self.indices[idx]]

    def __len__(self) -> int:
        return len(self.indices)


def random_split(
    dataset: Dataset[T], lengths: Sequence[float], generator: Any = None
) -> list[Subset[T]]:
    """Disjoint subsets of the given lengths, or fractions that add up to 1, by paddle's generator.

    What is left after rounding the fractions down goes to the first subsets.
    """
    total, counts = len(dataset), list(lengths)
    if min(counts, default=0) < 0:
        raise ValueError(f"random_split: lengths must not be negative, got {counts}")
    if math.isclose(sum(counts), 1):
        counts = [math.floor(total * fraction) for fraction in lengths]
        for index in range(total - int(sum(counts))):
            counts[index % len(counts)] += 1
        if 0 in counts:
            warnings.warn(
                f"random_split: a subset is empty: the lengths are {counts}", stacklevel=2
            )
    if sum(counts) != total or any(count % 1 for count in counts):
        raise ValueError(f"random_split: lengths {list(lengths)} do not split {total} samples")
    order = permutation("random_split", total, generator)
    bounds = itertools.accumulate(map(int, counts), initial=0)
    return [Subset(dataset, order[start:end]) for start, end in itertools.pairwise(bounds)]
