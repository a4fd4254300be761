"""Graphs as text for people."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oarlock.graph.ir import Call, Node, Var


def _flatten(value: Any) -> list[Var]:
    if isinstance(value, list):
        return [var for item in value for var in _flatten(item)]
    return [value] if isinstance(value, Var) else []


def _outputs(call: Call, shared: set[Var]) -> list[Var]:
    """The results of an operator, then the values inside it that other steps use."""
    made = dict.fromkeys(var for node in call.body for var in node.outputs)
    results = [var for var in _flatten(call.results) if var in made] or call.body[-1].outputs
    return list(dict.fromkeys([*results, *(var for var in made if var in shared)]))


def _used_from_outside(step: Node | Call) -> set[Var]:
    if isinstance(step, Node):
        return set(step.inputs)
    used = {var for node in step.body for var in node.inputs}
    used.update(_flatten([*step.arguments, *step.keywords.values()]))
    return used - {var for node in step.body for var in node.outputs}


def describe(steps: Iterable[Node | Call], inputs: Mapping[Var, str]) -> str:
    """A line for each input, then a line for each step."""
    steps = list(steps)
    shared = set().union(*map(_used_from_outside, steps))
    names = {var: f"%{name}" for var, name in inputs.items()}

    def show(value: Any) -> str:
        if isinstance(value, Var):
            return names.setdefault(value, f"%{len(names) - len(inputs)}")
        if isinstance(value, (list, tuple)):
            return f"[{', '.join(map(show, value))}]"
        if isinstance(value, slice):
            parts = (value.start, value.stop, value.step)
            return ":".join("" if part is None else show(part) for part in parts).removesuffix(":")
        if isinstance(value, np.ndarray):
            return f"<{value.dtype}{list(value.shape)}>"
        return getattr(value, "label", None) or repr(value)

    def declare(outputs: list[Var]) -> str:
        return ", ".join(f"{show(var)}: {var.dtype}{list(var.shape)}" for var in outputs)

    lines = [f"{declare([var])} = input" for var in inputs]
    for step in steps:
        if isinstance(step, Call):
            name, arguments, keywords = f"paddle.{step.name}", step.arguments, step.keywords
            outputs = _outputs(step, shared)
        else:
            name, arguments, keywords = step.primitive.name, step.inputs, step.params
            outputs = step.outputs
        listed = [*map(show, arguments), *(f"{k}={show(v)}" for k, v in keywords.items())]
        lines.append(f"{declare(outputs)} = {name}({', '.join(listed)})")
    return "\n".join(lines)


def report(message: str) -> None:
    """Print for OARLOCK_DEBUG."""
    print(f"[oarlock] {message}", file=sys.stderr)
