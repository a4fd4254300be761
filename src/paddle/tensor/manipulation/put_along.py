"""Putting one element for each index along an axis: the inverse of `take_along_axis`."""

from __future__ import annotations

from typing import Any

from oarlock.core import errors, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, views
from paddle._arguments import as_operand
from paddle._operator import export, operator
from paddle.tensor._places import Places, fitted
from paddle.tensor.creation import to_tensor
from paddle.tensor.manipulation._axes import asserted_axis
from paddle.tensor.manipulation._overloads import second_form
from paddle.tensor.manipulation._reducers import reducer
from paddle.tensor.manipulation.gather import check_covers


class _PlaceError(errors.RangeError, errors.PreconditionError):
    """An index out of range, for which Paddle raises RuntimeError unless it broadcasts."""


def _broadcasts(x: Tensor, index: Tensor, axis: int) -> bool:
    """An index that is the longer along `axis` may cover a corner of the other axes instead."""
    pairs = list(zip(x._shape, index._shape))
    along = pairs.pop(axis)
    fits = not any(1 not in pair and sizes.differ(*pair) for pair in pairs)
    return fits or not (sizes.is_known(along) and along[1] > along[0])


def _places(x: Tensor, index: Tensor, axis: int, broadcast: bool) -> Places:
    if x.ndim != index.ndim:
        raise ValueError(f"shapes {list(x._shape)} and {list(index._shape)} differ in rank")
    if index.dtype.kind not in "iu":
        raise errors.ArgumentError(f"indices must be integers, got {index.dtype.label}")
    axis = asserted_axis(x, axis)
    if broadcast and _broadcasts(x, index, axis):
        grid = x._shape
        sizes.broadcast((*grid[:axis], 1, *grid[axis + 1 :]), index._shape)
    else:
        grid = index._shape
        check_covers(x._shape, index, axis)
    indices = [index if at == axis else indexing.positions(grid, at) for at in range(x.ndim)]
    return Places.of(x, list(enumerate(indices)))


def _updates(places: Places, values: Any, broadcast: bool) -> Tensor:
    dtype, shape = places.x.dtype, places.shape
    if isinstance(values, maps.SCALARS):
        return fitted(as_operand(values, dtype), shape)
    values = values if isinstance(values, Tensor) else to_tensor(values, dtype)
    if values.dtype is not dtype:
        raise errors.ArgumentError(f"the values must be {dtype.label}, got {values.dtype.label}")
    if broadcast or values._shape == shape:
        return fitted(values, shape)
    check_covers(values._shape, places.positions, None)
    return views.reshape(views.basic_index(values, tuple((None, n, None) for n in shape)), shape)


def _put(
    x: Tensor,
    index: Tensor,
    values: Any,
    axis: int,
    reduce: str,
    include_self: bool = True,
    broadcast: bool = False,
    in_place: bool = False,
) -> Tensor:
    combine = reducer(reduce, x.dtype, include_self)
    try:
        places = _places(x, index, axis, broadcast)
        put = places.write if in_place else places.written
        return put(_updates(places, values, broadcast), combine)
    except errors.RangeError as error:
        if type(error) is errors.RangeError:
            error.__class__ = _PlaceError
        raise


@operator(aliases={"input": "arr"})
def put_along_axis(
    arr: Tensor,
    indices: Tensor,
    values: Tensor | complex,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Tensor:
    """A copy of `arr` with a value for each index, as in out[i, indices[i, j]] = values[i, j].

    reduce: how the values for one place combine: "assign" (the last one counts), "add", "mul" or
        "multiply", "mean", "amax" or "amin".
    include_self: whether the old element takes part in that.
    broadcast: whether `indices` and `values` broadcast along the other axes. If not, `indices` may
        be shorter than `arr` and `values`.
    """
    return _put(arr, indices, values, axis, reduce, include_self, broadcast)


@operator(aliases={"input": "arr"})
def put_along_axis_(
    arr: Tensor,
    indices: Tensor,
    values: Tensor | complex,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Tensor:
    """`put_along_axis` in place: `arr` takes the result, and is returned."""
    return _put(arr, indices, values, axis, reduce, include_self, broadcast, in_place=True)


@operator
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor | complex) -> Tensor:
    """`put_along_axis` that adds, without broadcasting."""
    return _put(input, index, src, dim, "add")


@operator
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor | complex) -> Tensor:
    """`scatter_add` in place: `input` takes the result, and is returned."""
    return _put(input, index, src, dim, "add", in_place=True)


@operator
def scatter_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor | complex,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    """`put_along_axis` without broadcasting, whose `reduce` may also be "sum" or "prod"."""
    reduce = {"sum": "add", "prod": "mul"}.get(reduce, reduce)
    return _put(input, index, src, dim, reduce, include_self)


@second_form("scatter", aliases={"value": "src"})
def scatter_elements(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor | complex,
    reduce: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    return _put(input, index, src, dim, "assign" if reduce is None else reduce)


@second_form("scatter_", aliases={"value": "src"})
def scatter_elements_(
    input: Tensor, dim: int, index: Tensor, src: Tensor | complex, reduce: str | None = None
) -> Tensor:
    return _put(input, index, src, dim, "assign" if reduce is None else reduce, in_place=True)


export(globals(), leave_out={"scatter_elements", "scatter_elements_"})
