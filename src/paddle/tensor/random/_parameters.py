"""What the samplers share."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import RangeError
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    maps,
    writes,
)
from paddle._arguments import as_operand


def inexact(dtype: DType) -> DType:
    if dtype.kind not in "fc":
        raise TypeError(f"needs a float or complex dtype, got {dtype.label}")
    return dtype


def parameter(value: Any, shape: sizes.Shape, dtype: DType) -> Tensor:
    """A distribution's number or tensor, which must broadcast to the shape that is drawn."""
    value = as_operand(value, dtype)
    if sizes.shapes_differ(sizes.broadcast(shape, value._shape), shape):
        raise ValueError(f"shape {list(value._shape)} does not broadcast to {list(shape)}")
    return value


def refill(x: Tensor, values: Tensor) -> Tensor:
    writes.write(x, values, consume=True)
    return x


def _check_probabilities(p: np.ndarray) -> np.ndarray:
    if not (valid := (p >= 0) & (p <= 1)).all():
        raise RangeError(f"a probability must lie in [0, 1], got {p[~valid][0]}")
    return p.copy()


probabilities = maps.Unary(
    "probabilities",
    _check_probabilities,
    kinds="f",
    scalar=lambda p: p.call("ge", 0).call("and", p.call("le", 1)).require(p),
)
"""A copy, whose values are checked whenever a graph runs."""
