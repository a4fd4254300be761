"""A pool whose memory holds NaNs until it is written, and again once it is freed."""

import operator
from collections import Counter, defaultdict

import numpy as np

from cupy import _driver

_UNIT = 512


class OutOfMemoryError(MemoryError):
    pass


class UnownedMemory:
    def __init__(self, ptr, size, owner, device_id=-1):
        self.ptr, self.size = operator.index(ptr), operator.index(size)
        self.owner, self.device_id = owner, device_id


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr = mem, mem.ptr + operator.index(offset)


class _Pooled:
    def __init__(self, block, size, free):
        self.block, self.size, self.free = block, size, free
        self.ptr, self.device_id = block.ctypes.data, _driver.thread.device
        _driver.declare(self.ptr, size, self.device_id)

    def __del__(self, retire=_driver.retire):
        retire(self.ptr)
        self.block[: self.size] = 255
        self.free.append(self.block)


class MemoryPool:
    def __init__(self):
        self._free, self._total = defaultdict(list), Counter()

    def total_bytes(self):
        return self._total[_driver.thread.device]

    def free_all_blocks(self, stream=None):
        for (device, size), blocks in list(self._free.items()):
            while device == _driver.thread.device and blocks:
                blocks.pop()
                self._total[device] -= size

    def malloc(self, size):
        device, rounded = _driver.thread.device, -(-operator.index(size) // _UNIT) * _UNIT
        if not size:
            return MemoryPointer(UnownedMemory(0, 0, None, device), 0)
        free = self._free[device, rounded]
        if free:
            return MemoryPointer(_Pooled(free.pop(), size, free), 0)
        _driver.outside_capture("cudaMalloc")
        if self.total_bytes() + rounded > _driver.capacity:
            self.free_all_blocks()
        if self.total_bytes() + rounded > _driver.capacity:
            raise OutOfMemoryError(f"Out of memory allocating {rounded:,} bytes")
        self._total[device] += rounded
        block = np.full(rounded + 2 * _UNIT, 255, np.uint8)
        return MemoryPointer(_Pooled(block[-block.ctypes.data % _UNIT :], size, free), 0)


_pool = MemoryPool()


def get_default_memory_pool():
    return _pool


def alloc(size):
    return _pool.malloc(size)


def alloc_pinned_memory(size):
    return bytearray(size)
