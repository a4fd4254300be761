"""Sharing memory with other array libraries.

NumPy and CuPy make and consume the capsules. For the floats that they lack, a capsule passes
through as unsigned integers, and its type code is changed on the way.
"""

from __future__ import annotations

import ctypes
import enum
from types import SimpleNamespace
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, memory
from oarlock.core.device_array import DeviceArray
from oarlock.core.state import using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import views, writes
from paddle import _placement
from paddle.device.places import as_device, gpu

__all__ = ["from_dlpack", "to_dlpack"]

_UNSIGNED = 1
_CODES = {dtypes.bfloat16: 4, dtypes.float8_e4m3fn: 10, dtypes.float8_e5m2: 12}
_BY_CODE = {(code, 8 * dtype.itemsize): dtype for dtype, code in _CODES.items()}
_READ_ONLY = 1
DEFAULT_STREAM = 1
"""What the protocols call CUDA's stream 0."""


class DLDeviceType(enum.IntEnum):
    kDLCPU = 1
    kDLCUDA = 2


class _Plain(ctypes.Structure):
    """The start of DLPack's DLManagedTensor."""

    capsule_name, flags = b"dltensor", 0
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device_and_ndim", ctypes.c_int32 * 3),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    ]


class _Versioned(ctypes.Structure):
    """The start of DLManagedTensorVersioned."""

    capsule_name = b"dltensor_versioned"
    _fields_ = [
        ("version", ctypes.c_uint32 * 2),
        ("context_and_deleter", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        *_Plain._fields_,
    ]


def _capsule_function(name: str, result: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


_is_named = _capsule_function("PyCapsule_IsValid", ctypes.c_int)
_pointer_of = _capsule_function("PyCapsule_GetPointer", ctypes.c_void_p)


def _header(capsule: Any) -> Any:
    for layout in (_Plain, _Versioned):
        if _is_named(capsule, layout.capsule_name):
            return layout.from_address(_pointer_of(capsule, layout.capsule_name))
    raise ValueError(f"from_dlpack: needs an array or a capsule not yet used, got {capsule!r}")


def capsule_of(x: Tensor, copy: bool | None = None, **options: Any) -> Any:
    """A capsule for the memory of `x`. The options are those of `__dlpack__`."""
    array = writes.memory_of(x) if copy else writes.pin(x)
    # PyTorch ends the process on negative strides.
    if copy or (copy is None and min(array.strides, default=0) < 0):
        array = memory.copy(array)
    if x.dtype in _CODES:
        array = array.view(np.dtype(f"u{array.itemsize}"))
    if type(array) is DeviceArray:
        wants_host = (options.get("dl_device") or (0,))[0] == DLDeviceType.kDLCPU
        if wants_host and copy is False:
            raise BufferError("a GPU's tensor reaches the CPU only as a copy, and copy=False")
        options |= {"stream": None} if wants_host else {}
        array = memory.copy(devices.to_host(array)) if wants_host else array.device.lend(array)
    capsule = array.__dlpack__(**options)
    if x.dtype in _CODES:
        _header(capsule).code = _CODES[x.dtype]
    return capsule


def to_dlpack(x: Tensor) -> Any:
    """A capsule through which one other array can share the memory of `x`."""
    if not isinstance(x, Tensor):
        raise TypeError(f"to_dlpack: x must be a Tensor, got {type(x).__name__}")
    return capsule_of(x)


def _array_in(capsule: Any) -> Any:
    header = _header(capsule)
    code, read_only = header.code, bool(header.flags & _READ_ONLY)
    foreign = _BY_CODE.get((code, header.bits))
    header.code = _UNSIGNED if foreign else code
    kind, index, _ = header.device_and_ndim
    holder = SimpleNamespace(
        __dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (kind, index)
    )
    try:
        if kind == DLDeviceType.kDLCUDA:
            (device := gpu(index)).activate()
            adopted = device.adopt(device.cupy.from_dlpack(holder), foreign and foreign.numpy)
            adopted.writeable = not read_only
            return adopted
        array = np.from_dlpack(holder)
    finally:
        header.code = code
    # NumPy takes a capsule without flags to be read-only.
    interface = array.__array_interface__ | {"data": (array.ctypes.data, read_only)}
    array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
    return array.view(foreign.numpy) if foreign else array


def can_share(array: np.ndarray) -> bool:
    """Whether kernels can work on the elements where they lie."""
    whole_steps = not any(step % array.itemsize for step in array.strides)
    return array.dtype.isnative and array.flags.aligned and whole_steps


def sharing(array: Any) -> Tensor:
    """A tensor on the memory of `array`, in any layout; on a copy if it cannot be shared.

    If the array is read-only, the first write goes to a copy.
    """
    if type(array) is DeviceArray:
        if any(step % array.itemsize for step in (array.address, *array.strides)):
            raise BufferError("from_dlpack: the elements on the GPU are not aligned")
    elif not (array.size and can_share(array)):
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    dtypes.of(array.dtype)  # refuses what is not supported
    if array.flags.c_contiguous:
        result = wrap(array if type(array) is DeviceArray else array.view(np.ndarray))
        result._shared().pinned = True
        return result
    # A tensor that is no view is contiguous, so this is a view of all the memory that it spans.
    forwards = tuple(slice(None, None, -1 if step < 0 else 1) for step in array.strides)
    source = array[forwards]
    steps = [step // array.itemsize for step in source.strides]
    span = 1 + sum(step * (size - 1) for step, size in zip(steps, array.shape))
    whole = views.restrided_array(source, (span,), (array.itemsize,))
    with using(None, grad=False):
        return sharing(whole).as_strided(list(array.shape), steps)[forwards]


def from_dlpack(dlpack: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    """A tensor on the memory of a capsule, or of an array that has `__dlpack__`.

    With `copy=True` it has memory of its own; `copy=False` refuses memory that cannot be shared.
    """
    wanted = None if device is None else as_device(device)
    if hasattr(dlpack, "__dlpack__"):
        kind, index = getattr(dlpack, "__dlpack_device__", lambda: (DLDeviceType.kDLCPU, 0))()
        on_gpu = kind == DLDeviceType.kDLCUDA
        options = {"stream": gpu(index).stream().ptr or DEFAULT_STREAM} if on_gpu else {}
        try:
            dlpack = dlpack.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # a library from before DLPack 1.0
            dlpack = dlpack.__dlpack__(**options)
    array = _array_in(dlpack)
    if copy is False and wanted not in (None, devices.of(array)):
        raise BufferError(f"from_dlpack: the elements are not on {wanted}, and copy=False")
    if copy is False and type(array) is np.ndarray and not can_share(array):
        raise BufferError("from_dlpack: the elements are not aligned, and copy=False")
    result = sharing(array)
    result = wrap(memory.copy(result._data)) if copy else result
    return result if device is None else _placement.in_place(result, device)
