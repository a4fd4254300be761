"""Inverses, and the solutions of linear equations, for the matrices in the last two axes."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, products, reductions, views
from oarlock.primitives.linalg import elimination, least_squares, matrices, systems
from oarlock.primitives.linalg.systems import solve_triangular
from paddle._arguments import as_operand
from paddle._operator import export, operator
from paddle.tensor.linalg._operands import check_inexact, rounded, wide


@operator(static_kinds="fc")
def inverse(x: Tensor, name: str | None = None) -> Tensor:
    """The inverse of each square matrix. A singular one raises ValueError."""
    return rounded(systems.inverse(wide(x)), x)


@operator(static_kinds="fc")
def pinv(
    x: Tensor, rcond: float | Tensor = 1e-15, hermitian: bool = False, name: str | None = None
) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the largest count as zero.

    A tensor `rcond` broadcasts to the singular values. With `hermitian`, only the lower triangle
    is read.
    """
    limit = as_operand(rcond, dtypes.float64)
    return rounded(least_squares.pinv(wide(x), limit, hermitian=bool(hermitian))[0], x)


@operator(aliases={"A": "x", "B": "y"}, static_kinds="fc")
def solve(
    x: Tensor, y: Tensor, left: bool = True, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """The solution of `x @ result == y`, or without `left` of `result @ x == y`.

    With `left`, a `y` of one axis, or of the shape `x.shape[:-1]`, holds vectors. Leading axes
    broadcast. A singular matrix raises ValueError.
    """
    x, y = maps.promote(x, y)
    if not left:
        flipped = (views.matrix_transpose(wide(t)) for t in (x, y))
        return rounded(views.matrix_transpose(systems.solve(*flipped)), x)
    if y.ndim == 1 or not sizes.shapes_differ(y._shape, x._shape[:-1]):
        result = systems.solve(wide(x), wide(views.reshape(y, (*y._shape, 1))))
        return rounded(views.reshape(result, result._shape[:-1]), x)
    return rounded(systems.solve(wide(x), wide(y)), x)


@operator(method=False, static_kinds="fc")
def triangular_solve(
    x: Tensor,
    y: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
    name: str | None = None,
) -> Tensor:
    """The solution of `x @ result == y`, for one triangle of `x`. Leading axes broadcast.

    `transpose` does not conjugate. `unitriangular` takes the diagonal for ones; otherwise a zero
    on it gives infinity or NaN.
    """
    x, y = maps.promote(x, y)
    matrix = views.matrix_transpose(wide(x)) if transpose else wide(x)
    upper = bool(upper) != bool(transpose)
    return rounded(solve_triangular(matrix, wide(y), upper, bool(unitriangular)), x)


@operator(static_kinds="fc")
def cholesky_solve(x: Tensor, y: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """The solution of `A @ result == x`, given `y = cholesky(A, upper)`. Leading axes broadcast."""
    x, y = maps.promote(x, y)
    lower = products.adjoint(wide(y)) if upper else wide(y)
    halfway = solve_triangular(lower, wide(x), False)
    return rounded(solve_triangular(products.adjoint(lower), halfway, True), x)


@operator(static_kinds="fc")
def cholesky_inverse(x: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """The inverse of one matrix A, given `x = cholesky(A, upper)`. All of `x` is read."""
    if x.ndim != 2:
        raise ValueError(f"needs one matrix, got shape {list(x._shape)}")
    half = systems.inverse(products.adjoint(wide(x)) if upper else wide(x))
    return rounded(products.matmul(products.adjoint(half), half), x)


def _one_pivot_a_row(count: int, size: int) -> int:
    if count != size:
        raise ValueError(f"needs a pivot for each of {size} rows, got {count}")
    return size


@operator(method=False, static_kinds="fc")
def lu_solve(
    b: Tensor, lu: Tensor, pivots: Tensor, trans: str = "N", name: str | None = None
) -> Tensor:
    """The solution of `A @ result == b`, given what `lu(A)` returned. Leading axes broadcast.

    With `trans` "T" the matrix is the transpose of A, and with "C" its adjoint.
    """
    if trans not in ("N", "T", "C"):
        raise ValueError(f"trans must be 'N', 'T' or 'C', got {trans!r}")
    b, lu = maps.promote(b, lu)
    side, factors = wide(b), wide(lu, square=True)
    count = pivots._shape[-1] if pivots.ndim else 0
    size = sizes.deferred(_one_pivot_a_row, count, side._shape[-2])
    order = elimination.row_order(pivots, size=size, undo=trans != "N")
    if trans == "N":
        halfway = solve_triangular(factors, matrices.take_rows(side, order), False, True)
        return rounded(solve_triangular(factors, halfway, True), b)
    factors = products.adjoint(factors) if trans == "C" else views.matrix_transpose(factors)
    result = solve_triangular(factors, solve_triangular(factors, side, False), True, True)
    return rounded(matrices.take_rows(result, order), b)


def _count_if_tall(count: int, height: int, width: int) -> int:
    return count if height > width else 0


def _residuals(x: Tensor, y: Tensor, solution: Tensor, rank: Tensor | None) -> Tensor:
    """Empty unless `x` is tall, and each `rank` that is given is full."""
    count = sizes.deferred(_count_if_tall, (*y._shape[:-2], y._shape[-1])[0], *x._shape[-2:])
    if sizes.is_known(x._shape[-2:]) and x._shape[-2] <= x._shape[-1]:
        return creation.full((0,), 0, dtypes.real_of(x.dtype))
    errors = arithmetic.absolute(products.matmul(x, solution) - y)
    sums = views.narrow(reductions.reduce_sum(errors * errors, [x.ndim - 2]), 0, None, count)
    if rank is None:
        return sums
    full = reductions.reduce_sum(x._shape[-1] - rank, range(rank.ndim)) == 0
    kept = indexing.nonzero(views.broadcast_to(full, sums._shape[:1]))
    result = indexing.take(sums, views.flatten(kept))
    return views.reshape(result, (0,)) if result._shape[0] == 0 != count else result


@operator
def lstsq(
    x: Tensor,
    y: Tensor,
    rcond: float | None = None,
    driver: str | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The shortest X that minimises |x @ X - y|, its squared residuals, and the rank and singular
    values of `x`. Those below `rcond` times the largest count as zero.

    `driver` names LAPACK's routine, and a result that it lacks is empty: "gelsy", the default,
    gives only the rank, "gels" only residuals, and "gelsd" and "gelss" all. Residuals need a tall
    `x` of full rank.
    """
    driver = "gelsy" if driver is None else driver
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise ValueError(f"driver must be 'gels', 'gelsy', 'gelsd' or 'gelss', got {driver!r}")
    if x.dtype is not y.dtype:
        raise ValueError(f"needs one dtype, got {x.dtype.label} and {y.dtype.label}")
    check_inexact(x)
    cutoff: Any = None if rcond is None else float(rcond)
    if rcond is not None and math.isnan(cutoff):
        raise ValueError("rcond must be a number, got nan")
    routine = "gelsy" if driver == "gels" and rcond is not None else driver  # gels has no cutoff
    a, b = wide(x), wide(y)
    solution, rank, values = least_squares.lstsq(a, b, rcond=cutoff, driver=routine)
    residuals = creation.full((0,), 0, values.dtype)
    if driver != "gelsy":
        residuals = _residuals(a, b, solution, None if driver == "gels" else rank)
    if driver in ("gels", "gelsy"):
        values = creation.full((0,), 0, values.dtype)
    rank = creation.full((0,), 0, dtypes.int64) if driver == "gels" else rank
    return rounded(solution, x), rounded(residuals, x), rank, rounded(values, x)


export(globals())
