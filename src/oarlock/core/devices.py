"""Which device a call runs on.

A device is `HOST` or a `cuda.gpu.Gpu`, and an array's `device` says which it lies on. A public call
checks its operands and sets `state.device`. Until it returns, new tensors are made there, and what
it has made on the host is uploaded when needed. A host tensor of one element goes with any device.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from oarlock.core.device_array import DeviceArray
from oarlock.core.errors import PreconditionError
from oarlock.core.state import HOST, settings, state
from oarlock.core.tensor import Tensor

__all__ = ["HOST", "DeviceArray"]

T = TypeVar("T")
ARRAYS = (np.ndarray, DeviceArray)
"""The types of `_data` that hold elements."""


def current() -> Any:
    """Where new tensors are made."""
    return state.device or settings.device


def of(array: Any) -> Any:
    """Where an array lies. What has no elements yet will lie on the current device."""
    if type(array) is np.ndarray:
        return HOST
    return getattr(array, "device", None) or current()


def is_on_gpu(tensor: Tensor) -> bool:
    """For a traced tensor, whether its graph is expected to run on a GPU."""
    return of(tensor._data) is not HOST


def shared_by(arrays: Iterable[Any], strict: bool) -> Any:
    """The GPU that some of `arrays` lie on; else HOST, or None if they are all single numbers.

    strict: whether a GPU's arrays may not meet larger ones on the host.
    """
    on_gpu = on_host = None
    for array in arrays:
        if type(array) is DeviceArray:
            if on_gpu is not None and array.device is not on_gpu.device:
                raise _mixed(on_gpu, array)
            on_gpu = array
        elif type(array) is np.ndarray and array.size > 1:
            on_host = array
    if on_gpu is None:
        return None if on_host is None else HOST
    if strict and on_host is not None:
        raise _mixed(on_gpu, on_host)
    return on_gpu.device


def _mixed(*arrays: Any) -> Exception:
    found = " and ".join(f"{a.dtype}{list(a.shape)} on {a.device}" for a in arrays)
    return PreconditionError(
        f"the tensors must be on one device, got {found}; move one with .to(), .cuda() or .cpu()"
    )


def call_on(device: Any, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Call `function` with `device` as the current one."""
    before, state.device = state.device, device
    try:
        return function(*args, **kwargs)
    finally:
        state.device = before


def beside(tensor: Tensor, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Call `function` with the device of `tensor` as the current one."""
    if not settings.gpus:
        return function(*args, **kwargs)
    return call_on(of(tensor._data), function, *args, **kwargs)


def to_host(array: Any) -> np.ndarray:
    return array.device.download(array) if type(array) is DeviceArray else array


def gathered(arrays: Iterable[Any], gpu: Any) -> list[Any]:
    """The arrays on `gpu`, but for single numbers, which a plan sends along with its launches."""
    return [gpu.upload(a) if type(a) is np.ndarray and a.size != 1 else a for a in arrays]


def moved(array: Any, device: Any) -> Any:
    """`array` itself if it lies on `device`, or else a copy there."""
    if of(array) is device:
        return array
    return to_host(array) if device is HOST else device.upload(to_host(array))
