"""Worker processes, as their parent sees them.

Each has a pipe of its own, and answers its tasks in order. It ends when the parent's end closes,
which a parent's death does too; so no other process may keep that end open.
"""

from __future__ import annotations

import itertools
import math
import multiprocessing
import os
import signal
import sys
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from oarlock.core import dtypes, system
from paddle.io.dataloader import transfer
from paddle.io.dataloader.fetcher import Fetcher
from paddle.io.dataloader.worker import GRACE_SECONDS, Task, WorkerInfo, serve

_parent_ends: weakref.WeakSet[Any] = weakref.WeakSet()


def _close_parent_ends() -> None:
    for pipe in list(_parent_ends):
        pipe.close()


system.after_fork(_close_parent_ends)


class _TimeoutError(TimeoutError, RuntimeError):
    """A worker took too long."""


class Worker:
    def __init__(self, index: int, depth: int, shared: bool) -> None:
        self.index = index
        self.slots = [transfer.Slot() if shared else None for _ in range(depth)]
        self.pipe: Any = None
        self.process: Any = None
        self.unanswered: deque[int] = deque()  # the slot of each task
        self._turns = itertools.cycle(range(depth))

    def start(self, *arguments: Any) -> None:
        method = multiprocessing.get_start_method(allow_none=True)
        context: Any = multiprocessing.get_context(
            method or ("fork" if sys.platform == "linux" else "spawn")
        )
        self.pipe, theirs = context.Pipe()
        _parent_ends.add(self.pipe)
        with theirs:
            process = context.Process(
                target=serve, args=(theirs, self.slots, *arguments), daemon=True
            )
            process.start()
            self.process = process

    def ask(self, indices: Any, seed: int | None) -> None:
        """At most as many tasks as there are slots may be unanswered."""
        self.unanswered.append(slot := next(self._turns))
        with suppress(ConnectionError):  # `answer` reports it
            self.pipe.send(Task(indices, slot, seed))

    def _death(self) -> RuntimeError:
        self.process.join(GRACE_SECONDS)
        code = self.process.exitcode or 0
        how = f"was killed ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        hint = "; memory may have run out" if code == -9 else ""
        return RuntimeError(f"DataLoader: worker {self.index} (pid {self.process.pid}) {how}{hint}")

    def answer(self, timeout: float) -> Any:
        """The reply to the oldest task."""
        deadline = time.monotonic() + (timeout or math.inf)
        # A child of the worker can keep the pipe open, so its end is not enough to wait for.
        while not self.pipe.poll(min(1, max(0, deadline - time.monotonic()))):
            if not self.process.is_alive():
                raise self._death()
            if time.monotonic() >= deadline:
                raise _TimeoutError(f"DataLoader: worker {self.index} timed out after {timeout} s")
        try:
            message = self.pipe.recv_bytes()
        except (EOFError, OSError):
            raise self._death() from None
        return transfer.unpack(message, self.slots[self.unanswered.popleft()])


def _stop(workers: list[Worker], owner: int) -> None:
    is_owner = os.getpid() == owner  # and not a forked child that collects its garbage
    running = [worker.process for worker in workers if worker.process and is_owner]
    try:
        for worker in workers:
            if worker.pipe is not None:
                worker.pipe.close()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in running:
            process.join(max(0, deadline - time.monotonic()))
    finally:
        for process in running:
            process.kill()
            process.join()
        for worker in workers:
            for slot in filter(None, worker.slots):
                slot.close(release=is_owner)


class Pool:
    """Its workers end on `close()`, with the last reference to it, or with this process."""

    def __init__(
        self,
        fetcher: Fetcher,
        count: int,
        depth: int,
        shared: bool,
        init: Callable[[int], None] | None,
    ) -> None:
        self.workers: list[Worker] = []
        self.owner, self.depth = os.getpid(), depth
        self.close = weakref.finalize(self, _stop, self.workers, self.owner)
        try:
            for index in range(count):
                self.workers.append(worker := Worker(index, depth, shared and transfer.HAS_SLOTS))
                info = WorkerInfo(index, count, fetcher.dataset, 0)
                worker.start(fetcher, info, init, dtypes.default())
        except BaseException:
            self.close()
            raise
