"""A search for a step that meets the strong Wolfe conditions (Nocedal and Wright, section 3.5)."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from oarlock.core.tensor import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9
_MOST_TRIALS = 25


class Point(NamedTuple):
    """The loss and its derivatives after a step of some length along a line."""

    step: float
    loss: float
    slope: float
    gradient: Tensor


def _cubic_minimum(a: Point, b: Point, low: float, high: float) -> float:
    """Where in [low, high] the cubic through two points is least; the middle if that is unclear."""
    try:
        bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.step - b.step)
        root = math.copysign(math.sqrt(bend * bend - a.slope * b.slope), b.step - a.step)
        share = (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        share = math.nan
    best = b.step - (b.step - a.step) * share
    return (low + high) / 2 if math.isnan(best) else min(max(best, low), high)


def strong_wolfe(
    probe: Callable[[float], Point], start: Point, step: float, finest: float
) -> Point:
    """The first good point, or else the best. Steps that differ by less than `finest` are one."""

    def is_too_high(point: Point) -> bool:  # NaN is, too
        return not point.loss <= start.loss + _DECREASE * point.step * start.slope

    def is_flat(point: Point) -> bool:
        return abs(point.slope) <= -_CURVATURE * start.slope

    # Go further until a good point lies between the last two.
    last, point = start, probe(step)
    for trials in range(_MOST_TRIALS):
        if is_too_high(point) or (trials > 1 and point.loss >= last.loss):
            break
        if is_flat(point):
            return point
        if point.slope >= 0:
            break
        nearest = point.step + 0.01 * (point.step - last.step)
        last, point = point, probe(_cubic_minimum(last, point, nearest, 10 * point.step))
    else:
        return point if point.loss < start.loss else start

    # Narrow that interval.
    best, other = (point, last) if point.loss < last.loss else (last, point)
    was_near_end = False
    for _ in range(trials, _MOST_TRIALS):
        low, high = sorted((best.step, other.step))
        if high - low < finest:
            break
        step, margin = _cubic_minimum(best, other, low, high), 0.1 * (high - low)
        is_near_end = min(high - step, step - low) < margin
        if is_near_end and (was_near_end or not low < step < high):
            step, is_near_end = high - margin if high - step < step - low else low + margin, False
        point, was_near_end = probe(step), is_near_end
        if is_too_high(point) or point.loss >= best.loss:
            best, other = (point, best) if point.loss < best.loss else (best, point)
        elif is_flat(point):
            return point
        else:
            best, other = point, best if point.slope * (other.step - best.step) >= 0 else other
    return best
