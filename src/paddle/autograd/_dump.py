"""A drawing of the tape, for debugging."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from oarlock.core.tape import Node


def dump_tape(roots: Sequence[Node], folder: str) -> None:
    """Write the nodes below `roots` to a new file in `folder`, in Graphviz's format."""
    numbers = {node: number for number, node in enumerate(dict.fromkeys(roots))}
    nodes, lines = list(numbers), []
    for node in nodes:  # grows as it goes
        kind = "" if node.shape is None else f" {node.dtype}{list(node.shape)}"
        lines.append(f'  {numbers[node]} [label="{node.name or type(node).__name__}{kind}"];\n')
        for edge in filter(None, node.edges):
            if edge not in numbers:
                numbers[edge] = len(nodes)
                nodes.append(edge)
            lines.append(f"  {numbers[node]} -> {numbers[edge]};\n")
    os.makedirs(folder, exist_ok=True)
    import tempfile  # slow to import

    descriptor, _ = tempfile.mkstemp("_backward_graph.dot", time.strftime("%F_%H%M%S_"), folder)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.writelines(["digraph backward {\n", *lines, "}\n"])
