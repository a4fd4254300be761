"""Copying out the elements that indices or a mask name. Every index is checked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes, errors, sizes
from oarlock.core.errors import PreconditionError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, sorting, views
from paddle._arguments import IntLike, as_axis, as_size, as_tensors
from paddle._operator import operator, synonym
from paddle.tensor.manipulation._axes import along, asserted_axis
from paddle.tensor.manipulation._overloads import overloaded, second_form

_FEW_PARTS = 8


def _column_length(shape: Shape) -> Any:
    if len(shape) != 2 or (sizes.is_known(shape[1]) and shape[1] > 1):
        raise ValueError(f"index must be a vector or one column, got shape {list(shape)}")
    return shape[0] if shape[1] else 0


def index_vector(index: Tensor) -> Tensor:
    """A vector or a column of indices, as a vector."""
    return index if index.ndim == 1 else views.reshape(index, (_column_length(index._shape),))


def locate_slices(x: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
    """`x` with the axes that the last axis of `index` spans made into one, and the index for it."""
    if not (index.ndim and sizes.is_known(index._shape[-1]) and index._shape[-1] <= x.ndim):
        raise ValueError(
            f"the last axis of index must have a known size of at most {x.ndim}, "
            f"got shape {list(index._shape)}"
        )
    *batch, depth = index._shape
    merged = views.reshape(x, (math.prod(x._shape[:depth]), *x._shape[depth:]))
    if depth == 0:
        return merged, creation.full(tuple(batch), 0, index.dtype)
    columns = [views.basic_index(index, (*[views.WHOLE] * len(batch), i)) for i in range(depth)]
    return merged, indexing.flat_index(columns, x._shape)


def check_covers(shape: Shape, index: Tensor, axis: int | None) -> None:
    """`index` must have as many axes as `shape`, and be no longer along any but `axis`."""
    if index.ndim != len(shape):
        raise ValueError(f"shapes {list(shape)} and {list(index._shape)} differ in rank")
    for at, (have, want) in enumerate(zip(shape, index._shape)):
        if at != axis and sizes.is_known((have, want)) and want > have:
            raise PreconditionError(
                f"indices of shape {list(index._shape)} exceed shape {list(shape)} along axis {at}"
            )


@operator(aliases={"input": "arr"})
def take_along_axis(
    arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True, *, out: Tensor | None = None
) -> Tensor:
    """An element for each index along `axis`, as in out[i, j] = arr[i, indices[i, j]].

    Along the other axes `indices` and `arr` broadcast, or else `indices` may be the shorter.
    """
    if arr.ndim != indices.ndim:
        given = f"{list(arr._shape)} and {list(indices._shape)}"
        raise ValueError(f"needs two tensors with as many axes, got shapes {given}")
    axis = asserted_axis(arr, axis)
    if broadcast:
        sizes.broadcast((*arr._shape[:axis], 1, *arr._shape[axis + 1 :]), indices._shape)
    else:
        check_covers(arr._shape, indices, axis)
    return sorting.take_along(arr, indices, axis, bool(broadcast))


@operator(aliases={})
def gather(
    x: Tensor,
    index: Tensor,
    axis: IntLike | None = None,
    name: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The slices along `axis` (by default 0) that `index` names. A 0-d index drops the axis.

    `gather(input, dim, index)` is `take_along_axis` without broadcasting.
    """
    axis = 0 if axis is None else axis
    if not index.ndim:
        return indexing.take(x, index, as_axis(axis, x.ndim))
    return along([x], axis, lambda parts, at: [indexing.take(parts[0], index_vector(index), at)])[0]


@second_form("gather")
def _gather_elements(input: Tensor, dim: int, index: Tensor, out: Tensor | None = None) -> Tensor:
    return take_along_axis(input, index, dim, broadcast=False)


@operator
def index_select(
    x: Tensor, index: Tensor, axis: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """The slices along `axis` that the vector `index` names. The axis may also come second."""
    return indexing.take(x, index_vector(index), as_axis(axis, x.ndim))


@second_form("index_select")
def _index_select(
    x: Tensor, axis: int, index: Tensor, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    return index_select(x, index, axis)


take_along_dim = synonym("take_along_dim", take_along_axis)
gather = overloaded(gather, _gather_elements)
index_select = overloaded(index_select, _index_select)


@fused
def _take_flat(x: Tensor, index: Tensor, mode: str) -> Tensor:
    count = math.prod(x._shape)
    if mode != "raise":
        index, last = maps.cast(index, dtypes.int64), sizes.deferred(max, count - 1, 0)
        clipped = mode == "clip"
        index = (
            arithmetic.minimum(arithmetic.maximum(index, 0), last)
            if clipped
            else index % (last + 1)
        )
    return indexing.take(views.flatten(x), index)


@operator
def take(x: Tensor, index: Tensor, mode: str = "raise", name: str | None = None) -> Tensor:
    """Elements of the flattened `x`, in the shape of `index`.

    An index out of range raises, or with "wrap" wraps round. "clip" takes the nearest end, and
    so the first element for any negative index.
    """
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', got {mode!r}")
    if index.dtype.kind not in "iu":
        raise errors.ArgumentError(f"indices must be integers, got {index.dtype.label}")
    return _take_flat(x, index, mode)


@operator(aliases={})
def gather_nd(x: Tensor, index: Tensor, name: str | None = None) -> Tensor:
    """The slices whose leading coordinates stand along the last axis of `index`."""
    return indexing.take(*locate_slices(x, index))


@fused
def _sampled(x: Tensor, index: Tensor) -> Tensor:
    return sorting.take_along(x, indexing.checked_index(index, x._shape[1], from_end=False), 1)


@operator(aliases={})
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    """out[i, j] = x[i, index[i, j]], for two matrices. An index may not be negative."""
    if x.ndim != 2 or index.ndim != 2 or sizes.differ(x._shape[0], index._shape[0]):
        given = f"{list(x._shape)} and {list(index._shape)}"
        raise ValueError(f"needs two matrices with as many rows, got shapes {given}")
    return _sampled(x, views.reshape(index, (x._shape[0], index._shape[1])))


@operator
def masked_select(
    x: Tensor, mask: Tensor, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """A vector of the elements where `mask` holds. The two broadcast."""
    if mask.dtype is not dtypes.bool_:
        raise errors.ArgumentError(f"mask must be bool, got {mask.dtype.label}")
    shape = sizes.broadcast(x._shape, mask._shape)
    x, mask = (
        views.flatten(v if v._shape == shape else views.broadcast_to(v, shape)) for v in (x, mask)
    )
    return indexing.take(x, views.flatten(indexing.nonzero(mask)))


@fused
def _multiplexed(index: Tensor, *parts: Tensor) -> Tensor:
    """Choosing among a few parts reads less memory than joining them first."""
    shape, count = parts[0]._shape, index._shape[0]
    parts = tuple(views.reshape(part, shape) for part in parts)
    chosen = indexing.checked_index(views.reshape(index, (count,)), len(parts), from_end=False)
    if len(parts) > _FEW_PARTS or count != shape[0] or len({part.dtype for part in parts}) > 1:
        rows = indexing.flat_index([chosen, creation.iota(count)], (len(parts), shape[0]))
        return indexing.take(views.concat(parts, 0), rows)
    chosen, result = views.reshape(chosen, (count, *[1] * (len(shape) - 1))), parts[0]
    for number, part in enumerate(parts[1:], 1):
        result = arithmetic.where(chosen == number, part, result)
    return result


@operator
def multiplex(inputs: Sequence[Tensor], index: Tensor, name: str | None = None) -> Tensor:
    """out[i] = inputs[index[i, 0]][i], from two or more tensors of one shape."""
    parts = as_tensors(inputs, "inputs")
    shape = parts[0]._shape
    if len(parts) < 2 or len(shape) < 2 or any(sizes.shapes_differ(p._shape, shape) for p in parts):
        given = [list(part._shape) for part in parts]
        raise ValueError(f"needs two or more inputs of one shape of two or more axes, got {given}")
    if index.ndim != 2 or sizes.differ(index._shape[1], 1):
        raise ValueError(f"index must be one column, got shape {list(index._shape)}")
    check_covers((shape[0], 1), index, 1)
    return _multiplexed(index, *parts)


@operator
def shard_index(
    input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1
) -> Tensor:
    """Each index's offset in shard `shard_id` of [0, index_num), or else `ignore_value`."""
    if input.ndim < 2 or sizes.differ(input._shape[-1], 1):
        raise ValueError(f"needs two or more axes, the last of size 1; got {list(input._shape)}")
    index_num, nshards, shard_id = map(as_size, (index_num, nshards, shard_id))
    if index_num < 1 or not 0 <= shard_id < nshards:
        raise ValueError(f"there is no shard {shard_id} of {nshards} for {index_num} indices")
    length = -(-index_num // nshards)
    offset = indexing.checked_index(input, index_num, from_end=False) - shard_id * length
    inside = (offset >= 0) & (offset < length)
    return maps.cast(arithmetic.where(inside, offset, ignore_value), input.dtype)


__all__ = [
    "gather",
    "gather_nd",
    "index_sample",
    "index_select",
    "masked_select",
    "multiplex",
    "shard_index",
    "take",
    "take_along_axis",
    "take_along_dim",
]
