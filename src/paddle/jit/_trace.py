"""One trace of a user's function, with the aliasing, writes and gradients of eager mode."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import autograd, memory, sizes, tape
from oarlock.core.errors import CaptureError
from oarlock.core.sizes import Shape
from oarlock.core.state import state, using
from oarlock.core.symbolic import Assumptions
from oarlock.core.tensor import Tensor, wrap
from oarlock.graph.ir import Graph, Var
from oarlock.primitives import maps, writes
from oarlock.runtime.capture import Capture
from oarlock.runtime.executable import bind_sizes
from paddle.jit import _structure, _watcher

Pattern = tuple[tuple[int | None, ...], ...]
"""The shapes of a function's tensors, with None for a size that may vary."""


def facts(tensor: Tensor) -> tuple[Any, ...]:
    """What a trace assumes of a tensor: its shape, its dtype, and whether it is a leaf."""
    data, node = tensor._data, tensor._node
    return data.shape, data.dtype, node and (type(node) is tape.Leaf, bool(node.hooks))


def _gradient_kind(gradient: Tensor | None) -> bool | None:
    """None for none, False for a cleared one, and True for any other."""
    return None if gradient is None else not autograd.is_cleared(gradient)


class _Spent(tape.Node):
    """Stands for the history of a result that the function's own backward pass has freed."""

    __slots__ = ()

    def __init__(self, data: Any) -> None:
        super().__init__(data, (tape.Node(data),))

    def backward(self, g: Any, edges: Any) -> Any:
        raise autograd.released_error("a compiled function")


def _spent_nodes(roots: Sequence[tape.Node | None]) -> set[tape.Node]:
    """Those below `roots` from which a backward pass would reach one that was freed."""
    stack = [node for node in roots if node]
    seen = set(stack)
    spent: set[tape.Node] = set()
    while stack:
        fresh = {edge for edge in stack.pop().edges if edge} - seen
        seen |= fresh
        stack += fresh
    for node in sorted(seen, key=lambda node: -node.serial):
        if getattr(node, "saved", ()) is None or not spent.isdisjoint(node.edges):
            spent.add(node)
    return spent


def run_whole(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """Call it while a graph records, with Python's control flow on tensors going into the graph."""
    from paddle.jit.dy2static.conversion import converted

    before, state.forward_of = state.forward_of, lambda layer: converted(layer.forward)
    assumptions = state.graph.assumptions
    try:
        return converted(function)(*args, **kwargs)
    except NameError as error:
        for name, reason in assumptions.unset.items():
            if repr(name) in str(error):
                refusal = CaptureError(
                    f"{name.removeprefix('_oarlock_')} has no one type: {reason}"
                )
                raise refusal.with_traceback(error.__traceback__) from None
        raise
    finally:
        state.forward_of = before


class Trace:
    """Raises CaptureError if the function does something that a graph cannot."""

    def __init__(
        self,
        function: Callable[..., Any],
        outline: Any,
        tensors: list[Tensor],
        pattern: Pattern,
        whole: bool,
    ) -> None:
        graph, recording = Graph(), state.grad
        self._assumptions = graph.assumptions = Assumptions(whole, _watcher.present_line)
        with using(graph, recording):
            # An argument is traced through a tensor that nothing else knows, so that the function
            # can also reach the same tensor by another route, on this call only.
            places = {id(tensor): index for index, tensor in enumerate(tensors)}
            stand_ins = {
                key: graph.capture(self._twin(tensors[at]), self._shape(tensors[at], pattern[at]))
                for key, at in places.items()
            }
            given = [stand_ins[id(tensor)] for tensor in tensors]
            self._shapes = [tensor._shape for tensor in given]
            args, kwargs = _structure.rebuild(outline, iter(given))
            results: list[Tensor] = []
            unknown: list[Any] = []
            returned = run_whole(function, args, kwargs) if whole else function(*args, **kwargs)
            self._outline = _structure.flatten(returned, results, unknown)
            results = [graph.traced(result) for result in results]
            left: list[Tensor] = []
            if _structure.flatten((args, kwargs), left, []) != outline or any(
                now is not then for now, then in zip(left, given)
            ):
                raise CaptureError("it changes a list or dict that it was given")
            if unknown:
                raise CaptureError(f"it returns a {type(unknown[0]).__name__}")
            self._arguments = list(places.values())
            self._finish(getattr(function, "__name__", "to_static"), graph, results)
        graph.release(len(places))

    @staticmethod
    def _twin(tensor: Tensor) -> Tensor:
        twin = tensor._unshared()
        twin._grad = tensor._grad
        return twin

    def _shape(self, tensor: Tensor, pattern: tuple[int | None, ...]) -> Shape:
        pairs = zip(tensor._shape, pattern)
        return tuple(
            self._assumptions.unknown(size) if fixed is None else size for size, fixed in pairs
        )

    def _finish(self, name: str, graph: Graph, results: list[Tensor]) -> None:
        """The roots of a run are its inputs, then the outputs of its graph."""
        finals: list[tuple[Tensor, Any]] = [
            (now, now._grad) for _, now, _ in graph.gradients.values()
        ]
        finals = [(now, graph.traced(g) if _gradient_kind(g) else g) for now, g in finals]
        entries = list(graph.captured.values())
        slots = {id(now): slot for slot, (_, now, _) in enumerate(entries)}
        self._held = [original for original, *_ in entries[len(self._arguments) :]]
        self._held_facts = list(map(facts, self._held))
        self._started, self._written, outputs = [], [], []
        inputs: list[tuple[Var, tape.Node | None]] = []
        for slot, (original, now, var) in enumerate(entries):
            source = graph.sources[var]
            if (now._shape, now._data.dtype) != (var.shape, var.dtype) or now._view:
                raise CaptureError("it changes the shape or dtype of a tensor from outside")
            if now._data is not var:
                recorded = now._node is not source
                self._written.append((slot, now._version > 0, recorded))
                outputs.append(now if recorded else wrap(now._data))
            elif source is None and type(now._node) is tape.Leaf and not original._stopped_node:
                self._started.append(slot)
                source = now._node
            elif now._node is not source:
                raise CaptureError("it stops the gradient of a tensor from outside")
            inputs.append((var, source if state.grad or slot in self._started else None))
        # A gradient that is read before it is set is an input, after all the others.
        self._gradients_read = []
        for original, now, first in graph.gradients.values():
            self._gradients_read.append((slots[id(now)], _gradient_kind(original._grad)))
            inputs += [(first, None)] if first else []
        self._gradients_set = []
        for now, gradient in finals:
            self._gradients_set.append((slots[id(now)], _gradient_kind(gradient), len(outputs)))
            outputs += (
                [wrap(gradient._data)] if gradient is not None and _gradient_kind(gradient) else []
            )
        spent = _spent_nodes([result._node for result in results])
        self._results = []
        for result in results:
            path: list[Any] = []
            root = result
            while root._view:
                path.insert(0, root._view[1:])
                root = root._view[0]
            if not self._assumptions.covers(tuple(tuple(params.values()) for _, params in path)):
                path, root = [], result
            if id(root) not in slots:
                slots[id(root)] = len(entries) + len(outputs)
                outputs.append(wrap(root._data) if root._node in spent else root)
            self._results.append((slots[id(root)], path, result._node is None, root._node in spent))
        self._capture = Capture(name, graph, inputs, outputs)
        self.has_effects = bool(self._written or self._started or self._gradients_read)
        whole_output: Any = [
            (len(entries), [], result._node is None, False) for result in results[:1]
        ]
        self._is_simple = self._outline is Tensor and self._results == whole_output
        self._is_simple &= not self.has_effects
        # For a function from its arguments alone to one new tensor without a gradient.
        self.direct = self._capture.on_arrays if self._is_simple and not self._held else None

    def objection(self, shapes: Sequence[Shape]) -> str | None:
        """None if it serves these shapes; else the line that relies on other sizes, or ""."""
        bound: dict[Any, int] = {}
        for ours, theirs in zip(self._shapes, shapes):
            if sizes.shapes_differ(ours, theirs) or (0 in theirs and ours != theirs):
                return ""
            bind_sizes(ours, theirs, bound)
        return self._assumptions.broken_by(bound)

    def inputs(self, tensors: Sequence[Tensor]) -> list[Tensor] | None:
        """The tensors that it reads; None if one of them is no longer of the same kind."""
        if self._held and list(map(facts, self._held)) != self._held_facts:
            return None
        inputs = [*map(tensors.__getitem__, self._arguments), *self._held]
        for slot, kind in self._gradients_read:
            if _gradient_kind(inputs[slot]._grad) is not kind:
                return None
        return inputs

    def tangles(self, inputs: list[Tensor]) -> bool:
        """Whether it would change a tensor that it takes for two, or for a contiguous one."""
        if any(
            not inputs[slot].is_contiguous() for slot, *_ in self._written if inputs[slot]._view
        ):
            return True
        keys = [id(tensor._storage or tensor) for tensor in inputs]
        if len(set(keys)) == len(keys):
            return False
        changed = [*self._started, *(slot for slot, *_ in (*self._written, *self._gradients_set))]
        return any(keys.count(keys[slot]) > 1 for slot in changed)

    def compute(self, inputs: list[Tensor], bound: dict[Any, int]) -> list[Tensor]:
        """The graph's outputs. If it raises, no tensor has been written to."""
        capture = self._capture
        if not self.has_effects:
            return capture(inputs, None, bound)
        for slot in self._started:
            inputs[slot].stop_gradient = False
        given: list[Any] = inputs + [
            inputs[slot]._grad for slot, kind in self._gradients_read if kind
        ]
        spare = {}
        for var, (slot, *_) in zip(capture.outputs, self._written):
            if capture.differentiable:  # backward may need the old elements
                given[slot] = maps.copy(inputs[slot])
            elif writes.is_alone(inputs[slot]) and memory.is_sole_user(inputs[slot]):
                spare[var] = id(inputs[slot]._data)
        return capture(given, spare, bound)

    def conclude(self, inputs: list[Tensor], outputs: list[Tensor], bound: dict[Any, int]) -> Any:
        """Make the function's changes, and give its result."""
        if self._is_simple:
            return outputs[0]
        if self.has_effects:
            self._write_back(inputs, outputs)
        roots, results = inputs + outputs, []
        for slot, path, stops, spent in self._results:
            result = roots[slot]
            if spent:
                result._node = _Spent(result._data)
            for view, params in path:
                result = view(result, **sizes.resolve_params(params, bound))
            if stops and path:
                result._node = None
            results.append(result)
        return (
            results[0]
            if self._outline is Tensor
            else _structure.rebuild(self._outline, iter(results))
        )

    def _write_back(self, inputs: list[Tensor], outputs: list[Tensor]) -> None:
        before = state.grad
        try:
            for (slot, counted, state.grad), value in zip(self._written, outputs):
                if counted or state.grad or inputs[slot]._storage:
                    writes.write(inputs[slot], value, consume=True, counted=counted)
                else:
                    inputs[slot]._data = value._data
        finally:
            state.grad = before
        for slot, kind, index in self._gradients_set:
            tensor = inputs[slot]
            if kind is not False:
                tensor._grad = kind and outputs[index]
            elif _gradient_kind(tensor._grad) is not False:
                tensor._grad = autograd.cleared(tensor)
