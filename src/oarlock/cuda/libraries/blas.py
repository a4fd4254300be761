"""Matrix products on cuBLAS.

CuPy's own bindings refuse to run while a CUDA graph is being captured, so these use ctypes.
"""

from __future__ import annotations

import ctypes
import functools
import itertools
import math
import threading
from collections.abc import Sequence
from ctypes import c_int, c_longlong, c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np

from oarlock.cuda.libraries import routines
from oarlock.cuda.libraries.routines import Operand, Routine, dense, options

CONSTANTS = {
    "CUBLAS_OP_N": 0,
    "CUBLAS_OP_T": 1,
    "CUBLAS_STATUS_ALLOC_FAILED": 3,
    "CUBLAS_GEMM_DEFAULT": -1,
    "CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION": 16,
    "CUBLAS_COMPUTE_32F": 68,
    "CUBLAS_COMPUTE_64F": 70,
    "CUBLAS_COMPUTE_32F_FAST_TF32": 77,
    "CUDA_R_32F": 0,
    "CUDA_R_64F": 1,
    "CUDA_R_16F": 2,
    "CUDA_C_32F": 4,
    "CUDA_C_64F": 5,
    "CUDA_R_16BF": 14,
}


def _gemm_signature(matrix: list[Any], count: list[Any]) -> list[Any]:
    sizes, factor = [c_int] * 5, c_void_p
    return [c_void_p, *sizes, factor, *matrix, *matrix, factor, *matrix, *count, c_int, c_int]


SIGNATURES = {
    "cublasCreate_v2": [c_void_p],
    "cublasSetMathMode": [c_void_p, c_int],
    "cublasSetStream_v2": [c_void_p, c_void_p],
    "cublasSetWorkspace_v2": [c_void_p, c_void_p, c_size_t],
    "cublasGemmEx": _gemm_signature([c_void_p, c_int, c_int], []),
    "cublasGemmStridedBatchedEx": _gemm_signature([c_void_p, c_int, c_int, c_longlong], [c_int]),
}

# The elements' type, that of the sums, and NumPy's for alpha and beta.
_TYPES = {
    "float16": ("CUDA_R_16F", "CUBLAS_COMPUTE_32F", "float32"),
    "bfloat16": ("CUDA_R_16BF", "CUBLAS_COMPUTE_32F", "float32"),
    "float32": ("CUDA_R_32F", "CUBLAS_COMPUTE_32F", "float32"),
    "float64": ("CUDA_R_64F", "CUBLAS_COMPUTE_64F", "float64"),
    "complex64": ("CUDA_C_32F", "CUBLAS_COMPUTE_32F", "complex64"),
    "complex128": ("CUDA_C_64F", "CUBLAS_COMPUTE_64F", "complex128"),
}
_FACTORS = {name: np.array([1, 0], name) for *_, name in _TYPES.values()}
_LARGEST = 2**31 - 1  # cuBLAS counts in C's int
_FEW_CALLS, _MOST_CALLS = 4, 1024
_LARGE_WORK = 1 << 27  # multiplications, from which a product gets the workspace that Hopper likes


@functools.cache
def _library() -> Any:
    try:
        library = routines.load("cublas")
    except (ImportError, OSError, RuntimeError) as error:
        return routines.warn("cuBLAS does not load", error)
    for name, types in SIGNATURES.items():
        function = getattr(library, name)
        function.argtypes, function.errcheck = types, functools.partial(_check, name)
    return library


def _check(name: str, status: int, *_: Any) -> int:
    if status == CONSTANTS["CUBLAS_STATUS_ALLOC_FAILED"]:
        raise MemoryError(f"matmul: {name} ran out of device memory")
    if status:
        raise RuntimeError(f"matmul: {name} failed with status {status}")
    return status


class _Handle:
    """Threads share it under `lock`, since each call brings its own stream and workspace."""

    def __init__(self, device: int) -> None:
        import cupy

        self.lock, self.pointer, self.stream = threading.Lock(), c_void_p(), 0
        self.has_bfloat16 = int(cupy.cuda.Device(device).compute_capability) >= 80
        _library().cublasCreate_v2(ctypes.byref(self.pointer))
        mode = CONSTANTS["CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION"]
        _library().cublasSetMathMode(self.pointer, mode)


_handle = functools.cache(_Handle)


class _Axis(NamedTuple):
    """An extent, and the strides of the two operands and of the result along it."""

    size: int
    a: int
    b: int
    c: int


def _as_matrix(rows: int, columns: int, down: int, across: int) -> tuple[int, int] | None:
    """The operation and the leading dimension with which cuBLAS reads its transpose."""
    if (across == 1 or columns == 1) and (rows == 1 or columns <= down <= _LARGEST):
        return CONSTANTS["CUBLAS_OP_N"], down if rows > 1 else columns
    if (down == 1 or rows == 1) and (columns == 1 or rows <= across <= _LARGEST):
        return CONSTANTS["CUBLAS_OP_T"], across if columns > 1 else rows
    return None


def _is_readable(x: Operand) -> bool:
    if x.strides is None or min(x.strides) < 0:
        return False
    (rows, columns), (down, across) = x.shape[-2:], x.strides[-2:]
    return _as_matrix(rows, columns, down, across) is not None


class _Layout(NamedTuple):
    """One call covers `batch`, and there is a call for each point of `loops`."""

    rows: int
    a: tuple[int, int]
    b: tuple[int, int]
    batch: _Axis
    loops: list[_Axis]

    @property
    def calls(self) -> int:
        return math.prod(axis.size for axis in self.loops)


def _layout(a: Operand, b: Operand, shape: Sequence[int], copied: Sequence[bool]) -> _Layout:
    def spread(x: Operand, copy: bool) -> list[int]:
        steps = dense(x.shape, range(len(x.shape))) if copy else x.strides or ()
        own = [step if size > 1 else 0 for size, step in zip(x.shape, steps)]
        return [0] * (len(shape) - len(own)) + own

    left, right = spread(a, copied[0]), spread(b, copied[1])
    axes: list[_Axis] = []
    for size, *steps in zip(shape[:-2], left, right, dense(shape, range(len(shape)))):
        if axes and size > 1 and [*axes[-1][1:]] == [step * size for step in steps]:
            axes.append(_Axis(size * axes.pop().size, *steps))
        elif size > 1:
            axes.append(_Axis(size, *steps))
    (rows, depth), columns, (down, across) = a.shape[-2:], shape[-1], left[-2:]
    first = _as_matrix(rows, depth, down, across)
    if axes and not axes[-1].b and (rows == 1 or axes[-1].a == rows * down):  # more rows, then
        total = rows * axes[-1].size
        taller = _as_matrix(total, depth, axes[-1].a // rows, across)
        if taller and total <= _LARGEST:
            rows, first, axes = total, taller, axes[:-1]
    second = _as_matrix(depth, columns, right[-2], right[-1])
    assert first and second
    *loops, batch = sorted(axes) or [_Axis(1, 0, 0, 0)]
    return _Layout(rows, first, second, batch, loops)


def matmul(device: int, a: Operand, b: Operand) -> Routine | None:
    """cuBLAS reads by columns, so it is asked for the transposed product."""
    dtype, depth, columns = a.dtype, a.shape[-1], b.shape[-1]
    shape = (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], columns)
    if dtype.name not in _TYPES or max(depth, *shape) > _LARGEST or _library() is None:
        return None
    handle = _handle(device)
    if dtype.name == "bfloat16" and not handle.has_bfloat16:
        return None
    needed = [not _is_readable(x) for x in (a, b)]
    choices = itertools.product(*[[True] if must else [False, True] for must in needed])
    layouts = {copied: _layout(a, b, shape, copied) for copied in choices}
    copied = min(layouts, key=lambda key: (max(layouts[key].calls, _FEW_CALLS), sum(key)))
    layout = layouts[copied]
    if layout.calls > _MOST_CALLS or layout.batch.size > _LARGEST:
        return None
    element, sums, scalar = _TYPES[dtype.name]
    if dtype.name == "float32" and options().cublas_tf32:
        sums = "CUBLAS_COMPUTE_32F_FAST_TF32"
    workspace = 32 << 20 if math.prod(shape) * depth >= _LARGE_WORK else 1 << 20
    library, batch, kind = _library(), layout.batch, CONSTANTS[element]
    one = _FACTORS[scalar].ctypes.data
    zero = one + _FACTORS[scalar].itemsize
    head = (handle.pointer, layout.b[0], layout.a[0], columns, layout.rows, depth, one)
    # What follows each address, up to the next.
    of_b, of_a, of_c = [kind, layout.b[1]], [kind, layout.a[1]], [kind, columns]
    gemm = library.cublasGemmEx
    if batch.size > 1:
        gemm = library.cublasGemmStridedBatchedEx
        of_b, of_a, of_c = [*of_b, batch.b], [*of_a, batch.a], [*of_c, batch.c, batch.size]
    of_a.append(zero)
    of_c += CONSTANTS[sums], CONSTANTS["CUBLAS_GEMM_DEFAULT"]
    offsets = [
        [
            sum(i * axis[k] for i, axis in zip(point, layout.loops)) * dtype.itemsize
            for k in (1, 2, 3)
        ]
        for point in itertools.product(*[range(axis.size) for axis in layout.loops])
    ]

    def run(addresses: Sequence[int], scratch: int, stream: int) -> None:
        x, y, z = addresses
        with handle.lock:
            if stream != handle.stream:
                library.cublasSetStream_v2(handle.pointer, stream)
                handle.stream = stream
            library.cublasSetWorkspace_v2(handle.pointer, scratch, workspace)
            for i, j, k in offsets:
                gemm(*head, y + j, *of_b, x + i, *of_a, z + k, *of_c)

    copies = [tuple(range(len(x.shape))) if copy else None for x, copy in zip((a, b), copied)]
    return Routine(copies, [tuple(range(len(shape)))], workspace, run)
