"""Square systems of equations, inverses and Cholesky's factor."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from oarlock.primitives.linalg import batches
from oarlock.primitives.linalg.gauss import eliminate_batch, substitute
from oarlock.primitives.linalg.matrices import (
    Type,
    check_matrices,
    identity_like,
    square_type,
    triangle,
)
from oarlock.primitives.products import adjoint, matmul


def _system_type(x: Any, y: Any, **_: Any) -> Type:
    check_matrices(x.shape, square=True)
    check_matrices(y.shape)
    if sizes.differ(x.shape[-1], y.shape[-2]):
        raise ValueError(f"matrices {list(x.shape)} do not fit the right side {list(y.shape)}")
    return (*sizes.broadcast(x.shape[:-2], y.shape[:-2]), *y.shape[-2:]), x.dtype


def _refusal(x: np.ndarray, fault: str) -> ValueError:
    return ValueError(f"a matrix of the input of shape {list(x.shape)} is {fault}")


def _solve_one(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    factors, pivots, info = batches.routine("getrf", x)(x)
    if info:
        raise np.linalg.LinAlgError
    return batches.routine("getrs", x)(factors, pivots, y)[0]


def _solve_tiny(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Eliminates in both sides at once."""
    side = x.shape[-1]
    joined = np.concatenate([batches.batch_last(x), batches.batch_last(y)], 1)
    factors, _ = eliminate_batch(batches.batch_first(joined))
    if not np.linalg.diagonal(factors).all():
        raise np.linalg.LinAlgError
    return substitute(factors[..., :side], factors[..., side:], True, False)


def _solve_finite(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    try:
        if batches.is_large(x) and y.size:
            return batches.each_system(_solve_one, x, y)
        fits = y.ndim == 2 or y.shape[:-2] == x.shape[:-2]
        if fits and batches.are_tiny(x, y):
            sides = np.broadcast_to(y, x.shape[:-1] + y.shape[-1:])
            return batches.in_blocks(_solve_tiny, x, sides)
        return np.linalg.solve(x, y)
    except np.linalg.LinAlgError:
        raise _refusal(x, "singular") from None


def solve_arrays(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return batches.on_finite(_solve_finite, x, y)


def _solve_rule(g: Tensor, x: Tensor, out: Tensor) -> list[Tensor]:
    pulled = solve(adjoint(x), g)
    return [-matmul(pulled, adjoint(out)), pulled]


solve = Primitive("solve", solve_arrays, _system_type, vjp=_solve_rule)
"""The matrices `out` with `x @ out == y`. The leading axes broadcast."""


def inverse_rule(g: Tensor, out: Tensor) -> Tensor:
    return -matmul(matmul(adjoint(out), g), adjoint(out))


def _inverse_kernel(x: np.ndarray) -> np.ndarray:
    if x.ndim == 2 and batches.is_large(x) and 0 in (x[0, -1], x[-1, 0]) and np.isfinite(x).all():
        below, above = batches.scipy_linalg().bandwidth(x)
        if not (below and above) and x.diagonal().all():  # a triangle takes an eighth of the work
            return batches.routine("trtri", x)(x.T, lower=not below)[0].T
    return solve_arrays(x, np.eye(x.shape[-1], dtype=x.dtype).T)


inverse = Primitive("inverse", _inverse_kernel, square_type, grads=[inverse_rule])


def _triangular_rule(g: Tensor, x: Tensor, out: Tensor, upper: bool, unit: bool) -> list[Tensor]:
    pulled = solve_triangular(adjoint(x), g, not upper, unit)
    return [triangle(-matmul(pulled, adjoint(out)), upper, unit), pulled]


_triangular = Primitive("triangular_solve", substitute, _system_type, vjp=_triangular_rule)


def solve_triangular(x: Tensor, y: Tensor, upper: bool, unit: bool = False) -> Tensor:
    """`solve` that reads one triangle of `x`, and if `unit` takes its diagonal for ones."""
    return _triangular(x, y, upper=upper, unit=unit)


def over_adjoint(y: Tensor, upper: Tensor) -> Tensor:
    """`y` times the inverse of the adjoint of an upper triangle."""
    return adjoint(solve_triangular(upper, adjoint(y), True))


def _cholesky_one(x: np.ndarray) -> np.ndarray:
    factor, info = batches.routine("potrf", x)(x.T)
    if info:
        raise np.linalg.LinAlgError
    return factor.T


def _cholesky_finite(x: np.ndarray) -> np.ndarray:
    try:
        return batches.each(_cholesky_one, x) if batches.is_large(x) else np.linalg.cholesky(x)
    except np.linalg.LinAlgError:
        raise _refusal(x, "not positive definite") from None


def _cholesky_kernel(x: np.ndarray) -> np.ndarray:
    factor = batches.on_finite(_cholesky_finite, x, read=np.tril)
    return np.tril(factor) if np.isnan(factor[..., :1, -1:]).any() else factor


def _cholesky_rule(g: Tensor, out: Tensor) -> Tensor:
    upper = adjoint(out)
    inner = triangle(matmul(upper, g), False)
    inner = (inner + adjoint(inner)) * 0.5
    inner = where(identity_like(out), inner * 0.5, inner)
    return over_adjoint(solve_triangular(upper, inner, True), upper)


cholesky = Primitive("cholesky", _cholesky_kernel, square_type, grads=[_cholesky_rule])
"""The lower factor. It reads only the lower triangle, and its gradient is Hermitian."""
