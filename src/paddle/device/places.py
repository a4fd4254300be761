"""Paddle's two ways to name a device: Places, and strings."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from oarlock.core import devices
from oarlock.core.errors import CaptureError, PreconditionError
from oarlock.core.state import settings, state

__all__ = [
    "CPUPlace",
    "CUDAPinnedPlace",
    "CUDAPlace",
    "CustomPlace",
    "IPUPlace",
    "XPUPinnedPlace",
    "XPUPlace",
]


def refuse(what: str) -> NoReturn:
    """Raise the error for hardware that Oarlock does not run on."""
    raise PreconditionError(f"cannot use {what}: Oarlock runs on CPUs and NVIDIA's GPUs only")


def gpu(index: int | None = None) -> Any:
    """The engine's GPU: by default the current one, or else the first that the launcher chose."""
    from oarlock.cuda import gpu

    if index is None and settings.device is not devices.HOST:
        return settings.device
    if index is None:
        index = int(os.environ.get("FLAGS_selected_gpus", "").partition(",")[0] or 0)  # noqa: SIM112
    return gpu.gpu(operator.index(index))


class Place:
    """A device. Only one that can be used can be made."""

    _label = "undefined"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and self._label == other._label

    def __hash__(self) -> int:
        return hash(self._label)

    def __repr__(self) -> str:
        return f"Place({self._label})"

    def is_cpu_place(self) -> bool:
        return isinstance(self, CPUPlace)

    def is_gpu_place(self) -> bool:
        return isinstance(self, CUDAPlace)

    def is_cuda_pinned_place(self) -> bool:
        return isinstance(self, CUDAPinnedPlace)

    def is_xpu_place(self) -> bool:
        return isinstance(self, XPUPlace)

    def is_xpu_pinned_place(self) -> bool:
        return isinstance(self, XPUPinnedPlace)

    def is_ipu_place(self) -> bool:
        return isinstance(self, IPUPlace)

    def is_custom_place(self) -> bool:
        return isinstance(self, CustomPlace)

    def _equals(self, other: Place) -> bool:
        return self == other


class CPUPlace(Place):
    _label = "cpu"


class CUDAPlace(Place):
    def __init__(self, device_id: int) -> None:
        self._index = gpu(operator.index(device_id)).index
        self._label = f"gpu:{self._index}"

    def get_device_id(self) -> int:
        return self._index

    gpu_device_id = get_device_id


class CUDAPinnedPlace(Place):
    """The host's memory, locked so that a GPU can read it at full speed."""

    _label = "gpu_pinned"

    def __init__(self) -> None:
        gpu()


class XPUPlace(Place):
    def __init__(self, dev_id: int) -> None:
        refuse(f"XPU {dev_id}")


class XPUPinnedPlace(Place):
    def __init__(self) -> None:
        refuse("memory pinned for an XPU")


class IPUPlace(Place):
    def __init__(self) -> None:
        refuse("an IPU")


class CustomPlace(Place):
    def __init__(self, device_type: str, device_id: int = 0) -> None:
        refuse(f"device '{device_type}:{device_id}'")


class Device(str):
    """A device's name, with its `type` and `index`. The device need not exist."""

    def __new__(cls, type: str | int | Place, index: int | None = None) -> Device:
        if isinstance(type, (CUDAPlace, int)):
            type = f"cuda:{type if isinstance(type, int) else type.get_device_id()}"
        elif isinstance(type, Place):
            type = "cpu"
        elif not isinstance(type, str):
            raise TypeError(f"device: needs a name, a number or a Place, got {type!r}")
        kind, _, number = type.strip().lower().partition(":")
        if kind not in ("cpu", "gpu", "cuda", "xpu"):
            raise ValueError(f"device: the type must be cpu, gpu, cuda or xpu, got {type!r}")
        number = number or str(index or 0)
        if not number.isdecimal() or index not in (None, int(number)):
            raise ValueError(f"device: needs one index from 0, got {type!r} and index={index!r}")
        return super().__new__(cls, kind if kind == "cpu" else f"{kind}:{number}")

    @property
    def type(self) -> str:
        return self.partition(":")[0]

    @property
    def index(self) -> int | None:  # type: ignore[override]
        return None if self == "cpu" else int(self.partition(":")[2])

    def __enter__(self) -> Device:
        guard = choosing(self)
        guard.__enter__()
        self.__dict__.setdefault("_guards", []).append(guard)
        return self

    def __exit__(self, *error: object) -> None:
        self.__dict__["_guards"].pop().__exit__(None, None, None)


def place_of(device: Any) -> Place:
    """The Place for one of the engine's devices."""
    return CPUPlace() if device is devices.HOST else CUDAPlace(device.index)


def as_place(device: Any) -> Place:
    """The Place that a user means by a Place, a name or a GPU's number; by None, the default."""
    if device is None:
        return place_of(settings.device)
    if isinstance(device, (CPUPlace, CUDAPlace, CUDAPinnedPlace)):
        return device
    name = f"gpu:{device}" if type(device) is int else str(device).lower()
    kind, colon, number = name.partition(":")
    if name in ("cpu", "cpu:0"):
        return CPUPlace()
    if name == "gpu_pinned":
        return CUDAPinnedPlace()
    if kind in ("gpu", "cuda") and (number.isdecimal() or not colon):
        return place_of(gpu(int(number) if colon else None))
    refuse(f"device {device!r}")


def as_device(device: Any) -> Any:
    """The engine's device for what `as_place` takes; for None, where new tensors are made now."""
    if device is None:
        return devices.current()
    place = as_place(device)
    return gpu(place.get_device_id()) if isinstance(place, CUDAPlace) else devices.HOST


def as_gpu(caller: str, device: Any) -> Any:
    """Likewise, where only a GPU will do."""
    if (found := gpu() if device is None else as_device(device)) is devices.HOST:
        raise ValueError(f"{caller}: needs a GPU, got {device!r}")
    return found


def choose(device: Any) -> Place:
    """Make `device` the default, for every thread."""
    place = as_place(device)
    chosen = as_device(place)
    if state.graph is not None and state.graph.aliasing and chosen is not settings.device:
        raise CaptureError("it changes the default device")
    settings.device = chosen
    return place


@contextmanager
def choosing(device: Any) -> Iterator[None]:
    """`choose` for a block."""
    before = settings.device, state.device
    choose(device)
    if state.graph is None:
        state.device = None
    try:
        yield
    finally:
        settings.device, state.device = before


def names_device(value: Any) -> bool:
    """Whether an argument that may be a device or a dtype is a device."""
    if isinstance(value, str):
        kind, colon, _ = value.lower().partition(":")
        return bool(colon) or kind[1:3] == "pu" or kind.startswith("cuda")
    return isinstance(value, Place)
