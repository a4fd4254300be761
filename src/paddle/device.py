"""Where tensors live. Oarlock runs on the CPU."""

from __future__ import annotations

from typing import Any

__all__ = [
    "CPUPlace",
    "CUDAPlace",
    "get_device",
    "is_compiled_with_cuda",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
    "set_device",
]


class Place:
    """A device."""

    def is_cpu_place(self) -> bool:
        return isinstance(self, CPUPlace)

    def is_gpu_place(self) -> bool:
        return isinstance(self, CUDAPlace)


class CPUPlace(Place):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, CPUPlace)

    def __hash__(self) -> int:
        return hash(CPUPlace)

    def __repr__(self) -> str:
        return "Place(cpu)"


class CUDAPlace(Place):
    def __init__(self, device_id: int) -> None:
        raise ValueError(f"cannot use GPU {device_id}: Oarlock runs on the CPU only")


def as_place(device: Any) -> Place:
    """The Place that a user means by a Place, a name or None."""
    if device is None or isinstance(device, CPUPlace) or str(device).lower() in ("cpu", "cpu:0"):
        return CPUPlace()
    raise ValueError(f"cannot use device {device!r}: Oarlock runs on the CPU only")


def set_device(device: str | Place) -> Place:
    """Choose the device for new tensors."""
    return as_place(device)


def get_device() -> str:
    return "cpu"


def is_compiled_with_cuda() -> bool:
    return False


def is_compiled_with_rocm() -> bool:
    return False


def is_compiled_with_xpu() -> bool:
    return False
