"""Graphs as text for people."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from oarlock.graph.ir import Call, Node, Var, vars_in


def _outputs(call: Call, shared: set[Var]) -> list[Var]:
    """The results of an operator, then the values inside it that other steps use."""
    made = dict.fromkeys(var for node in call.body for var in node.outputs)
    results = [var for var in vars_in(call.results) if var in made] or call.body[-1].outputs
    return list(dict.fromkeys([*results, *(var for var in made if var in shared)]))


def _used_from_outside(step: Node | Call) -> set[Var]:
    if isinstance(step, Node):
        return set(step.inputs)
    used = {var for node in step.body for var in node.inputs}
    used.update(vars_in([*step.arguments, *step.keywords.values()]))
    return used - {var for node in step.body for var in node.outputs}


class _Printer:
    def __init__(self, inputs: Mapping[Var, str]) -> None:
        self.names = {var: f"%{name}" for var, name in inputs.items()}
        self._numbers = itertools.count()

    def show(self, value: Any) -> str:
        if isinstance(value, Var):
            if value not in self.names:
                self.names[value] = f"%{next(self._numbers)}"
            return self.names[value]
        if isinstance(value, (list, tuple)):
            return f"[{', '.join(map(self.show, value))}]"
        if isinstance(value, slice):
            parts = (value.start, value.stop, value.step)
            return ":".join("" if p is None else self.show(p) for p in parts).removesuffix(":")
        if isinstance(value, np.ndarray):
            return f"<{value.dtype}{list(value.shape)}>"
        return getattr(value, "label", None) or getattr(value, "__name__", None) or repr(value)

    def declare(self, outputs: Iterable[Var]) -> str:
        return ", ".join(f"{self.show(var)}: {var.dtype}{list(var.shape)}" for var in outputs)

    def lines(self, steps: list[Node | Call], results: Iterable[Var] = ()) -> Iterator[str]:
        shared = set(results).union(*map(_used_from_outside, steps))
        routines: Any
        for step in steps:
            if isinstance(step, Call):
                name, arguments, keywords = f"paddle.{step.name}", step.arguments, step.keywords
                outputs, routines = _outputs(step, shared), ()
            else:
                name, arguments, outputs = step.primitive.name, step.inputs, step.outputs
                routines = getattr(step.primitive, "routines", ())
                keywords = {} if routines else step.params
            listed = [*map(self.show, arguments)]
            listed += [f"{key}={self.show(value)}" for key, value in keywords.items()]
            yield f"{self.declare(outputs)} = {name}({', '.join(listed)})"
            for routine in routines:
                capture = routine.capture
                given = ", ".join(self.show(arguments[slot]) for slot in routine.slots)
                yield f"    block({self.declare(capture.inputs)}) of {given or 'nothing'}:"
                for line in self.lines(routine.steps, capture.outputs):
                    yield f"        {line}"
                yield f"        yield {', '.join(map(self.show, capture.outputs))}"


def describe(steps: Iterable[Node | Call], inputs: Mapping[Var, str]) -> str:
    """A line for each input, then a line for each step, with its blocks below it."""
    printer = _Printer(inputs)
    declared = [f"{printer.declare([var])} = input" for var in inputs]
    return "\n".join([*declared, *printer.lines(list(steps))])


def report(message: str) -> None:
    """Print for OARLOCK_DEBUG."""
    print(f"[oarlock] {message}", file=sys.stderr)
