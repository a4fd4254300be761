"""Elimination and substitution on arrays: by LAPACK, or on many small matrices at once."""

from __future__ import annotations

import functools

import numpy as np

from oarlock.primitives.linalg import batches


def eliminate_batch(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """LAPACK's steps and choice of pivots."""
    a = batches.batch_last(x)
    pivots = np.zeros((min(x.shape[-2:]), *x.shape[:-2]), np.int32)
    for i in range(len(pivots) if a.size else 0):
        column = a[i:, i]
        size = abs(column.real) + abs(column.imag) if a.dtype.kind == "c" else abs(column)
        pivots[i], largest = i, size.max(0)
        for row in reversed(range(i, len(a))):  # of equal ones, the first wins
            pivots[i] += (size[row - i] == largest) * (row - pivots[i])
        for row in range(i + 1, len(a)):
            if (swap := pivots[i] == row).any():
                a[i], a[row] = np.where(swap, a[row], a[i]), np.where(swap, a[i], a[row])
        a[i + 1 :, i] /= np.where(a[i, i] == 0, 1, a[i, i])
        a[i + 1 :, i + 1 :] -= a[i + 1 :, i, None] * a[i, i + 1 :]
    return batches.batch_first(a), np.moveaxis(pivots, 0, -1)


def eliminate(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """L and U in one matrix, and the row, from 0, that each step swaps in."""
    if batches.are_many_small(x):
        return batches.in_blocks(eliminate_batch, x)
    getrf = batches.routine("getrf", x)
    return batches.each(lambda matrix: getrf(matrix)[:2], x)


def _substitute_one(x: np.ndarray, y: np.ndarray, upper: bool, unit: bool) -> np.ndarray:
    """BLAS reads by columns, so it gets the transposed equation, which needs no rearranging."""
    trsm = batches.scipy_linalg().get_blas_funcs("trsm", dtype=x.dtype)
    flip = x.flags.f_contiguous
    matrix, lower = (x, not upper) if flip else (x.T, upper)
    if y.flags.f_contiguous:
        return trsm(1, matrix, y, lower=lower, trans_a=not flip, diag=unit)
    return trsm(1, matrix, y.T, side=1, lower=lower, trans_a=flip, diag=unit).T


def substitute(x: np.ndarray, y: np.ndarray, upper: bool, unit: bool) -> np.ndarray:
    if not batches.are_many_small(x, y):
        return batches.each_system(functools.partial(_substitute_one, upper=upper, unit=unit), x, y)
    shape = np.broadcast_shapes(x.shape[:-2], y.shape[:-2]) + y.shape[-2:]
    x = batches.batch_last(x.reshape((1,) * (len(shape) - x.ndim) + x.shape))
    y = batches.batch_last(np.broadcast_to(y, shape))
    a, b = (x[::-1, ::-1], y[::-1]) if upper else (x, y)
    for i in range(len(b) if b.size else 0):
        if not unit:
            b[i] /= a[i, i]
        b[i + 1 :] -= a[i + 1 :, i, None] * b[i]
    return batches.batch_first(y)
