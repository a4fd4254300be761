"""Powers, exponentials and trigonometric functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.maps import Binary, Unary, cast, copy, floating, widened


def from_scipy(name: str) -> Callable[..., np.ndarray]:
    """A function of scipy.special, which is slow to import, and so is loaded on first use."""

    def kernel(*arrays: Any) -> np.ndarray:
        from scipy import special

        return getattr(special, name)(*arrays)

    return kernel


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
log2 = Unary("log2", np.log2, lambda g, x: g / (x * math.log(2)), scalar="log2")
log10 = Unary("log10", np.log10, lambda g, x: g / (x * math.log(10)), scalar="log10")
sqrt = Unary("sqrt", np.sqrt, lambda g, out: g * 0.5 / out, scalar="sqrt")
sigmoid = Unary("sigmoid", _sigmoid, lambda g, out: g * out * (1 - out), scalar=_sigmoid_scalar)
erf = Unary(
    "erf",
    from_scipy("erf"),
    lambda g, x: g * exp(-x * x) * (2 / math.sqrt(math.pi)),
    kinds="f",
    scalar="erf",
)

sin = Unary("sin", np.sin, lambda g, x: g * cos(x), scalar="sin")
cos: Unary = Unary("cos", np.cos, lambda g, x: -g * sin(x), scalar="cos")
tan = Unary("tan", np.tan, lambda g, out: g * (1 + out * out), scalar="tan")
asin = Unary("asin", np.arcsin, lambda g, x: g / sqrt((1 - x) * (1 + x)), scalar="asin")
acos = Unary("acos", np.arccos, lambda g, x: -g / sqrt((1 - x) * (1 + x)), scalar="acos")
atan = Unary("atan", np.arctan, lambda g, x: g / (1 + x * x), scalar="atan")
sinh = Unary("sinh", np.sinh, lambda g, x: g * cosh(x), scalar="sinh")
cosh: Unary = Unary("cosh", np.cosh, lambda g, x: g * sinh(x), scalar="cosh")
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
asinh = Unary(
    "asinh",
    np.arcsinh,
    lambda g, x: g / (sqrt(x * x + 1) if x.dtype.is_complex else hypot(x, 1)),
    scalar="asinh",
)
acosh = Unary("acosh", np.arccosh, lambda g, x: g / (sqrt(x - 1) * sqrt(x + 1)), scalar="acosh")
atanh = Unary("atanh", np.arctanh, lambda g, x: g / ((1 - x) * (1 + x)), scalar="atanh")


def _over_radius(x: Tensor, radius: Tensor) -> Tensor:
    """0 at the origin."""
    return x / where(radius == 0, 1, radius)


def _over_squared_radius(side: Tensor, other: Tensor) -> Tensor:
    radius = hypot(side, other)
    return _over_radius(_over_radius(side, radius), radius)


hypot: Binary = Binary(
    "hypot",
    np.hypot,
    lambda g, x, out: g * _over_radius(x, out),
    lambda g, y, out: g * _over_radius(y, out),
    kinds="f",
    scalar="hypot",
)
atan2 = Binary(
    "atan2",
    np.arctan2,
    lambda g, x, y: g * _over_squared_radius(y, x),
    lambda g, x, y: -g * _over_squared_radius(x, y),
    kinds="f",
    scalar="atan2",
)


def _logaddexp_scalar(x: Any, y: Any) -> Any:
    gap = x.call("eq", y).select(0, x.call("sub", y)).call("abs")
    return x.call("max", y).call("add", gap.call("neg").call("exp").call("log1p"))


def _lead(x: Tensor, y: Tensor) -> Tensor:
    """x - y, and 0 for equal infinities."""
    return where((x == y) & (absolute(x) == math.inf), 0, x - y)


logaddexp = Binary(
    "logaddexp",
    np.logaddexp,
    lambda g, x, y: g * sigmoid(_lead(x, y)),
    lambda g, x, y: g * sigmoid(_lead(y, x)),
    kinds="f",
    scalar=_logaddexp_scalar,
)


def _ldexp(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    part, whole = np.modf(np.clip(y, -4096, 4096))
    return np.ldexp(x * np.exp2(part), whole.astype(np.int32))


ldexp: Binary = Binary(
    "ldexp",
    _ldexp,
    lambda g, y: ldexp(g, y),
    lambda g, out: g * out * math.log(2),
    kinds="f",
    scalar="ldexp",
)


def _base_rule(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    flat = (y == 0) & (x == 0) if y.dtype.kind in "fc" else y == 0
    return g * y * _power(x, where(flat, 1, y) - 1)


def _exponent_rule(g: Tensor, x: Tensor, out: Tensor) -> Tensor:
    return floating(g * out) * log(where(x == 0, 1, x))


def _power_scalar(x: Any, y: Any) -> Any:
    if x.dtype.kind == "f":
        return x.call("power", y)
    return x.call("integer_power", y.call("ge", 0).require(y))


_power = Binary("pow", np.power, _base_rule, _exponent_rule, kinds="uifc", scalar=_power_scalar)


def _fixed_power(exponent: float, scalar: Callable[[Any], Any]) -> Unary:
    def kernel(x: np.ndarray) -> np.ndarray:
        # NumPy may take a square root, which differs from C's pow at -0 and -inf.
        return np.power(np.where(x == -np.inf, np.inf, x + 0) if exponent % 1 else x, exponent)

    def rule(g: Tensor, x: Tensor) -> Tensor:
        return g * exponent * power(x, exponent - 1)

    return Unary(f"pow[{exponent}]", kernel, rule, kinds="f", scalar=scalar)


def _root(x: Any) -> Any:
    return x.call("eq", -math.inf).select(math.inf, x.call("sqrt").call("abs"))


def _over(x: Any, numerator: Any = 1) -> Any:
    return x._operand(numerator).call("div", x)


def _squared(x: Any) -> Any:
    return x.call("mul", x)


_FIXED_POWERS = {
    exponent: _fixed_power(exponent, scalar)
    for exponent, scalar in {
        4: lambda x: _squared(_squared(x)),
        1.5: lambda x: _root(x).call("mul", x.call("abs")),
        0.5: _root,
        -0.5: lambda x: _over(_root(x)),
        -1: _over,
        -1.5: lambda x: _over(x.call("abs"), _over(_root(x))),
        -2: lambda x: _over(x, _over(x)),
        -3: lambda x: _over(x, _over(x, _over(x))),
    }.items()
}


def power(x: Any, y: Any) -> Tensor:
    """`x ** y`. The common constant exponents become products, quotients and roots."""
    if isinstance(y, (int, float)) and type(y) is not bool and x.dtype.kind != "b":
        base = floating(x) if isinstance(y, float) else x
        if y in (1, 2, 3):
            return copy(base) if y == 1 else base * base if y == 2 else _cube(base)
        if y in _FIXED_POWERS and base.dtype.kind == "f":
            return _FIXED_POWERS[y](base)
    return _power(x, y)


@fused
def _cube(x: Tensor) -> Tensor:
    wide = widened(x)
    return cast(wide * wide * wide, x.dtype)
