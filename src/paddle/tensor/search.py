"""Choosing, ordering and counting elements. NaN sorts as the largest, and sorts are stable."""

from __future__ import annotations

from typing import Any, NamedTuple

from oarlock.core import dtypes, errors, sizes
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    creation,
    indexing,
    maps,
    reductions,
    sorting,
    views,
    writes,
)
from paddle._arguments import DTypeLike, IntLike, as_axis, as_size
from paddle._operator import export, operator


@operator
def where(
    condition: Tensor,
    x: Tensor | complex | None = None,
    y: Tensor | complex | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Any:
    """`x` where `condition` holds and `y` elsewhere; without them, `nonzero` as a tuple.

    As in Paddle, a float beside a half-precision tensor gives the default float type.
    """
    if x is None and y is None:
        return nonzero(condition, as_tuple=True)
    if x is None or y is None:
        raise ValueError("give both x and y, or neither")
    if condition.dtype is not dtypes.bool_:
        raise errors.ArgumentError(f"condition must be bool, got {condition.dtype.label}")
    if isinstance(x, float) or isinstance(y, float):
        x, y = (
            maps.cast(v, dtypes.default()) if isinstance(v, Tensor) and v.dtype.is_half else v
            for v in (x, y)
        )
    return arithmetic.where(condition, x, y)


@operator
def where_(
    condition: Tensor, x: Tensor | None = None, y: Tensor | None = None, name: str | None = None
) -> Tensor:
    """`where` in place: `x` takes the result, and is returned."""
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
        raise errors.ArgumentError("x and y must both be Tensors")
    writes.update(x, lambda old, mask, other: where(mask, old, other), condition, y)
    return x


@operator
def nonzero(x: Tensor, as_tuple: bool = False, *, out: Tensor | None = None) -> Any:
    """A row of indices for each element that is not zero; `as_tuple`, a vector for each axis."""
    if x.ndim == 0:
        raise ValueError("a 0-d tensor has no indices")
    found = indexing.nonzero(x)
    if not as_tuple:
        return found
    return tuple(maps.copy(views.basic_index(found, (views.WHOLE, i))) for i in range(x.ndim))


def _index_dtype(dtype: DTypeLike) -> DType:
    if dtype is None or dtypes.convert(dtype) not in (dtypes.int32, dtypes.int64):
        raise errors.ArgumentError(f"dtype must be int32 or int64, got {dtype}")
    return dtypes.convert(dtype)


def _with_axis(x: Tensor) -> Tensor:
    return x if x.ndim else views.flatten(x)


def _extreme_position(
    x: Tensor, axis: IntLike | None, keepdim: bool, dtype: DTypeLike, largest: bool
) -> Tensor:
    if axis is None:
        x, axis, shape = views.flatten(x), 0, (1,) * x.ndim
    else:
        x, axis = _with_axis(x), as_axis(axis, x.ndim)
        shape = reductions.kept_shape(x._shape, (axis,))
    found = maps.cast(sorting.extreme_position(x, axis=axis, largest=largest), _index_dtype(dtype))
    return views.reshape(found, shape) if keepdim else found


@operator
def argmax(
    x: Tensor,
    axis: IntLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """Where the first NaN or else the first maximum is; without `axis`, in the flattened `x`."""
    return _extreme_position(x, axis, keepdim, dtype, True)


@operator
def argmin(
    x: Tensor,
    axis: IntLike | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """Where the first NaN or else the first minimum is; without `axis`, in the flattened `x`."""
    return _extreme_position(x, axis, keepdim, dtype, False)


def _in_order(primitive: Any, x: Tensor, axis: int, descending: bool) -> Tensor:
    result = primitive(_with_axis(x), axis=as_axis(axis, x.ndim), descending=bool(descending))
    return result if x.ndim else views.reshape(result, ())


@operator
def argsort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that sort `x`. Equal elements keep their order, even without `stable`."""
    return _in_order(sorting.argsort, x, axis, descending)


@operator(aliases={})
def sort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The elements in order along `axis`. The gradient follows `argsort`."""
    return _in_order(sorting.sort, x, axis, descending)


class _TopK(NamedTuple):
    values: Tensor
    indices: Tensor


@operator
def topk(
    x: Tensor,
    k: IntLike,
    axis: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    name: str | None = None,
    *,
    out: tuple[Tensor, Tensor] | None = None,
) -> _TopK:
    """The `values` and `indices` of the `k` largest or smallest elements, by default of each row.

    They come best first, even without `sorted`. Of equal elements the earlier ones are taken.
    """
    count, axis = as_size(k), as_axis(-1 if axis is None else axis, x.ndim)
    if sizes.is_known(count) and count < 1:
        raise ValueError(f"k must be at least 1, got {count}")
    indices = sorting.top_positions(_with_axis(x), k=count, axis=axis, largest=bool(largest))
    found = sorting.take_along(_with_axis(x), indices, axis), indices
    return _TopK._make(part if x.ndim else views.reshape(part, ()) for part in found)


def _distinct(vector: Tensor) -> Tensor:
    """The values alone, which take a plain sort and no indices."""
    ordered, steps = sort(vector), creation.iota(vector._shape[0])
    starts = (steps == 0) | (ordered != indexing.take(ordered, steps - 1))
    return indexing.take(ordered, views.flatten(indexing.nonzero(starts)))


@operator(aliases={})
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> Any:
    """The distinct elements, or slices along `axis`, in order even without `sorted`.

    On request there follow, in `dtype`: where each first occurs, which of them each element or
    slice is, and how often each occurs. No two NaNs are equal. The first occurrence gets the
    gradient.
    """
    wanted, index_dtype = (return_index, return_inverse, return_counts), _index_dtype(dtype)
    if axis is None:
        x, axis = views.flatten(x), 0
    elif x.ndim == 0:
        raise ValueError(f"a 0-d tensor has no axis {axis}")
    axis = as_axis(axis, x.ndim)
    if x.ndim == 1 and not any(wanted) and not x.dtype.is_complex:
        return _distinct(x)
    found = sorting.groups(x, axis=axis)
    values = indexing.take(x, found[0], axis)
    extras = [maps.cast(part, index_dtype) for part, asked in zip(found, wanted) if asked]
    return (values, *extras) if extras else values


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
    bins = as_size(bins)
    if (sizes.is_known(bins) and bins < 1) or not min <= max:
        raise ValueError(f"cannot divide the range [{min}, {max}] into {bins} bins")
    if weight is None:
        amounts = creation.full(input._shape, 1, dtypes.int64)
    elif not isinstance(weight, Tensor) or weight.dtype.is_complex:
        raise errors.ArgumentError("weight must be a Tensor of real numbers")
    else:
        amounts = maps.cast(weight, dtypes.float64)
    if sizes.shapes_differ(amounts._shape, input._shape):
        raise ValueError(f"weight must have shape {list(input._shape)}, got {list(amounts._shape)}")
    places, width = sorting.bins(input, count=bins, low=float(min), high=float(max))
    totals = indexing.index_add(creation.full((bins + 1,), 0, amounts.dtype), places, amounts)
    totals = views.narrow(totals, 0, None, bins)
    if density:
        totals = maps.cast(totals, dtypes.float64)
        totals = totals / (reductions.reduce_sum(totals, (0,)) * width)
    return totals if totals.dtype is dtypes.int64 else maps.cast(totals, dtypes.float32)


export(globals())
