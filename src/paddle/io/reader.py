"""The DataLoader."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.tensor import Tensor
from paddle.device import as_place
from paddle.framework import in_dynamic_mode
from paddle.io.dataloader.batch_sampler import BatchSampler, check_batching
from paddle.io.dataloader.dataloader_iter import Epoch, LocalEpoch, WorkerEpoch
from paddle.io.dataloader.dataset import IterableDataset
from paddle.io.dataloader.fetcher import Fetcher
from paddle.io.dataloader.pool import Pool


class DataLoader:
    """Batches of a dataset, with tensors in place of arrays and lists in place of tuples.

    `collate_fn` makes a batch of a list of samples. With `batch_size=None`, each sample is a batch.

    With `num_workers`, processes take turns to load, each up to `prefetch_factor` batches ahead,
    and the order stays the same. Each gets a whole IterableDataset, which should split itself by
    `get_worker_info`. NumPy, `random` and paddle are seeded anew for each worker and epoch: from
    `np.random.seed` if that was called, and otherwise from `paddle.seed`. Workers are forked on
    Linux, unless `multiprocessing.set_start_method` says otherwise. `timeout` is the longest wait
    for a batch in seconds, with 0 for no limit.

    In static mode, `return_list=False` makes each batch a list of one feed for `feed_list`.
    """

    def __init__(
        self,
        dataset: Any,
        feed_list: Sequence[Tensor] | None = None,
        places: Any = None,
        return_list: bool = True,
        batch_sampler: Iterable[Sequence[Any]] | None = None,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        use_buffer_reader: bool = True,
        reader_buffer_size: int = 2,
        prefetch_factor: int = 2,
        use_shared_memory: bool = True,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        persistent_workers: bool = False,
    ) -> None:
        for name, value, least in (
            ("num_workers", num_workers, 0),
            ("timeout", timeout, 0),
            ("prefetch_factor", prefetch_factor, 1),
            ("reader_buffer_size", reader_buffer_size, 1),
        ):
            if not value >= least:
                raise AssertedError(f"DataLoader: {name} must be at least {least}, got {value}")
        self.dataset, self.collate_fn, self.drop_last = dataset, collate_fn, drop_last
        self.num_workers, self.prefetch_factor, self.timeout = num_workers, prefetch_factor, timeout
        self.use_buffer_reader, self.reader_buffer_size = use_buffer_reader, reader_buffer_size
        self.use_shared_memory = use_shared_memory and num_workers > 0
        self.worker_init_fn, self._persistent_workers = worker_init_fn, persistent_workers
        self._idle_pool: Pool | None = None

        self.feed_list, self.return_list = feed_list, return_list
        self._as_feed = not return_list and not in_dynamic_mode()
        if self._as_feed and feed_list is None:
            raise AssertedError("DataLoader: return_list=False needs a feed_list")
        self.places = [*map(as_place, places if isinstance(places, (list, tuple)) else [places])]
        if len(self.places) != 1:
            raise NotImplementedError(f"DataLoader: loads for one place, got {places}")

        self._is_stream = isinstance(dataset, IterableDataset)
        if self._is_stream and (shuffle or batch_sampler is not None):
            raise ValueError("DataLoader: an IterableDataset takes no shuffle or batch_sampler")
        if batch_sampler is not None:
            if batch_size not in (1, None) or shuffle or drop_last:
                raise AssertedError(
                    "DataLoader: a batch_sampler takes no batch_size, shuffle or drop_last"
                )
            batch_size = None
        elif batch_size is not None:
            check_batching("DataLoader", batch_size, shuffle=shuffle, drop_last=drop_last)
            if not self._is_stream:
                batch_sampler = BatchSampler(dataset, None, shuffle, batch_size, drop_last)
        self.batch_sampler: Any = batch_sampler
        self.batch_size, self._shuffle = batch_size, shuffle
        self.auto_collate_batch = batch_sampler is not None or batch_size is not None

    def __len__(self) -> int:
        if self._is_stream:
            raise ArgumentError("DataLoader: an IterableDataset has no length")
        return len(self.batch_sampler if self.auto_collate_batch else self.dataset)

    def _fetcher(self) -> Fetcher:
        batching = self.auto_collate_batch, self.batch_size, self.drop_last
        return Fetcher(self.dataset, self.collate_fn, *batching)

    def _requests(self) -> Iterator[Any]:
        """What to fetch for each batch."""
        if self._is_stream:
            return itertools.repeat(None)
        if self.auto_collate_batch:
            return iter(self.batch_sampler)
        return iter(BatchSampler(self.dataset, shuffle=self._shuffle))

    def __iter__(self) -> Epoch:
        return WorkerEpoch(self) if self.num_workers else LocalEpoch(self)

    def __call__(self) -> Epoch:
        return self.__iter__()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle_pool": None}
