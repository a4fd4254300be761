"""The windows of the pools, and the reductions over them."""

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
from oarlock.primitives import creation, elementary, indexing, maps, views, windows
from oarlock.primitives.arithmetic import maximum, where
from oarlock.primitives.reductions import reduce_max, reduce_min, reduce_sum
from oarlock.primitives.windows import Ints, Widths
from paddle._arguments import as_shape
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.conv import (
    FORMATS,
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


class Sliding(NamedTuple):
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


class Adaptive(NamedTuple):
    """So many windows along each axis. The shorter ones are filled up, as if by padding.

    `bounds(axis, size)` gives the windows' starts and stops as columns, and the greatest length.
    """

    counts: Shape
    bounds: Callable[[int, Any], tuple[Tensor, Tensor, Any]] | None = None

    def _spread(self, x: Tensor, axis: int, number: int, fill: float) -> Tensor:
        """`axis`, which is the spatial axis `number`, as two: the windows and their elements."""
        size, count = x._shape[axis], self.counts[number]
        starts, stops, longest = (
            self.bounds(number, size) if self.bounds else _covering(size, count)
        )
        index = starts + creation.iota(longest)
        inside = index < stops
        taken = indexing.take(x, where(inside, index, 0), axis)
        inside = views.reshape(inside, (*inside._shape, *[1] * (x.ndim - axis - 1)))
        return where(inside, taken, fill)

    def cut(self, x: Tensor, fill: float) -> Tensor:
        rank = len(self.counts)
        lead = x.ndim - rank
        for number in range(rank):
            x = self._spread(x, lead + 2 * number, number, fill)
        return views.move_axes(x, range(lead + 1, x.ndim, 2), range(lead + rank, x.ndim))

    def fold(self, x: Tensor, fill: float, reduce: Callable[..., Tensor]) -> Tensor:
        """The reduction of each window, an axis at a time: only the first reads all of `x`."""
        for number, axis in enumerate(range(x.ndim - len(self.counts), x.ndim)):
            x = reduce(self._spread(x, axis, number, fill), [axis + 1])
        return x


def _covering(size: Any, count: Any) -> tuple[Tensor, Tensor, Any]:
    """The bounds of `count` windows that cover an axis as evenly as they can."""
    scaled = indexing.positions((count, 1), 0) * size
    stops = (scaled + (size + count - 1)) // count
    return scaled // count, stops, sizes.deferred(_longest, size, count)


def _longest(size: int, count: int) -> int:
    if size < 1:
        raise ValueError(f"cannot pool an axis of size {size}")
    whole, rest = divmod(size, count or size)
    return whole + (rest > 0) + (rest > math.gcd(size, count))


def _overhang(size: int, length: int, stride: int, pair: Ints, ceil_mode: bool) -> int:
    """A first window that does not quite fit counts too, with or without `ceil_mode`."""
    room = size + sum(pair) - length
    if size < 1 or room <= -stride:
        raise ValueError(
            f"a window of {length} does not fit an axis of size {size} with padding {list(pair)}"
        )
    return -room % stride if ceil_mode or room < 0 else 0


def sliding(
    x: Tensor, rank: int, data_format: str, kernel_size: Any, stride: Any, padding: Any, ceil: bool
) -> tuple[Sliding, bool]:
    image, last = image_shape(x, rank, data_format)
    lengths = per_axis(kernel_size, rank, "kernel_size")
    strides = lengths if stride is None else per_axis(stride, rank, "stride")
    if ceil and isinstance(padding, str) and padding.upper() == "VALID":
        raise ValueError("padding 'VALID' does not go with ceil_mode=True")
    widths = as_padding(padding, last, image[2:], lengths, strides, (1,) * rank)
    axes = zip(image[2:], lengths, strides, widths)
    overhang = tuple(sizes.deferred(_overhang, *axis, ceil) for axis in axes)
    return Sliding(lengths, strides, widths, overhang), last


def window_counts(extents: Shape, output_size: Any) -> Shape:
    """From one size, or one for each axis, where None keeps the axis as it is."""
    rank = len(extents)
    if isinstance(output_size, Tensor) and output_size.ndim:
        output_size = as_shape(output_size)
    wanted = output_size if isinstance(output_size, (list, tuple)) else [output_size] * rank
    counts = as_shape([size if count is None else count for size, count in zip(extents, wanted)])
    if len(wanted) != rank or any(type(count) is int and count < 0 for count in counts):
        raise ValueError(f"output_size must be one size or {rank}, got {output_size!r}")
    if 0 in extents:
        raise ValueError(f"cannot pool empty images of shape {list(extents)}")
    return counts


def adaptive(
    x: Tensor, rank: int, data_format: str, output_size: Any
) -> tuple[Sliding | Adaptive, bool]:
    image, last = image_shape(x, rank, data_format)
    extents, counts = image[2:], window_counts(image[2:], output_size)
    if 0 in counts or any(size // count * count != size for size, count in zip(extents, counts)):
        return Adaptive(counts), last
    lengths = tuple(size // count for size, count in zip(extents, counts))
    return Sliding(lengths, lengths, ((0, 0),) * rank, (0,) * rank), last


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
def greatest_of(x: Tensor, how: Sliding | Adaptive, last: bool, return_mask: bool) -> Any:
    x = channels_first(x, last)
    values = how.cut(x, -math.inf)
    taps = range(x.ndim, values.ndim)
    if return_mask or (state.grad and x._node is not None):
        fixed, positions = views.stop_gradient(values), how.cut(_positions(x._shape[2:]), _NOWHERE)
        greatest = (fixed == reduce_max(fixed, taps, True)) | (fixed != fixed)
        first = reduce_min(where(greatest, positions, _NOWHERE), taps, True)
        result = reduce_sum(where(positions == first, values, 0), taps)
    elif isinstance(how, Adaptive):
        result = how.fold(x, -math.inf, reduce_max)
    else:
        result = _greatest(values, how.lengths)
    if isinstance(how, Sliding) and how.may_be_empty:
        inside = how.cut(creation.full(x._shape[2:], 1, dtypes.int32), 0)
        filled = reduce_max(inside, range(len(taps), inside.ndim)) == 1
        result = where(filled, result, -dtypes.largest(x.dtype))
    if return_mask:
        first = views.reshape(first, result._shape)
        return result, where(first == _NOWHERE, -1, first)
    return channels_back(result, last)


@fused
def average(
    x: Tensor, how: Sliding | Adaptive, last: bool, exclusive: bool, divisor: Any
) -> Tensor:
    wide = maps.widened(channels_first(x, last))
    rank, extents = x.ndim - 2, wide._shape[2:]
    if isinstance(how, Sliding) and how.lengths == extents and not how.padded:
        total = reduce_sum(wide, range(2, x.ndim), True)
    elif isinstance(how, Adaptive):
        total = how.fold(wide, 0, reduce_sum)
    else:
        total = reduce_sum(how.cut(wide, 0), range(x.ndim, x.ndim + rank))
    if isinstance(how, Sliding) and divisor is None:
        if not exclusive:  # the padding counts as elements; the overhang never does
            extents = tuple(size + sum(pair) for size, pair in zip(extents, how.padding))
            how = how._replace(padding=((0, 0),) * rank)
        divisor = None if how.padded else math.prod(how.lengths)
    if divisor is None:
        divisor = reduce_sum(
            how.cut(creation.full(extents, 1, wide.dtype), 0), range(rank, 2 * rank)
        )
    return channels_back(maps.cast(total / divisor, x.dtype), last)


def max_pool(x: Tensor, how: Sliding | Adaptive, last: bool, return_mask: bool) -> Any:
    if return_mask and last:
        raise ValueError(f"return_mask needs data_format {FORMATS[x.ndim - 2][0]!r}")
    return greatest_of(as_floats(x), how, last, bool(return_mask))


def avg_pool(
    x: Tensor, how: Sliding | Adaptive, last: bool, exclusive: bool = True, divisor: Any = None
) -> Tensor:
    if divisor is not None and not divisor > 0:
        raise ValueError(f"divisor_override must be positive, got {divisor}")
    return average(as_floats(x), how, last, bool(exclusive), divisor and float(divisor))


@fused
def _power_sum(x: Tensor, how: Sliding, last: bool, p: float) -> Tensor:
    total = average(elementary.power(maps.widened(x), p), how, last, True, 1.0)
    if p <= 1:
        return maps.cast(elementary.power(total, 1 / p), x.dtype)
    zero = total == 0  # where the root's slope is infinite, and the gradient is taken to be 0
    return maps.cast(where(zero, 0, elementary.power(where(zero, 1, total), 1 / p)), x.dtype)


def lp_pool(x: Tensor, how: Sliding, last: bool, norm_type: float) -> Tensor:
    x, p = as_floats(x), float(norm_type)
    if not abs(p) > 0:
        raise ValueError(f"norm_type must be a number other than 0, got {norm_type}")
    if math.isinf(p):
        return max_pool(x, how, last, False) if p > 0 else -max_pool(-x, how, last, False)
    return _power_sum(x, how, last, p)
