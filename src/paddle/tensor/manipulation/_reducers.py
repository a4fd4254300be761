"""The ways in which a scatter combines updates with what is there."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps
from paddle.tensor._places import Combine


def _mean(x: Tensor, index: Tensor, updates: Tensor, axis: int, own: int = 1) -> Tensor:
    """`own` is the weight of the old element. The mean of integers is rounded down."""
    wide = dtypes.computed_in(x.dtype) if x.dtype.kind in "fc" else dtypes.int64
    total = indexing.index_add(maps.cast(x, wide), index, maps.cast(updates, wide), axis)
    start, ones = (creation.full(v._shape, n, dtypes.int64) for v, n in ((x, own), (updates, 1)))
    count = maps.cast(arithmetic.maximum(indexing.index_add(start, index, ones, axis), 1), wide)
    return maps.cast(total // count if wide is dtypes.int64 else total / count, x.dtype)


_COMBINES: dict[str, Combine] = {
    "assign": indexing.index_set,
    "add": indexing.index_add,
    "mul": indexing.index_multiply,
    "multiply": indexing.index_multiply,
    "mean": _mean,
    "amax": indexing.index_max,
    "amin": indexing.index_min,
}


def _neutral(name: str, dtype: DType) -> Any:
    """The number that changes nothing."""
    if name not in ("amax", "amin"):
        return int(name in ("mul", "multiply"))
    if dtype.kind in "ui":
        limits = np.iinfo(dtype.numpy)
        return limits.min if name == "amax" else limits.max
    low, high = (-math.inf, math.inf) if dtype.kind == "f" else (False, True)
    return low if name == "amax" else high


def _afresh(name: str, x: Tensor, index: Tensor, updates: Tensor, axis: int) -> Tensor:
    neutral = creation.full(updates._shape, _neutral(name, x.dtype), x.dtype)
    x = indexing.index_set(x, index, neutral, axis)
    if name == "mean":
        return _mean(x, index, updates, axis, own=0)
    return _COMBINES[name](x, index, updates, axis)


def reducer(name: str, dtype: DType, include_self: bool = True) -> Combine:
    """Without `include_self`, a place that gets an update forgets its old element."""
    if name not in _COMBINES:
        raise ValueError(f"reduce must be one of {list(_COMBINES)}, got {name!r}")
    if dtype.is_complex and name in ("amax", "amin"):
        raise errors.ArgumentError("complex numbers have no order")
    return _COMBINES[name] if include_self or name == "assign" else functools.partial(_afresh, name)
