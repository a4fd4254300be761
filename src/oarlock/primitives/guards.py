"""Primitives whose value is their operand: they check it, or change its gradient."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oarlock.core import errors
from oarlock.core.tensor import Tensor
from oarlock.primitives.maps import Map, cast


def guard(message: str) -> Callable[[Tensor, Tensor], Tensor]:
    """A function of `valid` and `x` that gives `x`, and raises ValueError where it is not valid.

    The check is made whenever the result is computed, so also when a graph runs.
    """

    def kernel(valid: np.ndarray, x: np.ndarray) -> np.ndarray:
        valid, x = np.broadcast_arrays(valid, x)
        if not valid.all():
            raise errors.RangeError(f"{message}, got {x[~valid][0]}")
        return x.copy()

    return Map("guard", kernel, None, lambda g: g, kinds="uif", scalar=lambda ok, x: ok.require(x))


_scale_gradient = Map(
    "scale_gradient",
    lambda factor, x: np.broadcast_arrays(factor, x)[1].copy(),
    None,
    lambda g, x: g * x,
    kinds="f",
    scalar=lambda factor, x: x,
)


def scale_gradient(x: Tensor, factor: Tensor) -> Tensor:
    """`x`, through which `factor` times the gradient flows back."""
    return _scale_gradient(cast(factor, x.dtype), x)
