"""The work that lowering asks for, and the ways to ask for it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock.core import tracked
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Access, Buffer, Expr, NotFusable, number
from oarlock.kernels.values import Value, allocate, derived, is_constant, load
from oarlock.primitives import reductions, views, windows

_PIECE = 1 << 15  # elements in each piece of a split reduction, whatever the thread count
_VECTOR = 8  # columns that are worth reducing side by side
_ENOUGH_ROWS = 16  # a reduction with fewer independent rows is split


@dataclass
class Store:
    """Writes `value` over a loop nest. `combine` folds the axes on which `target` stays put.

    any_length: whether one kernel is to serve however long those are.
    """

    shape: Shape
    target: Access
    value: Expr
    combine: str | None = None
    any_length: bool = False

    def reads(self) -> list[Buffer]:
        return [e.access.buffer for e in self.value.walk() if e.access and e.access.buffer]


@dataclass
class HostCall:
    """A primitive on NumPy."""

    primitive: Primitive
    params: dict[str, Any]
    types: Any
    operands: list[Value]
    writes: list[Buffer]
    operator: str  # the name for its errors


@dataclass
class LibraryCall(HostCall):
    """A primitive in a GPU's library. It runs among the kernels, on memory that they lay out."""

    described: tuple[Any, ...]  # the operands, as the library was told of them


class Steps:
    """Stores, host calls, products, routines, and lists of stores that are to be one kernel.

    for_gpu: whether to leave out what suits only a CPU's caches and few threads.
    """

    def __init__(self, for_gpu: bool = False) -> None:
        self.items: list[Any] = []
        self.for_gpu = for_gpu

    def assign(self, target: Value, value: Value) -> None:
        """Write `value` where the load `target` reads, walking that memory in order."""
        order = target.order()
        target, value = target.permuted(order), value.permuted(order)
        self.items.append(Store(target.shape, target.access, value.expr))

    def store(self, value: Value, order: Sequence[int] | None = None) -> Value:
        """A copy in a buffer of its own. That of a constant in another order is a constant."""
        if order is not None and is_constant(value) and all(type(n) is int for n in value.shape):
            moved = value.permuted(order)
            if moved.access.strides.count(0) == moved.shape.count(1):
                return load(derived(moved.access, moved.shape, np.asarray)).unpermuted(order)
        target = allocate(value.shape, value.expr.dtype, value.order() if order is None else order)
        self.assign(target, value)
        return target

    def stored(self, value: Value) -> Value:
        return value if value.expr.op == "load" else self.store(value)

    def pad(self, value: Value, widths: windows.Widths, fill: Any, order: Sequence[int]) -> Value:
        dtype = value.expr.dtype
        shape = tuple(size + low + high for size, (low, high) in zip(value.shape, widths))
        result = rest = allocate(shape, dtype, order, joined=True)
        borders = []
        for axis in order:
            low, end = widths[axis][0], widths[axis][0] + value.shape[axis]
            borders += [rest.narrowed(axis, 0, low), rest.narrowed(axis, end, None)]
            rest = rest.narrowed(axis, low, end)
        self.assign(rest, value)
        for border in borders:
            if 0 not in border.shape:
                self.assign(border, Value(border.shape, number(fill, dtype)))
        return result

    def fold(self, value: Value, axes: Sequence[int], combine: str, varies: bool = False) -> Value:
        """A reduction, with its axes left in at size 1. `varies` over images of unknown sizes."""
        order = value.order()
        value, moved = value.permuted(order), sorted(order.index(axis) for axis in axes)
        if varies and moved[-1] < len(order) - 1 and value.shape[-1] >= _VECTOR:
            # Lines, then their results: unlike pieces, that takes the same kernels at every size.
            for part in (moved[-1:], moved[:-1]):
                value = self._fold_whole(value, part, combine, any_length=True)
            return value.unpermuted(order)
        return self.fold_in_order(value, moved, combine).unpermuted(order)

    def _fold_whole(
        self, value: Value, axes: Sequence[int], combine: str, any_length: bool = False
    ) -> Value:
        if all(value.shape[axis] == 1 for axis in axes):
            return value
        kept = reductions.kept_shape(value.shape, tuple(axes))
        target = allocate(kept, value.expr.dtype, range(len(kept)))
        self.items.append(Store(value.shape, target.access, value.expr, combine, any_length))
        return target

    def fold_in_order(self, value: Value, axes: Sequence[int], combine: str) -> Value:
        """The same, for a value whose axes are in the order in which to walk them."""
        axes = tuple(sorted(axis for axis in axes if value.shape[axis] > 1))
        if not axes:
            return value
        kept = reductions.kept_shape(value.shape, axes)
        if len(axes) > 1 and axes[1] == axes[0] + 1:
            with suppress(NotFusable):  # one long axis splits more evenly than two
                shape = list(value.shape)
                shape[axes[0] : axes[1] + 1] = 1, shape[axes[0]] * shape[axes[1]]
                return self.fold_in_order(value.reshaped(shape), axes, combine)
        if not self.for_gpu and (length := tracked.call(_piece_length, value.shape, axes)):
            return self._fold_in_pieces(value, axes, combine, length).reshaped(kept)
        return self._fold_whole(value, axes, combine)

    def _fold_in_pieces(
        self, value: Value, axes: Sequence[int], combine: str, length: int
    ) -> Value:
        """First within pieces of the outermost reduced axis, in parallel, then across them."""
        first = axes[0]
        count, rest = divmod(value.shape[first], length)
        pieces = value.narrowed(first, 0, count * length).split(first, count)
        partial = self.fold_in_order(pieces, [axis + 1 for axis in axes], combine)
        total = self.fold_in_order(partial, [first], combine).sliced((*[views.WHOLE] * first, 0))
        if rest:
            last = self.fold_in_order(value.narrowed(first, count * length, None), axes, combine)
            return Value(total.shape, total.expr.call(combine, last.expr))
        return total


def _piece_length(shape: Shape, axes: Sequence[int]) -> int:
    """How much of the outermost reduced axis goes into one piece; 0 to leave it whole."""
    size, last = shape[axes[0]], max(axis for axis, size in enumerate(shape) if size > 1)
    outer = shape[: last if last in axes else axes[0]]
    rows = math.prod(size for axis, size in enumerate(outer) if axis not in axes)
    if rows >= _ENOUGH_ROWS or math.prod(shape) < 2 * _PIECE * rows:
        return 0
    shortest = 1 if last in axes else 64 // math.prod(shape[axis] for axis in axes[1:])
    length = max(_PIECE // math.prod(shape[axes[0] + 1 :]), shortest, 1)
    if size < 2 * length:
        return 0
    nearby = range(length, max(length // 2, length - 512), -1)
    return next((divisor for divisor in nearby if size % divisor == 0), length)
