"""Convolutions, and the arguments that they share with other functions of images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import convolution, maps, views
from oarlock.primitives.convolution import Geometry
from oarlock.primitives.windows import Ints, Widths
from paddle._arguments import ShapeLike, as_ints, as_shape
from paddle._operator import operator

__all__ = ["conv1d", "conv1d_transpose", "conv2d", "conv2d_transpose", "conv3d", "conv3d_transpose"]

Size = int | Sequence[int]
Padding = str | Size | Sequence[Sequence[int]]

FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


def per_axis(value: Any, rank: int, name: str, least: int = 1) -> Ints:
    """An integer for each spatial axis, from one for all or from a sequence."""
    try:
        values = as_ints(value if isinstance(value, (list, tuple, np.ndarray)) else [value] * rank)
    except TypeError:
        values = ()
    if len(values) != rank or min(values) < least:
        count = f"an integer or a list of {rank}" if rank > 1 else "one integer"
        raise ArgumentError(f"{name} must be {count}, from {least} up, got {value!r}")
    return values


def as_factor(value: Any, name: str) -> int:
    if not isinstance(value, (int, np.integer)) or value < 1:
        raise ArgumentError(f"{name} must be a positive integer, got {value!r}")
    return int(value)


def share(size: int, parts: int, what: str) -> int:
    """The size of one of so many equal parts."""
    if size % parts:
        raise ValueError(f"{what} must be a multiple of {parts}, got {size}")
    return size // parts


def image_shape(x: Tensor, rank: int, data_format: str) -> tuple[Shape, bool]:
    """[batch, channels, *sizes] of `x`, and whether its channels are last."""
    if data_format not in FORMATS[rank]:
        raise ValueError(f"data_format must be one of {FORMATS[rank]}, got {data_format!r}")
    shape, last = x._shape, data_format[-1] == "C"
    if len(shape) != rank + 2:
        raise ValueError(f"needs an input of {rank + 2} axes, got shape {list(shape)}")
    return (shape[0], shape[-1], *shape[1:-1]) if last else shape, last


def channels_first(x: Tensor, last: bool) -> Tensor:
    return views.move_axes(x, [x.ndim - 1], [1]) if last else x


def channels_back(x: Tensor, last: bool) -> Tensor:
    """The reverse of `channels_first`, as a tensor that is not a view."""
    return maps.copy(views.move_axes(x, [1], [x.ndim - 1])) if last else x


def _same(size: int, length: int, stride: int, dilation: int) -> int:
    """The padding, in all, that gives size / stride windows, rounded up."""
    return max((length - 1) * dilation - (size - 1) % stride, 0)


def as_padding(
    padding: Any, last: bool, extents: Shape, lengths: Shape, strides: Ints, dilations: Ints
) -> Widths:
    """A pair for each spatial axis, from any spelling."""
    rank = len(extents)
    if isinstance(padding, str):
        if padding.upper() == "VALID":
            return ((0, 0),) * rank
        if padding.upper() != "SAME":
            raise ValueError(f"padding must be 'SAME', 'VALID' or numbers, got {padding!r}")
        totals = [
            sizes.deferred(_same, *axis) for axis in zip(extents, lengths, strides, dilations)
        ]
        return tuple((total // 2, total - total // 2) for total in totals)
    count = len(padding) if isinstance(padding, (list, tuple)) else 0
    if count == rank + 2 and isinstance(padding[0], (list, tuple)):
        pairs: list[Any] = [per_axis(pair, 2, "padding", 0) for pair in padding]
        if any(pairs.pop(-1 if last else 1) + pairs.pop(0)):
            raise ValueError(f"the batch and the channels take no padding, got {padding!r}")
        return tuple(pairs)
    if count == 2 * rank:
        flat = per_axis(padding, count, "padding", 0)
        return tuple(zip(flat[::2], flat[1::2]))
    return tuple((width, width) for width in per_axis(padding, rank, "padding", 0))


def _geometry(
    image: Shape, last: bool, weight: Tensor, stride: Any, padding: Any, dilation: Any, groups: int
) -> Geometry:
    rank = len(image) - 2
    if weight.ndim != rank + 2:
        raise ValueError(f"needs a weight of {rank + 2} axes, got shape {list(weight._shape)}")
    strides, dilations = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
    widths = as_padding(padding, last, image[2:], weight._shape[2:], strides, dilations)
    return Geometry(strides, widths, dilations, *per_axis(groups, 1, "groups"))


def _check_bias(bias: Any, channels: Any) -> None:
    if bias is None:
        return
    if not isinstance(bias, Tensor):
        raise ArgumentError(f"bias must be a Tensor or None, got {type(bias).__name__}")
    if bias._shape != (1,) and sizes.shapes_differ(bias._shape, (channels,)):
        raise ValueError(f"bias must have shape [{channels}], got {list(bias._shape)}")


def _biased(y: Tensor, bias: Tensor | None) -> Tensor:
    return y if bias is None else y + views.reshape(bias, bias._shape + (1,) * (y.ndim - 2))


@fused
def _conv(x: Tensor, weight: Tensor, bias: Tensor | None, how: Geometry, last: bool) -> Tensor:
    y = convolution.convolve(channels_first(x, last), weight, how)
    return channels_back(_biased(y, bias), last)


@fused
def _conv_transpose(
    x: Tensor, weight: Tensor, bias: Tensor | None, shape: Shape, how: Geometry, last: bool
) -> Tensor:
    y = convolution.input_gradient(channels_first(x, last), weight, shape, how)
    return channels_back(_biased(y, bias), last)


def _forward(
    rank: int, data_format: str, x: Tensor, weight: Tensor, bias: Any, *how: Any
) -> Tensor:
    image, last = image_shape(x, rank, data_format)
    geometry = _geometry(image, last, weight, *how)
    _check_bias(bias, weight._shape[0])
    return _conv(x, weight, bias, geometry, last)


def _transposed_size(
    size: int, length: int, stride: int, pair: Ints, dilation: int, extra: int, wanted: int | None
) -> int:
    least = (size - 1) * stride + (length - 1) * dilation + 1 - sum(pair)
    if extra >= stride:
        raise ValueError(f"output_padding {extra} must be less than the stride, {stride}")
    if wanted is not None and not least <= wanted < least + stride:
        raise ValueError(f"output_size must be from {least} to {least + stride - 1}, got {wanted}")
    result = least + extra if wanted is None else wanted
    if min(size, result) < 1:
        raise ValueError(f"an axis of size {size} with padding {list(pair)} gives no output")
    return result


def _transposed(
    rank: int,
    data_format: str,
    x: Tensor,
    weight: Tensor,
    bias: Any,
    output_padding: Any,
    output_size: Any,
    *how: Any,
) -> Tensor:
    image, last = image_shape(x, rank, data_format)
    geometry = _geometry(image, last, weight, *how)
    if sizes.differ(image[1], weight._shape[0]):
        raise ValueError(f"{image[1]} channels do not fit weight {list(weight._shape)}")
    channels = weight._shape[1] * geometry.groups
    _check_bias(bias, channels)
    extras = per_axis(output_padding, rank, "output_padding", 0)
    wanted: Shape = (None,) * rank
    if output_size is not None:
        if any(extras):
            raise ValueError("give only one of output_padding and output_size")
        several = isinstance(output_size, (list, tuple, Tensor))
        wanted = as_shape(output_size if several else [output_size])
        wanted *= rank if len(wanted) == 1 else 1
        if len(wanted) != rank:
            raise ValueError(f"output_size must be one size or {rank}, got {list(wanted)}")
    axes = zip(image[2:], weight._shape[2:], *geometry[:3], extras, wanted)
    shape = (image[0], channels, *(sizes.deferred(_transposed_size, *axis) for axis in axes))
    return _conv_transpose(x, weight, bias, shape, geometry, last)


@operator(method=False)
def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """`conv2d` over the length."""
    return _forward(1, data_format, x, weight, bias, stride, padding, dilation, groups)


@operator(method=False)
def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The cross-correlation of `x` with filters of shape [out, in / groups, height, width].

    `padding` is "SAME", "VALID", one width, one for each spatial axis, two for each in a flat
    list, or a pair for every axis of `x`.
    """
    return _forward(2, data_format, x, weight, bias, stride, padding, dilation, groups)


@operator(method=False)
def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """`conv2d` over depth, height and width."""
    return _forward(3, data_format, x, weight, bias, stride, padding, dilation, groups)


@operator(method=False)
def conv1d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    output_padding: Size = 0,
    groups: int = 1,
    dilation: Size = 1,
    output_size: int | ShapeLike | None = None,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """`conv2d_transpose` over the length."""
    how = stride, padding, dilation, groups
    return _transposed(1, data_format, x, weight, bias, output_padding, output_size, *how)


@operator(method=False)
def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    output_padding: Size = 0,
    dilation: Size = 1,
    groups: int = 1,
    output_size: int | ShapeLike | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """What `conv2d` passes back to its input. `weight` is [in, out / groups, height, width].

    A stride leaves the result's size open: `output_padding` or `output_size` settles it.
    """
    how = stride, padding, dilation, groups
    return _transposed(2, data_format, x, weight, bias, output_padding, output_size, *how)


@operator(method=False)
def conv3d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    output_padding: Size = 0,
    groups: int = 1,
    dilation: Size = 1,
    output_size: int | ShapeLike | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """`conv2d_transpose` over depth, height and width."""
    how = stride, padding, dilation, groups
    return _transposed(3, data_format, x, weight, bias, output_padding, output_size, *how)
