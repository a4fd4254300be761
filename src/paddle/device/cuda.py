"""The GPUs' properties, streams and memory. A device is a Place, a name or a number."""

from __future__ import annotations

from typing import Any, NamedTuple

from oarlock.core.state import settings
from paddle.device import streams
from paddle.device.build import device_count, is_available
from paddle.device.places import as_gpu, choose, gpu, place_of
from paddle.device.streams import DeviceLike, set_stream, stream_guard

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
    "is_bf16_supported",
    "is_initialized",
    "max_memory_allocated",
    "max_memory_reserved",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "reset_max_memory_allocated",
    "reset_max_memory_reserved",
    "reset_peak_memory_stats",
    "set_device",
    "set_stream",
    "stream_guard",
    "synchronize",
]


class Stream(streams.Stream):
    """A queue of work on a GPU."""

    def __init__(self, device: DeviceLike = None, priority: int | None = None) -> None:
        current = device is None or (isinstance(device, int) and device < 0)
        place = place_of(as_gpu("Stream", None if current else device))
        super().__init__(place, 2 if priority is None else priority)


class Event(streams.Event):
    """A point in a GPU's stream."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        gpu()
        super().__init__(enable_timing, blocking, interprocess)

    def record(self, stream: streams.Stream | None = None) -> None:
        super().record(stream or current_stream())


def current_stream(device: DeviceLike = None) -> streams.Stream:
    return streams.current_stream(place_of(as_gpu("current_stream", device)))


def synchronize(device: DeviceLike = None) -> None:
    """Wait for all the work on a GPU."""
    as_gpu("synchronize", device).synchronize()


def is_initialized() -> bool:
    """Whether a GPU has been used."""
    return settings.gpus


def current_device() -> int:
    return gpu().index


def set_device(device: DeviceLike) -> None:
    """Make this GPU the default device."""
    choose(place_of(as_gpu("set_device", device)))


class _Properties(NamedTuple):
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int


def get_device_properties(device: DeviceLike = None) -> _Properties:
    facts: dict[str, Any] = as_gpu("get_device_properties", device).properties
    numbers = (facts[key] for key in ("major", "minor", "totalGlobalMem", "multiProcessorCount"))
    return _Properties(facts["name"].decode(), *numbers)


def get_device_name(device: DeviceLike = None) -> str:
    return get_device_properties(device).name


def get_device_capability(device: DeviceLike = None) -> tuple[int, int]:
    properties = get_device_properties(device)
    return properties.major, properties.minor


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Whether bfloat16 works on the current GPU; without emulation, on its tensor cores."""
    return is_available() and (including_emulation or get_device_capability() >= (8, 0))


def memory_allocated(device: DeviceLike = None) -> int:
    """The bytes that tensors hold."""
    return as_gpu("memory_allocated", device).usage.allocated


def max_memory_allocated(device: DeviceLike = None) -> int:
    return as_gpu("max_memory_allocated", device).usage.most_allocated


def memory_reserved(device: DeviceLike = None) -> int:
    """The bytes that CuPy's pool holds, in use or not."""
    return as_gpu("memory_reserved", device).reserved()


def max_memory_reserved(device: DeviceLike = None) -> int:
    found = as_gpu("max_memory_reserved", device)
    return max(found.usage.most_reserved, found.reserved())


def reset_max_memory_allocated(device: DeviceLike = None) -> None:
    usage = as_gpu("reset_max_memory_allocated", device).usage
    usage.most_allocated = usage.allocated


def reset_max_memory_reserved(device: DeviceLike = None) -> None:
    found = as_gpu("reset_max_memory_reserved", device)
    found.usage.most_reserved = found.reserved()


def reset_peak_memory_stats(device: DeviceLike = None) -> None:
    reset_max_memory_allocated(device)
    reset_max_memory_reserved(device)


def mem_get_info(device: DeviceLike = None) -> tuple[int, int]:
    """The bytes that are free on the GPU, and all that it has."""
    found = as_gpu("mem_get_info", device)
    found.activate()
    return found.runtime.memGetInfo()


def empty_cache() -> None:
    """Give back the GPUs' memory that no tensor uses."""
    if settings.gpus:
        from oarlock.cuda.gpu import opened

        for found in opened():
            found.release()
