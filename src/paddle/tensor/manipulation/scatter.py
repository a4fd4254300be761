"""Copies of a tensor with new elements where indices or a mask say. Every index is checked."""

from __future__ import annotations

import functools
from typing import Any

from oarlock.core import dtypes, errors
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, scans, sorting, views
from paddle._arguments import ShapeLike, as_axis, as_operand, as_shape
from paddle._operator import export, inplace, operator
from paddle.tensor.manipulation.gather import (
    check_covers,
    index_vector,
    locate_slices,
    overloaded,
    second_form,
)


@operator(aliases={})
def scatter(
    x: Tensor,
    index: Tensor,
    updates: Tensor,
    overwrite: bool = True,
    name: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """`x` with row `index[i]` replaced by `updates[i]`.

    Of several updates to a row the last one counts, or without `overwrite` their sum.

    `scatter(input, dim, index, src, reduce=None)` puts an element of `src`, or the number `src`, at
    each index along `dim`. `reduce` combines it with what is there: "add", "multiply", "mean",
    "amax" or "amin".
    """
    if index.ndim:
        index = index_vector(index)
        if updates.ndim and updates._shape[0] != index._shape[0]:
            updates = views.narrow(updates, 0, None, index._shape[0])
    if overwrite:
        return indexing.index_set(x, index, updates)
    cleared = indexing.index_set(x, index, creation.zeros_like(updates))
    return indexing.index_add(cleared, index, updates)


def _mean(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    ones = [creation.full(v._shape, 1, dtypes.int64) for v in (x, updates)]
    wide = dtypes.computed_in(x.dtype) if x.dtype.kind in "fc" else dtypes.int64
    count = maps.cast(indexing.index_add(ones[0], index, ones[1]), wide)
    total = indexing.index_add(maps.cast(x, wide), index, maps.cast(updates, wide))
    return maps.cast(total // count if wide is dtypes.int64 else total / count, x.dtype)


def _multiply(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    """Running products that start afresh at each new index, of which the last one is kept."""
    order = sorting.argsort(index, axis=0, descending=False)
    index, updates = indexing.take(index, order), indexing.take(updates, order)
    steps = creation.iota(index._shape[0])
    starts = (steps == 0) | (index != indexing.take(index, steps - 1))
    zero = creation.constant(0, x.dtype)
    factors = arithmetic.where(starts, zero, updates)
    terms = arithmetic.where(starts, indexing.take(x, index) * updates, zero)
    return indexing.index_set(x, index, scans.recurrence(factors, terms, axis=0))


def _extreme(x: Tensor, index: Tensor, updates: Tensor, largest: bool) -> Tensor:
    """The updates are written from the worst to the best. Equal extremes share the gradient."""
    old, new = views.stop_gradient(x), views.stop_gradient(updates)
    key = new if largest else -new if x.dtype.kind in "fc" else ~new
    order = sorting.argsort(key, axis=0, descending=False)
    best = indexing.index_set(old, indexing.take(index, order), indexing.take(new, order))
    best = (arithmetic.maximum if largest else arithmetic.minimum)(old, best)
    if x.dtype.kind != "f":
        return best
    # Differences that are zero carry the gradient. Those of infinities are NaN, and are left out.
    zeros = x - old, updates - new
    won = (old == best) & (zeros[0] == 0), (new == indexing.take(best, index)) & (zeros[1] == 0)
    own, given = (maps.widened(arithmetic.where(mask, zero, 0)) for mask, zero in zip(won, zeros))
    count = indexing.index_add(maps.cast(won[0], own.dtype), index, maps.cast(won[1], own.dtype))
    shared = indexing.index_add(own, index, given) / arithmetic.maximum(count, 1)
    return best + maps.cast(shared, x.dtype)


_REDUCTIONS: dict[str | None, Any] = {
    None: indexing.index_set,
    "assign": indexing.index_set,
    "add": indexing.index_add,
    "mean": _mean,
    "mul": _multiply,
    "multiply": _multiply,
    "amax": functools.partial(_extreme, largest=True),
    "amin": functools.partial(_extreme, largest=False),
}


@second_form("scatter", aliases={"value": "src"})
def _scatter_elements(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor | complex,
    reduce: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    if reduce not in _REDUCTIONS:
        raise ValueError(f"reduce must be one of {list(_REDUCTIONS)}, got {reduce!r}")
    if input.ndim == 0:
        raise ValueError("a 0-d tensor has no axis to work along")
    dim = as_axis(dim, input.ndim)
    check_covers(input._shape, index, dim)
    if not isinstance(src, Tensor):
        src = views.broadcast_to(as_operand(src, input.dtype), index._shape)
    elif src.dtype is not input.dtype:
        raise errors.ArgumentError(f"src must be {input.dtype.label}, got {src.dtype.label}")
    check_covers(src._shape, index, None)
    src = views.basic_index(src, tuple((None, size, None) for size in index._shape))
    places = sorting.flat_along(input._shape, index, dim, index._shape)
    flat = [views.flatten(v) for v in (input, places, views.reshape(src, index._shape))]
    return views.reshape(_REDUCTIONS[reduce](*flat), input._shape)


scatter_ = overloaded(inplace(scatter), inplace(_scatter_elements))
scatter = overloaded(scatter, _scatter_elements)


@operator(aliases={})
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor, name: str | None = None) -> Tensor:
    """`x` with `updates` added to the slices that `gather_nd` would give."""
    return views.reshape(indexing.index_add(*locate_slices(x, index), updates), x._shape)


@operator(aliases={})
def scatter_nd(index: Tensor, updates: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """`scatter_nd_add` into zeros of the given shape."""
    return scatter_nd_add(creation.full(as_shape(shape), 0, updates.dtype), index, updates)


@operator(aliases={})
def masked_fill(
    x: Tensor, mask: Tensor, value: Tensor | complex, name: str | None = None
) -> Tensor:
    """`value`, in the dtype of `x`, where `mask` is not zero, and `x` elsewhere. All broadcast."""
    return arithmetic.where(maps.cast(mask, dtypes.bool_), as_operand(value, x.dtype), x)


masked_fill_ = inplace(masked_fill)

export(globals())
