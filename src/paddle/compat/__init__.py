"""Functions with PyTorch's parameters and results, where `paddle`'s of the same name differ."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import paddle
from oarlock.core import errors, promotion, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, sorting, views
from paddle._arguments import IntLike, as_axis, as_shape, as_size
from paddle._operator import export, operator
from paddle.compat import nn

_function = operator(method=False, aliases={})


class SortRetType(NamedTuple):
    values: Tensor
    indices: Tensor


class MinMaxRetType(NamedTuple):
    values: Tensor
    indices: Tensor


class MedianRetType(NamedTuple):
    values: Tensor
    indices: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


def _at(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    return sorting.take_along(x, indices, axis) if x.ndim else maps.copy(x)


@_function
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, out: Any = None
) -> SortRetType:
    """The sorted `values`, and the `indices` that sort them. It is stable even without `stable`."""
    indices = paddle.argsort(input, dim, descending)
    return SortRetType(_at(input, indices, as_axis(dim, input.ndim)), indices)


def _extreme(x: Tensor, args: tuple[Any, ...], kwargs: dict[str, Any], largest: bool) -> Any:
    if not (args or kwargs):
        return paddle.max(x) if largest else paddle.min(x)
    names = ("other",) if args and isinstance(args[0], Tensor) else ("dim", "keepdim")
    given = dict(zip(names, args)) | kwargs
    if len(given) == len(args) + len(kwargs):
        if given.keys() == {"other"} and isinstance(given["other"], Tensor):
            return (paddle.maximum if largest else paddle.minimum)(x, given["other"])
        if given.keys() <= {"dim", "keepdim"} and isinstance(given.get("dim"), (int, np.integer)):
            axis = as_axis(given["dim"], x.ndim)
            indices = (paddle.argmax if largest else paddle.argmin)(x, axis, x.ndim > 0)
            found = _at(x, indices, axis), indices
            shape = found[1]._shape
            shape = shape if given.get("keepdim") else (*shape[:axis], *shape[axis + 1 :])
            return MinMaxRetType._make(views.reshape(part, shape) for part in found)
    listed = [type(value).__name__ for value in args]
    listed += [f"{key}={type(value).__name__}" for key, value in kwargs.items()]
    raise TypeError(
        "takes (input), (input, other: Tensor) or (input, dim: int, keepdim), "
        f"got (input, {', '.join(listed)})"
    )


@_function
def max(input: Tensor, *args: Any, out: Any = None, **kwargs: Any) -> Any:
    """`paddle.max` of all; with a tensor `other`, `maximum`; or the maxima along `dim`.

    With `dim` and perhaps `keepdim` there are `values` and `indices`, and the first of equal maxima
    gets the whole gradient.
    """
    return _extreme(input, args, kwargs, True)


@_function
def min(input: Tensor, *args: Any, out: Any = None, **kwargs: Any) -> Any:
    """Like `max`, for the smallest."""
    return _extreme(input, args, kwargs, False)


def _lower_median(function: Any, x: Tensor, dim: int | None, keepdim: bool) -> Any:
    if dim is None:
        return function(x, None, keepdim, "min")
    return MedianRetType._make(function(x, as_axis(dim, x.ndim), keepdim, "min"))


@_function
def median(input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Any = None) -> Any:
    """The middle element, or the lower of two; along `dim`, the `values` and their `indices`."""
    return _lower_median(paddle.median, input, dim, keepdim)


@_function
def nanmedian(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Any = None
) -> Any:
    """`median` of the elements that are not NaN."""
    return _lower_median(paddle.nanmedian, input, dim, keepdim)


@_function
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """`paddle.unique` without the first occurrences. As there, the inverse is a vector."""
    return paddle.unique(input, False, return_inverse, return_counts, dim)


@_function
def split(
    tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: IntLike = 0
) -> tuple[Tensor, ...]:
    """Copies of parts of the given lengths; or of one length, and then the rest."""
    if tensor.ndim == 0:
        raise ValueError("cannot split a 0-d tensor")
    axis = as_axis(dim, tensor.ndim)
    if isinstance(split_size_or_sections, (list, tuple)):
        lengths = list(as_shape(split_size_or_sections))
        if any(sizes.is_known(length) and length < 0 for length in lengths):
            raise ValueError(f"the lengths must not be negative, got {lengths}")
    else:
        size, total = as_size(split_size_or_sections), tensor._shape[axis]
        if not sizes.is_known((size, total)):
            raise NotImplementedError("a number of parts that is known only when the graph runs")
        if size < 1:
            raise errors.AssertedError(f"the length of a part must be positive, got {size}")
        lengths = [size] * (total // size) + [total % size] * (total % size > 0)
    return tuple(paddle.split(tensor, lengths, axis)) if lengths else ()


@_function
def slogdet(x: Tensor, out: Any = None) -> SlogdetResult:
    """The determinant's `sign`, and the real logarithm of its size, `logabsdet`."""
    both = paddle.linalg.slogdet(x)
    sign, log = (maps.copy(views.basic_index(both, (i,))) for i in range(2))
    return SlogdetResult(sign, paddle.real(log) if log.dtype.is_complex else log)


@_function
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the shapes and all elements are equal, in whatever dtypes, as a Python bool."""
    dtype = promotion.join(input.dtype, other.dtype)
    return bool(paddle.equal_all(maps.cast(input, dtype), maps.cast(other, dtype)))


def seed() -> int:
    """Restart the random numbers from an unpredictable seed, and return it."""
    chosen = secrets.randbits(53)
    paddle.seed(chosen)
    return chosen


export(globals(), leave_out={"MedianRetType", "MinMaxRetType", "SlogdetResult", "SortRetType"})
