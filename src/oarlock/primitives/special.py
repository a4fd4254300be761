"""Special functions: the gamma family, modified Bessel functions, erfinv, logit and sinc."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import absolute, sign, where
from oarlock.primitives.elementary import cos, exp, from_scipy, log
from oarlock.primitives.maps import Map, Unary, cast

Kernel = Callable[..., np.ndarray]
_gammaln, _psi, _zeta, _gamma = map(from_scipy, ("gammaln", "psi", "zeta", "gamma"))


def _real(name: str, kernel: Kernel, rule: Callable[..., Tensor]) -> Unary:
    """One that has an instruction of its name."""
    return Unary(name, kernel, rule, kinds="f", scalar=name)


def _near_zero(
    x: Tensor, radius: float, series: Sequence[float], elsewhere: Callable[[Tensor], Tensor]
) -> Tensor:
    """A series in x**2 within `radius` of 0, where the formula `elsewhere` would cancel."""
    near = absolute(x) < radius
    small = where(near, x, 0)
    total: Any = series[-1]
    for coefficient in reversed(series[:-1]):
        total = small * small * total + coefficient
    return where(near, total, elsewhere(where(near, 1, x)))


erfinv = _real(
    "erfinv", from_scipy("erfinv"), lambda g, out: g * exp(out * out) * (math.sqrt(math.pi) / 2)
)
logit = Unary(
    "logit",
    lambda x: np.log(x / (1 - x)),
    lambda g, x: g / where((x < 0) | (x > 1), math.nan, x * (1 - x)),
    kinds="f",
    scalar=lambda x: x.call("div", x.call("neg").call("add", 1)).call("log"),
)


def _sinc_scalar(x: Any) -> Any:
    angle = x.call("mul", math.pi)
    return x.call("eq", 0).select(1, angle.call("sin").call("div", angle))


def _sinc_rule(g: Tensor, x: Tensor) -> Tensor:
    series = [2 * k * (-(math.pi**2)) ** k / math.factorial(2 * k + 1) for k in range(1, 9)]
    return g * x * _near_zero(x, 0.2, series, lambda x: (cos(x * math.pi) - sinc(x)) / x / x)


sinc: Unary = Unary("sinc", np.sinc, _sinc_rule, scalar=_sinc_scalar)


def _bessel(order: int) -> Kernel:
    scaled = from_scipy(f"i{order}e")

    def kernel(x: np.ndarray) -> np.ndarray:
        root = np.exp(np.abs(x) / 2)  # the square may overflow where the result does not
        return np.where(np.isinf(x), x if order else np.abs(x), scaled(x) * root * root)

    return kernel


def _i1_over_x(x: Tensor, scaled: bool) -> Tensor:
    series = (1 / 2, 1 / 16, 1 / 384, 1 / 18432)
    if not scaled:
        return _near_zero(x, 0.04, series, lambda x: i1(x) / x)
    factor = exp(-absolute(where(absolute(x) < 0.04, x, 0)))
    return _near_zero(x, 0.04, series, lambda x: i1e(x) / x) * factor


i0: Unary = _real("i0", _bessel(0), lambda g, x: g * i1(x))
i1: Unary = _real("i1", _bessel(1), lambda g, x: g * (i0(x) - _i1_over_x(x, False)))
i0e: Unary = _real("i0e", from_scipy("i0e"), lambda g, x, out: g * (i1e(x) - sign(x) * out))
i1e: Unary = _real(
    "i1e", from_scipy("i1e"), lambda g, x, out: g * (i0e(x) - _i1_over_x(x, True) - sign(x) * out)
)


def _polygamma_kernel(x: np.ndarray, n: int) -> np.ndarray:
    if n == 0:
        return _psi(x)
    wide, s = x.astype(np.float64).reshape(-1), n + 1
    negative = wide < 0
    total = _zeta(s, np.where(negative, 1 - wide, wide))
    part = wide[negative] % 1  # by reflection, since the direct sum would take |x| terms
    total[negative] = _zeta(s, part) + (-1) ** s * (_zeta(s, 1 - part) - total[negative])
    total[wide == np.inf] = 0
    return ((-1) ** s * _gamma(s) * total).astype(x.dtype).reshape(x.shape)


lgamma = _real(
    "lgamma", lambda x: _gammaln(np.where(np.isinf(x), 0, x)), lambda g, x: g * digamma(x)
)
digamma: Unary = _real("digamma", _psi, lambda g, x: g * polygamma(x, 1))
_trigamma = _real("trigamma", lambda x: _polygamma_kernel(x, 1), lambda g, x: g * polygamma(x, 2))
_polygamma = Map("polygamma", _polygamma_kernel, lambda g, x, n: g * polygamma(x, n + 1), kinds="f")


def polygamma(x: Tensor, n: int) -> Tensor:
    """Derivative `n` of digamma, for a float tensor."""
    return (digamma, _trigamma)[n](x) if n < 2 else _polygamma(x, n=n)


def _exp_derivative(slopes: Sequence[Any]) -> Any:
    """Derivative n of exp(f), over exp(f), given the first n derivatives of f."""
    found: list[Any] = [1]
    for n in range(len(slopes)):
        found.append(sum(math.comb(n, k) * slopes[k] * found[n - k] for k in range(n + 1)))
    return found[-1]


def _density(a: Tensor, x: Tensor, order: int) -> Tensor:
    """Derivative `order` in `a` of the gamma distribution's density. Its terms cancel, so it is
    computed in float64."""
    dtype, a, x = x.dtype, cast(a, dtypes.float64), cast(x, dtypes.float64)
    vanishes = (x == math.inf) | ((x == 0) & (a > 1))
    x = where(vanishes, 1, x)
    log_x = log(where((x == 0) & (a == 1), 1, x))
    slopes = [-polygamma(a, k) if k else log_x - digamma(a) for k in range(order)]
    value = exp((a - 1) * log_x - x - lgamma(a)) * _exp_derivative(slopes)
    return cast(where(vanishes, 0, value), dtype)


def _shape_derivative(a: np.ndarray, x: np.ndarray, order: int) -> np.ndarray:
    """Derivative `order` of gammainc in `a`: that of the density, integrated over the tail that
    leads away from the mode, by a double-exponential rule in log(t)."""
    dtype, a, x, step = x.dtype, a.astype(np.float64), x.astype(np.float64), 1 / 16
    left = x < np.maximum(a, 1)
    scale = 1 / np.where(left & (a < 1), a, np.abs(a - x) + np.sqrt(x))
    psi, *higher = (_polygamma_kernel(a, k) for k in range(max(order, 1)))
    log_x, log_gamma, total = np.log(x), _gammaln(a), np.zeros(())
    for node in np.arange(-3.75, 4.25, step):
        distance = scale * math.exp(node - math.exp(-node))
        u = log_x + np.where(left, -distance, np.log1p(distance))
        weight = distance * (1 + math.exp(-node)) / np.where(left, 1, -1 - distance)
        factor = _exp_derivative([u - psi, *(-slope for slope in higher)])
        total = total + weight * np.exp(a * u - np.exp(u) - log_gamma) * factor
    at_zero = -from_scipy("exp1")(x) if order == 1 else np.nan
    result = np.where(a == 0, at_zero, total * step)
    return np.where((x == 0) | (x == np.inf), 0, result).astype(dtype)


def _incomplete_kernel(a: np.ndarray, x: np.ndarray, upper: bool, order: int) -> np.ndarray:
    if order:
        return _shape_derivative(a, x, order) * (-1 if upper else 1)
    for name, array in (("x", a), ("y", x)):
        if (array < 0).any():
            raise ValueError(f"{name} must not be negative, got {np.nanmin(array)}")
    return from_scipy("gammaincc" if upper else "gammainc")(a, x)


incomplete_gamma: Map = Map(
    "incomplete_gamma",
    _incomplete_kernel,
    lambda g, x, y, upper, order: g * incomplete_gamma(x, y, upper=upper, order=order + 1),
    lambda g, x, y, upper, order: (-g if upper else g) * _density(x, y, order),
    kinds="f",
)
"""The regularised lower or `upper` incomplete gamma function, or its derivative `order` in the
first operand."""
