"""Tensors from data that exists: numbers, lists, arrays and other tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, memory, promotion
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.state import settings, state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    creation,
    maps,
    operators,
    views,
    writes,
)
from paddle import _placement
from paddle._arguments import (
    DTypeLike,
    as_shape,
)
from paddle._operator import export, operator
from paddle.device.places import as_device

# In a list, NumPy's numbers of these types count as Python's.
_AS_PYTHON_NUMBERS = set(map(np.dtype, ("i4", "f2", "f4", "f8", "c8", "c16")))


def _holds_tensor(data: Any) -> bool:
    """Whether a nested list has a Tensor near its start or at its end. Long ones are not read."""
    if not isinstance(data, (list, tuple)):
        return isinstance(data, Tensor)
    if any(isinstance(item, Tensor) for item in data[:32]):
        return True
    return bool(data) and (_holds_tensor(data[0]) or _holds_tensor(data[-1]))


def _stacked(data: Any) -> Tensor:
    if not _holds_tensor(data) or isinstance(data, Tensor):
        return data if isinstance(data, Tensor) else to_tensor(data)
    parts = [_stacked(item) for item in data]
    if settings.gpus and state.graph is None:
        first = next(part for part, item in zip(parts, data) if _holds_tensor(item))
        parts = [part._transfer(devices.of(first._data)) for part in parts]
    dtype = parts[0].dtype
    for part in parts:
        dtype = promotion.join(dtype, part.dtype)
    return views.concat([views.basic_index(maps.cast(part, dtype), (None,)) for part in parts], 0)


def _to_array(data: Any, dtype: DType | None) -> np.ndarray:
    from_numpy = isinstance(data, (np.ndarray, np.generic))
    if not (from_numpy or isinstance(data, (*maps.SCALARS, list, tuple, range))):
        if not hasattr(data, "__array__"):
            raise TypeError(f"to_tensor: cannot make a tensor from {type(data).__name__}")
        from_numpy = True
    array = np.asarray(data)
    if array.dtype.kind in "OSUMm":
        raise ValueError(
            f"to_tensor: the data must be numbers of 64 bits at most, got {array.dtype}"
        )
    if dtype in (None, dtypes.bfloat16):
        array = operators.import_array(array)
    if dtype is None and not from_numpy and array.dtype in _AS_PYTHON_NUMBERS:
        dtype = promotion.of_scalar(array.dtype.type(0))
    if dtype is not None and dtype.numpy != array.dtype:
        memory.check_allocation(array.shape, dtype.numpy)
        return creation.convert_array(array, dtype)
    try:
        dtypes.convert(array.dtype)
    except TypeError as error:
        raise ArgumentError(f"to_tensor: {error}; give a dtype") from None
    return memory.copy(array)


def _copied(data: Any, dtype: DType | None) -> Tensor:
    if not isinstance(data, (np.ndarray, Tensor)) and hasattr(data, "__cuda_array_interface__"):
        from paddle.utils.dlpack import from_dlpack

        data = from_dlpack(data)
    if not _holds_tensor(data):
        return creation.from_array(_to_array(data, dtype))
    with using(state.graph, grad=False):
        stacked = _stacked(data)
        return maps.copy(maps.cast(stacked, dtype or stacked.dtype))


def to_tensor(
    data: Any, dtype: DTypeLike = None, place: Any = None, stop_gradient: bool = True
) -> Tensor:
    """A new tensor with a copy of `data`, and no link to its gradient.

    Python floats get the default dtype; NumPy data keeps its own, and uint16 is read as bfloat16.
    Without `place`, a tensor's copy is on its device, and other data goes to the default device.
    """
    wanted = None if dtype is None else dtypes.convert(dtype)
    if place is None:
        result = _copied(data, wanted)
    else:
        with using(state.graph, grad=False):
            device = as_device(place) if state.graph is None else devices.current()
            result = _placement.in_place(devices.call_on(device, _copied, data, wanted), place)
    result.stop_gradient = stop_gradient
    return result


@operator(method=False, aliases={})
def as_tensor(
    data: Any,
    dtype: DTypeLike = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`to_tensor` with PyTorch's parameters. As in Paddle, it always copies."""
    return to_tensor(data, dtype, "gpu_pinned" if pin_memory else device, not requires_grad)


def _shared(data: Any, dtype: DType | None) -> Tensor:
    """A tensor in the memory of `data`."""
    given = type(data).__name__
    if isinstance(data, np.ndarray) and data.flags.carray and data.dtype.isnative:
        data = devices.call_on(
            devices.HOST, creation.from_array, operators.import_array(data).view()
        )
    if not isinstance(data, Tensor):
        raise ValueError(f"copy=False needs a Tensor or a writable, contiguous array, got {given}")
    if dtype not in (None, data.dtype):
        raise ValueError(f"copy=False cannot turn {data.dtype} into {dtype}")
    return writes.detach(data)


@operator(method=False)
def asarray(
    obj: Any,
    *,
    dtype: DTypeLike = None,
    device: Any = None,
    copy: bool | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`to_tensor`. With `copy=False` the result shares the memory of `obj`, or the call fails."""
    if copy is None or copy:
        return to_tensor(obj, dtype)
    result = _shared(obj, None if dtype is None else dtypes.convert(dtype))
    if state.graph is None and (own := devices.of(result._data)) is not devices.current():
        raise ValueError(f"copy=False cannot move data from {own} to {devices.current()}")
    return result


@operator(method=False)
def from_numpy(ndarray: np.ndarray) -> Tensor:
    """A copy of an array: as in Paddle, and unlike in PyTorch, they share no memory."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"needs a NumPy array, got {type(ndarray).__name__}")
    return to_tensor(ndarray)


def _typed_constructor(name: str, dtype: DType) -> type:
    def construct(cls: type, *args: Any, **kwargs: Any) -> Tensor:
        kwargs.setdefault("place", kwargs.pop("device", None))
        if args and all(isinstance(size, (int, np.integer)) for size in args):
            return to_tensor(creation.full(as_shape(args), 0, dtype), dtype, **kwargs)
        if len(args) > 1 or isinstance(data := args[0] if args else [], maps.SCALARS):
            raise ArgumentError(f"{name}: needs integer sizes, or one list or array, got {args}")
        return to_tensor(data, dtype, **kwargs)

    about = f"Makes a plain Tensor of {dtype.label}: a copy of data, or zeros of the given sizes."
    return type(name, (), {"__new__": construct, "__doc__": about, "__module__": __name__})


BoolTensor = _typed_constructor("BoolTensor", dtypes.bool_)
ByteTensor = _typed_constructor("ByteTensor", dtypes.uint8)
CharTensor = _typed_constructor("CharTensor", dtypes.int8)
ShortTensor = _typed_constructor("ShortTensor", dtypes.int16)
IntTensor = _typed_constructor("IntTensor", dtypes.int32)
LongTensor = _typed_constructor("LongTensor", dtypes.int64)
HalfTensor = _typed_constructor("HalfTensor", dtypes.float16)
BFloat16Tensor = _typed_constructor("BFloat16Tensor", dtypes.bfloat16)
FloatTensor = _typed_constructor("FloatTensor", dtypes.float32)
DoubleTensor = _typed_constructor("DoubleTensor", dtypes.float64)


@operator(method=False)
def assign(x: Any, output: Tensor | None = None) -> Tensor:
    """A copy of `x`, in `output` if that is given.

    Unlike in `to_tensor`, a number becomes a vector, and Python's floats stay float64.
    """
    if not isinstance(output, Tensor | None):
        raise ArgumentError(f"output must be a Tensor, got {type(output).__name__}")
    if isinstance(x, (int, float, complex, np.generic, list, tuple)) and not _holds_tensor(x):
        x = np.atleast_1d(x)
    result = maps.copy(x) if isinstance(x, Tensor) else to_tensor(x)
    if output is None:
        return result
    with using(state.graph, state.grad and (result._node is not None or not output.is_leaf)):
        writes.store(output, result)
    return output


@operator
def clone(x: Tensor, name: str | None = None) -> Tensor:
    """A copy through which gradients flow."""
    return maps.copy(x)


export(globals())
