"""The matrix product."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import memory, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.maps import conj
from oarlock.primitives.views import matrix_transpose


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


def _matmul_kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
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
