"""Reading images at the points of a grid."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any, NamedTuple

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views
from oarlock.primitives.arithmetic import add, bitwise_and, floor, multiply, rint, where
from paddle._arguments import ShapeLike, as_shape
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats

__all__ = ["affine_grid", "grid_sample"]

_MODES = ("bilinear", "nearest")
_PADDING_MODES = ("zeros", "border", "reflection")


class _Tap(NamedTuple):
    """For each point, one of its neighbours along an axis."""

    position: Tensor  # 0 if it is not inside
    inside: Tensor
    weight: Tensor


def _place(unit: Tensor, size: Any, padding_mode: str, corners: bool) -> Tensor:
    """A coordinate from -1 to 1 as one in elements."""
    span = creation.constant(size - 1 if corners else size, unit.dtype)
    place = (unit + 1) * (span * 0.5)
    if padding_mode == "reflection":
        period = where(span > 0, span * 2, 1)
        place = abs(place) - floor(abs(place) / period) * period
        place = where(place > span, period - place, place)
    place = place if corners else place - 0.5
    if padding_mode == "zeros":
        return place
    end = creation.constant(size - 1, unit.dtype)
    return where(place <= 0, 0, where(place >= end, end, place))


def _taps(place: Tensor, size: Any, mode: str) -> list[_Tap]:
    def tap(whole: Tensor, weight: Tensor) -> _Tap:
        inside = (whole >= 0) & (whole < size)
        return _Tap(maps.cast(where(inside, whole, 0), dtypes.int64), inside, weight)

    if mode == "nearest":
        return [tap(rint(place), creation.constant(1, place.dtype))]
    before = floor(views.stop_gradient(place))
    return [tap(before, before + 1 - place), tap(before + 1, place - before)]


@fused
def _sampled(x: Tensor, grid: Tensor, mode: str, padding_mode: str, corners: bool) -> Tensor:
    """Whole pixels are gathered, so the result is channels-last in memory."""
    batch, channels, *extents = x._shape
    pixels = views.move_axes(maps.widened(x), [1], [x.ndim - 1])
    pixels = views.reshape(pixels, (batch * math.prod(extents), channels))
    grid = maps.cast(grid, pixels.dtype)
    axes = [
        _taps(_place(grid[..., -1 - axis], size, padding_mode, corners), size, mode)
        for axis, size in enumerate(extents)
    ]
    terms = []
    for corner in itertools.product(*axes):
        index = indexing.positions(grid._shape[:-1], 0)
        for size, tap in zip(extents, corner):
            index = index * size + tap.position
        inside = functools.reduce(bitwise_and, [tap.inside for tap in corner])
        weight = functools.reduce(multiply, [tap.weight for tap in corner])
        terms.append(where(inside[..., None], indexing.take(pixels, index), 0) * weight[..., None])
    result = views.move_axes(functools.reduce(add, terms), [x.ndim - 1], [1])
    return maps.copy(maps.cast(result, x.dtype))


def _same_batch(images: int, grids: int) -> int:
    if images != grids:
        raise ValueError(f"needs a grid for each of {images} images, got {grids}")
    return images


@operator(method=False)
def grid_sample(
    x: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
    name: str | None = None,
) -> Tensor:
    """Images or volumes, read at the points in `grid`: [batch, *sizes, (x, y) or (x, y, z)].

    -1 and 1 are the outer edges, or with `align_corners` the middles of the outermost elements.
    Beyond them lie "zeros", the "border" or the image's "reflection".
    """
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {_MODES}, got {mode!r}")
    if padding_mode not in _PADDING_MODES:
        raise ValueError(f"padding_mode must be one of {_PADDING_MODES}, got {padding_mode!r}")
    if align_corners not in (True, False, None):
        raise ArgumentError(f"align_corners must be a bool, got {align_corners!r}")
    if x.ndim not in (4, 5) or grid.ndim != x.ndim or sizes.differ(grid._shape[-1], x.ndim - 2):
        raise ValueError(
            f"needs images and a grid of pairs, or volumes and a grid of triples, "
            f"got shapes {list(x._shape)} and {list(grid._shape)}"
        )
    x, grid = as_floats(x), as_floats(grid)
    if x._shape[0] != grid._shape[0] or grid._shape[-1] != x.ndim - 2:
        batch = sizes.deferred(_same_batch, x._shape[0], grid._shape[0])
        grid = views.reshape(grid, (batch, *grid._shape[1:-1], x.ndim - 2))
    if 0 in x._shape[2:]:
        return creation.full((*x._shape[:2], *grid._shape[1:-1]), 0, x.dtype)
    return _sampled(x, grid, mode, padding_mode, bool(align_corners))


@fused
def _transformed(theta: Tensor, extents: Shape, corners: bool) -> Tensor:
    wide, rank = maps.widened(theta), len(extents)
    columns = views.reshape(wide, (wide._shape[0], *[1] * rank, rank, rank + 1))
    result = columns[..., rank]
    for axis, size in enumerate(extents):
        steps = maps.cast(indexing.positions((*extents, rank), axis) * 2 - (size - 1), wide.dtype)
        unit = steps / sizes.deferred(max, size - corners, 1)
        result = result + unit * columns[..., rank - 1 - axis]
    return maps.cast(result, theta.dtype)


@operator(method=False)
def affine_grid(
    theta: Tensor, out_shape: ShapeLike, align_corners: bool = True, name: str | None = None
) -> Tensor:
    """The grid for `grid_sample` that maps each point of `out_shape` through its matrix.

    `theta` is [batch, 2, 3] for a shape [batch, channels, height, width], or [batch, 3, 4] for
    volumes. The batch's size is that of `theta`.
    """
    shape = as_shape(out_shape)
    rank = len(shape) - 2
    if rank not in (2, 3) or sizes.shapes_differ(theta._shape[1:], (rank, rank + 1)):
        raise ValueError(
            f"needs [batch, 2, 3] matrices and 4 sizes, or [batch, 3, 4] and 5, "
            f"got shape {list(theta._shape)} and {list(shape)}"
        )
    return _transformed(as_floats(theta), creation.check_shape(shape[2:]), bool(align_corners))
