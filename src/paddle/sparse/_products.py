"""Matrix products with a sparse operand or a sparse result. Batches do not broadcast."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, indexing, maps, sparse, views
from paddle.sparse._operator import check_form, check_tensor, sparse_operator
from paddle.sparse._pattern import Pattern, row_of
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.creation import with_rank


def _result_shape(x: Shape, y: Shape) -> Shape:
    if min(len(x), len(y)) < 2 or sizes.shapes_differ((*x[:-2], x[-1]), y[:-1]):
        raise ValueError(
            f"cannot multiply shapes {list(x)} and {list(y)}: they must be [*, m, k] and [*, k, n]"
        )
    return (*x[:-1], y[-1])


def _factors(x: Tensor, y: Tensor, left: Shape, right: Shape) -> tuple[Tensor, Tensor]:
    """Two operands' values in one dtype, provided that their shapes make a product."""
    y = coordinates.agreed(y, right, (*left[:-2], left[-1], right[-1]), "y")
    return maps.promote(x, y)


def _lines(x: Tensor) -> Tensor:
    """The rows of all the matrices, as one matrix."""
    return views.reshape(x, (math.prod(x._shape[:-1]), x._shape[-1]))


def _rows_and_columns(pattern: Pattern) -> tuple[Tensor, Tensor]:
    """Each place in one matrix that has those of the batch on its diagonal."""
    *batch, row, column = range(pattern.rank)
    return pattern.flat([*batch, row]), pattern.flat([*batch, column])


def _rising(pattern: Pattern, role: str) -> str | None:
    """The role that the pattern's rows have in a product, if they are in order."""
    return role if pattern.csr or pattern.coalesced else None


def times_dense(x: SparseTensor, y: Tensor) -> Tensor:
    shape, x = _result_shape(x._dense_shape, y._shape), with_rank(x, x.ndim)
    values, y = _factors(x._values, y, x._dense_shape, y._shape)
    how = {"height": math.prod(shape[:-1]), "rising": _rising(x._pattern, "rows")}
    product = sparse.times_dense(values, _lines(y), *_rows_and_columns(x._pattern), **how)
    return views.reshape(product, shape)


def _dense_times(x: Tensor, y: SparseTensor) -> Tensor:
    shape, y = _result_shape(x._shape, y._dense_shape), with_rank(y, y.ndim)
    x, values = _factors(x, y._values, x._shape, y._dense_shape)
    flipped = (*shape[:-2], shape[-1], shape[-2])
    operands = values, _lines(views.matrix_transpose(x)), *_rows_and_columns(y._pattern)[::-1]
    how = {"height": math.prod(flipped[:-1]), "rising": _rising(y._pattern, "cols")}
    product = sparse.times_dense(*operands, **how)
    return maps.copy(views.matrix_transpose(views.reshape(product, flipped)))


def _times_sparse(x: SparseTensor, y: SparseTensor) -> SparseTensor:
    """Rows and columns are numbered anew, so that those that store nothing cost nothing."""
    shape = _result_shape(x._dense_shape, y._dense_shape)
    x, y = with_rank(x, x.ndim), with_rank(y, y.ndim)
    a, b = x._pattern, y._pattern
    *batch, row, column = range(a.rank)
    row_names, i = coordinates.distinct(a.rows([*batch, row]), sort=True)
    column_names, j = coordinates.distinct(b.rows([column]), sort=True)
    shared = views.concat([a.rows([*batch, column]), b.rows([*batch, row])], 1)
    _, inner = coordinates.distinct(shared, sort=True)
    left = views.reshape(views.narrow(inner, 0, 0, a.count), (a.count,))
    right = views.reshape(views.narrow(inner, 0, a.count, None), (b.count,))
    places = sparse.product_places(i, left, right, j)
    rows, cols = row_of(places, 0), row_of(places, 1)
    factors = _factors(x._values, y._values, a.shape, b.shape)
    values = sparse.sampled_product(*factors, i, left, right, j, rows, cols)
    parts = [indexing.take(row_names, rows, 1), indexing.take(column_names, cols, 1)]
    return SparseTensor(a.moved(views.concat(parts, 0), shape, coalesced=True), values)


@sparse_operator
def matmul(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The product of [*, m, k] and [*, k, n], one or both of which are sparse.

    It is dense if an operand is, and otherwise sparse in the form of `x`.
    """
    check_tensor(x, "x")
    check_tensor(y, "y")
    if isinstance(y, SparseTensor):
        return _times_sparse(x, y) if isinstance(x, SparseTensor) else _dense_times(x, y)
    check_form(x, "x or y", is_sparse=True)
    return times_dense(x, y)


@sparse_operator
def mv(x: SparseTensor, vec: Tensor, name: str | None = None) -> Tensor:
    """A sparse matrix times a dense vector, as a dense vector."""
    if (x.ndim, vec.ndim) != (2, 1) or sizes.differ(x._dense_shape[1], vec._shape[0]):
        shapes = f"{list(x._dense_shape)} and {list(vec._shape)}"
        raise ValueError(f"cannot multiply shapes {shapes}: they must be [m, k] and [k]")
    return views.flatten(times_dense(x, views.reshape(vec, (*vec._shape, 1))))


def products_at(pattern: Pattern, x: Tensor, y: Tensor) -> Tensor:
    """The elements of `x @ y` at the places of a pattern that has no dense axis."""
    x = coordinates.agreed(x, pattern.shape, _result_shape(x._shape, y._shape), "the mask")
    x, y = _factors(x, y, x._shape, y._shape)
    lines = _lines(x), _lines(views.matrix_transpose(y))
    return sparse.row_products(*lines, *_rows_and_columns(pattern), rising=_rising(pattern, "rows"))


@sparse_operator
def masked_matmul(
    x: Tensor, y: Tensor, mask: SparseTensor, name: str | None = None
) -> SparseTensor:
    """`x @ y`, computed only where `mask` stores a value, whatever that is, and in its form."""
    pattern, _ = with_rank(mask, mask.ndim)._pattern.distinct(sort=False)
    return SparseTensor(pattern, products_at(pattern, x, y))
