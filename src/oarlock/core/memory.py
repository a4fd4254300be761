"""The buffer pool. Fresh pages cost about as much as the arithmetic, so memory is reused.

It is a best-fit heap over large regions, whose free spans merge, so that tensors of ever-changing
sizes share the same pages.
"""

from __future__ import annotations

import bisect
import functools
import math
import mmap
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from oarlock.core import system
from oarlock.core.device_array import DeviceArray

_SMALLEST = 1 << 17  # malloc serves smaller arrays well
_REGION = 1 << 28
_CAP = 1 << 29  # with more idle bytes, empty regions go back to the system
_STAGGER = 576  # arrays that start at the same offset into a page fight for the same cache sets
_SHIFT = 48  # a position is a region's number, shifted by this, plus an offset into it


class _Heap:
    """Nobody waits for its lock, since finalizers come here too, at any point in any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        """Start with no regions. Arrays keep the old ones alive for as long as they need them."""
        self._regions: dict[int, mmap.mmap] = {}
        self._by_size: list[tuple[int, int]] = []  # the free spans, as (size, start)
        self._ends: dict[int, int] = {}  # of the free spans, by start
        self._starts: dict[int, int] = {}  # by end
        self._lent: dict[int, tuple[weakref.ref, int, int]] = {}
        self._returned: deque[weakref.ref] = deque()
        self.idle_bytes = 0

    def _add(self, start: int, end: int) -> None:
        bisect.insort(self._by_size, (end - start, start))
        self._ends[start], self._starts[end] = end, start
        self.idle_bytes += end - start

    def _remove(self, start: int) -> int:
        end = self._ends.pop(start)
        del (
            self._starts[end],
            self._by_size[bisect.bisect_left(self._by_size, (end - start, start))],
        )
        self.idle_bytes -= end - start
        return end

    def _trim(self, limit: int) -> None:
        for number, region in list(self._regions.items()):
            start = number << _SHIFT
            if self.idle_bytes > limit and self._ends.get(start) == start + len(region):
                self._remove(start)
                del self._regions[number]

    def _grow(self, size: int) -> None:
        self._trim(0)  # what is empty was too small
        try:
            region = system.map_pages(max(size, _REGION))
        except OSError:
            try:
                region = system.map_pages(size)
            except OSError as error:
                raise MemoryError(
                    f"cannot allocate {size / 2**30:,.2f} GiB: {error.strerror}"
                ) from None
        number = max(self._regions, default=0) + 1
        self._regions[number] = region
        self._add(number << _SHIFT, (number << _SHIFT) + len(region))

    def lend(self, shape: tuple[int, ...], dtype: np.dtype, size: int) -> np.ndarray:
        if not self._lock.acquire(False):
            return np.empty(shape, dtype)
        try:
            self._collect()
            size = (size + 63 & -64) + _STAGGER
            if not self._by_size or self._by_size[-1][0] < size:
                self._grow(size)
            start = self._by_size[bisect.bisect_left(self._by_size, (size,))][1]
            if (end := self._remove(start)) > start + size:
                self._add(start + size, end)
            array = np.ndarray(shape, dtype, self._regions[start >> _SHIFT], start % (1 << _SHIFT))
            watcher = weakref.ref(array, self._give_back)
            self._lent[id(watcher)] = watcher, start, start + size
            return array
        except BaseException:  # Ctrl-C may have left the tables half changed
            self._forget()
            raise
        finally:
            self._lock.release()

    def _give_back(self, watcher: weakref.ref, ending: Any = sys.is_finalizing) -> None:
        self._returned.append(watcher)
        if not ending() and self._lock.acquire(False):
            try:
                self._collect()
            except BaseException:
                self._forget()
                raise
            finally:
                self._lock.release()

    def _collect(self) -> None:
        while self._returned:
            _, start, end = self._lent.pop(id(self._returned.popleft()))
            if start in self._starts:
                start = self._starts[start]
                self._remove(start)
            self._add(start, self._remove(end) if end in self._ends else end)
            if self.idle_bytes > _CAP:
                self._trim(_CAP)


_heap = _Heap()


def _start_anew() -> None:
    """Another thread may have been in the middle of a change when the process forked."""
    global _heap
    _heap = _Heap()


system.after_fork(_start_anew)


def check_allocation(shape: tuple[int, ...], dtype: np.dtype) -> int:
    """The bytes of such an array, which must fit the machine."""
    size = math.prod(shape) * dtype.itemsize
    if size >= _SMALLEST and size > system.memory_size():
        raise MemoryError(
            f"a {dtype} tensor of shape {list(shape)} needs {size / 2**30:,.1f} GiB, "
            f"and this machine has {system.memory_size() / 2**30:,.1f} GiB"
        )
    return size


def empty(shape: tuple[int, ...], dtype: np.dtype, like: Any = None) -> np.ndarray:
    """An uninitialised array, whose memory returns to the pool when its last view dies.

    like: an array on whose device it is to be; by default it is on the host.
    """
    if type(like) is DeviceArray:
        return like.device.empty(shape, dtype)
    size = math.prod(shape) * dtype.itemsize
    if size < _SMALLEST:
        return np.empty(shape, dtype)
    return _heap.lend(shape, dtype, size if size < _REGION else check_allocation(shape, dtype))


def allocator(shape: tuple[int, ...], dtype: np.dtype) -> Callable[[], np.ndarray]:
    """`empty` for these arguments, with the choice of where from made once."""
    small = math.prod(shape) * dtype.itemsize < _SMALLEST
    return functools.partial(np.empty if small else empty, shape, dtype)


def copy(array: np.ndarray) -> np.ndarray:
    """A C-contiguous, writable copy on the same device."""
    result = empty(array.shape, array.dtype, array)
    result[...] = array
    return result


def strided(array: Any, view: Any) -> Any:
    """`array` by a shape, an offset and strides in elements; with None, as it is."""
    if view is None:
        return array
    shape, offset, steps = view
    size = array.itemsize
    strides = tuple([step * size for step in steps])
    if type(array) is DeviceArray:
        return array.restrided(shape, strides, offset * size)
    if array.flags.forc:
        return np.ndarray(shape, array.dtype, array, offset * size, strides)
    interface = {
        "version": 3,
        "typestr": f"|V{size}",
        "shape": shape,
        "strides": strides,
        "data": (array.ctypes.data + offset * size, True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array)).view(array.dtype)


def idle_bytes() -> int:
    return _heap.idle_bytes


def _references(holder: Any) -> tuple[int, int]:
    array = holder._data
    return sys.getrefcount(array), sys.getrefcount(array.base)


_SOLE = _references(SimpleNamespace(_data=np.empty(1)[:]))


def is_sole_user(tensor: Any) -> bool:
    """Whether nothing but `tensor` can see the memory of its array, and it may be written to."""
    own, base = _references(tensor)
    counted = type(tensor._data.base) is np.ndarray or type(tensor._data) is DeviceArray
    shared = own > _SOLE[0] or (counted and base > _SOLE[1])
    return not shared and tensor._data.flags.writeable
