"""Where tensors live: on the CPU or on a GPU. Calling this module makes a `Device`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import overload

from oarlock.core.state import settings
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
    is_bf16_supported,
    max_memory_allocated,
    max_memory_reserved,
    memory_allocated,
    memory_reserved,
    reset_max_memory_allocated,
    reset_max_memory_reserved,
    reset_peak_memory_stats,
)
from paddle.device.places import *
from paddle.device.places import Device, Place, as_place, choose, choosing
from paddle.device.streams import (
    Event,
    Stream,
    current_stream,
    set_stream,
    stream_guard,
    synchronize,
)


def set_device(device: str | int | Place) -> Place:
    """Choose the device for new tensors. At first it is the CPU, or what OARLOCK_DEVICE names."""
    return choose(device)


def set_default_device(device: str | Place | None) -> None:
    choose("cpu" if device is None else device)


@overload
def get_device(input: None = None) -> str: ...
@overload
def get_device(input: Tensor) -> int: ...
def get_device(input: Tensor | None = None) -> str | int:
    """The name of the device for new tensors; for a tensor, its device's number, -1 for the CPU."""
    return str(settings.device) if input is None else input.get_device()


def get_default_device() -> Device:
    return Device(as_place(None))


def get_device_module(device: str | Place | None = None) -> ModuleType:
    """The module with the streams and events of a device."""
    if Device(device or as_place(None)).type in ("gpu", "cuda"):
        return cuda
    as_place(device)
    return sys.modules[__name__]


@contextmanager
def device_guard(device: str | Place) -> Iterator[None]:
    """Choose the device for new tensors, for a block."""
    with choosing(device):
        yield


class _Module(ModuleType):
    def __call__(self, type: str | int | Place, index: int | None = None) -> Device:
        return Device(type, index)


sys.modules[__name__].__class__ = _Module
if _asked := os.environ.get("OARLOCK_DEVICE"):
    choose(_asked)
