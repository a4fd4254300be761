"""Identities, triangles, diagonals and grids."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.errors import ArgumentError, RangeError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    creation,
    indexing,
    maps,
    scans,
    views,
)
from paddle._arguments import (
    DTypeLike,
    IntLike,
    as_dtype,
    as_ints,
    as_operand,
    as_shape,
    as_size,
    as_tensors,
)
from paddle._operator import export, inplace, operator
from paddle.tensor.creation.conversion import assign


@fused
def _identity(ones: Tensor) -> Tensor:
    rows, columns = (indexing.positions(ones._shape, axis) for axis in (0, 1))
    return arithmetic.where(rows == columns, ones, False)


@operator(method=False, aliases={"n": "num_rows", "m": "num_columns"})
def eye(
    num_rows: IntLike,
    num_columns: IntLike | None = None,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere."""
    shape = as_shape([num_rows, num_rows if num_columns is None else num_columns])
    if any(type(size) is int and size < 0 for size in shape):
        raise ArgumentError(f"the numbers of rows and columns must not be negative, got {shape}")
    return _identity(creation.full(shape, 1, as_dtype(dtype)))


@fused
def _masked(x: Tensor, keep: Any, diagonal: Tensor) -> Tensor:
    rows, columns = (indexing.positions(x._shape[-2:], axis) for axis in (0, 1))
    return arithmetic.where(keep(columns - rows, diagonal), x, False)


def _triangle(x: Tensor, keep: Any, diagonal: IntLike) -> Tensor:
    if x.ndim < 2:
        raise ValueError(f"needs at least two axes, got shape {list(x._shape)}")
    return _masked(x, keep, creation.constant(as_size(diagonal), dtypes.int64))


@operator
def tril(
    x: Tensor, diagonal: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`x` with zeros above the given diagonal of its last two axes."""
    return _triangle(x, arithmetic.less_equal, diagonal)


@operator
def triu(
    x: Tensor, diagonal: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`x` with zeros below the given diagonal of its last two axes."""
    return _triangle(x, arithmetic.greater_equal, diagonal)


tril_ = inplace(tril)
triu_ = inplace(triu)


def _triangle_indices(
    row: int, col: int | None, offset: int, dtype: DTypeLike, lower: bool
) -> Tensor:
    rows, columns, offset = as_ints([row, row if col is None else col, offset])
    wanted = as_dtype(dtype, dtypes.int64)
    if rows < 0 or columns < 0:
        raise ArgumentError(f"row and col must not be negative, got {rows} and {columns}")
    if wanted.kind not in "iu" or max(rows, columns) - 1 > np.iinfo(wanted.numpy).max:
        raise ArgumentError(f"{wanted.label} cannot hold indices of shape [{rows}, {columns}]")
    offset = max(-rows, min(offset, columns))
    return creation.triangle(rows=rows, columns=columns, offset=offset, lower=lower, dtype=wanted)


@operator(method=False)
def tril_indices(row: int, col: int | None, offset: int = 0, dtype: DTypeLike = "int64") -> Tensor:
    """The row indices over the column indices of the elements that `tril` keeps, row by row."""
    return _triangle_indices(row, col, offset, dtype, lower=True)


@operator(method=False)
def triu_indices(
    row: int, col: int | None = None, offset: int = 0, dtype: DTypeLike = "int64"
) -> Tensor:
    """The row indices over the column indices of the elements that `triu` keeps, row by row."""
    return _triangle_indices(row, col, offset, dtype, lower=False)


def _diagonal_matrix(vectors: Tensor, offset: int, padding: Any) -> Tensor:
    """The last axis as a diagonal of two."""
    *batch, length = vectors._shape
    row, column, side = max(-offset, 0), max(offset, 0), length + abs(offset)
    key = (row * side + column, (row + length - 1) * side + column + length, side + 1)
    flat = views.broadcast_to(as_operand(padding, vectors.dtype), (*batch, side * side))
    if length != 0:
        flat = views.put_slice(flat, (*[views.WHOLE] * len(batch), key), vectors)
    return views.reshape(flat, (*batch, side, side))


@operator(aliases={"diagonal": "offset"})
def diag(x: Tensor, offset: int = 0, padding_value: float = 0, name: str | None = None) -> Tensor:
    """A matrix with the vector `x` on a diagonal, or a copy of a diagonal of the matrix `x`."""
    if x.ndim == 2:
        return maps.copy(x.diagonal(offset))
    if x.ndim > 2:
        raise ValueError(f"needs a vector or a matrix, got shape {list(x._shape)}")
    return _diagonal_matrix(views.flatten(x), as_ints([offset])[0], padding_value)


@operator
def diagflat(x: Tensor, offset: int = 0, name: str | None = None) -> Tensor:
    """A square matrix with all the elements of `x` on a diagonal."""
    return _diagonal_matrix(views.flatten(x), as_ints([offset])[0], 0)


@operator
def diag_embed(input: Any, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices along the result's axes `dim1` and `dim2`, with the last axis on a diagonal."""
    x = input if isinstance(input, Tensor) else assign(input)
    axes, ndim = as_ints([dim1, dim2]), x.ndim + 1
    if not (x.ndim and all(-ndim <= axis < ndim for axis in axes) and (axes[0] - axes[1]) % ndim):
        raise RangeError(f"dim1 and dim2 must be two of the result's {ndim} axes, got {list(axes)}")
    matrices = _diagonal_matrix(x, as_ints([offset])[0], 0)
    axes = tuple(axis % ndim for axis in axes)
    if axes == (ndim - 2, ndim - 1):
        return matrices
    return maps.copy(views.move_axes(matrices, (ndim - 2, ndim - 1), axes))


@operator
def vander(
    x: Tensor, n: int | None = None, increasing: bool = False, name: str | None = None
) -> Tensor:
    """A row for each element of a vector, with its powers from `n - 1` down to 0, or else up."""
    if x.ndim != 1:
        raise ValueError(f"needs a vector, got shape {list(x._shape)}")
    shape = creation.check_shape((x._shape[0], x._shape[0] if n is None else as_size(n)))
    powers = scans.cumprod(_one_then_repeats(views.broadcast_to(x[:, None], shape)), axis=1)
    return powers if increasing else maps.copy(views.narrow(powers, 1, None, None, -1))


@fused
def _one_then_repeats(x: Tensor) -> Tensor:
    return arithmetic.where(indexing.positions(x._shape, 1) == 0, True, x)


@operator(method=False)
def meshgrid(*args: Any, **kwargs: Any) -> list[Tensor]:
    """A grid of coordinates for each vector. `indexing="xy"` swaps the first two axes."""
    order = kwargs.pop("indexing", None) or "ij"
    if unknown := kwargs.keys() - {"name"}:
        raise TypeError(f"unknown arguments {sorted(unknown)}")
    if order not in ("ij", "xy"):
        raise ValueError(f"indexing must be 'ij' or 'xy', got {order!r}")
    vectors = as_tensors(args[0] if len(args) == 1 and not isinstance(args[0], Tensor) else args)
    if any(vector.ndim > 1 or vector.dtype is not vectors[0].dtype for vector in vectors):
        given = ", ".join(f"{vector.dtype.label}{list(vector._shape)}" for vector in vectors)
        raise ValueError(f"needs vectors or scalars of one dtype, got {given}")
    axes = list(range(len(vectors)))
    if order == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [math.prod(vectors[axis]._shape) for axis in axes]
    grids = []
    for vector, axis in zip(vectors, axes):
        if later := len(axes) - axis - 1:
            vector = views.reshape(vector, (shape[axis], *[1] * later))
        grids.append(views.broadcast_to(vector, shape))
    return grids


export(globals())
