"""An exported program as an ONNX model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper

import oarlock
from oarlock.core import dtypes, sizes
from oarlock.formats.model import Block, Operation, Value, values_in
from paddle._export.program import Export
from paddle.onnx import _layers  # noqa: F401  (it adds its rules)
from paddle.onnx._graph import NEWEST, OLDEST, LackingError, OnnxGraph, as_tensor, element_type
from paddle.onnx._operators import RULES

_MOST_BYTES = 2**31 - 2**24  # protobuf's limit, less room for the nodes


def accepts(operation: Operation) -> bool:
    try:
        for value in values_in([*operation.operands, *operation.results]):
            element_type(value.dtype)
        if operation.name != "refusal":
            _write(OnnxGraph(NEWEST), [operation])
    except LackingError:
        return False
    return True


def _write(g: OnnxGraph, operations: Sequence[Operation]) -> None:
    made: Any
    for operation in operations:
        if operation.blocks:
            made = (_branch if operation.name == "if" else _loop)(g, operation)
        elif operation.name in RULES:
            rule = RULES[operation.name]
            made = rule(g, operation.results[0], *operation.operands, **operation.attributes)
        else:
            raise LackingError
        for value, result in zip(
            values_in(operation.results), made if type(made) is list else [made]
        ):
            if isinstance(result, np.ndarray) or result in g.constants:
                g.constants[value] = (
                    result if isinstance(result, np.ndarray) else g.constants[result]
                )
            elif result is not None:
                g.names[value] = g.name(result)


def _results(g: OnnxGraph, values: Sequence[Value]) -> list[onnx.ValueInfoProto]:
    """Under names of their own. Their sizes may differ from one branch or step to another."""
    copies = [Value((-1,) * len(value.shape or ()), value.dtype) for value in values]
    g.names.update((copy, g("Identity", value)) for copy, value in zip(copies, values))
    return list(map(g.describe, copies))


def _subgraph(g: OnnxGraph, block: Block, arguments: Sequence[Value]) -> onnx.GraphProto:
    inputs = list(map(g.describe, arguments))
    with g.apart() as nodes:
        _write(g, block.operations)
        outputs = _results(g, block.results)
    return helper.make_graph(nodes, g.fresh("block"), inputs, outputs)


def _branch(g: OnnxGraph, operation: Operation) -> list[str]:
    first, second = (_subgraph(g, block, ()) for block in operation.blocks)
    count = len(operation.results)
    return g.several("If", operation.operands, count, then_branch=first, else_branch=second)


def _loop(g: OnnxGraph, operation: Operation) -> list[str]:
    (block,) = operation.blocks
    body = _subgraph(g, block, [Value((), dtypes.int64), Value((), dtypes.bool_), *block.arguments])
    return g.several("Loop", [None, *operation.operands], len(operation.results), body=body)


def _graph(g: OnnxGraph, export: Export) -> onnx.GraphProto:
    model, labels = export.model, dict[Any, str]()
    g.taken = {*model.inputs, *model.outputs, *model.parameters}
    g.names = {value: name for name, value in (model.inputs | model.parameters).items()}
    g.arrays = export.arrays()
    _write(g, model.operations)
    ends = []
    for name, value in (model.inputs | model.outputs).items():
        shape = [
            size if sizes.is_known(size) else labels.setdefault(size, f"{name}_{axis}")
            for axis, size in enumerate(export.symbols[value])
        ]
        ends.append(helper.make_tensor_value_info(name, element_type(value.dtype), shape))
        if name in model.outputs:
            g.nodes.append(helper.make_node("Identity", [g.name(value)], [name], name))
    count = len(model.inputs)
    return helper.make_graph(g.nodes, "model", ends[:count], ends[count:])


def convert(export: Export, version: int) -> onnx.ModelProto:
    """In the lowest opset from `version` up that holds it."""
    if (size := sum(array.nbytes for array in export.arrays().values())) > _MOST_BYTES:
        raise NotImplementedError(f"onnx.export: one file cannot hold {size:,} bytes of parameters")
    g = OnnxGraph(max(version, OLDEST))
    graph = _graph(g, export)
    if g.needed > g.version:
        return convert(export, g.needed)
    model = helper.make_model_gen_version(
        graph,
        opset_imports=[helper.make_opsetid("", g.version)],
        producer_name="oarlock",
        producer_version=oarlock.__version__,
    )
    for name, array in g.arrays.items():
        model.graph.initializer.append(as_tensor(array, name))
    return model
