"""A program of Paddle's operators in the making, with the values of its unknown sizes."""

from __future__ import annotations

import math
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Dim, Shape
from oarlock.formats.model import Block, Operation, Value, values_in
from oarlock.graph.ir import Var
from oarlock.primitives.creation import scalar_array
from paddle._export import terms
from paddle._export.terms import Term

REFUSAL = "refusal"
"""The operation that stands for what cannot be exported. It is an error only if it is needed."""
END = 2**31 - 1
"""A slice's bound that lies beyond every axis."""

_DTYPES = {int: dtypes.int64, float: dtypes.float64, bool: dtypes.bool_}
_KINDS = {"i": int, "u": int, "f": float, "b": bool}
_LONGEST_LISTED = 64  # a longer constant is kept with the parameters


def typed(shape: Shape, dtype: DType | np.dtype) -> Value:
    """A new Value."""
    dtype = dtype if isinstance(dtype, DType) else dtypes.of(dtype)
    return Value(tuple(-1 if type(size) is Dim else int(size) for size in shape), dtype)


def like(x: Any) -> Value:
    return typed(x.shape, x.dtype)


class Builder:
    """Wherever it takes a Value, a Var of the graph will do.

    `scope` holds the Value of each Var, and for an unknown size the Value that is it, or a Value
    and the axis that has it.
    """

    def __init__(
        self,
        accepts: Callable[[Operation], bool],
        find: Callable[[Var], None],
        trace_size: Callable[[Any], Value | None],
    ) -> None:
        """`find` binds a Var that has no Value yet. `trace_size` works out a deferred size, if its
        function is one of tensors."""
        self.operations: list[Operation] = []
        self.scope: ChainMap[Any, Any] = ChainMap()
        self.constants: dict[Value, np.ndarray] = {}
        self.origins: dict[Operation, str] = {}
        self.origin = ""  # the operator that is being written
        self._accepts, self._find, self._trace_size = accepts, find, trace_size

    def value(self, var: Var) -> Value:
        if var not in self.scope:
            self._find(var)
        return self.scope[var]

    def bind(self, var: Var, value: Value) -> None:
        self.scope[var] = value
        for axis, size in enumerate(var.shape):
            if type(size) is Dim:
                self.scope[size] = value, axis

    def _operand(self, operand: Any) -> Any:
        if isinstance(operand, (list, tuple)):
            return list(map(self._operand, operand))
        return self.value(operand) if isinstance(operand, Var) else operand

    def add(self, operation: Operation) -> None:
        operation.operands = self._operand(operation.operands)
        given = [*operation.operands, *(block.results for block in operation.blocks)]
        stops = all(value.stop_gradient for value in values_in(given))
        for result in values_in(operation.results):
            result.stop_gradient = stops or result.dtype.kind not in "fc"  # type: ignore[union-attr]
        self.operations.append(operation)
        self.origins[operation] = self.origin

    def several(
        self, name: str, operands: Sequence[Any], types: Sequence[Any], /, **attributes: Any
    ) -> list[Any]:
        """Add an operation whose results have the shapes and dtypes of `types`."""
        results = [list(map(like, x)) if isinstance(x, list) else like(x) for x in types]
        self.add(Operation(name, list(operands), results, attributes))
        return results

    def emit(self, name: str, operands: Sequence[Any], out: Any, /, **attributes: Any) -> Value:
        return self.several(name, operands, [out], **attributes)[0]

    def refuse(self, reason: str, out: Any) -> Value:
        return self.emit(REFUSAL, [], out, reason=reason)

    @contextmanager
    def apart(self) -> Iterator[None]:
        """What is bound meanwhile is forgotten afterwards."""
        outer, self.scope = self.scope, self.scope.new_child()
        try:
            yield
        finally:
            self.scope = outer

    @contextmanager
    def block(self) -> Iterator[Block]:
        block, outer = Block(), self.operations
        self.operations = block.operations
        with self.apart():
            yield block
        self.operations = outer

    def attempt(self, write: Callable[[], Any]) -> Any:
        """What `write` returns. It is undone if that is None, or if the format lacks a part."""
        start, outer = len(self.operations), self.scope
        with self.apart():
            result = write()
            if result is not None and all(map(self._accepts, self.operations[start:])):
                outer.update(self.scope.maps[0])
                return result
        del self.operations[start:]
        return None

    # Constants

    def full(self, shape: Shape, value: Any, dtype: DType) -> Value:
        """`value` may be an unknown size."""
        out, known = typed(shape, dtype), sizes.is_known(tuple(shape))
        if type(value) is Dim:
            return self.expand(self.cast(self.size(value), dtype), shape)
        array = scalar_array(value, dtype)
        if dtype.kind == "c" or (dtype.kind == "i" and abs(int(array)) > 2**53):
            return self.expand(self.constant(array), shape)
        if known:
            return self.emit("full", [], out, shape=out.shape, value=float(array), dtype=dtype)
        operands = self.full((), value, dtype), self.sizes(shape)
        return self.emit("full_with_tensor", operands, out, dtype=dtype)

    def constant(self, array: np.ndarray) -> Value:
        out = like(array)
        listed = out.dtype in (dtypes.int32, dtypes.int64, dtypes.float32)
        if not (listed and array.ndim and 0 < array.size <= _LONGEST_LISTED):
            out.stop_gradient, self.constants[out] = True, array
            return out
        start, values = self.full(array.shape, 0, dtypes.of(array.dtype)), array.ravel().tolist()
        return self.emit(
            "assign_value_", [start], out, shape=array.shape, dtype=out.dtype, values=values
        )

    # Rearranging

    def cast(self, x: Any, dtype: DType) -> Value:
        if (x := self._operand(x)).dtype is dtype:
            return x
        return self.emit("cast", [x], typed(x.shape, dtype), dtype=dtype)

    def reshape(self, x: Any, shape: Shape) -> Value:
        if x.shape == (shape := tuple(shape)):
            return self._operand(x)
        out = typed(shape, x.dtype)
        is_plain = sum(type(size) is Dim for size in shape) == 1 and 0 not in shape
        return self.emit("reshape", [x, out.shape if is_plain else self.sizes(shape)], out)

    def expand(self, x: Any, shape: Shape) -> Value:
        if x.shape == tuple(shape):
            return self._operand(x)
        return self.emit("expand", [x, self.sizes(shape)], typed(shape, x.dtype))

    def unsqueeze(self, x: Any, axes: Sequence[int]) -> Value:
        shape = list(x.shape)
        for axis in axes:
            shape.insert(axis, 1)
        return self.emit("unsqueeze", [x, list(axes)], typed(tuple(shape), x.dtype))

    def transpose(self, x: Any, order: Sequence[int]) -> Value:
        if list(order) == sorted(order):
            return self._operand(x)
        out = typed(tuple(x.shape[axis] for axis in order), x.dtype)
        return self.emit("transpose", [x], out, perm=list(order))

    def slice(
        self, x: Any, bounds: dict[int, tuple[Any, Any]], dropped: Sequence[int], out: Any
    ) -> Value:
        starts, ends = map(self.sizes, zip(*bounds.values()))
        flags = [1 if type(starts) is type(ends) is list else -1] * len(bounds)
        attributes = {"axes": list(bounds), "infer_flags": flags, "decrease_axis": list(dropped)}
        return self.emit("slice", [x, starts, ends], out, **attributes)

    # Sizes

    def size(self, size: Any) -> Value:
        """A number or a Dim as a 0-d tensor."""
        try:
            return self._worked_out(self._term(size))
        except terms.InexpressibleError as error:
            reason = error.args[0] if error.args else "a size that operators cannot work out"
            return self.refuse(reason, typed((), dtypes.int64))

    def sizes(self, values: Sequence[Any]) -> Any:
        """A list of integers if all are known, and else a tensor."""
        if sizes.is_known(tuple(values)):
            return list(map(int, values))
        parts = [self.cast(self.size(size), dtypes.int64) for size in values]
        return self.emit("stack", [parts], typed((len(parts),), dtypes.int64), axis=0)

    def _term(self, size: Any) -> Any:
        if type(size) is tuple:
            return tuple(map(self._term, size))
        if type(size) is not Dim:
            return size
        if size in self.scope:
            if type(place := self.scope[size]) is tuple:
                return Term("size", (size,), int, True)
            return Term("size", (size,), _KINDS[place.dtype.kind], False)
        factors = list(size.factors.elements())
        if len(factors) > 1 or size.scale != 1:
            return math.prod((self._term(Dim(1, Counter([f]))) for f in factors), start=size.scale)
        if isinstance(factor := factors[0], sizes.Symbol):
            raise terms.InexpressibleError("a size that none of the inputs gives")
        if value := self._trace_size(factor):
            self.scope[size] = value
            return self._term(size)
        return terms.evaluate(factor.function, self._term(factor.arguments))

    def _worked_out(self, term: Any) -> Value:
        out = typed((), dtype := _DTYPES[terms.kind_of(term)])
        if not isinstance(term, Term):
            return self.full((), term, dtype)
        if term.key not in self.scope:
            if term.name == "size":
                value = self.cast(self._read(self.scope[term.operands[0]]), dtype)
            elif term.name == "cast":
                value = self.cast(self._worked_out(term.operands[0]), dtype)
            else:
                value = self.emit(term.name, list(map(self._worked_out, term.operands)), out)
            self.scope[term.key] = value
        return self.scope[term.key]

    def _read(self, place: Any) -> Value:
        if isinstance(place, Value):
            return place
        x, axis = place
        if ("shape", x) not in self.scope:
            self.scope["shape", x] = self.emit("shape64", [x], typed((len(x.shape),), dtypes.int64))
        shape = self.scope["shape", x]
        return self.slice(shape, {0: (axis, axis + 1)}, [0], typed((), dtypes.int64))
