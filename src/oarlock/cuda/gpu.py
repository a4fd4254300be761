"""The GPUs that this process can use: their memory, and copies to and from it."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import math
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import memory, system
from oarlock.core.device_array import DeviceArray, dense_strides, reach
from oarlock.core.errors import PreconditionError
from oarlock.core.state import HOST, settings

BYTE = np.dtype(np.uint8)
_COPIED_FIRST = 1 << 16  # bytes up to which an upload takes a copy, and so need not wait
_OLDEST = 7, 5  # the compute capability from which NVRTC compiles
_opened: dict[int, Gpu] = {}
_opening = threading.Lock()


@functools.cache
def survey() -> tuple[int, str]:
    """The number of usable GPUs, and the reason if there is none."""
    if importlib.util.find_spec("cupy") is None:
        return 0, "CuPy is not installed; install oarlock[cuda]"
    try:
        runtime = importlib.import_module("cupy").cuda.runtime
        cards = list(map(runtime.getDeviceProperties, range(runtime.getDeviceCount())))
    except (ImportError, OSError, RuntimeError) as error:
        return 0, f"CUDA does not start: {str(error).strip()}"
    from oarlock.cuda import nvrtc

    if not cards:
        return 0, "CUDA finds no GPU"
    if not nvrtc.available():
        return 0, "NVRTC is not installed; install oarlock[cuda]"
    for index, card in enumerate(cards):
        if (card["major"], card["minor"]) < _OLDEST:
            return 0, (
                f"GPU {index} has compute capability {card['major']}.{card['minor']}, and CUDA 13 "
                "needs 7.5; hide it with CUDA_VISIBLE_DEVICES"
            )
    return len(cards), ""


def gpu(index: int) -> Gpu:
    if index not in _opened:
        count, reason = survey()
        if not 0 <= index < count:
            reason = reason or f"the GPUs are numbered 0 to {count - 1}"
            raise PreconditionError(f"cannot use GPU {index}: {reason}")
        with _opening:
            _opened[index] = _opened.get(index) or Gpu(index)
    settings.gpus = True
    return _opened[index]


def opened() -> list[Gpu]:
    """Those that have been used."""
    return list(_opened.values())


def _after_fork() -> None:
    settings.device = HOST
    for device in _opened.values():
        device.forked = True


system.after_fork(_after_fork)


class Usage:
    """In bytes."""

    allocated = most_allocated = most_reserved = 0


class Block:
    """Keeps memory alive, and counts it as allocated meanwhile."""

    __slots__ = ("__weakref__", "owner", "size", "usage")

    def __init__(self, owner: Any, size: int, usage: Usage) -> None:
        self.owner, self.size, self.usage = owner, size, usage
        usage.allocated += size
        if usage.allocated > usage.most_allocated:
            usage.most_allocated = usage.allocated

    def __del__(self) -> None:
        self.usage.allocated -= self.size


class Gpu:
    """All work goes to CuPy's current stream, in whose order its pool reuses memory too."""

    def __init__(self, index: int) -> None:
        self.cupy: Any = importlib.import_module("cupy")
        self.cuda, self.runtime = self.cupy.cuda, self.cupy.cuda.runtime
        self.index, self.forked, self.usage = index, False, Usage()
        self.pool = self.cupy.get_default_memory_pool()
        self.properties: dict[str, Any] = self.runtime.getDeviceProperties(index)
        self.architecture = f"sm_{self.properties['major']}{self.properties['minor']}"
        self.functions: dict[str, Any] = {}  # the loaded kernels, by name
        self.constants: weakref.WeakKeyDictionary[Any, DeviceArray] = weakref.WeakKeyDictionary()
        self._zeros: Any = None
        self._homes: list[weakref.ref[Any]] = []

    def __repr__(self) -> str:
        return f"gpu:{self.index}"

    def activate(self) -> None:
        """Make it this thread's device for CUDA's calls."""
        if self.forked:
            raise PreconditionError(
                f"cannot use {self} in a forked process, such as a DataLoader's worker; "
                "give it tensors on the CPU"
            )
        self.runtime.setDevice(self.index)

    def stream(self) -> Any:
        self.activate()
        return self.cuda.get_current_stream()

    def synchronize(self) -> None:
        """Wait for the work of all streams."""
        self.activate()
        self.runtime.deviceSynchronize()

    def reserved(self) -> int:
        """The bytes that the pool holds, in use or not."""
        self.activate()
        return self.pool.total_bytes()

    def keep(self, homes: Any) -> None:
        """Know of a step's `Homes`, which give way when memory is short."""
        self._homes = list(map(weakref.ref, [*self.homes(), homes]))

    def homes(self) -> list[Any]:
        return [found for reference in self._homes if (found := reference()) is not None]

    def release(self) -> None:
        """Give back the memory that no tensor uses."""
        self.activate()
        for homes in self.homes():
            homes.release()
        self.pool.free_all_blocks()

    def retrying(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call it, and if memory runs out, once more after `release`."""
        try:
            return function(*arguments)
        except MemoryError:
            pass  # the error would keep its frames' arrays alive
        self.release()
        return function(*arguments)

    def allocate(self, size: int) -> Any:
        """CuPy's pointer to new memory, which starts on a multiple of 256 bytes."""
        self.activate()
        try:
            if size > self.properties["totalGlobalMem"]:
                raise MemoryError
            pointer = self.retrying(self.cuda.alloc, size)
        except MemoryError:
            figures = size, self.usage.allocated, *self.runtime.memGetInfo()
            asked, held, free, total = (f"{n / 2**20:,.1f} MiB" for n in figures)
            raise MemoryError(
                f"{self} is out of memory: cannot allocate {asked}; tensors hold {held}, "
                f"and {free} of {total} are free"
            ) from None
        self.usage.most_reserved = max(self.usage.most_reserved, self.pool.total_bytes())
        return pointer

    def empty(self, shape: tuple[int, ...], dtype: np.dtype, pointer: Any = None) -> DeviceArray:
        """In new memory, or in that of `pointer`, which no other array may use."""
        size = math.prod(shape) * dtype.itemsize
        pointer = self.allocate(size) if pointer is None else pointer
        block, steps = Block(pointer, size, self.usage), dense_strides(shape, dtype.itemsize)
        return DeviceArray(self, block, pointer.ptr, shape, steps, dtype)

    def page_locked(self, size: int) -> np.ndarray:
        """Bytes on the host that the GPU can read without the help of a CPU."""
        self.activate()
        return np.frombuffer(self.cuda.alloc_pinned_memory(size or 1), BYTE, size)

    def zero(self) -> int:
        """The address of a zero of any dtype."""
        if self._zeros is None:
            zeros = self.allocate(16)
            self.send(zeros.ptr, np.zeros(16, BYTE))
            self.stream().synchronize()
            self._zeros = zeros
        return self._zeros.ptr

    def send(self, address: int, array: np.ndarray) -> None:
        """Copy a contiguous array's bytes. It may be changed as soon as this returns."""
        stream, small = self.stream(), array.nbytes <= _COPIED_FIRST
        if small:  # CUDA reads pageable memory before it returns, but pinned memory later
            array = array.copy()
        kind = self.runtime.memcpyHostToDevice
        self.runtime.memcpyAsync(address, array.ctypes.data, array.nbytes, kind, stream.ptr)
        if not small:
            stream.synchronize()

    def fetch(self, address: int, array: np.ndarray) -> np.ndarray:
        """Fill a contiguous array, once the work so far is done."""
        stream, kind = self.stream(), self.runtime.memcpyDeviceToHost
        self.runtime.memcpyAsync(array.ctypes.data, address, array.nbytes, kind, stream.ptr)
        stream.synchronize()
        return array

    def upload(self, array: np.ndarray) -> DeviceArray:
        """A copy. Elements that the array repeats by strides are sent once."""
        if not array.size:
            return self.empty(array.shape, array.dtype)
        core = array[*[slice(None if step else 1) for step in array.strides], ...]
        result = self.empty(core.shape, array.dtype)
        self.send(result.address, core if core.flags.c_contiguous else memory.copy(core))
        return result if core.shape == array.shape else result.broadcast_to(array.shape)

    def download(self, array: DeviceArray) -> np.ndarray:
        """A copy, in any layout."""
        low, high = reach(array)
        return self.mirror(array.copy() if high - low > 2 * array.nbytes + 4096 else array)

    def mirror(self, array: DeviceArray) -> np.ndarray:
        """A copy on the host with the same strides."""
        if array.flags.c_contiguous:
            result = memory.empty(array.shape, array.dtype)
            return self.fetch(array.address, result) if result.size else result
        low, high = reach(array)
        span = self.fetch(array.address + low, memory.empty((high - low,), BYTE))
        return np.ndarray(array.shape, array.dtype, span, -low, array.strides)

    def assign(self, target: DeviceArray, source: Any) -> None:
        """`target[...] = source`, for an array of the same dtype on any device."""
        from oarlock.cuda.copies import assign

        assign(self, target, source)

    def lend(self, array: DeviceArray) -> Any:
        """CuPy's array in the same memory. A dtype that NumPy lacks is shown as its bits."""
        self.activate()
        native = array.dtype.type.__module__ == "numpy"
        dtype = array.dtype if native else np.dtype(f"u{array.itemsize}")
        if not array.count:
            return self.cupy.ndarray(array.shape, dtype)
        low, high = reach(array)
        span = self.cuda.UnownedMemory(array.address + low, high - low, array.base, self.index)
        strides = None if array.flags.c_contiguous else array.strides
        return self.cupy.ndarray(array.shape, dtype, self.cuda.MemoryPointer(span, -low), strides)

    def adopt(self, array: Any, dtype: np.dtype | None = None) -> DeviceArray:
        """The reverse of `lend`."""
        block = Block(array, array.nbytes, self.usage)
        first = DeviceArray(self, block, array.data.ptr, (), (), dtype or array.dtype)
        return first.restrided(array.shape, array.strides)
