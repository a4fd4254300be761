"""What the vector functions are built from: polynomials, the bits of floats, exact products."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from oarlock.cpu.builder import Value, Variable

DIGITS = {"float": 23, "double": 52}  # stored bits of the significand
BIAS = {"float": 127, "double": 1023}

Pair = tuple[Value, Value]
"""A number in twice the precision: its rounded value, and what that lacks."""


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """The lowest power comes first. A long one runs as two chains, which halves the latency."""
    if len(coefficients) > 11:
        square = x * x
        even, odd = (polynomial(square, coefficients[start::2]) for start in (0, 1))
        return odd.mul_add(x, even)
    result = x.mul_add(coefficients[-1], coefficients[-2])
    for coefficient in reversed(coefficients[:-2]):
        result = result.mul_add(x, coefficient)
    return result


def like(x: Value, number: float) -> Value:
    return x.builder.constant(x.element, number, x.lanes)


def at_most(x: Value, limit: float) -> Value:
    """NaN stays NaN, here and in `at_least`."""
    return (x > limit).select(limit, x)


def at_least(x: Value, limit: float) -> Value:
    return (x < limit).select(limit, x)


def in_double(x: Value) -> Value:
    return x.convert("fpext", "double")


def nearest(x: Value, factor: float, offset: float = 0) -> tuple[Value, Value]:
    """The integer nearest to `x * factor + offset`, as a float and as an integer."""
    shifter = x.builder.constant(x.element, 1.5 * 2 ** DIGITS[x.element])
    shifted = x.mul_add(factor, offset) + shifter if offset else x.mul_add(factor, shifter)
    return shifted - shifter, shifted.bits() - shifter.bits()


def power_of_two(exponent: Value, element: str) -> Value:
    return ((exponent + BIAS[element]) << DIGITS[element]).convert("bitcast", element)


def split_exponent(x: Value, least: float) -> tuple[Value, Value]:
    """Floats (n, m) with x = 2**n * m and least <= m < 2 * least, for positive, finite `x`."""
    digits = DIGITS[x.element]
    subnormal = x < 2.0 ** (1 - BIAS[x.element])
    bits = subnormal.select(x * 2.0**digits, x).bits()
    exponent = (bits - x.builder.constant(x.element, least).bits()) >> digits
    significand = (bits - (exponent << digits)).convert("bitcast", x.element)
    exponent = subnormal.select(exponent - digits, exponent).convert("trunc", "i32")
    return exponent.convert("sitofp", x.element), significand


def halves(x: Value) -> Pair:
    """The leading half of the significand, and the rest: products of such parts are exact."""
    head = (x.bits() & -(2 ** (DIGITS[x.element] // 2 + 1))).convert("bitcast", x.element)
    return head, x - head


def exact_product(a: Value, b: Value) -> Pair:
    """Dekker's, which needs no fused multiply-add."""
    product, (a1, a2), (b1, b2) = a * b, halves(a), halves(b)
    return product, a2.mul_add(b2, a2.mul_add(b1, a1.mul_add(b2, a1.mul_add(b1, -product))))


def exact_sum(larger: Value, smaller: Value) -> Pair:
    total = larger + smaller
    return total, smaller - (total - larger)


def except_where(rare: Value, usual: Value, compute: Callable[[], Value]) -> Value:
    """`compute()` in the `rare` lanes. It runs only for a vector that has one."""
    result = Variable(usual)
    with usual.builder.when(rare.any()):
        result.set(rare.select(compute(), usual))
    return result.get()


def by_lane(function: str, *operands: Value) -> Value:
    """The C library's function, on one lane after the other."""
    builder, element, lanes = operands[0].builder, operands[0].element, operands[0].lanes
    name = f"{function}f" if element == "float" else function
    arrays = [builder.allocate(element, lanes or 1) for _ in operands]
    for array, operand in zip(arrays, operands):
        array.store(operand)
    with builder.loop(0, builder.constant("i64", lanes or 1)) as index:
        places = [array.at(element, index) for array in arrays]
        places[0].store(builder.call(name, element, 0, *(p.load(element) for p in places)))
    return arrays[0].load(element, lanes)
