"""From the steps of a graph to Paddle's operators.

An operator is written by its own rule, or else as its primitives; a primitive by its own rule, or
else by a decomposition.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.state import using
from oarlock.formats.model import Block, Operation, Value, values_in
from oarlock.graph import ir
from oarlock.graph.ir import Call, Graph, Node, Var
from oarlock.primitives import views
from paddle._export import algebra, decompositions, images, operators, primitives  # noqa: F401
from paddle._export.builder import REFUSAL, Builder, like, typed
from paddle._exported import folding


class Lowering:
    """`accepts` says whether the format has an operation."""

    def __init__(self, accepts: Callable[[Operation], bool]) -> None:
        self.builder = Builder(accepts, self._find, self._folded_size)
        self._makers: dict[Var, Node] = {}
        self._decomposing: list[str] = []

    def run(self, steps: Sequence[Node | Call], outputs: Sequence[Var]) -> list[Value]:
        """Write what `outputs` need of the steps, whose inputs are bound."""
        b, nodes = self.builder, [node for step in steps for node in ir.nodes_in(step)]
        self._makers.update((var, node) for node in nodes for var in node.outputs)
        given = [var for node in nodes for var in node.outputs if var in b.scope]
        needed, outer = set(ir.prune(nodes, outputs, given)), b.origin
        for step in steps:
            if body := [node for node in ir.nodes_in(step) if node in needed]:
                b.origin = outer or str(body[0].operator or body[0].primitive.name)
                if not (isinstance(step, Call) and self._by_name(step, body)):
                    for node in body:
                        self._node(node)
        b.origin = outer
        return list(map(b.value, outputs))

    def _find(self, var: Var) -> None:
        """One that was passed over, such as a part of an operator that a backward pass reads."""
        if var in self._makers:
            self._node(self._makers[var])
        else:
            self.builder.scope[var] = self.builder.refuse("a value that is not computed", var)

    def _folded_size(self, deferred: Any) -> Value | None:
        """One that a loaded model has left as an operator on other sizes."""
        if getattr(deferred.function, "func", None) is not folding._element:
            return None
        (function, types), (index, *columns) = deferred.function.args, deferred.arguments
        with using(graph := Graph(aliasing=False), grad=False):
            result = function(*(folding.Folded(x, *kind) for x, kind in zip(columns, types)))
            element = views.flatten(result)[index] if result.ndim else result
        return self.run(graph.steps, [element._data])[0]

    def _by_name(self, call: Call, body: list[Node]) -> bool:
        b, rule = self.builder, operators.rule_for(call)
        if rule is None:
            return False
        for node in body:
            if node.primitive is ir.read_size:
                self._node(node)
        if (results := b.attempt(functools.partial(rule, b))) is None:
            return False
        self._bind(ir.vars_in(call.results), results)
        return True

    def _bind(self, variables: Sequence[Var], results: Any) -> None:
        for var, value in zip(variables, values_in([results]), strict=True):
            self.builder.bind(var, value)

    def _node(self, node: Node) -> None:
        b, name = self.builder, node.primitive.name
        if all(var in b.scope for var in node.outputs):
            return
        out, results = node.outputs if len(node.outputs) > 1 else node.outputs[0], None
        if name in ("switch", "loop"):
            results = self._switch(node) if name == "switch" else self._loop(node)
        elif isinstance(out, Var) and 0 in out.shape and sizes.is_known(out.shape):
            results = b.attempt(lambda: b.full(out.shape, 0, dtypes.of(out.dtype)))
        elif rule := primitives.RULES.get(name):
            for var in node.inputs:
                b.value(var)
            write = functools.partial(rule, b, out, *node.inputs, **node.params)
            results = b.attempt(write)
        if results is None:
            results = self._decomposed(node)
        if results is None:
            kinds = " and ".join(dict.fromkeys(str(var.dtype) for var in node.inputs))
            reason = f"its step {name}" + f" of {kinds}" * bool(kinds)
            results = b.several(REFUSAL, node.inputs, node.outputs, reason=reason)
        self._bind(node.outputs, results)

    def _decomposed(self, node: Node) -> list[Value] | None:
        function, name = decompositions.decomposition_of(node.primitive), node.primitive.name
        if function is None or self._decomposing.count(name) > 1:  # it has led nowhere
            return None
        b, graph = self.builder, Graph(aliasing=False)
        with using(graph, grad=False):
            operands = [graph.input(var.shape, var.dtype) for var in node.inputs]
            if (results := function(*operands, **node.params)) is None:
                return None
        b.scope.update(zip(graph.inputs, map(b.value, node.inputs)))
        results = results if isinstance(results, list) else [results]
        self._decomposing.append(name)
        values = self.run(graph.steps, [result._data for result in results])
        self._decomposing.pop()
        return values

    # Control flow

    def _inline(self, routine: Any, operands: Sequence[Value]) -> list[Value]:
        with self.builder.apart():
            for var, slot in zip(routine.capture.inputs, routine.slots):
                self.builder.bind(var, operands[slot])
            return self.run(routine.steps, routine.capture.outputs)

    def _own(self, values: Sequence[Value], types: Sequence[Any]) -> list[Value]:
        """Copies, since Paddle's blocks hand over the memory of what they take and give."""
        return [self.builder.emit("assign", [x], out) for x, out in zip(values, types)]

    def _operands(self, node: Node) -> tuple[list[Value], list[Var]]:
        """With the node's results. Neither has the position of the random stream."""
        end = -1 if any(routine.impure for routine in node.primitive.routines) else None  # type: ignore[attr-defined]
        return list(map(self.builder.value, node.inputs[:end])), node.outputs[:end]

    def _with_position(self, node: Node, results: list[Value]) -> list[Value]:
        rest = node.outputs[len(results) :]
        return results + [self.builder.refuse("the random stream", var) for var in rest]

    def _switch(self, node: Node) -> list[Value]:
        b, (operands, types) = self.builder, self._operands(node)
        index = b.reshape(operands[-1], ())

        def chosen(routines: Sequence[Any], number: int) -> list[Value]:
            """The results of the first routine if it has this number, and else of a later one."""
            if len(routines) == 1:
                return self._own(self._inline(routines[0], operands), types)
            with b.block() as first:
                first.results = chosen(routines[:1], number)
            with b.block() as rest:
                rest.results = chosen(routines[1:], number + 1)
            if index.dtype is dtypes.bool_ and not number:
                condition, blocks = index, [rest, first]
            else:
                pair = b.cast(index, dtypes.int64), b.size(number)
                condition, blocks = b.emit("equal", pair, typed((), dtypes.bool_)), [first, rest]
            b.add(operation := Operation("if", [condition], list(map(like, types)), {}, blocks))
            return operation.results

        return self._with_position(node, chosen(node.primitive.routines, 0))  # type: ignore[attr-defined]

    def _loop(self, node: Node) -> list[Value]:
        b, (operands, types) = self.builder, self._operands(node)
        test, step = node.primitive.routines  # type: ignore[attr-defined]
        carried = len(step.slots) - len(step.block.captured)
        tested, stepped = _written(test), [*range(carried), *_written(step)]
        slots = list(dict.fromkeys([*stepped, *tested]))

        def state_after_test() -> list[Value]:
            verdict, *changes = self._inline(test, operands)
            _renew(operands, tested, changes)
            return [b.reshape(verdict, ()), *self._own([operands[at] for at in slots], types)]

        first = state_after_test()
        with b.block() as body:
            body.arguments = list(map(like, types))
            _renew(operands, slots, body.arguments)
            _renew(operands, stepped, self._inline(step, operands))
            verdict, *values = state_after_test()
            body.results = [*self._own([verdict], [verdict]), *values]
        first[:1] = self._own(first[:1], first[:1])
        b.add(operation := Operation("while", first, list(map(like, types)), {}, [body]))
        return self._with_position(node, operation.results)


def _written(routine: Any) -> list[int]:
    """The slots of the tensors from outside that it changes in place."""
    captured = list(routine.block.captured.values())
    slots = routine.slots[len(routine.slots) - len(captured) :]
    return [slot for slot, (_, now, var) in zip(slots, captured) if now._data is not var]


def _renew(operands: list[Value], slots: Sequence[int], values: Sequence[Value]) -> None:
    for slot, value in zip(slots, values, strict=True):
        operands[slot] = value


def drop_unused(block: Block, used: set[Value]) -> None:
    """Leave only the operations that the results need. `used` gets all that those read."""
    used.update(block.results)
    kept = []
    for operation in reversed(block.operations):
        if not used.isdisjoint(values_in(operation.results)):
            kept.append(operation)
            used.update(values_in(operation.operands))
            for inner in operation.blocks:
                drop_unused(inner, used)
    block.operations = kept[::-1]
