"""Eigenvalues and eigenvectors.

The rules leave out the terms that are infinite at equal eigenvalues, and take the phase of a
complex eigenvector to be of no consequence.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import real, where
from oarlock.primitives.linalg import batches
from oarlock.primitives.linalg.matrices import (
    Type,
    as_row,
    identity_like,
    is_tracked,
    or_zeros,
    over,
    real_type,
    square_type,
)
from oarlock.primitives.linalg.systems import solve
from oarlock.primitives.maps import conj
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.views import diagonal, matrix_transpose


def _eigh_type(x: Any, upper: bool) -> list[Type]:
    return [(x.shape[:-1], real_type(x)), square_type(x)]


def eigh_arrays(x: np.ndarray, upper: bool = False, vectors: bool = True) -> Any:
    def one(matrix: np.ndarray) -> Any:
        return batches.scipy_linalg().eigh(
            matrix, lower=not upper, eigvals_only=not vectors, check_finite=False, driver="evd"
        )

    def kernel(x: np.ndarray) -> Any:
        if batches.keeps_precision(x):
            return batches.each(one, x)
        return (np.linalg.eigh if vectors else np.linalg.eigvalsh)(x, "U" if upper else "L")

    return batches.on_finite(kernel, x, read=np.triu if upper else np.tril)


def _eigh_rule(g: Any, out: Any) -> list[Tensor]:
    values, vectors = out
    scaled = vectors * as_row(or_zeros(g, out)[0], vectors)
    if g[1] is not None:
        inner, row = matmul(adjoint(vectors), g[1]), as_row(values, vectors)
        turn = over((inner - adjoint(inner)) * 0.5, row - matrix_transpose(row))
        scaled = scaled + matmul(vectors, turn)
    return [matmul(scaled, adjoint(vectors))]


eigh = Primitive("eigh", eigh_arrays, _eigh_type, vjp=_eigh_rule)
"""Rising eigenvalues and their vectors. It reads one triangle, and its gradient is Hermitian."""

_eigvalsh = Primitive(
    "eigvalsh",
    lambda x, upper: eigh_arrays(x, upper, vectors=False),
    lambda x, upper: _eigh_type(x, upper)[0],
)


def eigvalsh(x: Tensor, upper: bool) -> Tensor:
    """The vectors are computed only if a gradient may need them."""
    return eigh(x, upper=upper)[0] if is_tracked(x) else _eigvalsh(x, upper=upper)


def _eig_type(x: Any) -> list[Type]:
    shape, dtype = square_type(x)[0], dtypes.complex_of(dtypes.of(x.dtype)).numpy
    return [(shape[:-1], dtype), (shape, dtype)]


def _eig_finite(x: np.ndarray, vectors: bool) -> Any:
    if batches.keeps_precision(x):
        one = batches.scipy_linalg().eig
        return batches.each(lambda matrix: one(matrix, right=vectors, check_finite=False), x)
    return np.linalg.eig(x) if vectors else np.linalg.eigvals(x)


def _eig_rule(g: Any, out: Any) -> list[Tensor]:
    values, vectors = out
    basis, inner = adjoint(vectors), as_row(or_zeros(g, out)[0], vectors)
    turn: Any = 0
    if g[1] is not None:
        stretch = as_row(real(diagonal(matmul(basis, g[1]))), vectors)  # which normalising undoes
        row = conj(as_row(values, vectors))
        turn = over(matmul(basis, g[1] - vectors * stretch), row - matrix_transpose(row))
    return [solve(basis, matmul(where(identity_like(vectors), inner, turn), basis))]


eig = Primitive("eig", lambda x: batches.on_finite(_eig_finite, x, True), _eig_type, vjp=_eig_rule)
"""Complex eigenvalues, and vectors of length 1."""

_eigvals = Primitive(
    "eigvals", lambda x: batches.on_finite(_eig_finite, x, False), lambda x: _eig_type(x)[0]
)


def eigvals(x: Tensor) -> Tensor:
    """The vectors are computed only if a gradient may need them."""
    return eig(x)[0] if is_tracked(x) else _eigvals(x)
