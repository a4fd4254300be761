"""Resizing, one axis after another: each new element is a weighted sum of a few old ones."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views, windows
from oarlock.primitives.arithmetic import add, floor, maximum, minimum, where
from oarlock.primitives.reductions import reduce_sum
from paddle._arguments import ShapeLike, as_shape, as_size
from paddle._operator import operator
from paddle.nn.functional import pooling
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.conv import FORMATS, channels_back, channels_first

__all__ = ["interpolate", "upsample"]

Scale = float | Sequence[float | Tensor] | Tensor

_RANKS = {
    "nearest": (1, 2, 3),
    "area": (1, 2, 3),
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "trilinear": (3,),
}
_FORMATS = FORMATS | {1: ("NCW", "NWC")}
_MOST_REPEATS = 40  # up to here, float32 coordinates repeat every element equally often
_FIXED_POINT = 2**40  # a float32 scale times this is an integer, which a graph can read as a size


class _Method(NamedTuple):
    mode: str
    centred: bool  # whether coordinates count from the edge of the first element, or its middle
    antialias: bool


class _Axis(NamedTuple):
    """One that is resized. The new elements lie `step` old ones apart."""

    number: int
    old: Any
    new: Any
    step: Any

    def places(self, dtype: DType, offset: float) -> Tensor:
        count = maps.cast(creation.iota(self.new), dtype)
        return (count + offset if offset else count) * creation.constant(self.step, dtype)

    def take(self, x: Tensor, place: Tensor) -> Tensor:
        """The elements at whole `place`s. Beyond either end, the one at that end."""
        index = minimum(maximum(maps.cast(place, dtypes.int64), 0), self.old - 1)
        return indexing.take(x, index, self.number)

    def along(self, weight: Tensor, x: Tensor) -> Tensor:
        return views.reshape(weight, (*weight._shape, *[1] * (x.ndim - self.number - 1)))


def _cubic(distance: Tensor, a: float) -> tuple[Tensor, Tensor]:
    """Keys' kernel, for a distance up to 1 and for one from 1 to 2."""
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    return near, ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a


def _blended(x: Tensor, axis: _Axis, method: _Method) -> Tensor:
    place = axis.places(x.dtype, 0.5) - 0.5 if method.centred else axis.places(x.dtype, 0)
    if method.mode == "bicubic":
        part = place - floor(place)
        weights = {tap: _cubic(abs(part - tap), -0.75)[tap not in (0, 1)] for tap in (-1, 0, 1, 2)}
    else:
        place = maximum(place, 0)
        part = place - floor(place)
        weights = {0: 1 - part, 1: part}
    terms = (axis.take(x, floor(place) + tap) * axis.along(w, x) for tap, w in weights.items())
    return functools.reduce(add, terms)


def _tap_count(step: float, radius: int) -> int:
    return math.ceil(2 * radius * max(step, 1)) + 1


def _filtered(x: Tensor, axis: _Axis, method: _Method) -> Tensor:
    """With a kernel that widens as the axis shrinks, and is cut off at the ends."""
    radius = 2 if method.mode == "bicubic" else 1
    width = maximum(creation.constant(axis.step, x.dtype), 1)
    centre = views.reshape(axis.places(x.dtype, 0.5), (axis.new, 1))
    taps = maps.cast(creation.iota(sizes.deferred(_tap_count, axis.step, radius)), x.dtype)
    place = maximum(floor(centre - radius * width + 0.5), 0) + taps
    distance = abs(place - centre + 0.5) / width
    weight = where(distance < 1, *_cubic(distance, -0.5)) if radius == 2 else 1 - distance
    counts = (distance < radius) & (place < axis.old)
    weight = where(counts, weight, 0)
    weight = weight / reduce_sum(weight, [1], True)
    terms = where(axis.along(counts, x), axis.take(x, place), 0) * axis.along(weight, x)
    return reduce_sum(terms, [axis.number + 1])


def _in_order(axes: tuple[_Axis, ...]) -> list[_Axis]:
    """The last axis is the slowest to gather along, so it goes when the tensor is smallest."""
    old, new = math.prod(axis.old for axis in axes), math.prod(axis.new for axis in axes)
    changed = [axis for axis in axes if axis.old != axis.new or axis.step != 1]
    return changed if sizes.is_known((old, new)) and new < old else changed[::-1]


@fused
def _resized(x: Tensor, axes: tuple[_Axis, ...], method: _Method) -> Tensor:
    result = x if method.mode == "nearest" else maps.widened(as_floats(x))
    for axis in _in_order(axes):
        if method.mode == "nearest":
            result = axis.take(result, axis.places(dtypes.float32, 0))
        else:
            result = (_filtered if method.antialias else _blended)(result, axis, method)
    if x.dtype is dtypes.uint8 and method.mode != "nearest":
        # It is truncated, and a rounding error must not turn an even 255 into 254.
        result = minimum(maximum(result + 1e-3, 0), 255)
    return maps.copy(x) if result is x else maps.cast(result, x.dtype)


@fused
def _repeated(x: Tensor, factors: tuple[int, ...], last: bool) -> Tensor:
    """Each element as a block. The blocks are written as windows, which keeps the layout."""
    x, ones = channels_first(x, last), (1,) * len(factors)
    blocks = views.broadcast_to(views.reshape(x, x._shape + ones), x._shape + factors)
    shape = (*x._shape[:2], *(size * factor for size, factor in zip(x._shape[2:], factors)))
    return channels_back(windows.fold(blocks, shape, factors, ones), last)


def _from_fixed_point(value: int) -> np.float32:
    return np.float32(value / _FIXED_POINT)


def _as_scale(value: Any) -> Any:
    if isinstance(value, Tensor):
        fixed = maps.cast(maps.cast(value, dtypes.float64) * _FIXED_POINT, dtypes.int64)
        return sizes.deferred(_from_fixed_point, as_size(fixed))
    if not isinstance(value, Real):
        raise ArgumentError(f"scale_factor must hold numbers or Tensors, got {value!r}")
    return float(value)


def _as_scales(value: Any, rank: int) -> tuple[Any, ...]:
    if isinstance(value, Tensor) and value.ndim == 1 and value._shape[0] == rank:
        value = [views.basic_index(value, (index,)) for index in range(rank)]
    if not isinstance(value, (list, tuple, np.ndarray)):
        return (_as_scale(value),) * rank
    if len(value) != rank:
        raise ValueError(f"scale_factor must be one number or {rank}, got {len(value)}")
    return tuple(map(_as_scale, value))


def _scaled_size(size: int, scale: float) -> int:
    if not 1 <= size * scale < 2**63:
        raise ValueError(f"scale_factor {scale} makes no size of an axis of size {size}")
    return int(size * scale)


def _scaled(size: Any, scale: Any) -> Any:
    if type(scale) is float and scale >= 1 and scale.is_integer():
        return size * int(scale)
    return sizes.deferred(_scaled_size, size, scale)


def _as_sizes(size: Any, rank: int) -> Shape:
    def whole(value: Any) -> Any:
        if isinstance(value, Tensor):
            return maps.cast(value, dtypes.int64) if value.dtype.kind == "f" else value
        return int(value) if isinstance(value, (float, np.floating)) else value

    if isinstance(size, Tensor) and size.ndim == 1 and not sizes.is_known(size._shape):
        size = views.reshape(size, (rank,))
    several = isinstance(size, (list, tuple, np.ndarray))
    result = as_shape(list(map(whole, size)) if several else whole(size))
    if len(result) != rank:
        raise ValueError(f"size must have {rank} entries, got {list(result)}")
    return result


def _check_sizes(old: Shape, new: Shape) -> None:
    if any(type(size) is int and size < 1 for size in old + new):
        raise AssertedError(f"sizes must be positive, got {list(old)} to resize to {list(new)}")


def _step(old: Shape, new: Shape, axis: int, scale: Any, corners: bool, method: _Method) -> float:
    _check_sizes(old, new)
    if old == new:
        return 1
    if new[axis] == 1 and (
        corners or (method.mode in ("bilinear", "bicubic") and not method.antialias)
    ):
        return 0
    if corners:
        return (old[axis] - 1) / (new[axis] - 1)
    return old[axis] / new[axis] if scale is None else 1 / float(scale)


def _repeats(old: Shape, new: Shape, scales: tuple[Any, ...]) -> tuple[int, ...] | None:
    """How often each axis's elements repeat, if they are known to do so evenly."""
    factors = tuple(after // before for before, after in zip(old, new))
    even = all(
        type(factor) is int
        and 0 < factor <= _MOST_REPEATS
        and before * factor == after
        and scale in (None, factor)
        for before, after, factor, scale in zip(old, new, factors, scales)
    )
    return factors if even else None


def _check_method(mode: str, rank: int, corners: Any, align_mode: Any, antialias: bool) -> None:
    if mode not in _RANKS:
        raise ValueError(f"mode must be one of {tuple(_RANKS)}, got {mode!r}")
    if rank not in _RANKS[mode]:
        counts = " or ".join(str(spatial + 2) for spatial in _RANKS[mode])
        raise ValueError(f"mode {mode!r} needs an input of {counts} axes, got {rank + 2}")
    if not isinstance(corners, (bool, np.bool_)):
        raise ArgumentError(f"align_corners must be a bool, got {corners!r}")
    if corners and mode == "nearest":
        raise ValueError("align_corners does not go with mode 'nearest'")
    if align_mode not in (0, 1):
        raise ValueError(f"align_mode must be 0 or 1, got {align_mode!r}")
    if antialias and mode not in ("bilinear", "bicubic"):
        raise ValueError(f"antialias needs mode 'bilinear' or 'bicubic', got {mode!r}")


@operator(method=False)
def interpolate(
    x: Tensor,
    size: ShapeLike | None = None,
    scale_factor: Scale | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """`x` with its spatial axes resized to `size`, or by `scale_factor`, rounded down.

    With a step of old size / new size, new element i lies at `(i + 0.5) * step - 0.5`; for
    "nearest", and for the linear modes with `align_mode=1`, at `i * step`. A `scale_factor` makes
    the step its reciprocal, unless `recompute_scale_factor`. `align_corners` puts the first and
    last elements on the old ones. "area" is adaptive average pooling.

    Without `antialias`, "bilinear" and "bicubic" resize an axis to size 1 with a step of 0.
    """
    mode, rank = str(mode).lower(), x.ndim - 2
    _check_method(mode, rank, align_corners, align_mode, antialias)
    chosen = _FORMATS[rank][0] if data_format is None else str(data_format).upper()
    if chosen not in _FORMATS[rank]:
        raise ValueError(f"data_format must be one of {_FORMATS[rank]}, got {data_format!r}")
    if (size is None) == (scale_factor is None):
        raise ValueError("needs exactly one of size and scale_factor")
    if recompute_scale_factor and size is not None:
        raise ValueError("recompute_scale_factor does not go with a size")
    last = chosen[-1] == "C"
    old = x._shape[2 - last :][:rank]
    scales: tuple[Any, ...] = (None,) * rank
    if size is None:
        given = _as_scales(scale_factor, rank)
        new = tuple(map(_scaled, old, given))
        scales = scales if recompute_scale_factor else given
    else:
        new = _as_sizes(size, rank)
    _check_sizes(old, new)
    if mode == "area":
        pool = getattr(pooling, f"adaptive_avg_pool{rank}d")
        return channels_back(pool(channels_first(x, last), new), last)
    if mode == "nearest" and (factors := _repeats(old, new, scales)):
        return _repeated(x, factors, last)
    centred = not align_corners and (align_mode == 0 or mode == "bicubic")
    method, axes = _Method(mode, centred, bool(antialias)), []
    for axis, scale in enumerate(scales):
        step = sizes.deferred(_step, old, new, axis, scale, bool(align_corners), method)
        axes.append(_Axis(axis + 2 - last, old[axis], new[axis], step))
    x = x if mode == "nearest" or x.dtype is dtypes.uint8 else as_floats(x)
    return _resized(x, tuple(axes), method)


@operator(method=False)
def upsample(
    x: Tensor,
    size: ShapeLike | None = None,
    scale_factor: Scale | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`interpolate`, which may shrink too."""
    return interpolate(x, size, scale_factor, mode, align_corners, align_mode, data_format)
