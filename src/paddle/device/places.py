"""Paddle's two ways to name a device: Places, and strings."""

from __future__ import annotations

from typing import Any, NoReturn

from oarlock.core.errors import PreconditionError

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
    """Raise the error for hardware other than the CPU."""
    raise PreconditionError(f"cannot use {what}: Oarlock runs on the CPU only")


class Place:
    """A device. Only a CPUPlace can be made."""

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
    def __eq__(self, other: object) -> bool:
        return isinstance(other, CPUPlace)

    def __hash__(self) -> int:
        return hash(CPUPlace)

    def __repr__(self) -> str:
        return "Place(cpu)"


class CUDAPlace(Place):
    def __init__(self, device_id: int) -> None:
        refuse(f"GPU {device_id}")


class CUDAPinnedPlace(Place):
    def __init__(self) -> None:
        refuse("memory pinned for a GPU")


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

    __slots__ = ()

    def __new__(cls, type: str | int | Place, index: int | None = None) -> Device:
        if isinstance(type, (Place, int)):
            type = "cpu" if isinstance(type, Place) else f"cuda:{type}"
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
        as_place(self)
        return self

    def __exit__(self, *error: object) -> None:
        """The CPU was the device before, too."""


def as_place(device: Any) -> Place:
    """The Place that a user means by a Place, a name or None."""
    if device is None or isinstance(device, CPUPlace) or str(device).lower() in ("cpu", "cpu:0"):
        return CPUPlace()
    refuse(f"device {device!r}")


def names_device(value: Any) -> bool:
    """Whether an argument that may be a device or a dtype is a device."""
    if isinstance(value, str):
        kind, colon, _ = value.lower().partition(":")
        return bool(colon) or kind[1:3] == "pu" or kind.startswith("cuda")
    return isinstance(value, Place)
