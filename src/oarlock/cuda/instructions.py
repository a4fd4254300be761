"""The instructions of `kernels.expr` as expressions of CUDA C, and how each dtype is held."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.primitives.random import PHILOX_KEY_STEP, PHILOX_MULTIPLIER, PHILOX_ROUNDS

SPECIAL = frozenset(("lgamma", "digamma", "trigamma", "i0", "i0e", "i1", "i1e"))
"""The instructions in the header `special`."""

_FLOATS = {"float16": "f16", "bfloat16": "bf16", "float32": "float", "float64": "double"}
_INFIX = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "and": "&",
    "or": "|",
    "xor": "^",
    "div": "/",
}
_LIBRARY = frozenset(
    (
        *("floor", "ceil", "trunc", "rint", "fma", "copysign", "sqrt", "nextafter", "hypot"),
        *("exp", "expm1", "log", "log2", "log10", "log1p", "erf", "sin", "cos", "tan", "atan2"),
        *("sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh"),
    )
)
_NAMES = {
    "erfinv": "erfinvf",
    "philox": f"philox<{PHILOX_MULTIPLIER}u, {PHILOX_KEY_STEP}u, {PHILOX_ROUNDS}>",
}


def register_type(dtype: DType) -> str:
    if dtype.kind == "f":
        return _FLOATS[dtype.label]
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def memory_type(dtype: DType) -> str:
    return "flag" if dtype.kind == "b" else register_type(dtype)


def word_of(value: Any, dtype: DType) -> int:
    """A number as an argument: a float is the bits that it has in its own dtype."""
    if dtype.kind != "f":
        return int(value)
    with np.errstate(over="ignore"):
        return int(np.array(value).astype(dtype.numpy).view(f"i{dtype.itemsize}"))


def word_of_scalar(word: int, dtype: DType) -> int:
    """The same for a scalar of a loop program, which has a float as the bits of a float64."""
    if dtype.kind != "f" or dtype.itemsize == 8:
        return word
    return word_of(struct.unpack("d", struct.pack("q", word))[0], dtype)


def from_word(word: str, dtype: DType) -> str:
    if dtype.is_half:
        return f"{register_type(dtype)}{{(u16){word}}}"
    if dtype is dtypes.float32:
        return f"__uint_as_float((u32){word})"
    if dtype is dtypes.float64:
        return f"__longlong_as_double({word})"
    return f"({register_type(dtype)}){word}"


def literal(value: Any, dtype: DType) -> str:
    return from_word(f"(i64){word_of(value, dtype) % (1 << 64):#x}ull", dtype)


def cast(value: str, source: DType, target: DType) -> str:
    if source.is_half:
        value = f"widen({value})"
    if target.is_half:
        return f"narrow<{register_type(target)}>((float){value})"
    if source.kind == "f" and target.kind in "iu":  # narrow integers wrap, as in NumPy
        value = f"to_i{64 if target.itemsize == 8 else 32}({value})"
    return f"({register_type(target)}){value}"


def apply(op: str, *operands: str) -> str:
    """An instruction on operands that have one type, but for the condition of a `select`."""
    if op == "select":
        return "{} ? {} : {}".format(*operands)
    if op in _INFIX:
        return f" {_INFIX[op]} ".join(operands)
    return f"{op if op in _LIBRARY else _NAMES.get(op, f'op_{op}')}({', '.join(operands)})"
