"""A loop program as an LLVM function: `i32 f(i64* arguments, ptr* buffers, i64 begin, i64 end)`.

It does the work items from `begin` to `end`, and returns 1 if a check failed. In row form an item
is a row, passed over once for each stage of reductions. In column form it is a tile of the last
axis, whose running results stay on the stack. Sums of floats accumulate in float64.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.cpu import host, instructions
from oarlock.cpu.builder import Builder, Value, Variable
from oarlock.cpu.instructions import from_memory, memory_type, register_type, to_memory
from oarlock.kernels.expr import EXPENSIVE, cost_of
from oarlock.kernels.loops import SHORT_ROW, Analysis, Program

_MOST_KEPT_ROWS = 2
Known = dict[int, Value]
"""Instructions that have been computed."""


def _tile(program: Program) -> int:
    return 1024 if any(program.reduced) else 4096


def count_items(program: Program, extents: Sequence[int]) -> int:
    rows = math.prod(size for size, reduced in zip(extents[:-1], program.reduced) if not reduced)
    return rows if program.reduced[-1] else rows * -(-extents[-1] // _tile(program))


class _Span(NamedTuple):
    """The elements of the last axis that a step covers. With `lanes` 0, none in particular."""

    start: Value | None = None
    lanes: int = 0
    mask: Value | None = None


class _Emitter:
    def __init__(self, program: Program) -> None:
        self.program, self.facts, self.builder = program, Analysis(program), Builder()
        self.last = len(program.reduced) - 1
        self.lanes = host.vector_bytes() // 4
        light = sum(cost_of(instruction.op) for instruction in program.code) < 4 * EXPENSIVE
        narrow = all(dtype.itemsize <= 4 for dtype in self.facts.dtypes)
        self.main_lanes = self.lanes * (2 if light and narrow else 1)
        self.indices: dict[int, Value] = {}
        self.stacked: dict[int, Value] = {}  # values kept for a row or tile, by instruction
        self.fault = Variable(self.builder.constant("i1", 0))
        self._read_arguments()
        self.first, self.stop = self.builder.constant("i64", 0), self.extents[-1]

    def _read_arguments(self) -> None:
        arguments, buffers = (
            Value(self.builder, name, "ptr") for name in ("%arguments", "%buffers")
        )
        count = 0

        def read() -> Value:
            nonlocal count
            count += 1
            return arguments.at("i64", count - 1).load("i64")

        self.extents = [read() for _ in self.program.reduced]
        self.streams = [
            (
                None if stream.buffer is None else buffers.at("ptr", stream.buffer).load("ptr"),
                read(),
                [read() if step is None else step for step in stream.strides],
            )
            for stream in self.program.streams
        ]
        self.scalars = [read() for instruction in self.program.code if instruction.op == "scalar"]

    # Memory

    def _position(self, stream: int, span: _Span, spread: bool) -> Value:
        """Of the span's first element, or with `spread` of each."""
        _, position, steps = self.streams[stream]
        for axis, step in enumerate(steps[:-1]):
            if step != 0:
                position = position + self.indices[axis] * step
        if steps[-1] == 0:
            return position
        assert span.start
        position = position + span.start * steps[-1]
        if spread:
            position = position + self.builder.vector("i64", range(span.lanes)) * steps[-1]
        return position

    def _pointer(self, stream: int, dtype: DType, span: _Span, moved: Value | None = None) -> Value:
        """A vector of pointers unless the elements are consecutive or all the same."""
        base, _, steps = self.streams[stream]
        spread = steps[-1] not in (0, 1) or bool(moved and moved.lanes)
        position = self._position(stream, span, spread)
        assert base
        return base.at(memory_type(dtype), position + moved if moved else position)

    def _load(self, stream: int, dtype: DType, span: _Span, moved: Value | None = None) -> Value:
        lanes = span.lanes if self.last in self.facts.stream_axes(stream) else 0
        pointer = self._pointer(stream, dtype, span, moved)
        return from_memory(pointer.load(memory_type(dtype), lanes, span.mask), dtype)

    def _store(self, stores: Sequence[tuple[int, int]], known: Known, span: _Span) -> None:
        for number, stream in stores:
            dtype = self.facts.dtypes[number]
            lanes = span.lanes if self.last in self.facts.stream_axes(stream) else 0
            value = to_memory(known[number], dtype).splat(lanes)
            self._pointer(stream, dtype, span).store(value, span.mask)

    def _new_stack(self, dtype: DType) -> Value:
        length = SHORT_ROW if self.program.reduced[-1] else _tile(self.program)
        return self.builder.allocate(
            memory_type(dtypes.computed_in(dtype)), length + self.main_lanes
        )

    def _read_stack(self, stack: Value, dtype: DType, span: _Span) -> Value:
        dtype = dtypes.computed_in(dtype)
        pointer = stack.at(memory_type(dtype), span.start - self.first)
        return from_memory(pointer.load(memory_type(dtype), span.lanes), dtype)

    def _write_stack(self, stack: Value, dtype: DType, span: _Span, value: Value) -> None:
        raw = to_memory(value.splat(span.lanes), dtypes.computed_in(dtype))
        stack.at(raw.element, span.start - self.first).store(raw)

    # Values

    def _report(self, failed: Value, span: _Span) -> None:
        failed = failed & span.mask if span.mask and failed.lanes else failed
        self.fault.set(self.fault.get() | failed.any())

    def _instruction(self, number: int, args: list[Value], span: _Span) -> Value:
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
            return self._position(attr, span, spread=True)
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

    def _compute(self, roots: Sequence[int], known: Known, span: _Span) -> Known:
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
        return self._compute(scalars, known, _Span())

    # Loops

    def _sweep(self, body: Callable[[_Span], None], rarely: bool = False) -> None:
        """Run `body` along the row or tile: on whole vectors, then masked. `rarely` saves code."""
        builder, rest = self.builder, self.first
        if not rarely:
            rest = self.stop - ((self.stop - self.first) & (self.main_lanes - 1))
            with builder.loop(self.first, rest, self.main_lanes) as start:
                body(_Span(start, self.main_lanes))
        with builder.loop(rest, self.stop, self.lanes) as start:
            left = (self.stop - start).convert("trunc", "i32")
            body(_Span(start, self.lanes, builder.vector("i32", range(self.lanes)) < left))

    @contextmanager
    def _reduced_loops(self, roots: list[int], known: Known) -> Iterator[Known]:
        """The loops over the reduced axes other than the last axis."""
        known = self._hoist(roots, known, self.facts.reduced_axes)
        with ExitStack() as loops:
            for axis in sorted(self.facts.reduced_axes - {self.last}):
                self.indices[axis] = loops.enter_context(self.builder.loop(0, self.extents[axis]))
            yield self._hoist(roots, known, set())

    def _start_of(self, number: int, lanes: int) -> Value:
        dtype = self._running_dtype(number)
        start = instructions.identity(self.program.code[number].attr, dtype)
        return self.builder.constant(register_type(dtype), start, lanes)

    def _running_dtype(self, number: int) -> DType:
        dtype = self.facts.dtypes[number]
        is_float_sum = dtype.kind == "f" and self.program.code[number].attr == "add"
        return dtypes.float64 if is_float_sum else dtype

    def _combine(self, number: int, a: Value, b: Value) -> Value:
        return instructions.apply(self.program.code[number].attr, self.facts.dtypes[number], a, b)

    def _accumulate(self, number: int, total: Value, term: Value) -> Value:
        """The term goes first, which keeps the chain through `total` short."""
        return self._combine(number, term.convert("fpext", total.element), total)

    def _finished(self, number: int, total: Value) -> Value:
        return total.convert("fptrunc", register_type(self.facts.dtypes[number]))

    def _row_pass(self, stage: int, known: Known) -> Known:
        facts, code = self.facts, self.program.code
        roots, stores = facts.roots(stage), facts.stores(stage, per_row=False)
        totals = {n: Variable(self._start_of(n, self.lanes)) for n in facts.reductions(stage)}
        keep = {n: self._new_stack(facts.dtypes[n]) for n in self._worth_keeping(stage)}

        def step(span: _Span) -> None:
            values = self._compute([*roots, *keep], inner, span)
            self._store(stores, values, span)
            for number, stack in keep.items():
                self._write_stack(stack, facts.dtypes[number], span, values[number])
            for number, total in totals.items():
                term = values[code[number].args[0]].splat(span.lanes)
                if span.mask:
                    nothing = instructions.identity(code[number].attr, facts.dtypes[number])
                    term = span.mask.select(term, nothing)
                if span.lanes > self.lanes:
                    term = self._combine(number, *term.halves())
                total.set(self._accumulate(number, total.get(), term))

        with self._reduced_loops(roots, known) as inner:
            self._sweep(step)
        self.stacked |= keep
        for number, total in totals.items():
            value = total.get()
            while value.lanes:
                value = self._combine(number, *value.halves())
            known = known | {number: self._finished(number, value)}
        return known

    def _worth_keeping(self, stage: int) -> list[int]:
        """Costly values of this pass along a row that a later pass needs again."""
        if not self.program.short_rows:
            return []
        facts, axes = self.facts, {self.last}
        later = [n for after in range(stage + 1, max(facts.stage) + 1) for n in facts.roots(after)]
        shared = set(facts.reach(facts.roots(stage), axes)[0]) & set(facts.reach(later, axes)[0])
        costly = [
            n for n in shared - self.stacked.keys() if cost_of(self.program.code[n].op) >= EXPENSIVE
        ]
        return sorted(costly, reverse=True)[: _MOST_KEPT_ROWS - len(self.stacked)]

    def _row(self) -> None:
        known: Known = {}
        for stage in range(max(self.facts.stage) + 1):
            stores = self.facts.stores(stage, per_row=True)
            known = self._compute([number for number, _ in stores], known, _Span())
            self._store(stores, known, _Span())
            if self.facts.roots(stage):
                known = self._row_pass(stage, known)

    def _column_stage(self, stage: int) -> None:
        facts, code = self.facts, self.program.code
        roots, once = facts.roots(stage), facts.stores(stage, per_row=True)
        totals = {n: self._new_stack(self._running_dtype(n)) for n in facts.reductions(stage)}
        keep = {
            number: self._new_stack(facts.dtypes[number])
            for number in facts.reach(roots, facts.reduced_axes)[1]
            if self.last in facts.varies[number] and number not in self.stacked
        }
        prepared = [*(number for number, _ in once), *keep]

        def prepare(span: _Span) -> None:
            values = self._compute(prepared, outer, span)
            self._store(once, values, span)
            for number, stack in keep.items():
                self._write_stack(stack, facts.dtypes[number], span, values[number])
            for number, stack in totals.items():
                self._write_stack(
                    stack, self._running_dtype(number), span, self._start_of(number, 0)
                )

        def step(span: _Span) -> None:
            values = self._compute(roots, inner, span)
            self._store(facts.stores(stage, per_row=False), values, span)
            for number, stack in totals.items():
                dtype = self._running_dtype(number)
                total = self._read_stack(stack, dtype, span)
                total = self._accumulate(number, total, values[code[number].args[0]])
                self._write_stack(stack, dtype, span, total)

        def finish(span: _Span) -> None:
            for number, stack in totals.items():
                total = self._finished(
                    number, self._read_stack(stack, self._running_dtype(number), span)
                )
                self._write_stack(results[number], facts.dtypes[number], span, total)

        outer = self._hoist(prepared, {}, set())
        self._sweep(prepare, rarely=bool(facts.reduced_axes))
        self.stacked |= keep
        if roots:
            with self._reduced_loops(roots, outer) as inner:
                self._sweep(step)
        if results := {number: self._new_stack(facts.dtypes[number]) for number in totals}:
            self._sweep(finish, rarely=True)
            self.stacked |= results

    def _locate(self, item: Value) -> None:
        """Set the kept axes' indices, and in column form the tile, for a work item."""
        axes = [axis for axis in range(self.last + 1) if axis not in self.facts.reduced_axes]
        tile = _tile(self.program)
        for axis in reversed(axes):
            count = self.extents[axis]
            if axis == self.last:
                count = (count + (tile - 1)).unsigned_divide(tile)
            outer = item.unsigned_divide(count) if axis != axes[0] else None
            self.indices[axis], item = (item - outer * count, outer) if outer else (item, item)
        if self.last in axes:
            self.first = self.indices[self.last] * tile
            self.stop = (self.first + tile).call("smin", self.extents[-1])

    def function(self, name: str) -> str:
        begin, end = (Value(self.builder, name, "i64") for name in ("%begin", "%end"))
        with self.builder.loop(begin, end) as item:
            self._locate(item)
            if self.program.reduced[-1]:
                self._row()
            else:
                for stage in range(max(self.facts.stage) + 1):
                    self._column_stage(stage)
        self.builder.line(f"ret {self.fault.get().convert('zext', 'i32')}")
        width = 8 * host.vector_bytes()
        return self.builder.finish(
            f"i32 @{name}(ptr %arguments, ptr %buffers, i64 %begin, i64 %end)",
            f'"prefer-vector-width"="{width}" "probe-stack"="inline-asm" "no-builtins"',
        )


def generate(program: Program, name: str) -> str:
    return _Emitter(program).function(name)
