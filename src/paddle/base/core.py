"""The names of Paddle's native module that programs and tests use."""

from oarlock.core.state import settings
from oarlock.core.system import MOST_THREADS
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
    "set_num_threads",
]


def is_bfloat16_supported(place: Place) -> bool:
    """Every dtype computes on every place that exists."""
    return as_place(place).is_cpu_place()


is_float16_supported = is_bfloat16_supported


def set_num_threads(count: int) -> None:
    """How many threads compiled kernels run on from now on."""
    if not (isinstance(count, int) and 1 <= count <= MOST_THREADS):
        raise ValueError(f"set_num_threads: needs 1 to {MOST_THREADS} threads, got {count!r}")
    settings.threads = count


def _set_prim_all_enabled(value: bool) -> None:
    """A hint with no effect: `decompose` always works, and gradients are always primitives."""
