"""Products, and running sums and products. Their gradients are right at zeros, to any order."""

from __future__ import annotations

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, scans, sorting, views, writes
from paddle._arguments import AxesLike, DTypeLike, IntLike, as_axes, as_axis, as_dtype
from paddle._operator import export, operator


def _result_dtype(x: Tensor, dtype: DTypeLike, widened_kinds: str = "b") -> DType:
    return as_dtype(dtype, dtypes.int64 if x.dtype.kind in widened_kinds else x.dtype)


def _scan(x: Tensor, primitive: Primitive, axis: IntLike | None, dtype: DType) -> Tensor:
    wide = maps.widened(maps.cast(x, dtype))
    if axis is None:
        return maps.cast(primitive(views.flatten(wide), axis=0), dtype)
    axis = as_axis(axis, x.ndim)
    return maps.cast(primitive(wide, axis=axis) if x.ndim else maps.copy(wide), dtype)


def _scan_in_place(x: Tensor, primitive: Primitive, axis: IntLike | None, dtype: DType) -> Tensor:
    if axis is None:
        writes.rebind(x, views.flatten(x))
    writes.update(x, _scan, primitive, axis, dtype)
    return x


@operator
def cumsum(
    x: Tensor,
    axis: IntLike | None = None,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Running sums; without `axis`, of the flattened `x`. By default integers add up in int64."""
    return _scan(x, scans.cumsum, axis, _result_dtype(x, dtype, "bui"))


@operator
def cumsum_(
    x: Tensor, axis: IntLike | None = None, dtype: DTypeLike = None, name: str | None = None
) -> Tensor:
    """`cumsum` in place. Integers keep their dtype, and without `axis` `x` becomes a vector."""
    return _scan_in_place(x, scans.cumsum, axis, _result_dtype(x, dtype))


@operator
def cumprod(
    x: Tensor,
    dim: int | None = None,
    *,
    dtype: DTypeLike = None,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Running products; without `dim`, of the flattened `x`."""
    return _scan(x, scans.cumprod, dim, _result_dtype(x, dtype))


@operator
def cumprod_(
    x: Tensor, dim: int | None = None, dtype: DTypeLike = None, name: str | None = None
) -> Tensor:
    """`cumprod` in place. Without `dim`, `x` becomes a vector."""
    return _scan_in_place(x, scans.cumprod, dim, _result_dtype(x, dtype))


@operator
def prod(
    x: Tensor,
    axis: AxesLike = None,
    keepdim: bool = False,
    dtype: DTypeLike = None,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The product, in `dtype` if that is given; without `axis`, over all axes."""
    if keepdim not in (True, False):
        raise TypeError(f"keepdim must be a bool, got {keepdim!r}")
    axes, wanted = as_axes(axis, x.ndim), _result_dtype(x, dtype)
    return maps.cast(scans.product(maps.widened(maps.cast(x, wanted)), axes, keepdim), wanted)


@operator
def logcumsumexp(
    x: Tensor, axis: int | None = None, dtype: DTypeLike = None, name: str | None = None
) -> Tensor:
    """`log(cumsum(exp(x)))` without overflow; without `axis`, of the flattened `x`."""
    x = maps.floating(maps.cast(x, as_dtype(dtype, x.dtype)))
    return _scan(x, scans.logcumsumexp, axis, x.dtype)


def _running_extreme(
    x: Tensor, primitive: Primitive, axis: int | None, dtype: DTypeLike
) -> tuple[Tensor, Tensor]:
    wanted = dtypes.convert(dtype)
    if wanted not in (dtypes.int32, dtypes.int64):
        raise ArgumentError(f"dtype must be int32 or int64, got {wanted.label}")
    along = 0 if axis is None else as_axis(axis, x.ndim)
    rows = views.flatten(x) if axis is None or not x.ndim else x
    places, shape = primitive(rows, axis=along), (rows if axis is None else x)._shape
    values = sorting.take_along(rows, places, along)
    return views.reshape(values, shape), views.reshape(maps.cast(places, wanted), shape)


@operator
def cummax(
    x: Tensor, axis: int | None = None, dtype: DTypeLike = "int64", name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The largest element so far and its index, the last of equal ones. A NaN wins."""
    return _running_extreme(x, scans.latest_largest, axis, dtype)


@operator
def cummin(
    x: Tensor, axis: int | None = None, dtype: DTypeLike = "int64", name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The smallest element so far and its index, the last of equal ones. A NaN wins."""
    return _running_extreme(x, scans.latest_smallest, axis, dtype)


export(globals())
