"""What a Program does in one run, for one list of results."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, memory, sizes
from oarlock.core.state import settings, state
from oarlock.core.tensor import Tensor, wrap
from oarlock.graph import ir
from oarlock.graph.ir import Node, Var
from oarlock.primitives import operators, writes
from oarlock.runtime.executable import Executable
from paddle.static._graph import ProgramGraph
from paddle.static.scope import Scope
from paddle.tensor.creation import to_tensor

_WORTH_OVERWRITING = 1 << 11  # elements; for fewer, new memory costs less than the check


class _MissingFeedError(KeyError, ValueError):
    """Paddle raises KeyError for it."""

    __str__ = ValueError.__str__


def _fed_array(name: str, var: Var, feed: Mapping[str, Any]) -> np.ndarray:
    if name not in feed:
        declared = f"{var.dtype}{list(var.shape)}"
        raise _MissingFeedError(f"Executor.run: the feed lacks {name!r} ({declared}): {list(feed)}")
    value = feed[name]
    if isinstance(value, (np.ndarray, np.generic)):
        array = operators.import_array(np.asarray(value))
    else:
        is_tensor = isinstance(value, Tensor)
        array = writes.memory_of(value if is_tensor else to_tensor(value, dtypes.of(var.dtype)))
    if array.dtype != var.dtype or sizes.shapes_differ(array.shape, var.shape):
        declared, fed = (f"{x.dtype}{list(x.shape)}" for x in (var, array))
        raise ValueError(f"Executor.run: {name!r} is declared as {declared}, but was fed {fed}")
    if type(array) is np.ndarray and (
        not array.flags.aligned or any(step % array.itemsize for step in array.strides)
    ):
        return array.copy()
    return array


def _unchanged(tensor: Tensor, var: Var) -> Any:
    """An eager tensor, which must still be what the Program took it for."""
    if tensor._data.dtype != var.dtype or tensor._shape != var.shape:
        kinds = (
            f"{var.dtype}{list(var.shape)}, but is {tensor.dtype.label}{list(tensor._shape)} now"
        )
        raise ValueError(f"Executor.run: the Program took {tensor.name!r} as {kinds}")
    return tensor


def _needed(graph: ProgramGraph, outputs: list[Var]) -> list[Node]:
    """The nodes for `outputs`, with the checks and other effects on their results."""
    everything = list(graph.nodes())
    made = {var for node in ir.prune(everything, outputs) for var in node.outputs}
    effects = [n for n in everything if n.primitive.impure and not made.isdisjoint(n.inputs)]
    return ir.prune(everything, [*outputs, *(node.outputs[0] for node in effects)])


def _made_along(graph: ProgramGraph, outputs: list[Var]) -> set[Var]:
    """All that the operators make which `outputs` and the updates need."""
    updated = [var for update in graph.updates for var in update.before]
    needed = set(ir.prune(graph.nodes(), [*outputs, *updated]))
    steps = [nodes for nodes in map(ir.nodes_in, graph.steps) if not needed.isdisjoint(nodes)]
    return {var for nodes in steps for node in nodes for var in node.outputs}


class Run:
    """Computes `fetched`, and makes the Program's changes to its variables.

    pruned: whether to leave out the changes and effects that neither they nor an update needs.
    """

    def __init__(self, graph: ProgramGraph, fetched: Sequence[Var], pruned: bool) -> None:
        captured = list(graph.captured.values())
        changed = {first: now._data for _, now, first in captured if now._data is not first}
        kept = {
            name: value._data
            for name, value in graph.named.items()
            if value._persistable and type(value._data) is Var and value._data.node
        }
        effects = graph.effects
        made = _made_along(graph, list(fetched)) if pruned else None
        made = {var for node in graph.nodes() for var in node.outputs} if made is None else made
        changed = {first: var for first, var in changed.items() if var in made}
        kept = {name: var for name, var in kept.items() if var in made}
        outputs = list(dict.fromkeys([*changed.values(), *kept.values(), *fetched]))
        nodes = _needed(graph, [*outputs, *(var for var in effects if var in made)])
        used = {var for node in nodes for var in node.inputs}.union(outputs)
        symbols = sizes.symbols(tuple(tuple(node.params.values()) for node in nodes))
        self._feeds = [
            (name, var)
            for var, name in graph.feeds.items()
            if var in used or symbols & sizes.symbols(var.shape)
        ]
        held = {first: tensor for tensor, _, first in captured if first in used or first in changed}
        inputs = [*held, *(var for _, var in self._feeds)]
        if missing := used.difference(inputs, *(node.outputs for node in nodes)):
            kinds = ", ".join(sorted({f"{var.dtype}{list(var.shape)}" for var in missing}))
            raise ValueError(f"Executor.run: this clone of a Program does not compute {kinds}")
        self._held: list[tuple[Any, Var | None]] = [
            (x, var if getattr(x, "_initializers", None) is None else None)
            for var, x in held.items()
        ]
        slots = {var: slot for slot, var in enumerate(held)}
        places = {var: at for at, var in enumerate(outputs)}
        # Each result is its own memory, unless it is an input or has been given away already.
        taken, self._written, self._spare = set(inputs), [], []
        for first, var in changed.items():
            self._written.append((slots[first], places[var], var not in taken))
            if var not in taken and math.prod(first.shape) >= _WORTH_OVERWRITING:
                self._spare.append((slots[first], var))
            taken.add(var)
        self._kept = [(name, places[var]) for name, var in kept.items()]
        self._fetched = []
        for var in fetched:
            self._fetched.append((places[var], var not in taken))
            taken.add(var)
        self._executable = Executable(nodes, inputs, outputs)

    def __call__(self, feed: Mapping[str, Any], scope: Scope) -> list[np.ndarray]:
        """If it raises, no variable has changed."""
        find = scope._tensor_for
        tensors = [find(x) if var is None else _unchanged(x, var) for x, var in self._held]
        fed = [_fed_array(name, var, feed) for name, var in self._feeds]
        if settings.gpus:
            for tensor, (_, var) in zip(tensors, self._held):
                if var is None and writes.is_alone(tensor):  # a variable, which stays there
                    tensor._data = devices.moved(writes.memory_of(tensor), state.device)
        spare = {
            var: id(tensor._data)
            for slot, var in self._spare
            if writes.is_alone(tensor := tensors[slot]) and memory.is_sole_user(tensor)
        }
        arrays = [*map(writes.memory_of, tensors), *fed]
        if settings.gpus:
            arrays = [devices.moved(array, state.device) for array in arrays]
        results = self._executable(arrays, {}, spare)
        fetched = [
            results[at] if is_own and results[at].flags.carray else memory.copy(results[at])
            for at, is_own in self._fetched
        ]
        for name, at in self._kept:
            scope._hold(name, wrap(memory.copy(results[at])))
        for slot, at, is_own in self._written:
            tensor, array = tensors[slot], results[at] if is_own else memory.copy(results[at])
            if settings.gpus:
                array = devices.moved(array, devices.of(tensor._data))
            if tensor._storage is None:
                tensor._data = array
            elif array.shape == tensor._shape and array.dtype == tensor._data.dtype:
                writes.write(tensor, wrap(array), consume=True, counted=False)
            else:
                writes.rebind(tensor, wrap(array))
        return fetched
