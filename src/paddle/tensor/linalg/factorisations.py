"""Factorisations of the matrices in the last two axes, with LAPACK's signs and order.

A matrix that holds NaN or infinity gives NaN.
"""

from __future__ import annotations

from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, products, views
from oarlock.primitives.linalg import elimination, matrices, orthogonal, singular, spectra, systems
from paddle._operator import export, operator
from paddle.tensor.linalg._operands import rounded, wide


@operator(static_kinds="fc")
def cholesky(x: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """The lower triangular L for which L times its adjoint is `x`; with `upper`, that adjoint.

    `x` is taken to be Hermitian: only the result's triangle is read, and the gradient is
    Hermitian. A matrix that is not positive definite raises ValueError.
    """
    if upper:
        return rounded(products.adjoint(systems.cholesky(products.adjoint(wide(x)))), x)
    return rounded(systems.cholesky(wide(x)), x)


@operator(static_kinds="fc")
def lu(
    x: Tensor, pivot: bool = True, get_infos: bool = False, name: str | None = None
) -> tuple[Tensor, ...]:
    """L and U in one matrix, and the row that each step swapped in, in int32 and counted from 1.

    `get_infos` adds the position, from 1, of the first zero on U's diagonal, or 0 for none.
    """
    factors, pivots, info = elimination.lu(wide(x), pivot=bool(pivot))
    return (rounded(factors, x), pivots, info)[: 3 if get_infos else 2]


@fused
def _permutation_matrix(places: Tensor, factors: Tensor) -> Tensor:
    ones = views.reshape(places, (*places._shape, 1)) == creation.iota(factors._shape[-2])
    return maps.cast(ones, factors.dtype)


@operator(static_kinds="fc")
def lu_unpack(
    x: Tensor,
    y: Tensor,
    unpack_ludata: bool = True,
    unpack_pivots: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """P, L and U, whose product is the matrix for which `lu` gave `x` and the pivots `y`.

    What is not asked for is an empty vector.
    """
    side, height = matrices.shorter_side(x._shape), x._shape[-2]
    if sizes.shapes_differ(y._shape[:-1], x._shape[:-2]):
        raise ValueError(f"pivots {list(y._shape)} do not fit factors {list(x._shape)}")
    p, lower, upper = (creation.full((0,), 0, x.dtype) for _ in range(3))
    if unpack_pivots:
        p = _permutation_matrix(elimination.row_order(y, size=height, undo=True), x)
    if unpack_ludata:
        lower = matrices.unit_lower(matrices.columns(x, None, side))
        upper = matrices.triangle(matrices.rows(x, None, side), True)
    return p, lower, upper


@operator(static_kinds="fc")
def qr(x: Tensor, mode: str = "reduced", name: str | None = None) -> Any:
    """Q with orthonormal columns and an upper triangular R, whose product is `x`.

    Q is square in the mode "complete", and left out in the mode "r". The gradient needs the first
    min(rows, columns) columns of `x` to be independent.
    """
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"mode must be 'reduced', 'complete' or 'r', got {mode!r}")
    if mode == "r":
        return rounded(orthogonal.qr_r(wide(x)), x)
    q, r = orthogonal.qr(wide(x), full=mode == "complete")
    return rounded(q, x), rounded(r, x)


def _check_reflections(x: Tensor, tau: Tensor, *others: Tensor) -> None:
    matrices.check_matrices(x._shape)
    if not tau.ndim or sizes.shapes_differ(x._shape[:-2], tau._shape[:-1]):
        raise AssertedError(f"tau {list(tau._shape)} does not fit matrices {list(x._shape)}")
    if any(other.dtype is not x.dtype for other in (tau, *others)):
        labels = ", ".join(t.dtype.label for t in (x, tau, *others))
        raise AssertedError(f"the tensors must have one dtype, got {labels}")


def _checked_width(height: int, width: int, count: int) -> int:
    if not height >= width >= count:
        raise AssertedError(f"needs rows >= columns >= reflections, got {height, width, count}")
    return width


@operator(static_kinds="fc")
def householder_product(x: Tensor, tau: Tensor, name: str | None = None) -> Tensor:
    """The first columns, as many as `x` has, of the product of `I - tau[i] * v @ adjoint(v)`.

    v is column i of `x`, with a 1 on the diagonal and zeros above it.
    """
    _check_reflections(x, tau)
    width = sizes.deferred(_checked_width, *x._shape[-2:], tau._shape[-1])
    vectors = matrices.columns(wide(x), None, width)
    start = views.broadcast_to(maps.cast(matrices.identity_like(vectors), vectors.dtype), x._shape)
    return rounded(orthogonal.reflect(vectors, maps.cast(tau, vectors.dtype), start), x)


def _missing_rows(shape: sizes.Shape, count: int, size: int, backwards: bool) -> int:
    """How many rows of zeros make an operand with `size` rows fit the square Q."""
    if count != min(shape):
        raise AssertedError(f"matrices {list(shape)} need {min(shape)} values of tau, got {count}")
    if size != shape[0] and (backwards or size != count):
        raise AssertedError(f"y has size {size} along the axis that meets a Q of {shape[0], count}")
    return shape[0] - size


@operator(static_kinds="fc")
def ormqr(
    x: Tensor,
    tau: Tensor,
    y: Tensor,
    left: bool = True,
    transpose: bool = False,
    name: str | None = None,
) -> Tensor:
    """`Q @ y`, or without `left` `y @ Q`, for Q = `householder_product(x, tau)` or its adjoint.

    Q has the shape of a tall `x`; where `y` fits only the square Q, that is taken.
    """
    _check_reflections(x, tau, y)
    if y.ndim < 2 or sizes.shapes_differ(x._shape[:-2], y._shape[:-2]):
        raise AssertedError(f"y {list(y._shape)} does not fit matrices {list(x._shape)}")
    operand = wide(y) if left else products.adjoint(wide(y))
    *batch, size, width = operand._shape
    backwards, count = bool(transpose) == bool(left), tau._shape[-1]
    if (missing := sizes.deferred(_missing_rows, x._shape[-2:], count, size, backwards)) != 0:
        zeros = creation.full((*batch, missing, width), 0, operand.dtype)
        operand = views.concat([operand, zeros], y.ndim - 2)
    result = orthogonal.reflect(wide(x), maps.cast(tau, operand.dtype), operand, backwards)
    result = matrices.rows(result, None, count) if backwards else result
    return rounded(result if left else products.adjoint(result), x)


@operator(method=False, static_kinds="fc")
def svd(
    x: Tensor,
    full_matrices: bool = False,
    name: str | None = None,
    *,
    out: tuple[Tensor, Tensor, Tensor] | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """U, the singular values in falling order, and the adjoint of V.

    U and V are square with `full_matrices`. They have no derivative where singular values are
    equal or zero; the terms that would be infinite there are left out of the gradient.
    """
    u, s, vh = singular.svd(wide(x), full=bool(full_matrices))
    return rounded(u, x), rounded(s, x), rounded(vh, x)


@operator(method=False, static_kinds="fc")
def svdvals(x: Tensor, name: str | None = None) -> Tensor:
    """The singular values, in falling order."""
    return rounded(singular.svdvals(wide(x)), x)


def _is_upper(letter: str) -> bool:
    if letter not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', got {letter!r}")
    return letter == "U"


@operator(method=False, static_kinds="fc")
def eigh(x: Tensor, UPLO: str = "L", name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rising eigenvalues of Hermitian matrices, and their orthonormal vectors as columns.

    Only the lower ("L") or upper ("U") triangle is read, and the gradient is Hermitian. It leaves
    out the terms that would be infinite at equal eigenvalues.
    """
    values, vectors = spectra.eigh(wide(x), upper=_is_upper(UPLO))
    return rounded(values, x), rounded(vectors, x)


@operator(static_kinds="fc")
def eigvalsh(x: Tensor, UPLO: str = "L", name: str | None = None) -> Tensor:
    """The eigenvalues that `eigh` gives."""
    return rounded(spectra.eigvalsh(wide(x), _is_upper(UPLO)), x)


@operator(static_kinds="fc")
def eig(x: Tensor, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The eigenvalues, unsorted, and eigenvectors of length 1 as columns. Both are complex."""
    return spectra.eig(wide(x))


@operator(static_kinds="fc")
def eigvals(x: Tensor, name: str | None = None) -> Tensor:
    """The complex eigenvalues: as in Paddle, in the order of the transpose's `eig`."""
    return spectra.eigvals(views.matrix_transpose(wide(x)))


export(globals())
