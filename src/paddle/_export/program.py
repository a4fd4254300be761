"""A whole graph as an exported program with its parameters."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import sizes
from oarlock.core.tensor import Tensor, wrap
from oarlock.formats import files, pir_writer
from oarlock.formats.model import Block, Model, Operation, Value, values_in, walk
from oarlock.graph.ir import Graph, Var
from oarlock.primitives import writes
from paddle._export.builder import REFUSAL, like
from paddle._export.lowering import Lowering, drop_unused
from paddle.static.scope import global_scope

_MOST_SLICED = 6  # axes


class Export(NamedTuple):
    model: Model
    parameters: dict[str, Tensor]
    symbols: dict[Value, sizes.Shape]  # the shapes of the inputs and outputs, with their Dims

    def arrays(self) -> dict[str, np.ndarray]:
        """The parameters' values. Those of a Program's variables are in the global scope."""
        find: Any = global_scope()._tensor_for
        return {
            name: writes.array_of(x if getattr(x, "_initializers", None) is None else find(x))
            for name, x in self.parameters.items()
        }


@dataclass
class Source:
    """What is to be exported of a graph.

    others: the names of inputs that the outputs must not depend on.
    """

    graph: Graph
    inputs: dict[str, Var]
    outputs: Sequence[Var]
    others: Mapping[Var, str] = field(default_factory=dict)


def paddle_accepts(operation: Operation) -> bool:
    if operation.name.endswith("slice") and len(operation.operands[0].shape) > _MOST_SLICED:
        return False
    values = values_in([*operation.operands, *operation.results])
    return all(value.dtype in pir_writer.TYPES for value in values)


def unique(name: str, *taken: Collection[str]) -> str:
    candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
    return next(one for one in candidates if not any(one in names for names in taken))


def export(
    caller: str, source: Source, accepts: Callable[[Operation], bool] = paddle_accepts
) -> Export:
    """Raises NotImplementedError, with all that stands in the way."""
    lowering, model = Lowering(accepts), Model()
    b, captured = lowering.builder, list(source.graph.captured.values())
    for tensor, _, var in captured:
        b.bind(var, like(var))
        b.value(var).stop_gradient = tensor.stop_gradient
    for var in source.others:
        b.bind(var, like(var))
    for name, var in source.inputs.items():
        model.inputs[name] = value = like(var)
        value.stop_gradient = var.dtype.kind not in "fc"
        b.bind(var, value)
    results = lowering.run(source.graph.steps, source.outputs)
    made = set(values_in([operation.results for operation in b.operations]))
    for index, (var, value) in enumerate(zip(source.outputs, results)):
        if value not in made:  # an input, a parameter or another output
            value = b.emit("assign", [value], var)
        made.discard(value)
        model.outputs[unique(f"fetch_name_{index}", model.inputs)] = value
    whole, used = Block([], b.operations, list(model.outputs.values())), set[Value]()
    drop_unused(whole, used)
    model.operations = whole.operations

    refusals = [operation for operation in walk(model.operations) if operation.name == REFUSAL]
    if names := [name for var, name in source.others.items() if b.value(var) in used]:
        raise ValueError(f"{caller}: the outputs need the inputs {names}, which are left out")
    problems = [f"{b.origins[one]}: {one.attributes['reason']}" for one in refusals]
    held: list[tuple[str, Value, Tensor]] = []
    for tensor, now, var in captured:
        if (value := b.value(var)) in used and var not in source.inputs.values():
            held.append((tensor.name, value, tensor))
            if now._data is not var and source.graph.aliasing:
                problems.append(f"{tensor.name}: it is state, which each call reads and changes")
    held += [
        ("constant", value, wrap(array)) for value, array in b.constants.items() if value in used
    ]
    tensors: dict[str, Tensor] = {}
    for name, value, tensor in held:
        name = unique(name, tensors, model.inputs, model.outputs)
        model.parameters[name], tensors[name] = value, tensor
    for name, value in (model.inputs | model.parameters).items():
        if not accepts(Operation("assign", [value], [value])):
            problems.append(f"{name}: the dtype {value.dtype}")
    if problems:
        listed = "".join(f"\n  {problem}" for problem in dict.fromkeys(problems))
        raise NotImplementedError(f"{caller}: the format cannot express{listed}")
    ends = zip(
        [*model.inputs.values(), *model.outputs.values()],
        [*source.inputs.values(), *source.outputs],
    )
    return Export(model, tensors, {value: var.shape for value, var in ends})


def write(exports: Mapping[str, Export]) -> None:
    """The files for each prefix. None is replaced until all are written.

    A program without parameters has no file for them, since PaddlePaddle refuses an empty one.
    """
    with ExitStack() as stack:
        for prefix, one in exports.items():
            file = stack.enter_context(files.replacing(f"{prefix}.json"))
            file.write(pir_writer.program_bytes(one.model))
            file.flush()
            if one.parameters:
                file = stack.enter_context(files.replacing(f"{prefix}.pdiparams"))
                pir_writer.write_parameters(file, one.arrays())
                file.flush()
    for prefix, one in exports.items():
        if not one.parameters:
            Path(f"{prefix}.pdiparams").unlink(missing_ok=True)
