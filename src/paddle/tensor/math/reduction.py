"""Sums and extremes over axes. Without `axis`, they are over all axes."""

from __future__ import annotations

import math

from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, reductions, views
from paddle._arguments import AxesLike, DTypeLike, as_axes, as_dtype
from paddle._operator import export, operator


@fused
def _cast_sum(x: Tensor, dtype: dtypes.DType, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    return reductions.reduce_sum(maps.cast(x, dtype), axes, keepdim)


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
    if type(dtype) is bool:  # the order (axis, keepdim) of PyTorch
        dtype, keepdim = None, dtype
    axes = as_axes(axis, x._data.ndim)
    if dtype is None and x._data.dtype.kind == "f":
        return reductions.reduce_sum(x, axes, keepdim)
    own = x.dtype
    wanted = as_dtype(dtype, dtypes.int64 if own in (dtypes.bool_, dtypes.int32) else own)
    if wanted is own:
        return reductions.reduce_sum(x, axes, keepdim)
    return _cast_sum(x, wanted, axes, keepdim)


@operator(aliases={})
def max(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The largest element, or NaN if there is one. Equal maxima share the gradient."""
    return reductions.reduce_max(x, as_axes(axis, x.ndim), keepdim)


@operator(aliases={})
def min(x: Tensor, axis: AxesLike = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The smallest element, or NaN if there is one. Equal minima share the gradient."""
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
