"""The distinct elements or slices of a tensor. No two NaNs are equal."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    creation,
    indexing,
    maps,
    reductions,
    scans,
    sorting,
    views,
)
from paddle._arguments import DTypeLike, as_axis
from paddle._operator import export, operator
from paddle.tensor.search._arguments import as_index_dtype


def _along(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    if axis is None:
        return views.flatten(x), 0
    if x.ndim == 0:
        raise ValueError(f"a 0-d tensor has no axis {axis}")
    return x, as_axis(axis, x.ndim)


@fused
def _run_starts(x: Tensor, axis: int) -> Tensor:
    """For each slice, whether it is the first or differs from the one before it."""
    changed = views.narrow(x, axis, 1, None) != views.narrow(x, axis, None, -1)
    if x.ndim > 1:
        changed = reductions.reduce_sum(changed, [a for a in range(x.ndim) if a != axis])
    length = x._shape[axis]
    first = creation.full((sizes.deferred(min, length, 1),), True, dtypes.bool_)
    return views.reshape(views.concat([first, changed], 0), (length,))


def _where_true(mask: Tensor) -> Tensor:
    return views.flatten(indexing.nonzero(mask))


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
    slice is, and how often each occurs. The first occurrence gets the gradient.
    """
    wanted, index_dtype = (return_index, return_inverse, return_counts), as_index_dtype(dtype)
    x, axis = _along(x, axis)
    if x.ndim == 1 and not any(wanted) and not x.dtype.is_complex:
        ordered = sorting.sort(x, axis=0, descending=False)  # no indices are needed
        return indexing.take(ordered, _where_true(_run_starts(ordered, 0)))
    swapped = [{0: axis, axis: 0}.get(own, own) for own in range(x.ndim)]  # how Paddle reads slices
    found = sorting.groups(views.transpose(x, swapped), axis=0)
    values = indexing.take(x, found[0], axis)
    extras = [maps.cast(part, index_dtype) for part, asked in zip(found, wanted) if asked]
    return (values, *extras) if extras else values


@fused
def _run_numbers(starts: Tensor, dtype: DType) -> Tensor:
    return scans.cumsum(maps.cast(starts, dtype), axis=0) - 1


@fused
def _run_lengths(first: Tensor, total: Any, dtype: DType) -> Tensor:
    inner = views.narrow(first, 0, 1, None) - views.narrow(first, 0, None, -1)
    last = -views.narrow(first, 0, -1, None) + total
    return maps.cast(views.reshape(views.concat([inner, last], 0), first._shape), dtype)


@operator
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Any:
    """The first of each run of equal elements, or of equal slices along `axis`.

    On request there follow, in `dtype`: the run of each element or slice, and each run's length.
    """
    (x, axis), index_dtype = _along(x, axis), as_index_dtype(dtype)
    starts = _run_starts(x, axis)
    first = _where_true(starts)
    found = [indexing.take(x, first, axis)]
    if return_inverse:
        found.append(_run_numbers(starts, index_dtype))
    if return_counts:
        found.append(_run_lengths(first, x._shape[axis], index_dtype))
    return tuple(found) if found[1:] else found[0]


export(globals())
