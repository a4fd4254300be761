"""A Python function traced into a graph, and run with one autograd node for the whole of it."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import autograd, memory, sizes, tape
from oarlock.core.errors import CaptureError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, data_of, wrap
from oarlock.graph import ir, passes
from oarlock.graph.ir import Graph, Var
from oarlock.runtime.executable import Executable
from oarlock.runtime.plan import Spare

_tracing = threading.RLock()  # for adding to a graph that several threads may be running


class Capture:
    """The part of `graph` that leads from `inputs` to `outputs`.

    The forward graph also returns what the backward graph cannot cheaply compute again. For higher
    derivatives the backward graph is a Capture in its turn.
    """

    def __init__(
        self,
        name: str,
        graph: Graph,
        inputs: Sequence[tuple[Var, tape.Node | None]],
        outputs: Sequence[Tensor],
    ) -> None:
        self.name, self._graph = name, graph
        self.inputs, self._sources = [var for var, _ in inputs], [node for _, node in inputs]
        self.outputs: list[Var] = [tensor._data for tensor in outputs]
        self._ends = [tensor._node if any(self._sources) else None for tensor in outputs]
        self.differentiable = any(self._ends)
        self._given = list(inputs)
        known = set(self.inputs)
        traced = [node for node in graph.nodes() if known.isdisjoint(node.outputs)]
        self.drawn = [var for node in traced if node.primitive.impure for var in node.outputs]
        self.kept: list[Var] = []
        self.backward = functools.cache(self._trace_backward)
        self.differentiable_backward = functools.cache(self._capture_backward)
        if self.differentiable:
            self._available = passes.worth_keeping(traced).union(self.inputs)
            everything = (tuple(map(bool, self._ends)), tuple(map(bool, self._sources)))
            _, self.kept, reached = self.backward(*everything)
            self._sources = [node if used else None for node, used in zip(self._sources, reached)]
        results = list(dict.fromkeys([*self.outputs, *self.kept, *self.drawn]))
        self._results = [var for var in results if var.node]
        self._plain = self._results == self.outputs and not self.differentiable
        self._forward = Executable(ir.prune(traced, self._results), self.inputs, self._results)
        self.on_arrays = self._forward if self._plain else None  # where autograd needs nothing

    def _differentiate(
        self, seeded: tuple[bool, ...], wanted: tuple[bool, ...], create_graph: bool
    ) -> tuple[list[Tensor], list[Tensor], list[bool]]:
        """Adds a backward pass to the graph. Returns its seeds, its results, and which of the
        inputs those are for."""
        graph, captured = self._graph, len(self._graph.captured)
        with using(graph, grad=False):
            seeds = [
                (end, stand_in(graph, var.shape, var.dtype, create_graph))
                for var, end, given in zip(self.outputs, self._ends, seeded)
                if given and end
            ]
            targets = [node if asked else None for node, asked in zip(self._sources, wanted)]
            found = autograd.gradients(seeds, targets, retain=True, create_graph=create_graph)
        if len(graph.captured) > captured:
            raise CaptureError("a PyLayer's backward uses a tensor that the forward pass does not")
        results = [g for g in found if g is not None]
        return [seed for _, seed in seeds], results, [g is not None for g in found]

    def _trace_backward(
        self, seeded: tuple[bool, ...], wanted: tuple[bool, ...]
    ) -> tuple[Executable, list[Var], list[bool]]:
        """The backward graph, the forward values that it takes after the seeds, and which of the
        inputs it gives a gradient for."""
        with _tracing:
            seeds, found, reached = self._differentiate(seeded, wanted, create_graph=False)
            results = list(map(data_of, found))
            nodes, kept = passes.slice_back(list(self._graph.nodes()), results, self._available)
        return Executable(nodes, [*map(data_of, seeds), *kept], results), kept, reached

    def _capture_backward(
        self, seeded: tuple[bool, ...], wanted: tuple[bool, ...]
    ) -> tuple[Capture, list[bool]]:
        """The backward pass as a function of the seeds, the inputs and the random draws."""
        with _tracing:
            seeds, found, reached = self._differentiate(seeded, wanted, create_graph=True)
            inputs = [(seed._data, seed._node) for seed in seeds] + self._given
            inputs += [(var, None) for var in self.drawn]
            return Capture(self.name, self._graph, inputs, found), reached

    def __call__(
        self, tensors: Sequence[Tensor], spare: Spare = None, bound: dict[Any, int] | None = None
    ) -> list[Tensor]:
        """The outputs, each in memory of its own."""
        arrays: list[np.ndarray] = list(map(data_of, tensors))
        bound = {} if bound is None else bound
        computed = list(map(wrap, self._forward(arrays, bound, spare)))
        if self._plain:
            return computed
        results = dict(zip(self._results, computed))
        values = dict(zip(self.inputs, tensors)) | results
        outputs = []
        for var in self.outputs:
            fresh = results.pop(var, None)
            outputs.append(wrap(memory.copy(values[var]._data)) if fresh is None else fresh)
        if self.differentiable:
            edges = [source and tensor._node for source, tensor in zip(self._sources, tensors)]
            origin = _Captured(self, edges, values, bound)
            for index, (output, end) in enumerate(zip(outputs, self._ends)):
                if end and any(edges):
                    output._node = tape.Port(output._data, origin, index)
        return outputs


class _Captured(tape.Node):
    """One call of a Capture."""

    __slots__ = ("bound", "capture", "saved")

    def __init__(
        self, capture: Capture, edges: Any, values: dict[Var, Tensor], bound: dict[Any, int]
    ) -> None:
        super().__init__(tape.Several, edges)
        self.capture, self.bound = capture, bound
        kept = (*capture.inputs, *capture.kept, *capture.drawn)
        self.saved: dict[Var, Any] | None = {var: autograd.save(values[var]) for var in kept}

    @property
    def name(self) -> str:
        return self.capture.name

    def _restore(self, var: Var) -> Tensor:
        if self.saved is None:
            raise autograd.released_error(self.capture.name)
        return autograd.restore(self.saved[var], self.capture.name)

    def backward(self, g: dict[int, Tensor], edges: Sequence[Any]) -> Sequence[Any]:
        seeded = tuple([index in g for index in range(len(self.capture.outputs))])
        if state.grad:
            capture, reached = self.capture.differentiable_backward(seeded, tuple(map(bool, edges)))
            given = map(self._restore, (*self.capture.inputs, *self.capture.drawn))
            made = iter(
                capture([*(g[index] for index in sorted(g)), *given], None, dict(self.bound))
            )
            return [next(made) if found else None for found in reached]
        executable, kept, reached = self.capture.backward(seeded, tuple(map(bool, edges)))
        arrays = [g[index]._data for index in sorted(g)] + [self._restore(v)._data for v in kept]
        results = iter(executable(arrays, dict(self.bound)))
        return [wrap(next(results)) if found else None for found in reached]

    def release(self) -> None:
        self.saved = None


def stand_in(graph: Graph, shape: sizes.Shape, dtype: np.dtype, carries_gradient: bool) -> Tensor:
    """An input of `graph`."""
    tensor = graph.input(shape, dtype)
    if carries_gradient:
        tensor._node = tape.Node(tensor._data)
    return tensor


def trace(
    function: Callable[..., Any], graph: Graph, arguments: Sequence[Any]
) -> tuple[Capture, bool]:
    """A pure function of stand-ins and plain values, and whether it returns a tuple."""
    inputs = [(value._data, value._node) for value in arguments if isinstance(value, Tensor)]
    with using(graph, grad=True):
        result = function(*arguments)
    several = type(result) is tuple
    name = function.__name__.strip("_<>")
    return Capture(name, graph, inputs, result if several else [result]), several
