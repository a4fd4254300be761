"""The check of a covariance's weights, which in a graph happens when it runs."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.primitive import Primitive
from oarlock.primitives.linalg.matrices import Type


def _kernel(x: np.ndarray, count: int, label: str, whole: bool) -> np.ndarray:
    if (x < 0).any():
        raise ValueError(f"{label} must not be negative, got {x.min()}")
    if whole and (fractions := x[x != np.rint(x)]).size:
        raise ValueError(f"{label} must be whole numbers, got {fractions[0]}")
    if x.size and not x.any():
        raise ValueError(f"{label} must not all be zero")
    return x.copy()


def _type(x: Any, count: Any, label: str, whole: bool) -> Type:
    if x.dtype.kind == "c" or sizes.shapes_differ(x.shape, (count,)):
        raise ValueError(f"{label} must be {count} real numbers, got {x.dtype}{list(x.shape)}")
    return (count,), x.dtype


checked_weights = Primitive("checked_weights", _kernel, _type, grads=[lambda g: g], widen=True)
"""A vector of `count` weights, which errors call `label`. With `whole` they are counts."""
