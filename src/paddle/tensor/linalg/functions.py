"""Functions of the matrices in the last two axes: determinant, rank, condition, power, exp."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, products, reductions, views
from oarlock.primitives.linalg import (
    determinants,
    exponential,
    matrices,
    singular,
    spectra,
    systems,
)
from paddle._arguments import as_ints, as_operand
from paddle._operator import export, operator
from paddle.tensor.linalg._operands import check_inexact, rounded, wide
from paddle.tensor.linalg.norms import matrix_norm, vector_norm


@operator(method=False, static_kinds="fc")
def det(x: Tensor, name: str | None = None) -> Tensor:
    """The determinant. Its first two derivatives hold at singular matrices too."""
    return rounded(determinants.det(wide(x)), x)


@operator(static_kinds="fc")
def slogdet(x: Tensor, name: str | None = None) -> Tensor:
    """The determinant's sign and the logarithm of its size, stacked along a new first axis."""
    sign, log = determinants.slogdet(wide(x))
    parts = [views.basic_index(maps.cast(part, sign.dtype), (None,)) for part in (sign, log)]
    return rounded(views.concat(parts, 0), x)


@operator(static_kinds="fc")
def cond(x: Tensor, p: float | str | None = None, name: str | None = None) -> Tensor:
    """The `matrix_norm` of `x` times that of its inverse.

    With `p` 2, the default, or -2 it is a ratio of singular values, and `x` may be any matrix.
    """
    if p is None or p in (2, -2):
        values = singular.svdvals(wide(x))
        largest, smallest = (vector_norm(values, end, -1) for end in (math.inf, -math.inf))
        empty = creation.constant(values._shape[-1], dtypes.int64) == 0
        top, bottom = (smallest, largest) if p == -2 else (largest, smallest)
        return rounded(top / arithmetic.where(empty, 1, bottom), x)
    matrix = wide(x)
    return rounded(matrix_norm(matrix, p) * matrix_norm(systems.inverse(matrix), p), x)


def _rank_tolerance(shape: sizes.Shape, dtype: np.dtype) -> float:
    return max(shape) * float(np.finfo(dtype).eps)


@operator(method=False, static_kinds="fc")
def matrix_rank(
    x: Tensor,
    tol: float | Tensor | None = None,
    hermitian: bool = False,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The count of singular values above `tol`, or above `atol` and `rtol` times the largest.

    `rtol` is by default the longer side times the dtype's precision, and 0 where `atol` is
    positive. Tolerances broadcast with the batch. `hermitian` reads only the lower triangle.
    """
    if tol is not None and not (atol is None and rtol is None):
        raise ValueError("give either tol, or atol and rtol")
    matrix = wide(views.stop_gradient(x))
    values = (
        arithmetic.absolute(spectra.eigvalsh(matrix, False))
        if hermitian
        else singular.svdvals(matrix)
    )
    if tol is None:
        floor = as_operand(0 if atol is None else atol, values.dtype)
        if rtol is None:
            usual = sizes.deferred(_rank_tolerance, x._shape[-2:], values._data.dtype)
            rtol = arithmetic.where(floor > 0, 0, creation.constant(usual, values.dtype))
        tol = arithmetic.maximum(
            floor, as_operand(rtol, values.dtype) * vector_norm(values, math.inf, -1)
        )
    limit = as_operand(tol, values.dtype)
    above = maps.cast(values > views.reshape(limit, (*limit._shape, 1)), dtypes.int64)
    return reductions.reduce_sum(above, [above.ndim - 1])


@operator(static_kinds="fc")
def matrix_power(x: Tensor, n: int, name: str | None = None) -> Tensor:
    """The product of `n` copies of `x`, or of its inverse if `n` is negative.

    Integers stay integers unless `n` is negative.
    """
    if not isinstance(n, (int, np.integer, Tensor)):
        raise ArgumentError(f"n must be an integer, got {n!r}")
    (n,) = as_ints([n])
    matrices.check_matrices(x._shape, square=True)
    if n == 0:  # by way of x, so that it has a gradient
        never = creation.constant(False, dtypes.bool_)
        return arithmetic.where(never, x, maps.cast(matrices.identity_like(x), x.dtype))
    base = systems.inverse(wide(x)) if n < 0 else maps.widened(x)
    result: Any = base
    for digit in f"{abs(n):b}"[1:]:
        result = products.matmul(result, result)
        result = products.matmul(result, base) if digit == "1" else result
    return rounded(result, x) if n < 0 else maps.copy(x) if n == 1 else maps.cast(result, x.dtype)


@operator(method=False)
def matrix_exp(x: Tensor, name: str | None = None) -> Tensor:
    """The sum of `matrix_power(x, n) / n!` over all n. A 0-d tensor counts as a matrix."""
    check_inexact(x)
    return rounded(exponential.matrix_exp(wide(x)), x) if x.ndim else elementary.exp(x)


export(globals())
