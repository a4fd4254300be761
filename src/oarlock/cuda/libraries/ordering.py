"""Sorts and searches through CuPy, whose sort is stable.

Floats are compared as integers. CuPy's kernels flush subnormal numbers to zero, and its radix sort
puts a NaN with a sign bit first.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import memory

KERNELS: dict[str, Callable[..., Any]] = {}


def _kernel(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The function gets the module `cupy` before its operands, which are real."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arrays: Any, **params: Any) -> Any:
            import cupy

            if not arrays[0].ndim or any(array.dtype.kind == "c" for array in arrays):
                return NotImplemented
            return function(cupy, *arrays, **params)

        KERNELS[name] = call
        return function

    return register


def _keys(cupy: Any, x: Any) -> Any:
    """Integers in the order of the elements. Both zeros have 0, and every NaN the largest."""
    if x.dtype.kind != "f":
        return x.view(np.uint8) if x.dtype.kind == "b" else x
    kind = np.dtype(f"i{x.itemsize}")
    largest, infinity = kind.type(np.iinfo(kind).max), x.dtype.type(np.inf).view(kind)
    bits = x.view(kind)
    size = bits & largest
    return cupy.where(size > infinity, largest, cupy.where(bits < 0, -size, size))


@_kernel("argsort")
def _argsort(cupy: Any, x: Any, axis: int, descending: bool) -> Any:
    keys = _keys(cupy, x)
    return cupy.argsort(~keys if descending else keys, axis=axis, kind="stable")


@_kernel("sort")
def _sort(cupy: Any, x: Any, axis: int, descending: bool) -> Any:
    return cupy.take_along_axis(x, _argsort(cupy, x, axis, descending), axis)


@_kernel("top_positions")
def _top_positions(cupy: Any, x: Any, k: int, axis: int, largest: bool) -> Any:
    return _argsort(cupy, x, axis, largest)[(slice(None),) * axis + (slice(k),)]


@_kernel("ranked")
def _ranked(cupy: Any, x: Any, ranks: Any, share: bool) -> Any:
    return cupy.take_along_axis(x, _ranked_positions(cupy, x, ranks), -1)


@_kernel("ranked_positions")
def _ranked_positions(cupy: Any, x: Any, ranks: Any, *_: Any) -> Any:
    return cupy.take_along_axis(_argsort(cupy, x, -1, False), ranks, -1)


@_kernel("groups")
def _groups(cupy: Any, x: Any, axis: int) -> Any:
    if x.ndim > 1:
        return NotImplemented
    order = _argsort(cupy, x, 0, False)
    ordered = x[order]
    keys, starts = _keys(cupy, ordered), cupy.ones(x.size + 1, bool)
    starts[1:-1] = (keys[1:] != keys[:-1]) | (ordered[1:] != ordered[1:])
    group, edges = cupy.empty(x.size, np.int64), cupy.flatnonzero(starts)
    group[order] = starts[:-1].cumsum() - 1
    return order[edges[:-1]], group, edges[1:] - edges[:-1]


@_kernel("nonzero")
def _nonzero(cupy: Any, x: Any) -> Any:
    return cupy.argwhere(_keys(cupy, x))


@_kernel("insertion_points")
def _insertion_points(cupy: Any, table: Any, values: Any, right: bool) -> Any:
    if table.ndim > 1:
        return NotImplemented
    side = "right" if right else "left"
    return cupy.searchsorted(_keys(cupy, table), _keys(cupy, values), side=side)


@_kernel("contains")
def _contains(cupy: Any, members: Any, values: Any) -> Any:
    table, keys = cupy.sort(_keys(cupy, members).ravel()), _keys(cupy, values)
    nearest = table[cupy.minimum(cupy.searchsorted(table, keys), table.size - 1)]
    return (nearest == keys) & (values == values)


@_kernel("repeated_positions")
def _repeated_positions(cupy: Any, repeats: Any, total: int | None) -> Any:
    count = int(repeats.sum(dtype=np.float64))
    if int(repeats.min()) < 0 or total not in (None, count):
        return NotImplemented
    memory.check_allocation((count,), np.dtype(np.int64))
    return cupy.searchsorted(repeats.cumsum(dtype=np.int64), cupy.arange(count), side="right")
