"""Making, encoding and sorting boxes, each (left, top, right, bottom)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

import paddle
from oarlock.core import dtypes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, regions, views
from oarlock.primitives.arithmetic import floor, where
from oarlock.primitives.elementary import exp, log, sqrt
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.vision.ops._operands import fixed, shaped, table

Numbers = float | Sequence[float]


def _columns(boxes: Tensor) -> list[Tensor]:
    return [maps.widened(boxes[..., k]) for k in range(4)]


@fused
def _coded(priors: Tensor, spread: Tensor, targets: Tensor, offset: int, encode: bool) -> Tensor:
    prior, variance, target = map(_columns, (priors, spread, targets))
    parts = {}
    for near, far in ((0, 2), (1, 3)):
        extent = prior[far] - prior[near] + offset
        middle = prior[near] + extent / 2
        if encode:
            parts[near] = ((target[near] + target[far]) / 2 - middle) / extent / variance[near]
            parts[far] = log(abs((target[far] - target[near] + offset) / extent)) / variance[far]
        else:
            middle = middle + target[near] * variance[near] * extent
            half = exp(target[far] * variance[far]) * extent / 2
            parts[near], parts[far] = middle - half, middle + half - offset
    return maps.cast(paddle.stack([parts[k] for k in range(4)], -1), targets.dtype)


@operator(method=False, aliases={})
def box_coder(
    prior_box: Tensor,
    prior_box_var: Tensor | Sequence[float] | None,
    target_box: Tensor,
    code_type: str = "encode_center_size",
    box_normalized: bool = True,
    axis: int = 0,
    name: str | None = None,
) -> Tensor:
    """Boxes [N, 4] as steps [N, M, 4] from M priors, or with "decode_center_size" steps as boxes.

    A step is the move of the middle, in units of the prior's sides, and the logarithm of their
    growth, all over `prior_box_var`. In decoding, the priors are repeated along `axis`.
    """
    if code_type not in ("encode_center_size", "decode_center_size") or axis not in (0, 1):
        raise ValueError(
            "code_type must be 'encode_center_size' or 'decode_center_size', and axis 0 or 1, "
            f"got {code_type!r} and {axis!r}"
        )
    encode, count = code_type[0] == "e", shaped(prior_box, "prior_box", None, 4)._shape[0]
    expected = [None] if encode else [count, None] if axis else [None, count]
    targets = as_floats(shaped(target_box, "target_box", *expected, 4))
    priors = maps.cast(as_floats(prior_box), targets.dtype)
    if isinstance(prior_box_var, Tensor):
        spread = maps.cast(shaped(prior_box_var, "prior_box_var", count, 4), targets.dtype)
    elif prior_box_var is None or np.shape(prior_box_var) == (4,):
        spread = table([[1] * 4 if prior_box_var is None else prior_box_var], targets.dtype)
    else:
        raise AssertedError(f"prior_box_var must be a Tensor or 4 numbers, got {prior_box_var!r}")
    if encode:
        targets = targets[:, None]
    elif axis:
        priors, spread = priors[:, None], spread[:, None]
    return _coded(priors, spread, targets, int(not box_normalized), encode)


def _prior_sides(
    smallest: Numbers, largest: Numbers | None, wanted: Numbers, flip: bool, squares_first: bool
) -> list[tuple[float, float]]:
    lows, highs = np.ravel(smallest), np.ravel([] if largest is None else largest)
    if not len(lows) or min(*lows, *np.ravel(wanted), 1) <= 0:
        raise ValueError(f"min_sizes and aspect_ratios must be positive, got {smallest}, {wanted}")
    if len(highs) and (len(highs) != len(lows) or (highs <= lows).any()):
        raise ValueError(f"max_sizes must exceed min_sizes one by one, got {largest}, {smallest}")
    ratios = [1.0]
    for ratio in np.ravel(wanted):
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    sides = []
    for number, low in enumerate(lows):
        own = [(low * math.sqrt(ratio), low / math.sqrt(ratio)) for ratio in ratios]
        if len(highs):
            side = math.sqrt(low * highs[number])
            own.insert(1 if squares_first else len(own), (side, side))
        sides += own
    return sides


@operator(method=False, aliases={})
def prior_box(
    input: Tensor,
    image: Tensor,
    min_sizes: Numbers,
    max_sizes: Numbers | None = None,
    aspect_ratios: Numbers = [1.0],  # noqa: B006
    variance: Sequence[float] = [0.1, 0.1, 0.2, 0.2],
    flip: bool = False,
    clip: bool = False,
    steps: Sequence[float] = [0.0, 0.0],
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """SSD's boxes [H, W, priors, 4] for each cell of `input`, as shares of `image`, and variances.

    Each of `min_sizes` gives a square, a box for each aspect ratio (and its inverse, if `flip`),
    and a square halfway to its entry in `max_sizes`. Cells are `steps` (x, y) apart, or with a 0
    there, divide the image evenly.
    """
    cells = shaped(input, "input", None, None, None, None)._shape[2:]
    pixels = shaped(image, "image", None, None, None, None)._shape[2:]
    if (
        np.shape(variance) != (4,)
        or np.shape(steps) != (2,)
        or min(variance) <= 0
        or min(steps) < 0
    ):
        raise ValueError(f"needs 4 positive variances and 2 steps, got {variance} and {steps}")
    sides = _prior_sides(min_sizes, max_sizes, aspect_ratios, flip, min_max_aspect_ratios_order)
    shape, dtype, edges = (*cells, len(sides), 4), as_floats(input).dtype, []
    for k, axis in enumerate((1, 0)):
        size = creation.constant(pixels[axis], dtypes.float64)
        step = steps[k] if all(steps) else size / cells[axis]
        middles = (maps.cast(indexing.positions(shape, axis), size.dtype) + offset) * step
        halves = table(sides, size.dtype)[:, k, None] * table([-0.5, -0.5, 0.5, 0.5], size.dtype)
        own = where(creation.iota(4) % 2 == k, (middles + halves) / size, 0)
        edges.append(maps.cast(paddle.clip(own, 0, 1) if clip else own, dtype))
    return edges[0] + edges[1], views.broadcast_to(table(variance, dtype), shape)


@fused
def _levels(boxes: Tensor, offset: int, low: int, high: int, level: int, scale: int) -> Tensor:
    left, top, right, bottom = _columns(boxes)
    area = (right - left + offset) * (bottom - top + offset)
    side = sqrt(where((right >= left) & (bottom >= top), area, 0))
    levels = floor(paddle.log2(side / scale + 1e-6) + level)
    return where(levels > low, where(levels < high, levels, high), low)


@operator(method=False, aliases={})
def distribute_fpn_proposals(
    fpn_rois: Tensor,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool = False,
    rois_num: Tensor | None = None,
    name: str | None = None,
) -> tuple[list[Tensor], Tensor, list[Tensor] | None]:
    """The boxes for each level of a feature pyramid. The side doubles from a level to the next.

    A side of `refer_scale` belongs to `refer_level`. Also gives each box's row in the joined
    lists, and with `rois_num`, each image's count by level.
    """
    if not (0 <= min_level <= max_level and refer_scale > 0):
        raise AssertedError(
            f"needs ascending levels from 0 up and a positive refer_scale, "
            f"got {min_level}, {max_level} and {refer_scale}"
        )
    boxes = fixed(shaped(fpn_rois, "fpn_rois", None, 4), as_floats(fpn_rois).dtype)
    levels = _levels(boxes, int(bool(pixel_offset)), min_level, max_level, refer_level, refer_scale)
    members = [indexing.nonzero(levels == level)[:, 0] for level in range(min_level, max_level + 1)]
    order, turns = (
        views.reshape(views.concat(members, 0), levels._shape),
        creation.iota(*levels._shape),
    )
    rows = indexing.index_set(turns, order, turns)
    counts = None
    if rois_num is not None:
        (images,) = shaped(rois_num, "rois_num", None)._shape
        owners = regions.owners_of(rois_num, images=images, total=boxes._shape[0])
        none = creation.full((images,), 0, dtypes.int32)
        counts = [
            indexing.index_add(none, owners, maps.cast(levels == level, dtypes.int32))
            for level in range(min_level, max_level + 1)
        ]
    return (
        [indexing.take(boxes, own) for own in members],
        maps.cast(rows[:, None], dtypes.int32),
        counts,
    )
