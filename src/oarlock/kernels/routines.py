"""Work that is no loop over independent elements, such as scans, scatters and selections.

Each has a kernel of its own, which sees a tensor as three axes: those before the one that it works
along, that one, and those after it.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Access, Buffer, Expr, NotFusable
from oarlock.kernels.steps import Steps
from oarlock.kernels.values import Value, allocate
from oarlock.primitives.coordinates import LONG_LINE

MOST_SELECTED = 64


@dataclass(eq=False)
class Routine:
    """Its operands have three axes, the last of them consecutive. It writes the last operand."""

    kind: str
    variant: Any
    dtype: DType
    shape: tuple[int, int, int]  # of the first operand
    operands: list[Access]
    size: int = 0  # of the result along the axis, where that is another

    @property
    def buffers(self) -> list[Buffer]:
        return [access.buffer for access in self.operands if access.buffer]

    @property
    def writes(self) -> list[Buffer]:
        return self.buffers[-1:]


def _around(shape: Shape, axis: int, count: int = 1) -> tuple[int, int, int]:
    end = axis + count
    return math.prod(shape[:axis]), math.prod(shape[axis:end]), math.prod(shape[end:])


def _operand(steps: Steps, value: Value, shape: Shape) -> Access:
    """`value` in memory with that shape, where it lies if its strides allow."""
    if value.expr.op in ("literal", "scalar") and shape[-1] == 1:
        return steps.store(Value((1,) * len(shape), value.expr)).access
    with suppress(NotFusable):
        seen = value.reshaped(shape)
        if seen.expr.op == "load" and (shape[-1] == 1 or seen.access.strides[-1] == 1):
            return seen.access
    return steps.store(value, range(len(value.shape))).reshaped(shape).access


def _result(shape: Shape, dtype: DType, joined: bool = False) -> Value:
    return allocate(shape, dtype, range(len(shape)), joined)


def scan(steps: Steps, step: str, values: list[Value], axis: int, dtype: DType) -> Value:
    wide = [value.cast(dtypes.computed_in(value.expr.dtype)) for value in values]
    shape, result = _around(wide[0].shape, axis), _result(wide[0].shape, dtypes.computed_in(dtype))
    operands = [_operand(steps, value, shape) for value in (*wide, result)]
    steps.items.append(Routine("scan", step, wide[0].expr.dtype, shape, operands))
    return result.cast(dtype)


def scatter(steps: Steps, combine: str | None, values: list[Value], axis: int) -> Value:
    x, index, updates = values
    if len(index.shape) == 1 and (order := updates.order()) != sorted(order):
        moved = [x.permuted(order), index, updates.permuted(order)]
        return _scatter(steps, combine, moved, order.index(axis)).unpermuted(order)
    return _scatter(steps, combine, values, axis)


def _scatter(steps: Steps, combine: str | None, values: list[Value], axis: int) -> Value:
    x, index, updates = values
    dtype = dtypes.computed_in(x.expr.dtype)
    result, shape = _result(x.shape, dtype, True), _around(updates.shape, axis, len(index.shape))
    steps.assign(result, x.cast(dtype))
    operands = [
        _operand(steps, updates.cast(dtype), shape),
        _operand(steps, index.cast(dtypes.int64), (1, shape[1], 1)),
        result.reshaped(_around(x.shape, axis)).access,
    ]
    steps.items.append(Routine("scatter", combine, dtype, shape, operands, x.shape[axis]))
    return result.cast(x.expr.dtype)


def path_sums(steps: Steps, moves: Value) -> Value:
    """An item is one lattice of the batch. Each step has a line of moves for each distance."""
    length, width, batch, states = moves.shape
    if steps.for_gpu or moves.expr.dtype is not dtypes.computed_in(moves.expr.dtype):
        raise NotFusable
    result = _result((length + 1, batch, states), moves.expr.dtype, True)
    lines = [_operand(steps, moves, (length * width, batch, states)), result.access]
    operands = [Access(buffer, at, (s[1], s[0], s[2])) for buffer, at, s in lines]
    steps.items.append(Routine("paths", width, moves.expr.dtype, (batch, length, states), operands))
    return result


def sparse_times_dense(
    steps: Steps, x: Value, y: Value, rows: Value, cols: Value, height: int, rising: Any
) -> Value:
    """For long rows in order, where finding each row's start costs little."""
    (count,), width, dtype = x.shape, y.shape[1], dtypes.computed_in(x.expr.dtype)
    if steps.for_gpu or rising != "rows" or height * LONG_LINE > count or dtype.kind != "f":
        raise NotFusable
    result = _result((height, width), dtype)
    operands = [_operand(steps, vector, (1, 1, count)) for vector in (x.cast(dtype), rows, cols)]
    operands += [_operand(steps, part, (1, *part.shape)) for part in (y.cast(dtype), result)]
    steps.items.append(Routine("rows", None, dtype, (1, count, width), operands, height))
    return result.cast(x.expr.dtype)


def top_positions(steps: Steps, value: Value, k: int, axis: int, largest: bool) -> Value:
    if k > MOST_SELECTED:
        raise NotFusable
    order = [*(other for other in range(len(value.shape)) if other != axis), axis]
    rows = value.cast(dtypes.computed_in(value.expr.dtype)).permuted(order)
    shape = (math.prod(rows.shape[:-1]), 1, rows.shape[-1])
    result = _result((*rows.shape[:-1], k), dtypes.int64)
    operands = [_operand(steps, rows, shape), result.reshaped((shape[0], 1, k)).access]
    steps.items.append(Routine("select", largest, rows.expr.dtype, shape, operands, k))
    return result.unpermuted(order)


def extreme_position(steps: Steps, value: Value, axis: int, largest: bool) -> Value:
    """Two reductions: the extreme, then the least position that holds it or a NaN."""
    value = steps.stored(value).cast(dtypes.computed_in(value.expr.dtype))
    x, shape = value.expr, value.shape
    extreme = steps.fold(value, [axis], "max" if largest else "min").expr
    narrow = dtypes.int32 if shape[axis] < 1 << 31 else dtypes.int64
    along = tuple(int(other == axis and size > 1) for other, size in enumerate(shape))
    position = Expr("index", dtypes.int64, access=Access(None, 0, along)).cast(narrow)
    found = x.call("eq", extreme).call("or", x.call("ne", x))
    chosen = found.select(position, Expr("scalar", narrow, attr=shape[axis]))
    least = steps.fold(Value(shape, chosen), [axis], "min").cast(dtypes.int64)
    return least.reshaped((*shape[:axis], *shape[axis + 1 :]))
