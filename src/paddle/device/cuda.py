"""CUDA, as a build without it answers: there are no devices, and using one is an error."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from paddle.device.build import device_count, is_available
from paddle.device.places import refuse

__all__ = [
    "Event",
    "Stream",
    "current_device",
    "current_stream",
    "device_count",
    "empty_cache",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "is_available",
    "is_initialized",
    "max_memory_allocated",
    "max_memory_reserved",
    "memory_allocated",
    "memory_reserved",
    "reset_max_memory_allocated",
    "reset_max_memory_reserved",
    "stream_guard",
    "synchronize",
]


def is_initialized() -> bool:
    return False


def empty_cache() -> None:
    """Free the GPU memory that no tensor uses, of which there is none."""


def _needs_gpu(name: str) -> Callable[..., Any]:
    def refused(*args: Any, **kwargs: Any) -> NoReturn:
        """Raises an error, since it needs a GPU."""
        refuse(f"{name}, which is for GPUs")

    refused.__name__ = refused.__qualname__ = name
    return refused


class Stream:
    __init__ = _needs_gpu("cuda.Stream")


class Event:
    __init__ = _needs_gpu("cuda.Event")


current_device = _needs_gpu("current_device")
current_stream = _needs_gpu("current_stream")
get_device_capability = _needs_gpu("get_device_capability")
get_device_name = _needs_gpu("get_device_name")
get_device_properties = _needs_gpu("get_device_properties")
max_memory_allocated = _needs_gpu("max_memory_allocated")
max_memory_reserved = _needs_gpu("max_memory_reserved")
memory_allocated = _needs_gpu("memory_allocated")
memory_reserved = _needs_gpu("memory_reserved")
reset_max_memory_allocated = _needs_gpu("reset_max_memory_allocated")
reset_max_memory_reserved = _needs_gpu("reset_max_memory_reserved")
stream_guard = _needs_gpu("stream_guard")
synchronize = _needs_gpu("synchronize")
