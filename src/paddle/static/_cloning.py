"""Copies of a Program's graph, without some of its updates or with its layers in inference."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Collection, Iterable
from typing import Any

from oarlock.core import dtypes
from oarlock.core.state import using
from oarlock.core.tensor import wrap
from oarlock.graph.ir import Call, Graph, Node, Var, nodes_in, vars_in
from oarlock.primitives import maps
from paddle.static._graph import ProgramGraph, Update

Steps = list[Node | Call]

_IN_INFERENCE = {"training": False, "use_global_stats": True}
_RATES = {"multi_head_attention": "dropout", "rnn": "rate"}  # of operators without `training`


def _copies(pairs: Iterable[tuple[Var, Var]]) -> list[Node]:
    """Nodes that define the first of each pair as the second."""
    return [Node(maps.copy, [source], [var], {}) for var, source in pairs if var is not source]


def _as_tensors(value: Any, graph: Graph) -> Any:
    if isinstance(value, list):
        return [_as_tensors(item, graph) for item in value]
    return wrap(value, None, graph.tensor_class) if isinstance(value, Var) else value


def _call_in_inference(graph: Graph, call: Call) -> Call:
    """An operator that differs in training is recorded again, to give the same Vars."""
    signature = inspect.signature(call.function)
    if call.name in _RATES:
        changes: dict[str, Any] = {_RATES[call.name]: 0.0}
    elif "training" in signature.parameters:
        changes = {
            key: value for key, value in _IN_INFERENCE.items() if key in signature.parameters
        }
    else:
        return call
    arguments = _as_tensors(call.arguments, graph)
    keywords = {key: _as_tensors(value, graph) for key, value in call.keywords.items()}
    bound = signature.bind(*arguments, **keywords)
    bound.arguments.update(changes)
    again = Call(call.name, graph._vars_of(bound.args), {}, call.function, call.results)
    again.keywords = {key: graph._vars_of(value) for key, value in bound.kwargs.items()}
    graph._call = again
    try:
        with using(graph, grad=False):
            results = graph._vars_of(call.function(*bound.args, **bound.kwargs))
            afterwards = graph._vars_of([*arguments, *keywords.values()])
            old = vars_in([call.results, call.afterwards])
            new = [  # the first call may have been under autocast
                maps.cast(wrap(var), dtypes.of(like.dtype))._data
                for var, like in zip(vars_in([results, afterwards]), old, strict=True)
            ]
    finally:
        graph._call = None
    made = {var for node in call.body for var in node.outputs}
    again.body += _copies({a: b for a, b in zip(old, new) if a in made}.items())
    again.afterwards = call.afterwards
    return again


def _in_inference(graph: Graph, steps: Steps) -> Steps:
    changed: Steps = []
    for step in steps:
        if isinstance(step, Call):
            step = _call_in_inference(graph, step)
        elif routines := getattr(step.primitive, "routines", ()):
            others = [routine.rewritten(_in_inference) for routine in routines]
            if any(a is not b for x, y in zip(routines, others) for a, b in zip(x.steps, y.steps)):
                primitive = step.primitive.with_routines(others)  # type: ignore[attr-defined]
                step = dataclasses.replace(step, primitive=primitive)
        changed.append(step)
    return changed


def _without(steps: Steps, updates: Collection[Update], before: dict[Var, Var]) -> Steps:
    """What is left, where a variable stays as it was. What else needs the updates goes too."""
    dropped = set().union(*(update.nodes for update in updates))
    gone: set[Var] = set()
    defined: set[Var] = set()
    kept: Steps = []
    for step in steps:
        nodes = nodes_in(step)
        used = dict.fromkeys(var for node in nodes for var in node.inputs)
        if nodes[0] in dropped or not gone.isdisjoint(used.keys() - before.keys()):
            gone.update(var for node in nodes for var in node.outputs)
            continue
        stale = [var for var in used if var in before and var not in defined]
        defined.update(stale)
        kept += [*_copies((var, before[var]) for var in stale), step]
    return kept


def clone_into(
    graph: ProgramGraph, source: ProgramGraph, dropped: Collection[Update], for_test: bool
) -> None:
    """Make the empty `graph` a copy of `source`."""
    graph.lineage += source.lineage
    graph.inputs, graph.feeds, graph.named = (
        list(source.inputs),
        dict(source.feeds),
        dict(source.named),
    )
    graph.sources, graph.arrays = dict(source.sources), list(source.arrays)
    graph.updates = [update for update in source.updates if update not in dropped]
    before: dict[Var, Var] = {}
    for update in dropped:
        before |= {new: before.get(old, old) for new, old in update.before.items()}
    graph.steps = _without(source.steps, dropped, before)
    if for_test:
        graph.steps = _in_inference(graph, graph.steps)
    made = {var for node in graph.nodes() for var in node.outputs}
    used = {var for node in graph.nodes() for var in node.inputs}
    unchanged = {n.outputs[0]: n.inputs[0] for n in graph.nodes() if n.primitive is maps.copy}
    graph.effects = [var for var in source.effects if var in made]
    for key, (tensor, now, first) in source.captured.items():
        last = source_of_last = before.get(now._data, now._data)
        while source_of_last in unchanged:
            source_of_last = unchanged[source_of_last]
        if source_of_last is first or last not in made:
            last = first
        if dropped and last is first and first not in used and not hasattr(tensor, "optimize_attr"):
            graph.named.pop(tensor._name or "", None)  # only the updates knew it
            continue
        stand_in = wrap(last, now._node, graph.tensor_class)
        stand_in._name = now._name
        graph.captured[key], graph._originals[id(stand_in)] = (tensor, stand_in, first), tensor
