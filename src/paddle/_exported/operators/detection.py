"""Boxes, regions of interest and non-maximum suppression."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, suppression
from paddle._exported.registry import forward, operation
from paddle.vision import ops

_INT32 = np.dtype(np.int32)

forward("nms", ops.nms, "threshold")


def _by_name(name: str, function: Any, operands: str, attributes: str, **fixed: Any) -> None:
    """For a function whose keywords are the attributes, or are given after "=" in them."""
    pairs = [word.split("=") for word in attributes.split()]
    count = len(operands.split())

    def call(*given: Any) -> Any:
        keywords = [*operands.split(), *(pair[-1] for pair in pairs)]
        return function(**dict(zip(keywords, given)), **fixed)

    forward(name, call, " ".join(pair[0] for pair in pairs), " ".join(["Tensor"] * count))


def _prior_box(step_w: float, step_h: float, **others: Any) -> tuple[Tensor, Tensor]:
    return ops.prior_box(steps=[step_w, step_h], **others)


def _matrix_nms(**arguments: Any) -> tuple[Any, ...]:
    rows, counts, places = ops.matrix_nms(return_index=True, **arguments)
    return rows, places, counts


_by_name(
    "yolo_box",
    ops.yolo_box,
    "x img_size",
    "anchors class_num conf_thresh downsample_ratio clip_bbox scale_x_y iou_aware iou_aware_factor",
)
_by_name(
    "generate_proposals",
    ops.generate_proposals,
    "scores bbox_deltas img_size anchors variances",
    "pre_nms_top_n post_nms_top_n nms_thresh min_size eta pixel_offset",
    return_rois_num=True,
)
_by_name(
    "prior_box",
    _prior_box,
    "input image",
    "min_sizes max_sizes aspect_ratios variances=variance flip clip step_w step_h offset "
    "min_max_aspect_ratios_order",
)
_by_name(
    "deformable_conv",
    ops.deform_conv2d,
    "x offset weight mask",
    "strides=stride paddings=padding dilations=dilation deformable_groups groups",
)
_by_name(
    "matrix_nms",
    _matrix_nms,
    "bboxes scores",
    "score_threshold post_threshold nms_top_k keep_top_k use_gaussian gaussian_sigma "
    "background_label normalized",
)


def _counts(boxes: Tensor, counts: Tensor | None) -> Tensor:
    """Without `counts`, all boxes are of one image."""
    return creation.full((1,), boxes._shape[0], dtypes.int32) if counts is None else counts


def _regions(name: str, function: Any, attributes: str = "") -> None:
    def pool(x: Tensor, boxes: Tensor, counts: Any, height: int, width: int, *how: Any) -> Tensor:
        return function(x, boxes, _counts(boxes, counts), (height, width), *how)

    attributes = f"pooled_height pooled_width spatial_scale {attributes}"
    forward(name, pool, attributes, "Tensor Tensor Tensor")


_regions("roi_align", ops.roi_align, "sampling_ratio aligned")
_regions("roi_pool", ops.roi_pool)
_regions("psroi_pool", ops.psroi_pool)


@operation("box_coder")
def _box_coder(
    priors: Tensor,
    variances: Tensor | None,
    targets: Tensor,
    *,
    code_type: str,
    box_normalized: bool,
    axis: int,
    variance: list[float],
) -> Tensor:
    spread = (variance or None) if variances is None else variances
    return ops.box_coder(priors, spread, targets, code_type, box_normalized, axis)


@operation("distribute_fpn_proposals")
def _distribute(
    boxes: Tensor,
    counts: Tensor | None,
    *,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool,
    results: Any,
) -> tuple[Any, ...]:
    if max_level - min_level + 1 != len(results[0]):
        raise ValueError(f"levels {min_level} to {max_level} are not {len(results[0])} results")
    levels = min_level, max_level, refer_level, refer_scale, pixel_offset
    parts, order, shares = ops.distribute_fpn_proposals(boxes, *levels, _counts(boxes, counts))
    return list(parts), list(shares or ()) if results[1] else None, order


def _chosen(
    boxes: np.ndarray, scores: np.ndarray, background: int, least: float, before: int, **rule: Any
) -> np.ndarray:
    """Rows of (class, position), from `boxes` [classes, M, 4] and `scores` [classes, M]."""
    found = [np.empty((0, 2), np.int64)]
    for label in np.flatnonzero((scores > least).any(1)):
        if label != background:
            passed = np.flatnonzero(scores[label] > least)
            passed = passed[suppression.best(scores[label, passed], before)]
            stay = passed[suppression.greedy(boxes[label, passed], **rule)]
            found.append(np.column_stack([np.full(len(stay), label), stay]))
    return np.concatenate(found)


def _images(boxes: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> list[Any]:
    """For each image, its boxes and scores by class, and the flat position of each."""
    if scores.ndim == 3:
        places = np.arange(boxes.size // 4).reshape(boxes.shape[:2])[:, None]
        shared = np.broadcast_to(boxes[:, None], (*scores.shape, 4))
        return list(zip(shared, scores, np.broadcast_to(places, scores.shape)))
    if (counts < 0).any() or counts.sum() != len(boxes):
        raise ValueError(f"the images have {counts.tolist()} boxes, but there are {len(boxes)}")
    tables = boxes, scores, np.arange(scores.size).reshape(scores.shape)
    ends = counts.cumsum()
    return [[x[a:b].swapaxes(0, 1) for x in tables] for a, b in zip(ends - counts, ends)]


def _multiclass_kernel(
    boxes: np.ndarray, scores: np.ndarray, counts: np.ndarray, after: int, **rule: Any
) -> list[np.ndarray]:
    rows, places = [np.empty((0, 6))], [np.empty(0)]
    for own, table, numbers in _images(boxes, scores, counts):
        label, at = _chosen(own, table, count=after, **rule).T
        top = suppression.best(table[label, at], after)
        top = top[np.lexsort((at[top] if scores.ndim == 2 else top, label[top]))]
        label, at = label[top], at[top]
        rows.append(np.column_stack([label, table[label, at], own[label, at]]))
        places.append(numbers[label, at])
    return [np.concatenate(rows), np.concatenate(places)[:, None], np.array([*map(len, rows[1:])])]


def _multiclass_type(boxes: Any, scores: Any, counts: Any, **_: Any) -> list[tuple[Shape, Any]]:
    suppression.check_shape("bboxes", boxes.shape, (None, None, 4))
    suppression.check_shape("rois_num", counts.shape, (None,))
    first, second = boxes.shape[:2]
    shared = scores.ndim == 3
    suppression.check_shape("scores", scores.shape, (first, *[None] * shared, second))
    images = (first,) if shared else counts.shape
    return [((None, 6), boxes.dtype), ((None, 1), _INT32), (images, _INT32)]


_multiclass = Primitive("multiclass_nms", _multiclass_kernel, _multiclass_type, widen=True)


@operation("multiclass_nms3")
def _multiclass_nms(
    boxes: Tensor,
    scores: Tensor,
    counts: Tensor | None = None,
    *,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> tuple[Tensor, ...]:
    """Rows of (class, score, box) by class, their boxes' flat positions, and each image's count.

    It takes `boxes` [N, M, 4] with `scores` [N, classes, M], or [M, classes, 4] with [M, classes].
    """
    return _multiclass(
        boxes,
        scores,
        _counts(boxes, counts),
        background=int(background_label),
        least=float(score_threshold),
        before=int(nms_top_k),
        after=int(keep_top_k),
        threshold=float(nms_threshold),
        offset=int(not normalized),
        eta=float(nms_eta),
    )
