"""Sharing memory with other array libraries.

NumPy makes and consumes the capsules. For the floats that it lacks, a capsule passes through it
as unsigned integers, and its type code is changed on the way.
"""

from __future__ import annotations

import ctypes
import enum
from types import SimpleNamespace
from typing import Any

import numpy as np

from oarlock.core import dtypes, memory
from oarlock.core.state import using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import writes
from paddle.device import as_place

__all__ = ["from_dlpack", "to_dlpack"]

_UNSIGNED = 1
_CODES = {dtypes.bfloat16: 4, dtypes.float8_e4m3fn: 10, dtypes.float8_e5m2: 12}
_BY_CODE = {(code, 8 * dtype.itemsize): dtype for dtype, code in _CODES.items()}
_READ_ONLY = 1


class DLDeviceType(enum.IntEnum):
    kDLCPU = 1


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
    array = writes.array_of(x) if copy else writes.pin(x)
    # PyTorch ends the process on negative strides.
    if copy or (copy is None and min(array.strides, default=0) < 0):
        array = memory.copy(array)
    if x.dtype not in _CODES:
        return array.__dlpack__(**options)
    capsule = array.view(f"u{array.itemsize}").__dlpack__(**options)
    _header(capsule).code = _CODES[x.dtype]
    return capsule


def to_dlpack(x: Tensor) -> Any:
    """A capsule through which one other array can share the memory of `x`."""
    if not isinstance(x, Tensor):
        raise TypeError(f"to_dlpack: x must be a Tensor, got {type(x).__name__}")
    return capsule_of(x)


def _array_in(capsule: Any) -> np.ndarray:
    header = _header(capsule)
    code, read_only = header.code, bool(header.flags & _READ_ONLY)
    foreign = _BY_CODE.get((code, header.bits))
    header.code = _UNSIGNED if foreign else code
    try:
        array = np.from_dlpack(SimpleNamespace(__dlpack__=lambda **_: capsule))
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


def sharing(array: np.ndarray) -> Tensor:
    """A tensor on the memory of `array`, in any layout; on a copy if it cannot be shared.

    If the array is read-only, the first write goes to a copy.
    """
    if not (array.size and can_share(array)):
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    dtypes.of(array.dtype)  # refuses what is not supported
    if array.flags.c_contiguous:
        result = wrap(array.view(np.ndarray))
        result._shared().pinned = True
        return result
    # A tensor that is no view is contiguous, so this is a view of all the memory that it spans.
    forwards = tuple(slice(None, None, -1 if step < 0 else 1) for step in array.strides)
    source = array[forwards]
    steps = [step // array.itemsize for step in source.strides]
    span = 1 + sum(step * (size - 1) for step, size in zip(steps, array.shape))
    raw = source.view(f"V{array.itemsize}")
    whole = np.lib.stride_tricks.as_strided(raw, (span,), (array.itemsize,)).view(array.dtype)
    with using(None, grad=False):
        return sharing(whole).as_strided(list(array.shape), steps)[forwards]


def from_dlpack(dlpack: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    """A tensor on the memory of a capsule, or of an array that has `__dlpack__`.

    With `copy=True` it has memory of its own; `copy=False` refuses memory that cannot be shared.
    """
    as_place(device)
    if hasattr(dlpack, "__dlpack__"):
        try:
            dlpack = dlpack.__dlpack__(max_version=(1, 0))
        except TypeError:  # a library from before DLPack 1.0
            dlpack = dlpack.__dlpack__()
    array = _array_in(dlpack)
    if copy is False and not can_share(array):
        raise BufferError("from_dlpack: the elements are not aligned, and copy=False")
    return wrap(memory.copy(array)) if copy else sharing(array)
