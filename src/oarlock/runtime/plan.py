"""The steps that compute a graph for inputs of given sizes and strides."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core import errors, memory, sizes, strides
from oarlock.core.state import settings
from oarlock.graph import ir, text
from oarlock.graph.ir import Node, Var
from oarlock.kernels import grouping
from oarlock.kernels.expr import Access, Buffer
from oarlock.kernels.lowering import Lowering
from oarlock.kernels.overwriting import overwritable
from oarlock.kernels.steps import HostCall
from oarlock.kernels.values import Value, load
from oarlock.runtime.steps import Fault, HostStep, NativeStep, Shortcut, make_job, strided, view_for

Layout = tuple[tuple[int, ...], tuple[int, ...]]
"""An array's shape, and its strides in bytes."""
Spare = Mapping[Var, int] | None
"""For some outputs, the id of an input array that the output may be written over."""


class Plan:
    """Fused kernels and NumPy calls; only the latter if every value is small, or without `fuse`.

    Each output has memory of its own, with the axes in any order unless `contiguous` is set.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Mapping[Var, Layout],
        outputs: Sequence[Var],
        bound: dict[Any, int],
        contiguous: bool = False,
        fuse: bool = True,
    ) -> None:
        self._arguments = nodes, inputs, outputs, bound, contiguous
        typed, shapes = _infer(nodes, {var: shape for var, (shape, _) in inputs.items()}, bound)
        largest = max((math.prod(s) for s in shapes.values() if None not in s), default=0)
        if settings.debug:
            names = {var: f"in{number}" for number, var in enumerate(inputs)}
            text.report("graph\n  " + text.describe(nodes, names).replace("\n", "\n  "))
        loads = {var: _input_value(var, *layout) for var, layout in inputs.items()}
        lowered = Lowering(nodes, loads, outputs, fuse and largest >= settings.compile_graph)
        for node, params, types in typed:
            lowered.add(node, params, types)
        given = {value.buffer: value for value in loads.values()}
        results = [lowered.output(var, contiguous) for var in outputs]
        buffers = [value.buffer for value in results]
        from_numpy = {b for s in lowered.steps.items if isinstance(s, HostCall) for b in s.writes}
        for value in results:  # a kernel's result can be allocated in its final shape
            in_order = value.access.strides == strides.contiguous(value.shape)
            if in_order and value.buffer not in from_numpy:
                value.buffer.shape = value.shape
        self._inputs = list(given)
        self._results, self._views = buffers, list(map(view_for, results))
        scheduled = grouping.schedule(lowered.steps.items, buffers)
        pairs = overwritable(scheduled, list(loads.values()), results)
        self._steps = _make_steps(scheduled, given, buffers, {buffers[index] for index, _ in pairs})
        self._overwritable = [(outputs[index], index, number) for index, number in pairs]

    def shortcut(self) -> Shortcut | None:
        """A quicker way to run a plan that is one step with one C-contiguous result."""
        if len(self._steps) != 1 or self._views != [None]:
            return None
        return self._steps[0][0].shortcut(self._inputs, self._results[0])

    def run(self, inputs: Sequence[np.ndarray], spare: Spare = None) -> list[np.ndarray]:
        arrays, views = dict(zip(self._inputs, inputs)), self._views
        if spare:
            views = list(views)
            for var, index, number in self._overwritable:
                if spare.get(var) == id(inputs[number]):
                    arrays[self._results[index]], views[index] = inputs[number], None
        try:
            for step, dead in self._steps:
                step.run(arrays)
                for buffer in dead:
                    del arrays[buffer]
        except Fault:
            pass
        else:
            results = list(map(arrays.__getitem__, self._results))
            return list(map(strided, results, views)) if any(views) else results
        return Plan(*self._arguments, fuse=False).run(inputs)


def _infer(
    nodes: Sequence[Node], shapes: dict[Var, Any], bound: dict[Any, int]
) -> tuple[list[tuple[Node, dict[str, Any], Any]], dict[Var, Any]]:
    """Each node's parameters and result types for these sizes, which checks them."""
    typed = []
    for node in nodes:
        try:
            params = node.params
            if node.primitive is not ir.read_size:
                params = sizes.resolve_params(params, bound)
            types = node.primitive.infer(*[Var(shapes[v], v.dtype) for v in node.inputs], **params)
            for var, (shape, dtype) in zip(node.outputs, types if type(types) is list else [types]):
                shapes[var] = shape
                if None not in shape:
                    memory.check_allocation(shape, dtype)
        except (ValueError, IndexError, MemoryError) as error:
            errors.label(error, node.operator or node.primitive.name)
            raise
        typed.append((node, params, types))
    return typed, shapes


def _input_value(var: Var, shape: tuple[int, ...], spacing: tuple[int, ...]) -> Value:
    buffer = Buffer(shape, var.dtype)
    steps = [0 if size == 1 else step // var.dtype.itemsize for size, step in zip(shape, spacing)]
    return load(buffer, Access(buffer, 0, tuple(steps)))


def _make_steps(
    scheduled: Sequence[Any],
    inputs: Mapping[Buffer, Value],
    results: list[Buffer],
    late: set[Buffer],
) -> list[tuple[HostStep | NativeStep, list[Buffer]]]:
    """Each step that is needed, with the buffers that it is the last to use.

    late: results that may hold an input's elements until the moment that they are stored.
    """
    runs = [list(run) for _, run in itertools.groupby(scheduled, key=_run_key)]
    first_written: dict[Buffer, int] = {}
    for number, run in enumerate(runs):
        for item in run:
            for buffer in item.writes:
                first_written.setdefault(buffer, number)
    wanted, steps = set(results), []
    for number, run in reversed(list(enumerate(runs))):
        step: HostStep | NativeStep
        if isinstance(run[0], HostCall):
            step = HostStep(run[0], inputs)
        else:
            jobs, inside = [], set()
            for group in reversed(run):
                if needed := {b for b in group.writes if b in wanted or b in inside}:
                    jobs.append(make_job(group, needed, late))
                    inside.update(jobs[-1][1].buffers)
            if not jobs:
                continue
            private = {b for b in inside if first_written.get(b) == number and b not in wanted}
            step = NativeStep(jobs[::-1], private)
        steps.append((step, [b for b in set(step.touches) if b not in wanted and b not in inputs]))
        wanted.update(step.touches)
    return steps[::-1]


def _run_key(item: Any) -> int:
    """Kernels that follow each other share a key."""
    return id(item) if isinstance(item, HostCall) else 0
