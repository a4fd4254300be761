"""Padding with a constant, or with a tensor's own elements."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views, windows
from oarlock.primitives.arithmetic import maximum, minimum, where
from oarlock.primitives.windows import Widths
from paddle._arguments import ShapeLike, as_operand, as_shape
from paddle._operator import operator
from paddle.nn.functional.conv import FORMATS

__all__ = ["pad", "zeropad2d"]

_MODES = ("constant", "reflect", "replicate", "circular")


def _padded_size(size: int, low: int, high: int, mode: str) -> int:
    widest = max(low, high)
    if mode != "constant" and widest > 0 and size <= (widest if mode == "reflect" else 0):
        raise ValueError(f"{mode!r} padding cannot add {[low, high]} to an axis of size {size}")
    if size + low + high < 0:
        raise ValueError(f"padding {[low, high]} cuts more than an axis of size {size} has")
    return size + low + high


def _surrounded(x: Tensor, widths: Widths, value: Any) -> Tensor:
    """Negative widths cut."""
    added = tuple(tuple(sizes.deferred(max, width, 0) for width in pair) for pair in widths)
    result = windows.pad(x, added, value)
    if added == widths:
        return result
    key = []
    for size, (low, high) in zip(x._shape, widths):
        start = sizes.deferred(max, -low, 0)
        key.append((start, start + sizes.deferred(_padded_size, size, low, high, "constant"), None))
    return maps.copy(views.basic_index(result, tuple(key)))


@fused
def _with_constant(x: Tensor, widths: Widths, value: Any) -> Tensor:
    if not isinstance(value, Tensor):
        return _surrounded(x, widths, value)
    inside = _surrounded(creation.full(x._shape, True, dtypes.bool_), widths, False)
    return where(inside, _surrounded(x, widths, 0), value)


def _own_elements(x: Tensor, axis: int, places: Tensor, mode: str) -> Tensor:
    """What stands at `places` along `axis`, which may lie before the start or past the end."""
    size = x._shape[axis]
    if mode == "reflect":
        places = -abs(abs(places) - (size - 1)) + (size - 1)
    elif mode == "replicate":
        places = minimum(maximum(places, 0), size - 1)
    else:
        places = places % sizes.deferred(max, size, 1)
    return indexing.take(x, places, axis)


@fused
def _with_own(x: Tensor, widths: Widths, mode: str) -> Tensor:
    """Along the last padded axis only the borders are gathered, so that rows are copied whole."""
    axes = [axis for axis, pair in enumerate(widths) if pair != (0, 0)]
    if not axes:
        return maps.copy(x)
    totals = {a: sizes.deferred(_padded_size, x._shape[a], *widths[a], mode) for a in axes}
    parts, last, (low, high) = [x], axes[-1], widths[axes[-1]]
    if sizes.is_known((low, high, x._shape[last])) and min(low, high) >= 0:
        places = creation.iota(low) - low, creation.iota(high) + x._shape[axes.pop()]
        before, after = (_own_elements(x, last, side, mode) for side in places)
        parts = [before] * bool(low) + parts + [after] * bool(high)
    for axis in axes:
        positions = creation.iota(totals[axis]) - widths[axis][0]
        parts = [_own_elements(part, axis, positions, mode) for part in parts]
    return views.concat(parts, last) if parts[1:] else parts[0]


def _spatial_widths(x: Tensor, pairs: Widths, data_format: str | None) -> Widths:
    formats = FORMATS.get(x.ndim - 2)
    if not formats or len(pairs) != x.ndim - 2:
        raise AssertedError(
            f"needs an input of 3 to 5 axes and two widths for each spatial one, "
            f"got shape {list(x._shape)} and {2 * len(pairs)} widths"
        )
    chosen = formats[0] if data_format is None else str(data_format).upper()
    if chosen not in formats:
        raise AssertedError(f"data_format must be one of {formats}, got {data_format!r}")
    if chosen[-1] == "C":
        return ((0, 0), *pairs[::-1], (0, 0))
    return ((0, 0), (0, 0), *pairs[::-1])


@operator(method=False)
def pad(
    x: Tensor,
    pad: ShapeLike,
    mode: str = "constant",
    value: float | Tensor = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """`x` with `value` around it, or its own elements: "reflect", "replicate" or "circular".

    `pad` is a flat list of (before, after) pairs, and their number says which axes they are for:

    - one for each spatial axis of `data_format`, the last first; a negative width cuts;
    - one for each axis: the first first, or the last without `pad_from_left_axis`;
    - any other number: the last axes, the last first.

    The modes other than "constant" take only the first form.
    """
    if mode not in _MODES:
        raise AssertedError(f"mode must be one of {_MODES}, got {mode!r}")
    flat = as_shape(pad)
    if len(flat) % 2 or len(flat) > 2 * x.ndim:
        raise ValueError(f"pad must hold up to {x.ndim} pairs of widths, got {list(flat)}")
    pairs = tuple(zip(flat[::2], flat[1::2]))
    if mode != "constant":
        return _with_own(x, _spatial_widths(x, pairs, data_format), mode)
    if len(pairs) == x.ndim - 2 and len(pairs) in FORMATS:
        widths = _spatial_widths(x, pairs, data_format)
    elif any(type(width) is int and width < 0 for width in flat):
        raise ValueError(f"only spatial axes take negative widths, got {list(flat)}")
    elif len(pairs) == x.ndim and pad_from_left_axis:
        widths = pairs
    else:
        widths = ((0, 0),) * (x.ndim - len(pairs)) + pairs[::-1]
    if isinstance(value, Tensor) and not sizes.differ(math.prod(value._shape), 1):
        value = views.reshape(as_operand(value, x.dtype), ())
    elif not isinstance(value, maps.SCALARS):
        raise ArgumentError(f"value must be a number or a Tensor of one element, got {value!r}")
    return _with_constant(x, widths, value)


@operator(method=False)
def zeropad2d(
    x: Tensor, padding: ShapeLike, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """`pad` with zeros, by [left, right, top, bottom]."""
    return pad(x, padding, data_format=data_format)
