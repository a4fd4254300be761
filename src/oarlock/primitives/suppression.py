"""Choosing among overlapping boxes, each (left, top, right, bottom).

`offset` is 1 where the coordinates number pixels, the last included, and otherwise 0.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape

_BLOCK = 64  # boxes that are held against all others at once
_INT32 = np.dtype(np.int32)
_LARGEST_LOG_GROWTH = math.log(1000 / 16)

# Of boxes with descending scores: the positions that stay, and their new scores.
Rule = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def check_shape(name: str, shape: Shape, expected: Shape) -> None:
    """None stands for any size."""
    expected = tuple(sizes.unknown() if size is None else size for size in expected)
    if sizes.shapes_differ(shape, expected):
        raise ValueError(f"{name} must have shape {list(expected)}, got {list(shape)}")


def _span(low: np.ndarray, high: np.ndarray, offset: int) -> np.ndarray:
    return np.where(high >= low, high - low + offset, 0) if offset else np.fmax(high - low, 0)


def overlaps(first: np.ndarray, second: np.ndarray, offset: int) -> np.ndarray:
    """Intersection over union, for each pair. It is 0 where there is no area."""
    a, b = first.T[..., None], np.ascontiguousarray(second.T)
    wide, tall = (
        _span(np.maximum(a[k], b[k]), np.minimum(a[k + 2], b[k + 2]), offset) for k in (0, 1)
    )
    own, other = (_span(c[0], c[2], offset) * _span(c[1], c[3], offset) for c in (a, b))
    shared = wide * tall
    return np.fmax(shared / (own + other - shared), 0)


def best(scores: np.ndarray, count: int = -1) -> np.ndarray:
    """The positions of the `count` highest scores, or of all if it is negative. Ties keep order."""
    if 0 < count < len(scores):
        bound = -np.partition(-scores, count - 1)[count - 1]
        contenders = np.flatnonzero(~(scores < bound))
        return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
    return np.argsort(-scores, kind="stable")[: None if count < 0 else count]


def greedy(
    boxes: np.ndarray, threshold: float, offset: int = 0, eta: float = 1, count: int = -1
) -> np.ndarray:
    """The first `count` boxes that overlap no earlier chosen one by more than `threshold`.

    While that is above 0.5, each choice multiplies it by `eta`.
    """
    chosen: list[int] = []
    left, worst = np.arange(len(boxes)), np.zeros(len(boxes), boxes.dtype)
    while len(left) and not 0 <= count <= len(chosen):
        block, left, own, worst = left[:_BLOCK], left[_BLOCK:], worst[:_BLOCK], worst[_BLOCK:]
        among, first = overlaps(boxes[block], boxes[block], offset), len(chosen)
        for place, position in enumerate(block):
            if own[place] <= threshold or not chosen:
                chosen.append(position)
                own = np.maximum(own, among[place])
                threshold *= eta if eta < 1 and threshold > 0.5 else 1
        new = overlaps(boxes[chosen[first:]], boxes[left], offset).max(0, initial=0)
        worst = np.maximum(worst, new)
        left, worst = left[worst <= threshold], worst[worst <= threshold]
    return np.array(chosen[: None if count < 0 else count], np.int64)


def _survivors_kernel(
    boxes: np.ndarray,
    scores: np.ndarray,
    groups: np.ndarray,
    threshold: float,
    wanted: tuple[int, ...] | None,
    count: int,
) -> np.ndarray:
    order, stays = best(scores), np.zeros(len(boxes), bool)
    for group in np.unique(groups) if wanted is None else wanted:
        members = order[groups[order] == group]
        stays[members[greedy(boxes[members], threshold, count=count)]] = True
    return order[stays[order]][: None if count < 0 else count]


def _survivors_type(boxes: Any, scores: Any, groups: Any, **_: Any) -> tuple[Shape, np.dtype]:
    check_shape("boxes", boxes.shape, (None, 4))
    check_shape("scores", scores.shape, boxes.shape[:1])
    check_shape("category_idxs", groups.shape, boxes.shape[:1])
    return (None,), np.dtype(np.int64)


survivors = Primitive("survivors", _survivors_kernel, _survivors_type, widen=True)
"""The best `count` positions that `greedy` chooses within each `wanted` group, or each of all."""


def detections(
    boxes: np.ndarray,
    scores: np.ndarray,
    rule: Rule,
    background: int,
    least: float,
    before: int,
    after: int,
) -> list[np.ndarray]:
    """Rows of (class, score, box), how many each image has, and their boxes' flat positions.

    `rule` thins out the best `before` boxes of each class that score above `least`, and an image
    keeps the best `after` of what remains.
    """
    rows, counts, places = [np.empty((0, 6))], [], [np.empty(0)]
    for image, (own, table) in enumerate(zip(boxes, scores)):
        found = [np.empty((0, 3))]
        for label, column in enumerate(table):
            passed = np.flatnonzero(column > least)
            if label != background and len(passed):
                passed = passed[best(column[passed], before)]
                stay, new = rule(own[passed], column[passed])
                found.append(np.column_stack([np.full(len(stay), label), new, passed[stay]]))
        merged = np.concatenate(found)
        merged = merged[best(merged[:, 1], after)]
        rows.append(np.hstack([merged[:, :2], own[merged[:, 2].astype(int)]]))
        counts.append(len(merged))
        places.append(merged[:, 2] + image * len(own))
    return [np.concatenate(rows), np.array(counts), np.concatenate(places)[:, None]]


def detections_type(boxes: Any, scores: Any, **_: Any) -> list[tuple[Shape, np.dtype]]:
    check_shape("bboxes", boxes.shape, (None, None, 4))
    check_shape("scores", scores.shape, (boxes.shape[0], None, boxes.shape[1]))
    return [((None, 6), boxes.dtype), (boxes.shape[:1], _INT32), ((None, 1), _INT32)]


def _decayed(
    boxes: np.ndarray, scores: np.ndarray, sigma: float | None, offset: int, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Matrix NMS, from Wang et al., "SOLOv2: Dynamic and Fast Instance Segmentation" (2020)."""
    worst, scores = np.zeros_like(scores), scores.copy()
    for start in range(0, len(boxes), _BLOCK):
        block = slice(start, end := start + _BLOCK)
        shared = np.tril(overlaps(boxes[block], boxes[:end], offset), start - 1)
        worst[block] = shared.max(1)
        if sigma is None:
            decays = (1 - shared) / (1 - worst[:end])
        else:
            decays = np.exp((worst[:end] ** 2 - shared**2) * sigma)
        scores[block] *= np.fmin.reduce(decays, 1, initial=1)
    return np.flatnonzero(scores > least), scores[scores > least]


def _matrix_kernel(
    boxes: np.ndarray, scores: np.ndarray, sigma: Any, offset: int, final: float, **limits: Any
) -> list[np.ndarray]:
    rule = functools.partial(_decayed, sigma=sigma, offset=offset, least=final)
    return detections(boxes, scores, rule, **limits)


decayed_detections = Primitive("decayed_detections", _matrix_kernel, detections_type, widen=True)
"""`detections` whose scores, lowered by overlaps with better boxes, stay above `final`."""


def _moved(anchors: np.ndarray, steps: np.ndarray, limits: np.ndarray, offset: int) -> np.ndarray:
    extents = anchors[:, 2:] - anchors[:, :2] + offset
    middles = anchors[:, :2] + extents / 2 + steps[:, :2] * extents
    halves = np.exp(np.minimum(steps[:, 2:], _LARGEST_LOG_GROWTH)) * extents / 2
    corners = np.hstack([middles - halves, middles + halves - offset])
    return np.maximum(np.minimum(corners, np.tile(limits, 2) - offset), 0)


def _proposals_kernel(
    scores: np.ndarray,
    deltas: np.ndarray,
    limits: np.ndarray,
    anchors: np.ndarray,
    variances: np.ndarray,
    counts: tuple[int, int],
    smallest: float,
    threshold: float,
    offset: int,
    eta: float,
) -> list[np.ndarray]:
    anchors, variances = anchors.reshape(-1, 4), variances.reshape(-1, 4)
    found = []
    for own, moves, limit in zip(scores, deltas, limits.astype(deltas.dtype)):
        own = own.transpose(1, 2, 0).ravel()
        top = best(own, counts[0])
        steps = moves.transpose(1, 2, 0).reshape(-1, 4)[top] * variances[top]
        boxes = _moved(anchors[top], steps, limit[::-1], offset)
        large = (boxes[:, 2:] - boxes[:, :2] + offset >= smallest).all(1)
        rows = np.column_stack([boxes, own[top]])[large]
        rows = rows[greedy(rows[:, :4], threshold, offset, eta, counts[1])]
        found.append(rows if len(rows) else np.zeros((1, 5)))
    rows = np.concatenate([np.empty((0, 5)), *found])
    return [rows[:, :4].copy(), rows[:, 4:].copy(), np.array(list(map(len, found)))]


def _proposals_type(
    scores: Any, deltas: Any, limits: Any, anchors: Any, variances: Any, **_: Any
) -> list[tuple[Shape, np.dtype]]:
    check_shape("scores", scores.shape, (None,) * 4)
    batch, kinds, height, width = scores.shape
    check_shape("bbox_deltas", deltas.shape, (batch, kinds * 4, height, width))
    check_shape("img_size", limits.shape, (batch, 2))
    for name, table in (("anchors", anchors), ("variances", variances)):
        if sizes.differ(math.prod(table.shape), count := kinds * height * width * 4):
            raise ValueError(f"{name} must hold {count} numbers, got shape {list(table.shape)}")
    return [((None, 4), deltas.dtype), ((None, 1), scores.dtype), ((batch,), _INT32)]


proposals = Primitive("proposals", _proposals_kernel, _proposals_type, widen=True)
"""The best anchors of each image, moved, clipped and thinned out; their scores; their number."""
