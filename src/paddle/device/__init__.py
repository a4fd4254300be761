"""Where tensors live. Oarlock runs on the CPU. Calling this module makes a `Device`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import overload

from oarlock.core.tensor import Tensor
from paddle.device import cuda
from paddle.device.build import *
from paddle.device.build import (
    device_count,
    get_all_custom_device_type,
    get_all_device_type,
    get_available_custom_device,
    get_available_device,
    is_available,
)
from paddle.device.cuda import (
    empty_cache,
    get_device_capability,
    get_device_name,
    get_device_properties,
    max_memory_allocated,
    max_memory_reserved,
    memory_allocated,
    memory_reserved,
    reset_max_memory_allocated,
    reset_max_memory_reserved,
)
from paddle.device.places import *
from paddle.device.places import Device, Place, as_place
from paddle.device.streams import (
    Event,
    Stream,
    current_stream,
    set_stream,
    stream_guard,
    synchronize,
)


def set_device(device: str | Place) -> Place:
    """Choose the device for new tensors."""
    return as_place(device)


def set_default_device(device: str | Place | None) -> None:
    as_place(device)


@overload
def get_device(input: None = None) -> str: ...
@overload
def get_device(input: Tensor) -> int: ...
def get_device(input: Tensor | None = None) -> str | int:
    """The name of the device for new tensors; for a tensor, its device's number, -1 for the CPU."""
    return "cpu" if input is None else input.get_device()


def get_default_device() -> Device:
    return Device("cpu")


def get_device_module(device: str | Place | None = None) -> ModuleType:
    """The module with the streams and events of a device."""
    if Device(device or "cpu").type in ("gpu", "cuda"):
        return cuda
    as_place(device)
    return sys.modules[__name__]


@contextmanager
def device_guard(device: str | Place) -> Iterator[None]:
    """Choose the device for new tensors, for a block."""
    as_place(device)
    yield


class _Module(ModuleType):
    def __call__(self, type: str | int | Place, index: int | None = None) -> Device:
        return Device(type, index)


sys.modules[__name__].__class__ = _Module
