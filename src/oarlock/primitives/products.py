"""The matrix product."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

from oarlock.core import memory, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.maps import conj
from oarlock.primitives.views import matrix_transpose

_BLAS_FROM = 16  # the shortest side of an integer product that repays converting to floats


def check_one_dtype(*tensors: Tensor) -> None:
    if any(x.dtype is not tensors[0].dtype for x in tensors):
        labels = ", ".join(x.dtype.label for x in tensors)
        raise ValueError(f"the tensors must have one dtype, got {labels}")


def estimated(size: Any) -> int:
    """A size for choosing the order of products, in which an unknown one counts as a batch."""
    return size if sizes.is_known(size) else 64


def _matmul_type(x: Any, y: Any) -> tuple[Shape, np.dtype]:
    a, b = x.shape, y.shape
    if sizes.differ(a[-1], b[-2]):
        raise ValueError(
            f"cannot multiply shapes {list(a)} and {list(b)}: {a[-1]} columns against {b[-2]} rows"
        )
    if x.dtype != y.dtype:
        raise ValueError(f"the tensors must have one dtype, got {x.dtype} and {y.dtype}")
    batch = sizes.broadcast(a[:-2], b[:-2]) if len(a) + len(b) > 4 else ()
    return (*batch, a[-2], b[-1]), x.dtype


def _for_blas(x: np.ndarray) -> np.ndarray:
    """NumPy falls back on a plain loop for matrices that BLAS cannot read."""
    low = min(x.strides[-2:])
    return x if low == x.itemsize or x.flags.c_contiguous else memory.copy(x)


def _digits(x: np.ndarray, bits: int) -> list[np.ndarray]:
    """Integers in base 2 ** `bits`, as floats, lowest first. Only the last digit has a sign."""
    digits = []
    for _ in range((max(int(x.max()), -int(x.min())).bit_length() - 1) // bits):
        x = x.astype(np.int64, copy=False)
        digits.append(x & (1 << bits) - 1)
        x = x >> bits
    return [digit.astype(np.float64) for digit in (*digits, x)]


def _integer_product(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Exact modulo 2 ** 64: BLAS multiplies digits that are too short for float64 to round."""
    bits = (53 - x.shape[-1].bit_length()) // 2
    pairs = itertools.product(enumerate(_digits(x, bits)), enumerate(_digits(y, bits)))
    terms = (
        _matmul_kernel(a, b).astype(np.int64) << (i + j) * bits
        for (i, a), (j, b) in pairs
        if (i + j) * bits < 8 * x.itemsize
    )
    return functools.reduce(np.add, terms)


def _matmul_kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if x.dtype.kind in "bui" and min(*x.shape[-2:], y.shape[-1]) >= _BLAS_FROM and x.size * y.size:
        return _integer_product(x, y)
    return np.matmul(_for_blas(x), _for_blas(y), out=memory.empty(*_matmul_type(x, y)))


def adjoint(x: Tensor) -> Tensor:
    """The conjugate transpose of the last two axes."""
    return conj(matrix_transpose(x))


matmul: Primitive = Primitive(
    "matmul",
    _matmul_kernel,
    _matmul_type,
    grads=[lambda g, y: matmul(g, adjoint(y)), lambda g, x: matmul(adjoint(x), g)],
    role="product",
    widen=True,
)
"""Both operands have at least two axes; the leading ones broadcast."""
