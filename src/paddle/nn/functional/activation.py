"""Activation functions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, maps, reductions, views, writes
from oarlock.primitives.arithmetic import where
from paddle._arguments import DTypeLike, as_axes, as_dtype
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats

_Axes = tuple[int, ...]


def _formula(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A function of one float tensor and constants, fused, and rounded once for half types."""

    @fused
    @functools.wraps(function)
    def rounded(x: Tensor, *constants: Any) -> Tensor:
        return maps.cast(function(maps.widened(x), *constants), x.dtype)

    return lambda x, *constants: rounded(as_floats(x), *constants)


def _clamped(x: Tensor, top: float) -> Tensor:
    """`x` within [0, top], with no gradient at the ends."""
    return where(x <= 0, 0, where(x >= top, top, x))


def _gated(x: Tensor, gate: Callable[[Tensor], Tensor], limit: float) -> Tensor:
    """x * gate(x), for a gate that is 0 from -limit down and 1 from limit up.

    The gate never sees what lies beyond, so infinities give no NaN, forward or backward.
    """
    inside = where(arithmetic.absolute(x) >= limit, 0, x)
    return where(x >= limit, x, inside * gate(inside))


@operator(method=False)
def relu(x: Tensor, name: str | None = None) -> Tensor:
    """max(x, 0)."""
    return arithmetic.relu(x)


@_formula
def _relu6(x: Tensor) -> Tensor:
    return _clamped(x, 6)


@operator(method=False)
def relu6(x: Tensor, name: str | None = None) -> Tensor:
    """min(max(x, 0), 6)."""
    return _relu6(x)


@_formula
def _leaky_relu(x: Tensor, slope: float) -> Tensor:
    return where(x < 0, x * slope if slope else 0, x)


@operator(method=False)
def leaky_relu(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    """`x`, times `negative_slope` where it is negative."""
    return _leaky_relu(x, float(negative_slope))


@_formula
def _elu(x: Tensor, alpha: float) -> Tensor:
    positive = x > 0
    return where(positive, x, elementary.expm1(where(positive, 0, x)) * alpha)


@operator(method=False)
def elu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """`x` where it is positive, and alpha * (exp(x) - 1) elsewhere."""
    return _elu(x, float(alpha))


def _normal_cdf(x: Tensor) -> Tensor:
    return elementary.erf(x * math.sqrt(0.5)) * 0.5 + 0.5


def _approximate_cdf(x: Tensor) -> Tensor:
    scale = 2 * math.sqrt(2 / math.pi)  # (1 + tanh(z)) / 2 is sigmoid(2 z), which does not cancel
    return elementary.sigmoid(x * (x * x * (0.044715 * scale) + scale))


@_formula
def _gelu(x: Tensor, approximate: bool) -> Tensor:
    return _gated(x, _approximate_cdf if approximate else _normal_cdf, 40)


@operator(method=False)
def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    """`x` times the normal distribution function; with True or "tanh", its tanh approximation."""
    if approximate not in (False, True, "none", "tanh"):
        raise ValueError(f"approximate must be a bool, 'none' or 'tanh', got {approximate!r}")
    return _gelu(x, approximate in (True, "tanh"))


@_formula
def _silu(x: Tensor) -> Tensor:
    return _gated(x, elementary.sigmoid, 750)


@operator(method=False)
def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    """x * sigmoid(x)."""
    if not inplace:
        return _silu(x)
    writes.update(x, _silu)
    return x


@operator(method=False)
def swish(x: Tensor, name: str | None = None) -> Tensor:
    """The same as `silu`."""
    return _silu(x)


@_formula
def _softplus(x: Tensor, beta: float, threshold: float) -> Tensor:
    z = x * beta
    negative = z < 0
    smooth = where(negative, 0, z) + elementary.log1p(elementary.exp(where(negative, z, -z)))
    return where(z > threshold, x, smooth * (1 / beta))


@operator(method=False)
def softplus(x: Tensor, beta: float = 1, threshold: float = 20, name: str | None = None) -> Tensor:
    """log(1 + exp(beta * x)) / beta, or just `x` where beta * x exceeds `threshold`."""
    if beta == 0:
        raise ValueError("beta must not be 0")
    return _softplus(x, float(beta), float(threshold))


@_formula
def _hardswish(x: Tensor) -> Tensor:
    return _gated(x, lambda inside: (inside + 3) * (1 / 6), 3)


@operator(method=False)
def hardswish(x: Tensor, name: str | None = None) -> Tensor:
    """x * relu6(x + 3) / 6."""
    return _hardswish(x)


@_formula
def _hardsigmoid(x: Tensor, slope: float, offset: float) -> Tensor:
    return _clamped(x * slope + offset, 1)


@operator(method=False)
def hardsigmoid(
    x: Tensor, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None
) -> Tensor:
    """slope * x + offset, held within [0, 1]."""
    return _hardsigmoid(x, float(slope), float(offset))


def _shifted(x: Tensor, axes: _Axes) -> Tensor:
    """`x` less its maximum, so that no exponential overflows."""
    if any(x._shape[axis] == 0 for axis in axes):
        return x
    return x - views.stop_gradient(reductions.reduce_max(x, axes, True))


def _log_probabilities(x: Tensor, axes: _Axes) -> Tensor:
    shifted = _shifted(x, axes)
    return shifted - elementary.log(reductions.reduce_sum(elementary.exp(shifted), axes, True))


_log_softmax = _formula(_log_probabilities)


@_formula
def _softmax(x: Tensor, axes: _Axes) -> Tensor:
    powers = elementary.exp(_shifted(x, axes))
    return powers * (1 / reductions.reduce_sum(powers, axes, True))


@operator(method=False)
def softmax(
    x: Tensor,
    axis: int = -1,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """exp(x), scaled to sum to 1 along `axis`. With `dtype`, `x` is cast first."""
    return _softmax(maps.cast(x, as_dtype(dtype, x.dtype)), as_axes([axis], x.ndim))


@operator(method=False)
def log_softmax(
    x: Tensor, axis: int = -1, dtype: DTypeLike = None, name: str | None = None
) -> Tensor:
    """The logarithm of `softmax`, accurate also where that would round to 0."""
    return _log_softmax(maps.cast(x, as_dtype(dtype, x.dtype)), as_axes([axis], x.ndim))


__all__ = [
    "elu",
    "gelu",
    "hardsigmoid",
    "hardswish",
    "leaky_relu",
    "log_softmax",
    "relu",
    "relu6",
    "silu",
    "softmax",
    "softplus",
    "swish",
]
