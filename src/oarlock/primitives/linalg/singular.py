"""The singular value decomposition."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.linalg import batches
from oarlock.primitives.linalg.matrices import (
    Type,
    as_row,
    is_tracked,
    or_zeros,
    over,
    real_type,
    shorter_side,
    thin,
)
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.views import matrix_transpose


def svd_type(x: Any, full: bool = False) -> list[Type]:
    count = shorter_side(x.shape)
    *batch, rows, columns = x.shape
    return [
        ((*batch, rows, rows if full else count), x.dtype),
        ((*batch, count), real_type(x)),
        ((*batch, columns if full else count, columns), x.dtype),
    ]


def _svd_finite(x: np.ndarray, full: bool, vectors: bool) -> Any:
    if batches.keeps_precision(x):
        one = batches.scipy_linalg().svd
        return batches.each(lambda matrix: one(matrix, full, vectors, check_finite=False), x)
    return np.linalg.svd(x, full) if vectors else np.linalg.svdvals(x)


def svd_arrays(x: np.ndarray, full: bool = False, vectors: bool = True) -> Any:
    return batches.on_finite(_svd_finite, x, full, vectors)


def _svd_rule(g: Any, out: Any, full: bool) -> list[Tensor]:
    u, s, v = out[0], out[1], adjoint(out[2])
    gu, gs, gv = or_zeros(g, out)
    gv, count = adjoint(gv), s._shape[-1]
    if full:
        (u, gu), (v, gv) = thin(u, gu, count), thin(v, gv, count)
    row, gs = as_row(s, u), as_row(gs, u)
    result = matmul(u * gs, adjoint(v))
    if g[0] is None and g[2] is None:
        return [result]
    left, right, column = matmul(adjoint(u), gu), matmul(adjoint(v), gv), matrix_transpose(row)
    a, b = left - adjoint(left), right - adjoint(right)
    turn = (over(a + b, row - column) + over(a - b, row + column)) * 0.5
    result += matmul(matmul(u, turn) + over(gu - matmul(u, left), row), adjoint(v))
    return [result + matmul(u, adjoint(over(gv - matmul(v, right), row)))]


svd = Primitive("svd", svd_arrays, svd_type, vjp=_svd_rule)
"""U, S and the adjoint of V. `full` says whether U and V are square."""

_svdvals = Primitive("svdvals", lambda x: svd_arrays(x, vectors=False), lambda x: svd_type(x)[1])


def svdvals(x: Tensor) -> Tensor:
    """The vectors are computed only if a gradient may need them."""
    return svd(x, full=False)[1] if is_tracked(x) else _svdvals(x)
