"""Exponentials, logarithms, powers and hyperbolic functions, within 4 ULP over the whole range.

The float32 coefficients of `exp` are a minimax fit; the others are Taylor's series.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from oarlock.cpu.builder import Value
from oarlock.cpu.vector_floats import (
    DIGITS,
    Pair,
    at_least,
    at_most,
    exact_product,
    exact_sum,
    in_double,
    like,
    nearest,
    polynomial,
    power_of_two,
    split_exponent,
)


class _Format(NamedTuple):
    ln2: tuple[float, float]  # a part short enough to multiply exactly, and the rest
    exp_range: tuple[float, float]  # outside it, exp is 0 or infinite
    exp_series: Sequence[float]  # (exp(r) - 1 - r) / r**2 for |r| <= ln(2) / 2
    log_terms: int
    sinh_terms: int


_EXP_SERIES = [1 / math.factorial(n) for n in range(2, 14)]
_ATANH_SERIES = [2 / n for n in range(3, 27, 2)]  # (2 atanh(s) / s - 2) / s**2 in s**2
_FORMATS = {
    "float": _Format(
        (0.693359375, math.log(2) - 0.693359375),
        (-105, 89),
        (0.499999982, 0.166665435, 0.0416672006, 0.0083665387, 0.00138825082),
        4,
        4,
    ),
    "double": _Format(
        (0.6931471803691238, 1.9082149292705877e-10), (-746, 710), _EXP_SERIES, 10, 8
    ),
}
_LN2 = math.log(2)
_LOG10_E = (0.4342944819032518, 1.098319650216765e-17)  # in twice the precision


def split_exp(x: Value) -> tuple[Value, Value]:
    """(n, q) such that exp(x) = 2**n * (1 + q)."""
    form = _FORMATS[x.element]
    whole, n = nearest(x, 1 / _LN2)
    r = whole.mul_add(-form.ln2[1], whole.mul_add(-form.ln2[0], x))
    return n, (r * r).mul_add(polynomial(r, form.exp_series), r)


def _joined(n: Value, q: Value) -> Value:
    """2**n * (1 + q). Two factors reach the subnormals and infinity."""
    half = n >> 1
    first = power_of_two(half, q.element)
    return q.mul_add(first, first) * power_of_two(n - half, q.element)


def exp(x: Value) -> Value:
    low, high = _FORMATS[x.element].exp_range
    return _joined(*split_exp(at_least(at_most(x, high), low)))


def expm1(x: Value) -> Value:
    n, q = split_exp(at_least(at_most(x, _FORMATS[x.element].exp_range[1]), -40))
    half = power_of_two(n - 1, x.element)
    return n.eq(0).select(q, q.mul_add(half, half - 0.5) * 2).call("copysign", x)


def _half_exp(size: Value) -> Value:
    n, q = split_exp(at_most(size, _FORMATS[size.element].exp_range[1] + 1))
    return _joined(n - 1, q)


def cosh(x: Value) -> Value:
    half = _half_exp(abs(x))
    return half + like(x, 0.25) / half


def sinh(x: Value) -> Value:
    size, z = abs(x), x * x
    series = [1 / math.factorial(2 * k + 3) for k in range(_FORMATS[x.element].sinh_terms)]
    near, half = (size * z).mul_add(polynomial(z, series), size), _half_exp(size)
    return (size < 1).select(near, half - like(x, 0.25) / half).call("copysign", x)


def tanh(x: Value) -> Value:
    n, q = split_exp(at_most(abs(x), 20) * 2)
    scale = power_of_two(n, x.element)
    grown = q.mul_add(scale, scale - 1)
    return (grown / (grown + 2)).call("copysign", x)


def _split_log(x: Value) -> tuple[Value, Value]:
    """(n, f) such that x = 2**n * (1 + f), with f small."""
    n, significand = split_exponent(x, math.sqrt(0.5))
    return n, significand - 1


def _log_series(f: Value, terms: int) -> tuple[Value, Value]:
    """(s, t) such that log(1 + f) = 2 atanh(s) = f + s * t."""
    s = f / (f + 2)
    z = s * s
    return s, z * polynomial(z, _ATANH_SERIES[:terms]) - f


def _with_log_limits(x: Value, result: Value) -> Value:
    special = x.eq(0).select(-math.inf, (x < 0).select(math.nan, x))
    return ((x > 0) & (x < math.inf)).select(result, special)


def log(x: Value) -> Value:
    form, (n, f) = _FORMATS[x.element], _split_log(x)
    s, t = _log_series(f, form.log_terms)
    return _with_log_limits(x, n.mul_add(form.ln2[0], f + s.mul_add(t, n * form.ln2[1])))


def log2(x: Value) -> Value:
    n, f = _split_log(x)
    s, t = _log_series(f, _FORMATS[x.element].log_terms)
    return _with_log_limits(x, s.mul_add(t, f).mul_add(1 / _LN2, n))


def log10(x: Value) -> Value:
    """Exact at the powers of ten."""
    if x.element == "double":
        head, tail = _log_pair(x)
        result, error = exact_product(head, like(x, _LOG10_E[0]))
        rest = head.mul_add(_LOG10_E[1], tail.mul_add(_LOG10_E[0], error))
        return _with_log_limits(x, result + rest)
    n, f = _split_log(x)
    s, t = _log_series(f, _FORMATS["float"].log_terms)
    short = round(math.log10(2) * 2**12) / 2**12
    rest = s.mul_add(t, f).mul_add(_LOG10_E[0], n * (math.log10(2) - short))
    return _with_log_limits(x, n.mul_add(short, rest))


def log1p(x: Value) -> Value:
    u = x + 1
    result = log(u)
    corrected = ((u > 0) & (u < math.inf)).select(result + (x - (u - 1)) / u, result)
    return u.eq(1).select(x, corrected)


def _log1p_or_doubled(size: Value, argument: Value) -> Value:
    """log1p(argument), which for a huge `size` is log(2 * size), though it may have overflowed."""
    huge = size > 2.0 ** (DIGITS[size.element] + 2)
    result = log1p(huge.select(size, argument))
    return huge.select(result + _LN2, result)


def asinh(x: Value) -> Value:
    size, z = abs(x), x * x
    return _log1p_or_doubled(size, size + z / ((z + 1).call("sqrt") + 1)).call("copysign", x)


def acosh(x: Value) -> Value:
    t = (x < 1).select(math.nan, x - 1)
    return _log1p_or_doubled(x, t + t.mul_add(t, t + t).call("sqrt"))


def atanh(x: Value) -> Value:
    size = abs(x)
    return (log1p((size + size) / (1 - size)) * 0.5).call("copysign", x)


def _log_pair(x: Value) -> Pair:
    """The logarithm of a positive, finite float64 to about 65 bits."""
    (n, f), ln2 = _split_log(x), _FORMATS["double"].ln2
    divisor, divisor_tail = exact_sum(like(f, 2), f)
    s = f / divisor
    back, back_tail = exact_product(s, divisor)
    s_tail = s.mul_add(-divisor_tail, f - back - back_tail) / divisor
    z, z_tail = exact_product(s, s)
    cube, cube_tail = exact_product(z, s)
    cubic, cubic_tail = exact_product(cube, like(f, 2 / 3))
    cubic_tail = cube.mul_add(2.0**-53 / 3, z_tail.mul_add(s, cube_tail).mul_add(2 / 3, cubic_tail))
    rest = (cube * z).mul_add(polynomial(z, _ATANH_SERIES[1:]), cubic_tail)
    rest = s_tail.mul_add(polynomial(z, (2, 2, 2)), rest)
    near, near_tail = exact_sum(s + s, cubic)
    head, tail = exact_sum(n * ln2[0], near)
    return exact_sum(head, n.mul_add(ln2[1], tail + near_tail + rest))


def _float_power(size: Value, y: Value) -> Value:
    """In float64, to 32 bits."""
    n, f = _split_log(size)
    n, f = in_double(_with_log_limits(size, n)), in_double(f)
    s, t = _log_series(f, 5)
    exponent = at_least(at_most(s.mul_add(t, f).mul_add(1 / _LN2, n) * in_double(y), 200), -200)
    whole, k = nearest(exponent, 1)
    near = polynomial(exponent - whole, [_LN2**i / math.factorial(i) for i in range(9)])
    return (near * power_of_two(k, "double")).convert("fptrunc", "float")


def _double_power(size: Value, y: Value) -> Value:
    form, (head, tail) = _FORMATS["double"], _log_pair(size)
    exponent, error = exact_product(_with_log_limits(size, head), y)
    limited = at_least(at_most(exponent, form.exp_range[1]), form.exp_range[0])
    error = limited.eq(exponent).select(tail.mul_add(y, error), 0)
    whole, n = nearest(limited, 1 / _LN2)
    r, r_tail = exact_sum(whole.mul_add(-form.ln2[0], limited), whole.mul_add(-form.ln2[1], error))
    return _joined(n, r + (r * r).mul_add(polynomial(r, _EXP_SERIES), r_tail.mul_add(r, r_tail)))


def power(x: Value, y: Value) -> Value:
    """C's pow. A result that the format can hold is exact."""
    size, half = abs(x), y * 0.5
    result = (_float_power if x.element == "float" else _double_power)(size, y)
    result = (size.eq(1) | y.eq(0)).select(1, result)
    whole = y.call("floor").eq(y)
    result = (whole & half.call("floor").ne(half)).select(result.call("copysign", x), result)
    undefined = ~whole & (x < 0) & (x > -math.inf)
    return undefined.select(math.nan, result)
