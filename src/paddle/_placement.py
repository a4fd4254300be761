"""On which device a public call runs, and where its results end up."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from oarlock.core import devices, memory
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, transfers, writes
from paddle.device.places import CUDAPinnedPlace, as_device, as_place, gpu


def _arrays(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Tensor):
            yield value._carrier()._data
        elif isinstance(value, (list, tuple)) and value and isinstance(value[0], Tensor):
            yield from _arrays(value)


def _delivered(result: Any, device: Any) -> Any:
    if isinstance(result, Tensor):
        return result._transfer(device)
    if isinstance(result, (list, tuple)) and result and isinstance(result[0], Tensor):
        parts = [_delivered(part, device) for part in result]
        return getattr(result, "_make", type(result))(parts)
    return result


@functools.cache
def placed(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, run on the device that it is given, or else on that of its operands.

    Its operands are the parameters that take tensors but no integers: sizes may lie anywhere.
    """
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    kinds = [str(function.__annotations__.get(name, "")) for name in names]
    operands = [
        (at, name)
        for at, (name, kind) in enumerate(zip(names, kinds))
        if ("Tensor" in kind or kind == "Any") and "int" not in kind and name != "out"
    ]
    choices = [(at, name) for at, name in enumerate(names) if name in ("device", "place")]

    def given(parameters: list[tuple[int, str]], args: Any, kwargs: Any) -> list[Any]:
        positional = min(len(args), code.co_argcount)
        return [args[at] if at < positional else kwargs.get(name) for at, name in parameters]

    def call(*args: Any, **kwargs: Any) -> Any:
        asked = given(choices, args, kwargs)[0] if choices else None
        if asked is not None:
            device = as_device(asked)
        else:
            arrays = list(_arrays([*given(operands, args, kwargs), *args[code.co_argcount :]]))
            device = devices.shared_by(arrays, strict=state.device is None)
            if device is None and arrays and state.device is not None:
                return function(*args, **kwargs)  # arithmetic on an outer call's numbers
            device = device or (devices.HOST if arrays else devices.current())
        result = _delivered(devices.call_on(device, function, *args, **kwargs), device)
        return result if asked is None else in_place(result, asked)

    return call


def in_place(x: Tensor, place: Any) -> Tensor:
    """`x` itself if it lies there, or else a copy through which gradients flow."""
    if isinstance(as_place(place), CUDAPinnedPlace):
        return pinned(x)
    x = x._transfer(as_device(place))
    return maps.copy(x) if is_pinned(x) else x


def is_pinned(x: Tensor) -> bool:
    storage = x._carrier()._storage
    return storage is not None and storage.page_locked


def pinned(x: Tensor) -> Tensor:
    """`x` in the host's memory, locked so that a GPU can read it at full speed."""
    device = gpu()
    if is_pinned(x) or (state.graph is not None and not state.graph.aliasing):
        return x
    result = maps.copy(transfers.transfer(x, devices.HOST))
    elements = writes.array_of(result)
    size = memory.check_allocation(elements.shape, elements.dtype)
    result._data = np.ndarray(elements.shape, elements.dtype, device.page_locked(size))
    result._data[...] = elements
    result._storage = None
    storage = result._shared()
    storage.pinned = storage.page_locked = True
    return result
