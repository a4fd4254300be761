"""Primitives that select by rank, or search in order, along the last axis.

NaN is the largest, and equal elements rank in the order in which they stand.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, memory, sizes
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import settings, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import sorting
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import constant, full, iota
from oarlock.primitives.indexing import index_add, take
from oarlock.primitives.maps import cast, widened
from oarlock.primitives.reductions import check_not_empty, reduce_sum
from oarlock.primitives.views import flatten, narrow, reshape

_INT64 = np.dtype(np.int64)
_FEW_RANKS = 8  # with more of them, or with shorter rows, one sort is quicker
_LONG_ROW = 256


def _check_ordered(x: Any) -> None:
    if x.dtype.kind == "c":
        raise errors.ArgumentError("complex numbers have no order")


def _as_matrix(x: np.ndarray) -> np.ndarray:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def _settle(rows: np.ndarray, ranks: np.ndarray) -> None:
    """Rearrange each row until the places from the least to the greatest of a rank are sorted."""
    done = 0
    for low, high in sorted(zip(ranks.min(0).tolist(), ranks.max(0).tolist())):
        if (low := max(low, done)) > high:
            continue
        rows[:, done:].partition(low - done)  # NumPy's vector code takes one rank at a time
        if high > low:
            rows[:, low + 1 :].partition(high - low - 1)
            rows[:, low + 1 : high].sort()
        done = high + 1


def _ranked_kernel(x: np.ndarray, ranks: np.ndarray, share: bool) -> np.ndarray:
    if not (x.size and ranks.size):
        return np.full(ranks.shape, np.nan if x.dtype.kind == "f" else 0)
    rows, wanted = memory.empty(x.shape, x.dtype), _as_matrix(ranks)
    rows[...] = x
    rows = _as_matrix(rows)
    if rows.shape[1] < _LONG_ROW or wanted.shape[1] > _FEW_RANKS:
        rows.sort()
    else:
        _settle(rows, wanted)
    return rows[np.arange(len(rows))[:, None], wanted].reshape(ranks.shape)


def _ranked_type(x: Any, ranks: Any, share: bool) -> tuple[Shape, np.dtype]:
    _check_ordered(x)
    return ranks.shape, x.dtype


def _row_starts(shape: Shape, length: Any) -> Tensor:
    return reshape(iota(math.prod(shape[:-1])), (*shape[:-1], 1)) * constant(length, dtypes.int64)


@fused
def _shared_among_ties(g: Tensor, x: Tensor, values: Tensor) -> Tensor:
    last = x.ndim
    column, row = (*values._shape, 1), (*x._shape[:-1], 1, x._shape[-1])
    values, x, g = reshape(values, column), reshape(x, row), widened(reshape(g, column))
    ties = (x == values) | ((x != x) & (values != values))
    shares = g / reduce_sum(cast(ties, g.dtype), (last,), True)
    return reduce_sum(where(ties, shares, 0), (last - 1,))


def _ranked_rule(g: Tensor, x: Tensor, y: Tensor, out: Tensor, share: bool) -> Tensor:
    if share:
        return _shared_among_ties(g, x, out)
    sources = ranked_positions(x, y, out) + _row_starts(x._shape, x._shape[-1])
    size = math.prod(x._shape)
    totals = index_add(full((size + 1,), 0, g.dtype), sources, g)  # empty rows use the extra place
    return reshape(narrow(totals, 0, None, size), x._shape)


ranked = Primitive("ranked", _ranked_kernel, _ranked_type, grads=[_ranked_rule, None], widen=True)
"""The elements that a sort would put at `ranks`, of which each row has its own. Linear in time.

An empty row gives NaN, or 0. With `share`, equal elements share the gradient.
"""


def _position(rows: np.ndarray, rank: np.ndarray, value: np.ndarray) -> np.ndarray:
    equal, missing = rows == value, value[:, 0] != value[:, 0]
    if missing.any():
        equal[missing] = np.isnan(rows[missing])
    found = np.flatnonzero(equal)
    if len(found) > len(rows):
        firsts = found.searchsorted(np.arange(len(rows)) * rows.shape[1])
        below = np.count_nonzero(rows < value, 1)
        below[missing] = rows.shape[1] - np.count_nonzero(equal[missing], 1)
        found = found[firsts + rank - below]
    return found % rows.shape[1]


def _positions_kernel(x: np.ndarray, ranks: np.ndarray, values: np.ndarray) -> np.ndarray:
    if not (x.size and ranks.size):
        return np.zeros(ranks.shape, _INT64)
    rows, wanted, values = map(_as_matrix, (x, ranks, values))
    if wanted.shape[1] > _FEW_RANKS or x.size < _LONG_ROW:
        order = sorting.argsort.kernel(rows, 1, False)
        return np.take_along_axis(order, wanted, 1).reshape(ranks.shape)
    columns = [_position(rows, rank, value[:, None]) for rank, value in zip(wanted.T, values.T)]
    return np.stack(columns, 1).reshape(ranks.shape)


ranked_positions = Primitive(
    "ranked_positions",
    _positions_kernel,
    lambda x, ranks, values: (ranks.shape, _INT64),
    widen=True,
)
"""Where in its row each of the values that `ranked` gave stands."""


def _commonest_kernel(x: np.ndarray) -> np.ndarray:
    rows = _as_matrix(x)
    ordered, starts = np.sort(rows), np.ones(rows.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], starts[:, 1:])
    places = np.arange(rows.shape[1], dtype=np.min_scalar_type(rows.shape[1]))
    into_run = places - np.maximum.accumulate(starts * places, 1)
    value = ordered[np.arange(len(rows)), into_run.argmax(1), None]
    return (rows.shape[1] - 1 - (rows == value)[:, ::-1].argmax(1)).reshape(*x.shape[:-1], 1)


def _commonest_type(x: Any) -> tuple[Shape, np.dtype]:
    _check_ordered(x)
    check_not_empty(x.shape, (x.ndim - 1,))
    return (*x.shape[:-1], 1), _INT64


commonest_position = Primitive("commonest_position", _commonest_kernel, _commonest_type, widen=True)
"""Where the least of each row's most frequent values last stands. No two NaNs are equal."""


@fused
def _bisect(table: Tensor, values: Tensor, right: bool) -> Tensor:
    """A binary search without branches, which takes the same steps for each value."""
    length, flat = table._shape[-1], flatten(table)
    start = _row_starts(table._shape, length) if table.ndim > 1 else constant(0, dtypes.int64)

    def passes(place: Tensor) -> Tensor:
        entry = take(flat, place)
        if right:
            return (entry <= values) | (values != values)
        return ~(entry >= values) & (entry == entry)

    low = start
    while half := length // 2:
        low, length = where(passes(low + half), low + half, low), length - half
    return low + cast(passes(low), dtypes.int64) - start


def _insertion_kernel(table: np.ndarray, values: np.ndarray, right: bool) -> np.ndarray:
    if not (table.size and values.size):
        return np.zeros(values.shape, _INT64)
    if table.ndim == 1 and (values.size < settings.compile_primitive or table.dtype.kind == "c"):
        return table.searchsorted(values, "right" if right else "left")
    with using(None, False):
        return _bisect(wrap(table), wrap(values), right)._data


def _insertion_type(table: Any, values: Any, right: bool) -> tuple[Shape, np.dtype]:
    _check_ordered(table)
    if not table.ndim or (
        table.ndim > 1 and sizes.shapes_differ(table.shape[:-1], values.shape[:-1])
    ):
        raise errors.PreconditionError(
            f"cannot search a sequence of shape {list(table.shape)} for values of shape "
            f"{list(values.shape)}: it must be a vector, or differ only in the last axis"
        )
    return values.shape, _INT64


insertion_points = Primitive("insertion_points", _insertion_kernel, _insertion_type, widen=True)
"""How much of the ascending `table` is below each value; with `right`, not above it.

The table is one vector, or has a row for each row of the values. Both have one dtype.
"""


def _contains_kernel(members: np.ndarray, values: np.ndarray) -> np.ndarray:
    if not members.size:
        return np.zeros(values.shape, bool)
    table = np.sort(members, None)
    return table.take(_insertion_kernel(table, values, False), mode="clip") == values


contains = Primitive(
    "contains", _contains_kernel, lambda members, values: (values.shape, np.dtype(bool)), widen=True
)
"""Whether each value equals one of the members, which have its dtype."""
