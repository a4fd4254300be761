"""Non-maximum suppression. A box is (left, top, right, bottom)."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, suppression
from paddle._arguments import as_ints
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.vision.ops._operands import shaped


@operator(method=False, aliases={})
def nms(
    boxes: Tensor,
    iou_threshold: float = 0.3,
    scores: Tensor | None = None,
    category_idxs: Tensor | None = None,
    categories: Sequence[int] | None = None,
    top_k: int | None = None,
) -> Tensor:
    """The positions of the best `top_k` boxes that no better kept one overlaps too much.

    Without `scores`, earlier is better. With `category_idxs`, only boxes of one category compete,
    and only those of `categories` are kept.
    """
    (count, _), wanted = shaped(boxes, "boxes", None, 4)._shape, None
    same = creation.full((count,), 0, dtypes.float32)
    if category_idxs is not None:
        if categories is None:
            raise AssertedError("category_idxs needs the list of categories")
        if top_k is not None and sizes.is_known(count) and top_k > count:
            raise AssertedError(f"top_k is {top_k}, but there are only {count} boxes")
        wanted = as_ints(categories)
    if top_k is not None and top_k < 0:
        raise ValueError(f"top_k must not be negative, got {top_k}")
    return suppression.survivors(
        as_floats(boxes),
        same if scores is None else as_floats(shaped(scores, "scores", None)),
        same if category_idxs is None else shaped(category_idxs, "category_idxs", None),
        threshold=float(iou_threshold),
        wanted=wanted,
        count=-1 if top_k is None else int(top_k),
    )


@operator(method=False, aliases={})
def matrix_nms(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
    return_index: bool = False,
    return_rois_num: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """Lowers the `scores` [N, classes, M] of `bboxes` [N, M, 4] by their overlaps with better ones.

    Each class starts from its best `nms_top_k` above `score_threshold`, and each image keeps its
    best `keep_top_k` above `post_threshold`; -1 means all. Gives rows of (class, score, box), their
    number for each image, and their boxes' positions among all N * M, or None if not asked for.
    """
    rows, counts, places = suppression.decayed_detections(
        as_floats(bboxes),
        as_floats(scores),
        sigma=float(gaussian_sigma) if use_gaussian else None,
        offset=int(not normalized),
        final=float(post_threshold),
        background=int(background_label),
        least=float(score_threshold),
        before=int(nms_top_k),
        after=int(keep_top_k),
    )
    return rows, counts if return_rois_num else None, places if return_index else None


@operator(method=False, aliases={})
def generate_proposals(
    scores: Tensor,
    bbox_deltas: Tensor,
    img_size: Tensor,
    anchors: Tensor,
    variances: Tensor,
    pre_nms_top_n: int = 6000,
    post_nms_top_n: int = 1000,
    nms_thresh: float = 0.5,
    min_size: float = 0.1,
    eta: float = 1.0,
    pixel_offset: bool = False,
    return_rois_num: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Faster R-CNN's regions, their scores, and if asked for their number in each image.

    The `anchors` [H, W, A, 4] with the best `scores` [N, A, H, W] are moved by `bbox_deltas` times
    `variances`, and clipped to `img_size` (height, width). Those with sides of `min_size`, and of
    at least 1, go through `nms`. An image that is left with none gets a box of zeros. A count or
    threshold of 0 switches its step off.
    """
    boxes, chances, counts = suppression.proposals(
        *map(as_floats, (scores, bbox_deltas, img_size, anchors, variances)),
        counts=(int(pre_nms_top_n) or -1, int(post_nms_top_n) or -1),
        smallest=max(float(min_size), 1),
        threshold=float(nms_thresh) if nms_thresh > 0 else math.inf,
        offset=int(bool(pixel_offset)),
        eta=float(eta) if nms_thresh > 0 else 1,
    )
    return boxes, chances, counts if return_rois_num else None
