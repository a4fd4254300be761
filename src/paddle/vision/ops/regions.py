"""Features of a fixed size for regions of interest.

`boxes` has a row (left, top, right, bottom) for each region, image after image, and `boxes_num`
says how many each image has. `spatial_scale` takes their coordinates to those of `x`. The result is
[regions, channels, *output_size]. As in Paddle, the boxes get no gradient.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.errors import RangeError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, regions, views
from oarlock.primitives.arithmetic import maximum, trunc, where
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.conv import per_axis
from paddle.nn.layer.layers import Layer
from paddle.vision.ops._operands import fixed, shaped

Size = int | Sequence[int]


def _prepared(
    x: Tensor, boxes: Tensor, boxes_num: Tensor, output_size: Size, scale: float
) -> tuple[Tensor, Tensor, list[tuple[Tensor, Tensor, dict[str, Any]]]]:
    """Float images, each box's image, and for rows and columns: starts, ends, bins and pixels."""
    x = as_floats(shaped(x, "x", None, None, None, None))
    bins = per_axis(output_size, 2, "output_size", -(2**31))
    if min(bins) < 1 or not scale > 0:
        raise RangeError(f"output_size and spatial_scale must be positive: {output_size}, {scale}")
    boxes = fixed(shaped(boxes, "boxes", None, 4), dtypes.float32 if x.dtype.is_half else x.dtype)
    owners = regions.owners_of(boxes_num, images=x._shape[0], total=boxes._shape[0])
    axes = zip((1, 0), bins, x._shape[2:])
    return x, owners, [(boxes[:, k], boxes[:, k + 2], {"bins": n, "size": s}) for k, n, s in axes]


def _rounded(values: Tensor) -> Tensor:
    """Halves go away from zero."""
    return trunc(values * 2) - trunc(values)


@operator(method=False)
def roi_align(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Size,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = True,
    name: str | None = None,
) -> Tensor:
    """The mean of bilinear samples in each bin: `sampling_ratio` a side, or else about one a pixel.

    `aligned` puts the middles of pixels at halves. Without it a region is at least a pixel large.
    """
    x, owners, axes = _prepared(x, boxes, boxes_num, output_size, spatial_scale)
    weights = []
    for start, end, grid in axes:
        start, end = (edge * spatial_scale - 0.5 * bool(aligned) for edge in (start, end))
        length = end - start if aligned else maximum(end - start, 1)
        weights.append(regions.sampling_weights(start, length, samples=int(sampling_ratio), **grid))
    return regions.weighted_bins(x, owners, *weights, separate=False)


@operator(method=False)
def roi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Size,
    spatial_scale: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """The largest of the pixels that each bin touches, or 0. Regions are rounded to pixels."""
    x, owners, axes = _prepared(x, boxes, boxes_num, output_size, spatial_scale)
    edges = []
    for start, end, grid in axes:
        start, end = _rounded(start * spatial_scale), _rounded(end * spatial_scale)
        edges.append(regions.bin_edges(start, maximum(end - start + 1, 1), whole=True, **grid))
    places = regions.largest_in_bins(x, owners, *edges)
    if 0 in x._shape[2:]:
        return creation.full(places._shape, 0, x.dtype)
    tall, wide = (pair[..., 1] > pair[..., 0] for pair in edges)
    filled = tall[:, None, :, None] & wide[:, None, None, :]
    return where(filled, indexing.take(views.flatten(x), places), 0)


@fused
def _even_weights(edges: Tensor, size: Any, dtype: DType) -> Tensor:
    first, after, pixels = edges[..., :1], edges[..., 1:], creation.iota(size)
    share = 1 / maps.cast(maximum(after - first, 1), dtype)
    return where((pixels >= first) & (pixels < after), share, 0)


@operator(method=False)
def psroi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Size,
    spatial_scale: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """The mean of the pixels that each bin touches, in channels of its own.

    The channels of `x` are read as [the result's channels, *output_size].
    """
    x, owners, axes = _prepared(x, boxes, boxes_num, output_size, spatial_scale)
    weights = []
    for start, end, grid in axes:
        start, end = _rounded(start) * spatial_scale, (_rounded(end) + 1) * spatial_scale
        edges = regions.bin_edges(start, maximum(end - start, 0.1), whole=False, **grid)
        weights.append(_even_weights(edges, grid["size"], start.dtype))
    return regions.weighted_bins(x, owners, *weights, separate=True)


class _RegionLayer(Layer):
    def __init__(self, output_size: Size, spatial_scale: float = 1.0) -> None:
        super().__init__()
        self._output_size = self.output_size = output_size
        self._spatial_scale = self.spatial_scale = spatial_scale


class RoIAlign(_RegionLayer):
    """`roi_align` with these settings."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor, aligned: bool = True) -> Tensor:
        return roi_align(x, boxes, boxes_num, self._output_size, self._spatial_scale, -1, aligned)


class RoIPool(_RegionLayer):
    """`roi_pool` with these settings."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor) -> Tensor:
        return roi_pool(x, boxes, boxes_num, self._output_size, self._spatial_scale)


class PSRoIPool(_RegionLayer):
    """`psroi_pool` with these settings."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor) -> Tensor:
        return psroi_pool(x, boxes, boxes_num, self.output_size, self.spatial_scale)
