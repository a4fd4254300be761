"""Scalar expressions over a loop nest, whose leaves read memory by strides."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes, strides
from oarlock.core.dtypes import DType
from oarlock.core.strides import Strides

_INTEGERS = {dtypes.uint8, dtypes.int8, dtypes.int16, dtypes.int32, dtypes.int64}
_FLOATS = {dtypes.float32, dtypes.float64}
_BITS, _NUMBERS = _INTEGERS | {dtypes.bool_}, _INTEGERS | _FLOATS
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

INSTRUCTIONS: dict[str, tuple[set[DType], int]] = {
    **dict.fromkeys(("add", "mul", "max", "min", "abs", *COMPARISONS), (_BITS | _FLOATS, 1)),
    **dict.fromkeys(("sub", "neg"), (_NUMBERS, 1)),
    **dict.fromkeys(("and", "or", "xor", "not"), (_BITS, 1)),
    **dict.fromkeys(("floor", "ceil", "trunc", "rint", "fma", "copysign"), (_FLOATS, 1)),
    **dict.fromkeys(("div", "sqrt"), (_FLOATS, 5)),
    **dict.fromkeys(("shift_left", "shift_in_zeros", "shift_in_signs"), (_INTEGERS, 2)),
    **dict.fromkeys(("exponent", "nextafter"), (_FLOATS, 8)),
    **dict.fromkeys(("exp", "expm1", "log", "log2", "log10", "log1p"), (_FLOATS, 16)),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asin", "acos", "atan", "hypot"), (_FLOATS, 16)),
    **dict.fromkeys(("erf", "sin", "cos", "tan", "atan2", "ldexp"), (_FLOATS, 24)),
    **dict.fromkeys(("asinh", "acosh", "atanh"), (_FLOATS, 32)),
    **dict.fromkeys(("floor_quotient", "floor_remainder"), (_FLOATS, 32)),
    **dict.fromkeys(("power", "trigamma"), (_FLOATS, 128)),
    "erfinv": ({dtypes.float32}, 32),
    **dict.fromkeys(("lgamma", "digamma"), ({dtypes.float32}, 128)),
    **dict.fromkeys(("i0", "i0e", "i1", "i1e"), ({dtypes.float32}, 128)),
    **dict.fromkeys(("gcd", "integer_power"), (_INTEGERS, 128)),
    **dict.fromkeys(("floordiv", "mod"), (_INTEGERS, 64)),
    "philox": ({dtypes.int64}, 64),
}
"""What a back end must provide: each instruction's operand dtypes, and its rough cost.

Beside these there are `load`, `index`, `gather`, `literal`, `scalar`, `cast`, `select`, `require`
and `reduce`. Half types are only loaded, stored and cast.
"""
EXPENSIVE = 16
_COSTS = {name: cost for name, (_, cost) in INSTRUCTIONS.items()} | {"gather": 8}


class NotFusable(Exception):
    """No instruction does this; NumPy must."""


@dataclass(eq=False)
class Buffer:
    """Memory that a plan reads or writes. `joined` if several stores each write a part.

    A constant has its `array`, and keeps the other forms of it that plans have asked for.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    joined: bool = False
    array: np.ndarray | None = None
    forms: dict[Any, Buffer] | None = None

    def whole(self) -> Access:
        return Access(self, 0, strides.contiguous(self.shape))


class Access(NamedTuple):
    """The position `offset + strides . loop indices`, in a buffer's elements or as a number."""

    buffer: Buffer | None
    offset: int
    strides: Strides


class Expr:
    """One value for each point of a loop nest. `cost` counts shared parts as often as they occur.

    `attr` is the number of a `literal` (part of the code) or a `scalar` (passed at run time). A
    `gather` adds its first argument, a checked index, times its second to its access.
    """

    __slots__ = ("access", "args", "attr", "cost", "dtype", "op")

    def __init__(
        self,
        op: str,
        dtype: DType,
        args: tuple[Expr, ...] = (),
        attr: Any = None,
        access: Access | None = None,
    ) -> None:
        if dtype.numpy_only and op != "load":
            raise NotFusable
        self.op, self.dtype, self.args, self.attr, self.access = op, dtype, args, attr, access
        self.cost: int = sum([arg.cost for arg in args], cost_of(op)) if args else 0

    def _operand(self, value: Any) -> Expr:
        return value if isinstance(value, Expr) else Expr("literal", self.dtype, attr=value)

    def argument(self, value: Any) -> Expr:
        """A number of this dtype that the kernel is given, so that others compile nothing new."""
        return Expr("scalar", self.dtype, attr=value)

    def call(self, op: str, *others: Any) -> Expr:
        """An instruction on this and on other expressions or numbers of its dtype."""
        if self.dtype not in INSTRUCTIONS[op][0]:
            raise NotFusable
        dtype = dtypes.bool_ if op in COMPARISONS else self.dtype
        return Expr(op, dtype, (self, *map(self._operand, others)))

    def cast(self, dtype: DType) -> Expr:
        if dtype is self.dtype:
            return self
        if self.dtype.numpy_only or (self.dtype is dtypes.float64 and dtype.is_half):
            raise NotFusable  # the second would round twice
        return Expr("cast", dtype, (self,))

    def select(self, chosen: Any, otherwise: Any) -> Expr:
        model = chosen if isinstance(chosen, Expr) else otherwise
        return Expr("select", model.dtype, (self, *map(model._operand, (chosen, otherwise))))

    def require(self, value: Expr) -> Expr:
        """`value` where this holds. Elsewhere it is 0, and the kernel reports a fault."""
        return Expr("require", value.dtype, (self, value))

    def walk(self) -> Iterator[Expr]:
        """Each distinct part."""
        seen, stack = {self}, [self]
        while stack:
            expr = stack.pop()
            yield expr
            stack += [arg for arg in expr.args if arg not in seen]
            seen.update(expr.args)

    def moved(self, move: Callable[[Access], Access], done: dict[Expr, Expr] | None = None) -> Expr:
        """This expression with `move` applied to each access."""
        done = {} if done is None else done
        if self not in done:
            args = tuple([arg.moved(move, done) for arg in self.args])
            same = self.access is None and args == self.args
            access = self.access and move(self.access)
            done[self] = self if same else Expr(self.op, self.dtype, args, self.attr, access)
        return done[self]


def cost_of(op: str) -> int:
    return _COSTS.get(op, 1)


def identity(combine: str, dtype: DType) -> float:
    """The value that a reduction starts from."""
    if combine in ("add", "mul"):
        return int(combine == "mul")
    if dtype.kind in "fb":
        low, high = (-math.inf, math.inf) if dtype.kind == "f" else (0, 1)
    else:
        low, high = np.iinfo(dtype.numpy).min, np.iinfo(dtype.numpy).max
    return low if combine == "max" else high


def number(value: Any, dtype: DType) -> Expr:
    """A constant. Only 0 and 1 become code, so that other values compile nothing new."""
    return Expr("literal" if repr(value) in _LITERALS else "scalar", dtype, attr=value)


_LITERALS = {"0", "1", "0.0", "1.0", "False", "True"}


def reshaper(shape: tuple[int, ...], new_shape: tuple[int, ...]) -> Callable[[Access], Access]:
    """Moves accesses to a loop nest of another shape; raises NotFusable if strides cannot."""

    def move(access: Access) -> Access:
        new = strides.reshaped(shape, access.strides, new_shape)
        if new is None:
            raise NotFusable
        return Access(access.buffer, access.offset, new)

    return move
