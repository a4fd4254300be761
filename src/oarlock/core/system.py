"""All that depends on the operating system: Linux, macOS and Windows."""

from __future__ import annotations

import ctypes
import functools
import math
import mmap
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

MOST_THREADS = 1024
_HUGE_PAGE = 2 << 20


def _cgroup_cores() -> float:
    """The processor time that a container may use, in cores."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                return quota / period
    return math.inf


def thread_count() -> int:
    """OMP_NUM_THREADS if it is set, or else the cores that this process may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if asked.isdecimal() and int(asked):
        return min(int(asked), MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, math.ceil(min(cores, _cgroup_cores(), MOST_THREADS)))


@functools.cache
def memory_size() -> int:
    """The machine's physical memory in bytes."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own length
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return status[1]
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def map_pages(size: int) -> mmap.mmap:
    """Fresh memory that a forked child does not share."""
    if sys.platform == "win32":
        return mmap.mmap(-1, size)
    pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    if sys.platform == "linux" and size >= _HUGE_PAGE:
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def user_cache_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def yield_address() -> int:
    """The C function without arguments that gives up the processor."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def after_fork(callback: Callable[[], None]) -> None:
    """Call `callback` in the child of every fork, where there are forks."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=callback)


def hold_during_fork(lock: Any) -> None:
    """Keep a child from inheriting `lock` held by a thread that it does not have."""
    if sys.platform != "win32":
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
