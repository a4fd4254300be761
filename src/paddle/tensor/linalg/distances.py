"""Distances between rows. The gradient of a distance of zero is zero."""

from __future__ import annotations

import math

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, indexing, maps, views
from oarlock.primitives.linalg import distances
from paddle._operator import export, operator
from paddle.tensor.linalg._norm import as_order, p_norm
from paddle.tensor.linalg._operands import wide

# For each compute_mode, the length of rows from which a matrix product is used.
_PRODUCT_FROM = {
    "use_mm_for_euclid_dist_if_necessary": 32,
    "use_mm_for_euclid_dist": 0,
    "donot_use_mm_for_euclid_dist": math.inf,
}
_AUTOMATIC = "use_mm_for_euclid_dist_if_necessary"


@fused
def _subtracted(x: Tensor, columns: Tensor, p: float) -> Tensor:
    """The second operand is transposed, so that the kernel's vectors run across its rows."""
    *batch, length, count = columns._shape
    differences = views.reshape(x, (*x._shape, 1)) - views.reshape(
        columns, (*batch, 1, length, count)
    )
    result = p_norm(differences, p, (differences.ndim - 2,))
    return views.reshape(result, (*result._shape[:-2], count))


def _transposed(x: Tensor) -> Tensor:
    return maps.copy(views.matrix_transpose(x))


def _same_length(a: int, b: int) -> int:
    if a != b:
        raise AssertedError(f"the rows must be equally long, got {a} and {b} elements")
    return a


def _distances(x: Tensor, y: Tensor, p: float, mode: str) -> Tensor:
    dtype = dtypes.real_of(maps.floating(x).dtype)
    x, y = wide(x), wide(y)
    length = sizes.deferred(_same_length, x._shape[-1], y._shape[-1])
    x, y = (views.reshape(t, (*t._shape[:-1], length)) for t in (x, y))
    if p == 2 and x.dtype.is_complex:
        x, y = (views.concat([arithmetic.real(t), arithmetic.imag(t)], t.ndim - 1) for t in (x, y))
    if p == 2 and sizes.is_known(length) and length >= _PRODUCT_FROM[mode]:
        return maps.cast(distances.euclidean(x, y), dtype)
    return maps.cast(_subtracted(x, _transposed(y), p), dtype)


@operator(static_kinds="fc")
def cdist(
    x: Tensor, y: Tensor, p: float = 2.0, compute_mode: str = _AUTOMATIC, name: str | None = None
) -> Tensor:
    """The p-norm of each row of `x` minus each row of `y`. Leading axes broadcast.

    `compute_mode` says whether p = 2 goes by a matrix product. Close rows keep their digits either
    way, and equal rows are at distance 0.
    """
    if compute_mode not in _PRODUCT_FROM:
        raise ValueError(f"compute_mode must be one of {[*_PRODUCT_FROM]}, got {compute_mode!r}")
    if as_order(p) < 0:
        raise AssertedError(f"p must not be negative, got {p}")
    return _distances(*maps.promote(x, y), float(p), compute_mode)


@operator(method=False, static_kinds="fc")
def pdist(x: Tensor, p: float = 2.0, name: str | None = None) -> Tensor:
    """The part of `cdist(x, x, p)` above the diagonal, row by row."""
    if x.ndim != 2:
        raise AssertedError(f"needs one matrix, got shape {list(x._shape)}")
    square = _distances(x, x, as_order(p), _AUTOMATIC)
    return indexing.take(views.flatten(square), distances.above_diagonal(size=x._shape[0]))


export(globals())
