"""A Python function traced into a graph, and run with one autograd node for the whole of it."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import autograd, memory, sizes, tape
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, data_of, wrap
from oarlock.graph import ir, passes
from oarlock.graph.ir import Graph, Var
from oarlock.runtime.executable import Executable
from oarlock.runtime.plan import Spare


class Capture:
    """The part of `graph` that leads from `inputs` to `outputs`.

    The forward graph also returns what the backward graph cannot cheaply compute again. Higher
    derivatives replay the forward graph's primitives under autograd.
    """

    def __init__(
        self,
        name: str,
        graph: Graph,
        inputs: Sequence[tuple[Var, tape.Node | None]],
        outputs: Sequence[Tensor],
    ) -> None:
        self.name, self._graph, self._lock = name, graph, threading.Lock()
        self.inputs, self._sources = [var for var, _ in inputs], [node for _, node in inputs]
        self.outputs: list[Var] = [tensor._data for tensor in outputs]
        self._ends = [tensor._node if any(self._sources) else None for tensor in outputs]
        traced = list(graph.nodes())
        self.drawn = [var for node in traced if node.primitive.impure for var in node.outputs]
        self.nodes = ir.prune(traced, self.outputs)
        self.kept: list[Var] = []
        self.backward = functools.cache(self._trace_backward)
        if any(self._ends):
            self._available = passes.worth_keeping(traced).union(self.inputs)
            everything = (tuple(map(bool, self._ends)), tuple(map(bool, self._sources)))
            _, self.kept, reached = self.backward(*everything)
            self._sources = [node if used else None for node, used in zip(self._sources, reached)]
        results = list(dict.fromkeys([*self.outputs, *self.kept, *self.drawn]))
        self._results = [var for var in results if var.node]
        self._plain = self._results == self.outputs and not any(self._ends)
        self._forward = Executable(ir.prune(traced, self._results), self.inputs, self._results)

    def _trace_backward(
        self, seeded: tuple[bool, ...], wanted: tuple[bool, ...]
    ) -> tuple[Executable, list[Var], list[bool]]:
        """The backward graph, the forward values that it takes after the seeds, and which of the
        inputs it gives a gradient for."""
        with self._lock, using(self._graph, grad=False):
            seeds = [
                (end, self._graph.input(var.shape, var.dtype))
                for var, end, given in zip(self.outputs, self._ends, seeded)
                if given and end
            ]
            targets = [node if asked else None for node, asked in zip(self._sources, wanted)]
            found = autograd.gradients(seeds, targets, retain=True, create_graph=False)
            results = [g._data for g in found if g is not None]
            nodes, kept = passes.slice_back(list(self._graph.nodes()), results, self._available)
        executable = Executable(nodes, [*(seed._data for _, seed in seeds), *kept], results)
        return executable, kept, [g is not None for g in found]

    def __call__(self, tensors: Sequence[Tensor], spare: Spare = None) -> list[Tensor]:
        """The outputs, each in memory of its own."""
        arrays: list[np.ndarray] = list(map(data_of, tensors))
        bound: dict[Any, int] = {}
        computed = list(map(wrap, self._forward(arrays, bound, spare)))
        if self._plain:
            return computed
        results = dict(zip(self._results, computed))
        values = dict(zip(self.inputs, tensors)) | results
        outputs = []
        for var in self.outputs:
            fresh = results.pop(var, None)
            outputs.append(wrap(memory.copy(values[var]._data)) if fresh is None else fresh)
        if any(self._ends):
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
        if state.grad:
            return self._differentiable_backward(g, edges)
        seeded = tuple([index in g for index in range(len(self.capture.outputs))])
        executable, kept, reached = self.capture.backward(seeded, tuple(map(bool, edges)))
        arrays = [g[index]._data for index in sorted(g)] + [self._restore(v)._data for v in kept]
        results = iter(executable(arrays, dict(self.bound)))
        return [wrap(next(results)) if found else None for found in reached]

    def _differentiable_backward(self, g: dict[int, Tensor], edges: Sequence[Any]) -> Sequence[Any]:
        capture = self.capture
        values = {var: self._restore(var) for var in (*capture.inputs, *capture.drawn)}
        targets = []
        for var, edge in zip(capture.inputs, edges):
            if edge:
                values[var]._node = tape.Alias(values[var]._data, (edge,))
            targets.append(edge and values[var]._node)
        for node in capture.nodes:
            if not node.primitive.impure and node.primitive is not ir.read_size:
                operands = [
                    values[var] if live else wrap(values[var]._data)
                    for var, live in zip(node.inputs, node.live)
                ]
                made = node.primitive.dispatch(
                    operands, sizes.resolve_params(node.params, self.bound)
                )
                values.update(zip(node.outputs, made if type(made) is tuple else (made,)))
        ends = [(values[capture.outputs[index]]._node, seed) for index, seed in g.items()]
        seeds = [(end, seed) for end, seed in ends if end]
        return autograd.gradients(seeds, targets, retain=True, create_graph=True)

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
