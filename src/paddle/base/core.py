"""The names of Paddle's native module that programs and tests use."""

from paddle.device import (
    CPUPlace,
    CUDAPlace,
    Place,
    as_place,
    is_compiled_with_cuda,
    is_compiled_with_rocm,
    is_compiled_with_xpu,
)

__all__ = [
    "CPUPlace",
    "CUDAPlace",
    "Place",
    "is_bfloat16_supported",
    "is_compiled_with_cuda",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
    "is_float16_supported",
]


def is_bfloat16_supported(place: Place) -> bool:
    """Every dtype computes on every place that exists."""
    return as_place(place).is_cpu_place()


is_float16_supported = is_bfloat16_supported


def _set_prim_all_enabled(value: bool) -> None:
    """A hint with no effect: `decompose` always works, and gradients are always primitives."""
