"""The instructions of `kernels.expr` in LLVM, and how each dtype is held.

In registers a bool is an i1, and a half type is a float that has been rounded to it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.cpu import host, vector_arithmetic, vector_maths, vector_special, vector_trigonometry
from oarlock.cpu.builder import BITS, Value
from oarlock.kernels.expr import INSTRUCTIONS
from oarlock.primitives.random import PHILOX_KEY_STEP, PHILOX_MULTIPLIER, PHILOX_ROUNDS


def register_type(dtype: DType) -> str:
    if dtype.kind == "f":
        return "double" if dtype.itemsize == 8 else "float"
    return "i1" if dtype.kind == "b" else f"i{8 * dtype.itemsize}"


def memory_type(dtype: DType) -> str:
    return register_type(dtype) if dtype.itemsize > 2 else f"i{8 * dtype.itemsize}"


def from_memory(raw: Value, dtype: DType) -> Value:
    if dtype.kind == "b":
        return raw.ne(0)
    if not dtype.is_half:
        return raw
    if dtype is dtypes.float16 and host.converts_float16():
        return raw.convert("bitcast", "half").convert("fpext", "float")
    wide = raw.convert("zext", "i32")
    if dtype is dtypes.bfloat16:
        return (wide << 16).convert("bitcast", "float")
    size = (wide & 0x7FFF) << 13
    finite = (size.convert("bitcast", "float") * 2.0**112).bits()  # corrects the exponent's bias
    bits = (size >= 0x7C00 << 13).select(size | 0x7F800000, finite)
    return (bits | (wide & 0x8000) << 16).convert("bitcast", "float")


def to_memory(value: Value, dtype: DType) -> Value:
    """Half types round to the nearest, ties to even."""
    if dtype.kind == "b":
        return value.convert("zext", "i8")
    if not dtype.is_half:
        return value
    if dtype is dtypes.float16 and host.converts_float16():
        return value.convert("fptrunc", "half").bits()
    bits, is_nan = value.bits(), value.ne(value)
    if dtype is dtypes.bfloat16:
        rounded = is_nan.select(bits | 0x400000, bits + 0x7FFF + ((bits >> 16) & 1))
        return (rounded >> 16).convert("trunc", "i16")
    size = abs(value)
    normal = (size.bits() - (112 << 23) + 0xFFF + ((bits >> 13) & 1)) >> 13
    subnormal = (size + 0.5).bits() - 0x3F000000  # the addition rounds at 2**-24
    finite = (size < 2.0**-14).select(subnormal, normal)
    rounded = is_nan.select(0x7E00, (size >= 2.0**16).select(0x7C00, finite))
    return (rounded | (bits >> 16) & 0x8000).convert("trunc", "i16")


def cast(value: Value, source: DType, target: DType) -> Value:
    element, unsigned = register_type(target), source.kind in "bu"
    widens = BITS[element] > BITS[value.element]
    if target.kind == "b":
        return value.ne(0)
    if target.kind == "f":
        if source.kind == "f":
            value = value.convert("fpext" if widens else "fptrunc", element)
        else:
            value = value.convert("uitofp" if unsigned else "sitofp", element)
        return from_memory(to_memory(value, target), target)
    if source.kind == "f":  # narrow integers wrap, as in NumPy
        whole = value.convert("fptosi", "i64" if target.itemsize == 8 else "i32")
        return whole.frozen().convert("trunc", element)
    return value.convert("trunc" if not widens else "zext" if unsigned else "sext", element)


def _less(a: Value, b: Value, dtype: DType) -> Value:
    return a.unsigned_less(b) if dtype.kind in "bu" else a < b


def _less_equal(a: Value, b: Value, dtype: DType) -> Value:
    return a <= b if dtype.kind == "f" else ~_less(b, a, dtype)


def _first_if(chosen: Value, a: Value, b: Value) -> Value:
    """A NaN on either side wins."""
    result = chosen.select(a, b)
    return a.ne(a).select(a, result) if a.is_float else result


def _divide(a: Value, b: Value, dtype: DType) -> tuple[Value, Value]:
    """Quotient rounded down, and remainder. Nothing traps: the caller reports a zero divisor."""
    if dtype.kind == "u":
        quotient = a.unsigned_divide(b.eq(0).select(1, b))
        return quotient, a - quotient * b
    negates = b.eq(-1)
    quotient = negates.select(-a, a / (negates | b.eq(0)).select(1, b))
    rest = a - quotient * b
    too_high = rest.ne(0) & ((rest ^ b) < 0)
    return too_high.select(quotient - 1, quotient), too_high.select(rest + b, rest)


def _philox(counter: Value, key: Value) -> Value:
    word = 0xFFFFFFFF
    low, high = counter & word, counter.shift_in_zeros(32)
    for round_ in range(PHILOX_ROUNDS):
        product = (low & word) * PHILOX_MULTIPLIER
        low, high = product.shift_in_zeros(32) ^ (key + round_ * PHILOX_KEY_STEP) ^ high, product
    return high << 32 | low & word


_PLAIN: dict[str, Callable[..., Value]] = {
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "fma": Value.mul_add,
    "neg": operator.neg,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "eq": Value.eq,
    "ne": Value.ne,
    "select": Value.select,
    "philox": _philox,
    **{
        name: function
        for module in (vector_arithmetic, vector_maths, vector_special, vector_trigonometry)
        for name, function in vars(module).items()
        if name in INSTRUCTIONS
    },
}
_BY_DTYPE: dict[str, Callable[..., Value]] = {
    "add": lambda a, b, dtype: a | b if dtype.kind == "b" else a + b,
    "abs": lambda a, dtype: a if dtype.kind in "bu" else abs(a),
    "lt": _less,
    "le": _less_equal,
    "gt": lambda a, b, dtype: _less(b, a, dtype),
    "ge": lambda a, b, dtype: _less_equal(b, a, dtype),
    "max": lambda a, b, dtype: _first_if(_less(b, a, dtype), a, b),
    "min": lambda a, b, dtype: _first_if(_less(a, b, dtype), a, b),
    "floordiv": lambda a, b, dtype: _divide(a, b, dtype)[0],
    "mod": lambda a, b, dtype: _divide(a, b, dtype)[1],
}


def apply(op: str, dtype: DType, *operands: Value) -> Value:
    """An instruction on operands of `dtype`."""
    if op in _BY_DTYPE:
        return _BY_DTYPE[op](*operands, dtype)
    if len(operands) == 2:
        operands = tuple(operands[0].builder.alike(*operands))
    if op in _PLAIN:
        return _PLAIN[op](*operands)
    return operands[0].call(op, *operands[1:])  # sqrt, floor, copysign, ...
