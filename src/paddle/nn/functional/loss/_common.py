"""What the losses share."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, indexing, maps, views
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.reductions import reduce_sum
from paddle.nn.functional._operands import as_floats

REDUCTIONS = ("mean", "sum", "none")


def check_reduction(reduction: Any, choices: tuple[str, ...] = REDUCTIONS) -> None:
    if not (isinstance(reduction, str) and reduction in choices):
        raise AssertedError(f"reduction must be one of {choices}, got {reduction!r}")


def reduced(losses: Tensor, reduction: str, weights: Tensor | None = None) -> Tensor:
    """With `weights`, which `losses` include already, the mean is over their sum."""
    if reduction == "none":
        return losses
    total = reduce_sum(losses, range(losses.ndim))
    if reduction == "sum":
        return total
    if weights is None:
        return total / math.prod(losses._shape)
    count = reduce_sum(maps.cast(weights, total.dtype), range(weights.ndim))
    return total / where(count == 0, 1, count)


def formula(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Unreduced losses, as a fused function that takes the reduction as its first argument.

    The float tensors arrive in their common dtype, widened, and the result is rounded once.
    """

    def is_float(value: Any) -> bool:
        return isinstance(value, Tensor) and value.dtype.kind == "f"

    @fused
    @functools.wraps(function)
    def rounded(reduction: str, *arguments: Any) -> Tensor:
        floats = filter(is_float, arguments)
        dtype = functools.reduce(lambda a, b: maps.promote(a, b)[0], floats).dtype
        wide = [maps.cast(a, dtypes.computed_in(dtype)) if is_float(a) else a for a in arguments]
        return maps.cast(reduced(function(*wide), reduction), dtype)

    def checked(reduction: str, x: Tensor, *arguments: Any) -> Tensor:
        check_reduction(reduction)
        return rounded(reduction, as_floats(x), *arguments)

    return checked


def check_shape(x: Tensor, name: str, *shapes: Shape) -> None:
    """`x` must have one of the shapes."""
    if all(sizes.shapes_differ(x._shape, shape) for shape in shapes):
        wanted = " or ".join(str(list(shape)) for shape in shapes)
        raise AssertedError(f"{name} must have shape {wanted}, got {list(x._shape)}")


def check_rank(x: Tensor, name: str, *axes: str) -> None:
    if x.ndim != len(axes):
        raise ValueError(f"{name} must have shape [{', '.join(axes)}], got {list(x._shape)}")


def alike(x: Tensor, other: Tensor, name: str = "label") -> Tensor:
    """`other`, which must have the shape of `x`. Integers take the dtype of `x`."""
    check_shape(other, name, x._shape)
    if other.dtype.kind in "bui":
        other = maps.cast(other, as_floats(x).dtype)
    return shaped(as_floats(other), x._shape)


def shaped(x: Tensor, shape: Shape) -> Tensor:
    """A reshape, which in a graph also checks sizes that were unknown."""
    return x if x._shape == shape else views.reshape(x, shape)


def optional(value: Any, name: str) -> Tensor | None:
    """None, or a tensor of floats."""
    if not (value is None or isinstance(value, Tensor)):
        raise ArgumentError(f"{name} must be a Tensor or None, got {type(value).__name__}")
    return None if value is None else as_floats(value)


def integers(x: Tensor, name: str) -> Tensor:
    if x.dtype.kind not in "iu":
        raise AssertedTypeError(f"{name} must hold integers, got {x.dtype.label}")
    return maps.cast(x, dtypes.int64)


class AssertedTypeError(ArgumentError, AssertionError):
    """A wrong dtype, for which some of Paddle's losses raise AssertionError."""


def per_sample(x: Tensor, name: str, count: Any) -> Tensor:
    """One int64 for each sample, from a vector or a column."""
    check_shape(x, name, (count,), (count, 1))
    return shaped(integers(x, name), (count,))


def classes_of(x: Tensor, label: Tensor, name: str = "input") -> Tensor:
    """For scores of shape [N, C], the checked labels as a column."""
    check_rank(x, name, "samples", "classes")
    label = views.reshape(per_sample(label, "label", x._shape[0]), (x._shape[0], 1))
    return indexing.checked_index(label, x._shape[1], False)


def times(factor: Tensor, x: Tensor) -> Tensor:
    """A product in which a factor of 0 beats an infinite `x`."""
    return factor * where((factor == 0) & (absolute(x) == math.inf), 0, x)


def logistic(x: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """-positive * log(sigmoid(x)) - negative * log(sigmoid(-x)), for any `x`."""
    below = x < 0
    size = where(below, -x, x)
    tail = elementary.log1p(elementary.exp(-size))
    return times(where(below, positive, negative), size) + (positive + negative) * tail
