"""One trace of a user's function, with the aliasing and the writes that eager mode would show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import CaptureError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.graph.ir import Graph
from oarlock.primitives import maps, writes
from oarlock.runtime.capture import Capture
from paddle.jit import _structure


def facts(tensor: Tensor) -> tuple[Any, ...]:
    """What a trace assumes of a tensor."""
    return tensor._data.shape, tensor._data.dtype, tensor._node is None, tensor.is_leaf


class Trace:
    """Raises CaptureError if the function does something that a graph cannot."""

    def __init__(self, function: Callable[..., Any], outline: Any, tensors: list[Tensor]) -> None:
        graph, recording = Graph(), state.grad
        with using(graph, recording):
            # An argument is traced through a tensor that nothing else knows, so that the function
            # can also reach the same tensor by another route, on this call only.
            unique = {id(tensor): tensor._unshared() for tensor in tensors}
            stand_ins = [graph.traced(unique[id(tensor)]) for tensor in tensors]
            args, kwargs = _structure.rebuild(outline, iter(stand_ins))
            results: list[Tensor] = []
            unknown: list[Any] = []
            self._outline = _structure.flatten(function(*args, **kwargs), results, unknown)
            results = [graph.traced(result) for result in results]
        if unknown:
            raise CaptureError(f"it returns a {type(unknown[0]).__name__}")
        if _structure.flatten((args, kwargs), [], []) != outline:
            raise CaptureError("it changes a list or dict that it was given")
        entries = list(graph.captured.values())
        self._arguments = [[id(t) for t in tensors].index(key) for key in unique]
        self._held = [original for original, *_ in entries[len(unique) :]]
        self._held_facts = list(map(facts, self._held))
        self._written = [i for i, (_, now, var) in enumerate(entries) if now._data is not var]
        for original, now, var in entries:
            if facts(now) != facts(original) or now._view or (now._node and now._data is not var):
                raise CaptureError(
                    "it changes the shape, dtype or gradient of a tensor from outside"
                )
        # A result is a root, which is an input or an output of the graph, or a view of one.
        slots = {id(now): slot for slot, (_, now, _) in enumerate(entries)}
        outputs = [entries[slot][1] for slot in self._written]
        self._results = []
        for result in results:
            path: list[Any] = []
            root = result
            while root._view:
                path.insert(0, root._view[1:])
                root = root._view[0]
            if not all(sizes.is_known(tuple(params.values())) for _, params in path):
                path, root = [], result
            if id(root) not in slots:
                slots[id(root)] = len(entries) + len(outputs)
                outputs.append(root)
            self._results.append((slots[id(root)], path, result._node is None))
        inputs = [(var, now._node if recording else None) for _, now, var in entries]
        self._capture = Capture(getattr(function, "__name__", "to_static"), graph, inputs, outputs)
        graph.captured.clear()  # lets go of the first call's arguments

    def holds(self) -> bool:
        """Whether the tensors that the function found for itself are still of the same kind."""
        return list(map(facts, self._held)) == self._held_facts

    def inputs(self, tensors: Sequence[Tensor]) -> list[Tensor] | None:
        """The graph's inputs; None if it would write to one that aliases another."""
        inputs = [tensors[index] for index in self._arguments] + self._held
        for slot in self._written:
            storage = inputs[slot]._shared()
            if sum(tensor._storage is storage for tensor in inputs) > 1:
                return None
        return inputs

    def run(self, inputs: list[Tensor]) -> Any:
        given = list(inputs)
        for slot in self._written if state.grad else ():  # backward may need the old elements
            given[slot] = maps.copy(inputs[slot])
        outputs = self._capture(given)
        for slot, value in zip(self._written, outputs):
            writes.write(inputs[slot], value)
        roots, results = inputs + outputs, []
        for slot, path, stops in self._results:
            result = roots[slot]
            for view, params in path:
                result = view(result, **params)
            if stops and path:
                result._node = None
            results.append(result)
        return _structure.rebuild(self._outline, iter(results))
