"""How a kernel goes through a batch of matrices.

NumPy loops over a batch in C, but computes single precision in double and lacks several routines.
SciPy has them all in every precision, for one matrix a call.
"""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import memory

_LARGE_WORK = 32**3
_SMALL_WORK = 12**3
_MANY = 16
_VERY_MANY = 256
_BLOCK = 1 << 16  # elements
_TINY_SIDE, _TINY_FROM = 4, 1 << 12


def scipy_linalg() -> Any:
    return importlib.import_module("scipy.linalg")  # slow to import


def routine(name: str, x: np.ndarray) -> Any:
    """LAPACK's routine of this name for the dtype of `x`."""
    return scipy_linalg().get_lapack_funcs(name, dtype=x.dtype)


def _work(x: np.ndarray) -> int:
    return math.prod(x.shape[-2:]) * min(x.shape[-2:])


def is_large(x: np.ndarray) -> bool:
    """Whether a call for each matrix is faster than NumPy's loop."""
    return x.size > 0 and _work(x) >= _LARGE_WORK


def keeps_precision(x: np.ndarray) -> bool:
    """Whether an iterative routine gets a call for each matrix, and so runs in the dtype of `x`.

    The signs of its vectors follow the count of its steps, which follows the precision.
    """
    single = x.dtype in (np.float32, np.complex64)
    return is_large(x) or (single and x.size > 0 and math.prod(x.shape[:-2]) < _VERY_MANY)


def are_many_small(*arrays: np.ndarray) -> bool:
    """Whether array arithmetic across the batch is faster than a call for each matrix."""
    if not all(array.size for array in arrays):
        return True  # LAPACK refuses these
    count = max(math.prod(array.shape[:-2]) for array in arrays)
    return count >= _MANY and max(map(_work, arrays)) <= _SMALL_WORK


def are_tiny(x: np.ndarray, *others: np.ndarray) -> bool:
    """Whether array arithmetic across the batch is faster even than NumPy's loop."""
    sides = [side for array in (x, *others) for side in array.shape[-2:]]
    return x.size >= _TINY_FROM and max(sides) <= _TINY_SIDE


def each(function: Callable[..., Any], *arrays: np.ndarray) -> Any:
    """`function` of each matrix, stacked. The leading axes broadcast, and are not empty."""
    if all(array.ndim == 2 for array in arrays):
        return function(*arrays)
    batch = np.broadcast_shapes(*(array.shape[:-2] for array in arrays))
    spread = [np.broadcast_to(array, batch + array.shape[-2:]) for array in arrays]
    results = [function(*(array[index] for array in spread)) for index in np.ndindex(batch)]

    def stacked(parts: Any) -> np.ndarray:
        return np.stack(parts).reshape(batch + np.shape(parts[0]))

    if isinstance(results[0], tuple):
        return tuple(map(stacked, zip(*results)))
    return stacked(results)


def each_system(function: Callable[..., Any], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`each` for a solver. One matrix takes all its right sides in one call."""
    if y.ndim == 2 or math.prod(x.shape[:-2]) != 1:
        return each(function, x, y)
    sides = np.moveaxis(y, -2, 0)
    solved = function(x.reshape(x.shape[-2:]), sides.reshape(len(sides), -1))
    solved = np.moveaxis(solved.reshape(sides.shape), 0, -2)
    return solved.reshape((1,) * (x.ndim - y.ndim) + y.shape)


def in_blocks(function: Callable[..., Any], *arrays: np.ndarray) -> Any:
    """`function` of arrays of one batch shape, on as many at a time as the cache holds."""
    batch = arrays[0].shape[:-2]
    count, step = math.prod(batch), _BLOCK // max(math.prod(arrays[0].shape[-2:]), 1) + 1
    if count <= step:
        return function(*arrays)
    flat = [array.reshape(count, *array.shape[-2:]) for array in arrays]
    results: list[np.ndarray] = []
    for start in range(0, count, step):
        found = function(*(array[start : start + step] for array in flat))
        parts = found if isinstance(found, tuple) else (found,)
        results = results or [memory.empty((count, *p.shape[1:]), p.dtype) for p in parts]
        for result, part in zip(results, parts):
            result[start : start + step] = part
    results = [result.reshape(batch + result.shape[1:]) for result in results]
    return tuple(results) if isinstance(found, tuple) else results[0]


def batch_last(x: np.ndarray) -> np.ndarray:
    """A copy with the matrices' axes first, so that arithmetic runs along the batch."""
    return x.transpose(-2, -1, *range(x.ndim - 2)).copy()


def batch_first(x: np.ndarray) -> np.ndarray:
    """Undoes `batch_last`, without a copy."""
    return x.transpose(*range(2, x.ndim), 0, 1)


def on_finite(
    kernel: Callable[..., Any],
    x: np.ndarray,
    *others: Any,
    read: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Any:
    """`kernel(x, *others)`, with NaN for each matrix that is not finite in the part it reads.

    On NaN or infinity LAPACK may fail, return finite nonsense or never return.
    """
    if np.isfinite(x).all():
        return kernel(x, *others)
    x = read(x)
    bad = ~np.isfinite(x).all((-2, -1))
    identity = np.eye(*x.shape[-2:], dtype=x.dtype)
    results = kernel(np.where(bad[..., None, None], identity, x), *others)
    leading = max(map(np.ndim, (x, *others))) - 2

    def spoiled(part: Any) -> np.ndarray:
        mask = bad.reshape(bad.shape + (1,) * (np.ndim(part) - leading))
        return np.where(mask, np.nan if np.asarray(part).dtype.kind in "fc" else 0, part)

    return tuple(map(spoiled, results)) if isinstance(results, tuple) else spoiled(results)
