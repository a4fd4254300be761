"""Primitives on coordinates: int64 matrices with a row for each axis and a column for each place.

None but `row_starts` takes time or memory that follows the sizes of the axes.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import errors, memory, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor

_INT64 = np.dtype(np.int64)
_LIMIT = 2**63 - 1
LONG_LINE = 8
"""Values for each row, on average, from which a search for the rows' starts pays."""


def _checked_kernel(indices: np.ndarray, shape: Shape) -> np.ndarray:
    result = memory.empty(indices.shape, _INT64)
    result[...] = indices
    for axis, (row, size) in enumerate(zip(result, shape)):
        if row.size and int(row.view(np.uint64).max()) >= size:
            bad = row[(row < 0) | (row >= size)][0]
            raise errors.RangeError(f"index {bad} is outside axis {axis} of shape {list(shape)}")
    return result


checked = Primitive("coordinates", _checked_kernel, lambda x, shape: (x.shape, _INT64))
"""A copy of any integers as coordinates. It raises when it runs, if one lies outside `shape`."""


def _vector(length: int) -> np.ndarray:
    return memory.empty((length,), _INT64)


def _taken(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`x[..., places]`, for places that are known to lie inside."""
    return x.take(places, -1, memory.empty((*x.shape[:-1], len(places)), _INT64), "clip")


def _ranks(keys: np.ndarray) -> tuple[np.ndarray, int]:
    found, ranks = np.unique(keys, return_inverse=True)
    return ranks, len(found)


def _keys(indices: np.ndarray) -> tuple[np.ndarray, int]:
    """An integer for each column, which compares as the columns do, and a bound on them."""
    keys, bound = _vector(indices.shape[1]), 1
    keys.fill(0)
    for row in indices:
        extent = int(row.max(initial=0)) + 1
        if bound * extent > _LIMIT:
            (keys, bound), (row, extent) = _ranks(keys), _ranks(row)
        keys *= extent
        keys += row
        bound *= extent
    return keys, bound


def _sorted(keys: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """The keys in order, and where each was. Sorting both in one word beats an argsort."""
    bits = len(keys).bit_length()
    if bound << bits > _LIMIT:
        order = keys.argsort(kind="stable")
        return keys[order], order
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1


def _groups(keys: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first stands, by rising key, and each key's rank among them."""
    count = len(keys)
    if (keys[1:] > keys[:-1]).all():
        return np.arange(count), np.arange(count)
    if bound <= 2 * count:
        table, steps = _vector(bound), np.arange(count)
        table.fill(count)
        np.minimum.at(table, keys, steps)
        present = np.flatnonzero(table < count)
        first = _taken(table, present)
        table[present] = steps[: len(present)]
        return first, _taken(table, keys)
    ordered, order = _sorted(keys, bound)
    rises, ranks = _vector(count), _vector(count)
    rises[0], rises[1:] = 0, ordered[1:] != ordered[:-1]
    first = _taken(order, np.append(0, np.flatnonzero(rises != 0)))
    ranks[order] = rises.cumsum(out=rises)
    return first, ranks


def _distinct_kernel(indices: np.ndarray, sort: bool) -> tuple[np.ndarray, np.ndarray]:
    first, places = _groups(*_keys(indices))
    if not sort:
        is_first = np.zeros(len(places), bool)
        is_first[first] = True
        first, places = np.flatnonzero(is_first), (is_first.cumsum() - 1)[first][places]
    return _taken(indices, first), places


distinct = Primitive(
    "distinct_columns",
    _distinct_kernel,
    lambda x, sort: [((x.shape[0], None), _INT64), (x.shape[1:], _INT64)],
)
"""The distinct columns, sorted or as they first appear, and each column's place among them."""


def search(table: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each of `wanted` stands in the ascending `table`; its length for one that it lacks."""
    if not len(table):
        return np.zeros(len(wanted), _INT64)
    places = table.searchsorted(wanted)
    places[table.take(places, mode="clip") != wanted] = len(table)
    return places


def _locate_kernel(table: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    keys, _ = _keys(np.concatenate([table, wanted], 1))
    return search(keys[: table.shape[1]], keys[table.shape[1] :])


locate = Primitive("locate_columns", _locate_kernel, lambda x, y: (y.shape[1:], _INT64))
"""`search` for columns."""


def _unravel_kernel(flat: np.ndarray, shape: Shape) -> np.ndarray:
    result = memory.empty((len(shape), len(flat)), _INT64)
    for axis in reversed(range(1, len(shape))):
        outer = flat // shape[axis]
        np.subtract(flat, outer * shape[axis], out=result[axis])
        flat = outer
    result[:1] = flat
    return result


def _check_countable(shape: Shape) -> None:
    if sizes.is_known(shape) and math.prod(shape) > _LIMIT:
        raise OverflowError(f"shape {list(shape)} has more elements than int64 can count")


def _unravel_type(flat: Any, shape: Shape) -> tuple[Shape, np.dtype]:
    _check_countable(shape)
    return (len(shape), *flat.shape), _INT64


unravel = Primitive("unravel", _unravel_kernel, _unravel_type)
"""The coordinates of positions in the flattened `shape`."""


def _ravel_kernel(indices: np.ndarray, shape: Shape) -> np.ndarray:
    flat = indices[0].copy() if shape else np.zeros(indices.shape[1], _INT64)
    for row, size in zip(indices[1:], shape[1:]):
        flat *= size
        flat += row
    return flat


def _ravel_type(indices: Any, shape: Shape) -> tuple[Shape, np.dtype]:
    _check_countable(shape)
    return indices.shape[1:], _INT64


ravel = Primitive("ravel", _ravel_kernel, _ravel_type)
"""The reverse of `unravel`. Rows beyond the axes of `shape` are left out."""


def _starts_length(shape: Shape) -> Any:
    return math.prod(shape[:-1]) * (shape[-1] + 1)


def _row_starts_kernel(indices: np.ndarray, shape: Shape) -> np.ndarray:
    rows, count = indices[0] if len(shape) == 1 else _ravel_kernel(indices, shape), math.prod(shape)
    if count * LONG_LINE <= len(rows):
        counts = np.diff(rows.searchsorted(np.arange(count + 1)))
    else:
        counts = np.bincount(rows, minlength=count)
    starts = np.zeros((*shape[:-1], shape[-1] + 1), _INT64)
    counts.reshape(shape).cumsum(-1, out=starts[..., 1:])
    return starts.ravel()


row_starts = Primitive(
    "row_starts", _row_starts_kernel, lambda x, shape: ((_starts_length(shape),), _INT64)
)
"""CSR's pointers for coordinates that go row by row. `shape` is the batch's, then the rows."""


def _compressed_rows_kernel(crows: np.ndarray, shape: Shape, count: int) -> np.ndarray:
    starts = crows.astype(_INT64).reshape(math.prod(shape[:-1]), shape[-1] + 1)
    if starts[:, 0].any():
        raise ValueError(f"crows must start each matrix at 0, got {starts[:, 0].tolist()}")
    if (falls := starts[:, 1:] < starts[:, :-1]).any():
        pair = starts[:, :-1][falls][0], starts[:, 1:][falls][0]
        raise ValueError(f"crows must not fall within a matrix, got {pair[0]} and then {pair[1]}")
    if (total := sum(starts[:, -1].tolist())) != count:
        raise ValueError(f"crows counts {total} values, but there are {count}")
    lengths = np.diff(starts).ravel()
    return _unravel_kernel(np.arange(len(lengths)), shape).repeat(lengths, 1)


def _compressed_rows_type(crows: Any, shape: Shape, count: Any) -> tuple[Shape, np.dtype]:
    if sizes.differ(crows.shape[0], length := _starts_length(shape)):
        rows = " times ".join(map(str, shape))
        raise ValueError(f"crows must have {length} entries for {rows} rows, got {crows.shape[0]}")
    return (len(shape), count), _INT64


compressed_rows = Primitive("compressed_rows", _compressed_rows_kernel, _compressed_rows_type)
"""The reverse of `row_starts`, which checks that the pointers describe `count` values."""


def _agreed_type(x: Any, have: Shape, want: Shape, what: str) -> tuple[Shape, np.dtype]:
    if sizes.shapes_differ(have, want):
        raise ValueError(f"{what} must have shape {list(want)}, got {list(have)}")
    return x.shape, x.dtype


_agreed = Primitive("agreed", lambda x, **_: x.copy(), _agreed_type, grads=[lambda g: g])
_agreed.portable = True


def agreed(x: Tensor, have: Shape, want: Shape, what: str) -> Tensor:
    """`x`, provided that the two shapes are equal. Unknown sizes are compared when it is run."""
    return x if have == want else _agreed(x, have=have, want=want, what=what)
