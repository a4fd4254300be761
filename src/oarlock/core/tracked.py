"""Numbers that record what is done with them, so that it can be done again for others.

Planning is a long computation on a few sizes. Its record is a short list of arithmetic steps, and
of the outcomes that its course depended on.
"""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

_ANY: Any = object()
_LONG = 8


class _Local(threading.local):
    record: Record | None = None


_local = _Local()


class Tracked:
    """Acts as its `value`. Native code can read that only by a conversion, which is recorded."""

    __slots__ = ("record", "slot", "value")

    def __init__(self, record: Record, slot: int, value: Any) -> None:
        self.record, self.slot, self.value = record, slot, value

    def __hash__(self) -> int:
        """Unrecorded: a table that misses an equal key has only lost a chance to share."""
        return hash(self.value)

    def __repr__(self) -> str:
        return f"~{self.value}"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.record.decide(operator.pos, self), dtype)


class Record:
    def __init__(self, inputs: Sequence[int]) -> None:
        self.inputs = [Tracked(self, slot, value) for slot, value in enumerate(inputs)]
        self._start: list[Any] = list(inputs)  # the slots, with the constants filled in
        self._steps: list[tuple[int, Callable[..., Any], int, int, Any]] = []
        self._known: dict[Any, Any] = {}

    @contextmanager
    def recording(self) -> Iterator[None]:
        before, _local.record = _local.record, self
        try:
            yield
        finally:
            _local.record, self._known = before, {}

    def _slot(self, value: Any) -> int:
        if type(value) is Tracked:
            return value.slot
        if (
            key := (type(value), value, repr(value) if isinstance(value, (float, tuple)) else "")
        ) not in self._known:
            self._known[key] = len(self._start)
            self._start.append(value)
        return self._known[key]

    def _step(self, function: Callable[..., Any], a: Any, b: Any, fixed: bool) -> Any:
        if _local.record is not self:
            raise RuntimeError("a tracked number has outlived its record")
        key = function, self._slot(a), -1 if b is _ANY else self._slot(b)
        if key not in self._known:
            result = function(_value(a)) if b is _ANY else function(_value(a), _value(b))
            self._steps.append((len(self._start), *key, result if fixed else _ANY))
            self._known[key] = result if fixed else Tracked(self, len(self._start), result)
            self._start.append(None)
        return self._known[key]

    def compute(self, function: Callable[..., Any], a: Any, b: Any = _ANY) -> Tracked:
        return self._step(function, a, b, False)

    def decide(self, function: Callable[..., Any], a: Any, b: Any = _ANY) -> Any:
        """A plain result. The record holds only for inputs that lead to the same."""
        return self._step(function, a, b, True)

    def pack(self, value: Any) -> Any:
        """A tuple that holds tracked numbers at any depth as one tracked value."""
        if type(value) is not tuple:
            return value
        parts = tuple(map(self.pack, value))
        if Tracked not in map(type, parts):
            return value
        if len(parts) > _LONG:  # a replay keeps every partial tuple
            half = len(parts) // 2
            return self.compute(operator.add, self.pack(parts[:half]), self.pack(parts[half:]))
        packed: Any = ()
        for part in parts:
            packed = self.compute(_appended, packed, part)
        return packed

    def unpack(self, result: Tracked) -> Any:
        if (kind := self.decide(type, result)) is tuple:
            items = range(self.decide(len, result))
            return tuple(self.unpack(self.compute(operator.getitem, result, i)) for i in items)
        return result if kind in (int, float) else self.decide(_itself, result)

    def resolver(self, inputs: Sequence[int]) -> Replay | None:
        values = self.replay(inputs)
        return Replay(self, inputs, values) if values else None

    def replay(self, inputs: Sequence[int]) -> list[Any] | None:
        """The value of each slot for other inputs; None if they take another course."""
        values = [*inputs, *self._start[len(inputs) :]]
        try:
            for slot, function, a, b, outcome in self._steps:
                result = function(values[a]) if b < 0 else function(values[a], values[b])
                if outcome is not _ANY and result != outcome:
                    return None
                values[slot] = result
        except (ArithmeticError, ValueError, IndexError, MemoryError):
            return None
        return values


class Replay:
    """Resolves tracked numbers for one set of inputs. It finds their values again if dropped."""

    def __init__(self, record: Record, inputs: Sequence[int], values: list[Any]) -> None:
        self._record, self._inputs = record, inputs
        self._values: list[Any] | None = values

    def __call__(self, value: Any) -> Any:
        values = self._values = self._values or self._record.replay(self._inputs)
        assert values
        return _resolve(value, values)

    def drop(self) -> None:
        self._values = None


def _value(number: Any) -> Any:
    return number.value if type(number) is Tracked else number


def _itself(value: Any) -> Any:
    return value


def _appended(parts: tuple[Any, ...], part: Any) -> tuple[Any, ...]:
    return (*parts, part)


def _applied(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return function(*arguments)


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)` as one step, whose branches are its own. All of them are hashable."""
    record = _local.record
    if record is None or (packed := record.pack(arguments)) is arguments:
        return function(*arguments)
    return record.unpack(record.compute(_applied, function, packed))


def _resolve(value: Any, values: list[Any]) -> Any:
    """With each tracked number, in tuples at any depth, as `replay` has found it."""
    if type(value) is Tracked:
        return values[value.slot]
    if type(value) is not tuple:
        return value
    return tuple([item if type(item) is int else _resolve(item, values) for item in value])


def _binary(function: Callable[[Any, Any], Any], fixed: bool, reflected: bool = False) -> Any:
    def method(self: Tracked, other: Any) -> Any:
        if not isinstance(other, (int, float, Tracked)) and not hasattr(other, "dtype"):
            return NotImplemented
        if type(other) is int and function is operator.mul and other in (0, 1):
            return self if other else 0
        a, b = (other, self) if reflected else (self, other)
        return self.record._step(function, a, b, fixed)

    return method


def _unary(function: Callable[[Any], Any], fixed: bool) -> Any:
    return lambda self: self.record._step(function, self, _ANY, fixed)


def _install() -> None:
    methods: dict[str, Any] = {}
    for name in "add sub mul floordiv truediv mod pow and or xor lshift rshift".split():  # noqa: SIM905
        function = getattr(operator, f"__{name}__")
        methods |= {name: _binary(function, False), f"r{name}": _binary(function, False, True)}
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        methods[name] = _binary(getattr(operator, name), True)
    methods |= {"neg": _unary(operator.neg, False), "abs": _unary(abs, False)}
    conversions: dict[str, Any] = {
        "bool": bool,
        "index": operator.index,
        "int": int,
        "float": float,
    }
    methods |= {name: _unary(function, True) for name, function in conversions.items()}
    methods["divmod"] = lambda self, other: (self // other, self % other)
    methods["rdivmod"] = lambda self, other: (other // self, other % self)
    for name, method in methods.items():
        setattr(Tracked, f"__{name}__", method)


_install()
