"""Reading a box of a tensor, and putting values into a slice or a diagonal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import errors, sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views, writes
from paddle._arguments import IntLike, ShapeLike, as_ints, as_operand, as_size
from paddle._operator import export, operator
from paddle.tensor._places import Places, fitted
from paddle.tensor.manipulation._axes import (
    as_sizes,
    asserted_axis,
    axes_key,
    axis_pair,
    declared,
    deferred_shape,
    existing_axis,
    slices_key,
)


def _span(size: int, start: int, length: int) -> tuple[int, int]:
    first = start + size if start < 0 else start
    if first < 0 or not 0 <= length <= size - first:
        raise errors.AssertedError(
            f"cannot take {length} elements from position {start} of an axis of size {size}"
        )
    return first, first + length


@operator
def narrow(input: Tensor, dim: int, start: IntLike, length: int) -> Tensor:
    """A view of `length` slices along `dim`, from `start` on. They must all exist."""
    dim, length = asserted_axis(input, dim), as_size(length)
    if isinstance(start, Tensor) and (start.ndim or start.dtype.kind not in "iu"):
        given = f"{start.dtype.label}{list(start._shape)}"
        raise errors.AssertedError(f"start must be an integer or a 0-d integer tensor, got {given}")
    span = deferred_shape(2, _span, input._shape[dim], as_size(start), length)
    return declared(views.narrow(input, dim, *span), dim, length)


def _crop_end(size: int, offset: int, length: int) -> int:
    end = size if length == -1 else offset + length
    if not 0 <= offset <= end <= size:
        raise ValueError(f"cannot take {length} elements at offset {offset} of an axis of {size}")
    return end


@operator
def crop(
    x: Tensor,
    shape: ShapeLike | None = None,
    offsets: ShapeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A copy of the box of `shape` that starts at `offsets`. A size of -1 reaches the end."""
    lengths = x._shape if shape is None else as_sizes(shape)
    starts = (0,) * x.ndim if offsets is None else as_sizes(offsets)
    if not len(lengths) == len(starts) == x.ndim:
        given = f"{list(lengths)} and {list(starts)}"
        raise ValueError(f"needs a size and an offset for each of {x.ndim} axes, got {given}")
    for axis, (start, length) in enumerate(zip(starts, lengths)):
        end = sizes.deferred(_crop_end, x._shape[axis], start, length)
        x = declared(views.narrow(x, axis, start, end), axis, length)
    return maps.copy(x)


@operator
def slice_scatter(
    x: Tensor,
    value: Tensor,
    axes: Sequence[int],
    starts: ShapeLike,
    ends: ShapeLike,
    strides: ShapeLike,
    name: str | None = None,
) -> Tensor:
    """A copy of `x` with `value`, cast and broadcast, in what `strided_slice` would give."""
    key = slices_key(x, axes, starts, ends, strides)
    value = fitted(maps.cast(value, x.dtype), views.slice_shape(x._shape, key))
    return views.put_slice(x, key, value)


@operator(aliases={"src": "values"})
def select_scatter(
    x: Tensor, values: Tensor, axis: int, index: int, name: str | None = None
) -> Tensor:
    """A copy of `x` with `values`, cast, as its slice at `index` along `axis`."""
    key = axes_key(x, {existing_axis(x, axis): as_size(index)})
    _check_shape(values, views.slice_shape(x._shape, key), errors.PreconditionError)
    return views.put_slice(x, key, maps.cast(values, x.dtype))


def _check_shape(values: Tensor, expected: Shape, error: type[Exception]) -> None:
    if sizes.shapes_differ(values._shape, expected):
        raise error(f"the values must have shape {list(expected)}, got {list(values._shape)}")


def _diagonal_params(x: Tensor, y: Tensor, offset: int, *axes: int) -> dict[str, Any]:
    params = {"offset": as_size(offset), "axes": axis_pair(x, *axes)}
    _check_shape(y, views.diagonal_shape(x._shape, **params), errors.AssertedError)
    return params


@operator(aliases={"src": "y", "dim1": "axis1", "dim2": "axis2"})
def diagonal_scatter(
    x: Tensor, y: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """A copy of `x` with `y`, cast, in what `diagonal` would give."""
    params = _diagonal_params(x, y, offset, axis1, axis2)
    return views.put_diagonal(x, maps.cast(y, x.dtype), **params)


@operator
def fill_diagonal_tensor(
    x: Tensor, y: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1, name: str | None = None
) -> Tensor:
    """The same as `diagonal_scatter`."""
    return diagonal_scatter(x, y, offset, dim1, dim2)


@operator
def fill_diagonal_tensor_(
    x: Tensor, y: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1, name: str | None = None
) -> Tensor:
    """`fill_diagonal_tensor` in place: `x` takes the result, and is returned."""
    params = _diagonal_params(x, y, offset, dim1, dim2)
    writes.write_view(x, views.diagonal_view, maps.cast(y, x.dtype), **params)
    return x


@operator
def fill_diagonal_(
    x: Tensor, value: float, offset: int = 0, wrap: bool = False, name: str | None = None
) -> Tensor:
    """Write `value` along the main diagonal, moved by `offset` along the last axis.

    With `wrap`, the diagonal of a tall matrix begins again one row after it ends. A tensor of more
    than two axes must have the same size along all.
    """
    shape = x._shape
    if x.ndim < 2 or not sizes.is_known(shape) or (x.ndim > 2 and len(set(shape)) > 1):
        raise ValueError(f"needs a matrix or a cube of known shape, got {list(shape)}")
    (offset,) = as_ints([offset])
    if x.ndim == 2 and not (wrap and shape[0] > shape[1]) and (offset >= 0 or shape[0] <= shape[1]):
        where = {"offset": offset, "axes": (0, 1)}
        values = fitted(as_operand(value, x.dtype), views.diagonal_shape(shape, offset, (0, 1)))
        writes.write_view(x, views.diagonal_view, values, **where)
        return x
    rows = np.arange(shape[0] if wrap else min(shape))
    main = rows % (shape[-1] + 1)
    columns = main + offset
    inside = (main < shape[-1]) & (columns >= 0) & (columns < shape[-1])
    indices = [creation.from_array(index[inside]) for index in [*[rows] * (x.ndim - 1), columns]]
    places = Places.of(x, list(enumerate(indices)))
    return places.write(fitted(as_operand(value, x.dtype), places.shape))


export(globals())
