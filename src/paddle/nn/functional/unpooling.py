"""Putting the maxima that a pool found back in their places."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import sizes
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views
from paddle._arguments import ShapeLike, as_shape
from paddle._operator import operator
from paddle.nn.functional.conv import FORMATS, Size, image_shape, per_axis


def _unpooled_size(size: int, length: int, stride: int, padding: int, wanted: int | None) -> int:
    usual = (size - 1) * stride + length - 2 * padding
    if wanted is not None and abs(wanted - usual) >= stride:
        raise ValueError(
            f"output_size must be from {usual - stride + 1} to {usual + stride - 1}, got {wanted}"
        )
    result = usual if wanted is None else wanted
    if result < min(size, 1):
        raise ValueError(f"an axis of size {size} with padding {padding} gives no output")
    return result


@fused
def _scattered(x: Tensor, indices: Tensor, extents: Shape) -> Tensor:
    area, planes = math.prod(extents), math.prod(x._shape[:2])
    starts = views.reshape(creation.iota(planes) * area, (*x._shape[:2], *[1] * len(extents)))
    places = indexing.checked_index(views.reshape(indices, x._shape), area, False) + starts
    result = indexing.index_set(creation.full((planes * area,), 0, x.dtype), places, x)
    return maps.copy(views.reshape(result, (*x._shape[:2], *extents)))


def _unpool(
    x: Tensor,
    indices: Tensor,
    rank: int,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    data_format: str,
    output_size: Any,
) -> Tensor:
    image, last = image_shape(x, rank, data_format)
    if last:
        raise ValueError(f"data_format must be {FORMATS[rank][0]!r}, got {data_format!r}")
    if sizes.shapes_differ(indices._shape, image):
        raise ValueError(f"indices must have shape {list(image)}, got {list(indices._shape)}")
    lengths = per_axis(kernel_size, rank, "kernel_size")
    strides = lengths if stride is None else per_axis(stride, rank, "stride")
    wanted = (None,) * rank if output_size is None else as_shape(output_size)
    if len(wanted) not in (rank, rank + 2):
        raise ValueError(f"output_size must have {rank} or {rank + 2} entries, got {list(wanted)}")
    axes = zip(image[2:], lengths, strides, per_axis(padding, rank, "padding", 0), wanted[-rank:])
    return _scattered(x, indices, tuple(sizes.deferred(_unpooled_size, *axis) for axis in axes))


@operator(method=False)
def max_unpool1d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    data_format: str = "NCL",
    output_size: ShapeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`max_unpool2d` over the length."""
    return _unpool(x, indices, 1, kernel_size, stride, padding, data_format, output_size)


@operator(method=False)
def max_unpool2d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    data_format: str = "NCHW",
    output_size: ShapeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Zeros, with `x` at the `indices` that `max_pool2d` gave. Of equal indices the last wins.

    A stride leaves the result's size open: `output_size` settles it.
    """
    return _unpool(x, indices, 2, kernel_size, stride, padding, data_format, output_size)


@operator(method=False)
def max_unpool3d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    data_format: str = "NCDHW",
    output_size: ShapeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`max_unpool2d` over depth, height and width."""
    return _unpool(x, indices, 3, kernel_size, stride, padding, data_format, output_size)
