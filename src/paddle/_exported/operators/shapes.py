"""Operators that rearrange elements."""

from __future__ import annotations

from typing import Any

import paddle
from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle._exported.operators.creation import shape_of
from paddle._exported.registry import Number, Raw, Size, Sizes, forward, operation

forward("reshape", paddle.reshape, operands="Tensor Sizes", fold="picks")
forward("flatten", paddle.flatten, "start_axis stop_axis", fold="picks")
forward("transpose", paddle.transpose, "perm", fold="picks")
forward("unsqueeze", paddle.unsqueeze, operands="Tensor Sizes", fold="picks")
forward("concat", paddle.concat, operands="Tensor Size", fold="picks")
forward("stack", paddle.stack, "axis", fold="picks")
forward("flip reverse", paddle.flip, "axis", fold="picks")
forward("tile", paddle.tile, operands="Tensor Sizes")
forward("expand", paddle.expand, operands="Tensor Sizes")
forward("broadcast_tensors", paddle.broadcast_tensors)
forward("meshgrid", paddle.meshgrid)
forward("crop", paddle.crop, operands="Tensor Sizes Sizes")
forward("tril", paddle.tril, "diagonal")
forward("triu", paddle.triu, "diagonal")
forward("diag", paddle.diag, "offset padding_value")
forward("diag_embed", paddle.diag_embed, "offset dim1 dim2")
forward("diagonal", paddle.diagonal, "offset axis1 axis2")
forward("repeat_interleave", paddle.repeat_interleave, "repeats axis")
forward("repeat_interleave_with_tensor_index", paddle.repeat_interleave, "axis", "Tensor Tensor")
forward("tensor_unfold", paddle.unfold, "axis size step")


@operation("squeeze", "picks")
def _squeeze(x: Tensor, axes: Sizes, *, results: Raw) -> Tensor:
    """Whether an unknown size is 1 follows from the number of axes that the program declares."""
    named = {sizes.normalize_axis(axis, x.ndim) for axis in axes} or set(range(x.ndim))
    dropped = {axis for axis in named if x.ndim and not sizes.differ(x._shape[axis], 1)}
    declared = results[0].shape
    if (declared is None and not axes) or (declared and len(declared) > x.ndim - len(dropped)):
        dropped = {axis for axis in dropped if x._shape[axis] == 1}
    return views.reshape(x, [size for axis, size in enumerate(x._shape) if axis not in dropped])


@operation("expand_as")
def _expand_as(x: Tensor, like: Raw, *, target_shape: list[int]) -> Tensor:
    return paddle.expand(x, target_shape if like is None else shape_of(like))


@operation("roll")
def _roll(x: Tensor, shifts: Sizes, *, axis: list[int]) -> Tensor:
    return paddle.roll(x, shifts, axis or None)


@operation("split", "picks")
def _split(x: Tensor, sections: Sizes, axis: Size) -> list[Tensor]:
    return list(paddle.split(x, list(sections), axis))


@operation("split_with_num", "picks")
def _split_evenly(x: Tensor, axis: Size, *, num: int, results: Raw) -> list[Tensor]:
    if num != len(results[0]):
        raise ValueError(f"gives {num} tensors, where {len(results[0])} are declared")
    return list(paddle.split(x, num, axis))


@operation("unbind unstack", "picks")
def _unbind(x: Tensor, *, axis: int, results: Raw) -> list[Tensor]:
    shape = list(x._shape)
    shape[axis] = len(results[0])
    return list(paddle.unbind(views.reshape(x, shape), axis))


@operation("pad")
def _pad(x: Tensor, value: Number = None, *, paddings: list[int], pad_value: Any = 0) -> Tensor:
    if len(paddings) != 2 * x.ndim:
        raise ValueError(f"needs two widths for each of {x.ndim} axes, got {paddings}")
    return paddle.nn.functional.pad(x, paddings, value=pad_value if value is None else value)


@operation("pad3d")
def _pad3d(x: Tensor, widths: Sizes, *, mode: str, pad_value: float, data_format: str) -> Tensor:
    return paddle.nn.functional.pad(x, list(widths), mode, pad_value, data_format)
