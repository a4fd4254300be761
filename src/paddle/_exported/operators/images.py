"""Resizing, sampling and rearranging images."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

import paddle.nn.functional as F
from oarlock.core import dtypes, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps
from paddle._exported.folding import Folded, tensor_of
from paddle._exported.operators.convolution import layout
from paddle._exported.registry import Raw, Sizes, forward, operation

forward("grid_sample", F.grid_sample, "mode padding_mode align_corners", "Tensor Tensor")
forward("affine_grid", F.affine_grid, "align_corners", "Tensor Sizes")
forward("pixel_shuffle", F.pixel_shuffle, "upscale_factor data_format")
forward("pixel_unshuffle", F.pixel_unshuffle, "downscale_factor data_format")
forward("channel_shuffle", F.channel_shuffle, "groups data_format")
forward("unfold", F.unfold, "kernel_sizes strides paddings dilations")
forward("fold", F.fold, "output_sizes kernel_sizes strides paddings dilations")


@operation("temporal_shift")
def _temporal_shift(x: Tensor, *, seg_num: int, shift_ratio: float, data_format: str) -> Tensor:
    return F.temporal_shift(x, seg_num, shift_ratio, data_format=data_format)


def _as_written(scale: float) -> float:
    """0.7 for the float32 nearest to it, with which Paddle too makes 7 of 10."""
    return float(str(np.float32(scale))) if float(np.float32(scale)) == scale else scale


def _corner_step(old: int, new: int) -> float:
    return (old - 1) / (new - 1) if new > 1 else 0.0


def _nearest_by_corners(x: Tensor, shape: Sizes) -> Tensor:
    for axis, (old, new) in enumerate(zip(x._shape, shape)):
        if old != new:
            step = creation.constant(sizes.deferred(_corner_step, old, new), dtypes.float32)
            places = maps.cast(creation.iota(new), dtypes.float32) * step + 0.5
            x = indexing.take(x, maps.cast(places, dtypes.int64), axis)
    return x


@operation("nearest_interp linear_interp bilinear_interp bicubic_interp trilinear_interp")
def _interpolate(
    x: Tensor,
    out_size: Sizes | None = None,
    size_list: Sizes | None = None,
    factors: Raw = None,
    *,
    interp_method: str,
    align_corners: bool,
    align_mode: int = 1,
    scale: Sequence[float] = (),
    out_d: int = -1,
    out_h: int = -1,
    out_w: int = -1,
    data_format: str = "NCHW",
    antialias: bool = False,
) -> Tensor:
    order = layout(x, data_format).replace("L", "W")
    size = size_list or out_size
    scales: Any = None
    if type(factors) is Folded and factors.is_known:
        scale, factors = factors.elements, None
    if not size and factors is not None:
        scales = tensor_of(factors)
    elif not size and scale and min(scale) > 0:
        scales = list(map(_as_written, scale)) * (x.ndim - 2 if len(scale) == 1 else 1)
    elif not size:
        size = (out_d, out_h, out_w)[5 - x.ndim :]
    if interp_method == "nearest" and align_corners:
        return _nearest_by_corners(x, F.interpolate(x, size, scales, data_format=order)._shape)
    how = interp_method, align_corners, align_mode, order
    return F.interpolate(x, size, scales, *how, antialias=antialias)


operation("interp_antialias")(functools.partial(_interpolate, antialias=True))
