"""Writes LLVM IR as text, through values with Python's operators."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from oarlock.core.state import quiet

_SUFFIX = {"float": "f32", "double": "f64", "half": "f16", "ptr": "p0"}
BITS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "half": 16, "float": 32, "double": 64}


def type_text(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


def _mangled(element: str, lanes: int) -> str:
    return (f"v{lanes}" if lanes else "") + _SUFFIX.get(element, element)


def _operator(for_floats: str, for_integers: str, reflected: bool = False) -> Any:
    def method(self: Value, other: Any) -> Value:
        a, b = self.builder.alike(*((other, self) if reflected else (self, other)))
        op = for_floats if a.is_float else for_integers
        element = "i1" if "cmp" in op else a.element
        return self.builder.emit(element, a.lanes, f"{op} {a}, {b.name}")

    return method


class Value:
    """A scalar (`lanes` 0) or a vector. Operators splat scalars, and take integers as signed."""

    def __init__(self, builder: Builder, name: str, element: str, lanes: int = 0) -> None:
        self.builder, self.name, self.element, self.lanes = builder, name, element, lanes
        self.is_float = element in ("half", "float", "double")
        self.type = type_text(element, lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__ = _operator("fsub", "sub")
    __rsub__ = _operator("fsub", "sub", reflected=True)
    __truediv__ = _operator("fdiv", "sdiv")
    __and__ = _operator("", "and")
    __or__ = _operator("", "or")
    __xor__ = _operator("", "xor")
    __lshift__ = _operator("", "shl")
    __rshift__ = _operator("", "ashr")
    __lt__ = _operator("fcmp olt", "icmp slt")
    __le__ = _operator("fcmp ole", "icmp sle")
    __gt__ = _operator("fcmp ogt", "icmp sgt")
    __ge__ = _operator("fcmp oge", "icmp sge")
    eq = _operator("fcmp oeq", "icmp eq")
    ne = _operator("fcmp une", "icmp ne")
    shift_in_zeros = _operator("", "lshr")
    unsigned_less = _operator("", "icmp ult")
    unsigned_divide = _operator("", "udiv")

    def __neg__(self) -> Value:
        return self._same(f"fneg {self}") if self.is_float else 0 - self

    def __invert__(self) -> Value:
        return self ^ -1

    def __abs__(self) -> Value:
        return self.call("fabs") if self.is_float else (self < 0).select(-self, self)

    def _same(self, text: str) -> Value:
        return self.builder.emit(self.element, self.lanes, text)

    def call(self, intrinsic: str, *others: Any) -> Value:
        """An intrinsic whose operands and result have one type."""
        first, *rest = self.builder.alike(self, *others)
        name = f"llvm.{intrinsic}.{_mangled(first.element, first.lanes)}"
        return self.builder.call(name, first.element, first.lanes, first, *rest)

    def mul_add(self, factor: Any, addend: Any) -> Value:
        """Rounds once where the processor can."""
        return self.call("fmuladd", factor, addend)

    def select(self, chosen: Any, otherwise: Any) -> Value:
        a, b = self.builder.alike(chosen, otherwise, lanes=self.lanes)
        return a._same(f"select {self}, {a}, {b}")

    def convert(self, op: str, element: str) -> Value:
        if element == self.element:
            return self
        text = f"{op} {self} to {type_text(element, self.lanes)}"
        return self.builder.emit(element, self.lanes, text)

    def frozen(self) -> Value:
        """Some fixed value in place of poison."""
        return self._same(f"freeze {self}")

    def bits(self) -> Value:
        return self.convert("bitcast", f"i{BITS[self.element]}")

    def splat(self, lanes: int) -> Value:
        if self.lanes or not lanes:
            return self
        text = f"insertelement {type_text(self.element, lanes)} poison, {self}, i32 0"
        return self.builder.emit(self.element, lanes, text).pick([0] * lanes)

    def settled(self) -> Value:
        """This x86 vector, worked out before any later load. It costs no instruction."""
        text = f'call {self.type} asm sideeffect "", "=v,0,~{{memory}}"({self})'
        return self.builder.emit(self.element, self.lanes, text)

    def pick(self, lanes: Sequence[int], other: Value | None = None) -> Value:
        """Lanes of this vector, whose numbers go on into `other`."""
        mask = self.builder.vector("i32", lanes)
        text = f"shufflevector {self}, {other or f'{self.type} poison'}, {mask}"
        return self.builder.emit(self.element, len(lanes), text)

    def halves(self) -> tuple[Value, Value]:
        """Two scalars if there are two lanes."""
        half = self.lanes // 2
        if half > 1:
            return self.pick(range(half)), self.pick(range(half, self.lanes))
        low, high = (
            self.builder.emit(self.element, 0, f"extractelement {self}, i32 {i}") for i in (0, 1)
        )
        return low, high

    def any(self) -> Value:
        if not self.lanes:
            return self
        return self.builder.call(f"llvm.vector.reduce.or.v{self.lanes}i1", "i1", 0, self)

    # Pointers

    def at(self, element: str, index: Any) -> Value:
        """This pointer moved by `index` elements; a vector of pointers for a vector of indices."""
        index = index if isinstance(index, Value) else self.builder.constant("i64", index)
        return self.builder.emit("ptr", index.lanes, f"getelementptr {element}, {self}, {index}")

    def load(self, element: str, lanes: int = 0, mask: Value | None = None) -> Value:
        """Consecutive elements, or one for each pointer of a vector. Masked lanes are 0."""
        builder, lanes = self.builder, lanes or self.lanes
        kind = type_text(element, lanes)
        if not lanes or (mask is None and not self.lanes):
            return builder.emit(element, lanes, f"load {kind}, {self}, align 1")
        name = f"llvm.masked.{'gather' if self.lanes else 'load'}.{_mangled(element, lanes)}"
        zeros = builder.constant(element, 0, lanes)
        arguments = [self, builder.constant("i32", 1), builder.mask(mask, lanes), zeros]
        return builder.call(f"{name}.{_mangled('ptr', self.lanes)}", element, lanes, *arguments)

    def prefetch(self) -> None:
        options = (self.builder.constant("i32", number) for number in (0, 3, 1))
        self.builder.call("llvm.prefetch.p0", "void", 0, self, *options)

    def store(self, value: Value, mask: Value | None = None) -> None:
        builder = self.builder
        if not value.lanes or (mask is None and not self.lanes):
            return builder.line(f"store {value}, {self}, align 1")
        name = f"llvm.masked.{'scatter' if self.lanes else 'store'}"
        name += f".{_mangled(value.element, value.lanes)}.{_mangled('ptr', self.lanes)}"
        alignment = builder.constant("i32", 1)
        builder.call(name, "void", 0, value, self, alignment, builder.mask(mask, value.lanes))


class Variable:
    """A value that changes; LLVM keeps it in a register."""

    def __init__(self, initial: Value) -> None:
        self._model, self._pointer = initial, initial.builder.allocate(initial.type)
        self.set(initial)

    def get(self) -> Value:
        return self._pointer.load(self._model.element, self._model.lanes)

    def set(self, value: Value) -> None:
        self._pointer.store(value)


class Builder:
    """One function."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._allocations: list[str] = []
        self._lines: list[str] = []
        self._declarations: dict[str, None] = {}

    def finish(self, signature: str, attributes: str = "") -> str:
        lines = [f"define {signature} nounwind {attributes} {{", *self._allocations, *self._lines]
        return "\n".join([*lines, "}", *self._declarations])

    def line(self, text: str) -> None:
        self._lines.append(text)

    def emit(self, element: str, lanes: int, text: str) -> Value:
        name = f"%v{next(self._numbers)}"
        self._lines.append(text if element == "void" else f"{name} = {text}")
        return Value(self, name, element, lanes)

    def call(self, name: str, element: str, lanes: int, *arguments: Value) -> Value:
        result = type_text(element, lanes)
        self._declarations[f"declare {result} @{name}({', '.join(a.type for a in arguments)})"] = (
            None
        )
        return self.emit(element, lanes, f"call {result} @{name}({', '.join(map(str, arguments))})")

    def allocate(self, kind: str, count: int = 1) -> Value:
        """Memory on the stack."""
        name = f"%v{next(self._numbers)}"
        self._allocations.append(f"{name} = alloca {kind}, i32 {count}, align 64")
        return Value(self, name, "ptr")

    def allocate_here(self, kind: str, count: Value) -> Value:
        """The same for a count that is known at run time. Each page of it costs a probe."""
        return self.emit("ptr", 0, f"alloca {kind}, {count}, align 64")

    def constant(self, element: str, number: Any, lanes: int = 0) -> Value:
        if element in ("float", "double"):
            exact = float(quiet().run(np.float32, number) if element == "float" else number)
            text = f"0x{struct.unpack('Q', struct.pack('d', exact))[0]:016X}"
        else:
            half = 1 << BITS[element] - 1
            text = str((int(number) + half) % (2 * half) - half)
        return Value(self, f"splat ({element} {text})" if lanes else text, element, lanes)

    def vector(self, element: str, numbers: Sequence[int]) -> Value:
        text = ", ".join(f"{element} {number}" for number in numbers)
        return Value(self, f"<{text}>", element, len(numbers))

    def mask(self, mask: Value | None, lanes: int) -> Value:
        return self.constant("i1", 1, lanes) if mask is None else mask

    def alike(self, *values: Any, lanes: int = 0) -> list[Value]:
        """Values and Python numbers as values of one type."""
        models = [value for value in values if isinstance(value, Value)]
        lanes = max(lanes, *(model.lanes for model in models))
        return [
            v.splat(lanes) if isinstance(v, Value) else self.constant(models[0].element, v, lanes)
            for v in values
        ]

    def _branch(self, condition: Value) -> str:
        """Go on in a block that runs if `condition` holds. Returns the label for otherwise."""
        then, otherwise = (f"b{next(self._numbers)}" for _ in range(2))
        self.line(f"br {condition}, label %{then}, label %{otherwise}\n{then}:")
        return otherwise

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        after = self._branch(condition)
        yield
        self.line(f"br label %{after}\n{after}:")

    @contextmanager
    def repeat(self, condition: Callable[[], Value]) -> Iterator[None]:
        head = f"b{next(self._numbers)}"
        self.line(f"br label %{head}\n{head}:")
        after = self._branch(condition())
        yield
        self.line(f"br label %{head}\n{after}:")

    @contextmanager
    def loop(self, start: Any, stop: Value, step: Any = 1) -> Iterator[Value]:
        """The body runs for each index from `start` that is below `stop`."""
        first, _, step = self.alike(start, stop, step)
        counter = Variable(first)
        with self.repeat(lambda: counter.get() < stop):
            index = counter.get()
            yield index
            counter.set(self.emit("i64", 0, f"add nsw {index}, {step.name}"))


def transposed(parts: list[Value]) -> list[Value]:
    """From 16 bytes of each column to whole rows, by shuffles that stay within 16 bytes."""
    rows, run = [], parts[0].lanes
    for first in range(run):
        pieces = parts[first::run]
        while len(pieces) > 1:
            pieces = [a.pick(range(2 * a.lanes), b) for a, b in zip(pieces[::2], pieces[1::2])]
        rows.append(pieces[0])
    lanes, half = rows[0].lanes, run // 2
    for _ in range(run.bit_length() - 1):
        rows = [
            a.pick([n - n % run + side + n % run // 2 + n % 2 * lanes for n in range(lanes)], b)
            for a, b in zip(rows[:half], rows[half:])
            for side in (0, half)
        ]
    return rows
