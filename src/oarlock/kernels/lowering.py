"""From a graph's nodes to stores of scalar expressions, products, and NumPy calls for the rest.

A value stays an expression, inlined into its users, until something needs it in memory. Views
only change the strides in an expression's leaves.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from oarlock.core import dtypes, tracked
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.graph.ir import Node, Var
from oarlock.graph.passes import needed_in_memory
from oarlock.kernels import convolution, products, routines
from oarlock.kernels.expr import EXPENSIVE, Access, Buffer, Expr, NotFusable, number
from oarlock.kernels.steps import HostCall, LibraryCall, Steps
from oarlock.kernels.values import Value, allocate, constant, load
from oarlock.primitives import creation, indexing, maps, views, windows
from oarlock.primitives.convolution import Geometry

_LARGEST_EXPRESSION = 128
_CONVOLUTIONS = {
    "convolve": convolution.convolve,
    "convolve_input_gradient": convolution.input_gradient,
    "convolve_weight_gradient": convolution.weight_gradient,
}


def _constant(value: Any, dtype: dtypes.DType) -> Any:
    return creation.scalar_array(value, dtype).item()


def _folded(rule: Primitive, operands: Any, params: Any, dtype: dtypes.DType) -> Any:
    arrays = [np.array(value, own.numpy) for value, own in operands]
    return rule.run(arrays, dict(params), ((), dtype.numpy)).item()


class Target(Protocol):
    """A GPU, whose libraries have routines for some primitives."""

    def offers(self, name: str) -> bool: ...

    def routine(self, name: str, operands: tuple[Any, ...], params: tuple[Any, ...]) -> Any:
        """None if it declines. An operand is its shape, strides, dtype and alignment."""


class _Orders(NamedTuple):
    """Of the axes in memory: for each operand that must be copied first, and for each result."""

    copies: list[Any]
    results: list[Any]


def _orders(target: Target, *question: Any) -> _Orders | None:
    routine = target.routine(*question)
    return None if routine is None else _Orders(list(routine.copies), list(routine.results))


def _described(value: Value) -> tuple[Any, ...]:
    dtype = value.expr.dtype
    if value.expr.op != "load":
        return value.shape, None, dtype.numpy, True
    _, offset, steps = value.access
    return value.shape, steps, dtype.numpy, offset * dtype.itemsize % 16 == 0


class Lowering:
    """Collects `steps` from nodes whose parameters and result types are known."""

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Mapping[Var, Value],
        outputs: Sequence[Var],
        fuse: bool,
        target: Target | None = None,
    ) -> None:
        self.steps, self._fuse, self._values = Steps(target is not None), fuse, dict(inputs)
        self._target = target
        self._uses = Counter(var for node in nodes for var in set(node.inputs))
        self._in_memory = needed_in_memory(nodes, outputs)
        self._given_out = {value.buffer for value in inputs.values()}

    def add(self, node: Node, params: dict[str, Any], types: Any) -> None:
        primitive: Any = node.primitive
        if self._target and (made := self._on_gpu(self._target, node, params, types)):
            self._values.update(zip(node.outputs, made))
            return
        try:
            operands = [self._values[var] for var in node.inputs]
            if not (primitive.role == "view" or (primitive.role and self._fuse)):
                raise NotFusable
            if any(0 in shape for shape in (types[0], *(value.shape for value in operands))):
                raise NotFusable
            if primitive.role != "view" and any(v.expr.dtype.numpy_only for v in operands):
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

    def _on_gpu(self, target: Target, node: Node, params: Any, types: Any) -> list[Value]:
        """The results of a node that a GPU computes in a way of its own; otherwise none."""
        name, listed = node.primitive.name, types if type(types) is list else [types]
        if name == "literal" and params["array"].size:  # it is uploaded once
            return [load(constant(params["array"]))]
        if not target.offers(name):
            return []
        given = [self._values[var] for var in node.inputs]
        if any(0 in shape for shape, _ in (*listed, *given)):
            return []
        described = tuple(map(_described, given))
        orders = tracked.call(_orders, target, name, described, tuple(params.items()))
        if orders is None or any(o and v.expr.dtype.numpy_only for v, o in zip(given, orders[0])):
            return []
        operands = [
            value if order is None else self.steps.store(value, order)
            for value, order in zip(given, orders.copies)
        ]
        results = [
            allocate(shape, dtypes.of(dtype), order)
            for (shape, dtype), order in zip(listed, orders.results)
        ]
        writes = [value.buffer for value in results]
        call = LibraryCall(
            node.primitive, params, types, operands, writes, node.operator, described
        )
        self.steps.items.append(call)
        return results

    def output(self, var: Var, contiguous: bool) -> Value:
        """`var` as all of a buffer that no input or other output shares; in C order if asked."""
        value = self._stored(var)
        usual = list(range(len(value.shape)))
        fits = 0 in value.shape or (
            value.is_dense() and not (contiguous and value.order() != usual)
        )
        if not fits or value.buffer in self._given_out or value.buffer.array is not None:
            if value.expr.dtype.numpy_only or 0 in value.shape or not self._fuse:
                (value,) = self._host(maps.copy, {}, (value.shape, var.dtype), [value])
            else:
                target = allocate(
                    value.shape, value.expr.dtype, usual if contiguous else value.order()
                )
                self.steps.assign(target, value)
                value = target
        self._given_out.add(value.buffer)
        return value

    @staticmethod
    def _worth_storing(value: Value, uses: int) -> bool:
        """Whether inlining would repeat much work, or read more memory than it saves."""
        if uses > 1 and value.expr.cost > 1:
            return value.expr.cost >= EXPENSIVE or len(value.streams()) > 2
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
        self.steps.items.append(HostCall(primitive, params, types, operands, results, operator))
        return [load(buffer) for buffer in results]

    def _stored(self, var: Var) -> Value:
        """The value of `var` as a load, from now on."""
        self._values[var] = self.steps.stored(self._values[var])
        return self._values[var]

    def _repeatable(self, var: Var, count: int) -> Value:
        """The value of `var`, fit to be read at `count` points."""
        value = self._values[var]
        own = math.prod(value.shape)
        cheap = value.expr.cost <= (4 if own == 1 else 0)
        return value if cheap or own >= count else self._stored(var)

    def _broadcast(self, var: Var, shape: Shape) -> Expr:
        value = self._values[var]
        if not (self.steps.for_gpu and value.expr.cost <= 1):  # a launch costs more than a cast
            value = self._repeatable(var, math.prod(shape))
        added = len(shape) - len(value.shape)
        return (
            value.arranged([*[None] * added, *range(len(value.shape))]) if added else value
        ).expr

    # One method for each role. They take the same arguments, and raise NotFusable to give up.

    def _view(self, view: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        value = self._repeatable(inputs[0], math.prod(shape))
        try:
            return value.restrided(shape, view.layout, **params)
        except NotFusable:
            if dtype.numpy_only or not self._fuse:
                raise
            copy = self.steps.store(value, range(len(value.shape)))
            return copy.restrided(shape, view.layout, **params)

    def _fill(self, fill: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        if fill.name == "iota":
            return Value(shape, Expr("index", dtype, access=Access(None, 0, (int(shape[0] > 1),))))
        return Value(shape, number(tracked.call(_constant, params["value"], dtype), dtype))

    def _map(self, rule: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        args = [self._broadcast(var, shape) for var in inputs]
        if all(arg.op in ("literal", "scalar") for arg in args):
            given = tuple([(arg.attr, arg.dtype) for arg in args])
            folded = tracked.call(_folded, rule, given, tuple(params.items()), dtype)
            return Value(shape, number(folded, dtype))
        args = [arg.cast(dtypes.computed_in(arg.dtype)) for arg in args]
        if callable(rule.scalar):
            result = rule.scalar(*args, **params)
        else:
            result = args[0] if rule.scalar == "cast" else args[0].call(rule.scalar, *args[1:])
        return Value(shape, result.cast(dtype))

    def _gather(self, _: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        source, axis = self._stored(inputs[0]), params["axis"]
        index = self._values[inputs[1]]
        if index.expr.cost >= EXPENSIVE:
            index = self._repeatable(inputs[1], math.prod(shape))
        rank, after = len(index.shape), len(source.shape) - axis - 1
        position = index.arranged([*[None] * axis, *range(rank), *[None] * after]).expr
        bounds = [Expr("scalar", dtypes.int64, attr=sign * source.shape[axis]) for sign in (1, -1)]
        position = indexing.checked_scalar(position.cast(dtypes.int64), *bounds)
        buffer, offset, steps = source.access
        access = Access(buffer, offset, steps[:axis] + (0,) * rank + steps[axis + 1 :])
        step = number(steps[axis], dtypes.int64)
        return Value(shape, Expr("gather", dtype, (position, step), access=access))

    def _join(self, join: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        parts = [self._values[var] for var in inputs]
        order = parts[0].order()
        if join is windows.padded:
            fill = tracked.call(_constant, params["value"], dtype)
            return self.steps.pad(parts[0], params["widths"], fill, order)
        result = allocate(shape, dtype, order, joined=True)
        if join is views.put_view:
            inner = result.restrided(
                parts[1].shape, params["view"].layout, **dict(params["params"])
            )
            targets = [result, inner]
        else:
            edges = itertools.pairwise(itertools.accumulate(params["lengths"], initial=0))
            targets = [result.narrowed(params["axis"], *edge) for edge in edges]
        for target, part in zip(targets, parts):
            self.steps.assign(target, part)
        return result

    def _reduce(self, fold: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        value = self._values[inputs[0]].cast(dtypes.computed_in(dtype))
        if fold.combine == "mul" and dtype.kind == "f":  # partial products need the wider range
            value = value.cast(dtypes.float64)
        axes = fold.axes_of(value.shape, params)
        varies = len(axes) > 1 and any(type(inputs[0].shape[axis]) is not int for axis in axes[1:])
        result = self.steps.fold(value, axes, fold.combine, varies)
        return result.cast(dtypes.computed_in(dtype)).cast(dtype).reshaped(shape)

    def _fold(self, _: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        """Adds to the result once for each block of taps whose windows do not overlap."""
        value = self._values[inputs[0]].cast(dtypes.computed_in(dtype))
        lengths, lead = value.shape[len(shape) :], [views.WHOLE] * len(shape)
        order = value.sliced((*lead, *[0] * len(lengths))).order()
        result = allocate(shape, value.expr.dtype, order, joined=True)
        targets = result.windows(lengths, params["strides"], params["dilations"])
        blocks = [
            [(tap, tap + step, 1) for tap in range(0, length, step)]
            for length, stride, dilation in zip(lengths, params["strides"], params["dilations"])
            for step in [-(-stride // dilation)]
        ]
        keys = [(*lead, *block) for block in itertools.product(*blocks)]
        if math.prod(targets.sliced(keys[0]).shape) != math.prod(shape):
            self.steps.assign(result, Value(shape, number(0, value.expr.dtype)))
        for key in keys:
            target, term = targets.sliced(key), value.sliced(key)
            total = (
                term if key is keys[0] else Value(term.shape, target.expr.call("add", term.expr))
            )
            self.steps.assign(target, total)
        return result.cast(dtype)

    def _scan(self, scan: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any) -> Value:
        values = [self._values[var] for var in inputs]
        return routines.scan(self.steps, scan.step, values, params["axis"], dtype)

    def _scatter(self, kind: Any, inputs: list[Var], params: Any, shape: Shape, _: Any) -> Value:
        values = [self._values[var] for var in inputs]
        return routines.scatter(self.steps, kind.combine, values, params["axis"])

    def _select(self, kind: Any, inputs: list[Var], params: Any, shape: Shape, _: Any) -> Value:
        return getattr(routines, kind.name)(
            self.steps, *[self._values[v] for v in inputs], **params
        )

    def _product(
        self, kind: Any, inputs: list[Var], params: Any, shape: Shape, dtype: Any
    ) -> Value:
        if dtype.kind != "f":
            raise NotFusable
        wide = dtypes.computed_in(dtype)
        a, b = (self.steps.stored(self._values[var].cast(wide)) for var in inputs)
        if kind.name == "matmul":
            return products.matmul(self.steps, a, b, shape).cast(dtype)
        lower = _CONVOLUTIONS[kind.name]
        return lower(self.steps, a, b, shape, Geometry(*params["geometry"])).cast(dtype)
