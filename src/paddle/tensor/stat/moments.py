"""Means and spreads over axes. Without `axis`, they are over all axes."""

from __future__ import annotations

import math

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, reductions
from paddle._arguments import AxesLike, DTypeLike, as_axes, as_dtype
from paddle._operator import export, operator

_Axes = tuple[int, ...]


def _inexact(x: Tensor) -> Tensor:
    return maps.cast(x, dtypes.float64) if x.dtype.kind in "bui" else maps.widened(x)


def _count(x: Tensor, axes: _Axes) -> Tensor:
    return creation.constant(math.prod(x._shape[axis] for axis in axes), dtypes.real_of(x.dtype))


@fused
def _mean(x: Tensor, axes: _Axes, keepdim: bool, dtype: DType) -> Tensor:
    wide = _inexact(maps.cast(x, dtype))
    return maps.cast(reductions.reduce_sum(wide, axes, keepdim) / _count(wide, axes), dtype)


@operator
def mean(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike = None,
    out: Tensor | None = None,
) -> Tensor:
    """The mean. As in Paddle it keeps the dtype, so the mean of integers is truncated."""
    return _mean(x, as_axes(axis, x.ndim), keepdim, as_dtype(dtype, x.dtype))


@fused
def _spread(x: Tensor, axes: _Axes, keepdim: bool, correction: float, root: bool) -> Tensor:
    wide = _inexact(x)
    count = _count(wide, axes)
    deviation = wide - reductions.reduce_sum(wide, axes, True) / count
    if x.dtype.is_complex:
        squares = arithmetic.real(deviation * maps.conj(deviation))
    else:
        squares = deviation * deviation
    freedom = arithmetic.maximum(count - correction, 0)
    result = reductions.reduce_sum(squares, axes, keepdim) / freedom
    if root:  # equal elements get the gradient 0, not NaN
        flat = result == 0
        result = arithmetic.where(flat, 0, elementary.sqrt(arithmetic.where(flat, 1, result)))
    return maps.cast(result, dtypes.real_of(x.dtype))


@operator(static_kinds="fc")
def var(
    x: Tensor,
    axis: AxesLike = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    correction: float = 1,
    out: Tensor | None = None,
) -> Tensor:
    """The squared deviations' sum over (count - correction); `unbiased` sets that to 1 or 0."""
    if unbiased is not None:
        if correction != 1:
            raise ValueError(f"give unbiased or correction, not both ({unbiased}, {correction})")
        correction = int(unbiased)
    return _spread(x, as_axes(axis, x.ndim), keepdim, correction, False)


@operator(static_kinds="fc")
def std(
    x: Tensor,
    axis: AxesLike = None,
    unbiased: bool = True,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The square root of `var`."""
    return _spread(maps.floating(x), as_axes(axis, x.ndim), keepdim, int(unbiased), True)


export(globals())
