"""Counts of elements by bin. A bin holds its lower edge, and the last one its upper edge too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, ranks, reductions, views
from oarlock.primitives.arithmetic import where
from paddle._arguments import IntLike, as_size
from paddle._operator import export, operator
from paddle.tensor.stat._checks import checked


def _empty_bins_kernel(x: np.ndarray, least: int, dtype: DType) -> np.ndarray:
    highest = int(x.view(f"u{x.itemsize}").max()) if x.size else -1  # a negative one is huge
    if highest > np.iinfo(x.dtype).max:
        raise ValueError(f"the elements must not be negative, got {x.min()}")
    return creation.spread(np.zeros((), dtype.numpy), (max(highest + 1, least),))


def _empty_bins_type(x: Any, least: Any, dtype: DType) -> tuple[Shape, np.dtype]:
    if x.dtype.kind not in "iu":
        raise TypeError(f"x must hold integers, got {x.dtype}")
    if x.ndim != 1:
        raise ValueError(f"x must be a vector, got shape {list(x.shape)}")
    if sizes.is_known(least) and least < 0:
        raise ValueError(f"minlength must not be negative, got {least}")
    return (None,), dtype.numpy


_empty_bins = Primitive("empty_bins", _empty_bins_kernel, _empty_bins_type)


def _span_kernel(x: np.ndarray, given: Any, margin: float) -> tuple[float, float]:
    if given is None:
        low, high = (float(f.reduce(x, None)) if x.size else 0.0 for f in (np.fmin, np.fmax))
        given = (0.0, 0.0) if math.isnan(low) else (low, high)
    low, high = given
    if not 0 <= high - low < math.inf:
        raise ValueError(f"cannot divide the range [{low}, {high}] into bins")
    return (low - margin, high + margin) if low == high else (low, high)


def _span_type(x: Any, given: Any, margin: float) -> list[tuple[Shape, np.dtype]]:
    if x.dtype.kind == "c":
        raise errors.ArgumentError("complex numbers have no order")
    if given is not None:
        _span_kernel(x, given, margin)
    return [((), np.dtype(np.float64))] * 2


_span = Primitive("span", _span_kernel, _span_type, widen=True)
"""The `given` range, or else that of what is not NaN. One point is widened by `margin`."""


def _bin_count(bins: Any) -> Any:
    return sizes.deferred(_positive, as_size(bins))


def _positive(bins: int) -> int:
    if bins < 1:
        raise ValueError(f"bins must be at least 1, got {bins}")
    return bins


def _amounts(weights: Any, shape: Shape) -> Tensor:
    """What each element adds to its bin, in 64 bits."""
    if weights is None:
        return creation.full(shape, 1, dtypes.int64)
    if not isinstance(weights, Tensor) or weights.dtype.is_complex:
        raise errors.ArgumentError("the weights must be a Tensor of real numbers")
    if sizes.shapes_differ(weights._shape, shape):
        raise AssertedError(f"the weights must have shape {list(shape)}, got {weights.shape}")
    return maps.cast(weights, dtypes.float64)


def _totals(places: Tensor, weights: Tensor | None, count: Any) -> Tensor:
    """The place `count` stands for none of the bins."""
    amounts = _amounts(weights, places._shape)
    totals = indexing.index_add(creation.full((count + 1,), 0, amounts.dtype), places, amounts)
    return views.reshape(views.narrow(totals, 0, None, count), (count,))


def _shares(totals: Tensor) -> Tensor:
    totals = maps.cast(totals, dtypes.float64)
    return totals / reductions.reduce_sum(totals, range(totals.ndim))


@fused
def _tally(bins: Tensor, x: Tensor, weights: Tensor | None) -> Tensor:
    return indexing.index_add(bins, x, _amounts(weights, x._shape))


@operator
def bincount(
    x: Tensor, weights: Tensor | None = None, minlength: IntLike = 0, name: str | None = None
) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in a vector, or the sum of its `weights`.

    Float weights keep their dtype, and others give float64.
    """
    if not (weights is None or isinstance(weights, Tensor)):
        raise errors.ArgumentError(f"weights must be a Tensor, got {type(weights).__name__}")
    dtype = dtypes.int64 if weights is None else dtypes.float64
    totals = _tally(_empty_bins(x, least=as_size(minlength), dtype=dtype), x, weights)
    if weights is not None and weights.dtype.kind == "f":
        return maps.cast(totals, weights.dtype)
    return totals


@fused
def _equal_bins(x: Tensor, low: Tensor, high: Tensor, count: Any, weight: Tensor | None) -> Tensor:
    """Elements are placed in their own precision, as in Paddle, unless that overflows."""
    own = dtypes.computed_in(x.dtype) if x.dtype.kind == "f" else dtypes.float64
    wide, near, first, last = (
        maps.cast(x, dtypes.float64),
        *(maps.cast(v, own) for v in (x, low, high)),
    )
    reach = (last - first) * count
    fits = (reach > 0) & (reach < math.inf)
    place = where(
        fits,
        maps.cast((near - first) * count / (last - first), dtypes.float64),
        (wide - low) * (count / (high - low)),
    )
    inside = where(fits, (near >= first) & (near <= last), (wide >= low) & (wide <= high))
    place = where(inside, where(place < count, place, count - 1), count)
    return _totals(maps.cast(place, dtypes.int64), weight, count)


@operator
def histogram(
    input: Tensor,
    bins: int = 100,
    min: float = 0.0,
    max: float = 0.0,
    weight: Tensor | None = None,
    density: bool = False,
    name: str | None = None,
) -> Tensor:
    """The counts in equal bins from `min` to `max`, or across the elements if those are equal.

    NaN and elements outside are left out. With `weight` or `density` the result is float32.
    """
    count, x = _bin_count(bins), views.stop_gradient(input)
    if not (weight is None or isinstance(weight, Tensor)):
        raise errors.ArgumentError(f"weight must be a Tensor, got {type(weight).__name__}")
    low, high = _span(x, given=None if min == max else (float(min), float(max)), margin=1.0)
    totals = _equal_bins(x, low, high, count, weight)
    if density:
        totals = _shares(totals) * count / (high - low)
    return totals if totals.dtype is dtypes.int64 else maps.cast(totals, dtypes.float32)


def _even_edges(x: Tensor, bins: Any, given: tuple[float, float] | None, dtype: DType) -> Tensor:
    count, (low, high) = _bin_count(bins), _span(x, given=given, margin=0.5)
    steps = maps.cast(creation.iota(count + 1), dtypes.float64)
    return maps.cast(where(steps == count, high, low + steps * ((high - low) / count)), dtype)


@operator
def histogram_bin_edges(
    input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0, name: str | None = None
) -> Tensor:
    """The float32 edges of equal bins from `min` to `max`, or across the elements if both are 0.

    A range of one point reaches 0.5 to either side.
    """
    given = None if min == max == 0 else (float(min), float(max))
    return _even_edges(input, bins, given, dtypes.float32)


def _given_edges(edges: Tensor, dtype: DType) -> Tensor:
    if edges.ndim != 1 or edges._shape[0] in (0, 1) or edges.dtype.is_complex:
        raise ValueError(f"edges must be a vector of two or more reals, got shape {edges.shape}")
    edges = maps.cast(views.stop_gradient(edges), dtype)
    return checked(edges, _widths(edges) >= 0, "the edges of bins must ascend")


def _widths(edges: Tensor) -> Tensor:
    return views.narrow(edges, 0, 1, None) - views.narrow(edges, 0, None, -1)


def _all_edges(columns: list[Tensor], bins: Any, ranges: Any) -> list[Tensor]:
    count = len(columns)
    bins = bins if isinstance(bins, (list, tuple)) else [as_size(bins)] * count
    if len(bins) != count:
        raise AssertedError(f"bins needs an entry for each of {count} coordinates, got {len(bins)}")
    if ranges is not None and len(ranges) != 2 * count:
        raise AssertedError(f"ranges needs {2 * count} numbers, got {len(ranges)}")
    edges = []
    for i, (column, entry) in enumerate(zip(columns, bins)):
        if not (isinstance(entry, Tensor) and entry.ndim):
            given = None if ranges is None else (float(ranges[2 * i]), float(ranges[2 * i + 1]))
            edges.append(_even_edges(column, entry, given, column.dtype))
        elif ranges is None:
            edges.append(_given_edges(entry, column.dtype))
        else:
            raise ValueError("give ranges or the edges of the bins, not both")
    return edges


@fused
def _with_coordinate(place: Tensor, found: Tensor, column: Tensor, edges: Tensor) -> Tensor:
    """The flat bins after one more coordinate, or -1 for points outside."""
    count = creation.constant(edges._shape[0] - 1, dtypes.int64)
    inside = (place >= 0) & (found > 0) & (column <= views.basic_index(edges, (-1,)))
    return where(inside, place * count + arithmetic.minimum(found, count) - 1, -1)


@operator
def histogramdd(
    x: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor] = 10,
    ranges: Sequence[float] | None = None,
    density: bool = False,
    weights: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """The counts of points, whose coordinates lie along the last axis, and the bins' edges.

    `bins` gives each coordinate its edges, or a number of equal bins. Those span the points, or
    `ranges`, which lists the lower and upper end of one coordinate after another.
    """
    if x.ndim < 2 or x._shape[-1] == 0:
        raise AssertedError(f"needs rows of one or more coordinates, got shape {list(x._shape)}")
    if not sizes.is_known(x._shape[-1]):
        raise NotImplementedError("a number of coordinates that is known only when the graph runs")
    if isinstance(weights, Tensor) and weights.dtype is not x.dtype:
        raise AssertedError(f"weights must be {x.dtype.label} as x is, got {weights.dtype.label}")
    x, whole = maps.floating(views.stop_gradient(x)), (views.WHOLE,) * (x.ndim - 1)
    columns = [maps.copy(views.basic_index(x, (*whole, i))) for i in range(x._shape[-1])]
    edges = _all_edges(columns, bins, ranges)
    place = creation.constant(0, dtypes.int64)
    for column, own in zip(columns, edges):
        place = _with_coordinate(
            place, ranks.insertion_points(own, column, right=True), column, own
        )
    shape = [own._shape[0] - 1 for own in edges]
    count = math.prod(shape)
    totals = views.reshape(_totals(where(place < 0, count, place), weights, count), shape)
    if density:
        totals = _shares(totals)
        for axis, own in enumerate(edges):
            widths = _widths(maps.cast(own, dtypes.float64))
            totals = totals / views.reshape(widths, (shape[axis], *[1] * (len(shape) - axis - 1)))
    return maps.cast(totals, x.dtype), edges


export(globals())
