"""What the activations are made with."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, maps
from oarlock.primitives.arithmetic import where
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats

SATURATED = 750  # from here on, exp(-x) is 0 in float64

activation = operator(method=False, static_kinds="fc")


def formula(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A function of one float tensor and constants, fused, and rounded once for half types."""

    @fused
    @functools.wraps(function)
    def rounded(x: Tensor, *constants: Any) -> Tensor:
        return maps.cast(function(maps.widened(x), *constants), x.dtype)

    return lambda x, *constants: rounded(as_floats(x), *constants)


def gated(x: Tensor, gate: Callable[[Tensor], Tensor], limit: float) -> Tensor:
    """x * gate(x), for a gate that is 0 from -limit down and 1 from limit up.

    The gate never sees what lies beyond, so infinities give no NaN, forward or backward.
    """
    inside = where(arithmetic.absolute(x) >= limit, 0, x)
    return where(x >= limit, x, inside * gate(inside))


def self_gated(x: Tensor) -> Tensor:
    return gated(x, elementary.sigmoid, SATURATED)
