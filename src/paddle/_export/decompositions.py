"""Primitives in terms of others, for where a format has no operator that does the same.

Each takes a primitive's operands as Tensors, and its parameters. It returns None where it does not
apply.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic as a
from oarlock.primitives import attention, convolution, flash, indexing, views, windows
from oarlock.primitives import elementary as e
from oarlock.primitives.creation import constant, full, iota
from oarlock.primitives.maps import cast
from oarlock.primitives.products import matmul
from oarlock.primitives.reductions import reduce_sum
from oarlock.runtime import control
from paddle._export import primitives, terms

Decomposition = Callable[..., Any]


def _expm1(x: Tensor) -> Tensor:
    half = e.tanh(x / 2)
    return a.where(abs(x) < 1, 2 * half / (1 - half), e.exp(x) - 1)


def _log1p(x: Tensor) -> Tensor:
    """The rounding error of 1 + x cancels in the quotient."""
    total = 1 + x
    return a.where(total == 1, x, e.log(total) * a.where(x > 1, 1, x / (total - 1)))


def _is_negative(x: Tensor) -> Tensor:
    return (x < 0) | (1 / x < 0)


def _atan2(y: Tensor, x: Tensor) -> Tensor:
    angle = e.atan(a.where((x == 0) & (y == 0), 0, y / x))
    return angle + a.where(_is_negative(x), a.copysign(constant(math.pi, y.dtype), y), 0)


def _hypot(x: Tensor, y: Tensor) -> Tensor:
    large, small = a.maximum(abs(x), abs(y)), a.minimum(abs(x), abs(y))
    ratio = a.where(large == small, 1, small / large)
    return large * e.sqrt(1 + ratio * ratio)


def _logaddexp(x: Tensor, y: Tensor) -> Tensor:
    return a.maximum(x, y) + e.log1p(e.exp(a.where(x == y, 0, -abs(x - y))))


def _power(exponent: float, x: Tensor) -> Tensor:
    return e._power(x, constant(exponent, x.dtype))


DECOMPOSITIONS: dict[str, Decomposition] = {
    "atan2": _atan2,
    "checked_index": lambda index, size, _: a.where(index < 0, index + size, index),
    "copysign": lambda x, y: a.where(_is_negative(y), -abs(x), abs(x)),
    "expm1": _expm1,
    "frames": lambda x, length, hop: windows.windows(x, (length,), (hop,), (1,)),
    "hypot": _hypot,
    "ldexp": lambda x, y: x * e._power(constant(2, x.dtype), cast(y, x.dtype)),
    "log10": lambda x: e.log(x) / math.log(10),
    "log1p": _log1p,
    "log2": lambda x: e.log(x) / math.log(2),
    "logaddexp": _logaddexp,
    "logit": lambda x: e.log(x / (1 - x)),
    "negative": lambda x: x * constant(-1, x.dtype),
    "overlap_add": lambda x, total, hop: windows.fold(x, (*x._shape[:-2], total), (hop,), (1,)),
    "sinc": lambda x: a.where(x == 0, 1, e.sin(math.pi * x) / (math.pi * x)),
    "tanh_slope": lambda g, out: g * (1 - out * out),
    "trunc": lambda x: a.where(x < 0, a.ceil(x), a.floor(x)),
}


def decomposition_of(primitive: Any) -> Decomposition | None:
    name = primitive.name
    if name.startswith("pow["):
        return functools.partial(_power, float(name[4:-1]))
    if name in primitives.SCATTERS:
        return functools.partial(_scatter, primitive)
    return functools.partial(_steps, primitive) if name == "steps" else DECOMPOSITIONS.get(name)


def _decomposes(name: str) -> Callable[[Decomposition], Decomposition]:
    return lambda function: DECOMPOSITIONS.setdefault(name, function)


def _replaced(shape: Shape, axis: int, new: Sequence[Any]) -> Shape:
    return (*shape[:axis], *new, *shape[axis + 1 :])


def _numbered(shape: Shape) -> Tensor:
    return views.reshape(iota(math.prod(shape)), shape)


@_decomposes("take")
def _take(x: Tensor, index: Tensor, axis: int) -> Tensor:
    taken = indexing.take(x, views.flatten(index), axis)
    return views.reshape(taken, _replaced(x._shape, axis, index._shape))


def _scatter(primitive: Any, x: Tensor, index: Tensor, updates: Tensor, axis: int) -> Tensor:
    index = views.flatten(index)
    updates = views.reshape(updates, _replaced(x._shape, axis, index._shape))
    return primitive(x, index, updates, axis=axis)


@_decomposes("slice")
def _slice(x: Tensor, key: views.Key) -> Tensor:
    shape = views.slice_shape(x._shape, key)
    for axis, entry in reversed(list(enumerate(entry for entry in key if entry is not None))):
        size = x._shape[axis]
        if entry == views.WHOLE:
            continue
        if type(entry) is tuple:
            start = sizes.deferred(lambda *given: terms.slice_bounds(*given)[0], size, entry)
            (count,) = views.slice_shape((size,), (entry,))
            x = indexing.take(x, iota(count) * (entry[2] or 1) + start, axis)
        else:
            x = indexing.take(x, constant(entry, dtypes.int64), axis)
    return views.reshape(x, shape)


@_decomposes("put_view")
def _put_view(x: Tensor, y: Tensor, view: Any, params: Any) -> Tensor:
    places = views.flatten(view(_numbered(x._shape), **dict(params)))
    return views.reshape(indexing.index_set(views.flatten(x), places, views.flatten(y)), x._shape)


@_decomposes("diagonal")
def _diagonal(x: Tensor, offset: int, axes: tuple[int, int]) -> Tensor:
    length = views.diagonal_shape(x._shape, offset, axes)[-1]
    x = views.move_axes(x, axes, (x.ndim - 2, x.ndim - 1))
    *lead, rows, columns = x._shape
    places = (iota(length) + max(-offset, 0)) * columns + iota(length) + max(offset, 0)
    return indexing.take(views.reshape(x, (*lead, rows * columns)), places, len(lead))


@_decomposes("pad")
def _pad(x: Tensor, widths: windows.Widths, value: Any) -> Tensor:
    for axis, pair in enumerate(widths):
        if pair != (0, 0):
            low, high = (full(_replaced(x._shape, axis, [n]), value, x.dtype) for n in pair)
            x = views.concat([low, x, high], axis)
    return x


@_decomposes("windows")
def _windows(x: Tensor, lengths: Shape, strides: Shape, dilations: Shape) -> Tensor:
    shape, rank = windows.windows_shape(x._shape, lengths, strides, dilations), len(lengths)
    lead = x.ndim - rank
    for at in reversed(range(rank)):
        starts = indexing.positions((shape[lead + at], 1), 0) * strides[at]
        x = indexing.take(x, starts + iota(lengths[at]) * dilations[at], lead + at)
    return views.move_axes(x, range(lead + 1, x.ndim, 2), range(lead + rank, x.ndim))


@_decomposes("fold")
def _fold(y: Tensor, shape: Shape, strides: Shape, dilations: Shape) -> Tensor:
    lead = len(shape) - len(strides)
    places = windows.windows(_numbered(shape[lead:]), y._shape[len(shape) :], strides, dilations)
    zeros = full((*shape[:lead], math.prod(shape[lead:])), 0, y.dtype)
    return views.reshape(indexing.index_add(zeros, places, y, lead), shape)


@_decomposes("unfold")
def _unfold(x: Tensor, axis: int, length: Any, step: Any) -> Tensor:
    x = windows.windows(views.move_axes(x, [axis], [x.ndim - 1]), (length,), (step,), (1,))
    return views.move_axes(x, [x.ndim - 2], [axis])


@_decomposes("euclidean")
def _euclidean(x: Tensor, y: Tensor) -> Tensor:
    gaps = x[..., None, :] - y[..., None, :, :]
    return e.sqrt(reduce_sum(gaps * gaps, [gaps.ndim - 1]))


@_decomposes("contains")
def _contains(members: Tensor, values: Tensor) -> Tensor:
    return (
        reduce_sum(cast(values[..., None] == views.flatten(members), dtypes.int64), [values.ndim])
        > 0
    )


@_decomposes("sum_to")
def _sum_to(x: Tensor, shape: Shape) -> Tensor:
    """An unknown size may turn out to be 1, so such an axis is summed by scattering."""
    padded = (1,) * (x.ndim - len(shape)) + shape
    x = reduce_sum(x, [axis for axis, size in enumerate(padded) if size == 1], True)
    for axis, size in enumerate(padded):
        if not sizes.is_known(size) and size != x._shape[axis]:
            zeros = full(_replaced(x._shape, axis, [size]), 0, x.dtype)
            x = indexing.index_add(zeros, a.minimum(iota(x._shape[axis]), size - 1), x, axis)
    return views.reshape(x, shape)


def _in_two_dimensions(geometry: Any) -> convolution.Geometry:
    strides, widths, dilations, groups = geometry
    return convolution.Geometry((1, *strides), ((0, 0), *widths), (1, *dilations), groups)


def _with_height(shape: Shape) -> Shape:
    return (*shape[:2], 1, *shape[2:])


@_decomposes("convolve")
def _convolve(x: Tensor, weight: Tensor, geometry: Any) -> Tensor:
    how = convolution.Geometry(*geometry)
    if x.ndim == 3:
        x, weight = (views.reshape(part, _with_height(part._shape)) for part in (x, weight))
        return convolution.convolve(x, weight, _in_two_dimensions(how))[:, :, 0]
    bare = how._replace(padding=((0, 0),) * len(how.strides))
    return convolution.convolve(windows.pad(x, how.padding), weight, bare)


@_decomposes("convolve_input_gradient")
def _transposed(x: Tensor, weight: Tensor, shape: Shape, geometry: Any) -> Tensor:
    how = convolution.Geometry(*geometry)
    if x.ndim == 3:
        x, weight = (views.reshape(part, _with_height(part._shape)) for part in (x, weight))
        how = _in_two_dimensions(how)
        return convolution.input_gradient(x, weight, _with_height(shape), how)[:, :, 0]
    bare = how._replace(padding=((0, 0),) * len(how.strides))
    whole = primitives.least_shape(x._shape, weight._shape, bare)
    result = convolution.input_gradient(x, weight, whole, bare)
    result = windows.pad(result, [(0, stride) for stride in how.strides])
    key = [(low, low + size, None) for (low, _), size in zip(how.padding, shape[2:])]
    return views.basic_index(result, (views.WHOLE, views.WHOLE, *key))


@_decomposes("attention")
def _attention(*operands: Tensor, options: Any) -> list[Tensor]:
    tile = attention._Tile(*operands)
    powers, total, peak = attention._powers(tile, options)
    return [matmul(powers, tile.v), total, peak]


@_decomposes("flash_attention")
def _flash_attention(*operands: Tensor, scale: float, causal: bool) -> list[Tensor]:
    return flash.defined_with_logs(operands, scale, causal)


def _steps(loop: Any, *operands: Tensor, types: Any) -> list[Tensor]:
    first, sequences, fixed = loop.parts(operands)
    length, count = sequences[0]._shape[0], len(first)

    def step(values: list[Tensor]) -> list[Tensor]:
        done, states, rows = values[0], values[1 : count + 1], values[count + 1 :]
        time = -done + (length - 1) if loop.reverse else done
        states, outputs = loop.step(states, [indexing.take(x, time) for x in sequences], fixed)
        return [done + 1, *states, *(indexing.index_set(x, time, y) for x, y in zip(rows, outputs))]

    empty = [full((length, *shape), 0, dtypes.of(dtype)) for shape, dtype in types]
    start = [constant(0, dtypes.int64), *first, *empty]
    return control.loop(lambda values: values[0] < length, step, start)[1:]
