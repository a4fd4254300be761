"""The error, gamma and Bessel functions, within 4 ULP; `trigamma` of a negative float64 within 8.

All but `erf` and `trigamma` are for float32 alone.
The tables are minimax or Chebyshev fits, lowest power first.
"""

from __future__ import annotations

import functools
import math

from oarlock.cpu.builder import Value
from oarlock.cpu.vector_floats import (
    at_most,
    except_where,
    in_double,
    like,
    polynomial,
    power_of_two,
)
from oarlock.cpu.vector_maths import exp, log, split_exp
from oarlock.cpu.vector_trigonometry import near_sine

# erf(x) / x - 1 in x**2, for |x| <= 1
_ERF_NEAR32 = (
    *(0.128379166, -0.376126258, 0.112835851, -0.0268538117),
    *(0.0051883272, -0.000801018937, 7.8538473e-05),
)
_ERF_NEAR64 = (
    *(0.12837916709551256, -0.37612638903183543, 0.11283791670945006),
    *(-0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692),
    *(0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06),
    *(-1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10),
)
# log(erfc(x)) in x - 1, for 1 <= x <= 4
_ERF_FAR32 = (
    *(-1.84960552, -2.63896682, -0.843118335, -0.0415006966),
    *(0.00989090735, -0.00182617554, 0.000185577479),
)
# erfc(x) * exp(x**2) in 1 / (x + 2) - 1 / 4, for 1 <= x <= 6
_ERF_FAR64 = (
    *(0.25539567631050575, 1.7087433896558315, 3.866531107879518),
    *(5.054629185014562, 0.9556204552940134, -7.165400829699659),
    *(-3.4698985393194697, 16.088716424201866, 2.8543682119405336),
    *(-45.70925559433623, 28.881063180413665, 115.96120381135542),
    *(-236.01403460406522, -122.14774219921223, 1051.4775993545124),
)
# erfinv(x) / x, with w = -log(1 - x**2): in w - 2.5 for w <= 5, and in sqrt(w) - 3 up to w = 16
_ERFINV_NEAR = (
    *(1.50140936, 0.246640279, -0.00417739288, -0.00125272639, 0.000218349386),
    *(-4.97241969e-06, -3.46398527e-06, 4.68131348e-07, 2.33359672e-08, -8.93192597e-09),
)
_ERFINV_FAR = (
    *(2.83297679, 1.00167507, 0.00944574382, -0.00763913903, 0.00568267852),
    *(-0.00358781577, 0.00149722251, -7.60479017e-05, -0.000319926673, 0.000129241755),
)
# With u = 1 / (x + 4), in 8 u - 1 for x >= 0: i0e(x) / sqrt(u), and i1e(x) / (x u sqrt(u))
_I0E = (
    *(0.5854898489, 0.3465040625, 0.3300077548, 0.357144622, 0.3408354917),
    *(0.1811714767, -0.06799702771, -0.1460054826, 0.02434143284, 0.1088549052),
    *(-0.036664555, -0.0777213031, 0.04812537489, 0.04379839123, -0.03875461957),
    *(-0.01589645297, 0.01748121204, 0.00267864496, -0.003393781173),
)
_I1E = (
    *(1.011167454, 1.2494206, 1.140378622, 0.7272012384, 0.1456814992),
    *(-0.2486064339, -0.1663702578, 0.1288066819, 0.1098215674, -0.1157940121),
    *(-0.05789221752, 0.1160125768, 0.01726951354, -0.09556895805, 0.002697834248),
    *(0.05569879765, -0.004461882664, -0.01986414021, 0.001179010464, 0.003222511547),
)
# B(2), B(4), ..., for Stirling's series, which is used from _SHIFT on
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
_SHIFT = 8


def _single(x: Value) -> Value:
    return x.convert("fptrunc", "float")


def erf(x: Value) -> Value:
    if x.element == "float":
        size = at_most(abs(x), 4)
        exponent, factor = polynomial(size - 1, _ERF_FAR32), None
    else:
        size = at_most(abs(x), 6)
        exponent, factor = -size * size, polynomial(like(x, 1) / (size + 2) - 0.25, _ERF_FAR64)
    near = size.mul_add(polynomial(size * size, _ERF_NEAR64 if factor else _ERF_NEAR32), size)
    n, q = split_exp(exponent)
    scale = power_of_two(n, x.element)
    scale = scale * factor if factor else scale
    return (size > 1).select(1 - q.mul_add(scale, scale), near).call("copysign", x)


def erfinv(x: Value) -> Value:
    w = -log((1 - x) * (1 + x))

    def far() -> Value:
        return w.eq(math.inf).select(w, polynomial(w.call("sqrt") - 3, _ERFINV_FAR))

    return x * except_where(w > 5, polynomial(w - 2.5, _ERFINV_NEAR), far)


def _rising(a: Value) -> list[Value]:
    """The product a (a + 1) ... (a + 7) and its first two derivatives; 1, 0, 0 for a large `a`."""
    pair, slope = a * (a + 7), a.mul_add(2, 7)  # the factors pair up to this plus 0, 6, 10 and 12
    first, second = polynomial(pair, (720, 504, 84, 4)), polynomial(pair, (504, 168, 12))
    product = pair * polynomial(pair, (720, 252, 28, 1))
    values = [product, first * slope, (slope * slope).mul_add(second, first + first)]
    return [(a < _SHIFT).select(value, other) for value, other in zip(values, (1, 0, 0))]


def _shifted(a: Value) -> tuple[Value, Value]:
    """An argument for Stirling's series, and its reciprocal."""
    z = (a < _SHIFT).select(a + _SHIFT, a)
    return z, like(z, 1) / z


def _sine_of_pi_times(x: Value) -> Value:
    """The sign is that of the tangent."""
    return near_sine((x - x.call("rint")) * math.pi)


def lgamma(x: Value) -> Value:
    wide = in_double(x)
    size = abs(wide)
    (z, u), product = _shifted(size), _rising(size)[0]
    divisor = except_where(
        x < 0, product, lambda: product / abs(size * _sine_of_pi_times(size) * (1 / math.pi))
    )
    series = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]
    rest = u.mul_add(polynomial(u * u, series), math.log(2 * math.pi) / 2)
    result = _single((z - 0.5).mul_add(log(z), -z) - log(divisor) + rest)
    result = (x.eq(1) | x.eq(2)).select(0, (x < 0).select(-result, result))
    return abs(x).eq(math.inf).select(math.inf, result)


def digamma(x: Value) -> Value:
    wide = in_double(x)
    a = (x < 0).select(1 - wide, wide)
    (z, u), (product, slope, _) = _shifted(a), _rising(a)
    series = polynomial(u * u, [b / (2 * k) for k, b in enumerate(_BERNOULLI, 1)])
    direct = log(z) - u * u.mul_add(series, 0.5) - slope / product

    def reflected() -> Value:
        sine = _sine_of_pi_times(wide)
        cosine = near_sine((0.5 - abs(wide - wide.call("rint"))) * math.pi)
        return sine.eq(0).select(math.nan, direct - cosine * math.pi / sine)

    return _single(except_where(x < 0, direct, reflected))


def trigamma(x: Value) -> Value:
    wide = in_double(x)
    a = (x < 0).select(1 - wide, wide)
    if x.element == "float":
        u, (product, slope, curve) = _shifted(a)[1], _rising(a)
        first = (slope * slope - curve * product) / (product * product)
    else:
        u, *others = (like(a, 1) / (a + k) for k in range(12, -1, -1))
        first = functools.reduce(lambda total, v: v.mul_add(v, total), others, like(a, 0))
    direct = u.mul_add(u.mul_add(u.mul_add(polynomial(u * u, _BERNOULLI), 0.5), 1), first)

    def reflected() -> Value:
        sine = _sine_of_pi_times(wide)
        return like(sine, math.pi**2) / (sine * sine) - direct

    return except_where(x < 0, direct, reflected).convert("fptrunc", x.element)


def _scaled_bessel(x: Value, order: int) -> Value:
    """In float64."""
    size = at_most(abs(in_double(x)), 1e200)
    u = like(size, 1) / (size + 4)
    value = polynomial(u.mul_add(8, -1), _I1E if order else _I0E) * u.call("sqrt")
    return (value * (size * u)).call("copysign", in_double(x)) if order else value


def i0e(x: Value) -> Value:
    return _single(_scaled_bessel(x, 0))


def i1e(x: Value) -> Value:
    return _single(_scaled_bessel(x, 1))


def i0(x: Value) -> Value:
    return _single(_scaled_bessel(x, 0) * exp(in_double(abs(x))))


def i1(x: Value) -> Value:
    return _single(_scaled_bessel(x, 1) * exp(in_double(abs(x))))
