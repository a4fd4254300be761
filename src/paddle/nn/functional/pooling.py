"""Pooling: reductions over windows."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from oarlock.core import dtypes, sizes
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views, windows
from oarlock.primitives.arithmetic import maximum, where
from oarlock.primitives.reductions import reduce_max, reduce_min, reduce_sum
from oarlock.primitives.windows import Ints, Widths
from paddle._arguments import as_shape
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.conv import (
    FORMATS,
    Padding,
    Size,
    as_padding,
    channels_back,
    channels_first,
    image_shape,
    per_axis,
)

OutputSize = int | Sequence[int | None]

_SHORT = 9  # elements of a window
_NOWHERE = 2**31 - 1
"""The position of padding, which comes after that of every element."""


class _Sliding(NamedTuple):
    """Windows at even steps. `overhang` is how far the last reaches beyond the padding."""

    lengths: Shape
    strides: Shape
    padding: Widths
    overhang: Shape

    @property
    def widths(self) -> Widths:
        return tuple((low, high + more) for (low, high), more in zip(self.padding, self.overhang))

    @property
    def padded(self) -> bool:
        return any(pair != (0, 0) for pair in self.widths)

    @property
    def may_be_empty(self) -> bool:
        """Whether a window may hold nothing but padding."""
        return self.padded and any(
            not sizes.is_known(pair) or max(pair) >= length
            for pair, length in zip(self.widths, self.lengths)
        )

    def cut(self, x: Tensor, fill: float) -> Tensor:
        """[..., *sizes] as [..., *counts, *lengths]."""
        x = windows.pad(x, self.widths, fill) if self.padded else x
        return windows.windows(x, self.lengths, self.strides, (1,) * len(self.lengths))


class _Adaptive(NamedTuple):
    """So many windows along each axis. The shorter ones are filled up, as if by padding."""

    counts: Shape

    def cut(self, x: Tensor, fill: float) -> Tensor:
        rank = len(self.counts)
        lead = x.ndim - rank
        for axis, count in enumerate(self.counts):
            x = _spread(x, lead + 2 * axis, count, fill)
        return views.move_axes(x, range(lead + 1, x.ndim, 2), range(lead + rank, x.ndim))

    def fold(self, x: Tensor, fill: float, reduce: Callable[..., Tensor]) -> Tensor:
        """The reduction of each window, an axis at a time: only the first reads all of `x`."""
        for axis, count in enumerate(self.counts, x.ndim - len(self.counts)):
            x = reduce(_spread(x, axis, count, fill), [axis + 1])
        return x


def _spread(x: Tensor, axis: int, count: Any, fill: float) -> Tensor:
    """`axis` as two: `count` windows that cover it, and their elements."""
    size = x._shape[axis]
    scaled = indexing.positions((count, 1), 0) * size
    index = scaled // count + creation.iota(sizes.deferred(_longest, size, count))
    inside = index * count < scaled + size
    taken = indexing.take(x, where(inside, index, 0), axis)
    return where(views.reshape(inside, (*inside._shape, *[1] * (x.ndim - axis - 1))), taken, fill)


def _longest(size: int, count: int) -> int:
    if size < 1:
        raise ValueError(f"cannot pool an axis of size {size}")
    return max((-(-(i + 1) * size // count) - i * size // count for i in range(count)), default=1)


def _overhang(size: int, length: int, stride: int, pair: Ints, ceil_mode: bool) -> int:
    """A first window that does not quite fit counts too, with or without `ceil_mode`."""
    room = size + sum(pair) - length
    if size < 1 or room <= -stride:
        raise ValueError(
            f"a window of {length} does not fit an axis of size {size} with padding {list(pair)}"
        )
    return -room % stride if ceil_mode or room < 0 else 0


def _sliding(
    x: Tensor, rank: int, data_format: str, kernel_size: Any, stride: Any, padding: Any, ceil: bool
) -> tuple[_Sliding, bool]:
    image, last = image_shape(x, rank, data_format)
    lengths = per_axis(kernel_size, rank, "kernel_size")
    strides = lengths if stride is None else per_axis(stride, rank, "stride")
    if ceil and isinstance(padding, str) and padding.upper() == "VALID":
        raise ValueError("padding 'VALID' does not go with ceil_mode=True")
    widths = as_padding(padding, last, image[2:], lengths, strides, (1,) * rank)
    axes = zip(image[2:], lengths, strides, widths)
    overhang = tuple(sizes.deferred(_overhang, *axis, ceil) for axis in axes)
    return _Sliding(lengths, strides, widths, overhang), last


def _adaptive(
    x: Tensor, rank: int, data_format: str, output_size: Any
) -> tuple[_Sliding | _Adaptive, bool]:
    image, last = image_shape(x, rank, data_format)
    extents = image[2:]
    wanted = output_size if isinstance(output_size, (list, tuple)) else [output_size] * rank
    counts = as_shape([size if count is None else count for size, count in zip(extents, wanted)])
    if len(wanted) != rank or any(type(count) is int and count < 0 for count in counts):
        raise ValueError(f"output_size must be one size or {rank}, got {output_size!r}")
    if 0 in extents:
        raise ValueError(f"cannot pool the empty images of shape {list(x._shape)}")
    if 0 in counts or any(size // count * count != size for size, count in zip(extents, counts)):
        return _Adaptive(counts), last
    lengths = tuple(size // count for size, count in zip(extents, counts))
    return _Sliding(lengths, lengths, ((0, 0),) * rank, (0,) * rank), last


def _numbered(*extents: int) -> int:
    if math.prod(extents) > _NOWHERE:
        raise ValueError(f"int32 cannot number the elements of images of shape {list(extents)}")
    return math.prod(extents)


def _positions(extents: Shape) -> Tensor:
    flat = maps.cast(creation.iota(sizes.deferred(_numbered, *extents)), dtypes.int32)
    return views.reshape(flat, extents)


def _greatest(values: Tensor, lengths: Shape) -> Tensor:
    """Of each window. A short one is taken apart, so that vectors run across the windows."""
    axis, count = values.ndim - len(lengths), math.prod(lengths)
    if count > _SHORT:
        return reduce_max(values, range(axis, values.ndim))
    taps = [values[..., *tap] for tap in itertools.product(*map(range, lengths))]
    return maps.copy(functools.reduce(maximum, taps))


@fused
def _maximum(x: Tensor, how: _Sliding | _Adaptive, last: bool, return_mask: bool) -> Any:
    x = channels_first(x, last)
    values = how.cut(x, -math.inf)
    taps = range(x.ndim, values.ndim)
    if return_mask or (state.grad and x._node is not None):
        fixed, positions = views.stop_gradient(values), how.cut(_positions(x._shape[2:]), _NOWHERE)
        greatest = (fixed == reduce_max(fixed, taps, True)) | (fixed != fixed)
        first = reduce_min(where(greatest, positions, _NOWHERE), taps, True)
        result = reduce_sum(where(positions == first, values, 0), taps)
    elif isinstance(how, _Adaptive):
        result = how.fold(x, -math.inf, reduce_max)
    else:
        result = _greatest(values, how.lengths)
    if isinstance(how, _Sliding) and how.may_be_empty:
        inside = how.cut(creation.full(x._shape[2:], 1, dtypes.int32), 0)
        filled = reduce_max(inside, range(len(taps), inside.ndim)) == 1
        result = where(filled, result, -dtypes.largest(x.dtype))
    if return_mask:
        first = views.reshape(first, result._shape)
        return result, where(first == _NOWHERE, -1, first)
    return channels_back(result, last)


@fused
def _average(
    x: Tensor, how: _Sliding | _Adaptive, last: bool, exclusive: bool, divisor: Any
) -> Tensor:
    wide = maps.widened(channels_first(x, last))
    rank, extents = x.ndim - 2, wide._shape[2:]
    if isinstance(how, _Sliding) and how.lengths == extents and not how.padded:
        total = reduce_sum(wide, range(2, x.ndim), True)
    elif isinstance(how, _Adaptive):
        total = how.fold(wide, 0, reduce_sum)
    else:
        total = reduce_sum(how.cut(wide, 0), range(x.ndim, x.ndim + rank))
    if isinstance(how, _Sliding) and divisor is None:
        if not exclusive:  # the padding counts as elements; the overhang never does
            extents = tuple(size + sum(pair) for size, pair in zip(extents, how.padding))
            how = how._replace(padding=((0, 0),) * rank)
        divisor = None if how.padded else math.prod(how.lengths)
    if divisor is None:
        divisor = reduce_sum(
            how.cut(creation.full(extents, 1, wide.dtype), 0), range(rank, 2 * rank)
        )
    return channels_back(maps.cast(total / divisor, x.dtype), last)


def _max_pool(x: Tensor, how: _Sliding | _Adaptive, last: bool, return_mask: bool) -> Any:
    if return_mask and last:
        raise ValueError(f"return_mask needs data_format {FORMATS[x.ndim - 2][0]!r}")
    return _maximum(as_floats(x), how, last, bool(return_mask))


def _avg_pool(
    x: Tensor, how: _Sliding | _Adaptive, last: bool, exclusive: bool = True, divisor: Any = None
) -> Tensor:
    if divisor is not None and not divisor > 0:
        raise ValueError(f"divisor_override must be positive, got {divisor}")
    return _average(as_floats(x), how, last, bool(exclusive), divisor and float(divisor))


@operator(method=False)
def max_pool1d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Any:
    """`max_pool2d` over the length."""
    how, last = _sliding(x, 1, "NCL", kernel_size, stride, padding, ceil_mode)
    return _max_pool(x, how, last, return_mask)


@operator(method=False)
def max_pool2d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Any:
    """The greatest element of each window. Of equal ones, the first takes the gradient.

    `return_mask` adds its position in the flattened image, in int32. A window of nothing but
    padding gives the least finite number, at position -1.
    """
    how, last = _sliding(x, 2, data_format, kernel_size, stride, padding, ceil_mode)
    return _max_pool(x, how, last, return_mask)


@operator(method=False)
def max_pool3d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Any:
    """`max_pool2d` over depth, height and width."""
    how, last = _sliding(x, 3, data_format, kernel_size, stride, padding, ceil_mode)
    return _max_pool(x, how, last, return_mask)


@operator(method=False)
def avg_pool1d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor:
    """`avg_pool2d` over the length."""
    how, last = _sliding(x, 1, "NCL", kernel_size, stride, padding, ceil_mode)
    return _avg_pool(x, how, last, exclusive)


@operator(method=False)
def avg_pool2d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The mean of each window. Padding counts as zeros unless `exclusive`.

    With `divisor_override`, each window's sum is divided by that instead.
    """
    how, last = _sliding(x, 2, data_format, kernel_size, stride, padding, ceil_mode)
    return _avg_pool(x, how, last, exclusive, divisor_override)


@operator(method=False)
def avg_pool3d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """`avg_pool2d` over depth, height and width."""
    how, last = _sliding(x, 3, data_format, kernel_size, stride, padding, ceil_mode)
    return _avg_pool(x, how, last, exclusive, divisor_override)


@operator(method=False)
def adaptive_avg_pool1d(x: Tensor, output_size: OutputSize, name: str | None = None) -> Tensor:
    """`adaptive_avg_pool2d` over the length."""
    return _avg_pool(x, *_adaptive(x, 1, "NCL", output_size))


@operator(method=False)
def adaptive_avg_pool2d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """The means of `output_size` windows that cover the image; None keeps an axis as it is.

    Window i of n reaches from i * size / n, rounded down, to (i + 1) * size / n, rounded up.
    """
    return _avg_pool(x, *_adaptive(x, 2, data_format, output_size))


@operator(method=False)
def adaptive_avg_pool3d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None
) -> Tensor:
    """`adaptive_avg_pool2d` over depth, height and width."""
    return _avg_pool(x, *_adaptive(x, 3, data_format, output_size))


@operator(method=False)
def adaptive_max_pool1d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Any:
    """`max_pool1d` over the windows of `adaptive_avg_pool1d`."""
    return _max_pool(x, *_adaptive(x, 1, "NCL", output_size), return_mask)


@operator(method=False)
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Any:
    """`max_pool2d` over the windows of `adaptive_avg_pool2d`."""
    return _max_pool(x, *_adaptive(x, 2, "NCHW", output_size), return_mask)


@operator(method=False)
def adaptive_max_pool3d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Any:
    """`max_pool3d` over the windows of `adaptive_avg_pool3d`."""
    return _max_pool(x, *_adaptive(x, 3, "NCDHW", output_size), return_mask)


__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
]
