"""From a graph's nodes to stores of scalar expressions, and NumPy calls for the rest.

A value stays an expression, inlined into its users, until something needs it in memory. Views
only change the strides in an expression's leaves.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes, strides
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.graph.ir import Node, Var
from oarlock.graph.passes import needed_in_memory
from oarlock.kernels.expr import EXPENSIVE, Access, Buffer, Expr, NotFusable, number, reshaper
from oarlock.primitives import creation, indexing, maps, reductions, views

_LARGEST_EXPRESSION = 128
_CHUNK = 1 << 15  # elements in each piece of a split reduction, whatever the thread count
_ENOUGH_ROWS = 16  # a reduction with fewer independent rows is split


class Value(NamedTuple):
    """An expression over the loop nest `shape`."""

    shape: Shape
    expr: Expr

    @property
    def buffer(self) -> Buffer:
        assert self.expr.access and self.expr.access.buffer
        return self.expr.access.buffer

    def is_whole(self) -> bool:
        """Whether this load reads all of its buffer in order."""
        in_order = self.expr.access == Access(self.buffer, 0, strides.contiguous(self.shape))
        return in_order and math.prod(self.shape) == math.prod(self.buffer.shape)


@dataclass
class Store:
    """Writes `value` over a loop nest; `combine` folds the axes on which `target` stays put."""

    shape: Shape
    target: Access
    value: Expr
    combine: str | None = None


@dataclass
class HostCall:
    """A primitive on NumPy."""

    primitive: Primitive
    params: dict[str, Any]
    types: Any
    operands: list[Value]
    results: list[Buffer]
    operator: str  # the name for its errors


def load(buffer: Buffer, access: Access | None = None) -> Value:
    return Value(
        buffer.shape, Expr("load", dtypes.of(buffer.dtype), access=access or buffer.whole())
    )


class Lowering:
    """Collects `steps` from nodes whose parameters and result types are known."""

    def __init__(
        self, nodes: Sequence[Node], inputs: Mapping[Var, Value], outputs: Sequence[Var], fuse: bool
    ) -> None:
        self._fuse = fuse
        self.steps: list[Store | HostCall] = []
        self._values = dict(inputs)
        self._uses = Counter(var for node in nodes for var in set(node.inputs))
        self._in_memory = needed_in_memory(nodes, outputs)
        self._given_out = {value.buffer for value in inputs.values()}

    def add(self, node: Node, params: dict[str, Any], types: Any) -> None:
        primitive: Any = node.primitive
        try:
            operands = [self._values[var] for var in node.inputs]
            if not (primitive.role == "view" or (primitive.role and self._fuse)):
                raise NotFusable
            if any(0 in shape for shape in (types[0], *(value.shape for value in operands))):
                raise NotFusable
            if primitive.role != "view" and any(v.expr.dtype.is_complex for v in operands):
                raise NotFusable
            rule = getattr(self, f"_{primitive.role}")
            value = rule(primitive, node.inputs, params, types[0], dtypes.of(types[1]))
        except NotFusable:
            operands = [self._stored(var) for var in node.inputs]
            results = self._host(primitive, params, types, operands, node.operator)
            self._values.update(zip(node.outputs, results))
            return
        (var,) = node.outputs
        self._values[var] = value
        if var in self._in_memory or self._worth_storing(value, self._uses[var]):
            self._stored(var)

    def output(self, var: Var) -> Buffer:
        """A contiguous buffer with the value of `var`, which no input or other output shares."""
        value = self._stored(var)
        if not value.is_whole() or value.buffer in self._given_out:
            if value.expr.dtype.is_complex or 0 in value.shape or not self._fuse:
                (value,) = self._host(maps.copy, {}, (value.shape, var.dtype), [value])
            else:
                value = self._store(value)
        self._given_out.add(value.buffer)
        return value.buffer

    @staticmethod
    def _worth_storing(value: Value, uses: int) -> bool:
        """Whether inlining would repeat much work, or read more memory than it saves."""
        if uses > 1 and value.expr.cost > 1:
            accesses = {expr.access for expr in value.expr.walk() if expr.op == "load"}
            streams = [a for a in accesses if a and a.strides.count(0) == value.shape.count(1)]
            return value.expr.cost >= EXPENSIVE or len(streams) > 2
        return value.expr.cost > _LARGEST_EXPRESSION

    def _host(
        self,
        primitive: Primitive,
        params: dict[str, Any],
        types: Any,
        operands: list[Value],
        operator: str = "",
    ) -> list[Value]:
        listed = types if type(types) is list else [types]
        results = [Buffer(tuple(size or 0 for size in shape), dtype) for shape, dtype in listed]
        self.steps.append(HostCall(primitive, params, types, operands, results, operator))
        return [load(buffer) for buffer in results]

    def _store(self, value: Value) -> Value:
        buffer = Buffer(value.shape, value.expr.dtype.numpy)
        self.steps.append(Store(value.shape, buffer.whole(), value.expr))
        return load(buffer)

    def _stored(self, var: Var) -> Value:
        """The value of `var` as a load, from now on."""
        value = self._values[var]
        if value.expr.op != "load":
            value = self._values[var] = self._store(value)
        return value

    def _restrided(self, value: Value, view: Any, params: dict[str, Any], shape: Shape) -> Value:
        def move(access: Access) -> Access:
            layout = view.layout(value.shape, access.strides, **params)
            if layout is None:
                raise NotFusable
            steps = tuple([0 if size == 1 else step for size, step in zip(shape, layout[1])])
            return Access(access.buffer, access.offset + layout[0], steps)

        return Value(shape, value.expr.moved(move))

    def _repeatable(self, var: Var, count: int) -> Value:
        """The value of `var`, fit to be read at `count` points."""
        value = self._values[var]
        own = math.prod(value.shape)
        cheap = value.expr.cost <= (4 if own == 1 else 0)
        return value if cheap or own >= count else self._stored(var)

    def _broadcast(self, var: Var, shape: Shape) -> Expr:
        value = self._repeatable(var, math.prod(shape))
        padding = (0,) * (len(shape) - len(value.shape))
        if not padding:
            return value.expr
        return value.expr.moved(lambda access: access._replace(strides=padding + access.strides))

    # One method for each role. They take the same arguments, and raise NotFusable to give up.

    def _view(self, view: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        value = self._repeatable(inputs[0], math.prod(shape))
        try:
            return self._restrided(value, view, params, shape)
        except NotFusable:
            if dtype.is_complex or not self._fuse:
                raise
            return self._restrided(self._store(value), view, params, shape)

    def _fill(self, fill: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        if fill.name == "iota":
            return Value(shape, Expr("index", dtype, access=Access(None, 0, (int(shape[0] > 1),))))
        return Value(shape, number(creation.scalar_array(params["value"], dtype).item(), dtype))

    def _map(self, rule: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        args = [self._broadcast(var, shape) for var in inputs]
        if all(arg.op in ("literal", "scalar") for arg in args):
            arrays = [np.array(arg.attr, arg.dtype.numpy) for arg in args]
            return Value(shape, number(rule.run(arrays, params, ((), dtype.numpy)).item(), dtype))
        args = [arg.cast(dtypes.computed_in(arg.dtype)) for arg in args]
        if callable(rule.scalar):
            result = rule.scalar(*args)
        else:
            result = args[0] if rule.scalar == "cast" else args[0].call(rule.scalar, *args[1:])
        return Value(shape, result.cast(dtype))

    def _gather(self, _: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        source, axis = self._stored(inputs[0]), params["axis"]
        index = self._values[inputs[1]]
        if index.expr.cost >= EXPENSIVE:
            index = self._repeatable(inputs[1], math.prod(shape))
        before, after = (0,) * axis, (0,) * (len(source.shape) - axis - 1)
        position = index.expr.moved(lambda a: a._replace(strides=before + a.strides + after))
        bounds = [Expr("scalar", dtypes.int64, attr=sign * source.shape[axis]) for sign in (1, -1)]
        position = indexing.checked_scalar(position.cast(dtypes.int64), *bounds)
        assert source.expr.access
        buffer, offset, steps = source.expr.access
        access = Access(buffer, offset, steps[:axis] + (0,) * len(index.shape) + steps[axis + 1 :])
        step = number(steps[axis], dtypes.int64)
        return Value(shape, Expr("gather", dtype, (position, step), access=access))

    def _join(self, join: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        buffer = Buffer(shape, dtype.numpy, joined=True)
        parts = [self._values[var] for var in inputs]
        if join is views.put_view:
            inner = self._restrided(
                load(buffer), params["view"], dict(params["params"]), parts[1].shape
            )
            targets = [buffer.whole(), inner.expr.access]
        else:
            steps, axis, start, targets = buffer.whole().strides, params["axis"], 0, []
            for part in parts:
                own = tuple(0 if size == 1 else step for size, step in zip(part.shape, steps))
                targets.append(Access(buffer, start * steps[axis], own))
                start += part.shape[axis]
        for part, target in zip(parts, targets):
            assert target
            self.steps.append(Store(part.shape, target, part.expr))
        return load(buffer)

    def _reduce(self, fold: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        value = self._values[inputs[0]]
        wide = Value(value.shape, value.expr.cast(dtypes.computed_in(dtype)))
        result = self._folded(wide, fold.axes_of(value.shape, params), fold.combine)
        return Value(shape, result.expr.cast(dtype).moved(reshaper(result.shape, shape)))

    def _folded(self, value: Value, axes: Sequence[int], combine: str) -> Value:
        """The reduction, with its axes left in at size 1."""
        shape = value.shape
        axes = tuple(axis for axis in axes if shape[axis] > 1)
        if not axes:
            return value
        kept = reductions.kept_shape(shape, axes)
        if length := _piece_length(shape, axes):
            return self._folded_in_pieces(value, axes, combine, length)
        buffer = Buffer(kept, value.expr.dtype.numpy)
        self.steps.append(Store(shape, buffer.whole(), value.expr, combine))
        return load(buffer)

    def _folded_in_pieces(
        self, value: Value, axes: Sequence[int], combine: str, length: int
    ) -> Value:
        """First within pieces of the outermost reduced axis, in parallel, then across them."""
        first, shape, kept = axes[0], value.shape, reductions.kept_shape(value.shape, tuple(axes))
        count, rest = divmod(shape[first], length)

        def part(start: int, *lengths: int) -> Value:
            def move(access: Access) -> Access:
                steps, step = access.strides, access.strides[first]
                spacing = (step * length, step)[-len(lengths) :]
                inner = [0 if size == 1 else s for size, s in zip(lengths, spacing)]
                steps = (*steps[:first], *inner, *steps[first + 1 :])
                return Access(access.buffer, access.offset + start * step, steps)

            return Value((*shape[:first], *lengths, *shape[first + 1 :]), value.expr.moved(move))

        pieces = self._folded(part(0, count, length), [axis + 1 for axis in axes], combine)
        total = self._folded(pieces, [first], combine)
        result = total.expr.moved(reshaper(total.shape, kept))
        if rest:
            result = result.call(
                combine, self._folded(part(count * length, rest), axes, combine).expr
            )
        return Value(kept, result)


def _piece_length(shape: Shape, axes: Sequence[int]) -> int:
    """How much of the outermost reduced axis goes into one piece; 0 to leave it whole."""
    last = max(axis for axis, size in enumerate(shape) if size > 1)
    rows = math.prod(size for axis, size in enumerate(shape[:last]) if axis not in axes)
    if rows >= _ENOUGH_ROWS or math.prod(shape) < 2 * _CHUNK * rows:
        return 0
    length = max(_CHUNK // math.prod(shape[axes[0] + 1 :]), 1 if last in axes else 64)
    return length if shape[axes[0]] >= 2 * length else 0
