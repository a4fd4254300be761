"""Products of vectors and matrices."""

from __future__ import annotations

import functools
import itertools
import math
import numbers
from typing import Any

from oarlock.core import dtypes, errors, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, products, reductions, views
from paddle._arguments import AxesLike, as_axes, as_ints, as_size, as_tensors
from paddle._operator import export, inplace, operator
from paddle.tensor.manipulation._axes import axis_pair

_SHORT_ROW = 16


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
    p, q = x._data, y._data
    if p.ndim == q.ndim == 2 and p.dtype is q.dtype and not (transpose_x or transpose_y):
        return products.matmul.dispatch((x, y), {})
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


@operator
def mv(x: Tensor, vec: Tensor, name: str | None = None) -> Tensor:
    """A matrix times a vector."""
    if x.ndim != 2 or vec.ndim != 1:
        raise ValueError(f"needs a matrix and a vector, got shapes {_listed(x, vec)}")
    return matmul(x, vec)


def _listed(*tensors: Tensor) -> str:
    return ", ".join(str(list(x._shape)) for x in tensors)


@fused
def _summed_product(x: Tensor, y: Tensor, axes: tuple[int, ...], dtype: dtypes.DType) -> Tensor:
    wide = dtypes.computed_in(dtype)
    return maps.cast(reductions.reduce_sum(maps.cast(x, wide) * maps.cast(y, wide), axes), dtype)


@operator(aliases={"tensor": "y"})
def dot(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inner product of two vectors, or of each pair of rows. Nothing is conjugated."""
    if x.ndim not in (1, 2) or sizes.shapes_differ(x._shape, y._shape):
        raise ValueError(f"needs vectors or matrices of one shape, got {_listed(x, y)}")
    x, y = maps.promote(x, y)
    return _summed_product(x, y, (x.ndim - 1,), x.dtype)


@operator(method=False)
def vecdot(x: Tensor, y: Tensor, axis: AxesLike = -1, name: str | None = None) -> Tensor:
    """The sum of `conj(x) * y` along `axis`, after broadcasting, in the dtype that `sum` gives."""
    x, y = maps.promote(x, y)
    dtype = dtypes.int64 if x.dtype in (dtypes.bool_, dtypes.int32) else x.dtype
    return _summed_product(maps.conj(x), y, as_axes(axis, max(x.ndim, y.ndim)), dtype)


@operator
def inner(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Sums of products over the last axes. One element that does not fit acts as a factor."""
    if not (x.ndim and y.ndim) or sizes.differ(x._shape[-1], y._shape[-1]):
        if 1 in (math.prod(x._shape), math.prod(y._shape)):
            return x * y
        raise ValueError(f"the last axes must be equally long, got shapes {_listed(x, y)}")
    rows = views.reshape(y, (math.prod(y._shape[:-1]), y._shape[-1]))
    return views.reshape(matmul(x, rows, False, True), (*x._shape[:-1], *y._shape[:-1]))


@operator
def matrix_transpose(x: Tensor, name: str | None = None) -> Tensor:
    """A view with the last two axes swapped."""
    if x.ndim < 2:
        raise ValueError(f"needs two or more axes, got shape {list(x._shape)}")
    return views.matrix_transpose(x)


@functools.lru_cache(256)
def _cheapest_splits(sides: tuple[int, ...]) -> dict[tuple[int, int], int]:
    """Where to split each run of a chain whose matrix i has shape `sides[i : i + 2]`."""
    count = len(sides) - 1
    costs, splits = {(i, i + 1): 0 for i in range(count)}, {}
    for length in range(2, count + 1):
        for i, j in zip(range(count), range(length, count + 1)):
            costs[i, j], splits[i, j] = min(
                (costs[i, k] + costs[k, j] + sides[i] * sides[k] * sides[j], k)
                for k in range(i + 1, j)
            )
    return splits


@operator
def multi_dot(x: list[Tensor], name: str | None = None) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. Either end may be a vector."""
    chain = as_tensors(x)
    first, last = chain[0], chain[-1]
    if len(chain) < 2 or {first.ndim, last.ndim} - {1, 2} or any(t.ndim != 2 for t in chain[1:-1]):
        raise ValueError(f"needs two or more matrices, got shapes {_listed(*chain)}")
    if any(sizes.differ(a._shape[-1], b._shape[0]) for a, b in itertools.pairwise(chain)):
        raise ValueError(f"cannot multiply shapes {_listed(*chain)}")
    products.check_one_dtype(*chain)
    inside = [matrix._shape[0] for matrix in chain[1:]]
    sides = math.prod(first._shape[:-1]), *inside, math.prod(last._shape[1:])
    splits = _cheapest_splits(tuple(map(products.estimated, sides)))

    def product(i: int, j: int) -> Tensor:
        if j == i + 1:
            return chain[i]
        return matmul(product(i, splits[i, j]), product(splits[i, j], j))

    return product(0, len(chain))


@fused
def _added_product(added: Tensor, x: Tensor, y: Tensor, beta: Any, alpha: Any) -> Tensor:
    products.check_one_dtype(added, x, y)
    product = products.matmul(maps.widened(x), maps.widened(y))
    added = views.broadcast_to(maps.widened(added), product._shape)
    return maps.cast(_scaled(added, beta) + _scaled(product, alpha), x.dtype)


@operator
def addmm(
    input: Tensor,
    x: Tensor,
    y: Tensor,
    beta: float = 1.0,
    alpha: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """`beta * input + alpha * (x @ y)` for matrices. With `beta` 0, a NaN in `input` is dropped."""
    if x.ndim != 2 or y.ndim != 2 or input.ndim not in (1, 2):
        raise ValueError(f"needs a vector or matrix and two matrices, got {_listed(input, x, y)}")
    return _added_product(input, x, y, _factor(beta, x), _factor(alpha, x))


@operator
def baddbmm(
    input: Tensor,
    x: Tensor,
    y: Tensor,
    beta: float = 1.0,
    alpha: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """`addmm` for two equally long batches of matrices."""
    if x.ndim != 3 or y.ndim != 3 or input.ndim not in (2, 3):
        raise ValueError(f"needs a matrix or batch and two batches, got {_listed(input, x, y)}")
    if sizes.differ(x._shape[0], y._shape[0]):
        raise ValueError(f"needs two equal batches, got {_listed(x, y)}")
    return _added_product(input, x, y, _factor(beta, x), _factor(alpha, x))


def _factor(value: Any, x: Tensor) -> Any:
    """`value` as something that scales `x` without changing its dtype."""
    if not isinstance(value, (Tensor, numbers.Number)):
        raise errors.ArgumentError(f"alpha and beta must be numbers, got {value!r}")
    return value if x.dtype.kind in "fc" else _whole(value, x.dtype)


def _whole(value: Any, dtype: dtypes.DType) -> int:
    if value != int(value):
        raise ValueError(f"cannot scale {dtype.label} tensors by {value}")
    return int(value)


def _scaled(x: Tensor, factor: Any) -> Tensor:
    """`x * factor` in the dtype of `x`. As in BLAS, 0 times anything is 0."""
    if isinstance(factor, Tensor) or factor not in (0, 1):
        return x * factor
    return x if factor else arithmetic.where(creation.constant(False, dtypes.bool_), x, False)


addmm_ = inplace(addmm)
baddbmm_ = inplace(baddbmm)


@operator(aliases={"vec2": "y"})
def outer(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The matrix of each element of `x` times each element of `y`; both are flattened."""
    return views.reshape(x, (math.prod(x._shape), 1)) * views.flatten(y)


ger = outer


def _with_rows(x: Tensor, row: sizes.Shape) -> Tensor:
    """`x` with its last two axes broadcast to `row`, and made into one."""
    lead = x._shape[:-2]
    return views.reshape(views.broadcast_to(x, (*lead, *row)), (*lead, math.prod(row)))


@operator
def kron(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The Kronecker product: a block `element * y` for each element of `x`."""
    ndim = max(x.ndim, y.ndim)
    blocks, block = ((1,) * (ndim - t.ndim) + t._shape for t in (x, y))
    left = views.reshape(x, [n for size in blocks for n in (size, 1)])
    right = views.reshape(y, [n for size in block for n in (1, size)])
    if ndim > 1 and block[-1] in range(2, _SHORT_ROW):  # repeat first, so that the loop is long
        row = blocks[-1], block[-1]
        left, right = (_with_rows(part, row) for part in (left, right))
    return views.reshape(left * right, [a * b for a, b in zip(blocks, block)])


def _axis_of(x: Tensor, axis: Any) -> int:
    """Like `as_axis`, for the operators from which Paddle raises IndexError."""
    if type(axis) is not int:
        (axis,) = as_ints([axis])
    ndim = x._data.ndim
    if not -ndim <= axis < ndim:
        raise IndexError(f"axis {axis} is out of range for shape {list(x._shape)}")
    return axis % ndim


@operator
def trace(
    x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """The sum of a diagonal, by default of the first two axes, in the dtype of `x`."""
    axes = _axis_of(x, axis1), _axis_of(x, axis2)
    pair = axis_pair(x, *axes) if axes[0] == axes[1] else axes  # which refuses equal ones
    return reductions.diagonal_sum(x, as_size(offset), pair)


def _cross_size(axis: int, *shapes: sizes.Shape) -> int:
    if sizes.shapes_differ(*shapes) or any(sizes.differ(shape[axis], 3) for shape in shapes):
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise ValueError(f"needs one shape with size 3 at axis {axis}, got {listed}")
    return 3


@fused
def _cross(x: Tensor, y: Tensor, axis: int) -> Tensor:
    end = sizes.deferred(_cross_size, axis, x._shape, y._shape)  # checks unknown sizes on each run
    a, b = (
        [views.narrow(t, axis, i, i + 1) for i in range(3)]
        for t in (views.narrow(maps.widened(operand), axis, 0, end) for operand in (x, y))
    )
    parts = [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]
    return maps.cast(views.concat(parts, axis), x.dtype)


@operator
def cross(x: Tensor, y: Tensor, axis: int | None = 9, name: str | None = None) -> Tensor:
    """The cross product along `axis`. The default, 9, means the first axis of size 3."""
    if axis is None or axis == 9:
        if 3 not in x._shape:
            raise ValueError(f"shape {list(x._shape)} has no axis of size 3")
        axis = x._shape.index(3)
    axis = _axis_of(x, axis)
    _cross_size(axis, x._shape, y._shape)
    return _cross(*maps.promote(x, y), axis)


export(globals())
