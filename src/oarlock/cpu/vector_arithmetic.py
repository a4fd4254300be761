"""Arithmetic that processors have no vector instruction for, with NumPy's results."""

from __future__ import annotations

import math

from oarlock.cpu.builder import BITS, Value, Variable
from oarlock.cpu.vector_floats import (
    BIAS,
    DIGITS,
    at_least,
    at_most,
    by_lane,
    except_where,
    halves,
    in_double,
    like,
    nearest,
    power_of_two,
    split_exponent,
)
from oarlock.cpu.vector_maths import exp


def _fmod(x: Value, y: Value) -> Value:
    """Exact, with the sign of `x`. A huge quotient goes to the C library."""
    a, b = abs(in_double(x)), abs(in_double(y))
    count = (a / b).call("trunc")
    if x.element == "float":
        rest = count.mul_add(-b, a)
    else:
        head, tail = halves(b)
        rest = count.mul_add(-tail, count.mul_add(-head, a))
        rest = (rest < 0).select(rest + b, rest)
    rare = ~((count < 2.0**26) & (rest >= 0))
    usual = rest.convert("fptrunc", x.element).call("copysign", x)
    return except_where(rare, usual, lambda: by_lane("fmod", x, y))


def _opposed(rest: Value, y: Value) -> Value:
    return rest.ne(0) & ((rest < 0) ^ (y < 0))


def floor_remainder(x: Value, y: Value) -> Value:
    rest = _fmod(x, y)
    return _opposed(rest, y).select(rest + y, rest).call("copysign", y)


def floor_quotient(x: Value, y: Value) -> Value:
    rest = _fmod(x, y)
    near = (x - rest) / y
    near = _opposed(rest, y).select(near - 1, near)
    whole = near.call("floor")
    whole = (near - whole > 0.5).select(whole + 1, whole)
    sign = (x.bits() ^ y.bits()).convert("bitcast", x.element)
    return y.eq(0).select(x * math.inf, whole).call("copysign", sign)


def hypot(x: Value, y: Value) -> Value:
    x, y, reach = abs(x), abs(y), BIAS[x.element] // 2
    larger = (x > y).select(x, y)
    huge, tiny, step = larger > 2.0 ** (reach - 2), larger < 2.0 ** (16 - reach), 3 * reach // 2
    down, up = (huge.select(2.0**-n, tiny.select(2.0**n, like(x, 1))) for n in (step, -step))
    a, b = x * down, y * down
    result = a.mul_add(a, b * b).call("sqrt") * up
    return (x.eq(math.inf) | y.eq(math.inf)).select(math.inf, result)


def nextafter(x: Value, y: Value) -> Value:
    bits = x.bits()
    moved = ((x < y) ^ (x < 0)).select(bits + 1, bits - 1).convert("bitcast", x.element)
    least = like(x, 2.0 ** (1 - BIAS[x.element] - DIGITS[x.element])).call("copysign", y)
    return ((x < y) | (x > y)).select(x.eq(0).select(least, moved), x.eq(y).select(y, x + y))


def exponent(x: Value) -> Value:
    """That of C's frexp, as a float."""
    size = abs(x)
    return ((size > 0) & (size < math.inf)).select(split_exponent(size, 0.5)[0], 0)


def ldexp(x: Value, y: Value) -> Value:
    """x * 2**y. The largest factor comes last, so that a subnormal result is rounded once."""
    limit = BIAS[x.element] - 1
    y = at_least(at_most(y, 3 * limit), -3 * limit)
    whole = y.call("trunc")
    x = except_where(whole.ne(y), x, lambda: x * exp((y - whole) * math.log(2)))
    last = at_least(at_most(whole, limit), -limit)
    middle = at_least(at_most(whole - last, limit), -limit)
    for step in (whole - last - middle, middle, last):
        x = x * power_of_two(nearest(step, 1)[1], x.element)
    return x


def _in_range(count: Value) -> Value:
    return count.unsigned_less(BITS[count.element])


def shift_left(x: Value, count: Value) -> Value:
    return _in_range(count).select(x << count, 0)


def shift_in_zeros(x: Value, count: Value) -> Value:
    return _in_range(count).select(x.shift_in_zeros(count), 0)


def shift_in_signs(x: Value, count: Value) -> Value:
    return x >> _in_range(count).select(count, BITS[count.element] - 1)


def integer_power(x: Value, y: Value) -> Value:
    """By squaring. It wraps around, and takes `y` as unsigned."""
    result, base, rest = Variable(like(x, 1)), Variable(x), Variable(y)
    with x.builder.repeat(lambda: rest.get().ne(0).any()):
        result.set(result.get() * (rest.get() & 1).ne(0).select(base.get(), 1))
        base.set(base.get() * base.get())
        rest.set(rest.get().shift_in_zeros(1))
    return result.get()


def gcd(x: Value, y: Value) -> Value:
    """Euclid's algorithm, on unsigned integers."""
    first, second = Variable(x), Variable(y)
    with x.builder.repeat(lambda: second.get().ne(0).any()):
        a, b = first.get(), second.get()
        done = b.eq(0)
        first.set(done.select(a, b))
        second.set(done.select(0, _unsigned_remainder(a, done.select(1, b))))
    return first.get()


def _unsigned_remainder(a: Value, b: Value) -> Value:
    """Small numbers are divided as floats, for which there is a vector instruction."""
    if BITS[a.element] < 32:
        return a - a.unsigned_divide(b) * b
    x, y = (v.convert("trunc", "i32").convert("sitofp", "float") for v in (a, b))
    quotient = (x / y).convert("fptosi", "i32").frozen()
    rest = (a.convert("trunc", "i32") - quotient * b.convert("trunc", "i32")).convert(
        "zext", a.element
    )
    large = ~(a | b).unsigned_less(2**23)
    return except_where(large, rest, lambda: a - a.unsigned_divide(b) * b)
