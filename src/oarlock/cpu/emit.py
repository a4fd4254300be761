"""The values of a loop program in LLVM."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.cpu import host, instructions
from oarlock.cpu.builder import Builder, Value, Variable
from oarlock.cpu.instructions import from_memory, memory_type, register_type, to_memory
from oarlock.kernels.expr import EXPENSIVE, cost_of
from oarlock.kernels.loops import BACKWARDS, Analysis, Program

Known = dict[int, Value]
"""Instructions that have been computed."""


class Span(NamedTuple):
    """The elements of the last axis that a step covers. With `lanes` 0, none in particular."""

    start: Value | None = None
    lanes: int = 0
    mask: Value | None = None


def _every_other(first: Value, element: str, lanes: int, mask: Value | None) -> Value:
    """From two vectors that overlap by an element, so that nothing past the last one is read."""
    halves = []
    for start in (0, lanes - 1):
        wanted = mask and mask.pick([(start + lane + 1) // 2 for lane in range(lanes)])
        halves.append(first.at(element, start).load(element, lanes, wanted))
    return halves[0].pick([2 * lane + (2 * lane >= lanes) for lane in range(lanes)], halves[1])


class Emitter:
    """Computes, loads and stores a program's values at the loop indices that a subclass sets."""

    stack_length: int

    def __init__(self, program: Program) -> None:
        self.program, self.facts, self.builder = program, Analysis(program), Builder()
        self.last = len(program.reduced) - 1
        self.lanes = host.vector_bytes() // 4
        self.main_lanes = self.lanes * self._vectors_per_step()
        self.indices: dict[int, Value] = {}
        self.stacked: dict[int, Value] = {}  # values kept for a row or tile, by instruction
        self.fault = Variable(self.builder.constant("i1", 0))
        self._read_arguments()
        self.first, self.stop = self.builder.constant("i64", 0), self.extents[-1]

    def _vectors_per_step(self) -> int:
        """Several at once hide the latency of polynomials and running sums, but leave more of a
        short axis to the masked tail."""
        program = self.program
        cost = sum(cost_of(instruction.op) for instruction in program.code)
        if cost >= 8 * EXPENSIVE or any(dtype.itemsize > 4 for dtype in self.facts.dtypes):
            return 1
        costly = any(cost_of(instruction.op) >= EXPENSIVE for instruction in program.code)
        return 4 if program.reduced[-1] or (costly and not any(program.reduced)) else 2

    def _read_arguments(self) -> None:
        arguments, buffers = (
            Value(self.builder, name, "ptr") for name in ("%arguments", "%buffers")
        )

        def read(number: int) -> Value:
            return arguments.at("i64", number).load("i64")

        rank = len(self.program.reduced)
        self.extents = [read(axis) for axis in range(rank)]
        count = sum(instruction.op == "scalar" for instruction in self.program.code)
        self.scalars = [read(rank + number) for number in range(count)]
        passed = {s: read(-s) for stream in self.program.streams for s in stream.strides if s < 0}
        steps: dict[int, Any] = {BACKWARDS: -1, **passed}
        self.streams: list[tuple[Value | None, Value, list[Any]]] = [
            (
                None if stream.buffer is None else buffers.at("ptr", stream.buffer).load("ptr"),
                read(stream.offset),
                [steps.get(step, step) for step in stream.strides],
            )
            for stream in self.program.streams
        ]

    # Memory

    def _position(self, stream: int, span: Span, spread: bool) -> Value:
        """Of the span's first element, or with `spread` of each, without the stream's offset."""
        position, steps = self.builder.constant("i64", 0), self.streams[stream][2]
        for axis, step in enumerate(steps[:-1]):
            if step != 0:
                position = position + self.indices[axis] * step
        if steps[-1] == 0:
            return position
        assert span.start
        position = position + span.start * steps[-1]
        if spread and span.lanes:
            position = position + self.builder.vector("i64", range(span.lanes)) * steps[-1]
        return position

    def _pointer(self, stream: int, dtype: DType, span: Span, moved: Value | None = None) -> Value:
        """A vector of pointers unless the elements are consecutive or all the same."""
        base, offset, steps = self.streams[stream]
        spread = steps[-1] not in (0, 1) or bool(moved and moved.lanes)
        position, element = self._position(stream, span, spread), memory_type(dtype)
        assert base
        return base.at(element, offset).at(element, position + moved if moved else position)

    def _load(self, stream: int, dtype: DType, span: Span, moved: Value | None = None) -> Value:
        lanes = span.lanes if self.last in self.facts.stream_axes(stream) else 0
        element, step = memory_type(dtype), self.streams[stream][2][-1]
        if span.start and lanes and not (span.mask or moved) and step == -1:
            last = self._pointer(stream, dtype, Span(span.start + (lanes - 1)))
            return from_memory(last.load(element, lanes).pick(range(lanes)[::-1]), dtype)
        if lanes and not moved and step == 2:
            first = self._pointer(stream, dtype, Span(span.start))
            return from_memory(_every_other(first, element, lanes, span.mask), dtype)
        pointer = self._pointer(stream, dtype, span, moved)
        return from_memory(pointer.load(element, lanes, span.mask), dtype)

    def _store(self, stores: Sequence[tuple[int, int]], known: Known, span: Span) -> None:
        for number, stream in stores:
            dtype = self.facts.dtypes[number]
            lanes = span.lanes if self.last in self.facts.stream_axes(stream) else 0
            value = to_memory(known[number], dtype).splat(lanes)
            pointer = self._pointer(stream, dtype, span)
            if span.mask and lanes and not pointer.lanes and self.main_lanes > lanes:
                with self.builder.when(partly := (~span.mask).any()):
                    pointer.store(value, span.mask)
                with self.builder.when(~partly):  # a masked store is slow even if it is whole
                    pointer.store(value)
            else:
                pointer.store(value, span.mask)

    def _new_stack(self, dtype: DType) -> Value:
        element = memory_type(dtypes.computed_in(dtype))
        return self.builder.allocate(element, self.stack_length + self.main_lanes)

    def _read_stack(self, stack: Value, dtype: DType, span: Span) -> Value:
        dtype = dtypes.computed_in(dtype)
        pointer = stack.at(memory_type(dtype), span.start - self.first)
        return from_memory(pointer.load(memory_type(dtype), span.lanes), dtype)

    def _write_stack(self, stack: Value, dtype: DType, span: Span, value: Value) -> None:
        raw = to_memory(value.splat(span.lanes), dtypes.computed_in(dtype))
        stack.at(raw.element, span.start - self.first).store(raw)

    # Values

    def _report(self, failed: Value, span: Span) -> None:
        failed = failed & span.mask if span.mask and failed.lanes else failed
        self.fault.set(self.fault.get() | failed.any())

    def _instruction(self, number: int, args: list[Value], span: Span) -> Value:
        op, _, sources, attr = self.program.code[number]
        dtype = self.facts.dtypes[number]
        if op == "literal":
            return self.builder.constant(register_type(dtype), attr)
        if op == "scalar":
            if dtype.kind != "f":
                return self.scalars[attr].convert("trunc", register_type(dtype))
            exact = self.scalars[attr].convert("bitcast", "double")
            return exact.convert("fptrunc", register_type(dtype))
        if op == "index":
            return self._position(attr, span, spread=True) + self.streams[attr][1]
        if op == "load":
            return self._load(attr, dtype, span)
        if op == "gather":
            return self._load(attr, dtype, span, args[0] * args[1])
        if op == "require":
            self._report(~args[0], span)
            return args[0].select(args[1], 0)
        if op == "cast":
            return instructions.cast(args[0], self.facts.dtypes[sources[0]], dtype)
        if op in ("floordiv", "mod"):
            self._report(args[1].eq(0), span)
        return instructions.apply(op, self.facts.dtypes[sources[-1]], *args)

    def _compute(self, roots: Sequence[int], known: Known, span: Span) -> Known:
        """`known`, with `roots` and what they need."""
        known, needed, code = dict(known), set(roots), self.program.code
        for number in range(max(roots, default=-1), -1, -1):
            if number in needed and number not in known and number not in self.stacked:
                needed.update(code[number].args)
        for number in sorted(needed - known.keys()):
            if stack := self.stacked.get(number):
                known[number] = self._read_stack(stack, self.facts.dtypes[number], span)
            else:
                args = [known[arg] for arg in code[number].args]
                known[number] = self._instruction(number, args, span)
        return known

    def _hoist(self, roots: list[int], known: Known, axes: set[int]) -> Known:
        """`known`, with the scalars below `roots` that stay the same along `axes`."""
        _, invariant = self.facts.reach(roots, axes | {self.last})
        scalars = [number for number in invariant if self.last not in self.facts.varies[number]]
        return self._compute(scalars, known, Span())
