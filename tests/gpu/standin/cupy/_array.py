"""Arrays that NumPy cannot read, as in CuPy."""

import ctypes
import math
from types import SimpleNamespace

import numpy as np

from cupy import _driver
from cupy.cuda import memory

_CPU, _CUDA = 1, 2
_DEVICE_FIELD = {b"dltensor": 8, b"dltensor_versioned": 40}  # its offset in a capsule's structure


class ndarray:
    __array_ufunc__ = None

    def __init__(self, shape, dtype=float, memptr=None, strides=None, order="C"):
        self.shape, self.dtype = tuple(shape), np.dtype(dtype)
        if self.dtype.char not in "?bhilqBHILQefdFD":
            raise ValueError(f"Unsupported dtype {self.dtype}")
        if memptr is None and strides is not None:
            raise ValueError("memptr is required if strides is given")
        self.size, self.ndim = math.prod(shape), len(self.shape)
        self.itemsize, self.nbytes = self.dtype.itemsize, self.size * self.dtype.itemsize
        self.data = memory.alloc(self.nbytes) if memptr is None else memptr
        self.strides = tuple(strides or np.empty(shape, dtype, order).strides)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    @property
    def __cuda_array_interface__(self):
        facts = {"shape": self.shape, "strides": self.strides, "typestr": self.dtype.str}
        return facts | {"version": 3, "data": (self.data.ptr, False)}

    def __dlpack_device__(self):
        return _CUDA, self.data.mem.device_id

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if stream == 0 or not isinstance(stream, int | None):
            raise ValueError(f"DLPack takes no stream {stream!r}")
        capsule = host(self).__dlpack__(max_version=max_version)
        _device_in(capsule)[:] = self.__dlpack_device__()
        return capsule


def host(array):
    """NumPy's view of a stand-in's memory."""
    if not array.size:
        return np.empty(array.shape, array.dtype)
    view = np.asarray(SimpleNamespace(__array_interface__=array.__cuda_array_interface__, of=array))
    low, high = np.lib.array_utils.byte_bounds(view)
    _driver.check(low, high - low)
    return view


def device(array):
    """A stand-in with a copy of NumPy's array."""
    array = np.asarray(array)
    result = ndarray(array.shape, array.dtype)
    host(result)[...] = array
    return result


def _device_in(capsule):
    def function(name, result, *more):
        return ctypes.PYFUNCTYPE(result, ctypes.py_object, *more)((name, ctypes.pythonapi))

    name = function("PyCapsule_GetName", ctypes.c_char_p)(capsule)
    start = function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.c_char_p)(capsule, name)
    return (ctypes.c_int32 * 2).from_address(start + _DEVICE_FIELD[name])


def from_dlpack(array, *, device=None, copy=None):
    kind, index = array.__dlpack_device__()
    if (kind, index) != (_CUDA, _driver.thread.device):
        raise BufferError(f"the array is on device {kind, index}")
    capsule = array.__dlpack__(stream=1, max_version=(1, 0))
    _device_in(capsule)[:] = _CPU, 0
    view = np.from_dlpack(SimpleNamespace(__dlpack__=lambda **_: capsule))
    span = memory.UnownedMemory(view.ctypes.data, view.nbytes, view, index)
    return ndarray(view.shape, view.dtype, memory.MemoryPointer(span, 0), view.strides)
