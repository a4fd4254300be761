"""Sizes that are known only when a graph runs, and arithmetic on shapes that may hold them."""

from __future__ import annotations

import itertools
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from oarlock.core import tracked
from oarlock.core.errors import RangeError

Shape = tuple[Any, ...]
"""Each entry is an int or a Dim."""

_serials = itertools.count()


@dataclass(frozen=True)
class Symbol:
    """A size that an input or an operator sets at run time."""

    serial: int = field(default_factory=lambda: next(_serials))


@dataclass(frozen=True, eq=False)
class _Deferred:
    """A function of sizes, to be called once they are known."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    symbols: set[Symbol]


class Dim:
    """An integer times a product of unknowns. Equal Dims are sure to be equal at run time."""

    __slots__ = ("factors", "scale")

    def __init__(self, scale: int, factors: Counter[Symbol | _Deferred]) -> None:
        self.scale = scale
        self.factors = factors

    @property
    def symbol(self) -> Symbol | None:
        """The Symbol that this is, if it is nothing more."""
        (first, *rest) = self.factors.elements()
        return first if self.scale == 1 and not rest and isinstance(first, Symbol) else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dim) and (self.scale, self.factors) == (other.scale, other.factors)

    def __hash__(self) -> int:
        return hash((self.scale, frozenset(self.factors.items())))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Dim):
            return Dim(self.scale * other.scale, self.factors + other.factors)
        if isinstance(other, int):
            return Dim(self.scale * other, self.factors) if other else 0
        return deferred(operator.mul, self, other) if isinstance(other, float) else NotImplemented

    __rmul__ = __mul__

    def __floordiv__(self, other: Any) -> Any:
        scale, factors = (other.scale, other.factors) if type(other) is Dim else (other, Counter())
        if not scale or self.scale % scale or not factors <= self.factors:
            return deferred(operator.floordiv, self, other)
        left = self.factors - factors
        return Dim(self.scale // scale, left) if left else self.scale // scale

    def __rfloordiv__(self, other: Any) -> Any:
        return deferred(operator.floordiv, other, self)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, (int, float, Dim)):
            return NotImplemented
        return deferred(operator.add, self, other) if other != 0 else self

    __radd__ = __add__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other if isinstance(other, (int, float, Dim)) else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __repr__(self) -> str:
        return "-1"


def of(symbol: Symbol) -> Dim:
    return Dim(1, Counter([symbol]))


def unknown() -> Dim:
    return of(Symbol())


def is_known(value: Any) -> bool:
    """Whether a size, or a tuple of them at any depth, holds no Dim."""
    return all(map(is_known, value)) if type(value) is tuple else type(value) is not Dim


def symbols(value: Any) -> set[Symbol]:
    """The Symbols in a size, or in a tuple of them at any depth."""
    found: set[Symbol] = set()
    if type(value) is tuple:
        for item in value:
            if type(item) is not int:
                found |= symbols(item)
    elif type(value) is Dim:
        for factor in value.factors:
            found |= {factor} if isinstance(factor, Symbol) else factor.symbols
    return found


def deferred(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)` now if its sizes are known, or else a Dim that stands for it."""
    if is_known(arguments):
        return tracked.call(function, *arguments)
    return Dim(1, Counter([_Deferred(function, arguments, symbols(arguments))]))


def resolve(value: Any, bound: dict[Any, int]) -> Any:
    """`value` with each Dim in it worked out from the symbols in `bound`, which caches results."""
    if type(value) is tuple:
        return tuple(resolve(item, bound) for item in value)
    if type(value) is not Dim:
        return value
    result = value.scale
    for factor in value.factors.elements():
        if factor not in bound and isinstance(factor, _Deferred):
            bound[factor] = tracked.call(factor.function, *resolve(factor.arguments, bound))
        result *= bound[factor]
    return result


def resolve_params(params: Mapping[str, Any], bound: dict[Any, int]) -> dict[str, Any]:
    return {name: resolve(value, bound) for name, value in params.items()}


def differ(a: Any, b: Any) -> bool:
    """Whether two sizes are known to be different."""
    return type(a) is not Dim and type(b) is not Dim and a != b


def shapes_differ(a: Shape, b: Shape) -> bool:
    return a != b and (len(a) != len(b) or any(map(differ, a, b)))


def _broadcast_size(a: int, b: int) -> int:
    return b if a == 1 else a


def broadcast(*shapes: Shape) -> Shape:
    """The shape that all of `shapes` broadcast to."""
    result = max(shapes, key=len)
    for shape in shapes:
        if shape == result or not shape:
            continue
        merged = list(result)
        for axis in range(-len(shape), 0):
            have, size = merged[axis], shape[axis]
            if size == have or size == 1:
                continue
            if have != 1 and differ(have, size):
                listed = " and ".join(str(list(shape)) for shape in shapes)
                raise ValueError(f"shapes {listed} do not broadcast: {have} against {size}")
            if type(have) is Dim and type(size) is Dim:
                merged[axis] = deferred(_broadcast_size, have, size)
            elif have == 1 or type(have) is Dim:
                merged[axis] = size
        result = tuple(merged)
    return result


def normalize_axis(axis: Any, ndim: int) -> int:
    """`axis` counted from the front. As in Paddle, a 0-d tensor has the axes 0 and -1."""
    axis, bound = operator.index(axis), ndim or 1
    if not -bound <= axis < bound:
        raise RangeError(f"axis {axis} is out of range for a tensor of {ndim} dimensions")
    return axis % bound


def normalize_axes(axes: Sequence[Any], ndim: int) -> tuple[int, ...]:
    result = tuple(normalize_axis(axis, ndim) for axis in axes)
    if len(set(result)) != len(result):
        raise ValueError(f"axes {list(axes)} name an axis twice")
    return result
