"""Tables of the ways to choose some of a range of positions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape


def _pool(size: int, count: int, repeats: bool) -> int:
    """Choosing with repeats is choosing without them from this many, less each one's rank."""
    return max(size + count - 1, 0) if repeats else size


def _total(size: int, count: int, repeats: bool) -> int:
    return min(math.comb(_pool(size, count, repeats), count), 2**63 - 1)


def _choices_kernel(size: int, count: int, repeats: bool) -> np.ndarray:
    """Grows the choices by a position at a time, then fills the columns from the last one back."""
    pool, result = (
        _pool(size, count, repeats),
        np.empty((_total(size, count, repeats), count), "i8"),
    )
    last, levels = np.array([-1]), []
    for rank in range(count if len(result) else 0):
        options = pool - count + rank - last
        starts = options.cumsum() - options
        last = np.arange(options.sum()) - (starts - last - 1).repeat(options)
        levels.append((rank, last, starts))
    rows = np.ones(len(result), np.int64)  # how many rows begin with each partial choice
    for rank, last, starts in reversed(levels):
        result[:, rank] = (last - rank * repeats).repeat(rows)
        rows = np.add.reduceat(rows, starts)
    return result


def _choices_type(size: Any, count: int, repeats: bool) -> tuple[Shape, np.dtype]:
    return (sizes.deferred(_total, size, count, repeats), count), np.dtype(np.int64)


choices = Primitive("choices", _choices_kernel, _choices_type)
"""A row for each ascending choice of `count` positions below `size`, in lexicographic order."""
