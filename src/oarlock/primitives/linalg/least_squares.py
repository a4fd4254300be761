"""The pseudo-inverse, and least squares."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import constant, zeros_like
from oarlock.primitives.linalg import batches
from oarlock.primitives.linalg.matrices import Type, as_row, check_matrices
from oarlock.primitives.linalg.singular import svd, svd_arrays, svd_type
from oarlock.primitives.linalg.spectra import eigh_arrays
from oarlock.primitives.products import adjoint, matmul


def _pinv_type(x: Any, rcond: Any, hermitian: bool) -> list[Type]:
    check_matrices(x.shape, square=hermitian)
    values, _ = svd_type(x)[1]
    if sizes.shapes_differ(sizes.broadcast(values, rcond.shape), values):
        raise ValueError(f"rcond {list(rcond.shape)} does not fit singular values {list(values)}")
    return [((*x.shape[:-2], x.shape[-1], x.shape[-2]), x.dtype), (x.shape, x.dtype)]


def _hermitian_svd(x: np.ndarray) -> tuple[np.ndarray, ...]:
    values, vectors = eigh_arrays(x)
    order = np.argsort(-abs(values))
    values = np.take_along_axis(values, order, -1)
    vectors = np.take_along_axis(vectors, order[..., None, :], -1)
    return vectors * np.sign(values)[..., None, :], abs(values), vectors.conj().mT


def _pinv_kernel(x: np.ndarray, rcond: np.ndarray, hermitian: bool) -> Any:
    decompose: Any = _hermitian_svd if hermitian else svd_arrays
    double = np.result_type(x, np.float64)
    u, s, vh = decompose(x if batches.is_large(x) else x.astype(double))
    noise = np.finfo(np.float32).eps * 8
    if u.dtype != double and ((s <= noise * s[..., :1]) & (rcond < noise)).any():
        u, s, vh = decompose(x.astype(double))  # single precision cannot tell these from zero
    kept = (s > rcond * s[..., :1]) & (s > 0)
    inverse = (vh.conj().mT * np.where(kept, 1 / s, 0)[..., None, :]) @ u.conj().mT
    if kept.all():
        return inverse, np.zeros(x.shape, x.dtype)
    return inverse, (u * np.where(kept, 0, s)[..., None, :]) @ vh


def _triple(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """`a @ b @ c` for `a` and `c` of one shape, by way of the smaller square."""
    rows, columns = a._shape[-2:]
    if sizes.is_known((rows, columns)) and rows > columns:
        return matmul(a, matmul(b, c))
    return matmul(matmul(a, b), c)


def _range_term(g: Tensor, x: Tensor, inverse: Tensor, rest: Tensor) -> Tensor:
    """The part of the pseudo-inverse's gradient that comes from the turning of the range of `x`."""
    pulled = _triple(inverse, adjoint(inverse), _stein(inverse, rest, g))
    outside = adjoint(pulled) - _triple(x, inverse, adjoint(pulled))
    return outside + _triple(adjoint(inverse), pulled, rest)


def _pinv_rule(g: Any, x: Tensor, out: Any) -> list[Tensor | None]:
    """Golub and Pereyra's derivative, extended to dropped singular values that are not zero."""
    (inverse, rest), (g, g_rest) = out, g
    g = zeros_like(inverse) if g is None else g
    xh, inverse_h = adjoint(x), adjoint(inverse)
    result: Any = 0
    if g_rest is not None:  # rest == x - x @ inverse @ x
        result = g_rest - _triple(g_rest, xh, inverse_h) - _triple(inverse_h, xh, g_rest)
        g = g - _triple(xh, g_rest, xh)
    result += _range_term(g, x, inverse, rest) - _triple(inverse_h, g, inverse_h)
    return [result + adjoint(_range_term(adjoint(g), xh, inverse_h, adjoint(rest))), None]


pinv = Primitive("pinv", _pinv_kernel, _pinv_type, vjp=_pinv_rule)
"""The pseudo-inverse of `x`, and the rest of `x`: the part whose singular values were dropped."""


def _stein_kernel(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    if not y.any():
        return z.copy()
    (p, s, _), (q, t, _) = svd_arrays(x), svd_arrays(y)
    weights = (s[..., :, None] * t[..., None, :]) ** 2
    return z + p @ (p.conj().mT @ z @ q * (weights / (1 - weights))) @ q.conj().mT


def _stein_rule(g: Tensor, x: Tensor, y: Tensor, out: Tensor) -> list[Tensor]:
    pulled = _stein(x, y, g)
    pairs = (pulled, out), (out, pulled)
    for_x = [_triple(_triple(a, y, adjoint(y)), adjoint(b), x) for a, b in pairs]
    for_y = [_triple(adjoint(b), _triple(x, adjoint(x), a), y) for a, b in pairs]
    return [for_x[0] + for_x[1], for_y[0] + for_y[1], pulled]


_stein = Primitive("stein", _stein_kernel, lambda x, y, z: (z.shape, z.dtype), vjp=_stein_rule)
"""Solves `out - x @ adjoint(x) @ out @ y @ adjoint(y) == z`.

With it the derivatives of `pinv` avoid those of `svd`, which have poles at equal singular values.
"""


def _lstsq_type(x: Any, y: Any, **_: Any) -> list[Type]:
    values = svd_type(x)[1]
    if sizes.shapes_differ(x.shape[:-1], y.shape[:-1]):
        raise ValueError(f"matrices {list(x.shape)} do not fit the right side {list(y.shape)}")
    batch = x.shape[:-2]
    return [((*batch, x.shape[-1], y.shape[-1]), x.dtype), (batch, np.dtype(np.int32)), values]


def _cutoff(shape: tuple[int, ...], dtype: np.dtype, rcond: float | None) -> float:
    eps = float(np.finfo(dtype).eps)
    return eps * max(shape[-2:]) if rcond is None else eps if rcond < 0 else rcond


def _lstsq_one(x: np.ndarray, y: np.ndarray, cutoff: float, driver: str) -> tuple[Any, ...]:
    (height, width), unknown = x.shape, np.zeros(min(x.shape), x.real.dtype)
    if driver == "gels":
        work = int(batches.routine("gels_lwork", x)(height, width, y.shape[1])[0].real)
        padded = np.pad(y, ((0, max(width - height, 0)), (0, 0)))
        factors, solution, _ = batches.routine("gels", x)(x, padded, lwork=work)
        if factors.diagonal().all():
            return solution[:width], min(x.shape), unknown
        driver = "gelsy"  # the rank is not full after all
    solve = batches.scipy_linalg().lstsq
    solution, _, rank, values = solve(x, y, cutoff, check_finite=False, lapack_driver=driver)
    return solution, rank, unknown if values is None else values


def _lstsq_finite(x: np.ndarray, y: np.ndarray, cutoff: float, driver: str) -> tuple[Any, ...]:
    if not batches.are_many_small(x, y) and np.isfinite(y).all():
        return batches.each(functools.partial(_lstsq_one, cutoff=cutoff, driver=driver), x, y)
    u, s, vh = svd_arrays(x)
    kept = s > cutoff * s[..., :1]
    return vh.conj().mT @ (np.where(kept, 1 / s, 0)[..., None] * (u.conj().mT @ y)), kept.sum(-1), s


def _lstsq_kernel(x: np.ndarray, y: np.ndarray, rcond: float | None, driver: str) -> Any:
    return batches.on_finite(_lstsq_finite, x, y, _cutoff(x.shape, x.dtype, rcond), driver)


def _lstsq_rule(g: Any, x: Tensor, y: Tensor, rcond: float | None) -> list[Any]:
    for_x: Any = 0
    for_y = None
    if g[0] is not None:
        cutoff = sizes.deferred(_cutoff, x._shape, x._data.dtype, rcond)
        out = pinv(x, constant(cutoff, dtypes.float64), hermitian=False)
        for_x = _pinv_rule((matmul(g[0], adjoint(y)), None), x, out)[0]
        for_y = matmul(adjoint(out[0]), g[0])
    if g[2] is not None:
        u, _, vh = svd(x, full=False)
        for_x = for_x + matmul(u * as_row(g[2], u), vh)
    return [for_x, for_y]


lstsq = Primitive("lstsq", _lstsq_kernel, _lstsq_type, vjp=_lstsq_rule)
"""The shortest best solution, the rank, and the singular values if LAPACK's `driver` finds them."""
