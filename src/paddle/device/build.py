"""Which devices can be used. The lists and counts are those of usable GPUs."""

from __future__ import annotations

from collections.abc import Callable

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


def device_count() -> int:
    from oarlock.cuda.gpu import survey

    return survey()[0]


def is_available() -> bool:
    """Whether there is a GPU that can be used."""
    return device_count() > 0


def is_compiled_with_cuda() -> bool:
    """True only where a GPU can be used."""
    return is_available()


def _lacking(name: str) -> Callable[[], bool]:
    def question() -> bool:
        """It is no part of Oarlock."""
        return False

    question.__name__ = question.__qualname__ = f"is_compiled_with_{name}"
    return question


is_compiled_with_cinn, is_compiled_with_distribute = _lacking("cinn"), _lacking("distribute")
is_compiled_with_ipu, is_compiled_with_rocm = _lacking("ipu"), _lacking("rocm")
is_compiled_with_xpu = _lacking("xpu")


def is_compiled_with_custom_device(device_type: str) -> bool:
    return device_type in get_all_custom_device_type()


def get_cudnn_version() -> int | None:
    """None without a usable GPU, or without cuDNN."""
    if not is_available():
        return None
    from oarlock.cuda.libraries import dnn

    return dnn.version()


def get_available_device() -> list[str]:
    return [f"gpu:{index}" for index in range(device_count())]


def get_all_device_type() -> list[str]:
    return ["gpu"] if is_available() else []


def get_all_custom_device_type() -> list[str]:
    return []


get_available_custom_device = get_all_custom_device_type
