"""The LU factorisation, and its pivots."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError, RangeError
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import zeros_like
from oarlock.primitives.linalg import batches
from oarlock.primitives.linalg.gauss import eliminate, substitute
from oarlock.primitives.linalg.matrices import (
    Type,
    columns,
    rows,
    shorter_side,
    take_rows,
    triangle,
    unit_lower,
)
from oarlock.primitives.linalg.systems import over_adjoint, solve_triangular
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.views import concat

_INT32 = np.dtype(np.int32)
_MANY_ORDERS = 12


def _eliminate_in_order(a: np.ndarray) -> None:
    """In place and without swaps, which LAPACK does not offer: one half, then the other."""
    half = min(a.shape[-2:]) // 2
    if not half:
        below = a[..., 1:, :1]
        np.divide(below, a[..., :1, :1], out=below, where=below != 0)
        return
    _eliminate_in_order(a[..., :half])
    a[..., :half, half:] = substitute(a[..., :half, :half], a[..., :half, half:], False, True)
    a[..., half:, half:] -= a[..., half:, :half] @ a[..., :half, half:]
    _eliminate_in_order(a[..., half:, half:])


def _lu_kernel(x: np.ndarray, pivot: bool) -> tuple[np.ndarray, ...]:
    if pivot:
        factors, pivots = batches.on_finite(eliminate, x)
    else:
        factors, pivots = x.copy(), np.zeros((*x.shape[:-2], min(x.shape[-2:])), _INT32)
        if x.size:
            _eliminate_in_order(factors)
    steps, zero = np.arange(1, pivots.shape[-1] + 1), np.linalg.diagonal(factors) == 0
    first_zero = np.where(zero & (zero.cumsum(-1) == 1), steps, 0).sum(-1)
    return factors, np.maximum(pivots + 1, steps), first_zero


def _lu_type(x: Any, pivot: bool) -> list[Type]:
    steps, batch = shorter_side(x.shape), x.shape[:-2]
    return [(x.shape, x.dtype), ((*batch, steps), _INT32), (batch, _INT32)]


def _blocks(x: Tensor, side: Any) -> tuple[Tensor, Tensor, Tensor]:
    """The leading square, what lies to its right, and what lies below it."""
    top, left = rows(x, None, side), columns(x, None, side)
    return columns(top, None, side), columns(top, side, None), rows(left, side, None)


def _lu_rule(g: Any, out: Any) -> list[Tensor]:
    factors, pivots, _ = out
    side = pivots._shape[-1]
    (square, right, below), (g, g_right, g_below) = _blocks(factors, side), _blocks(g[0], side)
    lower, upper = adjoint(unit_lower(square)), adjoint(triangle(square, True))
    g_right, g_below = solve_triangular(lower, g_right, True, True), over_adjoint(g_below, square)
    g_lower = triangle(g - matmul(g_right, adjoint(right)), False, True)
    g_upper = triangle(g - matmul(adjoint(below), g_below), True)
    inner = triangle(matmul(lower, g_lower), False, True) + triangle(matmul(g_upper, upper), True)
    g = over_adjoint(solve_triangular(lower, inner, True, True), square)
    corner, last = zeros_like(columns(rows(factors, side, None), side, None)), g.ndim - 1
    g = concat([concat([g, g_right], last), concat([g_below, corner], last)], last - 1)
    return [take_rows(g, row_order(pivots, size=factors._shape[-2], undo=True))]


lu = Primitive("lu", _lu_kernel, _lu_type, vjp=_lu_rule)
"""L and U in one matrix, the pivots, and the first zero on U's diagonal or 0. Both count from 1."""


def order_of(pivots: np.ndarray, size: int, undo: bool) -> np.ndarray:
    if (bad := pivots[(pivots < 1) | (pivots > size)]).size:
        raise RangeError(f"pivots must lie between 1 and {size}, got {bad[0]}")
    count, steps = math.prod(pivots.shape[:-1]), range(pivots.shape[-1])
    starts = np.arange(count) * size
    order: Any = np.tile(np.arange(size), count)
    sources: Any = np.arange(len(steps))[:, None] + starts
    targets: Any = pivots.reshape(count, len(steps)).T + (starts - 1)
    if count < _MANY_ORDERS:  # Python swaps a few numbers sooner than NumPy is called
        order, sources, targets = (part.ravel().tolist() for part in (order, sources, targets))
    for here, there in zip(sources[::-1], targets[::-1]) if undo else zip(sources, targets):
        order[here], order[there] = order[there], order[here]
    return np.array(order, np.int64).reshape(*pivots.shape[:-1], size)


def _order_type(pivots: Any, size: Any, undo: bool) -> Type:
    if pivots.dtype != _INT32:
        raise ArgumentError(f"pivots must be int32, got {pivots.dtype}")
    if not pivots.shape or (sizes.is_known((pivots.shape[-1], size)) and pivots.shape[-1] > size):
        raise ValueError(f"pivots of shape {list(pivots.shape)} do not fit {size} rows")
    return (*pivots.shape[:-1], size), np.dtype(np.int64)


row_order = Primitive("row_order", order_of, _order_type)
"""The order of `size` rows after the pivots' swaps, or with `undo` the order that reverses them."""
