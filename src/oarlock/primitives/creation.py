"""Primitives that make tensors from numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, memory
from oarlock.core.device_array import DeviceArray
from oarlock.core.dtypes import DType
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Dim, Shape
from oarlock.core.state import compiler, quiet, settings, state
from oarlock.core.tensor import Tensor, wrap

_LAZY_FROM = 1 << 12


def check_shape(shape: Shape) -> Shape:
    for size in shape:
        if type(size) is not Dim and size < 0:
            raise ValueError(f"shape {list(shape)} has a negative size")
    return shape


def spread(array: Any, shape: Shape) -> Any:
    """A copy of `array` broadcast to `shape`.

    A large one is read-only and repeats its elements by strides, until something writes to it.
    """
    if type(array) is DeviceArray:
        memory.check_allocation(shape, array.dtype)
        return array.copy().broadcast_to(shape)
    if math.prod(shape) * array.itemsize >= _LAZY_FROM:
        memory.check_allocation(shape, array.dtype)
        source = memory.copy(array)
        steps = [0 if size == 1 else step for size, step in zip(source.shape, source.strides)]
        result = np.ndarray(shape, array.dtype, source, 0, [0] * (len(shape) - len(steps)) + steps)
        result.setflags(write=False)
        return result
    result = np.empty(shape, array.dtype)
    result[...] = array
    return result


def scalar_array(value: Any, dtype: DType) -> np.ndarray:
    """A number as a 0-d array. It converts as a cast would: integers wrap, floats overflow."""
    is_real = not isinstance(value, (complex, np.complexfloating))
    if dtype.kind in "fc" and is_real and not dtype.is_rare:
        return quiet().run(np.array, float(value), dtype.numpy)
    array = np.array(value)
    if array.dtype.kind not in "biufc" or array.ndim:
        raise ValueError(f"{value!r} is not a number that {dtype.label} can hold")
    return convert_array(array, dtype)


def convert_array(array: np.ndarray, dtype: DType) -> np.ndarray:
    """A copy in another dtype, which drops an imaginary part that the dtype lacks."""
    if array.dtype.kind == "c" and dtype.kind not in "bc":
        array = array.real
    if dtype.is_rare and dtype.kind == "f":  # as in Paddle, the float8 types saturate
        limit = dtypes.largest(dtype)
        array = np.asarray(np.clip(array.astype(np.float64), -limit, limit))
    return quiet().run(array.astype, dtype.numpy)


def _typed(shape: Shape, dtype: DType, **_: Any) -> tuple[Shape, np.dtype]:
    return check_shape(shape), dtype.numpy


class _Fill(Primitive):
    """Its result is on the current device."""

    def evaluate(self, arrays: Sequence[Any], params: dict[str, Any]) -> Any:
        if settings.gpus and (device := devices.current()) is not devices.HOST:
            if self is _iota:
                return compiler.run_on_gpu(self, arrays, params, device)
            return device.upload(Primitive.evaluate(self, arrays, params))  # only one element
        return Primitive.evaluate(self, arrays, params)


_full = _Fill(
    "full",
    lambda shape, value, dtype: spread(scalar_array(value, dtype), shape),
    _typed,
    role="fill",
)
_iota = _Fill(
    "iota",
    lambda size: np.arange(size, dtype=np.int64),
    lambda size: _typed((size,), dtypes.int64),
    role="fill",
)
_literal = Primitive(
    "literal", lambda array: array.copy(), lambda array: (array.shape, array.dtype)
)


def _triangle_rows(rows: int, columns: int, offset: int, lower: bool) -> np.ndarray:
    """How many elements each row of a triangle has."""
    memory.check_allocation((rows,), dtypes.int64.numpy)
    edges = np.clip(np.arange(rows) + (offset + lower), 0, columns)
    return edges if lower else columns - edges


def _triangle_kernel(rows: int, columns: int, offset: int, lower: bool, dtype: DType) -> np.ndarray:
    counts = _triangle_rows(rows, columns, offset, lower)
    result = memory.empty((2, int(counts.sum())), dtype.numpy)
    # Both lines are running sums of steps, which differ from 0 and 1 only where a row starts.
    used = np.flatnonzero(counts)
    counts = counts[used]
    starts = counts.cumsum() - counts
    firsts = 0 * counts if lower else columns - counts
    result[0], result[1] = 0, 1
    result[0, starts] = np.diff(used, prepend=0)
    result[1, starts] = firsts - np.concatenate([[0], firsts + counts - 1])[:-1]
    return np.cumsum(result, 1, dtype.numpy, result)


triangle = Primitive(
    "triangle",
    _triangle_kernel,
    lambda dtype, **where: _typed((2, int(_triangle_rows(**where).sum())), dtype),
)
"""The indices of a matrix's elements on and below the diagonal `offset`, or on and above it."""


def full(shape: Shape, value: Any, dtype: DType) -> Tensor:
    """A tensor of one number, which may be an unknown size, on the current device."""
    if not shape and state.graph is None and not settings.gpus:
        return wrap(scalar_array(value, dtype))
    return _full(shape=shape, value=value, dtype=dtype)


def zeros_like(x: Tensor) -> Tensor:
    return devices.beside(x, full, x._shape, 0, x.dtype)


def constant(value: Any, dtype: DType) -> Tensor:
    """A number as a 0-d tensor on the host, which goes with tensors of any device."""
    return wrap(scalar_array(value, dtype)) if state.graph is None else full((), value, dtype)


def iota(size: Any) -> Tensor:
    """0, 1, ... size - 1 in int64."""
    return _iota(size=size)


def from_array(array: np.ndarray) -> Tensor:
    """A tensor on the current device. On the host it takes over `array`."""
    dtypes.of(array.dtype)  # refuses what is not supported
    if state.graph is not None:
        return _literal(array=array)
    return wrap(devices.moved(array, devices.current()) if settings.gpus else array)
