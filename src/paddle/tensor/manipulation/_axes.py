"""Axes and slices as the manipulating operators take them, some known only at run time."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core import errors, sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle._arguments import IntLike, as_axis, as_ints, as_shape, as_size

INTEGERS = (int, np.integer)


class AssertedRangeError(errors.RangeError, errors.AssertedError):
    """An axis that does not fit, for which Paddle raises AssertionError."""


def as_sizes(values: Any) -> Shape:
    """One size or several."""
    return as_shape([values] if isinstance(values, (*INTEGERS, sizes.Dim)) else values)


def existing_axis(x: Tensor, axis: IntLike) -> int:
    if x.ndim == 0:
        raise errors.RangeError("a 0-d tensor has no axis to work along")
    return as_axis(axis, x.ndim)


def asserted_axis(x: Tensor, axis: IntLike) -> int:
    """`existing_axis`, whose error is an AssertionError too."""
    try:
        return existing_axis(x, axis)
    except errors.RangeError as error:
        raise AssertedRangeError(*error.args) from None


def axis_pair(x: Tensor, first: IntLike, second: IntLike) -> tuple[int, int]:
    """Two different axes."""
    pair = asserted_axis(x, first), asserted_axis(x, second)
    if pair[0] == pair[1]:
        raise AssertedRangeError(f"needs two different axes of shape {list(x._shape)}, got {pair}")
    return pair


def axes_key(x: Tensor, entries: Mapping[int, Any]) -> views.Key:
    """The key that applies each entry to its axis, and leaves the other axes whole."""
    return tuple(entries.get(axis, views.WHOLE) for axis in range(x.ndim))


def slices_key(x: Tensor, axes: Any, starts: Any, ends: Any, strides: Any) -> views.Key:
    columns = [list(as_sizes(values)) for values in (starts, ends, strides)]
    named = sizes.normalize_axes(as_ints(axes), x.ndim)
    if any(len(column) != len(named) for column in columns) or (named and not x.ndim):
        raise ValueError(
            f"needs one start, end and stride for each of axes {list(named)} "
            f"of shape {list(x._shape)}, got {columns}"
        )
    return axes_key(x, dict(zip(named, zip(*columns))))


def declared(x: Tensor, axis: int, length: Any) -> Tensor:
    """`x`, with a size that is unknown to the graph declared to be `length`, unless that is -1."""
    if type(length) is not int or length < 0 or sizes.is_known(x._shape[axis]):
        return x
    return views.reshape(x, (*x._shape[:axis], length, *x._shape[axis + 1 :]))


def _size_at(axis: int, rank: int, function: Callable[..., Any], *arguments: Any) -> int:
    shape = function(*arguments)
    if len(shape) != rank:
        raise ValueError(f"the result has shape {list(shape)}, but the graph expects {rank} axes")
    return shape[axis]


def deferred_shape(rank: int, function: Callable[..., Any], *arguments: Any) -> Shape:
    """`sizes.deferred` for a function that gives `rank` sizes."""
    if sizes.is_known(arguments):
        return tuple(function(*arguments))
    return tuple(sizes.deferred(_size_at, axis, rank, function, *arguments) for axis in range(rank))


def _around(shape: Shape, axis: int, first: Shape) -> Shape:
    axis = sizes.normalize_axis(axis, len(shape))
    if _resized(shape, axis, 0) != _resized(first, axis, 0):
        raise ValueError(f"shapes {list(first)} and {list(shape)} differ outside axis {axis}")
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    axis %= len(shape)
    return (*shape[:axis], size, *shape[axis + 1 :])


def along(
    parts: Sequence[Tensor], axis: IntLike, function: Callable[..., list[Tensor]]
) -> list[Tensor]:
    """`function(parts, axis)`, which changes sizes along `axis` only.

    An axis that is known only when the graph runs becomes the middle one of three.
    """
    axis, first = as_size(axis), parts[0]._shape
    if sizes.is_known(axis) or not first:
        return function(parts, existing_axis(parts[0], axis))
    blocks = [views.reshape(x, deferred_shape(3, _around, x._shape, axis, first)) for x in parts]
    return [
        views.reshape(y, deferred_shape(len(first), _resized, first, axis, y._shape[1]))
        for y in function(blocks, 1)
    ]
