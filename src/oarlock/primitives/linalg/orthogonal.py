"""The QR factorisation, and products of Householder's reflections."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import constant
from oarlock.primitives.linalg import batches
from oarlock.primitives.linalg.least_squares import pinv
from oarlock.primitives.linalg.matrices import (
    Type,
    as_row,
    columns,
    identity_like,
    is_tracked,
    or_zeros,
    rows,
    shorter_side,
    thin,
    triangle,
    unit_lower,
)
from oarlock.primitives.linalg.systems import over_adjoint, solve_triangular
from oarlock.primitives.maps import cast, conj
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.views import concat, matrix_transpose

_BLOCK = 128  # reflections that are applied as one


def _qr_type(x: Any, full: bool) -> list[Type]:
    count = shorter_side(x.shape)
    *batch, height, width = x.shape
    inner = height if full else count
    return [((*batch, height, inner), x.dtype), ((*batch, inner, width), x.dtype)]


def _qr_one(x: np.ndarray, mode: str) -> Any:
    factorise = batches.scipy_linalg().qr
    if mode == "r":
        return factorise(x, mode="raw", check_finite=False)[1]
    return factorise(x, mode="full" if mode == "complete" else "economic", check_finite=False)


def _reflection(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """LAPACK's vector and factor for clearing each column of a batch below its first element."""
    scale = abs(column).max(0)
    scaled = column / np.where(scale == 0, 1, scale)
    first, length = scaled[0], np.sqrt((scaled * scaled.conj()).real.sum(0))
    turns = column[1:].any(0) | (first.imag != 0)
    head = np.where(turns, -np.copysign(length, first.real), 1)
    vector = scaled / np.where(turns, first - head, 1)
    vector[0] = 1
    return vector, np.where(turns, (head - first) / head, 0)


def _qr_tiny(x: np.ndarray, mode: str) -> Any:
    """Reflects in all the matrices at once."""

    def reflect(a: np.ndarray, vector: np.ndarray, factor: np.ndarray) -> None:
        a -= (factor * vector)[:, None] * (vector.conj()[:, None] * a).sum(0)

    r, (height, width) = batches.batch_last(x), x.shape[-2:]
    inner, reflections = height if mode == "complete" else min(height, width), []
    for i in range(min(height, width)):
        reflections.append(_reflection(r[i:, i]))
        reflect(r[i:, i:], reflections[i][0], reflections[i][1].conj())
        r[i + 1 :, i] = 0
        r[i, i] = r[i, i].real
    if mode == "r":
        return batches.batch_first(r[:inner])
    q = np.zeros((height, inner, *x.shape[:-2]), x.dtype)
    q[range(inner), range(inner)] = 1
    for i in reversed(range(len(reflections))):
        reflect(q[i:, i:], *reflections[i])
    return batches.batch_first(q), batches.batch_first(r[:inner])


def _qr_finite(x: np.ndarray, mode: Any) -> Any:
    if batches.are_tiny(x):
        return batches.in_blocks(lambda block: _qr_tiny(block, mode), x)
    if batches.is_large(x):
        return batches.each(lambda matrix: _qr_one(matrix, mode), x)
    return np.linalg.qr(x, mode)


def _spin(q: Tensor, g: Tensor, count: Any) -> Tensor:
    """The gradient for the first columns of Q from the way that the others turn among themselves.

    The reflections fix that: the others are `I + (first - I) @ adjoint(z)`, on their part of I.
    """
    first, rest, g = columns(q, None, count), columns(q, count, None), columns(g, count, None)
    top = rows(first, None, count)
    cutoff = constant(float(np.finfo(q._data.dtype).eps), dtypes.float64)
    moved = pinv(top - cast(identity_like(top), q.dtype), cutoff, hermitian=False)[0]
    z = matmul(rows(first, count, None), moved)
    turn = (matmul(adjoint(rest), matmul(g, z)) - matmul(adjoint(g), matmul(rest, z))) * 0.5
    return matmul(rest, turn) + concat([-matmul(adjoint(z), turn), turn], q.ndim - 2)


def _tall_rule(q: Tensor, r: Tensor, gq: Tensor, gr: Tensor) -> Tensor:
    inner = triangle(matmul(gr, adjoint(r)) - matmul(adjoint(q), gq), True)
    inner = inner + adjoint(inner)
    return over_adjoint(gq + matmul(q, where(identity_like(r), inner * 0.5, inner)), r)


def _qr_rule(g: Any, out: Any, full: bool) -> list[Tensor]:
    (q, r), (gq, gr) = out, or_zeros(g, out)
    count = shorter_side(r._shape) if full else q._shape[-1]
    if q._shape[-1] != count:
        spin = 0 if g[0] is None else _spin(q, gq, count)
        (q, gq), r, gr = thin(q, gq, count), rows(r, None, count), rows(gr, None, count)
        gq = gq + spin
    if r._shape[-1] == count:
        return [_tall_rule(q, r, gq, gr)]
    g_right = columns(gr, count, None)
    gq = gq + matmul(q, matmul(columns(r, count, None), adjoint(g_right)))
    g_left = _tall_rule(q, columns(r, None, count), gq, columns(gr, None, count))
    return [concat([g_left, matmul(q, g_right)], q.ndim - 1)]


qr = Primitive(
    "qr",
    lambda x, full: batches.on_finite(_qr_finite, x, "complete" if full else "reduced"),
    _qr_type,
    vjp=_qr_rule,
)
"""Q and R. `full` says whether Q is square."""

_qr_r = Primitive(
    "qr_r", lambda x: batches.on_finite(_qr_finite, x, "r"), lambda x: _qr_type(x, False)[1]
)


def qr_r(x: Tensor) -> Tensor:
    """R alone. Q is computed only if a gradient may need it."""
    return qr(x, full=False)[1] if is_tracked(x) else _qr_r(x)


def _reflect_block(v: Tensor, tau: Tensor, y: Tensor, backwards: bool) -> Tensor:
    """The reflections multiply to `I - v @ T @ adjoint(v)`, with T the inverse of a triangle."""
    scale = matrix_transpose(as_row(conj(tau) if backwards else tau, v))
    overlaps, parts = scale * matmul(adjoint(v), v), scale * matmul(adjoint(v), y)
    return y - matmul(v, solve_triangular(overlaps, parts, not backwards, True))


def reflect(x: Tensor, tau: Tensor, y: Tensor, backwards: bool = False) -> Tensor:
    """`Q @ y`, or `backwards` with the adjoint of Q.

    Q is the product of the `I - tau[i] * v @ adjoint(v)`, where v is column i of `unit_lower(x)`.
    The operands have the same leading axes.
    """
    count = tau._shape[-1]
    v = unit_lower(columns(x, None, count))
    if not sizes.is_known(count) or count <= _BLOCK:
        return _reflect_block(v, tau, y, backwards)
    for start in range(0, count, _BLOCK)[:: 1 if backwards else -1]:
        block, scales = (columns(t, start, start + _BLOCK) for t in (rows(v, start, None), tau))
        changed = _reflect_block(block, scales, rows(y, start, None), backwards)
        y = concat([rows(y, None, start), changed], y.ndim - 2)
    return y
