"""Analyses of a graph's nodes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from oarlock.graph.ir import Node, Var
from oarlock.primitives.views import View


def needed_in_memory(nodes: Sequence[Node], outputs: Iterable[Var]) -> set[Var]:
    """The values that fusion cannot do away with: results, and operands of what does not fuse."""
    needed = set(outputs)
    for node in reversed(nodes):
        if node.primitive.role in (None, "product", "scan", "select"):
            needed.update(node.inputs)
        elif isinstance(node.primitive, View) and node.outputs[0] in needed:
            needed.add(node.inputs[0])
    return needed


def worth_keeping(nodes: Sequence[Node]) -> set[Var]:
    """The values that a backward graph is given; it computes the others again, fused."""
    in_memory = needed_in_memory(nodes, ())
    return {
        var
        for node in nodes
        for var in node.outputs
        if node.primitive.role not in ("view", "fill")
        and (node.primitive.role != "map" or var in in_memory)
    }


def slice_back(
    nodes: Sequence[Node], outputs: Iterable[Var], given: Collection[Var]
) -> tuple[list[Node], list[Var]]:
    """The nodes that compute `outputs` from `given`, and the ones of `given` that they read."""
    needed, kept = dict.fromkeys(outputs), []
    for node in reversed(nodes):
        if any(var in needed and var not in given for var in node.outputs):
            kept.append(node)
            needed.update(dict.fromkeys(node.inputs))
    return kept[::-1], [var for var in needed if var in given]
