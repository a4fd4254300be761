"""Linear algebra on cuSOLVER, through CuPy.

Matrices that are not finite, and those that cuSOLVER refuses, are left to the host. Its kernels
know what each primitive gives or raises for them.
"""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

KERNELS: dict[str, Callable[..., Any]] = {}


def _kernel(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The function gets the module `cupy` before its operands."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(x: Any, *others: Any, **params: Any) -> Any:
            import cupy
            import cupyx

            if not cupy.isfinite(x).all():
                return NotImplemented
            try:
                with cupyx.errstate(linalg="raise"):
                    return function(cupy, x, *others, **params)
            except np.linalg.LinAlgError:
                return NotImplemented

        KERNELS[name] = call
        return function

    return register


def _system(cupy: Any, solver: Callable[..., Any], x: Any, y: Any) -> Any:
    """CuPy's solvers do not broadcast. One matrix takes all its right sides in one call."""
    batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    if math.prod(x.shape[:-2]) > 1:
        return solver(*[cupy.broadcast_to(a, batch + a.shape[-2:]) for a in (x, y)])
    sides = cupy.moveaxis(y, -2, 0)
    solved = solver(x.reshape(x.shape[-2:]), sides.reshape(y.shape[-2], -1))
    return cupy.moveaxis(solved.reshape(sides.shape), 0, -2).reshape(batch + y.shape[-2:])


@_kernel("solve")
def _solve(cupy: Any, x: Any, y: Any) -> Any:
    return _system(cupy, cupy.linalg.solve, x, y)


@_kernel("triangular_solve")
def _substitute(cupy: Any, x: Any, y: Any, upper: bool, unit: bool) -> Any:
    from cupyx.scipy.linalg import solve_triangular

    return _system(
        cupy, lambda a, b: solve_triangular(a, b, lower=not upper, unit_diagonal=unit), x, y
    )


@_kernel("inverse")
@_kernel("inverse_or_nan")
def _inverse(cupy: Any, x: Any) -> Any:
    return cupy.linalg.inv(x)


@_kernel("cholesky")
def _cholesky(cupy: Any, x: Any) -> Any:
    return cupy.linalg.cholesky(x)


@_kernel("lu")
def _lu(cupy: Any, x: Any, pivot: bool) -> Any:
    """CuPy factorises one matrix at a time, and only with pivots."""
    from cupyx.scipy.linalg import lu_factor

    if x.ndim > 2 or not pivot:
        return NotImplemented
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a zero pivot
        factors, pivots = lu_factor(x, check_finite=False)
    if (factors.diagonal() == 0).any():
        return NotImplemented
    return factors, pivots + 1, cupy.zeros((), np.int32)


def _doubled(x: Any) -> Any:
    return x.astype(np.result_type(x.dtype, np.float64), copy=False)


@_kernel("det")
def _det(cupy: Any, x: Any) -> Any:
    """In double precision, since CuPy goes by way of the logarithm."""
    return cupy.linalg.det(_doubled(x))


@_kernel("slogdet")
def _slogdet(cupy: Any, x: Any) -> Any:
    return tuple(cupy.linalg.slogdet(x))


@_kernel("cofactor")
def _cofactor(cupy: Any, x: Any) -> Any:
    determinant = _det(cupy, x)
    result = determinant[..., None, None] * cupy.linalg.inv(_doubled(x)).swapaxes(-2, -1)
    return result if (determinant != 0).all() and cupy.isfinite(result).all() else NotImplemented


@_kernel("qr")
def _qr(cupy: Any, x: Any, full: bool) -> Any:
    return tuple(cupy.linalg.qr(x, mode="complete" if full else "reduced"))


@_kernel("qr_r")
def _qr_r(cupy: Any, x: Any) -> Any:
    return cupy.linalg.qr(x, mode="r")


@_kernel("svd")
def _svd(cupy: Any, x: Any, full: bool = False) -> Any:
    return tuple(cupy.linalg.svd(x.copy(), full_matrices=full))


@_kernel("svdvals")
def _svdvals(cupy: Any, x: Any) -> Any:
    return cupy.linalg.svd(x.copy(), compute_uv=False)


def _hermitian(cupy: Any, x: Any, upper: bool) -> Any:
    """The whole matrix, since the Jacobi method for batches may read both triangles."""
    part = cupy.triu(x, 1) if upper else cupy.tril(x, -1)
    return part + part.swapaxes(-2, -1).conj() + cupy.triu(cupy.tril(x.real))


@_kernel("eigh")
def _eigh(cupy: Any, x: Any, upper: bool) -> Any:
    return tuple(cupy.linalg.eigh(_hermitian(cupy, x, upper), UPLO="U" if upper else "L"))


@_kernel("eigvalsh")
def _eigvalsh(cupy: Any, x: Any, upper: bool) -> Any:
    return cupy.linalg.eigvalsh(_hermitian(cupy, x, upper), UPLO="U" if upper else "L")
