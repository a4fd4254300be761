"""Arithmetic on unknown sizes as expressions, which an exported program can work out.

A deferred function of sizes is run on Terms, once for each way through its branches. The ways that
raise are left out, since they only refuse bad sizes.
"""

from __future__ import annotations

import contextvars
import functools
import math
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.primitives import views
from paddle.nn.functional import _pools
from paddle.tensor.creation import ranges
from paddle.tensor.manipulation import _axes, shapes

_MOST_WAYS = 400
_INVALID: Any = object()
_decided: contextvars.ContextVar[dict[Any, bool]] = contextvars.ContextVar("decided")


class InexpressibleError(Exception):
    """A function of sizes needs the integers themselves."""


class _UndecidedError(Exception):
    pass


class Term:
    """Paddle's operator `name` on Terms and numbers; or, as "size", one Dim.

    kind: int, float or bool. natural: whether it is known not to be negative.
    """

    def __init__(self, name: str, operands: tuple[Any, ...], kind: type, natural: bool) -> None:
        self.name, self.operands, self.kind, self.natural = name, operands, kind, natural
        self.key = (name, kind, *map(_key, operands))

    def __bool__(self) -> bool:
        condition: Any = self if self.kind is bool else self != 0
        if (outcome := _decided.get().get(condition.key)) is None:
            raise _UndecidedError(condition)
        return outcome

    def __index__(self) -> int:
        raise InexpressibleError

    def __hash__(self) -> int:
        return hash(self.key)

    def __neg__(self) -> Any:
        return _apply("subtract", 0, self)

    def __abs__(self) -> Any:
        return self if self.natural else _greatest(self, -self)

    def __floor__(self) -> Any:
        return converted(int, Term("floor", (self,), float, False) if self.kind is float else self)

    def __ceil__(self) -> Any:
        return -math.floor(-self)


def _key(value: Any) -> Any:
    return value.key if isinstance(value, Term) else (type(value), value)


def kind_of(value: Any) -> type:
    if isinstance(value, Term):
        return value.kind
    return type(value.item() if isinstance(value, np.generic) else value)


def _is_natural(value: Any) -> bool:
    return value.natural if isinstance(value, Term) else value >= 0


def converted(kind: type, value: Any) -> Any:
    if not isinstance(value, Term):
        return kind(value)
    return value if value.kind is kind else Term("cast", (value,), kind, value.natural)


_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less_than",
    "le": "less_equal",
    "gt": "greater_than",
    "ge": "greater_equal",
}
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "floor_divide": 1}


def _apply(name: str, a: Any, b: Any) -> Any:
    kind = float if name == "divide" or float in (kind_of(a), kind_of(b)) else int
    a, b = converted(kind, a), converted(kind, b)
    if name in _COMPARISONS.values():
        if _key(a) == _key(b):
            return name in ("equal", "less_equal", "greater_equal")
        at_zero = name in ("less_than", "greater_equal")
        if _is_natural(a) and not isinstance(b, Term) and (b <= 0 if at_zero else b < 0):
            return name in ("not_equal", "greater_than", "greater_equal")
        return Term(name, (a, b), bool, True)
    if name in ("add", "multiply") and not isinstance(a, Term):
        a, b = b, a
    if kind is int and not isinstance(b, Term) and _NEUTRAL.get(name) == b:
        return a
    if name in ("floor_divide", "remainder") and isinstance(b, Term):
        b = chosen(b == 0, 1, b)  # it is worked out even where its branch is not taken
    combine = any if name == "maximum" else all
    return Term(name, (a, b), kind, name != "subtract" and combine(map(_is_natural, (a, b))))


def _method(name: str, reflected: bool) -> Any:
    def method(self: Term, other: Any) -> Any:
        if kind_of(other) not in (int, float, bool):
            return NotImplemented
        return _apply(name, other, self) if reflected else _apply(name, self, other)

    return method


for _symbol, _name in (_ARITHMETIC | _COMPARISONS).items():
    setattr(Term, f"__{_symbol}__", _method(_name, False))
for _symbol, _name in _ARITHMETIC.items():
    setattr(Term, f"__r{_symbol}__", _method(_name, True))


def chosen(condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`."""
    if not isinstance(condition, Term):
        return a if condition else b
    if _key(a) == _key(b):
        return a
    kind = float if float in (kind_of(a), kind_of(b)) else int
    operands = condition, converted(kind, a), converted(kind, b)
    return Term("where", operands, kind, _is_natural(a) and _is_natural(b))


def _extreme(name: str, plain: Callable[..., Any], *values: Any, **options: Any) -> Any:
    values = tuple(values[0]) if len(values) == 1 else values
    if not any(isinstance(value, Term) for value in values):
        return plain(values, **options)

    def of_two(a: Any, b: Any) -> Any:
        return _apply(name, a, b) if Term in (type(a), type(b)) else plain(a, b)

    return functools.reduce(of_two, values)


_greatest = functools.partial(_extreme, "maximum", max)
_least = functools.partial(_extreme, "minimum", min)


def slice_bounds(size: Any, entry: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    """`slice(*entry).indices(size)`."""
    start, stop, step = entry
    step = 1 if step is None else step
    low, high = (0, size) if step > 0 else (-1, size - 1)

    def clamped(bound: Any, default: Any) -> Any:
        if bound is None:
            return default
        return chosen(bound < 0, _greatest(bound + size, low), _least(bound, high))

    first, last = (low, high) if step > 0 else (high, low)
    return clamped(start, first), clamped(stop, last), step


def _slice_size(size: Any, entry: tuple[Any, ...]) -> Any:
    start, stop, step = slice_bounds(size, entry)
    return _greatest((stop - start + step + (-1 if step > 0 else 1)) // step, 0)


def _completed(old: tuple[Any, ...], shape: tuple[Any, ...]) -> tuple[Any, ...]:
    new = [
        n if axis >= len(old) or (type(n) is Term and n.natural) else chosen(n == 0, old[axis], n)
        for axis, n in enumerate(shape)
    ]
    free = math.prod(old) // math.prod(chosen(n < 0, 1, n) for n in new)
    return tuple(chosen(n < 0, free, n) for n in new)


def _longest(size: Any, count: Any) -> Any:
    """A bound serves too, since shorter windows are filled up."""
    return (size + count - 1) // count + 1


def _range_length(start: Any, end: Any, step: Any, closed: bool, single: bool) -> Any:
    if float not in map(kind_of, (start, end, step)):
        return (end - start) // step + 1 if closed else _greatest(0, -((start - end) // step))
    steps = (end - start) / step
    return math.floor(steps + 1) if closed else _greatest(0, math.ceil(steps))


_TWINS: dict[Any, Callable[..., Any]] = {
    max: _greatest,
    min: _least,
    tuple.__eq__: operator.eq,
    views._slice_size: _slice_size,
    ranges._length: _range_length,
    shapes._completed: _completed,
    _pools._longest: _longest,
    _axes._size_at: lambda axis, _, function, *arguments: _for_terms(function)(*arguments)[axis],
}
_BUILTINS = {
    "int": functools.partial(converted, int),
    "float": functools.partial(converted, float),
    "max": _greatest,
    "min": _least,
}


def _for_terms(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, with built-in functions that take Terms."""
    if function in _TWINS or not isinstance(function, types.FunctionType):
        return _TWINS.get(function, function)
    names = function.__globals__ | _BUILTINS
    return types.FunctionType(
        function.__code__, names, None, function.__defaults__, function.__closure__
    )


def evaluate(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """`function(*arguments)` as a Term or a number. Raises InexpressibleError."""
    function, ways = _for_terms(function), iter(range(_MOST_WAYS))

    def follow(decided: dict[Any, bool]) -> Any:
        if next(ways, None) is None:
            raise InexpressibleError
        _decided.set(decided)
        try:
            return function(*arguments)
        except _UndecidedError as undecided:
            (condition,) = undecided.args
        except (ValueError, IndexError, ArithmeticError, AssertionError):
            return _INVALID
        except (TypeError, AttributeError):
            raise InexpressibleError from None
        a, b = (follow(decided | {condition.key: outcome}) for outcome in (True, False))
        return b if a is _INVALID else a if b is _INVALID else chosen(condition, a, b)

    if (result := follow({})) is _INVALID:
        raise InexpressibleError
    return result
