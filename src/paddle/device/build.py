"""Which devices this build can use. The lists count accelerators, and so are empty."""

from __future__ import annotations

__all__ = [
    "get_cudnn_version",
    "is_compiled_with_cinn",
    "is_compiled_with_cuda",
    "is_compiled_with_custom_device",
    "is_compiled_with_distribute",
    "is_compiled_with_ipu",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
]


def is_compiled_with_cuda() -> bool:
    return False


def is_compiled_with_rocm() -> bool:
    return False


def is_compiled_with_xpu() -> bool:
    return False


def is_compiled_with_ipu() -> bool:
    return False


def is_compiled_with_cinn() -> bool:
    return False


def is_compiled_with_distribute() -> bool:
    return False


def is_compiled_with_custom_device(device_type: str) -> bool:
    return device_type in get_all_custom_device_type()


def get_cudnn_version() -> int | None:
    return None


def device_count() -> int:
    return len(get_available_device())


def is_available() -> bool:
    """Whether there is an accelerator."""
    return device_count() > 0


def get_available_device() -> list[str]:
    return []


get_all_device_type = get_all_custom_device_type = get_available_device
get_available_custom_device = get_available_device
