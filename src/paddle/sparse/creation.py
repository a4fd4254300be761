"""Sparse tensors from their parts, from dense tensors and from each other."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, creation, indexing, maps, reductions, views, writes
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_ints, as_shape, as_size
from paddle.device import as_place
from paddle.sparse._operator import sparse_operator
from paddle.sparse._pattern import Pattern, add_up, index_dtype_for, row_of, true_positions
from paddle.sparse._tensor import SparseTensor
from paddle.tensor.creation import to_tensor

__all__ = ["sparse_coo_tensor", "sparse_csr_tensor"]


def _as_indices(indices: Any, name: str) -> Tensor:
    if not isinstance(indices, Tensor):
        untyped = isinstance(indices, (list, tuple)) and not np.size(indices)
        indices = to_tensor(indices, dtypes.int64 if untyped else None)
    if indices.dtype.kind != "i":
        raise TypeError(f"{name} must be signed integers, got {indices.dtype.label}")
    return indices


def _as_values(values: Any, dtype: DTypeLike, stop_gradient: bool) -> Tensor:
    if isinstance(values, Tensor) and not (stop_gradient or values.stop_gradient):
        return maps.copy(maps.cast(values, as_dtype(dtype, values.dtype)))
    return to_tensor(values, dtype, stop_gradient=stop_gradient)


def _extent(row: Tensor) -> Any:
    """The size that an axis needs for these indices."""
    padded = views.concat([maps.cast(row, dtypes.int64), creation.full((1,), -1, dtypes.int64)], 0)
    return as_size(reductions.reduce_max(padded, [0]) + 1)


def _checked_shape(shape: Shape) -> Shape:
    if any(type(size) is int and size >= 2**63 for size in shape):
        raise ValueError(f"shape {list(shape)} has a size that int64 cannot hold")
    return creation.check_shape(shape)


@sparse_operator
def sparse_coo_tensor(
    indices: Any,
    values: Any,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = None,
    place: Any = None,
    stop_gradient: bool = True,
) -> SparseTensor:
    """A sparse tensor with a copy of `values[i]` at `indices[:, i]`.

    Further axes of `values` are its last, dense axes. By default it is just large enough.
    Gradients reach a tensor `values` only with `stop_gradient=False`.
    """
    as_place(place)
    indices, values = _as_indices(indices, "indices"), _as_values(values, dtype, stop_gradient)
    if indices.ndim != 2 or not sizes.is_known(indices._shape[0]) or not indices._shape[0]:
        raise ValueError(f"indices must have a row for each axis, got shape {list(indices._shape)}")
    if not values.ndim or sizes.differ(indices._shape[1], values._shape[0]):
        shapes = f"indices {list(indices._shape)} and values {list(values._shape)}"
        raise ValueError(f"needs one value for each column of indices, got {shapes}")
    rank, dense = indices._shape[0], values._shape[1:]
    if shape is None:
        whole = (*(_extent(row_of(indices, axis)) for axis in range(rank)), *dense)
    else:
        whole = as_shape(shape)
    if len(_checked_shape(whole)) < rank or sizes.shapes_differ(whole[rank:], dense):
        raise ValueError(f"shape must be {rank} sizes and then {list(dense)}, got {list(whole)}")
    wanted = (indices._shape[1], *whole[rank:])
    checked = coordinates.checked(indices, shape=whole)
    checked = coordinates.agreed(checked, values._shape, wanted, "values")
    return SparseTensor(Pattern(checked, whole, index_dtype=indices.dtype), values)


def _counted_rows(crows: Tensor) -> Shape:
    """One matrix's rows if `crows` never falls, or else the smallest batch that explains it."""
    if state.graph is not None:
        raise NotImplementedError("a graph needs the shape, since crows decides its length")
    starts = writes.array_of(crows)
    falls = np.flatnonzero(starts[1:] < starts[:-1]) + 1
    if not falls.size:
        return (max(len(starts) - 1, 0),)
    length = int(np.gcd.reduce(falls, initial=len(starts)))
    return len(starts) // length, length - 1


@fused
def _with_columns(rows: Tensor, cols: Tensor, width: Any) -> Tensor:
    checked = indexing.checked_index(cols, width, from_end=False)
    return views.concat([rows, views.reshape(checked, (1, *cols._shape))], 0)


@sparse_operator
def sparse_csr_tensor(
    crows: Any,
    cols: Any,
    values: Any,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = None,
    place: Any = None,
    stop_gradient: bool = True,
) -> SparseTensor:
    """A sparse matrix whose row r has a copy of `values[crows[r]:crows[r + 1]]`, at those `cols`.

    For a batch, the three vectors of each matrix follow each other, and `crows` starts anew at 0.
    The other arguments are those of `sparse_coo_tensor`.
    """
    as_place(place)
    crows, cols = _as_indices(crows, "crows"), _as_indices(cols, "cols")
    values = _as_values(values, dtype, stop_gradient)
    if (crows.ndim, cols.ndim, values.ndim) != (1, 1, 1):
        shapes = ", ".join(str(list(part._shape)) for part in (crows, cols, values))
        raise ValueError(f"crows, cols and values must be vectors, got shapes {shapes}")
    whole = (*_counted_rows(crows), _extent(cols)) if shape is None else as_shape(shape)
    if len(_checked_shape(whole)) not in (2, 3):
        raise ValueError(f"a CSR tensor has 2 or 3 axes, got shape {list(whole)}")
    dtype = max(crows.dtype, cols.dtype, key=lambda each: each.itemsize)
    cols = coordinates.agreed(cols, cols._shape, values._shape, "cols")
    rows = coordinates.compressed_rows(crows, shape=whole[:-1], count=cols._shape[0])
    return SparseTensor(Pattern(_with_columns(rows, cols, whole[-1]), whole, True, dtype), values)


def restore(
    indices: Tensor,
    values: Tensor,
    shape: Shape,
    coalesced: bool,
    csr: bool = False,
    index_dtype: DTypeLike = None,
) -> SparseTensor:
    """The tensor that a pickle describes, checked like a new one."""
    made = sparse_coo_tensor(indices, values, shape, stop_gradient=True)
    made.stop_gradient = values.stop_gradient
    dtype = as_dtype(index_dtype, indices.dtype)
    pattern = made._pattern.but(csr=csr, index_dtype=dtype, coalesced=coalesced)
    return SparseTensor(pattern, made._values)


def _from_dense(x: Tensor, rank: int, csr: bool) -> SparseTensor:
    lines = views.reshape(x, (math.prod(x._shape[:rank]), *x._shape[rank:]))
    stored = lines != 0
    if lines.ndim > 1:
        stored = reductions.reduce_sum(maps.cast(stored, dtypes.int64), range(1, lines.ndim)) > 0
    flat = true_positions(stored)
    indices = coordinates.unravel(flat, shape=x._shape[:rank])
    return SparseTensor(Pattern(indices, x._shape, csr, coalesced=True), indexing.take(lines, flat))


def with_rank(x: SparseTensor, rank: int) -> SparseTensor:
    """With indices for so many axes: `x` itself if it has them, or else a COO tensor.

    A dense axis that becomes sparse keeps its zeros, so that they keep their gradients.
    """
    old, shape = x._pattern, x._pattern.shape
    if rank == old.rank:
        return x
    if rank < old.rank:
        indices, places = coordinates.distinct(old.rows(range(rank)), sort=True)
        count, inner = indices._shape[1], math.prod(shape[rank : old.rank])
        values = add_up(x._values, places * inner + old.flat(range(rank, old.rank)), count * inner)
        pattern = old.but(indices=indices, csr=False, coalesced=True)
        return SparseTensor(pattern, views.reshape(values, (count, *shape[rank:])))
    blocks = (old.count, *shape[old.rank : rank])
    within = coordinates.unravel(creation.iota(math.prod(blocks)), shape=blocks)
    outer = indexing.take(old.indices, row_of(within, 0), 1)
    indices = views.concat([outer, views.narrow(within, 0, 1, None)], 0)
    values = views.reshape(x._values, (math.prod(blocks), *shape[rank:]))
    dtype = index_dtype_for(old.index_dtype, max(filter(sizes.is_known, blocks[1:]), default=0))
    return SparseTensor(old.but(indices=indices, index_dtype=dtype), values)


def in_order(x: SparseTensor) -> SparseTensor:
    """`x` itself if it is COO, or else with the order that CSR needs."""
    return x._merged(sort=True) if x._pattern.csr else x


@sparse_operator
def to_sparse_coo(x: Any, sparse_dim: int) -> SparseTensor:
    """`Tensor.to_sparse_coo`. A COO tensor with that many sparse axes is returned as it is."""
    (rank,) = as_ints([sparse_dim])
    if not 1 <= rank <= x.ndim:
        raise ArgumentError(f"sparse_dim must be from 1 to {x.ndim}, got {sparse_dim}")
    if not isinstance(x, SparseTensor):
        return _from_dense(x, rank, csr=False)
    if x._pattern.csr or x._pattern.rank != rank:
        made = with_rank(x, rank)
        return SparseTensor(made._pattern.but(csr=False), maps.copy(made._values))
    return x


@sparse_operator
def to_sparse_csr(x: Any) -> SparseTensor:
    """`Tensor.to_sparse_csr`. A CSR tensor is returned as it is."""
    if x.ndim not in (2, 3):
        raise ValueError(f"a CSR tensor has 2 or 3 axes, got shape {list(x._dense_shape)}")
    if not isinstance(x, SparseTensor):
        return _from_dense(x, x.ndim, csr=True)
    if x._pattern.csr:
        return x
    made = with_rank(x, x.ndim)._merged(sort=True)
    return SparseTensor(made._pattern.but(csr=True), maps.copy(made._values))
