"""The head of Redmon and Farhadi, "YOLOv3: An Incremental Improvement" (2018).

For each anchor, its input `x` has the channels x, y, width, height, objectness and the classes.
`anchors` lists widths and heights in turn, in pixels. A cell's side is `downsample_ratio`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import paddle
from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views
from oarlock.primitives.arithmetic import floor, maximum, minimum, relu, where
from oarlock.primitives.elementary import exp, log, logaddexp, sigmoid
from oarlock.primitives.reductions import reduce_sum
from paddle._arguments import as_ints
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.vision.ops._operands import fixed, shaped, table

Span = tuple[Tensor, Tensor]  # a box's middle and side along one axis, as shares of the image


def _in_cells(anchors: Sequence[float], class_num: int, ratio: int) -> np.ndarray:
    if not len(anchors) or len(anchors) % 2 or class_num < 1 or ratio <= 0:
        raise ValueError(
            "needs pairs of anchors, and a positive class_num and downsample_ratio, "
            f"got {anchors}, {class_num} and {ratio}"
        )
    return np.reshape(anchors, (-1, 2)) / ratio


def _by_anchor(x: Tensor, count: int, classes: int) -> Tensor:
    """[N, anchors, H, W, 5 + classes]"""
    split = views.reshape(maps.widened(x), (x._shape[0], count, 5 + classes, *x._shape[2:]))
    return views.move_axes(split, [2], [4])


def _spans(cells: Tensor, anchors: Tensor, stretch: float) -> list[Span]:
    """The predicted boxes, along x and along y."""
    spans = []
    for k, axis in enumerate((3, 2)):
        corner = maps.cast(indexing.positions(cells._shape[:4], axis), cells.dtype)
        middle = corner + (sigmoid(cells[..., k]) - 0.5) * stretch + 0.5
        side = exp(cells[..., k + 2]) * anchors[:, k, None, None]
        spans.append((middle / cells._shape[axis], side / cells._shape[axis]))
    return spans


@fused
def _decoded(
    x: Tensor,
    limits: Tensor,
    anchors: Tensor,
    classes: int,
    least: float,
    clip: bool,
    stretch: float,
    share: float | None,
) -> tuple[Tensor, Tensor]:
    count = anchors._shape[0]
    cells = _by_anchor(x if share is None else x[:, count:], count, classes)
    confidence = sigmoid(cells[..., 4])
    if share is not None:
        confidence = confidence ** (1 - share) * sigmoid(maps.widened(x[:, :count])) ** share
    edges = {}
    for k, (middle, side) in enumerate(_spans(cells, anchors, stretch)):
        size = limits[:, 1 - k, None, None, None]
        near, far = (middle - side / 2) * size, (middle + side / 2) * size
        edges[k], edges[k + 2] = (relu(near), minimum(far, size - 1)) if clip else (near, far)
    doubtful = (confidence < least)[..., None]
    boxes = where(doubtful, 0, paddle.stack([edges[k] for k in range(4)], -1))
    scores = where(doubtful, 0, confidence[..., None] * sigmoid(cells[..., 5:]))
    return maps.cast(boxes.flatten(1, 3), x.dtype), maps.cast(scores.flatten(1, 3), x.dtype)


@operator(method=False, aliases={})
def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Sequence[int],
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> tuple[Tensor, Tensor]:
    """Boxes [N, M, 4] in the pixels of `img_size` (height, width), and scores [N, M, classes].

    Both are zero where the confidence is below `conf_thresh`. With `iou_aware`, `x` starts with a
    further channel for each anchor, whose share in the confidence is `iou_aware_factor`.
    """
    sides = _in_cells(anchors, class_num, downsample_ratio)
    if iou_aware and not 0 <= iou_aware_factor <= 1:
        raise ValueError(f"iou_aware_factor must be from 0 to 1, got {iou_aware_factor}")
    x = as_floats(shaped(x, "x", None, len(sides) * (5 + bool(iou_aware) + class_num), None, None))
    wide = dtypes.float32 if x.dtype.is_half else x.dtype
    limits = fixed(shaped(img_size, "img_size", x._shape[0], 2), wide)
    options = float(conf_thresh), bool(clip_bbox), float(scale_x_y)
    share = float(iou_aware_factor) if iou_aware else None
    return _decoded(x, limits, table(sides, wide), int(class_num), *options, share)


def _overlap(first: list[Span], second: list[Span]) -> Tensor:
    """Intersection over union."""
    wide, tall = (
        relu(minimum(a + p / 2, b + q / 2) - maximum(a - p / 2, b - q / 2))
        for (a, p), (b, q) in zip(first, second)
    )
    return wide * tall / (first[0][1] * first[1][1] + second[0][1] * second[1][1] - wide * tall)


def _cross_entropy(logits: Tensor, target: Tensor | float) -> Tensor:
    return logaddexp(logits, 0) - logits * target


@fused
def _ignored(cells: Tensor, truth: Tensor, anchors: Tensor, stretch: float, most: float) -> Tensor:
    """Whether each prediction overlaps some true box by more than `most`."""
    own = [(middle[:, None], side[:, None]) for middle, side in _spans(cells, anchors, stretch)]
    truth = truth[:, :, None, None, None]
    close = _overlap(own, [(truth[..., k], truth[..., k + 2]) for k in (0, 1)]) > most
    return paddle.any(close, 1)


def _objectness_loss(logits: Tensor, ignored: Tensor, places: Tensor, weights: Tensor) -> Tensor:
    """`places` are flat. The one beyond the last takes the true boxes that have no anchor here."""
    marks = views.flatten(-maps.cast(ignored, logits.dtype))
    marks = indexing.index_set(paddle.concat([marks, table([0], marks.dtype)]), places, weights)
    marks = views.reshape(marks[:-1], logits._shape)
    absent = where(marks > -0.5, _cross_entropy(logits, 0), 0)
    return reduce_sum(where(marks > 1e-5, _cross_entropy(logits, 1) * marks, absent), (1, 2, 3))


@operator(method=False, aliases={})
def yolo_loss(
    x: Tensor,
    gt_box: Tensor,
    gt_label: Tensor,
    anchors: Sequence[int],
    anchor_mask: Sequence[int],
    class_num: int,
    ignore_thresh: float,
    downsample_ratio: int,
    gt_score: Tensor | None = None,
    use_label_smooth: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
) -> Tensor:
    """Each image's loss, where `x` predicts for the anchors that `anchor_mask` numbers.

    `gt_box` [N, B, 4] holds middles and sides as shares of the image; one without area is padding.
    Each teaches the anchor of the closest shape in its cell, weighted by `gt_score`. The others
    learn that they see nothing, unless they overlap a true box by more than `ignore_thresh`.
    """
    sides, mask = _in_cells(anchors, class_num, downsample_ratio), as_ints(anchor_mask)
    if not mask or not all(0 <= number < len(sides) for number in mask):
        raise ValueError(f"anchor_mask must choose among {len(sides)} anchors, got {anchor_mask}")
    x = as_floats(shaped(x, "x", None, len(mask) * (5 + class_num), None, None))
    cells = _by_anchor(x, len(mask), class_num)
    (batch, _, height, width, _), dtype = cells._shape, cells.dtype
    truth = fixed(shaped(gt_box, "gt_box", batch, None, 4), dtype)
    labels = shaped(gt_label, "gt_label", *truth._shape[:2])
    weights = creation.full(labels._shape, 1, dtype)
    if gt_score is not None:
        weights = fixed(shaped(gt_score, "gt_score", *labels._shape), dtype)
    real = (truth[..., 2] >= 1e-6) & (truth[..., 3] >= 1e-6)
    truth, own_sides = where(real[..., None], truth, 0), table(sides[list(mask)], dtype)
    options = float(scale_x_y), float(ignore_thresh)
    ignored = _ignored(views.stop_gradient(cells), truth, own_sides, *options)

    known, origin = table(sides, dtype), creation.constant(0, dtype)
    extents = [truth[..., 2] * width, truth[..., 3] * height]
    fits = _overlap(
        [(origin, e[..., None]) for e in extents], [(origin, s) for s in known.unbind(1)]
    )
    closest = paddle.argmax(fits, -1)
    slots = table([mask.index(n) if n in mask else -1 for n in range(len(sides))], dtypes.int64)
    slot = indexing.take(slots, closest)
    taught = real & (slot >= 0)
    place, within = indexing.positions(labels._shape, 0) * len(mask) + slot, {}
    for k, size in ((1, height), (0, width)):
        cell = minimum(relu(floor(truth[..., k] * size)), size - 1)
        place, within[k] = place * size + maps.cast(cell, dtypes.int64), truth[..., k] * size - cell

    said = indexing.take(cells.flatten(0, 3), where(taught, place, 0))
    growths = [
        log(where(real, e, 1) / indexing.take(known[:, k], closest)) for k, e in enumerate(extents)
    ]
    errors = [
        _cross_entropy(said[..., k], within[k]) + abs(said[..., k + 2] - growths[k]) for k in (0, 1)
    ]
    smoothing = min(1 / class_num, 1 / 40) if use_label_smooth else 0
    labels = indexing.checked_index(where(taught, labels, 0), class_num, from_end=False)
    hot = maps.cast(labels[..., None] == creation.iota(class_num), dtype)
    naming = reduce_sum(_cross_entropy(said[..., 5:], hot * (1 - 2 * smoothing) + smoothing), (2,))
    each = ((errors[0] + errors[1]) * (2 - truth[..., 2] * truth[..., 3]) + naming) * weights
    place = where(taught, place, batch * len(mask) * height * width)
    objectness = _objectness_loss(cells[..., 4], ignored, place, weights)
    return maps.cast(reduce_sum(where(taught, each, 0), (1,)) + objectness, x.dtype)
