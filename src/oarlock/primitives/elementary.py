"""Powers, exponentials and trigonometric functions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from oarlock.primitives.maps import Binary, Unary, copy, floating


def _erf(x: np.ndarray) -> np.ndarray:
    from scipy import special  # slow to import

    return special.erf(x)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    negative = x.real < 0
    small = np.exp(np.where(negative, x, -x))
    return np.where(negative, small, 1) / (1 + small)


def _sigmoid_scalar(x: Any) -> Any:
    small = x.call("abs").call("neg").call("exp")
    return x.call("lt", 0).select(small, 1).call("div", small.call("add", 1))


exp = Unary("exp", np.exp, lambda g, out: g * out, scalar="exp")
expm1 = Unary("expm1", np.expm1, lambda g, x: g * exp(x), scalar="expm1")
log = Unary("log", np.log, lambda g, x: g / x, scalar="log")
log1p = Unary("log1p", np.log1p, lambda g, x: g / (1 + x), scalar="log1p")
log2 = Unary("log2", np.log2, lambda g, x: g / (x * math.log(2)))
log10 = Unary("log10", np.log10, lambda g, x: g / (x * math.log(10)))
sqrt = Unary("sqrt", np.sqrt, lambda g, out: g * 0.5 / out, scalar="sqrt")
sigmoid = Unary("sigmoid", _sigmoid, lambda g, out: g * out * (1 - out), scalar=_sigmoid_scalar)
erf = Unary(
    "erf", _erf, lambda g, x: g * exp(-x * x) * (2 / math.sqrt(math.pi)), kinds="f", scalar="erf"
)

sin = Unary("sin", np.sin, lambda g, x: g * cos(x), scalar="sin")
cos: Unary = Unary("cos", np.cos, lambda g, x: -g * sin(x), scalar="cos")
tan = Unary("tan", np.tan, lambda g, out: g * (1 + out * out))
asin = Unary("asin", np.arcsin, lambda g, x: g / sqrt((1 - x) * (1 + x)))
acos = Unary("acos", np.arccos, lambda g, x: -g / sqrt((1 - x) * (1 + x)))
atan = Unary("atan", np.arctan, lambda g, x: g / (1 + x * x))
sinh = Unary("sinh", np.sinh, lambda g, x: g * cosh(x))
cosh: Unary = Unary("cosh", np.cosh, lambda g, x: g * sinh(x))
tanh = Unary("tanh", np.tanh, lambda g, out: _tanh_slope(g, out), scalar="tanh")
# One primitive, since networks that solve differential equations differentiate it again and again.
_tanh_slope: Binary = Binary(
    "tanh_slope",
    lambda g, out: g * (1 - out * out),
    lambda g, y: _tanh_slope(g, y),
    lambda g, x, y: g * x * y * -2,
    scalar=lambda g, out: g.call("mul", out.call("mul", out).call("neg").call("add", 1)),
)
tanh.plain = dict.fromkeys(filter(None, tanh.grads), _tanh_slope.kernel)
asinh = Unary("asinh", np.arcsinh, lambda g, x: g / sqrt(x * x + 1))
acosh = Unary("acosh", np.arccosh, lambda g, x: g / (sqrt(x - 1) * sqrt(x + 1)))
atanh = Unary("atanh", np.arctanh, lambda g, x: g / ((1 - x) * (1 + x)))


def _squared_radius(x: Tensor, y: Tensor) -> Tensor:
    square = x * x + y * y
    return where(square == 0, 1, square)


atan2 = Binary(
    "atan2",
    np.arctan2,
    lambda g, x, y: g * y / _squared_radius(x, y),
    lambda g, x, y: -g * x / _squared_radius(x, y),
    kinds="f",
)


def _base_rule(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    flat = (y == 0) & (x == 0) if y.dtype.kind in "fc" else y == 0
    return g * y * _power(x, where(flat, 1, y) - 1)


def _exponent_rule(g: Tensor, x: Tensor, out: Tensor) -> Tensor:
    return floating(g * out) * log(where(x == 0, 1, x))


_power = Binary("pow", np.power, _base_rule, _exponent_rule, kinds="uifc")


def power(x: Any, y: Any) -> Tensor:
    """`x ** y`. The common constant exponents become products, which fuse."""
    if type(y) in (int, float) and y in (1, 2, 3) and x.dtype.kind != "b":
        base = floating(x) if type(y) is float else x
        if y == 1:
            return copy(base)
        return base * base if y == 2 else base * base * base
    return _power(x, y)
