"""Putting new slices where indices or a mask say. Every index is checked.

Each `_*_of` function gives the places and their updates, for an operator and its in-place twin.
"""

from __future__ import annotations

from collections.abc import Sequence

from oarlock.core import dtypes, errors, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, views
from paddle._arguments import ShapeLike, as_operand, as_shape, as_tensors
from paddle._operator import export, inplace, operator
from paddle.tensor._places import Combine, Places, fitted
from paddle.tensor.manipulation._axes import existing_axis
from paddle.tensor.manipulation._overloads import overloaded, second_form
from paddle.tensor.manipulation._reducers import reducer
from paddle.tensor.manipulation.gather import index_vector, locate_slices
from paddle.tensor.manipulation.put_along import scatter_elements, scatter_elements_

_Update = tuple[Places, Tensor, Combine]


def _scatter_of(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool) -> _Update:
    if index.ndim:
        index = index_vector(index)
        if updates.ndim and updates._shape[0] != index._shape[0]:
            updates = views.narrow(updates, 0, None, index._shape[0])
    combine = reducer("assign" if overwrite else "add", x.dtype, include_self=False)
    return Places(x, (existing_axis(x, 0),), index), updates, combine


@operator(aliases={})
def scatter(
    x: Tensor,
    index: Tensor,
    updates: Tensor,
    overwrite: bool = True,
    name: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """`x` with row `index[i]` replaced by `updates[i]`.

    Of several updates to a row the last one counts, or without `overwrite` their sum.

    `scatter(input, dim, index, src, reduce=None)` is `put_along_axis` without broadcasting.
    """
    return Places.written(*_scatter_of(x, index, updates, overwrite))


@operator(aliases={})
def scatter_(
    x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True, name: str | None = None
) -> Tensor:
    """`scatter` in place: `x` takes the result, and is returned."""
    return Places.write(*_scatter_of(x, index, updates, overwrite))


scatter = overloaded(scatter, scatter_elements)
scatter_ = overloaded(scatter_, scatter_elements_)


@operator(aliases={})
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor, name: str | None = None) -> Tensor:
    """`x` with `updates` added to the slices that `gather_nd` would give."""
    return views.reshape(indexing.index_add(*locate_slices(x, index), updates), x._shape)


@operator(aliases={})
def scatter_nd(index: Tensor, updates: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """`scatter_nd_add` into zeros of the given shape."""
    return scatter_nd_add(creation.full(as_shape(shape), 0, updates.dtype), index, updates)


def _index_add_of(x: Tensor, index: Tensor, axis: int, value: Tensor, alpha: complex) -> _Update:
    if index.ndim != 1:
        raise ValueError(f"index must be a vector, got shape {list(index._shape)}")
    if isinstance(alpha, Tensor) or alpha != 1:
        value = value * alpha
    return Places(x, (existing_axis(x, axis),), index), value, indexing.index_add


@operator(aliases={"source": "value"})
def index_add(
    x: Tensor,
    index: Tensor,
    axis: int,
    value: Tensor,
    alpha: complex = 1,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`x` with `alpha * value` added to what `index_select` would give. `axis` may come second."""
    return Places.written(*_index_add_of(x, index, axis, value, alpha))


@operator(aliases={"source": "value"})
def index_add_(
    x: Tensor, index: Tensor, axis: int, value: Tensor, alpha: complex = 1, name: str | None = None
) -> Tensor:
    """`index_add` in place: `x` takes the result, and is returned."""
    return Places.write(*_index_add_of(x, index, axis, value, alpha))


@second_form("index_add", aliases={"source": "value"})
def _index_add(
    x: Tensor,
    axis: int,
    index: Tensor,
    value: Tensor,
    alpha: complex = 1,
    out: Tensor | None = None,
) -> Tensor:
    return index_add(x, index, axis, value, alpha)


@second_form("index_add_", aliases={"source": "value"})
def _index_add_(x: Tensor, axis: int, index: Tensor, value: Tensor, alpha: complex = 1) -> Tensor:
    return index_add_(x, index, axis, value, alpha)


index_add = overloaded(index_add, _index_add)
index_add_ = overloaded(index_add_, _index_add_)


def _index_fill_of(x: Tensor, index: Tensor, axis: int, value: Tensor | complex) -> _Update:
    if (value := as_operand(value, x.dtype)).ndim:
        raise ValueError(f"value must be a number or a 0-d tensor, got shape {list(value._shape)}")
    places = Places(x, (existing_axis(x, axis),), index)
    return places, fitted(value, places.shape), indexing.index_set


@operator
def index_fill(
    x: Tensor, index: Tensor, axis: int, value: Tensor | complex, name: str | None = None
) -> Tensor:
    """`x` with `value` in the slices along `axis` that `index` names."""
    return Places.written(*_index_fill_of(x, index, axis, value))


@operator
def index_fill_(
    x: Tensor, index: Tensor, axis: int, value: Tensor | complex, name: str | None = None
) -> Tensor:
    """`index_fill` in place: `x` takes the result, and is returned."""
    return Places.write(*_index_fill_of(x, index, axis, value))


def _index_put_of(x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool) -> _Update:
    located, axis = [], 0
    for index in as_tensors(indices, "indices"):
        if index.dtype is dtypes.bool_ and not index.ndim:
            raise ValueError("a mask needs at least one axis")
        located.append((axis, index))
        axis += index.ndim if index.dtype is dtypes.bool_ else 1
    places = Places.of(x, located)
    return places, fitted(value, places.shape), reducer("add" if accumulate else "assign", x.dtype)


@operator(aliases={"values": "value"})
def index_put(
    x: Tensor,
    indices: Sequence[Tensor],
    value: Tensor,
    accumulate: bool = False,
    name: str | None = None,
) -> Tensor:
    """A copy of `x` after `x[*indices] = value`, or with `accumulate` after adding every update."""
    return Places.written(*_index_put_of(x, indices, value, accumulate))


@operator(aliases={"values": "value"})
def index_put_(
    x: Tensor,
    indices: Sequence[Tensor],
    value: Tensor,
    accumulate: bool = False,
    name: str | None = None,
) -> Tensor:
    """`index_put` in place: `x` takes the result, and is returned."""
    return Places.write(*_index_put_of(x, indices, value, accumulate))


@operator(aliases={})
def masked_fill(
    x: Tensor, mask: Tensor, value: Tensor | complex, name: str | None = None
) -> Tensor:
    """`value`, in the dtype of `x`, where `mask` is not zero, and `x` elsewhere. All broadcast."""
    return arithmetic.where(maps.cast(mask, dtypes.bool_), as_operand(value, x.dtype), x)


def _needed(count: int, available: int) -> int:
    if count > available:
        raise errors.AssertedError(f"the mask holds at {count} places, for {available} values")
    return count


@operator
def masked_scatter(x: Tensor, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor:
    """`x` with the first elements of `value`, in order, where `mask` holds. The two broadcast."""
    if mask.dtype is not dtypes.bool_ or value.dtype is not x.dtype:
        given = f"{mask.dtype.label} and {value.dtype.label}"
        raise errors.AssertedError(f"needs a bool mask and {x.dtype.label} values, got {given}")
    shape = sizes.broadcast(x._shape, mask._shape)
    x, mask, value = map(views.flatten, (fitted(x, shape), fitted(mask, shape), value))
    found = views.flatten(indexing.nonzero(mask))
    count = sizes.deferred(_needed, *found._shape, *value._shape)
    return views.reshape(indexing.index_set(x, found, views.narrow(value, 0, None, count)), shape)


masked_fill_ = inplace(masked_fill)
masked_scatter_ = inplace(masked_scatter)

export(globals())
