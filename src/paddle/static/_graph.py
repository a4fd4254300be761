"""The graph of a Program: its names, its updates, and the user's line for each operator."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import oarlock
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor, wrap
from oarlock.graph.ir import Graph, Node, Var, nodes_in
from paddle import pir
from paddle.pir import Value

_OWN_CODE = tuple(os.path.dirname(str(module.__file__)) + os.sep for module in (oarlock, pir))


class Label(str):
    """An operator's name, which knows where the user called it."""

    __slots__ = ("file", "line")
    file: str
    line: int

    @property
    def note(self) -> str:
        return f'The operator was added to the Program in File "{self.file}", line {self.line}'


@dataclass(eq=False)
class Update:
    """Steps that only training runs: a backward pass, or what changes variables after it."""

    nodes: set[Node] = field(default_factory=set)
    before: dict[Var, Var] = field(default_factory=dict)  # for each new value of a variable


class ProgramGraph(Graph):
    """A clone shares its Vars with the graphs in `lineage`."""

    def __init__(self, program: Any) -> None:
        super().__init__(Value, aliasing=False)
        self.program = program
        self.lineage: list[ProgramGraph] = [self]
        self.feeds: dict[Var, str] = {}
        self.named: dict[str, Value] = {}
        self.revision = 0  # how often a Value has become persistable, or ceased to be
        self.updates: list[Update] = []
        self.arrays: list[Any] = []  # weak references to its TensorArrays
        self._values: dict[Var, Tensor] = {}

    def traced(self, tensor: Tensor) -> Tensor:
        if type(tensor._data) is Var and tensor._data.graph in self.lineage:
            return tensor
        return super().traced(tensor)

    def capture(self, tensor: Tensor, shape: Any = None) -> Tensor:
        """Variables of one name are one, whichever Program they were made in."""
        if id(tensor) not in self.captured and getattr(tensor, "_initializers", None) is not None:
            tensor = self.variable_like(tensor)
        stand_in = super().capture(tensor, shape)
        if stand_in._data is self.captured[id(tensor)][2]:  # it may have been frozen, or thawed
            stand_in.stop_gradient = tensor.stop_gradient
        if stand_in._name is None and tensor._name:
            stand_in._name = tensor._name
        return stand_in

    def variable_like(self, tensor: Any) -> Value:
        """The variable that this graph knows by the name of `tensor`, or else that."""
        known = self.named.setdefault(tensor.name, tensor)
        if known._initializers is None or (known._shape, known.dtype) != (
            tensor._shape,
            tensor.dtype,
        ):
            kinds = (f"{x.dtype.label}{list(x._shape)}" for x in (known, tensor))
            raise ValueError(f"two Values are named {tensor.name!r}: {' and '.join(kinds)}")
        return known

    def give_name(self, value: Value) -> None:
        self.named[value.name] = value
        self.revision += "_persistable" in vars(value)

    def label(self, name: str) -> str:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith(_OWN_CODE):
            frame = frame.f_back
        label = Label(name)
        label.file, label.line = frame.f_code.co_filename, frame.f_lineno
        return label

    def record(
        self, primitive: Primitive, operands: Sequence[Tensor], params: dict[str, Any]
    ) -> tuple[list[Tensor], Any]:
        operands, result = super().record(primitive, operands, params)
        for value in result if type(result) is tuple else (result,):
            self._values[value._data] = value
        return operands, result

    def value_of(self, var: Var) -> Any:
        """The Value that the user knows for `var`, if there still is one."""
        for graph in self.lineage:
            known = (
                graph.named.get(graph.feeds[var]) if var in graph.feeds else graph._values.get(var)
            )
            if known is not None and known._data is var:
                return known
        held = (tensor for tensor, _, first in self.captured.values() if first is var)
        return next(held, wrap(var, None, Value))

    def original(self, tensor: Tensor) -> Tensor:
        """The one tensor that stands for a variable in this graph."""
        return self._originals.get(id(self.traced(tensor)), tensor)

    def find(self, name: str) -> Tensor | None:
        """The Value or the tensor from outside that has this name."""
        for graph in self.lineage:
            if name in graph.named:
                return graph.named[name]
        return next((x for x, *_ in self.captured.values() if x._name == name), None)

    @contextmanager
    def updating(self) -> Iterator[Update]:
        """The steps that are recorded meanwhile make one Update."""
        update, start = Update(), len(self.steps)
        before = {key: now._data for key, (_, now, _) in self.captured.items()}
        yield update
        update.nodes = {node for step in self.steps[start:] for node in nodes_in(step)}
        for key, (_, now, first) in self.captured.items():
            if now._data is not (old := before.get(key, first)):
                update.before[now._data] = old
        self.updates.append(update)
