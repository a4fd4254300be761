"""After Dai et al., "Deformable Convolutional Networks" (2017), and its second version."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, views
from oarlock.primitives.arithmetic import add, floor, where
from oarlock.primitives.products import check_one_dtype, matmul
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats, optional_vector
from paddle.nn.functional.conv import per_axis
from paddle.nn.initializer import Normal
from paddle.nn.layer.layers import Layer
from paddle.vision.ops._operands import shaped

Size = int | Sequence[int]
Window = tuple[int, int, int, int]  # along one axis: the kernel, stride, padding and dilation


def _count(size: int, kernel: int, stride: int, padding: int, dilation: int) -> int:
    room = size + 2 * padding - dilation * (kernel - 1) - 1
    if room < 0:
        raise ValueError(f"a kernel of {kernel}, dilated by {dilation}, does not fit size {size}")
    return room // stride + 1


def _neighbours(place: Tensor, size: Any) -> list[tuple[Tensor, Tensor, Tensor]]:
    """The pixels before and after: their positions, whether they exist, and their weights."""
    before, found = floor(views.stop_gradient(place)), []
    for whole, weight in ((before, before + 1 - place), (before + 1, place - before)):
        inside = (whole >= 0) & (whole < size) & (place > -1)
        found.append((maps.cast(where(inside, whole, 0), dtypes.int64), inside, weight))
    return found


def _samples(x: Tensor, offset: Tensor, mask: Tensor | None, parts: int, windows: Any) -> Tensor:
    """What the kernel sees: [N, rows, columns, *kernel, parts, channels of a part]."""
    batch, channels, height, width = x._shape
    grid = (batch, *offset._shape[2:], windows[0][0], windows[1][0], parts)

    def arranged(values: Tensor, last: int) -> Tensor:
        split = views.reshape(maps.widened(values), (batch, parts, *grid[3:5], last, *grid[1:3]))
        return views.transpose(split, (0, 5, 6, 2, 3, 1, 4))

    axes, moves = [], arranged(offset, 2)
    for k, (_, stride, padding, dilation) in enumerate(windows):
        plain = (
            indexing.positions(grid, 1 + k) * stride + indexing.positions(grid, 3 + k) * dilation
        )
        place = maps.cast(plain - padding, moves.dtype) + moves[..., k]
        axes.append(_neighbours(place, x._shape[2 + k]))
    pixels = views.move_axes(maps.widened(x), [1], [3])
    pixels = views.reshape(pixels, (batch * height * width * parts, channels // parts))
    terms = []
    for (row, has_row, u), (column, has_column, v) in itertools.product(*axes):
        index = (indexing.positions(grid, 0) * height + row) * width + column
        values = indexing.take(pixels, index * parts + indexing.positions(grid, 5))
        share = u * v if mask is None else u * v * arranged(mask, 1)[..., 0]
        terms.append(where((has_row & has_column)[..., None], values, 0) * share[..., None])
    return functools.reduce(add, terms)


@fused
def _convolved(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    mask: Tensor | None,
    parts: int,
    groups: int,
    windows: tuple[Window, ...],
) -> Tensor:
    (outputs, depth, *kernel), cells = weight._shape, (x._shape[0], *offset._shape[2:])
    count, taps, each = math.prod(cells), math.prod(kernel), outputs // groups
    seen = views.reshape(_samples(x, offset, mask, parts, windows), (count, taps, groups, depth))
    seen = views.reshape(views.transpose(seen, (2, 0, 1, 3)), (groups, count, taps * depth))
    filters = views.reshape(maps.widened(weight), (groups, each, depth, taps))
    filters = views.reshape(views.transpose(filters, (0, 3, 2, 1)), (groups, taps * depth, each))
    result = views.reshape(views.transpose(matmul(seen, filters), (1, 0, 2)), (*cells, outputs))
    result = result if bias is None else result + maps.widened(bias)
    return maps.copy(maps.cast(views.move_axes(result, [3], [1]), x.dtype))


@operator(method=False, aliases={})
def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size = 0,
    dilation: Size = 1,
    deformable_groups: int = 1,
    groups: int = 1,
    mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """A convolution whose taps are moved by `offset`, read bilinearly, and scaled by `mask`.

    For each output pixel, the channels of `offset` are [deformable_groups, *kernel, (y, x)], and
    those of `mask` [deformable_groups, *kernel].
    """
    outputs, depth, *kernel = shaped(weight, "weight", None, None, None, None)._shape
    parts = deformable_groups
    if min(groups, parts, *kernel) < 1 or outputs % groups or depth * groups % parts:
        raise ValueError(
            f"a weight of shape {list(weight._shape)} does not divide into {groups} groups "
            f"and {parts} deformable groups"
        )
    x = as_floats(shaped(x, "x", None, depth * groups, None, None))
    steps = per_axis(stride, 2, "stride"), per_axis(padding, 2, "padding", 0)
    windows = tuple(zip(kernel, *steps, per_axis(dilation, 2, "dilation")))
    cells = [sizes.deferred(_count, size, *window) for size, window in zip(x._shape[2:], windows)]
    taps = parts * math.prod(kernel)
    offset = shaped(offset, "offset", x._shape[0], 2 * taps, *cells)
    mask = None if mask is None else shaped(mask, "mask", x._shape[0], taps, *cells)
    bias = optional_vector(bias, "bias", outputs)
    check_one_dtype(*[t for t in (x, offset, weight, bias, mask) if t is not None])
    return _convolved(x, offset, weight, bias, mask, parts, groups, windows)


class DeformConv2D(Layer):
    """`deform_conv2d` with a weight and a bias of its own."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size = 0,
        dilation: Size = 1,
        deformable_groups: int = 1,
        groups: int = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__()
        if weight_attr is False:
            raise AssertedError("DeformConv2D: weight_attr must not be False")
        if groups < 1 or in_channels % groups:
            raise ValueError(f"DeformConv2D: {in_channels} channels do not make {groups} groups")
        self._in_channels, self._out_channels = in_channels, out_channels
        self._groups, self._deformable_groups = groups, deformable_groups
        self._kernel_size = list(per_axis(kernel_size, 2, "DeformConv2D: kernel_size"))
        self._stride = list(per_axis(stride, 2, "DeformConv2D: stride"))
        self._padding = list(per_axis(padding, 2, "DeformConv2D: padding", 0))
        self._dilation = list(per_axis(dilation, 2, "DeformConv2D: dilation"))
        start = Normal(0, math.sqrt(2 / max(in_channels * math.prod(self._kernel_size), 1)))
        shape = [out_channels, in_channels // groups, *self._kernel_size]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=start)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        window = self._stride, self._padding, self._dilation
        groups = self._deformable_groups, self._groups
        return deform_conv2d(x, offset, self.weight, self.bias, *window, *groups, mask)
