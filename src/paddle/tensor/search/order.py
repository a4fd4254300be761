"""Ordering elements, and choosing by rank. NaN sorts as the largest, and sorts are stable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from oarlock.core import dtypes, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    creation,
    maps,
    ranks,
    reductions,
    sorting,
    views,
)
from paddle._arguments import DTypeLike, IntLike, as_axis, as_size
from paddle._operator import export, operator
from paddle.tensor.search._arguments import as_index_dtype


def _with_axis(x: Tensor) -> Tensor:
    return x if x.ndim else views.flatten(x)


def _extreme_position(
    x: Tensor, axis: IntLike | None, keepdim: bool, dtype: DTypeLike, largest: bool
) -> Tensor:
    if axis is None:
        x, axis, shape = views.flatten(x), 0, (1,) * x.ndim
    else:
        x, axis = _with_axis(x), as_axis(axis, x.ndim)
        shape = reductions.kept_shape(x._shape, (axis,))
    found = maps.cast(
        sorting.extreme_position(x, axis=axis, largest=largest), as_index_dtype(dtype)
    )
    return views.reshape(found, shape) if keepdim else found


@operator
def argmax(
    x: Tensor,
    axis: IntLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """Where the first NaN or else the first maximum is; without `axis`, in the flattened `x`."""
    return _extreme_position(x, axis, keepdim, dtype, True)


@operator
def argmin(
    x: Tensor,
    axis: IntLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """Where the first NaN or else the first minimum is; without `axis`, in the flattened `x`."""
    return _extreme_position(x, axis, keepdim, dtype, False)


def _in_order(primitive: Any, x: Tensor, axis: int, descending: bool) -> Tensor:
    result = primitive(_with_axis(x), axis=as_axis(axis, x.ndim), descending=bool(descending))
    return result if x.ndim else views.reshape(result, ())


@operator
def argsort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that sort `x`. Equal elements keep their order, even without `stable`."""
    return _in_order(sorting.argsort, x, axis, descending)


@operator(aliases={})
def sort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The elements in order along `axis`. The gradient follows `argsort`."""
    return _in_order(sorting.sort, x, axis, descending)


@operator
def msort(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`sort` along the first axis."""
    return _in_order(sorting.sort, input, 0, False)


class _TopK(NamedTuple):
    values: Tensor
    indices: Tensor


@operator
def topk(
    x: Tensor,
    k: IntLike,
    axis: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    name: str | None = None,
    *,
    out: tuple[Tensor, Tensor] | None = None,
) -> _TopK:
    """The `values` and `indices` of the `k` largest or smallest elements, by default of each row.

    They come best first, even without `sorted`. Of equal elements the earlier ones are taken.
    """
    count, axis = as_size(k), as_axis(-1 if axis is None else axis, x.ndim)
    if sizes.is_known(count) and count < 1:
        raise ValueError(f"k must be at least 1, got {count}")
    indices = sorting.top_positions(_with_axis(x), k=count, axis=axis, largest=bool(largest))
    found = sorting.take_along(_with_axis(x), indices, axis), indices
    return _TopK._make(part if x.ndim else views.reshape(part, ()) for part in found)


def _as_rows(x: Tensor, axis: int) -> Tensor:
    return views.move_axes(x, [axis], [x.ndim - 1]) if x.ndim else views.flatten(x)


def _reduced(parts: Sequence[Tensor], x: Tensor, axis: int, keepdim: bool) -> tuple[Tensor, Tensor]:
    shape = reductions.reduced_shape(x._shape, (axis,), keepdim)
    values, indices = (views.reshape(part, shape) for part in parts)
    return values, indices


def _rank(k: int, length: int) -> int:
    if not 1 <= k <= length:
        raise ValueError(f"k must lie between 1 and the axis's size {length}, got {k}")
    return k - 1


@operator
def kthvalue(
    x: Tensor, k: IntLike, axis: int | None = None, keepdim: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The `k`-th entries, from 1, of `sort` and `argsort`, found in linear time."""
    axis = as_axis(-1 if axis is None else axis, x.ndim)
    rows = _as_rows(x, axis)
    rank = sizes.deferred(_rank, as_size(k), rows._shape[-1])
    wanted = creation.full((*rows._shape[:-1], 1), rank, dtypes.int64)
    values = ranks.ranked(rows, wanted, share=False)
    return _reduced([values, ranks.ranked_positions(rows, wanted, values)], x, axis, keepdim)


@operator
def mode(
    x: Tensor, axis: int = -1, keepdim: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The most frequent value, or the least of several, and the index at which it last occurs."""
    axis = as_axis(axis, x.ndim)
    rows = _as_rows(x, axis)
    indices = ranks.commonest_position(rows)
    return _reduced([sorting.take_along(rows, indices, rows.ndim - 1), indices], x, axis, keepdim)


export(globals())
