"""A loop program as a CUDA kernel, in one of three forms: a map, a tiled map, or a reduction.

The kernel's arguments are two sizes, `outer` and `inner`, then a `Divisor` for each axis, and then
the program's own.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.cuda import instructions
from oarlock.cuda.calls import BLOCK, Source, source_of
from oarlock.cuda.emit import Emitter, Point, can_fault
from oarlock.cuda.instructions import memory_type, register_type
from oarlock.kernels.expr import identity
from oarlock.kernels.loops import Program


class Form(NamedTuple):
    """How threads share out a program. Each has `unroll` chunks of `lanes` elements at a time."""

    lanes: int = 1
    unroll: int = 1
    wide: bool = False  # whether indices need 64 bits
    members: int = 1  # the threads of a team, which shares one reduction
    loops: bool = False  # whether they go over it in several steps, or else hold it in registers
    split: bool = False  # whether the teams along the first axis share one reduction too
    tile: tuple[int, int] = (0, 0)
    turned: tuple[int, ...] = ()  # the loads that go through a tile in shared memory

    @property
    def threads(self) -> int:
        return max(BLOCK, self.members)


class _Kernel(Emitter):
    label: str

    def __init__(self, program: Program, form: Form) -> None:
        super().__init__(program, form.lanes)
        self.form, self.axes = form, range(self.last + 1)
        self.origin = Point(("0",) * len(self.axes), "true")

    def _body(self) -> None:
        raise NotImplementedError

    def _point(self, around: Point, axes: Sequence[int], number: str, count: str) -> Point:
        """The chunk that has this number, of `count`, when `axes` are walked in order."""
        number, indices = self.define("I", number), list(around.indices)
        valid = self.define("bool", f"{around.valid} && {number} < (I){count}")
        rest = self.define("I", f"least<I>({number}, (I){count} - 1)")
        for axis in reversed(axes):
            index = rest if axis == axes[0] else f"digit({rest}, {{n{axis}, m{axis}, s{axis}}})"
            indices[axis] = self.define("I", f"{index} * {self.lanes if axis == self.last else 1}")
        return Point(tuple(indices), valid)

    def _write(self, stores: Sequence[tuple[int, int]], points: Sequence[Point]) -> None:
        """Every load comes before any store, since a result may take an operand's place."""
        self.compute([number for number, _ in stores], points)
        for point in points:
            self.store(stores, point)

    def source(self, words: int) -> Source:
        program, faults = self.program, can_fault(self.program)
        self.lines += [f"typedef {'i64' if self.form.wide else 'i32'} I;"]
        self.lines += ["const I block = blockIdx.x, thread = threadIdx.x;"]
        self.lines += ["bool failed = false;"] * faults
        self._body()
        self.lines += ["if (failed) *fault = 1;"] * faults
        count = len({stream.buffer for stream in program.streams} - {None})
        pointers = [*(f"void* b{n}" for n in range(count)), *["i32* fault"] * faults]
        divisors = (f"{field}{axis}" for axis in self.axes for field in "nms")
        numbers = ["outer", "inner", *divisors, *(f"a{n}" for n in range(words))]
        special = any(instruction.op in instructions.SPECIAL for instruction in program.code)
        parameters = [*pointers, *(f"i64 {name}" for name in numbers)]
        headers = ["special"] * special
        return source_of(self.label, headers, self.form.threads, parameters, self.lines)


class _Map(_Kernel):
    """There are `outer` chunks, and a block takes consecutive ones."""

    label = "map"

    def _body(self) -> None:
        first = self.define("I", f"block * {BLOCK * self.form.unroll} + thread")
        numbers = (f"{first} + {BLOCK * step}" for step in range(self.form.unroll))
        points = [self._point(self.origin, self.axes, number, "outer") for number in numbers]
        self._write(self.program.stores, points)


class _Tiles(_Kernel):
    """A map with operands that are consecutive along axis -2. A block reads a tile of them down
    its columns, and computes along its rows. The last two axes have `outer` and `inner` elements.
    """

    label = "tiles"

    def _inside(self, corner: Point, row: str, column: str) -> Point:
        rows, columns = self.form.tile
        y = self.define("I", f"{corner.indices[-2]} * {rows} + (I)({row})")
        x = self.define("I", f"{corner.indices[-1]} * {columns} + (I)({column})")
        valid = self.define("bool", f"{y} < (I)outer && {x} < (I)inner")
        ends = (f"least<I>({y}, (I)outer - 1)", f"least<I>({x}, (I)inner - 1)")
        return Point((*corner.indices[:-2], *(self.define("I", end) for end in ends)), valid)

    def _body(self) -> None:
        (rows, columns), turned = self.form.tile, self.form.turned
        corner = self._point(self.origin, self.axes, "block", "gridDim.x")
        numbers = [f"(threadIdx.x + {BLOCK * step})" for step in range(self.form.unroll)]
        for number in turned:
            element = memory_type(self.facts.dtypes[number])
            self.lines.append(f"__shared__ {element} tile{number}[{columns}][{rows + 1}];")
        writes = []
        for row, column in ((f"{n} % {rows}", f"{n} / {rows}") for n in numbers):
            point = self._inside(corner, row, column)
            for number in turned:
                value = self.define("auto", self.read(number, point, 0))
                writes.append(f"tile{number}[{column}][{row}] = {value};")
        self.lines += [*writes, "__syncthreads();"]
        points = []
        for row, column in ((f"{n} / {columns}", f"{n} % {columns}") for n in numbers):
            points.append(self._inside(corner, row, column))
            for number in turned:
                kind = register_type(self.facts.dtypes[number])
                name = self.define(kind, f"tile{number}[{column}][{row}]")
                self.known[self.key(number, points[-1], 0)] = name
        self._write(self.program.stores, points)


class _Reduction(_Kernel):
    """A team takes one of the `outer` kept chunks, and passes over its `inner` reduced ones once
    for each stage. Neighbouring threads are of one team if the last axis is reduced.
    """

    label = "reduce"

    def _body(self) -> None:
        facts, members = self.facts, self.form.members
        teams = self.form.threads // members
        self.step = 1 if self.program.reduced[-1] else teams
        team = f"threadIdx.x / {members}" if self.step == 1 else f"threadIdx.x % {teams}"
        self.lines.append(f"const I member = threadIdx.x / {self.step} % {members};")
        self.lines.append(f"__shared__ u64 slots[{self.form.threads}];")
        kept = [axis for axis in self.axes if axis not in facts.reduced_axes]
        row = self._point(self.origin, kept, f"block * {teams} + (I)({team})", "outer")
        leader = row._replace(valid=f"{row.valid} && member == 0")
        held = [] if self.form.loops else self._share(row, "member")
        for stage in range(max(facts.stage) + 1):
            self._write(facts.stores(stage, per_row=True), [leader])
            if facts.roots(stage):
                self.compute(facts.reach(facts.roots(stage), facts.reduced_axes)[1], [row])
                self._pass(stage, row, held)

    def _share(self, row: Point, first: str) -> list[Point]:
        numbers = (f"{first} + {self.form.members * step}" for step in range(self.form.unroll))
        return [self._point(row, sorted(self.facts.reduced_axes), n, "inner") for n in numbers]

    def _running_dtype(self, number: int) -> DType:
        """Long sums of floats accumulate in float64."""
        dtype = self.facts.dtypes[number]
        is_float_sum = dtype.kind == "f" and self.program.code[number].attr == "add"
        return dtypes.float64 if is_float_sum and self.form.loops else dtype

    def _start(self, number: int, dtype: DType) -> str:
        return instructions.literal(identity(self.program.code[number].attr, dtype), dtype)

    def _pass(self, stage: int, row: Point, points: list[Point]) -> None:
        facts, form, totals = self.facts, self.form, {}
        for number in facts.reductions(stage):
            running = self._running_dtype(number)
            for lane in self.lanes_of(facts.varies[number]):
                start = self._start(number, running)
                totals[number, lane] = self.define(register_type(running), start)
        outside = dict(self.known)
        if form.loops:
            length = form.members * form.unroll
            first, pieces = (row.indices[0], "(I)n0") if form.split else ("0", "1")
            start, step = f"{first} * {length} + member", f"{pieces} * {length}"
            self.lines.append(f"for (I at = {start}; at < (I)inner; at += {step}) {{")
            points = self._share(row, "at")
        self.compute(facts.roots(stage), points)
        self._write(facts.stores(stage, per_row=False), points)
        for (number, lane), total in totals.items():
            lanes = range(self.lanes) if self.program.reduced[-1] else [lane]
            term = self._fold(number, [self._term(number, point, lanes) for point in points])
            kind, combine = register_type(self._running_dtype(number)), self._combine(number)
            self.lines.append(f"{total} = {combine}(({kind}){term}, {total});")
        if form.loops:
            self.lines.append("}")
            self.known = outside
        for (number, lane), total in totals.items():
            combine = f"[](auto a, auto b) {{ return {self._combine(number)}(a, b); }}"
            shared = f"across<{self.step}, {form.members}>({total}, slots, {combine})"
            kind = register_type(facts.dtypes[number])
            self.known[self.key(number, row, lane)] = self.define(kind, shared)

    def _combine(self, number: int) -> str:
        return f"op_{self.program.code[number].attr}"

    def _term(self, number: int, point: Point, lanes: Sequence[int]) -> str:
        (operand,), dtype = self.program.code[number].args, self.facts.dtypes[number]
        term = self._fold(number, [self.value(operand, point, lane) for lane in lanes])
        start = self._start(number, dtype)
        return self.define(register_type(dtype), f"{point.valid} ? {term} : {start}")

    def _fold(self, number: int, terms: Sequence[str]) -> str:
        """Pairwise."""
        if len(terms) == 1:
            return terms[0]
        halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
        return f"{self._combine(number)}({', '.join(self._fold(number, h) for h in halves)})"


@functools.cache
def generate(program: Program, form: Form, words: int) -> Source:
    """`words` is the number of the program's own arguments."""
    kind = _Reduction if any(program.reduced) else _Tiles if form.turned else _Map
    return kind(program, form).source(words)
