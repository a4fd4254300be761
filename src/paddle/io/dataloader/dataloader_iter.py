"""One pass over a DataLoader."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from oarlock.core.state import settings, using
from oarlock.core.tensor import Tensor
from paddle import _placement
from paddle.io.dataloader.fetcher import Signal
from paddle.io.dataloader.pool import Pool, Worker
from paddle.io.dataloader.worker import Failure
from paddle.tensor.random_state import Generator

if TYPE_CHECKING:
    from paddle.io.reader import DataLoader


def _tensors_in(batch: Any) -> Iterator[Tensor]:
    if isinstance(batch, Tensor):
        yield batch
    elif isinstance(batch, (list, Mapping)):
        for item in batch.values() if isinstance(batch, Mapping) else batch:
            yield from _tensors_in(item)


def _in_place(batch: Any, place: Any) -> Any:
    if isinstance(batch, list):
        return [_in_place(item, place) for item in batch]
    if isinstance(batch, dict):
        return {key: _in_place(item, place) for key, item in batch.items()}
    return _placement.in_place(batch, place) if isinstance(batch, Tensor) else batch


class Epoch:
    """An iterator over batches."""

    def __init__(self, loader: DataLoader) -> None:
        self._loader, self._requests = loader, loader._requests()

    def _next_batch(self) -> Any:
        raise NotImplementedError

    def __iter__(self) -> Epoch:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        if (batch := self._next_batch()) is Signal.END:
            raise StopIteration
        if settings.gpus:
            with using(None, grad=False):
                batch = _in_place(batch, self._loader.places[0])
        if not self._loader._as_feed:
            return batch
        names, tensors = [x.name for x in self._loader.feed_list or ()], list(_tensors_in(batch))
        if len(names) != len(tensors):
            raise ValueError(f"DataLoader: a batch of {len(tensors)} tensors cannot feed {names}")
        return [dict(zip(names, tensors))]


class LocalEpoch(Epoch):
    """Loads each batch when it is asked for."""

    def __init__(self, loader: DataLoader) -> None:
        super().__init__(loader)
        self._fetcher = loader._fetcher()

    def _next_batch(self) -> Any:
        request = next(self._requests, Signal.END)
        return request if request is Signal.END else self._fetcher.fetch(request, keep=True)


def _epoch_seed() -> int:
    """From NumPy's generator if that was seeded, as in Paddle, and otherwise from paddle's."""
    engine = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if engine.seed_seq is None:  # as `np.random.seed` leaves it
        return int(np.random.randint(sys.maxsize, dtype=np.int64))
    with using(None, grad=False):
        return Generator().random() >> 1


class WorkerEpoch(Epoch):
    """Takes batches from the workers in turn. An error ends the pass and the workers.

    It has a pool to itself, and borrows a persistent one from the loader while it lasts.
    """

    _pool: Pool | None = None

    def __init__(self, loader: DataLoader) -> None:
        super().__init__(loader)
        self._turns: deque[Worker] = deque()
        seed = _epoch_seed()
        self._pool, loader._idle_pool = loader._idle_pool, None
        if self._pool is None or self._pool.owner != os.getpid():
            how = loader.prefetch_factor, loader.use_shared_memory, loader.worker_init_fn
            self._pool = Pool(loader._fetcher(), loader.num_workers, *how)
        try:
            for worker in self._pool.workers:
                while worker.unanswered:  # from an earlier pass
                    worker.answer(loader.timeout)
            for ahead in range(self._pool.depth):
                for worker in self._pool.workers:
                    self._ask(worker, None if ahead else seed)
        except BaseException:
            self._finish(healthy=False)
            raise

    def _ask(self, worker: Worker, seed: int | None = None) -> None:
        if (request := next(self._requests, Signal.END)) is not Signal.END:
            worker.ask(request, seed)
            self._turns.append(worker)

    def _next_batch(self) -> Any:
        try:
            while self._turns:
                worker = self._turns.popleft()
                reply = worker.answer(self._loader.timeout)
                if isinstance(reply, Failure):
                    raise reply.error(worker.index)
                if reply is not Signal.END:
                    self._ask(worker)
                    return reply
        except BaseException:
            self._finish(healthy=False)
            raise
        self._finish(healthy=True)
        return Signal.END

    def _finish(self, healthy: bool) -> None:
        if self._pool is None:
            return
        pool, self._pool = self._pool, None
        self._turns.clear()
        if healthy and self._loader._persistent_workers and self._loader._idle_pool is None:
            self._loader._idle_pool = pool
        else:
            pool.close()

    def __del__(self) -> None:
        self._finish(healthy=True)
