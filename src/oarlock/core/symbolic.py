"""Unknown sizes as a traced function sees them: integers that note what is assumed of them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.errors import CaptureError
from oarlock.core.sizes import Dim
from oarlock.core.state import state


class Assumptions:
    """The sizes that a trace was made with, and the facts about them that its course relied on."""

    def __init__(self, whole: bool, locate: Callable[[], str | None] = lambda: None) -> None:
        self.whole = whole  # whether the code can branch on a tensor, which a comparison then gives
        self.examples: dict[Any, int] = {}
        self._facts: dict[tuple[Any, ...], tuple[Any, str]] = {}  # with the line that relies on it
        self._locate = locate
        self.unset: dict[str, str] = {}  # why the control flow has left a variable without value

    def unknown(self, example: int) -> Dim:
        size = sizes.unknown()
        self.examples[size.symbol] = example
        return size

    def covers(self, values: Any) -> bool:
        """Whether these sizes follow from the shapes of the inputs, and not from any values."""
        return sizes.symbols(values) <= self.examples.keys()

    def rely_on(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if not self.covers(arguments):
            raise CaptureError("this size is known only when the graph runs; use paddle.shape")
        result = function(*sizes.resolve(arguments, self.examples))
        if (fact := (function, *arguments)) not in self._facts:
            self._facts[fact] = result, self._locate() or "?"
        return result

    def broken_by(self, bound: dict[Any, int]) -> str | None:
        """The line of the first fact that does not hold for these sizes."""
        for (function, *arguments), (result, line) in self._facts.items():
            try:
                if function(*sizes.resolve(tuple(arguments), bound)) != result:
                    return line
            except (ArithmeticError, ValueError):
                return line
        return None


def is_one(size: Any, otherwise: bool) -> bool:
    """Where an operator turns on it. For an unknown size, a Program has `otherwise`."""
    if type(size) is not Dim:
        return size == 1
    assumptions = state.graph.assumptions
    if assumptions and (assumptions.covers(size) or not assumptions.whole):
        return assumptions.rely_on(operator.eq, size, 1)
    return otherwise


def shown(size: Any) -> Any:
    """A size for users: in a Program, -1 if it is unknown."""
    if type(size) is not Dim:
        return size
    assumptions = state.graph and state.graph.assumptions
    return SymbolicInt(size, assumptions) if assumptions else -1


def plain(value: Any) -> Any:
    """`value` with a Dim for each SymbolicInt, in tuples at any depth."""
    if type(value) is tuple:
        return tuple(map(plain, value))
    return value.dim if type(value) is SymbolicInt else value


def _is_integer(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


class SymbolicInt:
    """Sums, products and quotients stay symbolic, and comparisons are noted. Any other use ties
    the trace to the present value.

    It claims to be an int without being one, since native code would read an int unnoticed.
    """

    __slots__ = ("_assumptions", "dim")

    def __init__(self, dim: Dim, assumptions: Assumptions) -> None:
        self.dim, self._assumptions = dim, assumptions

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return int

    def __index__(self) -> int:
        return self._assumptions.rely_on(int, self.dim)

    def __bool__(self) -> bool:
        return self._assumptions.rely_on(bool, self.dim)

    def __neg__(self) -> SymbolicInt:
        return SymbolicInt(-self.dim, self._assumptions)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(int, name):
            raise AttributeError(f"'int' object has no attribute {name!r}")
        return getattr(operator.index(self), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(operator.index(self), dtype)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return int, (operator.index(self),)


def _arithmetic(function: Callable[[Any, Any], Any], stays: bool, reflected: bool) -> Any:
    def method(self: SymbolicInt, other: Any) -> Any:
        if hasattr(other, "_node"):  # a tensor takes a size as it is
            return NotImplemented
        symbolic = stays and _is_integer(other)
        operands = (self.dim, plain(other)) if symbolic else (operator.index(self), other)
        result = function(*operands[:: -1 if reflected else 1])
        return SymbolicInt(result, self._assumptions) if type(result) is Dim else result

    return method


def _comparison(function: Callable[[Any, Any], Any]) -> Any:
    def method(self: SymbolicInt, other: Any) -> Any:
        if not isinstance(other, (int, float)):
            return function(operator.index(self), other) if _is_numeric(other) else NotImplemented
        if self.dim == plain(other):
            return function(0, 0)
        if not self._assumptions.covers((self.dim, plain(other))) and self._assumptions.whole:
            return function(state.graph.size_tensor(self.dim), other)
        return self._assumptions.rely_on(function, self.dim, plain(other))

    return method


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "__float__") and not hasattr(value, "_node")


def _of_value(name: str) -> Any:
    return lambda self, *more: getattr(operator.index(self), name)(*more)


def _install() -> None:
    methods = {}
    symbolic = {name: getattr(operator, name) for name in ("add", "sub", "mul", "floordiv")}
    symbolic["mod"] = lambda a, b: sizes.deferred(operator.mod, a, b)
    others = ("truediv", "pow", "lshift", "rshift", "and", "or", "xor")
    concrete = {name: getattr(operator, f"__{name}__") for name in others} | {"divmod": divmod}
    for name, function in (symbolic | concrete).items():
        methods[name] = _arithmetic(function, name in symbolic, False)
        methods[f"r{name}"] = _arithmetic(function, name in symbolic, True)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        methods[name] = _comparison(getattr(operator, name))
    for name in "int float hash repr format abs pos invert round trunc floor ceil".split():  # noqa: SIM905
        methods[name] = _of_value(f"__{name}__")
    for name, method in methods.items():
        setattr(SymbolicInt, f"__{name}__", method)


_install()
