"""Running a program's operations, on tensors with data or in a graph."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from typing import Any

from oarlock.core import errors
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.formats.model import Block, Model, Operation, Value, values_in, walk
from oarlock.primitives import creation, maps, views
from paddle._exported.arrays import Packed, packed
from paddle._exported.folding import Folded, tensor_of
from paddle._exported.registry import find

CONTROL = {"if": "branch", "while": "loop", "pylayer": "inline"}
_NOT_IN_PLACE = ("batch_norm_", "sync_batch_norm_", "share_data_", "rnn_")
_RETRACES = 64  # a loop's body is traced again when its sizes change, and so are the loops in it

Scope = MutableMapping[Value, Any]


def _target(operation: Operation) -> Value | None:
    """The operand that an operation changes in place to its first result."""
    name = operation.name
    if name in _NOT_IN_PLACE or not (name.endswith("_") or name == "array_pop"):
        return None
    target = operation.operands[name == "assign_out_"]
    return target if type(target) is Value else None


class Interpreter:
    """Tensors are never written to. A change in place gives the operand's Value a new tensor."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.roots: dict[Value, Value] = {}  # of the results that are an operand, changed
        self.items: dict[Value, Value] = {}  # what each array is seen to hold
        self.size = 0
        for operation in walk(model.operations):
            self.size += 1
            if (target := _target(operation)) and operation.results[0]:
                self.roots[operation.results[0]] = self.root(target)
            if operation.name == "array_write_" and target:
                self.items[self.root(target)] = operation.operands[1]
        for operation in reversed(list(walk(model.operations))):
            if operation.name == "while":
                for start, inner in zip(operation.operands[1:], operation.blocks[0].arguments):
                    if inner in self.items:
                        self.items[self.root(start)] = self.items[inner]
        changed = self.written(model.operations, dict.fromkeys(model.parameters.values()))
        self.changed = [name for name, value in model.parameters.items() if value in changed]

    def root(self, value: Value) -> Value:
        return self.roots.get(value, value)

    def written(self, operations: Sequence[Operation], scope: Scope) -> list[Value]:
        """The Values of `scope` that the operations change in place."""
        targets = (self.root(x) for x in map(_target, walk(operations)) if x)
        return [target for target in dict.fromkeys(targets) if target in scope]

    def run(self, inputs: Sequence[Tensor], parameters: Mapping[str, Tensor]) -> list[Tensor]:
        """The outputs, and then the new value of each parameter in `changed`."""
        model = self.model
        scope: dict[Value, Any] = dict(zip(model.inputs.values(), inputs))
        scope |= {value: parameters[name] for name, value in model.parameters.items()}
        wanted = [*model.outputs.values(), *map(model.parameters.__getitem__, self.changed)]
        results = _Run(self).block(Block([], model.operations, wanted), scope)
        return [maps.copy(tensor_of(result)) for result in results]


class _Run:
    def __init__(self, program: Interpreter) -> None:
        self.program, self.root = program, program.root
        self.steps_left = (program.size + 64) * _RETRACES if state.graph else math.inf

    def read(self, item: Any, scope: Scope) -> Any:
        if type(item) is list:
            return [self.read(part, scope) for part in item]
        if type(item) is not Value:
            return item
        if self.root(item) not in scope:
            raise NotImplementedError("it uses a result that only a backward pass needs")
        return scope[self.root(item)]

    def assign(self, item: Any, result: Any, scope: Scope) -> None:
        if type(item) is list and type(result) is list:
            if len(item) != len(result):
                raise ValueError(f"gives {len(result)} tensors, where {len(item)} are declared")
            scope.update(zip(map(self.root, item), result))
        elif type(item) is Value and result is not None:
            scope[self.root(item)] = result

    def block(self, block: Block, scope: Scope) -> list[Any]:
        for operation in block.operations:
            self.steps_left -= 1
            if self.steps_left < 0:
                raise ValueError("its loops are nested too deeply")
            try:
                results = self.operation(operation, scope)
                for item, result in zip(operation.results, results):
                    self.assign(item, result, scope)
            except Exception as error:
                if not operation.blocks:
                    errors.label(error, operation.name)
                raise
        return self.read(block.results, scope)

    def operation(self, operation: Operation, scope: Scope) -> Sequence[Any]:
        operands = self.read(operation.operands, scope)
        if operation.name in CONTROL:
            return getattr(self, CONTROL[operation.name])(operation, operands, scope)
        operator = find(operation.name)
        assert operator
        attributes = operation.attributes | {"results": operation.results}
        results = operator(operation.name, operands, attributes)
        results = results if isinstance(results, tuple) else (results,)
        if target := _target(operation):
            self.assign(target, results[0], scope)
        return results

    def flat(self, items: Sequence[Any], declared: Sequence[Value]) -> list[Tensor]:
        """Two tensors for an array, and one for anything else."""
        tensors = []
        for item, value in zip(items, declared, strict=True):
            if value.is_array:
                array = packed(item, self.program.items.get(self.root(value), value))
                tensors += [array.elements, array.shapes]
            else:
                tensors.append(_placeholder(value) if item is None else tensor_of(item))
        return tensors

    def inline(self, operation: Operation, operands: list[Any], scope: Scope) -> list[Any]:
        """A PyLayer's forward pass. Its backward pass is not exported."""
        (body,) = operation.blocks
        scope.update(zip(body.arguments, operands))
        return self.block(body, scope)

    def branch(self, operation: Operation, operands: list[Any], scope: Scope) -> list[Any]:
        (condition,), (chosen, other) = operands, operation.blocks
        if state.graph is None or (type(condition) is Folded and condition.is_known):
            return self.block(chosen if _holds(condition) else other, scope)
        from oarlock.runtime import control

        changed = self.program.written([operation], scope)
        declared = [*operation.results, *changed]
        blocks, results = [control.Block(), control.Block()], []
        for block, branch in zip(blocks, (other, chosen)):
            inner = ChainMap({}, scope)
            with block.recording():
                items = [*self.block(branch, inner), *self.read(changed, inner)]
                results.append(self.flat(items, declared))
        models = _expanded(declared)
        for block, own, others in zip(blocks, results, results[::-1]):
            with block.recording():
                own[:] = map(_like, own, others, models)
        index = views.reshape(tensor_of(condition), ())
        made = _gathered(control.switch(index, blocks, results), declared)
        scope.update(zip(changed, made[len(operation.results) :]))
        return made[: len(operation.results)]

    def loop(self, operation: Operation, operands: list[Any], scope: Scope) -> list[Any]:
        (body,) = operation.blocks
        kinds = [value.is_array for value in body.arguments]
        if kinds != [value.is_array for value in values_in(operation.operands[1:])]:
            raise ValueError("a loop's first values do not fit its body's arguments")
        if state.graph is None:
            while _holds(operands[0]):
                scope.update(zip(body.arguments, operands[1:], strict=True))
                operands = self.block(body, scope)
            return operands[1:]
        from oarlock.runtime import control

        changed = self.program.written(body.operations, scope)
        carried = [*body.arguments, *changed]
        start = [*operands[1:], *self.read(changed, scope)]
        firsts = [*values_in(operation.operands[1:]), *changed]

        def step(tensors: list[Tensor]) -> list[Tensor]:
            inner = ChainMap(dict(zip(carried, _gathered(tensors[1:], carried))), scope)
            condition, *items = self.block(body, inner)
            after = self.flat([*items, *self.read(changed, inner)], carried)
            return [views.reshape(tensor_of(condition), ()), *map(_reshaped, after, tensors[1:])]

        first = [views.reshape(tensor_of(operands[0]), ()), *self.flat(start, firsts)]
        ends = _expanded([*body.results[1:], *changed])
        first[1:] = [_retyped(x, end) for x, end in zip(first[1:], ends)]
        made = _gathered(control.loop(lambda tensors: tensors[0], step, first)[1:], carried)
        scope.update(zip(changed, made[len(body.arguments) :]))
        return made[: len(body.arguments)]


def _holds(condition: Any) -> bool:
    (value,) = condition.elements if type(condition) is Folded else [condition.item()]
    return bool(value)


def _placeholder(value: Value) -> Tensor:
    if value.shape is None or value.dtype is None:
        raise ValueError("a branch or a loop gives nothing for a result without a type")
    return creation.full((1,) * len(value.shape), 0, value.dtype)


def _expanded(declared: Sequence[Value]) -> list[Value]:
    return [x for value in declared for x in ([Value()] * 2 if value.is_array else [value])]


def _gathered(tensors: Sequence[Tensor], declared: Sequence[Value]) -> list[Any]:
    rest: Iterator[Tensor] = iter(tensors)
    return [Packed(next(rest), next(rest)) if value.is_array else next(rest) for value in declared]


def _is_single(x: Tensor) -> bool:
    return all(size == 1 for size in x._shape)


def _reshaped(x: Tensor, like: Tensor) -> Tensor:
    """Paddle does not mind how many axes one element has."""
    return views.reshape(x, (1,) * like.ndim) if x.ndim != like.ndim and _is_single(x) else x


def _retyped(x: Tensor, declared: Value) -> Tensor:
    """A variable that is not yet assigned holds one element, of any type."""
    if declared.shape is None or declared.dtype is None or not _is_single(x):
        return x
    return maps.cast(views.reshape(x, (1,) * len(declared.shape)), declared.dtype)


def _like(x: Tensor, other: Tensor, declared: Value) -> Tensor:
    """One branch's result in the type of the other's."""
    if (x.ndim, x.dtype) == (other.ndim, other.dtype):
        return x
    return _retyped(x, declared if _is_single(other) else Value(other._shape, other.dtype))
