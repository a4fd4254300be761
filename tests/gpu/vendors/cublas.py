"""cuBLAS's C functions on NumPy, from its manual: matrices lie by columns.

They are real function pointers, so arguments pass through ctypes as they would to the library.
"""

import ctypes
import itertools
import traceback
from types import SimpleNamespace

import ml_dtypes
import numpy as np

from gpu.vendors.memory import array_at, enqueue

CONSTANTS = {
    "CUBLAS_STATUS_SUCCESS": 0,
    "CUBLAS_STATUS_INVALID_VALUE": 7,
    "CUBLAS_OP_N": 0,
    "CUBLAS_OP_T": 1,
    "CUBLAS_GEMM_DEFAULT": -1,
    "CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION": 16,
    "CUDA_R_16F": 2,
    "CUDA_R_16BF": 14,
    "CUDA_R_32F": 0,
    "CUDA_R_64F": 1,
    "CUDA_C_32F": 4,
    "CUDA_C_64F": 5,
    "CUBLAS_COMPUTE_32F": 68,
    "CUBLAS_COMPUTE_32F_FAST_TF32": 77,
    "CUBLAS_COMPUTE_64F": 70,
}
C = SimpleNamespace(**CONSTANTS)

# By the type of the sums and that of the elements: NumPy's for the elements, and for alpha.
_SUPPORTED = {
    (C.CUBLAS_COMPUTE_32F, C.CUDA_R_16F): (np.float16, np.float32),
    (C.CUBLAS_COMPUTE_32F, C.CUDA_R_16BF): (ml_dtypes.bfloat16, np.float32),
    (C.CUBLAS_COMPUTE_32F, C.CUDA_R_32F): (np.float32, np.float32),
    (C.CUBLAS_COMPUTE_32F, C.CUDA_C_32F): (np.complex64, np.complex64),
    (C.CUBLAS_COMPUTE_32F_FAST_TF32, C.CUDA_R_32F): (np.float32, np.float32),
    (C.CUBLAS_COMPUTE_64F, C.CUDA_R_64F): (np.float64, np.float64),
    (C.CUBLAS_COMPUTE_64F, C.CUDA_C_64F): (np.complex128, np.complex128),
}
_LETTERS = {"p": ctypes.c_void_p, "i": ctypes.c_int, "l": ctypes.c_longlong, "z": ctypes.c_size_t}

library = SimpleNamespace()
calls = []
"""(m, n, k, batch count) of each product."""
_handles = {}
_numbers = itertools.count(0x7F00_0000_0000, 64)


def _exported(letters):
    def export(function):
        def call(*arguments):
            try:
                function(*arguments)
            except Exception:
                traceback.print_exc()
                return C.CUBLAS_STATUS_INVALID_VALUE
            return C.CUBLAS_STATUS_SUCCESS

        function.types = [_LETTERS[letter] for letter in letters.replace(" ", "")]
        setattr(library, function.__name__, ctypes.CFUNCTYPE(ctypes.c_int, *function.types)(call))
        return function

    return export


def as_tf32(x):
    return (np.array(x).view(np.uint32) & 0xFFFFE000).view(np.float32)


@_exported("p")
def cublasCreate_v2(handle):
    number = ctypes.c_void_p.from_address(handle).value = next(_numbers)
    _handles[number] = SimpleNamespace(stream=0, workspace=None, mode=0)


@_exported("pi")
def cublasSetMathMode(handle, mode):
    _handles[handle].mode = mode


@_exported("pp")
def cublasSetStream_v2(handle, streamId):
    _handles[handle].stream, _handles[handle].workspace = streamId or 0, None


@_exported("ppz")
def cublasSetWorkspace_v2(handle, workspace, workspaceSizeInBytes):
    assert workspace % 256 == 0 and workspaceSizeInBytes >= 16384
    _handles[handle].workspace = array_at(workspace, [workspaceSizeInBytes], [1], np.uint8)


@_exported("p ii iii p pii pii p pii ii")
def cublasGemmEx(
    handle, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, Ctype, ldc,
    computeType, algo,
):  # fmt: skip
    matrices = (A, Atype, lda, 0, B, Btype, ldb, 0, beta, C, Ctype, ldc, 0)
    cublasGemmStridedBatchedEx(
        handle, transa, transb, m, n, k, alpha, *matrices, 1, computeType, algo
    )


@_exported("p ii iii p piil piil p piil i ii")
def cublasGemmStridedBatchedEx(
    handle, transa, transb, m, n, k, alpha, A, Atype, lda, strideA, B, Btype, ldb, strideB, beta,
    C, Ctype, ldc, strideC, batchCount, computeType, algo,
):  # fmt: skip
    state, (element, scalar) = _handles[handle], _SUPPORTED[computeType, Atype]
    assert Atype == Btype == Ctype and algo == CONSTANTS["CUBLAS_GEMM_DEFAULT"]
    assert state.mode == CONSTANTS["CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION"]
    assert state.workspace is not None, "under capture, cuBLAS would allocate its own"
    assert min(m, n, k, batchCount) >= 0 and (batchCount == 1 or strideC >= ldc * n)

    def matrix(address, operation, rows, columns, lead, stride):
        if operation == CONSTANTS["CUBLAS_OP_T"]:
            return matrix(address, 0, columns, rows, lead, stride).swapaxes(1, 2)
        assert operation == CONSTANTS["CUBLAS_OP_N"] and lead >= max(1, rows) and stride >= 0
        return array_at(address, [batchCount, rows, columns], [stride, 1, lead], element)

    a, b = matrix(A, transa, m, k, lda, strideA), matrix(B, transb, k, n, ldb, strideB)
    c, scratch = matrix(C, 0, m, n, ldc, strideC), state.workspace
    size = np.dtype(scalar).itemsize
    alpha, beta = (np.frombuffer(ctypes.string_at(at, size), scalar)[0] for at in (alpha, beta))
    rounded = as_tf32 if computeType == CONSTANTS["CUBLAS_COMPUTE_32F_FAST_TF32"] else np.asarray
    calls.append((m, n, k, batchCount))

    def work():
        scratch[:4096] = scratch[-4096:] = 0xFF
        product = alpha * (rounded(a.astype(scalar)) @ rounded(b.astype(scalar)))
        c[...] = product + beta * c.astype(scalar) if beta else product

    enqueue(state.stream, work)
