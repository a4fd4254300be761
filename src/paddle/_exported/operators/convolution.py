"""Convolutions and pools, with the results of Paddle's kernels where its API's differ from ours."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import paddle.nn.functional as F
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from oarlock.primitives.arithmetic import minimum, multiply
from paddle._exported.registry import Sizes, operation
from paddle._operator import operator
from paddle.nn.functional import _pools
from paddle.nn.functional.conv import FORMATS

# As named steps of a graph, which an export can recognise.
_max_pool = operator(method=False)(_pools.max_pool)
_avg_pool = operator(method=False)(_pools.avg_pool)


def layout(x: Tensor, data_format: str) -> str:
    """The format for the rank of `x`: a program's only says where the channels are."""
    if x.ndim - 2 not in FORMATS:
        raise ValueError(f"needs an input of 3 to 5 axes, got shape {list(x._shape)}")
    return FORMATS[x.ndim - 2][data_format in ("NLC", "NWC", "NHWC", "NDHWC")]


def _padding(paddings: list[int], algorithm: str) -> Any:
    return {"SAME": "SAME", "VALID": 0}.get(algorithm, paddings)


@operation("conv2d depthwise_conv2d conv3d")
def _conv(
    x: Tensor,
    weight: Tensor,
    *,
    strides: list[int],
    paddings: list[int],
    dilations: list[int],
    groups: int,
    padding_algorithm: str = "EXPLICIT",
    data_format: str = "NCHW",
) -> Tensor:
    dilation = 1 if padding_algorithm == "SAME" else dilations
    how = strides, _padding(paddings, padding_algorithm), dilation, groups, layout(x, data_format)
    return (F.conv3d if x.ndim == 5 else F.conv2d)(x, weight, None, *how)


@operation("conv2d_transpose depthwise_conv2d_transpose conv3d_transpose")
def _conv_transpose(
    x: Tensor,
    weight: Tensor,
    size: Sizes = (),
    *,
    strides: list[int],
    paddings: list[int],
    dilations: list[int],
    groups: int,
    output_padding: Sequence[int] = (),
    output_size: Sequence[int] = (),
    padding_algorithm: str = "EXPLICIT",
    data_format: str = "NCHW",
) -> Tensor:
    wanted = size or output_size or None
    return (F.conv3d_transpose if x.ndim == 5 else F.conv2d_transpose)(
        x,
        weight,
        stride=strides,
        padding=_padding(paddings, padding_algorithm),
        output_padding=0 if wanted else output_padding or 0,
        dilation=1 if padding_algorithm == "SAME" else dilations,
        groups=groups,
        output_size=wanted,
        data_format=layout(x, data_format),
    )


def _windows(
    x: Tensor, lengths: Any, strides: Any, padding: Any, ceil: bool, adaptive: bool, order: str
) -> tuple[Any, bool]:
    if adaptive:
        return _pools.adaptive(x, x.ndim - 2, layout(x, order), list(lengths))
    return _pools.sliding(x, x.ndim - 2, layout(x, order), lengths, strides, padding, ceil)


def _inclusive_average(x: Tensor, how: _pools.Sliding, last: bool) -> Tensor:
    """Paddle counts as much padding after an axis as there is before it."""
    total = _pools.avg_pool(x, how, last, divisor=1)
    counts = []
    for axis, (length, stride, (low, _)) in enumerate(zip(*how[:3]), 2 - last):
        starts = creation.iota(total._shape[axis]) * stride
        count = minimum(creation.constant(x._shape[axis] + 2 * low, starts.dtype) - starts, length)
        counts.append(views.reshape(count, (*count._shape, *[1] * (x.ndim - axis - 1))))
    return total / maps.cast(functools.reduce(multiply, counts), total.dtype)


@operation("pool2d pool3d lp_pool2d")
def _pool(
    x: Tensor,
    lengths: Sizes = (),
    *,
    pooling_type: str,
    strides: list[int],
    paddings: list[int],
    kernel_size: Sequence[int] = (),
    ceil_mode: bool = False,
    exclusive: bool = True,
    global_pooling: bool = False,
    adaptive: bool = False,
    padding_algorithm: str = "EXPLICIT",
    data_format: str = "NCHW",
    norm_type: float = 2.0,
) -> Tensor:
    window = (1,) * (x.ndim - 2) if global_pooling else lengths or kernel_size
    padding, adaptive = _padding(paddings, padding_algorithm), adaptive or global_pooling
    how, last = _windows(x, window, strides, padding, ceil_mode, adaptive, data_format)
    if pooling_type == "max":
        return _max_pool(x, how, last, False)
    if pooling_type == "lp":
        return _pools.lp_pool(x, how, last, norm_type)
    if pooling_type != "avg":
        raise ValueError(f"pooling_type must be 'max', 'avg' or 'lp', got {pooling_type!r}")
    if exclusive or adaptive or all(low == high for low, high in how.padding):
        return _avg_pool(x, how, last, exclusive)
    return _inclusive_average(x, how, last)


@operation("max_pool2d_with_index max_pool3d_with_index")
def _pool_with_index(
    x: Tensor,
    *,
    kernel_size: list[int],
    strides: list[int],
    paddings: list[int],
    global_pooling: bool = False,
    adaptive: bool = False,
    ceil_mode: bool = False,
) -> tuple[Tensor, Tensor]:
    window, adaptive = (
        [1] * (x.ndim - 2) if global_pooling else kernel_size,
        adaptive or global_pooling,
    )
    how, last = _windows(x, window, strides, paddings, ceil_mode, adaptive, "NCHW")
    return _pools.max_pool(x, how, last, True)


@operation("fractional_max_pool2d fractional_max_pool3d")
def _fractional_pool(
    x: Tensor, *, output_size: list[int], kernel_size: list[int], random_u: float
) -> tuple[Tensor, Tensor]:
    pool = F.fractional_max_pool3d if x.ndim == 5 else F.fractional_max_pool2d
    return pool(x, output_size, kernel_size if any(kernel_size) else None, random_u or None, True)


@operation("unpool unpool3d")
def _unpool(
    x: Tensor,
    indices: Tensor,
    size: Sizes = (),
    *,
    ksize: list[int],
    strides: list[int],
    padding: Sequence[int] = (),
    paddings: Sequence[int] = (),
    output_size: Sequence[int] = (),
) -> Tensor:
    unpool = F.max_unpool3d if x.ndim == 5 else F.max_unpool2d
    wanted = list(size or output_size)
    return unpool(x, indices, ksize, strides, padding or paddings, output_size=wanted)
