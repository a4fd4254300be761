"""Primitives on LAPACK. They act on the last two axes of float or complex operands."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import zeros_like
from oarlock.primitives.indexing import positions
from oarlock.primitives.maps import cast
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.views import matrix_transpose, narrow, reshape

_Type = tuple[Shape, np.dtype]


def check_matrices(shape: Shape, square: bool = False) -> None:
    if len(shape) < 2 or (square and sizes.differ(*shape[-2:])):
        raise AssertedError(f"needs {'square ' * square}matrices, got shape {list(shape)}")


def identity_like(x: Tensor) -> Tensor:
    """One boolean identity matrix, as large as the matrices of `x`."""
    return positions(x._shape[-2:], 0) == positions(x._shape[-2:], 1)


def _finite(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`x` with the identity for each matrix that is not finite, and a mask of those.

    On NaN or infinity LAPACK may fail, return finite nonsense or never return.
    """
    bad = ~np.isfinite(x).all((-2, -1), keepdims=True)
    return np.where(bad, np.eye(*x.shape[-2:], dtype=x.dtype), x) if bad.any() else x, bad


def _solve_type(x: Any, y: Any) -> _Type:
    check_matrices(x.shape, square=True)
    if sizes.differ(x.shape[-1], y.shape[-2]):
        raise ValueError(f"matrices {list(x.shape)} do not fit the right side {list(y.shape)}")
    return (*sizes.broadcast(x.shape[:-2], y.shape[:-2]), *y.shape[-2:]), x.dtype


def _solve_kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, bad = _finite(x)
    try:
        return np.where(bad, np.nan, np.linalg.solve(x, y))
    except np.linalg.LinAlgError:
        raise ValueError(f"a matrix of the input of shape {list(x.shape)} is singular") from None


def _solve_rule(g: Tensor, x: Tensor, out: Tensor) -> list[Tensor]:
    pulled = solve(adjoint(x), g)
    return [-matmul(pulled, adjoint(out)), pulled]


solve = Primitive("solve", _solve_kernel, _solve_type, vjp=_solve_rule)
"""The matrices `out` with `x @ out == y`. The leading axes broadcast."""


def _cholesky_type(x: Any) -> _Type:
    check_matrices(x.shape, square=True)
    return x.shape, x.dtype


def _cholesky_kernel(x: np.ndarray) -> np.ndarray:
    x, bad = _finite(np.tril(x))
    try:
        return np.tril(np.where(bad, np.nan, np.linalg.cholesky(x)))
    except np.linalg.LinAlgError:
        raise ValueError(
            f"a matrix of the input of shape {list(x.shape)} is not positive definite"
        ) from None


def _cholesky_rule(g: Tensor, out: Tensor) -> Tensor:
    upper = adjoint(out)
    rows, columns = (positions(out._shape[-2:], axis) for axis in (0, 1))
    inner = matmul(upper, g)
    inner = where(rows > columns, inner, where(rows == columns, inner * 0.5, 0))
    return solve(upper, adjoint(solve(upper, (inner + adjoint(inner)) * 0.5)))


cholesky = Primitive("cholesky", _cholesky_kernel, _cholesky_type, grads=[_cholesky_rule])
"""The lower factor. It reads only the lower triangle, and its gradient is Hermitian."""


def _svd_type(x: Any, full: bool) -> list[_Type]:
    check_matrices(x.shape)
    *batch, rows, columns = x.shape
    count = sizes.deferred(min, rows, columns)
    return [
        ((*batch, rows, rows if full else count), x.dtype),
        ((*batch, count), dtypes.real_of(dtypes.of(x.dtype)).numpy),
        ((*batch, columns if full else count, columns), x.dtype),
    ]


def _svd_kernel(x: np.ndarray, full: bool = False, hermitian: bool = False) -> Any:
    x, bad = _finite(x)
    u, s, vh = np.linalg.svd(x, full, hermitian=hermitian and x.size > 0)
    return np.where(bad, np.nan, u), np.where(bad[..., 0], np.nan, s), np.where(bad, np.nan, vh)


def _over(x: Tensor, y: Tensor) -> Tensor:
    """`x / y`, and zero where `y` is."""
    return where(y == 0, 0, x / where(y == 0, 1, y))


def _thin(basis: Tensor, g: Tensor, count: Any) -> tuple[Tensor, Tensor]:
    """The first columns of a full basis, and their gradient: the others turn with them."""
    (first, rest), (g_first, g_rest) = (
        (narrow(t, t.ndim - 1, None, count), narrow(t, t.ndim - 1, count, None)) for t in (basis, g)
    )
    return first, g_first - matmul(rest, matmul(adjoint(g_rest), first))


def _svd_rule(g: Any, out: Any, full: bool) -> list[Tensor]:
    u, s, v = out[0], out[1], adjoint(out[2])
    gu, gs, gv = (zeros_like(part) if given is None else given for given, part in zip(g, out))
    gv, count = adjoint(gv), s._shape[-1]
    if full:
        (u, gu), (v, gv) = _thin(u, gu, count), _thin(v, gv, count)
    row, gs = (reshape(cast(t, u.dtype), (*s._shape[:-1], 1, count)) for t in (s, gs))
    result = matmul(u * gs, adjoint(v))
    if g[0] is None and g[2] is None:
        return [result]
    left, right, column = matmul(adjoint(u), gu), matmul(adjoint(v), gv), matrix_transpose(row)
    a, b = left - adjoint(left), right - adjoint(right)
    turn = (_over(a + b, row - column) + _over(a - b, row + column)) * 0.5
    result += matmul(matmul(u, turn) + _over(gu - matmul(u, left), row), adjoint(v))
    return [result + matmul(u, adjoint(_over(gv - matmul(v, right), row)))]


svd = Primitive("svd", _svd_kernel, _svd_type, vjp=_svd_rule)
"""U, S and the adjoint of V. `full` says whether U and V are square."""


def _pinv_type(x: Any, rcond: Any, hermitian: bool) -> list[_Type]:
    check_matrices(x.shape, square=hermitian)
    values, _ = _svd_type(x, False)[1]
    if sizes.shapes_differ(sizes.broadcast(values, rcond.shape), values):
        raise ValueError(f"rcond {list(rcond.shape)} does not fit singular values {list(values)}")
    return [((*x.shape[:-2], x.shape[-1], x.shape[-2]), x.dtype), (x.shape, x.dtype)]


def _pinv_kernel(x: np.ndarray, rcond: np.ndarray, hermitian: bool) -> Any:
    if hermitian:  # LAPACK reads only this part
        x = np.tril(x)
    u, s, vh = _svd_kernel(x.astype(np.result_type(x, np.float64)), hermitian=hermitian)
    kept = (s > rcond * s[..., :1]) & (s > 0)
    inverse = (u * np.where(kept, 1 / s, 0)[..., None, :]) @ vh
    return np.ascontiguousarray(inverse.conj().mT), (u * np.where(kept, 0, s)[..., None, :]) @ vh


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
    (p, s, _), (q, t, _) = _svd_kernel(x), _svd_kernel(y)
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
