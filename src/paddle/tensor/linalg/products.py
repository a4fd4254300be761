"""Products of vectors and matrices."""

from __future__ import annotations

import math

from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, products, reductions, views
from paddle._operator import exported, operator


@operator
def matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The matrix product over the last two axes; the others broadcast.

    A vector acts as a row on the left and as a column on the right, and is never transposed.
    """
    if not (x.ndim and y.ndim):
        raise ValueError(f"cannot multiply shapes {list(x._shape)} and {list(y._shape)}")
    a = views.matrix_transpose(x) if transpose_x and x.ndim > 1 else x
    b = views.matrix_transpose(y) if transpose_y and y.ndim > 1 else y
    if a.dtype is not b.dtype:
        a, b = maps.promote(a, b)
    if a.ndim > 1 and b.ndim > 1 and (a.ndim == 2 or b.ndim > 2):
        return products.matmul(a, b)
    if sizes.differ(a._shape[-1], b._shape[-min(2, b.ndim)]):
        raise ValueError(f"cannot multiply shapes {list(a._shape)} and {list(b._shape)}")
    if b.ndim > 2:
        result = products.matmul(views.basic_index(a, (None,)), b)
        return views.reshape(result, (*b._shape[:-2], b._shape[-1]))
    rows = views.reshape(a, (math.prod(a._shape[:-1]), a._shape[-1]))  # one large product
    columns = b if b.ndim == 2 else views.basic_index(b, (views.WHOLE, None))
    return views.reshape(products.matmul(rows, columns), (*a._shape[:-1], *b._shape[1:]))


@operator
def mm(input: Tensor, mat2: Tensor, name: str | None = None) -> Tensor:
    """The same as `matmul`."""
    return matmul(input, mat2)


@operator(aliases={"mat2": "y"})
def bmm(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The products of two equally long batches of matrices."""
    if x.ndim != 3 or y.ndim != 3 or sizes.differ(x._shape[0], y._shape[0]):
        raise ValueError(f"needs two equal batches, got {list(x._shape)} and {list(y._shape)}")
    return matmul(x, y)


@operator(aliases={"tensor": "y"})
def dot(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inner product of two vectors, or of each pair of rows. Nothing is conjugated."""
    if x.ndim not in (1, 2) or sizes.shapes_differ(x._shape, y._shape):
        shapes = f"{list(x._shape)} and {list(y._shape)}"
        raise ValueError(f"needs vectors or matrices of one shape, got {shapes}")
    x, y = maps.promote(x, y)
    return maps.cast(
        reductions.reduce_sum(maps.widened(x) * maps.widened(y), [x.ndim - 1]), x.dtype
    )


__all__ = exported(globals())
