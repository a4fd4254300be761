"""Operators that move or sum a sparse tensor's values. The result has the operand's form."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.sizes import Shape
from oarlock.primitives import coordinates, creation, indexing, maps, reductions, views
from paddle._arguments import AxesLike, DTypeLike, ShapeLike, as_axes, as_dtype, as_ints, as_shape
from paddle.sparse._operator import sparse_operator
from paddle.sparse._pattern import add_up, row_of, stacked, true_positions
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.creation import in_order, with_rank
from paddle.tensor.manipulation._axes import deferred_shape
from paddle.tensor.manipulation.shapes import _completed


@sparse_operator
def transpose(x: SparseTensor, perm: Sequence[int], name: str | None = None) -> SparseTensor:
    """A copy whose axis i is axis `perm[i]` of `x`. A COO tensor's values keep their order.

    Dense axes become sparse if they move ahead of a sparse one.
    """
    axes = sizes.normalize_axes(as_ints(perm), x.ndim)
    if len(axes) != x.ndim:
        raise ValueError(f"{list(perm)} is not a permutation of the axes of shape {list(x.shape)}")
    rank = next(n for n in range(x._pattern.rank, x.ndim + 1) if max(axes[:n]) < n)
    x = with_rank(x, rank)
    old = x._pattern
    values = views.transpose(x._values, (0, *(axis - rank + 1 for axis in axes[rank:])))
    pattern = old.moved(old.rows(axes[:rank]), tuple(old.shape[axis] for axis in axes))
    pattern.unique = old.unique
    return in_order(SparseTensor(pattern, maps.copy(values)))


def _resolved(old: Shape, asked: Shape) -> Shape:
    """The shape that `reshape` is asked for, without its 0 and -1."""
    if sizes.is_known(asked):
        return _completed(old, asked)
    return deferred_shape(len(asked), _completed, old, asked)


@sparse_operator
def reshape(x: SparseTensor, shape: ShapeLike, name: str | None = None) -> SparseTensor:
    """The same elements in another shape, in which 0 and -1 are as in `paddle.reshape`.

    Dense axes stay dense if the new shape ends in them, and become sparse otherwise.
    """
    before = x._dense_shape
    new, dense = _resolved(before, as_shape(shape)), before[x._pattern.rank :]
    counts = math.prod(before), math.prod(new)
    if not new or sizes.differ(*counts):
        raise ValueError(f"cannot reshape {list(before)} ({counts[0]} elements) to {list(new)}")
    rank = len(new) - len(dense)
    if rank < 1 or new[rank:] != dense or 0 in dense:
        x, rank = with_rank(x, x.ndim), len(new)
    old = x._pattern
    flat = coordinates.agreed(old.flat(range(old.rank)), counts[1:], counts[:1], "the elements")
    pattern = old.moved(coordinates.unravel(flat, shape=new[:rank]), new, old.coalesced)
    pattern.unique = old.unique
    return in_order(SparseTensor(pattern, x.values()))


def _slice_start(size: int, start: int, end: int) -> int:
    return builtins.slice(start, end).indices(size)[0]


def _slice_length(size: int, start: int, end: int) -> int:
    return len(range(size)[start:end])


@sparse_operator
def slice(
    x: SparseTensor, axes: ShapeLike, starts: ShapeLike, ends: ShapeLike, name: str | None = None
) -> SparseTensor:
    """A copy of the part from `starts` up to `ends` along `axes`, as Python slices it."""
    chosen = sizes.normalize_axes(as_ints(axes), x.ndim)
    firsts, lasts = as_shape(starts), as_shape(ends)
    if not len(chosen) == len(firsts) == len(lasts):
        counts = f"{len(chosen)}, {len(firsts)} and {len(lasts)}"
        raise ValueError(f"axes, starts and ends must be equally long, got {counts} entries")
    old, values = x._pattern, x._values
    shape, offsets = list(old.shape), dict[int, Any]()
    inside = creation.full((old.count,), True, dtypes.bool_)
    for axis, *bounds in zip(chosen, firsts, lasts):
        start = sizes.deferred(_slice_start, shape[axis], *bounds)
        shape[axis] = sizes.deferred(_slice_length, shape[axis], *bounds)
        if axis < old.rank:
            offsets[axis] = start
            inside = inside & (old.row(axis) >= start) & (old.row(axis) < start + shape[axis])
        else:
            values = views.narrow(values, axis - old.rank + 1, *bounds)
    kept = true_positions(inside)
    rows = [indexing.take(old.row(a), kept) - offsets.get(a, 0) for a in range(old.rank)]
    pattern = old.but(indices=stacked(rows), shape=tuple(shape))
    return SparseTensor(pattern, indexing.take(values, kept))


@sparse_operator
def sum(
    x: SparseTensor,
    axis: AxesLike = None,
    dtype: DTypeLike = None,
    keepdim: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """The sums over `axis`, or over all axes. Integers and booleans add up in int64 by default.

    A summed axis stays, at size 1, where a COO result would lack a sparse axis or a CSR result
    would be no matrix.
    """
    axes = as_axes(axis, x.ndim)
    dtype = as_dtype(dtype, dtypes.int64 if x.dtype.kind in "bui" else x.dtype)
    if dtype is not x.dtype or dtype is dtypes.bool_:
        x = x._mapped(lambda values: maps.cast(values, dtype))
    old = x._pattern
    values = maps.cast(x._values, dtypes.int64) if dtype.kind == "b" else maps.widened(x._values)
    if inner := [axis - old.rank + 1 for axis in axes if axis >= old.rank]:
        values = reductions.reduce_sum(values, inner, keepdim)
    summed = [axis for axis in axes if axis < old.rank]
    others = [axis for axis in range(old.rank) if axis not in summed]
    if not others:
        indices = creation.full((0, 1), 0, dtypes.int64)
        values = reductions.reduce_sum(values, [0], True)
    elif summed:
        indices, places = coordinates.distinct(old.rows(others), sort=True)
        values = add_up(values, places, indices._shape[1])
    else:
        indices = old.indices
    dropped = [] if keepdim else summed[: old.rank - (2 if old.csr else 1)]
    zeros = creation.full(indices._shape[1:], 0, dtypes.int64)
    left = [axis for axis in range(old.rank) if axis not in dropped]
    rows = [zeros if a in summed else row_of(indices, others.index(a)) for a in left]
    shape = (*(1 if axis in summed else old.shape[axis] for axis in left), *values._shape[1:])
    pattern = old.moved(stacked(rows), shape, bool(summed) or old.coalesced)
    return SparseTensor(pattern, maps.cast(values, dtype))
