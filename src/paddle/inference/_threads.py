"""A predictor's number of threads, which holds only while it runs."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from oarlock.core import system
from oarlock.core.state import settings

_lock = threading.Lock()
system.hold_during_fork(_lock)
_running = 0
_usual = 0


def allowed(asked: int | None) -> int | None:
    """No more than there are cores, or than OMP_NUM_THREADS says."""
    if asked is None:
        return None
    return max(1, min(asked, system.thread_count(), os.cpu_count() or 1))


@contextmanager
def limited_to(count: int | None) -> Iterator[None]:
    """The process has one pool, so among runs that overlap, the latest sets its size."""
    global _running, _usual
    with _lock:
        if not _running:
            _usual = settings.threads
        _running += 1
        settings.threads = count or _usual or settings.threads
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                settings.threads = _usual
