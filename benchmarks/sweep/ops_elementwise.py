"""Elementwise maths and logic."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.sweep.table import Op

# Each gives a call of the named function on operands from its domain.
Form = Callable[[str], Callable[..., Any]]
_FORMS: list[tuple[Form, str]] = [
    (
        lambda name: lambda p, x: getattr(p, name)(x),
        "exp expm1 sin cos tan sinh cosh tanh atan asinh floor ceil trunc round abs square sign sgn"
        " neg negative sigmoid erf angle deg2rad rad2deg frac isnan isinf isfinite isposinf"
        " isneginf signbit nan_to_num frexp i0 sinc",
    ),
    (
        lambda name: lambda p, positive: getattr(p, name)(positive),
        "log log2 log10 log1p sqrt rsqrt reciprocal lgamma digamma",
    ),
    (lambda name: lambda p, share: getattr(p, name)(share), "asin acos atanh erfinv logit"),
    (
        lambda name: lambda p, x, y: getattr(p, name)(x, y),
        "add subtract multiply maximum minimum fmax fmin atan2 hypot logaddexp copysign nextafter"
        " heaviside not_equal less_equal greater_equal isclose",
    ),
    (
        lambda name: lambda p, x, positive: getattr(p, name)(x, positive),
        "divide true_divide floor_divide remainder",
    ),
    (
        lambda name: lambda p, index, small: getattr(p, name)(index, small),
        "gcd lcm bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift",
    ),
    (
        lambda name: lambda p, mask, mask2: getattr(p, name)(mask, mask2),
        "logical_and logical_or logical_xor",
    ),
]


def _scipy(name: str) -> Callable[..., Any]:
    def call(_: Any, positive: np.ndarray, positive2: np.ndarray) -> Any:
        from scipy import special

        return getattr(special, name)(positive, positive2)

    return call


OPS = [
    *(Op(name, form(name)) for form, names in _FORMS for name in names.split()),
    Op("acosh", lambda p, positive: p.acosh(positive + 1)),
    Op("conj", lambda p, z: p.conj(z), lambda p, z: p.conj_physical(z)),
    Op("isreal", lambda p, z: p.isreal(z)),
    Op("stanh", lambda p, x: p.stanh(x), torch=False),
    Op("scale", lambda p, x: p.scale(x, 2.0, 0.5), torch=False),
    Op("clip", lambda p, x: p.clip(x, -1.0, 1.0)),
    Op("round[decimals]", lambda p, x: p.round(x, decimals=2)),
    Op("add[alpha]", lambda p, x, y: p.add(x, y, alpha=0.5)),
    Op("add_n", lambda p, x, y, w: p.add_n([x, y, w]), torch=False),
    Op("divide[trunc]", lambda p, index, small: p.divide(index, small, rounding_mode="trunc")),
    Op("remainder[integer]", lambda p, index, small: p.remainder(index, small)),
    Op("pow", lambda p, positive, x: p.pow(positive, x)),
    Op("pow[constant]", lambda p, positive: p.pow(positive, 2.7)),
    Op("pow[root]", lambda p, positive: p.pow(positive, -0.5)),
    Op("pow[integer]", lambda p, small: p.pow(small, 5)),
    Op("ldexp", lambda p, x, small: p.ldexp(x, small)),
    Op("lerp", lambda p, x, y: p.lerp(x, y, 0.3)),
    Op("equal", lambda p, x, y: p.eq(x, y)),
    Op("less_than", lambda p, x, y: p.lt(x, y)),
    Op("greater_than", lambda p, x, y: p.gt(x, y)),
    Op("logical_not", lambda p, mask: p.logical_not(mask)),
    Op("bitwise_not", lambda p, index: p.bitwise_not(index)),
    Op("equal_all", lambda p, x: p.equal_all(x, x), lambda p, x: (x == x).all()),
    Op("allclose", lambda p, x: p.allclose(x, x), lambda p, x: p.tensor(p.allclose(x, x))),
    Op("i0e", lambda p, x: p.i0e(x), lambda p, x: p.special.i0e(x)),
    Op("i1", lambda p, x: p.i1(x), lambda p, x: p.special.i1(x)),
    Op("i1e", lambda p, x: p.i1e(x), lambda p, x: p.special.i1e(x)),
    Op("gammaln", lambda p, positive: p.gammaln(positive), lambda p, positive: p.lgamma(positive)),
    Op("polygamma", lambda p, positive: positive.polygamma(1)),
    Op("polygamma[2]", lambda p, positive: positive.polygamma(2)),
    Op(
        "multigammaln",
        lambda p, positive: p.multigammaln(positive + 1, 3),
        lambda p, positive: p.mvlgamma(positive + 1, 3),
    ),
    Op(
        "gammainc",
        lambda p, positive, positive2: p.gammainc(positive, positive2),
        lambda p, positive, positive2: p.igamma(positive, positive2),
        _scipy("gammainc"),
    ),
    Op(
        "gammaincc",
        lambda p, positive, positive2: p.gammaincc(positive, positive2),
        lambda p, positive, positive2: p.igammac(positive, positive2),
        _scipy("gammaincc"),
    ),
]
