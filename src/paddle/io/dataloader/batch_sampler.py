"""Indices in batches."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np

from oarlock.core.errors import AssertedError
from paddle.distributed import get_rank, get_world_size
from paddle.io.dataloader.dataset import IterableDataset
from paddle.io.dataloader.sampler import RandomSampler, Sampler, SequenceSampler


def check_batching(owner: str, batch_size: Any, **switches: Any) -> None:
    if not isinstance(batch_size, Integral) or int(batch_size) <= 0:
        raise AssertedError(f"{owner}: batch_size must be a positive integer, got {batch_size!r}")
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise AssertedError(f"{owner}: {name} must be a bool, got {value!r}")


def in_batches(items: Iterable[Any], size: int, drop_last: bool) -> Iterator[list[Any]]:
    rest = iter(items)
    while len(batch := list(itertools.islice(rest, size))) == size:
        yield batch
    if batch and not drop_last:
        yield batch


def _batch_count(samples: int, size: int, drop_last: bool) -> int:
    return samples // size if drop_last else -(-samples // size)


class BatchSampler(Sampler[list[int]]):
    """Lists of `batch_size` indices: of all of `dataset`, or from `sampler`."""

    def __init__(
        self,
        dataset: Any = None,
        sampler: Iterable[int] | None = None,
        shuffle: bool = False,
        batch_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        check_batching("BatchSampler", batch_size, shuffle=shuffle, drop_last=drop_last)
        if (dataset is None) == (sampler is None):
            raise AssertedError("BatchSampler: needs either a dataset or a sampler")
        if isinstance(dataset, IterableDataset):
            raise AssertedError("BatchSampler: an IterableDataset has no indices")
        if sampler is None:
            sampler = RandomSampler(dataset) if shuffle else SequenceSampler(dataset)
        elif shuffle or not isinstance(sampler, Iterable):
            raise AssertedError("BatchSampler: a sampler must be iterable, and takes no shuffle")
        self.sampler: Any = sampler
        self.batch_size, self.shuffle, self.drop_last = batch_size, shuffle, drop_last

    def __iter__(self) -> Iterator[list[int]]:
        return in_batches(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return _batch_count(len(self.sampler), self.batch_size, self.drop_last)


class DistributedBatchSampler(BatchSampler):
    """One process's share of the batches. The first samples repeat, so that shares are equal.

    `num_replicas` and `rank` default to those of the job.
    The shuffle depends only on the epoch, which counts up by itself.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
    ) -> None:
        check_batching("DistributedBatchSampler", batch_size, shuffle=shuffle, drop_last=drop_last)
        if num_replicas is None:
            num_replicas = get_world_size()
        if rank is None:
            rank = get_rank()
        if not all(isinstance(n, Integral) for n in (rank, num_replicas)) or not (
            0 <= rank < num_replicas
        ):
            raise AssertedError(
                f"DistributedBatchSampler: there is no rank {rank!r} in {num_replicas!r} replicas"
            )
        self.dataset, self.batch_size = dataset, batch_size
        self.shuffle, self.drop_last = shuffle, drop_last
        self.nranks, self.local_rank, self.epoch = num_replicas, rank, 0
        self.num_samples = -(-len(dataset) // num_replicas)
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        """Choose the shuffle of the next pass."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        order = np.resize(np.arange(len(self.dataset)), self.total_size)
        if self.shuffle:
            np.random.RandomState(self.epoch).shuffle(order)
            self.epoch += 1
        for shared in in_batches(order.tolist(), self.batch_size * self.nranks, self.drop_last):
            size = len(shared) // self.nranks
            yield shared[self.local_rank * size :][:size]

    def __len__(self) -> int:
        return _batch_count(self.num_samples, self.batch_size, self.drop_last)
