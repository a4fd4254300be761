"""Covariance, correlation, and principal components by random projection."""

from __future__ import annotations

import numbers
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, products, random, views
from oarlock.primitives.linalg import orthogonal, singular
from oarlock.primitives.linalg.weights import checked_weights
from oarlock.primitives.products import adjoint
from oarlock.primitives.reductions import reduce_sum
from paddle._arguments import as_operand
from paddle._operator import export, operator
from paddle.tensor.linalg._operands import rounded, wide


def _variables(x: Tensor, rowvar: bool) -> Tensor:
    """A row for each variable."""
    if x.ndim not in (1, 2):
        raise ValueError(f"needs a vector or a matrix, got shape {list(x._shape)}")
    table = wide(x if x.ndim == 2 else views.basic_index(x, (None,)))
    return table if rowvar or table._shape[0] == 1 else views.matrix_transpose(table)


def _weights(given: Any, table: Tensor, label: str) -> Tensor:
    if not isinstance(given, Tensor):
        raise ArgumentError(f"{label} must be a Tensor, got {type(given).__name__}")
    vector = given if given.ndim else views.flatten(given)
    vector = checked_weights(vector, count=table._shape[1], label=label, whole=label == "fweights")
    return maps.cast(vector, dtypes.real_of(table.dtype))


@fused
def _centred(x: Tensor, axis: int) -> Tensor:
    return x - reduce_sum(x, [axis], True) / x._shape[axis]


def _squeezed(x: Tensor) -> Tensor:
    return views.reshape(x, ()) if x._shape == (1, 1) else x


@operator(static_kinds="f")
def cov(
    x: Tensor,
    rowvar: bool = True,
    ddof: bool = True,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The covariances of the rows of `x`, or without `rowvar` of its columns; 0-d for one.

    `ddof` makes the estimate unbiased. `fweights` says how often each observation occurred, and
    `aweights` how much it counts. A single row is one variable, whatever `rowvar` says.
    """
    table = _variables(x, rowvar)
    if fweights is None and aweights is None:
        weighted = centred = _centred(table, 1)
        freedom = creation.constant(table._shape[1], dtypes.real_of(table.dtype)) - float(ddof)
    else:
        counts: Any = 1 if fweights is None else _weights(fweights, table, "fweights")
        worth: Any = 1 if aweights is None else _weights(aweights, table, "aweights")
        weights = counts * worth
        total = reduce_sum(weights, [0])
        centred = table - reduce_sum(table * weights, [1], True) / total
        weighted = centred * weights
        freedom = total - reduce_sum(weights * worth, [0]) / total * float(ddof)
    return rounded(
        _squeezed(products.matmul(weighted, adjoint(centred)) / arithmetic.relu(freedom)), x
    )


def _within_one(x: Tensor) -> Tensor:
    """Only rounding takes a correlation beyond 1, so the gradient stays as it is."""
    fixed = views.stop_gradient(x)
    return x - arithmetic.where(fixed > 1, fixed - 1, arithmetic.where(fixed < -1, fixed + 1, 0))


@fused
def _correlations(moments: Tensor) -> Tensor:
    variances = views.diagonal(moments)
    spread = elementary.sqrt(maps.cast(variances, dtypes.real_of(moments.dtype)))
    result = moments / spread / views.reshape(spread, (*spread._shape, 1))
    if not result.dtype.is_complex:
        return _within_one(result)
    parts = arithmetic.real(result), arithmetic.imag(result)
    return arithmetic.make_complex(*map(_within_one, parts))


@operator(static_kinds="f")
def corrcoef(x: Tensor, rowvar: bool = True, name: str | None = None) -> Tensor:
    """`cov` divided by the variables' standard deviations. A constant variable gives NaN."""
    centred = _centred(_variables(x, rowvar), 1)
    return rounded(_squeezed(_correlations(products.matmul(centred, adjoint(centred)))), x)


def _checked_rank(q: int | None, shape: sizes.Shape) -> int:
    if q is not None and q > min(shape):
        raise ValueError(f"q must not exceed the shorter side of matrices {list(shape)}, got {q}")
    return min(6, *shape) if q is None else q


def _sketch(x: Tensor, q: Any, niter: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Halko, Martinsson and Tropp's subspace iteration."""
    for label, value in (("q", 0 if q is None else q), ("niter", niter)):
        if not isinstance(value, numbers.Integral) or int(value) < 0:
            raise ValueError(f"{label} must be an integer that is not negative, got {value!r}")
    count = sizes.deferred(_checked_rank, None if q is None else int(q), x._shape[-2:])
    probes = maps.cast(random.normal((x._shape[-1], count), dtypes.real_of(x.dtype)), x.dtype)
    basis, xh = orthogonal.qr(products.matmul(x, probes), full=False)[0], adjoint(x)
    for matrix in (xh, x) * niter:
        basis = orthogonal.qr(products.matmul(matrix, basis), full=False)[0]
    u, s, vh = singular.svd(products.matmul(adjoint(basis), x), full=False)
    return products.matmul(basis, u), s, adjoint(vh)


@operator(static_kinds="fc")
def svd_lowrank(
    x: Tensor,
    q: int | None = None,
    niter: int = 2,
    M: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Estimates of the `q` (by default 6) largest singular values of `x - M`, as U, S and V.

    They come from a random projection, which `niter` rounds refine. V is not transposed.
    """
    matrix = wide(x)
    if M is not None:
        matrix = matrix - views.broadcast_to(as_operand(M, matrix.dtype), x._shape)
    u, s, v = _sketch(matrix, q, niter)
    return rounded(u, x), rounded(s, x), rounded(v, x)


@operator(static_kinds="fc")
def pca_lowrank(
    x: Tensor, q: int | None = None, center: bool = True, niter: int = 2, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """`svd_lowrank`, with `center` of `x` minus its mean row. V holds the principal directions."""
    u, s, v = _sketch(_centred(wide(x), x.ndim - 2) if center else wide(x), q, niter)
    return rounded(u, x), rounded(s, x), rounded(v, x)


export(globals())
