"""From variables that are written many times to Values that are assigned once."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from oarlock.core import dtypes
from oarlock.formats.files import FormatError
from oarlock.formats.legacy import variants
from oarlock.formats.legacy.program import ARRAY, DTYPES, TENSOR, Body, Named, Op, Variable
from oarlock.formats.legacy.table import RULES, Rule
from oarlock.formats.model import (
    MAX_NESTING,
    MAX_OPERATIONS,
    Block,
    Model,
    Operation,
    Value,
    values_in,
)

_STATISTICS = ("MeanOut", "VarianceOut")  # batch norm updates its operands by itself


class _Program:
    """What the translations of all blocks share."""

    def __init__(self, bodies: list[Body]) -> None:
        self.bodies, self.entered = bodies, {0}
        self.variables = {n: x for body in reversed(bodies) for n, x in body.variables.items()}
        self.ports: dict[str, dict[int, tuple[str, Value]]] = {"feed": {}, "fetch": {}}
        self.made_by: dict[Value, Operation] = {}

    def declared(self, name: str) -> Value:
        if (variable := self.variables.get(name)) is None:
            raise ValueError(f"the variable {name!r:.80} is not declared")
        return Value(variable.shape, variable.dtype, variable.kind == ARRAY)

    def enter(self, index: int, depth: int) -> Body:
        if depth >= MAX_NESTING:
            raise FormatError(f"its blocks are nested more than {MAX_NESTING} deep")
        if index in self.entered or index not in range(len(self.bodies)):
            raise ValueError(f"block {index} does not exist, or belongs to another operator")
        self.entered.add(index)
        return self.bodies[index]

    def source(self, value: Value, operator: str) -> Value | None:
        """The operand from which that operator made the value, if it did."""
        operation = self.made_by.get(value)
        return operation.operands[0] if operation and operation.name == operator else None


def _written(op: Op) -> Iterator[str]:
    return (name for slot, names in op.outputs.items() if slot not in _STATISTICS for name in names)


@dataclass
class _Branching:
    """An `if` in the making. Paddle 2 writes one as two conditional blocks, on a condition and on
    its negation, and a `select_input` for each result.
    """

    condition: Value
    blocks: tuple[Block, Block] = field(default_factory=lambda: (Block(), Block()))
    sides: tuple[dict[Value, Any], dict[Value, Any]] = field(default_factory=lambda: ({}, {}))

    def side(self, index: int, value: Value | None) -> Value | None:
        """What a value is within one branch: None if it has not been written there."""
        return value and self.sides[index].get(value, value)

    def add(self, result: Value, if_true: Value | None, if_false: Value | None) -> Value:
        self.sides[0][result], self.sides[1][result] = self.side(0, if_true), self.side(1, if_false)
        return result

    def operation(self) -> Operation:
        for block, side in zip(self.blocks, self.sides):
            block.results = list(side.values())
        return Operation("if", [self.condition], list(self.sides[0]), {}, list(self.blocks))


@dataclass
class _Translation:
    """Fills one block. An `if` is held back until something needs one of its results."""

    program: _Program
    operations: list[Operation]
    scope: ChainMap[str, Value]
    replaced: ChainMap[Value, Value | None]  # the results of an `if`, within its own branches
    depth: int = 0
    pending: _Branching | None = None

    def run(self, body: Body) -> None:
        for op in body.ops:
            kind = op.type
            try:
                variants.normalize(op, self.program.variables)
                _SPECIAL.get(kind, _Translation.plain)(self, op)
            except FormatError:
                raise
            except (ValueError, TypeError, LookupError, AttributeError) as error:
                cause = f"it lacks {error!s:.80}" if isinstance(error, KeyError) else error
                raise FormatError(f"its operator {kind:.80} is not valid: {cause}") from error
        self.flush()

    def inner(self, block: Block, replaced: dict[Value, Any]) -> _Translation:
        scope, chain = self.scope.new_child(), self.replaced.new_child(replaced)
        return _Translation(self.program, block.operations, scope, chain, self.depth + 1)

    def flush(self) -> None:
        if self.pending:
            self.operations.append(self.pending.operation())
            self.pending = None

    def emit(self, operation: Operation) -> Any:
        if self.pending and any(x in self.pending.sides[0] for x in values_in(operation.operands)):
            self.flush()
        self.operations.append(operation)
        self.program.made_by.update(dict.fromkeys(values_in(operation.results), operation))
        if len(self.program.made_by) > 4 * MAX_OPERATIONS:
            raise FormatError(f"it has more than {4 * MAX_OPERATIONS:,} intermediate results")
        return operation.results[0] if operation.results else None

    def find(self, name: str) -> Value | None:
        """An array is empty until it is written to."""
        value = self.scope.get(name)
        value = value and self.replaced.get(value, value)
        if value is None and (empty := self.program.declared(name)).is_array:
            return self.emit(Operation("create_array", [], [empty], {"dtype": empty.dtype}))
        return value

    def read(self, name: str) -> Value:
        if (value := self.find(name)) is None:
            raise ValueError(f"it reads {name!r:.80}, which nothing has written")
        return value

    def write(self, name: str) -> Value:
        self.scope[name] = self.program.declared(name)
        return self.scope[name]

    def constant(self, item: Any) -> Any:
        if isinstance(item, Named):
            return self.read(item.name)
        if isinstance(item, list) and any(isinstance(part, Named) for part in item):
            return list(map(self.constant, item))
        if isinstance(item, list):
            attributes = {"value": item, "dtype": dtypes.int64}
            result = Value((len(item),), dtypes.int64)
            return self.emit(Operation("full_int_array", [], [result], attributes))
        dtype = dtypes.int64 if isinstance(item, int) else dtypes.float64
        return self.filled([1], item, dtype)

    def filled(self, shape: list[int], number: Any, dtype: dtypes.DType | None) -> Any:
        attributes = {"shape": shape, "value": number, "dtype": dtype}
        return self.emit(Operation("full", [], [Value(tuple(shape), dtype)], attributes))

    def operand(
        self, sources: list[str], slots: dict[str, list[str]], named: dict[str, Any]
    ) -> Any:
        """Takes all of its sources out of `slots` and `named`."""
        given = [
            (source, (named if source[0] == "@" else slots).pop(source.strip("@*"), None))
            for source in sources
        ]
        for source, item in given:
            if source == "-" or item is None:
                continue
            if source[0] == "@":
                return self.constant(item)
            if source[-1] == "*":
                return list(map(self.read, item))
            if len(item) > 1:
                raise ValueError(f"{source} must be one variable, got {len(item)}")
            return self.read(item[0])
        if sources[-1] != "-":
            raise ValueError(f"it lacks {sources[0].strip('@*')}")
        return None

    def result(self, slot: str, op: Op) -> Any:
        values = list(map(self.write, op.outputs.get(slot.rstrip("*"), [])))
        return values if slot.endswith("*") else next(iter(values), None)

    def plain(self, op: Op) -> None:
        if op.type not in RULES:
            results = [self.result(f"{slot}*", op) for slot in op.outputs]
            self.emit(Operation(f"{op.type:.80} (of Paddle 2)", [], results))
            return
        rule, slots = RULES[op.type], dict(op.inputs)
        named = rule.defaults | op.attributes
        operands = [self.operand(sources, slots, named) for sources in rule.operands]
        if slots:
            raise ValueError(f"the inputs {list(slots)!s:.80} are not supported")
        if rule.name.endswith("_"):  # others may still hold what it changes
            copy = self.program.declared(op.outputs["Out"][0])
            operands[0] = self.emit(Operation("assign", operands[:1], [copy]))
        results = [self.result(slot, op) for slot in rule.results]
        if results and not any(results):
            raise ValueError(f"it lacks {rule.results[0]}")
        first = self.emit(Operation(rule.name, operands, results, _attributes(rule, named)))
        if op.type in variants.ONE_AXIS_AT_LEAST and first.shape == (1,):
            vector, axes = self.result("Out", op), {"start_axis": 0, "stop_axis": -1}
            self.emit(Operation("flatten", [first], [vector], axes))

    def assign(self, op: Op) -> None:
        (source,), (target,) = op.inputs["X"], op.outputs["Out"]
        self.scope[target] = self.read(source)

    def port(self, op: Op) -> None:
        (name,) = op.outputs["Out"] if op.type == "feed" else op.inputs["X"]
        ports, column = self.program.ports[op.type], int(op.attributes["col"])
        if self.depth or column in ports:
            raise ValueError(f"column {column} is taken, or is within an inner block")
        ports[column] = name, self.write(name) if op.type == "feed" else self.read(name)

    def conditional(self, op: Op) -> None:
        (name,), index = op.inputs["Cond"], op.attributes["sub_block"]
        condition, branching, side = self.read(name), self.pending, 1
        if (
            not branching
            or self.program.source(condition, "logical_not") is not branching.condition
        ):
            self.flush()
            branching, side = _Branching(condition), 0
        inner = self.inner(branching.blocks[side], branching.sides[side])
        inner.run(self.program.enter(index, self.depth))
        visible = set(op.outputs.get("Out", []))
        self.pending = branching
        for name, new in inner.scope.maps[0].items():
            if name in self.scope or name in visible:
                pair = (self.find(name), new) if side else (new, self.find(name))
                branching.add(self.write(name), *pair)

    def select(self, op: Op) -> None:
        (mask,), (if_false, if_true), (name,) = op.inputs["Mask"], op.inputs["X"], op.outputs["Out"]
        condition = self.read(mask)
        if (source := self.program.source(condition, "cast")) and source.dtype is dtypes.bool_:
            condition = source
        if not self.pending or self.pending.condition is not condition:
            self.flush()
            if condition.dtype is not dtypes.bool_:
                flag = Value(condition.shape, dtypes.bool_)
                condition = self.emit(Operation("cast", [condition], [flag], {"dtype": flag.dtype}))
            self.pending = _Branching(condition)
        pair = self.find(if_true), self.find(if_false)
        self.pending.add(self.write(name), *pair)

    def loop(self, op: Op) -> None:
        (condition,), index = op.inputs["Condition"], op.attributes["sub_block"]
        body, block = self.program.enter(index, self.depth), Block()
        visible = set(op.outputs.get("Out", []))
        written = dict.fromkeys(name for step in body.ops for name in _written(step))
        carried = [name for name in written if name in self.scope or name in visible]
        self.flush()
        operands = [self.read(condition), *map(self.first, carried)]
        inner = self.inner(block, {})
        block.arguments = list(map(inner.write, carried))
        inner.run(body)
        block.results = list(map(inner.read, [condition, *carried]))
        self.emit(Operation("while", operands, list(map(self.write, carried)), {}, [block]))

    def first(self, name: str) -> Any:
        """What a loop starts a variable from, even if only its body gives it a value."""
        declared = self.program.declared(name)
        return self.find(name) or self.filled([1] * len(declared.shape or ()), 0, declared.dtype)

    def custom_layer(self, op: Op) -> None:
        """Only the forward block of a PyLayer is exported."""
        self.depth += 1
        self.run(self.program.enter(op.attributes["blocks"][0], self.depth - 1))
        self.depth -= 1


_SPECIAL = {
    "feed": _Translation.port,
    "fetch": _Translation.port,
    "assign": _Translation.assign,
    "conditional_block": _Translation.conditional,
    "select_input": _Translation.select,
    "while": _Translation.loop,
    "pylayer": _Translation.custom_layer,
}


def _attributes(rule: Rule, named: Mapping[str, Any]) -> dict[str, Any]:
    attributes = {key: value for key, value in named.items() if key not in rule.renamed}
    attributes |= {new: named[old] for old, new in rule.renamed.items() if old in named}
    for key, value in attributes.items():
        if any(isinstance(item, Named) for item in (value if type(value) is list else [value])):
            raise ValueError(f"a variable is not supported as {key!r:.80}")
        if key in ("dtype", "out_dtype") and value is not None:
            if value != -1 and value not in DTYPES:
                raise ValueError(f"{value!r:.80} is not the number of a dtype")
            attributes[key] = DTYPES.get(value)
    return attributes


def _drop_unused_results(block: Block, used: set[Value]) -> None:
    """A conditional block gives all that it writes, most of which its twin does not."""
    used.update(values_in(block.results))
    for operation in reversed(block.operations):
        if operation.name == "if":
            kept = [at for at, result in enumerate(operation.results) if result in used]
            for results in (operation.results, *(inner.results for inner in operation.blocks)):
                results[:] = [results[at] for at in kept]
        for inner in operation.blocks:
            _drop_unused_results(inner, used)
        used.update(values_in(operation.operands))


def _parameters(bodies: list[Body], variables: Mapping[str, Variable]) -> dict[str, Value]:
    outputs = (names for body in bodies for op in body.ops for names in op.outputs.values())
    changed = {name for names in outputs for name in names}
    return {
        name: Value(x.shape, x.dtype, stop_gradient=x.stop_gradient or name in changed)
        for name, x in sorted(variables.items())
        if x.persistable and x.kind == TENSOR
    }


def translate(bodies: list[Body]) -> Model:
    program = _Program(bodies)
    model = Model(parameters=_parameters(bodies, program.variables))
    _Translation(program, model.operations, ChainMap({}, model.parameters), ChainMap()).run(
        bodies[0]
    )
    for kind, named in (("feed", model.inputs), ("fetch", model.outputs)):
        ports = program.ports[kind]
        named.update(ports[column] for column in sorted(ports))
        if len(named) < len(ports):
            raise FormatError(f"two of its {kind} operators name the same variable")
    _drop_unused_results(Block([], model.operations, list(model.outputs.values())), set())
    return model
