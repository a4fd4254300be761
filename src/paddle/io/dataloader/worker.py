"""What a worker process does."""

from __future__ import annotations

import os
import pickle
import queue
import random
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes
from oarlock.core.state import settings, state
from paddle.io.dataloader import transfer
from paddle.io.dataloader.fetcher import Fetcher
from paddle.tensor import random_state

GRACE_SECONDS = 1.0  # to finish a batch that is no longer wanted


@dataclass(frozen=True)
class WorkerInfo:
    """`dataset` is this worker's copy. `seed` is the epoch's, and the same in all workers."""

    id: int
    num_workers: int
    dataset: Any
    seed: int


_worker_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """In a DataLoader's worker, which one it is; elsewhere None."""
    return _worker_info


class Task(NamedTuple):
    indices: Any
    slot: int
    seed: int | None  # in the first task of an epoch


class Failure:
    """An exception in a form that can leave the worker."""

    def __init__(self, error: BaseException) -> None:
        self.trace = "".join(traceback.format_exception(error)).rstrip()
        self.summary = "".join(traceback.format_exception_only(error)).rstrip()
        self.pickled = b""
        with suppress(Exception):
            self.pickled = pickle.dumps(error)

    def error(self, worker: int) -> Exception:
        error = None
        with suppress(Exception):
            error = pickle.loads(self.pickled)
        if not isinstance(error, Exception) or isinstance(error, StopIteration):
            error = RuntimeError(self.summary)
        error.add_note(f"It was raised in DataLoader worker {worker}:\n{self.trace}")
        return error


def _listen(pipe: Any, tasks: queue.SimpleQueue[bytes], closed: threading.Event) -> None:
    """Take tasks as they come, so that the parent never waits to send. End with the parent."""
    with suppress(EOFError, OSError):
        while True:
            tasks.put(pipe.recv_bytes())
    closed.set()
    tasks.put(b"")
    time.sleep(GRACE_SECONDS)
    os._exit(0)


def _start_epoch(info: WorkerInfo, init: Callable[[int], None] | None) -> None:
    global _worker_info
    is_first, _worker_info = _worker_info is None, info
    if is_first or init is None:  # else the numbers go on, since `init` may have seeded them
        np.random.seed(np.random.SeedSequence([info.id, info.seed]).generate_state(4))
        random.seed(info.seed + info.id)
        random_state.seed(info.seed + info.id)
    if is_first and init is not None:
        init(info.id)


def serve(
    pipe: Any,
    slots: list[transfer.Slot | None],
    fetcher: Fetcher,
    info: WorkerInfo,
    init: Callable[[int], None] | None,
    default_dtype: Any,
) -> None:
    """Answer each task with a batch, the end of the stream or a Failure, until the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    settings.threads, state.graph, state.grad = 1, None, True
    dtypes.set_default(default_dtype)
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    closed = threading.Event()
    threading.Thread(target=_listen, args=(pipe, tasks, closed), daemon=True).start()
    while (message := tasks.get()) and not closed.is_set():
        try:
            task = pickle.loads(message)
            if task.seed is not None:
                fetcher.restart()
                _start_epoch(replace(info, seed=task.seed), init)
            reply = transfer.pack(fetcher.fetch(task.indices, keep=False), slots[task.slot])
        except BaseException as error:
            reply = transfer.pack(Failure(error), None)
        try:
            pipe.send_bytes(reply)
        except OSError:
            break
    for slot in filter(None, slots):
        slot.close(release=False)
