"""Elementary functions as polynomials without branches, within 4 ULP over the whole range.

The float32 coefficients are minimax fits, lowest power first; float64 uses Taylor's series.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from oarlock.cpu.builder import Value, Variable


class _Format(NamedTuple):
    digits: int  # stored bits of the significand
    bias: int
    ln2: tuple[float, float]  # a part short enough to multiply exactly, and the rest
    exp_range: tuple[float, float]  # outside it, exp is 0 or infinite
    exp_series: Sequence[float]  # (exp(r) - 1 - r) / r**2 for |r| <= ln(2) / 2
    log_terms: int


_FORMATS = {
    "float": _Format(
        23,
        127,
        (0.693359375, math.log(2) - 0.693359375),
        (-105, 89),
        (0.499999982, 0.166665435, 0.0416672006, 0.0083665387, 0.00138825082),
        4,
    ),
    "double": _Format(
        52,
        1023,
        (0.6931471803691238, 1.9082149292705877e-10),
        (-746, 710),
        [1 / math.factorial(n) for n in range(2, 14)],
        10,
    ),
}
# erf(x) / x - 1 in x**2, for |x| <= 1
_ERF_NEAR = (
    *(0.128379166, -0.376126258, 0.112835851, -0.0268538117),
    *(0.0051883272, -0.000801018937, 7.8538473e-05),
)
# log(erfc(x)) in x - 1, for 1 <= x <= 4
_ERF_FAR = (
    *(-1.84960552, -2.63896682, -0.843118335, -0.0415006966),
    *(0.00989090735, -0.00182617554, 0.000185577479),
)
# (sin(r) / r - 1) / r**2 in r**2, for |r| <= pi / 2
_SINE = (-0.166666595, 0.00833306537, -0.000198095348, 2.60562169e-06)
_PI_HEAD = round(math.pi * 2**26) / 2**26
_PI_TAIL = (math.pi - _PI_HEAD) + math.sin(math.pi)  # the sine is what math.pi itself lacks
_HUGE_ANGLE = 2.0**24


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    result = x.mul_add(coefficients[-1], coefficients[-2])
    for coefficient in reversed(coefficients[:-2]):
        result = result.mul_add(x, coefficient)
    return result


def _at_most(x: Value, limit: float) -> Value:
    """NaN stays NaN, here and in `_at_least`."""
    return (x > limit).select(limit, x)


def _at_least(x: Value, limit: float) -> Value:
    return (x < limit).select(limit, x)


def _nearest(x: Value, factor: float, offset: float = 0) -> tuple[Value, Value]:
    """The integer nearest to `x * factor + offset`, as a float and as an integer."""
    shifter = x.builder.constant(x.element, 1.5 * 2 ** _FORMATS[x.element].digits)
    shifted = x.mul_add(factor, offset) + shifter if offset else x.mul_add(factor, shifter)
    return shifted - shifter, shifted.bits() - shifter.bits()


def _power_of_two(exponent: Value, element: str) -> Value:
    form = _FORMATS[element]
    return ((exponent + form.bias) << form.digits).convert("bitcast", element)


def _split_exp(x: Value) -> tuple[Value, Value]:
    """(n, q) such that exp(x) = 2**n * (1 + q)."""
    form = _FORMATS[x.element]
    whole, n = _nearest(x, 1 / math.log(2))
    r = whole.mul_add(-form.ln2[1], whole.mul_add(-form.ln2[0], x))
    return n, (r * r).mul_add(_polynomial(r, form.exp_series), r)


def exp(x: Value) -> Value:
    low, high = _FORMATS[x.element].exp_range
    n, q = _split_exp(_at_least(_at_most(x, high), low))
    half = n >> 1  # two factors reach the subnormals and infinity
    first = _power_of_two(half, x.element)
    return q.mul_add(first, first) * _power_of_two(n - half, x.element)


def expm1(x: Value) -> Value:
    n, q = _split_exp(_at_least(_at_most(x, _FORMATS[x.element].exp_range[1]), -40))
    half = _power_of_two(n - 1, x.element)
    return n.eq(0).select(q, q.mul_add(half, half - 0.5) * 2).call("copysign", x)


def tanh(x: Value) -> Value:
    n, q = _split_exp(_at_most(abs(x), 20) * 2)
    scale = _power_of_two(n, x.element)
    grown = q.mul_add(scale, scale - 1)
    return (grown / (grown + 2)).call("copysign", x)


def log(x: Value) -> Value:
    form, builder = _FORMATS[x.element], x.builder
    subnormal = x < 2.0 ** (1 - form.bias)
    bits = subnormal.select(x * 2.0**form.digits, x).bits()
    exponent = (bits - builder.constant(x.element, math.sqrt(0.5)).bits()) >> form.digits
    f = (bits - (exponent << form.digits)).convert("bitcast", x.element) - 1
    exponent = subnormal.select(exponent - form.digits, exponent).convert("trunc", "i32")
    n = exponent.convert("sitofp", x.element)
    s = f / (f + 2)  # log(1 + f) = 2 atanh(s)
    z = s * s
    rest = z * _polynomial(z, [2 / (2 * k + 3) for k in range(form.log_terms)])
    result = n.mul_add(form.ln2[0], f + s.mul_add(rest - f, n * form.ln2[1]))
    special = x.eq(0).select(-math.inf, (x < 0).select(math.nan, x))
    return ((x > 0) & (x < math.inf)).select(result, special)


def log1p(x: Value) -> Value:
    u = x + 1
    result = log(u)
    corrected = ((u > 0) & (u < math.inf)).select(result + (x - (u - 1)) / u, result)
    return u.eq(1).select(x, corrected)


def erf(x: Value) -> Value:
    size = _at_most(abs(x), 4)
    near = size.mul_add(_polynomial(size * size, _ERF_NEAR), size)
    n, q = _split_exp(_polynomial(size - 1, _ERF_FAR))
    scale = _power_of_two(n, x.element)
    return (size > 1).select(1 - q.mul_add(scale, scale), near).call("copysign", x)


def _wave(x: Value, name: str) -> Value:
    """The angle is reduced in float64. A huge one goes to the C library."""
    wide, phase = x.convert("fpext", "double"), 0.5 * (name == "cos")
    whole, n = _nearest(wide, 1 / math.pi, phase)
    turns = whole - phase
    r = turns.mul_add(-_PI_TAIL, turns.mul_add(-_PI_HEAD, wide)).convert("fptrunc", "float")
    z = r * r
    value = (r * z).mul_add(_polynomial(z, _SINE), r)
    value = (value.bits() ^ (n.convert("trunc", "i32") << 31)).convert("bitcast", "float")
    result = Variable(x.eq(0).select(x, value) if name == "sin" else value)
    huge = abs(x) > _HUGE_ANGLE
    with x.builder.when(huge.any()):
        result.set(huge.select(_by_lane(x, f"{name}f"), result.get()))
    return result.get()


def _by_lane(x: Value, function: str) -> Value:
    builder, count = x.builder, x.lanes or 1
    lanes = builder.allocate(x.element, count)
    lanes.store(x)
    with builder.loop(0, builder.constant("i64", count)) as index:
        lane = lanes.at(x.element, index)
        lane.store(builder.call(function, x.element, 0, lane.load(x.element)))
    return lanes.load(x.element, x.lanes)


def sin(x: Value) -> Value:
    return _wave(x, "sin")


def cos(x: Value) -> Value:
    return _wave(x, "cos")
