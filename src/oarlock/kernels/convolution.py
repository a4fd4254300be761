"""Convolutions as sums of products over windows of a padded, channels-last image.

The windows are only strides, so there is no im2col buffer. Results are channels-last.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from oarlock.core.sizes import Shape
from oarlock.kernels import winograd
from oarlock.kernels.expr import number
from oarlock.kernels.products import Product, Window, contract
from oarlock.kernels.steps import Steps
from oarlock.kernels.values import Value, allocate, is_constant
from oarlock.primitives.convolution import Geometry
from oarlock.primitives.views import WHOLE
from oarlock.primitives.windows import Widths

_MOST_TAPS = 1024  # of the depthwise kernel, which keeps a table of them on the stack
_FEW_CHANNELS = 4  # an image with no more is read in whatever layout it has


def _channels_last(rank: int) -> list[int]:
    return [0, *range(2, rank + 2), 1]


def _padded(steps: Steps, image: Value, padding: Widths, vectors: bool) -> Value:
    """Negative padding cuts. With `vectors`, neighbouring channels must be neighbours in memory."""
    cuts = [
        (max(-low, 0), size - max(-high, 0), 1)
        for size, (low, high) in zip(image.shape[2:], padding)
    ]
    image = image.sliced((WHOLE, WHOLE, *cuts))
    widths = ((0, 0), (0, 0), *((max(low, 0), max(high, 0)) for low, high in padding))
    order = _channels_last(len(padding)) if image.shape[1] > _FEW_CHANNELS else image.order()
    if any(map(any, widths)):
        return steps.pad(image, widths, 0, order)
    image = steps.stored(image)
    return steps.store(image, order) if vectors and image.access.strides[1] > 1 else image


def _is_depthwise(weight: Shape, groups: int) -> bool:
    return groups > 1 and weight[0] < 4 * groups


class _Space:
    """The loop nest [batch, *positions, *taps, group, channel, filter] of a convolution."""

    def __init__(self, batch: int, positions: Shape, weight: Shape, groups: int) -> None:
        self.rank, self.groups = len(positions), groups
        self.shape = (batch, *positions, *weight[2:], groups, weight[1], weight[0] // groups)
        self.pixels = range(self.rank + 1)
        self.window = [*range(self.rank + 1, 2 * self.rank + 1), 2 * self.rank + 2]

    def image(self, padded: Value, strides: Sequence[int], dilations: Sequence[int]) -> Value:
        rank = self.rank
        patches = padded.split(1, self.groups).windows(
            self.shape[rank + 1 : -3], strides, dilations
        )
        return patches.arranged([0, *range(3, 2 * rank + 3), 1, 2, None], self.shape)

    def weight(self, weight: Value) -> Value:
        axes = [*[None] * (self.rank + 1), *range(3, self.rank + 3), 0, 2, 1]
        return weight.split(0, self.groups).arranged(axes, self.shape)

    def output(self, output: Value, shape: Shape | None = None) -> Value:
        axes = [0, *range(3, self.rank + 3), *[None] * self.rank, 1, None, 2]
        return output.split(1, self.groups).arranged(axes, shape)


def _has_a_kernel(image: Value, weight: Value, how: Geometry) -> bool:
    """Whether a depthwise convolution is one for `_by_channel`."""
    plain = weight.shape[:2] == (how.groups, 1) and how.groups >= _FEW_CHANNELS
    ends = (*image.shape[2:], *itertools.chain(*how.padding))
    small = math.prod(weight.shape[2:]) <= _MOST_TAPS and all(abs(size) < 1 << 28 for size in ends)
    return plain and small and len(how.strides) <= 2


def _by_channel(
    steps: Steps, image: Value, weight: Value, positions: Shape, how: Geometry, target: Value | None
) -> Value:
    order, channels, dtype = _channels_last(len(positions)), how.groups, image.expr.dtype
    if image.expr.op != "load" or image.access.strides[1] != 1:
        image = steps.store(image, order)
    target = target or allocate((image.shape[0], channels, *positions), dtype, order)

    def plane(numbers: Sequence[Any], first: int = 1) -> tuple[Any, ...]:
        """One spatial axis counts as a plane of one row."""
        return (first, *numbers)[-2:]

    ins, weights, outs = (value.access.strides for value in (image, weight, target))
    window = Window(
        *(
            n
            for pair in (image.shape[2:], positions, weight.shape[2:], how.strides, how.dilations)
            for n in plane(pair)
        ),
        *plane([low for low, _ in how.padding], 0),
        *(ins[0], *plane(ins[2:], 0), *plane(weights[2:], 0), outs[0], *plane(outs[2:], 0)),
    )
    pixels = zip((image.shape[0], *positions), (outs[0], *outs[2:]))
    rows = [(size, 0, 0, step) for size, step in pixels if size > 1]
    depth = [(math.prod(weight.shape[2:]), 0, 0, 0)]
    ends = image.access, weight.access, target.access
    steps.items.append(Product(dtype, *ends, [], rows, (channels, 1, 1, 1), depth, window=window))
    return target


def _correlate(
    steps: Steps,
    image: Value,
    weight: Value,
    positions: Shape,
    how: Geometry,
    target: Value | None = None,
) -> Value:
    """`weight` is a load. The result goes into `target`, if there is one."""
    rank, depthwise = len(positions), _is_depthwise(weight.shape, how.groups)
    if depthwise and weight.access.strides[0] != 1:
        weight = steps.store(weight, [*range(1, rank + 2), 0])
    if depthwise and _has_a_kernel(image, weight, how):
        return _by_channel(steps, image, weight, positions, how, target)
    space = _Space(image.shape[0], positions, weight.shape, how.groups)
    patches = space.image(_padded(steps, image, how.padding, depthwise), how.strides, how.dilations)
    result = contract(
        steps, patches, space.weight(weight), space.window, target and space.output(target)
    )
    if target:
        return target
    shape = (image.shape[0], *positions, weight.shape[0])
    return result.reshaped(shape).unpermuted(_channels_last(rank))


def convolve(steps: Steps, image: Value, weight: Value, shape: Shape, how: Geometry) -> Value:
    if not steps.for_gpu and winograd.pays(shape, weight.shape, how, is_constant(weight)):
        return winograd.convolve(steps, image, weight, shape, how.padding)
    return _correlate(steps, image, weight, shape[2:], how)


def weight_gradient(steps: Steps, image: Value, g: Value, shape: Shape, how: Geometry) -> Value:
    if not steps.for_gpu and winograd.pays(g.shape, shape, how):
        return winograd.weight_gradient(steps, image, g, how.padding)
    rank, depthwise = len(shape) - 2, _is_depthwise(shape, how.groups)
    space = _Space(image.shape[0], g.shape[2:], shape, how.groups)
    patches = space.image(_padded(steps, image, how.padding, depthwise), how.strides, how.dilations)
    g = _padded(steps, g, ((0, 0),) * rank, depthwise)
    result = contract(steps, patches, space.output(g, space.shape), space.pixels)
    result = result.reshaped(space.shape[rank + 1 :]).permuted(
        [rank, rank + 2, rank + 1, *range(rank)]
    )
    if how.groups > 1 and shape[1] > 1:
        result = steps.store(result, [*range(2, rank + 3), 0, 1])
    return result.reshaped(shape)


def _phase(
    size: int, length: int, stride: int, low: int, dilation: int, phase: int
) -> tuple[int, range, int]:
    """For the inputs `phase`, `phase + stride`, ...: how many there are, the taps that reach them
    (last first), and the first output that those read, which may be negative."""
    taps = [tap for tap in range(length) if (phase + low - tap * dilation) % stride == 0]
    count = -((phase - size) // stride)
    if not taps:
        return count, range(0), 0
    backwards = range(taps[-1], -1, -(stride // math.gcd(stride, dilation)))
    return count, backwards, (phase + low - taps[-1] * dilation) // stride


def _by_tiles(steps: Steps, g: Value, weight: Value, shape: Shape) -> Value:
    """For windows that tile an image of few channels: the taps fill the product's columns too."""
    rank = len(shape) - 2
    pixels, taps = (g.shape[0], *g.shape[2:]), (*weight.shape[2:], shape[1])
    weight = steps.store(weight, _channels_last(rank))
    space = (*pixels, g.shape[1], *taps)
    a = g.arranged([*_channels_last(rank), *[None] * len(taps)], space)
    b = weight.arranged([*[None] * len(pixels), *_channels_last(rank)], space)
    sums = contract(steps, a, b, [rank + 1]).reshaped((*pixels, *taps))
    pairs = (axis for first in range(1, rank + 1) for axis in (first, first + rank))
    woven = sums.permuted([0, 2 * rank + 1, *pairs])
    return steps.store(woven, [0, *range(2, 2 * rank + 2), 1]).reshaped(shape)


def input_gradient(steps: Steps, g: Value, weight: Value, shape: Shape, how: Geometry) -> Value:
    """One convolution of stride 1 for each phase of the stride, so no zeros are multiplied."""
    rank, groups, ones = len(shape) - 2, how.groups, (1,) * (len(shape) - 2)
    tiles = (weight.shape[2:], how.dilations, groups) == (how.strides, ones, 1)
    exact = shape[2:] == tuple(size * stride for size, stride in zip(g.shape[2:], how.strides))
    if shape[1] <= _FEW_CHANNELS and tiles and exact and not any(map(any, how.padding)):
        return _by_tiles(steps, g, weight, shape)
    swapped = weight.split(0, groups).permuted([0, 2, 1, *range(3, rank + 3)])
    if groups > 1 and weight.shape[1] > 1:
        swapped = steps.store(swapped, [*range(2, rank + 3), 0, 1])
    swapped = swapped.reshaped((shape[1], weight.shape[0] // groups, *weight.shape[2:]))
    gaps = tuple(d // math.gcd(d, s) for d, s in zip(how.dilations, how.strides))
    axes = zip(shape[2:], weight.shape[2:], how.strides, how.padding, how.dilations)
    phases = [
        [_phase(size, length, stride, low, dilation, p) for p in range(min(stride, size))]
        for size, length, stride, (low, _), dilation in axes
    ]
    reach = [  # of the outputs that any phase reads
        (
            min([0, *(first for _, taps, first in axis if taps)]),
            max(
                [
                    size,
                    *(first + count + (len(taps) - 1) * gap for count, taps, first in axis if taps),
                ]
            ),
        )
        for axis, gap, size in zip(phases, gaps, g.shape[2:])
    ]
    strided = how.strides != ones
    if strided:
        widths = tuple((-start, stop - size) for (start, stop), size in zip(reach, g.shape[2:]))
        g = _padded(steps, g, widths, _is_depthwise(swapped.shape, groups))
        result = allocate(shape, g.expr.dtype, _channels_last(rank), joined=True)
    for offsets in itertools.product(*(range(len(axis)) for axis in phases)):
        chosen = [axis[offset] for axis, offset in zip(phases, offsets)]
        key = [(taps.start, None, taps.step) for _, taps, _ in chosen]
        padding = []
        for (count, taps, first), gap, (start, _), size in zip(chosen, gaps, reach, g.shape[2:]):
            first -= start * strided
            padding.append((-first, first + count + (len(taps) - 1) * gap - size))
        flipped, geometry = (
            swapped.sliced((WHOLE, WHOLE, *key)),
            Geometry(ones, tuple(padding), gaps, groups),
        )
        if not strided:
            return convolve(steps, g, flipped, shape, geometry)
        target = result.sliced(
            (WHOLE, WHOLE, *((p, None, s) for p, s in zip(offsets, how.strides)))
        )
        if all(taps for _, taps, _ in chosen):
            _correlate(steps, g, flipped, target.shape[2:], geometry, target)
        else:
            steps.assign(target, Value(target.shape, number(0, g.expr.dtype)))
    return result
