"""A loop program as an LLVM function: `i32 f(i64* arguments, ptr* buffers, i64 begin, i64 end)`.

It does the work items from `begin` to `end`, and returns 1 if a check failed. An epilogue takes
its first column and the one after its last as two more parameters.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.cpu import host, instructions
from oarlock.cpu.builder import Builder, Value, Variable, transposed
from oarlock.cpu.emit import Emitter, Known, Span
from oarlock.cpu.instructions import register_type
from oarlock.kernels.expr import EXPENSIVE, cost_of, identity
from oarlock.kernels.loops import SHORT_ROW, TRANSPOSED_BLOCK, Program

_MOST_KEPT_ROWS = 2
_ROWS_PER_BLOCK = 16


def _tiles(program: Program) -> dict[int, int]:
    """The axes that items are cut along, the slowest first, and an item's length on each."""
    last = len(program.reduced) - 1
    tiles = {axis: 1 for axis in range(last) if not program.reduced[axis]}
    if program.reduced[-1] or program.epilogue:
        return tiles
    if any(program.reduced):
        return tiles | {last: _LongColumns.stack_length}
    if last and any(s.strides[-1] < 0 and s.buffer is not None for s in program.streams):
        del tiles[last - 1]  # neighbouring rows read the same cache lines
        return tiles | {last: 64, last - 1: 64 if program.transposes else 1}
    return tiles | {last: 4096}


def count_items(program: Program, extents: Sequence[int]) -> int:
    return math.prod(-(-extents[axis] // length) for axis, length in _tiles(program).items())


def attributes() -> str:
    width = 8 * host.vector_bytes()
    return f'"prefer-vector-width"="{width}" "probe-stack"="inline-asm" "no-builtins"'


def over_items(name: str, body: Callable[[Value], None], fault: Variable, builder: Builder) -> str:
    """Finish a kernel of this calling convention that runs `body` on each item."""
    with builder.loop(*(Value(builder, text, "i64") for text in ("%begin", "%end"))) as item:
        body(item)
    builder.line(f"ret {fault.get()}")
    signature = f"i32 @{name}(ptr %arguments, ptr %buffers, i64 %begin, i64 %end)"
    return builder.finish(signature, attributes())


def call_epilogue(address: Value, arguments: Value, buffers: Value, *block: Value) -> Value:
    """From a product's kernel, on a block: its first row and end row, then the same of columns."""
    function = address.convert("inttoptr", "ptr")
    listed = ", ".join(map(str, (arguments, buffers.at("ptr", 3), *block)))
    return address.builder.emit("i32", 0, f"call i32 {function.name}({listed})")


class _Form(Emitter):
    """What the ways to run an item have in common."""

    def _item(self) -> None:
        raise NotImplementedError

    @property
    def _stages(self) -> range:
        return range(max(self.facts.stage) + 1)

    def _sweep(self, body: Callable[[Span], None], rarely: bool = False) -> None:
        """Run `body` along the row or tile: on whole vectors, then masked. `rarely` saves code."""
        builder, rest = self.builder, self.first
        if not rarely:
            rest = self.stop - ((self.stop - self.first) & (self.main_lanes - 1))
            with builder.loop(self.first, rest, self.main_lanes) as start:
                body(Span(start, self.main_lanes))
        with builder.loop(rest, self.stop, self.lanes) as start:
            left = (self.stop - start).convert("trunc", "i32")
            body(Span(start, self.lanes, builder.vector("i32", range(self.lanes)) < left))

    @contextmanager
    def _loops(self, axes: set[int]) -> Iterator[None]:
        with ExitStack() as loops:
            for axis in sorted(axes):
                self.indices[axis] = loops.enter_context(self.builder.loop(0, self.extents[axis]))
            yield

    def _running_dtype(self, number: int) -> DType:
        """Long sums of floats accumulate in float64."""
        dtype = self.facts.dtypes[number]
        is_float_sum = dtype.kind == "f" and self.program.code[number].attr == "add"
        return dtypes.float64 if is_float_sum else dtype

    def _start_of(self, number: int, dtype: DType, lanes: int) -> Value:
        start = identity(self.program.code[number].attr, dtype)
        return self.builder.constant(register_type(dtype), start, lanes)

    def _combine(self, number: int, a: Value, b: Value) -> Value:
        return instructions.apply(self.program.code[number].attr, self.facts.dtypes[number], a, b)

    def _accumulate(self, number: int, total: Value, term: Value) -> Value:
        """The term goes first, which keeps the chain through `total` short."""
        return self._combine(number, term.convert("fpext", total.element), total)

    def _finished(self, number: int, total: Value) -> Value:
        return total.convert("fptrunc", register_type(self.facts.dtypes[number]))

    def _fold_in_registers(
        self, stage: int, known: Known, span: Span, loops: Callable[[], Any]
    ) -> Known:
        """A pass down one vector of columns. Returns what each of its reductions gave."""
        facts, code = self.facts, self.program.code
        totals = {
            number: Variable(self._start_of(number, facts.dtypes[number], span.lanes))
            for number in facts.reductions(stage)
        }
        with loops():
            values = self._compute(facts.roots(stage), known, span)
            self._store(facts.stores(stage, per_row=False), values, span)
            for number, total in totals.items():
                total.set(self._accumulate(number, total.get(), values[code[number].args[0]]))
        return {number: total.get() for number, total in totals.items()}

    def function(self, name: str) -> str:
        builder, tiles = self.builder, _tiles(self.program)
        names = ["%begin", "%end", *(["%first", "%stop"] if self.program.epilogue else [])]
        begin, end, *columns = parameters = [Value(builder, text, "i64") for text in names]
        counts = {a: (self.extents[a] + (n - 1)).unsigned_divide(n) for a, n in tiles.items()}
        counters, left = {}, begin  # an odometer, the fastest axis first
        for axis in reversed(tiles):
            outer = left.unsigned_divide(counts[axis])
            counters[axis], left = Variable(left - outer * counts[axis]), outer
        with builder.loop(begin, end):
            self.indices = {axis: counter.get() * tiles[axis] for axis, counter in counters.items()}
            if self.last in tiles:
                self.first = self.indices[self.last]
                self.stop = (self.first + tiles[self.last]).call("smin", self.extents[-1])
            elif columns:
                self.first, self.stop = columns
            self._item()
            with ExitStack() as carries:
                for axis, counter in counters.items():
                    counter.set(counter.get() + 1)
                    carries.enter_context(builder.when(counter.get().eq(counts[axis])))
                    counter.set(builder.constant("i64", 0))
        builder.line(f"ret {self.fault.get().convert('zext', 'i32')}")
        listed = ", ".join(map(str, parameters))
        return builder.finish(f"i32 @{name}(ptr %arguments, ptr %buffers, {listed})", attributes())


class _Rows(_Form):
    """The last axis is reduced. An item is a row, passed over once for each stage of reductions."""

    stack_length = SHORT_ROW

    def _item(self) -> None:
        known: Known = {}
        for stage in self._stages:
            stores = self.facts.stores(stage, per_row=True)
            known = self._compute([number for number, _ in stores], known, Span())
            self._store(stores, known, Span())
            if self.facts.roots(stage):
                known = self._pass(stage, known)

    def _pass(self, stage: int, known: Known) -> Known:
        facts, code = self.facts, self.program.code
        roots, stores = facts.roots(stage), facts.stores(stage, per_row=False)
        totals = {
            number: Variable(self._start_of(number, self._running_dtype(number), self.lanes))
            for number in facts.reductions(stage)
        }
        keep = {n: self._new_stack(facts.dtypes[n]) for n in self._worth_keeping(stage)}

        def step(span: Span) -> None:
            values = self._compute([*roots, *keep], inner, span)
            if stage == 1 and self.program.short and self.last and not span.mask:
                self._prefetch(span)
            self._store(stores, values, span)
            for number, stack in keep.items():
                self._write_stack(stack, facts.dtypes[number], span, values[number])
            for number, total in totals.items():
                term = values[code[number].args[0]].splat(span.lanes)
                if span.mask:
                    term = span.mask.select(term, self._start_of(number, facts.dtypes[number], 0))
                while term.lanes > self.lanes:
                    term = self._combine(number, *term.halves())
                total.set(self._accumulate(number, total.get(), term))

        outer = self._hoist(roots, known, facts.reduced_axes)
        with self._loops(facts.reduced_axes - {self.last}):
            inner = self._hoist(roots, outer, set())
            self._sweep(step)
        self.stacked |= keep
        for number, total in totals.items():
            value = total.get()
            while value.lanes:
                value = self._combine(number, *value.halves())
            outer[number] = self._finished(number, value)
        return outer

    def _prefetch(self, span: Span) -> None:
        """While a row is worked on in cache, fetch the next one, and where this one will go."""
        program, axis = self.program, self.last - 1
        loads = [(n, step.attr, 1) for n, step in enumerate(program.code) if step.op == "load"]
        row = self.indices[axis]
        for number, stream, ahead in (*loads, *((n, to, 0) for n, to in program.stores)):
            steps = program.streams[stream].strides
            if steps[-1] == 1 and steps[axis] != 0:
                self.indices[axis] = row + ahead
                self._pointer(stream, self.facts.dtypes[number], span).prefetch()
        self.indices[axis] = row

    def _worth_keeping(self, stage: int) -> list[int]:
        """Costly values of this pass that a later pass needs again."""
        if not self.program.short:
            return []
        facts, axes, code = self.facts, {self.last}, self.program.code
        later = [number for after in self._stages[stage + 1 :] for number in facts.roots(after)]
        shared = set(facts.reach(facts.roots(stage), axes)[0]) & set(facts.reach(later, axes)[0])
        costly = [n for n in shared - self.stacked.keys() if cost_of(code[n].op) >= EXPENSIVE]
        return sorted(costly, reverse=True)[: _MOST_KEPT_ROWS - len(self.stacked)]


class _ShortColumns(_Form):
    """Little or nothing is reduced. Each vector of a tile goes through all stages in registers."""

    def _item(self) -> None:
        facts = self.facts
        first_stage = [number for number, _ in facts.stores(0, per_row=True)] + facts.roots(0)
        scalars = self._hoist(first_stage, {}, facts.reduced_axes)

        def step(span: Span) -> None:
            known = scalars
            for stage in self._stages:
                once, roots = facts.stores(stage, per_row=True), facts.roots(stage)
                steady = facts.reach(roots, facts.reduced_axes)[1]
                known = self._compute([*(number for number, _ in once), *steady], known, span)
                self._store(once, known, span)
                if roots:
                    loops = functools.partial(self._loops, facts.reduced_axes)
                    known |= self._fold_in_registers(stage, known, span, loops)

        self._sweep(step)


class _LongColumns(_Form):
    """A tile's running results stay on the stack, and are updated once for each block of rows."""

    stack_length = 1024

    def _item(self) -> None:
        for stage in self._stages:
            self._stage(stage)

    def _stage(self, stage: int) -> None:
        facts, builder = self.facts, self.builder
        roots, once = facts.roots(stage), facts.stores(stage, per_row=True)
        running = {number: self._running_dtype(number) for number in facts.reductions(stage)}
        totals = {number: self._new_stack(dtype) for number, dtype in running.items()}
        steady = facts.reach(roots, facts.reduced_axes)[1]
        keep = {
            number: self._new_stack(facts.dtypes[number])
            for number in steady
            if self.last in facts.varies[number] and number not in self.stacked
        }
        prepared, axis = [*(number for number, _ in once), *keep], max(facts.reduced_axes)

        def prepare(span: Span) -> None:
            values = self._compute(prepared, scalars, span)
            self._store(once, values, span)
            for number, stack in keep.items():
                self._write_stack(stack, facts.dtypes[number], span, values[number])
            for number, dtype in running.items():
                self._write_stack(totals[number], dtype, span, self._start_of(number, dtype, 0))

        @contextmanager
        def rows() -> Iterator[None]:
            with builder.loop(top, (top + _ROWS_PER_BLOCK).call("smin", self.extents[axis])) as row:
                self.indices[axis] = row
                yield

        def step(span: Span) -> None:
            known = self._compute(steady, scalars, span)
            for number, term in self._fold_in_registers(stage, known, span, rows).items():
                total = self._read_stack(totals[number], running[number], span)
                total = self._accumulate(number, total, term)
                self._write_stack(totals[number], running[number], span, total)

        def finish(span: Span) -> None:
            for number, stack in results.items():
                total = self._read_stack(totals[number], running[number], span)
                self._write_stack(stack, facts.dtypes[number], span, self._finished(number, total))

        scalars = self._hoist([*prepared, *roots], {}, facts.reduced_axes)
        self._sweep(prepare, rarely=True)
        self.stacked |= keep
        if roots:
            with self._loops(facts.reduced_axes - {axis}):  # noqa: SIM117
                with builder.loop(0, self.extents[axis], _ROWS_PER_BLOCK) as top:
                    self._sweep(step)
        if results := {number: self._new_stack(facts.dtypes[number]) for number in totals}:
            self._sweep(finish, rarely=True)
            self.stacked |= results


class _Transposition(_Form):
    """A copy, turned in registers. A block that would cross an edge moves back instead."""

    def _item(self) -> None:
        builder, dtype, axis = self.builder, self.facts.dtypes[0], self.last - 1
        element, run, width = register_type(dtype), 16 // dtype.itemsize, TRANSPOSED_BLOCK[1]
        top, (_, target) = self.indices[axis], self.program.stores[0]
        bottom = (top + _tiles(self.program)[axis]).call("smin", self.extents[axis])
        with builder.loop(self.first, self.stop, width) as i, builder.loop(top, bottom, run) as j:
            column, row = i.call("smin", self.stop - width), j.call("smin", bottom - run)
            self.indices[axis] = row
            source, step = self._pointer(0, dtype, Span(column)), self.streams[0][2][-1]
            parts = [source.at(element, step * n).load(element, run) for n in range(width)]
            for number, vector in enumerate(transposed(parts)):
                self.indices[axis] = row + number
                self._pointer(target, dtype, Span(column, width)).store(vector)


def generate(program: Program, name: str) -> str:
    columns = (
        _Transposition if program.transposes else _ShortColumns if program.short else _LongColumns
    )
    return (_Rows if program.reduced[-1] else columns)(program).function(name)
