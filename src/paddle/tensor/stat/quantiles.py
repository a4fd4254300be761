"""Medians and quantiles, found in linear time. Where there is no element they are NaN."""

from __future__ import annotations

import functools
import math
import typing
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors
from oarlock.core.dtypes import DType
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, ranks, reductions, views
from oarlock.primitives.arithmetic import where
from paddle._arguments import AxesLike, as_axes
from paddle._operator import F, export, operator
from paddle.tensor.stat._checks import checked

_Fractions = float | Sequence[float] | Tensor
_ROUNDINGS = {"lower": arithmetic.floor, "higher": arithmetic.ceil, "nearest": arithmetic.rint}
_INTERPOLATIONS = ("linear", "midpoint", *_ROUNDINGS)


def _rows(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """`x` with `axes` made into one, at the end."""
    kept = reductions.reduced_shape(x._shape, axes, False)
    moved = views.move_axes(x, axes, range(len(kept), x.ndim))
    return views.reshape(moved, (*kept, math.prod(x._shape[axis] for axis in axes)))


@fused
def _places(rows: Tensor, q: Tensor, skip_nan: bool) -> Tensor:
    """Where the fractions `q` lie in each sorted row. A NaN that counts draws them to itself."""
    length = creation.full((*rows._shape[:-1], 1), rows._shape[-1], dtypes.float64)
    if rows.dtype.kind != "f":
        return q * arithmetic.maximum(length - 1, 0)
    numbers = reductions.reduce_sum(maps.cast(rows == rows, dtypes.int64), (rows.ndim - 1,), True)
    numbers = maps.cast(numbers, dtypes.float64)
    places = q * arithmetic.maximum(numbers - 1, 0)
    return places if skip_nan else where(numbers < length, numbers, places)


def _ranks(places: Tensor, rounding: str) -> Tensor:
    return maps.cast(_ROUNDINGS[rounding](views.stop_gradient(places)), dtypes.int64)


def _bounds(rows: Tensor, places: Tensor, share: bool) -> tuple[Tensor, Tensor]:
    """The elements on either side of each place."""
    axis, count = places.ndim - 1, places._shape[-1]
    both = views.concat([_ranks(places, "lower"), _ranks(places, "higher")], axis)
    found = ranks.ranked(rows, both, share=share)
    return views.narrow(found, axis, None, count), views.narrow(found, axis, count, None)


@fused
def _between(low: Tensor, high: Tensor, weight: Tensor, dtype: DType) -> Tensor:
    """Exact where the ends are equal, and right where they are infinite or very far apart."""
    low, high = maps.cast(low, dtypes.float64), maps.cast(high, dtypes.float64)
    gap = high - low
    blend = where(weight == 0, low, (1 - weight) * low + weight * high)
    return maps.cast(where(arithmetic.absolute(gap) < math.inf, low + weight * gap, blend), dtype)


def _integer_mean(low: Tensor, high: Tensor) -> Tensor:
    """Rounded towards zero, without overflow."""
    odd = low % 2 + high % 2
    floor = low // 2 + high // 2 + odd // 2
    return where((floor < 0) & (odd == 1), floor + 1, floor)


def _median(
    x: Tensor, axis: AxesLike, keepdim: bool, mode: str, skip_nan: bool, dtype: DType
) -> Any:
    if mode not in ("avg", "min"):
        raise ValueError(f"mode must be 'avg' or 'min', got {mode!r}")
    if isinstance(axis, (list, tuple)) and not axis:
        raise ValueError("axis must not be an empty list")
    axes = as_axes(axis, x.ndim)
    rows, shape = _rows(x, axes), reductions.reduced_shape(x._shape, axes, keepdim)
    places = _places(views.stop_gradient(rows), creation.constant(0.5, dtypes.float64), skip_nan)
    if mode == "min":
        wanted = _ranks(places, "lower")
        values = ranks.ranked(rows, wanted, share=axis is None)
        if not isinstance(axis, (int, np.integer)):
            return views.reshape(values, shape)
        indices = ranks.ranked_positions(rows, wanted, values)
        return views.reshape(values, shape), views.reshape(indices, shape)
    if dtype.kind == "f":
        ends = _bounds(rows, places, axis is None)
        return views.reshape(_between(*ends, places % 1, dtype), shape)
    low, high = (maps.cast(end, dtypes.int64) for end in _bounds(rows, places, False))
    return views.reshape(maps.cast(_integer_mean(low, high), dtype), shape)


def _lower_under_aliases(function: F) -> F:
    """With PyTorch's keywords, `mode` defaults to what PyTorch does."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) < 4 and ("input" in kwargs or "dim" in kwargs):
            kwargs.setdefault("mode", "min")
        return function(*args, **kwargs)

    setattr(Tensor, function.__name__, call)
    return typing.cast(F, call)


@_lower_under_aliases
@operator
def median(
    x: Tensor,
    axis: int | None = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
    *,
    out: Tensor | tuple[Tensor, Tensor] | None = None,
) -> Any:
    """The middle element, or NaN if there is one. Without `axis`, equal ones share the gradient.

    Of two middle elements, "avg" gives the mean, in float32 unless `x` is float64. "min" gives the
    lower one, and with `axis` its index too; it is the default under the keywords `input` or `dim`.
    """
    if not (axis is None or isinstance(axis, (int, np.integer))):
        raise errors.ArgumentError(f"axis must be an integer or None, got {axis!r}")
    dtype = dtypes.float64 if x.dtype is dtypes.float64 else dtypes.float32
    return _median(x, axis, keepdim, mode, False, dtype)


@operator
def nanmedian(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
) -> Any:
    """`median` of what is not NaN. As in Paddle it keeps the dtype, so integers are truncated."""
    return _median(x, axis, keepdim, mode, True, x.dtype)


def _fractions(q: Any) -> Tensor:
    if isinstance(q, Tensor):
        q = maps.cast(q, dtypes.float64)
    elif (array := np.array(q)).dtype.kind in "buif":
        q = creation.from_array(array.astype(np.float64))
    else:
        raise TypeError(f"q must be a number, a list of numbers or a Tensor, got {q!r}")
    if q.ndim > 1 or q._shape == (0,):
        raise ValueError(f"q must be one number or a vector of them, got shape {list(q._shape)}")
    return checked(views.flatten(q), (q >= 0) & (q <= 1), "q must lie in [0, 1]")


def _quantile(
    x: Tensor, q: Any, axis: AxesLike, keepdim: bool, interpolation: str, skip_nan: bool
) -> Tensor:
    if interpolation not in _INTERPOLATIONS:
        raise ValueError(f"interpolation must be one of {_INTERPOLATIONS}, got {interpolation!r}")
    q, axes = _fractions(q), as_axes(axis, x.ndim)
    rows = _rows(x, axes)
    places = _places(views.stop_gradient(rows), q, skip_nan)
    if interpolation in _ROUNDINGS:
        found = ranks.ranked(rows, _ranks(places, interpolation), share=False)
    else:
        weight = places % 1
        if interpolation == "midpoint":
            weight = arithmetic.ceil(views.stop_gradient(weight)) / 2
        rows = maps.floating(rows)
        found = _between(*_bounds(rows, places, False), weight, rows.dtype)
    shape = reductions.reduced_shape(x._shape, axes, keepdim)
    found = views.move_axes(found, [found.ndim - 1], [0])
    return maps.copy(views.reshape(found, shape if q._shape == (1,) else (*q._shape, *shape)))


@operator
def quantile(
    x: Tensor,
    q: _Fractions,
    axis: AxesLike = None,
    keepdim: bool = False,
    interpolation: str = "linear",
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """What lies the fraction `q` of the way through the sorted elements, or NaN if there is one.

    Two or more fractions add a first axis. Between two elements, `interpolation` is "linear",
    "midpoint", "lower", "higher" or "nearest", which takes the even rank at a tie.
    """
    return _quantile(x, q, axis, keepdim, interpolation, False)


@operator
def nanquantile(
    x: Tensor,
    q: _Fractions,
    axis: AxesLike = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    return _quantile(x, q, axis, keepdim, interpolation, True)


export(globals())
