"""Activations that are curves."""

from __future__ import annotations

import math

from oarlock.core.errors import DivisionByZeroError
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    elementary,
    maps,
    writes,
)
from oarlock.primitives.arithmetic import where
from paddle._operator import export, inplace, operator
from paddle.nn.functional.activation._formulas import (
    SATURATED,
    activation,
    formula,
    gated,
    self_gated,
)

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


@formula
def _elu(x: Tensor, alpha: float, rate: float = 1, slope: float = 1) -> Tensor:
    positive = x > 0
    return where(positive, x * slope, elementary.expm1(where(positive, 0, x) * rate) * alpha)


@operator(method=False)
def elu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """`x` where it is positive, and alpha * (exp(x) - 1) elsewhere."""
    return _elu(x, float(alpha))


@activation
def celu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """`x` where it is positive, and alpha * (exp(x / alpha) - 1) elsewhere."""
    if alpha == 0:
        raise DivisionByZeroError("alpha must not be 0")
    return _elu(x, float(alpha), 1 / float(alpha))


@activation
def selu(
    x: Tensor, scale: float = SELU_SCALE, alpha: float = SELU_ALPHA, name: str | None = None
) -> Tensor:
    """scale * elu(x, alpha). The defaults keep a mean of 0 and a variance of 1."""
    if not (scale > 1 and alpha >= 0):
        raise ValueError(f"needs scale > 1 and alpha >= 0, got {scale} and {alpha}")
    return _elu(x, float(scale * alpha), 1, float(scale))


def _normal_cdf(x: Tensor) -> Tensor:
    return elementary.erf(x * math.sqrt(0.5)) * 0.5 + 0.5


def _approximate_cdf(x: Tensor) -> Tensor:
    scale = 2 * math.sqrt(2 / math.pi)  # (1 + tanh(z)) / 2 is sigmoid(2 z), which does not cancel
    return elementary.sigmoid(x * (x * x * (0.044715 * scale) + scale))


@formula
def _gelu(x: Tensor, approximate: bool) -> Tensor:
    return gated(x, _approximate_cdf if approximate else _normal_cdf, 40)


@operator(method=False)
def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    """`x` times the normal distribution function; with True or "tanh", its tanh approximation."""
    if approximate not in (False, True, "none", "tanh"):
        raise ValueError(f"approximate must be a bool, 'none' or 'tanh', got {approximate!r}")
    return _gelu(x, approximate in (True, "tanh"))


_real_silu = formula(self_gated)


def _silu(x: Tensor) -> Tensor:
    return x / (1 + elementary.exp(-x)) if x.dtype.is_complex else _real_silu(x)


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


def _tanh_of_softplus(x: Tensor) -> Tensor:
    power = elementary.exp(where(x > 20, 20, x))  # from there on, the result rounds to 1
    rise = power * (power + 2)
    return where(x < 0, rise / (rise + 2), 1 - 2 / (rise + 2))  # so that no derivative cancels


@formula
def _mish(x: Tensor) -> Tensor:
    return gated(x, _tanh_of_softplus, SATURATED)


@activation
def mish(x: Tensor, name: str | None = None) -> Tensor:
    """x * tanh(softplus(x))."""
    return _mish(x)


@formula
def _real_softplus(x: Tensor, beta: float, threshold: float) -> Tensor:
    z = x * beta
    negative = z < 0
    smooth = where(negative, 0, z) + elementary.log1p(elementary.exp(where(negative, z, -z)))
    return where(z > threshold, x, smooth * (1 / beta))


def _softplus(x: Tensor, beta: float, threshold: float) -> Tensor:
    if not x.dtype.is_complex:
        return _real_softplus(x, beta, threshold)
    straight = arithmetic.real(x) * beta > threshold
    return where(
        straight, x, elementary.log(1 + elementary.exp(where(straight, 0, x) * beta)) / beta
    )


@operator(method=False)
def softplus(x: Tensor, beta: float = 1, threshold: float = 20, name: str | None = None) -> Tensor:
    """log(1 + exp(beta * x)) / beta, or just `x` where beta * x exceeds `threshold`."""
    if beta == 0:
        raise ValueError("beta must not be 0")
    return _softplus(x, float(beta), float(threshold))


@activation
def log_sigmoid(x: Tensor, name: str | None = None) -> Tensor:
    """The logarithm of `sigmoid`, accurate also where that would round to 0 or 1."""
    return _softplus(x, -1.0, math.inf)


@formula
def _softsign(x: Tensor) -> Tensor:
    size = arithmetic.absolute(x)
    far = size > 1  # there, 1 - 1 / (1 + size) has the better derivative, and suits infinity
    near, rest = where(far, 0, x), 1 / (1 + size)
    return where(far, where(x < 0, rest - 1, 1 - rest), near * rest)


@activation
def softsign(x: Tensor, name: str | None = None) -> Tensor:
    """x / (1 + |x|)."""
    if x.dtype.is_complex:
        return x / maps.cast(1 + arithmetic.absolute(x), x.dtype)
    return _softsign(x)


@formula
def _tanhshrink(x: Tensor) -> Tensor:
    return x - elementary.tanh(x)


@activation
def tanhshrink(x: Tensor, name: str | None = None) -> Tensor:
    """x - tanh(x)."""
    return _tanhshrink(x)


logsigmoid = log_sigmoid
elu_ = inplace(elu, method=False)

export(globals())
