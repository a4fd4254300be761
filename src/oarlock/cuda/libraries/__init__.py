"""NVIDIA's libraries, as kernels of primitives. Each loads on first use.

A `routine` is planned for given sizes and runs on bare addresses. It allocates nothing and never
waits, so a CUDA graph can capture it. A `kernel` takes CuPy's arrays, and may do both.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from oarlock.cuda.libraries import attention, blas, convolution, fourier, linalg, ordering
from oarlock.cuda.libraries.routines import Operand, Routine, options

__all__ = ["KERNELS", "ROUTINES", "Operand", "Routine", "kernel", "options", "routine"]

ROUTINES: dict[str, Callable[..., Routine | None]] = {
    "matmul": blas.matmul,
    **convolution.ROUTINES,
    **attention.ROUTINES,
}
KERNELS: dict[str, Callable[..., Any]] = linalg.KERNELS | fourier.KERNELS | ordering.KERNELS


def routine(
    name: str, operands: Sequence[Operand], params: Mapping[str, Any], device: int
) -> Routine | None:
    """How a library runs this primitive on `device`, which is current. None if none does."""
    if name not in ROUTINES or any(0 in operand.shape for operand in operands):
        return None
    return ROUTINES[name](device, *operands, **params)


def kernel(name: str) -> Callable[..., Any] | None:
    """The primitive's kernel on CuPy's arrays, which returns NotImplemented for the host's cases.

    Its results may have any layout, and a wider dtype than the primitive's.
    """
    if (function := KERNELS.get(name)) is None:
        return None

    def call(*arrays: Any, **params: Any) -> Any:
        usable = all(array.size and array.dtype.char in "?bhilqBHILQfdFD" for array in arrays)
        return function(*arrays, **params) if usable else NotImplemented

    return call
