"""Padding and sliding windows over a tensor's last axes, from which pooling is made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, memory, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.strides import Strides
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, views

Widths = tuple[tuple[Any, Any], ...]
"""How much to add before and after each axis."""
Ints = tuple[int, ...]


def _pad_type(x: Any, widths: Widths, value: Any) -> tuple[Shape, np.dtype]:
    if any(sizes.is_known(width) and width < 0 for pair in widths for width in pair):
        raise ValueError(f"padding must not be negative, got {[list(pair) for pair in widths]}")
    return tuple(size + (low + high) for size, (low, high) in zip(x.shape, widths)), x.dtype


def interior(shape: Shape, widths: Widths) -> views.Key:
    """Where a tensor of `shape` lies once it is padded."""
    return tuple((low, size + low, None) for size, (low, _) in zip(shape, widths))


def _pad_kernel(x: np.ndarray, widths: Widths, value: Any) -> np.ndarray:
    result = memory.empty(*_pad_type(x, widths, value))
    result[...] = creation.scalar_array(value, dtypes.of(x.dtype))
    result[tuple(slice(*entry) for entry in interior(x.shape, widths))] = x
    return result


def _pad_rule(g: Tensor, like: Shape, widths: Widths) -> Tensor:
    return views.reshape(views.basic_index(g, interior(like, widths)), like)


padded = Primitive("pad", _pad_kernel, _pad_type, grads=[_pad_rule], role="join")


def pad(x: Tensor, widths: Sequence[Sequence[Any]], value: Any = 0) -> Tensor:
    """A copy of `x` with `value` around its last axes, for each of which `widths` has a pair."""
    pairs = ((0, 0),) * (x.ndim - len(widths)) + tuple((low, high) for low, high in widths)
    return padded(x, widths=pairs, value=value)


def window_count(size: int, length: int, stride: int, dilation: int) -> int:
    """How many windows fit along an axis."""
    reach = (length - 1) * dilation + 1
    if min(length, stride, dilation) < 1:
        raise ValueError(
            f"a window's size, stride and dilation must be positive, "
            f"got {length}, {stride} and {dilation}"
        )
    if reach > size:
        raise ValueError(f"a window that spans {reach} does not fit a padded axis of size {size}")
    return (size - reach) // stride + 1


def windows_shape(old: Shape, lengths: Ints, strides: Ints, dilations: Ints) -> Shape:
    lead = len(old) - len(lengths)
    axes = zip(old[lead:], lengths, strides, dilations)
    return (*old[:lead], *(sizes.deferred(window_count, *axis) for axis in axes), *lengths)


def windows_layout(
    old: Shape, steps: Strides, lengths: Ints, strides: Ints, dilations: Ints
) -> views.Layout:
    lead = len(old) - len(lengths)
    outer = [step * stride for step, stride in zip(steps[lead:], strides)]
    inner = [step * dilation for step, dilation in zip(steps[lead:], dilations)]
    return 0, (*steps[:lead], *outer, *inner)


def window_view(x: np.ndarray, *geometry: Ints) -> np.ndarray:
    """`windows` of an array, in the array's own memory."""
    shape = windows_shape(x.shape, *geometry)
    _, steps = windows_layout(x.shape, x.strides, *geometry)
    return views.restrided_array(x, shape, steps)


_windows = views.Restride(
    "windows",
    lambda x, lengths, strides, dilations: memory.copy(window_view(x, lengths, strides, dilations)),
    windows_shape,
    windows_layout,
    lambda g, like, strides, dilations: fold(g, like, strides, dilations),
)


def windows(x: Tensor, lengths: Ints, strides: Ints, dilations: Ints) -> Tensor:
    """Sliding windows over the last axes: [..., *sizes] becomes [..., *counts, *lengths].

    It behaves as a copy, and costs nothing where it fuses.
    """
    return _windows(x, lengths=tuple(lengths), strides=tuple(strides), dilations=tuple(dilations))


def fold_array(y: np.ndarray, shape: Shape, strides: Ints, dilations: Ints) -> np.ndarray:
    result, lengths = np.zeros(shape, y.dtype), y.shape[len(shape) :]
    target = window_view(result, lengths, strides, dilations)
    for tap in np.ndindex(lengths):
        target[..., *tap] += y[..., *tap]
    return result


_fold = Primitive(
    "fold",
    fold_array,
    lambda y, shape, strides, dilations: (shape, y.dtype),
    grads=[lambda g, like, strides, dilations: windows(g, like[g.ndim :], strides, dilations)],
    role="fold",
    widen=True,
)


def fold(y: Tensor, shape: Shape, strides: Ints, dilations: Ints) -> Tensor:
    """The adjoint of `windows`: each element is added to its place in a tensor of `shape`."""
    return _fold(y, shape=tuple(shape), strides=tuple(strides), dilations=tuple(dilations))
