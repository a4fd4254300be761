"""Sums and extremes over axes. Without `axis`, they are over all axes."""

from __future__ import annotations

import functools
import math
import typing
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, ranks, reductions, views
from paddle._arguments import AxesLike, DTypeLike, as_axes, as_dtype
from paddle._operator import F, export, operator


@fused
def _cast_sum(x: Tensor, dtype: dtypes.DType, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    return reductions.reduce_sum(maps.cast(x, dtype), axes, keepdim)


def _sum_dtype(x: Tensor, dtype: DTypeLike) -> dtypes.DType:
    return as_dtype(dtype, dtypes.int64 if x.dtype in (dtypes.bool_, dtypes.int32) else x.dtype)


def _keepdim_may_come_third(function: F) -> F:
    """Accept PyTorch's order too: (input, dim, keepdim, dtype)."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > 2 and type(args[2]) is bool:
            dtype = args[3] if len(args) > 3 else kwargs.pop("dtype", None)
            args = (*args[:2], dtype, args[2], *args[4:])
        return function(*args, **kwargs)

    setattr(Tensor, function.__name__, call)
    return typing.cast(F, call)


@_keepdim_may_come_third
@operator
def sum(
    x: Tensor,
    axis: AxesLike = None,
    dtype: DTypeLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The sum, in `dtype` if that is given. Booleans and int32 add up in int64."""
    axes = as_axes(axis, x._data.ndim)
    if dtype is None and x._data.dtype.kind == "f":
        return reductions.reduce_sum(x, axes, keepdim)
    if (wanted := _sum_dtype(x, dtype)) is x.dtype:
        return reductions.reduce_sum(x, axes, keepdim)
    return _cast_sum(x, wanted, axes, keepdim)


@fused
def _sum_of_numbers(x: Tensor, dtype: dtypes.DType, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    return _cast_sum(arithmetic.where(x == x, x, False), dtype, axes, keepdim)


@operator
def nansum(
    x: Tensor,
    axis: AxesLike = None,
    dtype: DTypeLike = None,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """`sum` of the elements that are not NaN."""
    return _sum_of_numbers(x, _sum_dtype(x, dtype), as_axes(axis, x.ndim), keepdim)


@fused
def _mean_of_numbers(x: Tensor, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    exact = x.dtype.kind in "bui"
    wide = dtypes.float64 if exact else dtypes.computed_in(x.dtype)
    count = _cast_sum(x == x, dtypes.real_of(wide), axes, keepdim)
    mean = _sum_of_numbers(x, wide, axes, keepdim) / count
    return maps.cast(mean, dtypes.default() if exact else x.dtype)


@operator
def nanmean(
    x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The mean of the elements that are not NaN. Integers give the default float type."""
    return _mean_of_numbers(x, as_axes(axis, x.ndim), keepdim)


@fused
def _count_nonzero(x: Tensor, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    return _cast_sum(maps.cast(x, dtypes.bool_), dtypes.int64, axes, keepdim)


@operator
def count_nonzero(
    x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The number of elements that are not zero."""
    return _count_nonzero(x, as_axes(axis, x.ndim), keepdim)


@fused
def _sum_to(x: Tensor, shape: sizes.Shape) -> Tensor:
    return reductions.sum_to(maps.cast(x, _sum_dtype(x, None)), shape)


@operator
def reduce_as(x: Tensor, target: Tensor, name: str | None = None) -> Tensor:
    """`sum` over the axes along which `target` would broadcast to `x`, in the shape of `target`."""
    return _sum_to(x, target._shape)


@operator(aliases={})
def max(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The largest element, or NaN if there is one. Equal maxima share the gradient."""
    return reductions.reduce_max(x, as_axes(axis, x.ndim), keepdim)


@operator(aliases={})
def min(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The smallest element, or NaN if there is one. Equal minima share the gradient."""
    return reductions.reduce_min(x, as_axes(axis, x.ndim), keepdim)


@operator
def amax(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`max`, which also takes PyTorch's keywords and `out`."""
    return reductions.reduce_max(x, as_axes(axis, x.ndim), keepdim)


@operator
def amin(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`min`, which also takes PyTorch's keywords and `out`."""
    return reductions.reduce_min(x, as_axes(axis, x.ndim), keepdim)


@fused
def _any(x: Tensor, axes: tuple[int, ...], keepdim: bool, negate: bool) -> Tensor:
    truth = maps.cast(x, dtypes.bool_)
    found = reductions.reduce_sum(~truth if negate else truth, axes, keepdim)  # + is or
    return ~found if negate else found


@operator
def any(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Whether some element is not zero."""
    return _any(x, as_axes(axis, x.ndim), keepdim, False)


@operator
def all(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Whether no element is zero."""
    return _any(x, as_axes(axis, x.ndim), keepdim, True)


@operator(aliases={"elements": "x", "test_elements": "test_x"})
def isin(
    x: Tensor,
    test_x: Tensor,
    assume_unique: bool = False,
    invert: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether each element equals any of `test_x`; with `invert`, none of them."""
    found = ranks.contains(*maps.promote(test_x, x))
    return ~found if invert else found


@fused
def _logsumexp(x: Tensor, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    shape = reductions.reduced_shape(x._shape, axes, keepdim)
    if 0 in x._shape:
        return reductions.reduce_sum(x, axes, keepdim) + creation.full(shape, -math.inf, x.dtype)
    wide = maps.widened(x)
    peak = reductions.reduce_max(views.stop_gradient(wide), axes, True)
    peak = arithmetic.where(arithmetic.absolute(peak) == math.inf, 0, peak)
    total = reductions.reduce_sum(elementary.exp(wide - peak), axes, True)
    return views.reshape(maps.cast(elementary.log(total) + peak, x.dtype), shape)


@operator
def logsumexp(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    return _logsumexp(maps.floating(x), as_axes(axis, x.ndim), keepdim)


export(globals())
