"""Primitives that order elements. NaN is the largest, and equal elements keep their order."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import errors, memory, sizes
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import check_shape, zeros_like
from oarlock.primitives.indexing import flat_index, index_add, positions, take
from oarlock.primitives.reductions import check_not_empty, reduced_shape
from oarlock.primitives.views import flatten, reshape

_INT64 = np.dtype(np.int64)
_WORTH_TAGGING = 1024  # elements


def flat_along(shape: Shape, index: Tensor, axis: int, grid: Shape) -> Tensor:
    """Checked positions in the flattened `shape`: `index` along `axis`, `grid` along the others."""
    return flat_index([index if a == axis else positions(grid, a) for a in range(len(grid))], shape)


@fused
def take_along(x: Tensor, index: Tensor, axis: int, broadcast: bool = False) -> Tensor:
    """One element for each index. Along the other axes `index` broadcasts, or covers a corner."""
    return take(flatten(x), flat_along(x._shape, index, axis, (x if broadcast else index)._shape))


def _ordered_shape(x: Any) -> Shape:
    if x.dtype.kind == "c":
        raise errors.ArgumentError("complex numbers have no order")
    return x.shape


def _tagged(x: np.ndarray, descending: bool) -> np.ndarray:
    """For up to 32 bits: integers that order as the elements do, over their place in the row."""
    if x.dtype.kind == "f":
        keys = (x + np.float32(0)).view(np.int32)  # no negative zeros
        keys ^= (keys >> 31) & 0x7FFFFFFF
        keys[x != x] = 0x7FFFFFFF
    else:
        keys = x.astype(np.int32)
    tagged = memory.empty(x.shape, _INT64)
    np.left_shift(~keys if descending else keys, 32, tagged, dtype=_INT64)
    tagged |= np.arange(x.shape[-1])
    return tagged


def _places(tagged: np.ndarray) -> np.ndarray:
    tagged.sort()
    tagged &= 0xFFFFFFFF
    return tagged


def _argsort_kernel(x: np.ndarray, axis: int, descending: bool) -> np.ndarray:
    """NumPy's vector sort is many times as fast as its stable one, but needs distinct keys."""
    if x.size < _WORTH_TAGGING or x.shape[axis] >> 31:
        if not descending:
            return x.argsort(axis, "stable")
        return x.shape[axis] - 1 - np.flip(np.flip(x, axis).argsort(axis, "stable"), axis)
    x = x.swapaxes(axis, -1)
    if x.itemsize <= 4 or (x.dtype.kind == "i" and x.min() >= -(2**31) and x.max() < 2**31):
        return _places(_tagged(x, descending)).swapaxes(axis, -1)
    order, ordered = x.argsort(), np.sort(x)
    ranks = np.zeros(x.shape, _INT64)
    rises = (ordered[..., 1:] != ordered[..., :-1]) & (ordered[..., :-1] == ordered[..., :-1])
    np.cumsum(rises, -1, out=ranks[..., 1:])
    return _places((-ranks if descending else ranks) << 32 | order).swapaxes(axis, -1)


argsort = Primitive(
    "argsort", _argsort_kernel, lambda x, axis, descending: (_ordered_shape(x), _INT64), widen=True
)


def _sort_kernel(x: np.ndarray, axis: int, descending: bool) -> np.ndarray:
    result = np.sort(x, axis)
    return np.flip(result, axis).copy() if descending else result


def _sort_rule(g: Tensor, x: Tensor, axis: int, descending: bool) -> Tensor:
    sources = flat_along(x._shape, argsort(x, axis=axis, descending=descending), axis, x._shape)
    return reshape(index_add(flatten(zeros_like(g)), sources, g), x._shape)


sort = Primitive(
    "sort",
    _sort_kernel,
    lambda x, axis, descending: (_ordered_shape(x), x.dtype),
    grads=[_sort_rule],
    widen=True,
)
"""Several times as fast as following `argsort`, which only the gradient needs."""


def _extreme_type(x: Any, axis: int, largest: bool) -> tuple[Shape, np.dtype]:
    check_not_empty(x.shape, (axis,))
    return reduced_shape(_ordered_shape(x), (axis,), False), _INT64


extreme_position = Primitive(
    "extreme_position",
    lambda x, axis, largest: x.argmax(axis) if largest else x.argmin(axis),
    _extreme_type,
    role="select",
    widen=True,
)
"""Where the first NaN is, or else the first largest or smallest element."""


def _best(x: np.ndarray, k: int, largest: bool) -> np.ndarray:
    """A mask of the `k` best elements along the last axis, found in linear time."""
    rank = x.shape[-1] - k if largest else k - 1
    bound = np.partition(x, rank)[..., rank, None]
    equal = x == bound
    better = ~(x <= bound) if largest else ~(x >= bound) & (x == x)
    if (nan_bound := bound != bound).any():
        equal |= nan_bound & (x != x)
        better &= ~(equal | (nan_bound & largest))
    if np.count_nonzero(better | equal) > bound.size * k:
        equal &= equal.cumsum(-1) <= k - better.sum(-1, keepdims=True)
    return better | equal


def _top_kernel(x: np.ndarray, k: int, axis: int, largest: bool) -> np.ndarray:
    x = x.swapaxes(axis, -1)
    if x.size < _WORTH_TAGGING or 2 * k > x.shape[-1]:
        return _argsort_kernel(x, -1, largest)[..., :k].swapaxes(axis, -1)
    if x.itemsize <= 4 and k and not x.shape[-1] >> 31:
        tagged = _tagged(x, largest)
        tagged.partition(k - 1)
        return _places(tagged[..., :k].copy()).swapaxes(axis, -1)
    chosen = np.flatnonzero(_best(x, k, largest)) % x.shape[-1] if k else np.empty(0, _INT64)
    chosen = chosen.reshape(*x.shape[:-1], k)
    order = _argsort_kernel(np.take_along_axis(x, chosen, -1), -1, largest)
    return np.take_along_axis(chosen, order, -1).swapaxes(axis, -1)


def _top_type(x: Any, k: Any, axis: int, largest: bool) -> tuple[Shape, np.dtype]:
    shape = _ordered_shape(x)
    if sizes.is_known((k, shape[axis])) and not 0 <= k <= shape[axis]:
        raise ValueError(f"cannot take {k} elements from axis {axis} of shape {list(shape)}")
    return (*shape[:axis], k, *shape[axis + 1 :]), _INT64


top_positions = Primitive("top_positions", _top_kernel, _top_type, role="select", widen=True)
"""The first `k` entries of `argsort`, without sorting the rest."""


def _counted_groups(keys: np.ndarray) -> tuple[np.ndarray, ...]:
    """Small keys need no sorting."""
    counts = np.bincount(keys)
    present, table = np.flatnonzero(counts), np.full(len(counts), len(keys))
    np.minimum.at(table, keys, np.arange(len(keys)))
    first = table[present]
    table[present] = np.arange(len(present))
    return first, table.take(keys, mode="clip"), counts[present]


def _groups_kernel(x: np.ndarray, axis: int) -> tuple[np.ndarray, ...]:
    if x.ndim > 1 or x.dtype.kind == "c" or not x.size:
        return np.unique(x, True, True, True, axis if x.ndim > 1 else None, equal_nan=False)[1:]
    if x.dtype.kind == "i" and int(x.max()) - int(least := x.min()) < x.size:
        return _counted_groups(np.subtract(x, least, dtype=_INT64))
    order = _argsort_kernel(x, 0, False)
    ordered, group = x[order], np.empty(x.size, _INT64)
    starts = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    group[order] = starts.cumsum() - 1
    first = np.flatnonzero(starts)
    return order[first], group, np.diff(first, append=x.size)


groups = Primitive(
    "groups",
    _groups_kernel,
    lambda x, axis: [((None,), _INT64), ((x.shape[axis],), _INT64), ((None,), _INT64)],
    widen=True,
)
"""Equal slices, in order: each group's first position, each slice's group, each group's size."""


permutation = Primitive(
    "permutation",
    lambda seed, size: np.random.RandomState(seed & 0xFFFFFFFF).permutation(size),
    lambda seed, size: (check_shape((size,)), _INT64),
)
"""A shuffle in linear time, fixed by a vector of random bits. NumPy never changes RandomState."""
