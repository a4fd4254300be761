"""Operators on two tensors, at least one of which is sparse.

Two sparse operands have one shape, and the result takes the form of the first.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, creation, indexing, maps, views
from paddle.sparse._dense import LayoutError
from paddle.sparse._operator import check_form, check_tensor, sparse_operator
from paddle.sparse._pattern import Pattern
from paddle.sparse._products import masked_matmul, matmul, mv  # noqa: F401
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.creation import with_rank

Combine = Callable[[Any, Any], Tensor]


def _check_operands(x: Any, y: Any) -> None:
    if not isinstance(y, SparseTensor):
        check_form(x, "x", is_sparse=True)
    for name, value in ("x", x), ("y", y):
        if not isinstance(value, maps.SCALARS):
            check_tensor(value, name)


def _spread(values: Tensor, places: Tensor, count: Any) -> Tensor:
    zeros = creation.full((count, *values._shape[1:]), 0, values.dtype)
    return indexing.index_add(zeros, places, values)


def _on_union(combine: Combine, x: SparseTensor, y: SparseTensor) -> SparseTensor:
    """`combine` of the elements, at the places where either stores one."""
    y = y._holding(coordinates.agreed(y._values, y._dense_shape, x._dense_shape, "y"))
    if x._pattern is y._pattern:
        x, y = x._merged(), y._merged()
        return x._holding(combine(x._values, y._values))
    rank = max(x._pattern.rank, y._pattern.rank)
    x, y = with_rank(x, rank), with_rank(y, rank)
    a, b = x._pattern, y._pattern
    indices, places = coordinates.distinct(views.concat([a.indices, b.indices], 1), sort=True)
    left = _spread(x._values, views.narrow(places, 0, 0, a.count), indices._shape[1])
    right = _spread(y._values, views.narrow(places, 0, a.count, None), indices._shape[1])
    dtype = max(a.index_dtype, b.index_dtype, key=lambda each: each.itemsize)
    return SparseTensor(Pattern(indices, a.shape, a.csr, dtype, True), combine(left, right))


def _on_stored(combine: Combine, x: SparseTensor, y: Any) -> SparseTensor:
    """`combine` of the stored elements with a number, or a dense tensor that broadcasts to `x`."""
    if combine is operator.add or x.dtype.kind not in "fc":  # else it distributes over repeats
        x = x._merged()
    if isinstance(y, Tensor) and y.ndim:
        y = x._pattern.sample(y)
    return x._holding(combine(x._values, y))


def _densely(combine: Combine, x: Any, y: Any) -> Tensor:
    return combine(
        *(each.to_dense() if isinstance(each, SparseTensor) else each for each in (x, y))
    )


def _additive(combine: Combine, x: Any, y: Any) -> Tensor:
    _check_operands(x, y)
    if isinstance(x, SparseTensor) and isinstance(y, SparseTensor):
        return _on_union(combine, x, y)
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
        raise LayoutError("a number would fill the sparse tensor; call to_dense() first")
    return _densely(combine, x, y)


@sparse_operator
def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x + y. It stores a value wherever either does, and is dense if either is.

    But a dense vector `y` is a bias: it is added along the last axis to the stored elements alone,
    if `x` has several axes. The operator `+` makes no such exception.
    """
    if (
        isinstance(x, SparseTensor)
        and isinstance(y, Tensor)
        and y.is_dense()
        and y.ndim == 1 < x.ndim
    ):
        return _on_stored(operator.add, x, y)
    return _additive(operator.add, x, y)


def plus(x: Any, y: Any) -> Tensor:
    """The operator `+`."""
    has_bias = isinstance(y, Tensor) and y.is_dense() and y.ndim == 1
    return add(x, views.reshape(y, (1,) * (x.ndim - 1) + y._shape) if has_bias else y)


def times(x: Any, y: Any) -> Tensor:
    """The operator `@`."""
    return mv(x, y) if isinstance(y, Tensor) and y.is_dense() and y.ndim == 1 else matmul(x, y)


@sparse_operator
def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x - y. It stores a value wherever either does, and is dense if either is."""
    return _additive(operator.sub, x, y)


@sparse_operator
def multiply(x: Any, y: Any, name: str | None = None) -> SparseTensor:
    """x * y. It stores a value wherever a sparse operand does.

    The other operand may be a number, or a dense tensor that broadcasts to the sparse one.
    """
    _check_operands(x, y)
    if isinstance(x, SparseTensor) and isinstance(y, SparseTensor):
        return _on_union(operator.mul, x, y)
    return _on_stored(operator.mul, *((x, y) if isinstance(x, SparseTensor) else (y, x)))


@sparse_operator
def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y. A number or a dense `y` divides the stored elements alone.

    A sparse `y` gives infinity or NaN wherever it stores nothing. The result then stores every
    element, and takes the memory of a dense tensor; it is one if `x` is not sparse.
    """
    _check_operands(x, y)
    if not isinstance(y, SparseTensor):
        return _on_stored(operator.truediv, x, y)
    if not isinstance(x, SparseTensor):
        return _densely(operator.truediv, x, y)
    old = x._pattern
    y = y._holding(coordinates.agreed(y._values, y._dense_shape, old.shape, "y"))
    quotient, lines = _densely(operator.truediv, x, y), math.prod(old.shape[: old.rank])
    indices = coordinates.unravel(creation.iota(lines), shape=old.shape[: old.rank])
    values = views.reshape(quotient, (lines, *old.shape[old.rank :]))
    return SparseTensor(old.but(indices=indices, coalesced=True), values)


@sparse_operator
def is_same_shape(x: Any, y: Any) -> bool:
    """Whether two tensors, dense or sparse, have one shape."""
    check_tensor(x, "x")
    return x.is_same_shape(y)


@sparse_operator
def mask_as(x: Tensor, mask: SparseTensor, name: str | None = None) -> SparseTensor:
    """The elements of `x` where `mask` stores a value, whatever that is, and in its form."""
    pattern, _ = mask._pattern.distinct(sort=False)
    return SparseTensor(
        pattern, pattern.sample(coordinates.agreed(x, x._shape, pattern.shape, "x"))
    )
