"""The p-norm that norms and distances share."""

from __future__ import annotations

import math
import numbers
from typing import Any

from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, reductions, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.reductions import Axes


def as_order(p: Any) -> float:
    if not isinstance(p, numbers.Real) or math.isnan(p):
        raise ValueError(f"p must be a number for a vector norm, got {p!r}")
    return float(p)


def _one_if_empty(size: int) -> int:
    return int(size == 0)


def extreme(x: Tensor, axes: Axes, largest: bool) -> Tensor:
    """The maximum or minimum with the axes kept, and 0 for no elements."""
    for axis in axes:
        if (missing := sizes.deferred(_one_if_empty, x._shape[axis])) != 0:
            shape = (*x._shape[:axis], missing, *x._shape[axis + 1 :])
            x = views.concat([x, creation.full(shape, 0, x.dtype)], axis)
    return (reductions.reduce_max if largest else reductions.reduce_min)(x, axes, True)


def p_norm(x: Tensor, p: float, axes: Axes) -> Tensor:
    """With the axes kept."""
    if p == 2:
        squares = arithmetic.real(x * maps.conj(x)) if x.dtype.is_complex else x * x
        total = reductions.reduce_sum(squares, axes, True)
        return where(total == 0, 0, elementary.sqrt(where(total == 0, 1, total)))
    size = arithmetic.absolute(x)
    if p in (0, 1):
        return reductions.reduce_sum(size if p else where(size == 0, size, 1), axes, True)
    if math.isinf(p):
        return extreme(size, axes, p > 0)
    scale = extreme(views.stop_gradient(size), axes, p > 0)  # keeps the powers in range
    zero = scale == 0
    scale = where(zero | (scale == math.inf), 1, scale)
    ratio = size / scale
    skipped = zero | (ratio == 0)
    total = reductions.reduce_sum(where(skipped, 0, where(skipped, 1, ratio) ** p), axes, True)
    return where(zero, 0, where(zero, 1, total) ** (1 / p) * scale)
