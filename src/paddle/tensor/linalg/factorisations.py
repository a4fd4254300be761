"""Factorisations and inverses of the matrices in the last two axes.

Integers become the default float type, and half types are computed in float32. A matrix that
holds NaN or infinity gives NaN.
"""

from __future__ import annotations

from oarlock.core import dtypes, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import factorisations, maps, products, views
from paddle._arguments import as_operand
from paddle._operator import export, operator


def _wide(x: Tensor) -> Tensor:
    factorisations.check_matrices(x._shape)
    return maps.widened(maps.floating(x))


def _rounded(result: Tensor, x: Tensor) -> Tensor:
    """Undoes `_wide`."""
    dtype = dtypes.default() if x.dtype.kind in "bui" else x.dtype
    return maps.cast(result, dtype) if dtype.is_half else result


@operator
def cholesky(x: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """The lower triangular L for which L times its adjoint is `x`; with `upper`, that adjoint.

    `x` is taken to be Hermitian: only the result's triangle is read, and the gradient is
    Hermitian. A matrix that is not positive definite raises ValueError.
    """
    wide = _wide(x)
    if upper:
        return _rounded(products.adjoint(factorisations.cholesky(products.adjoint(wide))), x)
    return _rounded(factorisations.cholesky(wide), x)


@operator
def inverse(x: Tensor, name: str | None = None) -> Tensor:
    """The inverse of each square matrix. A singular one raises ValueError."""
    wide = _wide(x)
    identity = maps.cast(factorisations.identity_like(x), wide.dtype)
    return _rounded(factorisations.solve(wide, identity), x)


@operator(aliases={"A": "x", "B": "y"})
def solve(
    x: Tensor, y: Tensor, left: bool = True, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """The solution of `x @ result == y`, or without `left` of `result @ x == y`.

    With `left`, a `y` of one axis, or of the shape `x.shape[:-1]`, holds vectors. Leading axes
    broadcast. A singular matrix raises ValueError.
    """
    x, y = maps.promote(x, y)
    wide = _wide(x)
    if not left:
        flipped = (views.matrix_transpose(t) for t in (wide, _wide(y)))
        return _rounded(views.matrix_transpose(factorisations.solve(*flipped)), x)
    if y.ndim == 1 or not sizes.shapes_differ(y._shape, x._shape[:-1]):
        result = factorisations.solve(wide, _wide(views.reshape(y, (*y._shape, 1))))
        return _rounded(views.reshape(result, result._shape[:-1]), x)
    return _rounded(factorisations.solve(wide, _wide(y)), x)


@operator(method=False)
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
    u, s, vh = factorisations.svd(_wide(x), full=bool(full_matrices))
    return _rounded(u, x), _rounded(s, x), _rounded(vh, x)


@operator
def pinv(
    x: Tensor, rcond: float | Tensor = 1e-15, hermitian: bool = False, name: str | None = None
) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the largest count as zero.

    A tensor `rcond` broadcasts to the singular values. With `hermitian`, only the lower triangle
    is read.
    """
    limit = as_operand(rcond, dtypes.float64)
    return _rounded(factorisations.pinv(_wide(x), limit, hermitian=bool(hermitian))[0], x)


export(globals())
