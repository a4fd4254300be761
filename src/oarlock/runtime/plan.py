"""The steps that compute a graph for inputs of given sizes and strides."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from oarlock.core import errors, memory, sizes
from oarlock.core.state import settings
from oarlock.graph import ir, text
from oarlock.graph.ir import Node, Var
from oarlock.kernels import grouping, loops, lowering
from oarlock.kernels.expr import Access, Buffer
from oarlock.kernels.lowering import HostCall, Value

Layout = tuple[tuple[int, ...], tuple[int, ...]]
"""An array's shape, and its strides in bytes."""

Arrays = dict[Buffer, np.ndarray]


class _Fault(Exception):
    """A kernel met a bad value. Running the graph on NumPy tells which."""


def _strided(array: np.ndarray, value: Value) -> np.ndarray:
    """The view of a buffer's array that a load describes."""
    assert value.expr.access
    _, offset, steps = value.expr.access
    size, strides = array.itemsize, tuple([step * array.itemsize for step in steps])
    if array.flags.forc:
        return np.ndarray(value.shape, array.dtype, array, offset * size, strides)
    interface = {
        "version": 3,
        "typestr": f"|V{size}",
        "shape": value.shape,
        "strides": strides,
        "data": (array.ctypes.data + offset * size, True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array)).view(array.dtype)


class _HostStep:
    def __init__(self, call: HostCall, unchanged: Mapping[Buffer, Value]) -> None:
        self.call, self.label = call, f"numpy {call.primitive.name}"
        self.reads, self.writes = [value.buffer for value in call.operands], call.results
        self._views = [
            None if _same_load(value, unchanged.get(value.buffer)) else value
            for value in call.operands
        ]

    def run(self, arrays: Arrays) -> None:
        call = self.call
        operands = [
            arrays[buffer] if view is None else _strided(arrays[buffer], view)
            for buffer, view in zip(self.reads, self._views)
        ]
        try:
            results = call.primitive.run(operands, call.params, call.types)
        except (ValueError, IndexError, ArithmeticError) as error:
            errors.label(error, call.operator or call.primitive.name)
            raise
        for buffer, array in zip(self.writes, results if type(results) is tuple else (results,)):
            fresh = array.flags.c_contiguous and call.primitive.role != "view"
            arrays[buffer] = array if fresh else memory.copy(array)


def _same_load(value: Value, given: Value | None) -> bool:
    given = given or lowering.load(value.buffer)
    return (value.shape, value.expr.access) == (given.shape, given.expr.access)


class _KernelStep:
    def __init__(self, group: grouping.Group, wanted: set[Buffer]) -> None:
        from oarlock.cpu.kernel import Kernel  # loads LLVM

        launch = loops.make_launch(group, wanted)
        self.writes = [buffer for buffer in group.writes if buffer in wanted]
        self.reads = launch.buffers
        operations = dict.fromkeys(instruction.op for instruction in launch.program.code)
        self.label = f"kernel {launch.extents} {' '.join(operations)}"
        if settings.debug:
            text.report(f"{self.label}\n  {launch.program}")
        self._kernel = Kernel(launch)

    def run(self, arrays: Arrays) -> None:
        for buffer in self.writes:
            if buffer not in arrays:
                arrays[buffer] = memory.empty(buffer.shape, buffer.dtype)
        if self._kernel.run(tuple([arrays[buffer] for buffer in self.reads])):
            raise _Fault


class Plan:
    """Fused kernels and NumPy calls; only the latter if every value is small, or if asked."""

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Mapping[Var, Layout],
        outputs: Sequence[Var],
        bound: dict[Any, int],
        fuse: bool = True,
    ) -> None:
        self._arguments = nodes, inputs, outputs, bound
        typed, shapes = _infer(nodes, {var: shape for var, (shape, _) in inputs.items()}, bound)
        largest = max((math.prod(s) for s in shapes.values() if None not in s), default=0)
        if settings.debug:
            names = {var: f"in{number}" for number, var in enumerate(inputs)}
            text.report("graph\n  " + text.describe(nodes, names).replace("\n", "\n  "))
        loads = {var: _input_value(var, *layout) for var, layout in inputs.items()}
        lowered = lowering.Lowering(
            nodes, loads, outputs, fuse and largest >= settings.compile_graph
        )
        for node, params, types in typed:
            lowered.add(node, params, types)
        self._inputs = [value.buffer for value in loads.values()]
        results = [lowered.output(var) for var in outputs]
        self._outputs = [
            (buffer, None if None in shapes[var] or buffer.shape == shapes[var] else shapes[var])
            for buffer, var in zip(results, outputs)
        ]
        self._steps = _make_steps(grouping.schedule(lowered.steps, results), loads, results)

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The outputs, each C-contiguous in memory of its own."""
        arrays = dict(zip(self._inputs, inputs))
        try:
            for step, dead in self._steps:
                start = settings.debug and time.perf_counter()
                step.run(arrays)
                if start:
                    text.report(f"{(time.perf_counter() - start) * 1e6:10.1f} us  {step.label}")
                for buffer in dead:
                    del arrays[buffer]
        except _Fault:
            pass
        else:
            return [
                arrays[buffer] if shape is None else arrays[buffer].reshape(shape)
                for buffer, shape in self._outputs
            ]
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


def _input_value(var: Var, shape: tuple[int, ...], strides: tuple[int, ...]) -> Value:
    buffer = Buffer(shape, var.dtype)
    steps = [0 if size == 1 else step // var.dtype.itemsize for size, step in zip(shape, strides)]
    return lowering.load(buffer, Access(buffer, 0, tuple(steps)))


def _make_steps(
    scheduled: Sequence[grouping.Group | HostCall],
    loads: Mapping[Var, Value],
    results: list[Buffer],
) -> list[tuple[_HostStep | _KernelStep, list[Buffer]]]:
    """Each step that is needed, with the buffers that it is the last to use."""
    given = {value.buffer: value for value in loads.values()}
    wanted, steps = set(results), []
    for item in reversed(scheduled):
        step: _HostStep | _KernelStep
        if isinstance(item, HostCall):
            step = _HostStep(item, given)
        elif wanted.isdisjoint(item.writes):
            continue
        else:
            step = _KernelStep(item, wanted)
        steps.append((step, list({*step.reads, *step.writes} - wanted)))
        wanted.update(step.reads)
    return steps[::-1]
