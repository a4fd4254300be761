"""The buffer pool. Fresh pages cost about as much as the arithmetic, so blocks are reused.

The pool takes no lock: it is entered from finalizers, and each step on its tables is atomic.
"""

from __future__ import annotations

import itertools
import math
import mmap
import weakref
from collections import defaultdict
from contextlib import suppress

import numpy as np

from oarlock.core import system

_SMALLEST = 1 << 16  # malloc serves smaller arrays well
_CAP = 1 << 29  # idle bytes kept, at most

# Arrays start at different offsets into a page, or their streams fight for the same cache sets.
_OFFSETS = itertools.cycle(range(0, 4096, 576))

_idle: dict[int, mmap.mmap] = {}  # by id, the longest idle first
_idle_by_size: defaultdict[int, dict[int, None]] = defaultdict(dict)
_lent: dict[int, tuple[weakref.ref, mmap.mmap]] = {}
_idle_bytes = 0


def check_allocation(shape: tuple[int, ...], dtype: np.dtype) -> int:
    """The bytes of such an array, which must fit the machine."""
    size = math.prod(shape) * dtype.itemsize
    if size >= _SMALLEST and size > system.memory_size():
        raise MemoryError(
            f"a {dtype} tensor of shape {list(shape)} needs {size / 2**30:,.1f} GiB, "
            f"and this machine has {system.memory_size() / 2**30:,.1f} GiB"
        )
    return size


def empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An uninitialised array, whose memory returns to the pool when its last view dies."""
    if math.prod(shape) * dtype.itemsize < _SMALLEST:
        return np.empty(shape, dtype)
    size = check_allocation(shape, dtype)
    step = 1 << (size.bit_length() - 4)  # eight sizes to each doubling
    block = _take(-(-size // step) * step + 4096)
    array = np.ndarray(shape, dtype, block, next(_OFFSETS))
    watcher = weakref.ref(array, _give_back)
    _lent[id(watcher)] = watcher, block
    return array


def copy(array: np.ndarray) -> np.ndarray:
    """A C-contiguous, writable copy."""
    result = empty(array.shape, array.dtype)
    result[...] = array
    return result


def idle_bytes() -> int:
    return _idle_bytes


def _remove(key: int) -> mmap.mmap:
    global _idle_bytes
    block = _idle.pop(key)
    size = len(block)
    _idle_bytes -= size
    _idle_by_size[size].pop(key, None)
    return block


def _take(size: int) -> mmap.mmap:
    try:
        return _remove(_idle_by_size[size].popitem()[0])
    except KeyError:
        pass
    with suppress(OSError):
        return system.map_pages(size)
    _trim(0)
    try:
        return system.map_pages(size)
    except OSError as error:
        raise MemoryError(f"cannot allocate {size / 2**30:,.2f} GiB: {error.strerror}") from None


def _give_back(watcher: weakref.ref) -> None:
    global _idle_bytes
    block = _lent.pop(id(watcher))[1]
    size = len(block)
    _idle_bytes += size
    _idle[id(block)] = block
    _idle_by_size[size][id(block)] = None
    if _idle_bytes > _CAP:
        _trim(_CAP)


def _trim(limit: int) -> None:
    for key in list(_idle):
        if _idle_bytes <= limit:
            return
        with suppress(KeyError):
            _remove(key)
