"""Trigonometric functions and their inverses, within 4 ULP over the whole range.

The tables are minimax or Chebyshev fits, lowest power first.
"""

from __future__ import annotations

import math

from oarlock.cpu.builder import BITS, Value
from oarlock.cpu.vector_floats import by_lane, except_where, in_double, like, nearest, polynomial

# (sin(r) / r - 1) / r**2 in r**2, for |r| <= pi / 2
_SINE = {
    "float": (-0.166666595, 0.00833306537, -0.000198095348, 2.60562169e-06),
    "double": [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 11)],
}
# (cos(r) - 1) / r**2 in r**2, for |r| <= pi / 4
_COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(1, 9)]
# (atan(t) / t - 1) / t**2 in t**2, for |t| <= 1
_ATAN32 = (
    *(-0.333333317, 0.199997393, -0.142785687, 0.110337641, -0.0865688043),
    *(0.0625016944, -0.035871539, 0.0135077714, -0.00238699732),
)
_ATAN64 = (
    *(-0.3333333333333333, 0.1999999999999753, -0.14285714285384132),
    *(0.11111111093490827, -0.09090908590891934, 0.07692298971033217),
    *(-0.06666564699289104, 0.05881506877793656, -0.052579733342841106),
    *(0.04737749579527779, -0.04260356632601652, 0.03749486812535247),
    *(-0.031277189066996385, 0.023696731580048622, -0.015535152475414177),
    *(0.008368931178450162, -0.0034958859739163094, 0.0010496035084968515),
    *(-0.00019996189377901382, 1.806195461861215e-05),
)
# (asin(t) / t - 1) / t**2 in t**2, for |t| <= 1 / 2
_ASIN32 = (*(0.166666724, 0.0749885507, 0.0450013801, 0.0265545422, 0.0380850236),)
_ASIN64 = (
    *(0.16666666666666669, 0.07499999999998433, 0.04464285714635543),
    *(0.030381944138531247, 0.02237217294214989, 0.017352392720869973),
    *(0.013971212973552933, 0.011479177415184906, 0.01032281435018578),
    *(0.005457506718640358, 0.01740087944269402, -0.014851887071247204),
    0.028757851367421566,
)
_PI_HEAD = round(math.pi * 2**26) / 2**26
_PI_LACK = 1.2246467991473532e-16  # pi - math.pi
_PI_LACK_HEAD = round(_PI_LACK * 2**80) / 2**80
# Their sum is pi, and all but the last are short enough to multiply exactly.
_PI_PARTS = {
    "float": (_PI_HEAD, math.pi - _PI_HEAD + _PI_LACK),
    "double": (
        *(_PI_HEAD, math.pi - _PI_HEAD, _PI_LACK_HEAD),
        _PI_LACK - _PI_LACK_HEAD - 2.9947698097183397e-33,
    ),
}
_HUGE_ANGLE = 2.0**24


def _less_half_turns(x: Value, count: Value) -> Value:
    """x - count * pi, computed in float64."""
    rest = in_double(x)
    for part in _PI_PARTS[x.element]:
        rest = count.mul_add(-part, rest)
    return rest.convert("fptrunc", x.element)


def near_sine(r: Value) -> Value:
    """For |r| <= pi / 2."""
    z = r * r
    return (r * z).mul_add(polynomial(z, _SINE[r.element]), r)


def _unless_huge(x: Value, value: Value, name: str) -> Value:
    """A huge angle goes to the C library."""
    return except_where(abs(x) > _HUGE_ANGLE, value, lambda: by_lane(name, x))


def _wave(x: Value, phase: float) -> Value:
    whole, n = nearest(in_double(x), 1 / math.pi, phase)
    bits = near_sine(_less_half_turns(x, whole - phase)).bits()
    sign = n.convert("trunc", bits.element) << (BITS[bits.element] - 1)
    return (bits ^ sign).convert("bitcast", x.element)


def sin(x: Value) -> Value:
    return _unless_huge(x, x.eq(0).select(x, _wave(x, 0)), "sin")


def cos(x: Value) -> Value:
    return _unless_huge(x, _wave(x, 0.5), "cos")


def tan(x: Value) -> Value:
    whole, n = nearest(in_double(x), 2 / math.pi)
    r = _less_half_turns(x, whole * 0.5)
    cosine = polynomial(r * r, [1, *_COSINE[: 5 if x.element == "float" else None]])
    sine, odd = near_sine(r), (n.convert("trunc", f"i{BITS[x.element]}") & 1).ne(0)
    value = odd.select(-cosine, sine) / odd.select(sine, cosine)
    return _unless_huge(x, x.eq(0).select(x, value), "tan")


def _first_quadrant(height: Value, width: Value) -> Value:
    """The angle of a point without negative coordinates, unless both are 0 or infinite."""
    steep = height > width
    t = steep.select(width, height) / steep.select(height, width)
    z = t * t
    angle = (t * z).mul_add(polynomial(z, _ATAN32 if t.element == "float" else _ATAN64), t)
    return steep.select(math.pi / 2 - angle, angle)


def atan(x: Value) -> Value:
    return _first_quadrant(abs(x), like(x, 1)).call("copysign", x)


def atan2(y: Value, x: Value) -> Value:
    height, width = abs(y), abs(x)
    diagonal = height.eq(0).select(height, math.pi / 4)
    angle = height.eq(width).select(diagonal, _first_quadrant(height, width))
    return (x.bits() < 0).select(math.pi - angle, angle).call("copysign", y)


def _split_asin(x: Value) -> tuple[Value, Value]:
    """Whether |x| > 1/2, and then acos(|x|) / 2; or else asin(|x|)."""
    size = abs(x)
    far = size > 0.5
    z = far.select(size.mul_add(-0.5, 0.5), x * x)
    t = far.select(z.call("sqrt"), size)
    return far, (t * z).mul_add(polynomial(z, _ASIN32 if x.element == "float" else _ASIN64), t)


def asin(x: Value) -> Value:
    far, angle = _split_asin(x)
    return far.select(angle.mul_add(-2, math.pi / 2), angle).call("copysign", x)


def acos(x: Value) -> Value:
    far, angle = _split_asin(x)
    outer = (x < 0).select(angle.mul_add(-2, math.pi), angle + angle)
    return far.select(outer, math.pi / 2 - angle.call("copysign", x))
