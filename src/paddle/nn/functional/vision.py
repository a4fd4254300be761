"""Functions that rearrange images: between space and channels, across time, and into patches."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views, windows
from oarlock.primitives.windows import Ints, Widths
from paddle._arguments import as_shape
from paddle._operator import operator
from paddle.nn.functional.conv import (
    Size,
    as_factor,
    channels_back,
    channels_first,
    image_shape,
    per_axis,
    share,
)
from paddle.nn.functional.resizing import interpolate, upsample
from paddle.nn.functional.sampling import affine_grid, grid_sample

__all__ = [
    "affine_grid",
    "channel_shuffle",
    "fold",
    "grid_sample",
    "interpolate",
    "pixel_shuffle",
    "pixel_unshuffle",
    "temporal_shift",
    "unfold",
    "upsample",
]


@fused
def _shuffled(x: Tensor, channels: Any, factor: int, last: bool) -> Tensor:
    x = channels_first(x, last)
    batch, _, height, width = x._shape
    blocks = views.reshape(x, (batch, channels, factor, factor, height, width))
    shape = batch, channels, height * factor, width * factor
    if 0 in shape:
        return channels_back(maps.copy(views.reshape(x, shape)), last)
    blocks = views.move_axes(blocks, [2, 3], [4, 5])
    return channels_back(windows.fold(blocks, shape, (factor, factor), (1, 1)), last)


@fused
def _permuted(x: Tensor, split: Shape, order: Ints, joined: Shape, last: bool) -> Tensor:
    parts = views.transpose(views.reshape(channels_first(x, last), split), order)
    if last:  # the copy that joins the axes then has the result's order
        count = len(order) - 2
        parts = views.move_axes(parts, [count, count + 1], [1, 2])
        joined = (joined[0], *joined[2:], joined[1])
    return maps.copy(views.reshape(parts, joined))


@operator(method=False)
def pixel_shuffle(
    x: Tensor, upscale_factor: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """Each r * r consecutive channels of a pixel as an r by r block of one channel."""
    factor = as_factor(upscale_factor, "upscale_factor")
    image, last = image_shape(x, 2, data_format)
    return _shuffled(x, sizes.deferred(share, image[1], factor**2, "the channels"), factor, last)


@operator(method=False)
def pixel_unshuffle(
    x: Tensor, downscale_factor: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """The inverse of `pixel_shuffle`."""
    factor = as_factor(downscale_factor, "downscale_factor")
    (batch, channels, *extents), last = image_shape(x, 2, data_format)
    height, width = (sizes.deferred(share, size, factor, "height and width") for size in extents)
    split = batch, channels, height, factor, width, factor
    joined = batch, channels * factor**2, height, width
    return _permuted(x, split, (0, 1, 3, 5, 2, 4), joined, last)


@operator(method=False)
def channel_shuffle(
    x: Tensor, groups: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """The first channel of each of `groups` equal groups, then the second of each, and so on."""
    groups = as_factor(groups, "groups")
    image, last = image_shape(x, 2, data_format)
    split = image[0], groups, sizes.deferred(share, image[1], groups, "the channels"), *image[2:]
    return _permuted(x, split, (0, 2, 1, 3, 4), image, last)


def _part(channels: int, ratio: float) -> int:
    return int(np.float32(channels) * np.float32(ratio))


@fused
def _shifted(x: Tensor, frames: int, ratio: float, last: bool) -> Tensor:
    axis = 4 if last else 2
    count = sizes.deferred(share, x._shape[0], frames, "the number of frames")
    clips = views.reshape(x, (count, frames, *x._shape[1:]))
    first, second = (sizes.deferred(_part, clips._shape[axis], n * ratio) for n in (1, 2))

    def moved(start: Any, stop: Any, by: int) -> Tensor:
        part = views.narrow(clips, axis, start, stop)
        part = views.narrow(part, 1, None, -1) if by > 0 else views.narrow(part, 1, 1, None)
        return windows.pad(part, [(max(by, 0), max(-by, 0)), (0, 0), (0, 0), (0, 0)])

    parts = moved(0, first, 1), moved(first, second, -1), views.narrow(clips, axis, second, None)
    return maps.copy(views.reshape(views.concat(parts, axis), x._shape))


@operator(method=False)
def temporal_shift(
    x: Tensor,
    seg_num: int,
    shift_ratio: float = 0.25,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    """In clips of `seg_num` frames, each frame takes some channels from its neighbours.

    The first `shift_ratio` of them come from the frame before, and as many again from the frame
    after. At a clip's ends they are zeros.
    """
    _, last = image_shape(x, 2, data_format)
    if not isinstance(shift_ratio, (int, float, np.floating)) or not 0 < shift_ratio < 0.5:
        raise ArgumentError(f"shift_ratio must lie between 0 and 0.5, got {shift_ratio!r}")
    return _shifted(x, as_factor(seg_num, "seg_num"), float(shift_ratio), last)


def _patches(lengths: Any, strides: Any, paddings: Any, dilations: Any) -> tuple[Any, ...]:
    """The widths of the padding, and what `windows.windows` takes."""
    count = 4 if isinstance(paddings, (list, tuple)) and len(paddings) == 4 else 2
    try:
        top, left, bottom, right = per_axis(paddings, count, "paddings", 0) * (4 // count)
        return (
            ((top, bottom), (left, right)),
            per_axis(lengths, 2, "kernel_sizes"),
            per_axis(strides, 2, "strides"),
            per_axis(dilations, 2, "dilations"),
        )
    except ArgumentError as error:
        raise AssertedError(*error.args) from None


@fused
def _unfolded(x: Tensor, widths: Widths, lengths: Ints, strides: Ints, dilations: Ints) -> Tensor:
    x = windows.pad(x, widths) if any(map(any, widths)) else x
    patches = views.move_axes(windows.windows(x, lengths, strides, dilations), [2, 3], [4, 5])
    shape = patches._shape
    return maps.copy(views.reshape(patches, (shape[0], math.prod(shape[1:4]), shape[4] * shape[5])))


def _check_count(given: int, rows: int, columns: int) -> int:
    if given != rows * columns:
        raise ValueError(f"the output has {rows} by {columns} patches, got {given}")
    return rows


@fused
def _folded(
    x: Tensor, extents: Shape, widths: Widths, lengths: Ints, strides: Ints, dilations: Ints
) -> Tensor:
    channels = sizes.deferred(share, x._shape[1], math.prod(lengths), "the size of a patch")
    shape = x._shape[0], channels, *(size + sum(pair) for size, pair in zip(extents, widths))
    rows, columns = windows.windows_shape(shape, lengths, strides, dilations)[2:4]
    rows = sizes.deferred(_check_count, x._shape[2], rows, columns)
    patches = views.reshape(x, (*shape[:2], *lengths, rows, columns))
    result = windows.fold(views.move_axes(patches, [2, 3], [4, 5]), shape, strides, dilations)
    if not any(map(any, widths)):
        return result
    key = views.WHOLE, views.WHOLE, *windows.interior(extents, widths)
    return maps.copy(views.basic_index(result, key))


@operator(method=False, aliases={})
def unfold(
    x: Tensor,
    kernel_sizes: Size,
    strides: Size = 1,
    paddings: Size = 0,
    dilations: Size = 1,
    name: str | None = None,
) -> Tensor:
    """The patches that a convolution sees, as columns: [batch, channels * taps, patches].

    Four `paddings` are [top, left, bottom, right].
    """
    if x.ndim != 4:
        raise AssertedError(f"needs an input of 4 axes, got shape {list(x._shape)}")
    return _unfolded(x, *_patches(kernel_sizes, strides, paddings, dilations))


@operator(
    method=False,
    aliases={
        "output_size": "output_sizes",
        "kernel_size": "kernel_sizes",
        "stride": "strides",
        "padding": "paddings",
        "dilation": "dilations",
    },
)
def fold(
    x: Tensor,
    output_sizes: Size,
    kernel_sizes: Size,
    strides: Size = 1,
    paddings: Size = 0,
    dilations: Size = 1,
    name: str | None = None,
) -> Tensor:
    """Images of `output_sizes` from the columns that `unfold` gives. Overlaps add up."""
    if x.ndim != 3:
        raise AssertedError(f"needs an input of 3 axes, got shape {list(x._shape)}")
    several = isinstance(output_sizes, (list, tuple, Tensor))
    extents = as_shape(output_sizes if several else [output_sizes] * 2)
    if len(extents) != 2 or any(type(size) is int and size < 1 for size in extents):
        raise AssertedError(f"output_sizes must be one positive size or 2, got {list(extents)}")
    return _folded(x, extents, *_patches(kernel_sizes, strides, paddings, dilations))
