"""Loop programs: a group's code without its sizes, and the arguments that supply those.

The axes are ordered kept first, then reduced, and the one to vectorise last. If that one is
reduced the program is in row form, and otherwise in column form; a plain map is in column form.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Collection
from typing import Any, NamedTuple

from oarlock.core import dtypes, tracked
from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Access, Buffer, Expr, cost_of
from oarlock.kernels.grouping import Group
from oarlock.kernels.steps import Store

SHORT_ROW = 4096
"""A row up to this length can keep values from one pass to the next."""
TRANSPOSED_BLOCK = 4, 16
"""The rows and columns that a transposing copy needs at least."""
BACKWARDS = 3
"""Stands for the stride -1."""
_SHORT_COLUMN = 64


class Instruction(NamedTuple):
    """`args` are earlier instructions. `attr` is a literal, a way to combine, or else a number
    into the program's streams or scalars."""

    op: str
    dtype: str
    args: tuple[int, ...]
    attr: Any


class Stream(NamedTuple):
    """An access. A stride is 0, 1, 2, BACKWARDS, or minus the argument that passes it."""

    buffer: int | None
    offset: int  # its argument
    strides: tuple[int, ...]


class Program(NamedTuple):
    """Its arguments are the extents, the scalars, and then what the streams name."""

    reduced: tuple[bool, ...]
    short: bool  # whether the reduced axes are
    transposes: bool  # whether it only copies, from a source that is consecutive along axis -2
    epilogue: bool  # whether its items are whole rows, of which the caller names the columns
    streams: tuple[Stream, ...]
    code: tuple[Instruction, ...]
    stores: tuple[tuple[int, int], ...]  # an instruction, and the stream that it goes to

    def __str__(self) -> str:
        axes = " ".join(
            f"{'reduce' if r else 'for'} i{axis}" for axis, r in enumerate(self.reduced)
        )
        lines = [f"{axes}:"]
        for number, (op, dtype, args, attr) in enumerate(self.code):
            extra = [] if attr is None else [self._show(attr) if op in STREAMED else str(attr)]
            lines.append(
                f"v{number}: {dtype} = {op}({', '.join([*(f'v{a}' for a in args), *extra])})"
            )
        lines += [f"{self._show(stream)} = v{value}" for value, stream in self.stores]
        return "\n    ".join(lines)

    def _show(self, number: int) -> str:
        buffer, _, steps = self.streams[number]
        terms = [f"{'' if s == 1 else 's*'}i{axis}" for axis, s in enumerate(steps) if s != 0]
        return f"{'' if buffer is None else f'b{buffer}'}[{' + '.join(terms)}]"


STREAMED = ("load", "index", "gather")


class Launch(NamedTuple):
    """A program with what it needs for one set of sizes."""

    program: Program
    extents: list[int]
    arguments: list[int]
    buffers: list[Buffer]
    cost: int  # for each point of the loop nest


def _bits(number: float) -> int:
    return struct.unpack("q", struct.pack("d", number))[0]


class _Code:
    """Numbers a group's expressions, sharing equal ones and passing stored values on directly."""

    def __init__(self) -> None:
        self.instructions: dict[Any, int] = {}
        self.accesses: dict[Access, int] = {}
        self.scalars: list[int] = []
        self._stored: dict[Buffer | None, int] = {}
        self._numbered: dict[Expr, int] = {}

    def stream(self, access: Access) -> int:
        return self.accesses.setdefault(access, len(self.accesses))

    def _add(self, *fields: Any) -> int:
        return self.instructions.setdefault(Instruction(*fields), len(self.instructions))

    def stored(self, store: Store) -> int:
        value = self.number(store.value)
        if store.combine:
            value = self._add("reduce", store.value.dtype.label, (value,), store.combine)
        self._stored[store.target.buffer] = value
        return value

    def number(self, expr: Expr) -> int:
        if expr in self._numbered:
            return self._numbered[expr]
        if expr.op == "load" and expr.access and expr.access.buffer in self._stored:
            return self._stored[expr.access.buffer]
        args, attr = tuple([self.number(arg) for arg in expr.args]), expr.attr
        if expr.access:
            attr = self.stream(expr.access)
        elif expr.op == "scalar":
            is_float = expr.dtype.kind == "f"
            self.scalars.append(tracked.call(_bits, attr) if is_float else attr)
            attr = len(self.scalars) - 1
        self._numbered[expr] = self._add(expr.op, expr.dtype.label, args, attr)
        return self._numbered[expr]


def _last_run(shape: Shape, axes: list[int], accesses: Collection[Access]) -> int:
    """The extent of the last axis, with those before it that every access walks as its sequel."""
    run = shape[axes[-1]]
    for axis in axes[-2::-1]:
        if any(a.strides[axis] != a.strides[axes[-1]] * run for a in accesses):
            break
        run *= shape[axis]
    return run


def _axis_order(group: Group, accesses: Collection[Access]) -> list[int]:
    axes = [axis for axis, size in enumerate(group.shape) if size > 1]
    if not axes or group.product:
        return axes
    vector = axes[-1]
    units = [a.strides for a in accesses if a.buffer and a.strides[vector] not in (0, 1)]
    if group.shape[vector] < 4 and not group.reduced:  # too short for a vector
        if _last_run(group.shape, axes, accesses) < 4:
            vector = max(axes[-2:], key=lambda axis: group.shape[axis])
    elif group.shape[vector] <= 4 and vector in group.reduced:
        kept = [axis for axis in axes if axis not in group.reduced]
        vector = kept[-1] if kept and group.shape[kept[-1]] >= 8 else vector
    # An axis along which a strided read is consecutive goes next to last, to reuse its cache lines.
    near = {axis for axis in axes if any(steps[axis] == 1 for steps in units)}
    return sorted(axes, key=lambda axis: (axis == vector, axis in group.reduced, axis in near))


def _collapsed(group: Group, accesses: Collection[Access]) -> list[tuple[int, bool, list[int]]]:
    """(extent, whether reduced, each access's stride) for as few axes as will do."""
    axes: list[tuple[int, bool, list[int]]] = []
    for axis in _axis_order(group, accesses):
        size, reduced = group.shape[axis], axis in group.reduced
        steps = [access.strides[axis] for access in accesses]
        columns = group.product and axis == len(group.shape) - 1
        if axes and not columns and axes[-1][1:] == (reduced, [step * size for step in steps]):
            size *= axes.pop()[0]
        axes.append((size, reduced, steps))
    return axes or [(1, False, [0] * len(accesses))]


def make_launch(group: Group, wanted: Collection[Buffer]) -> Launch:
    """The program that writes those of the group's buffers that are `wanted`."""
    code = _Code()
    values = [(code.stored(store), store.target) for store in group.stores]
    stores = tuple((value, code.stream(to)) for value, to in values if to.buffer in wanted)
    axes = _collapsed(group, code.accesses)
    extents = [size for size, _, _ in axes]
    arguments, streams = [*extents, *code.scalars], []
    buffers: dict[Buffer, int] = {}
    shared: dict[Any, tuple[int, ...]] = {}  # accesses that differ only in offset share strides
    for number, (buffer, offset, own) in enumerate(code.accesses):
        if (buffer, own) not in shared:
            pattern = []
            for axis in axes:
                step = axis[2][number]
                known = step == 0 or (axis is axes[-1] and step in (1, -1, 2))
                pattern.append((0, 1, 2, BACKWARDS)[step] if known else -len(arguments))
                arguments += [] if known else [step]
            shared[buffer, own] = tuple(pattern)
        slot = None if buffer is None else buffers.setdefault(buffer, len(buffers))
        streams.append(Stream(slot, len(arguments), shared[buffer, own]))
        arguments.append(offset)
    reduced = tuple(is_reduced for _, is_reduced, _ in axes)
    length = math.prod(size for size, is_reduced, _ in axes if is_reduced)
    longest = (SHORT_ROW if sum(reduced) == 1 else 0) if reduced[-1] else _SHORT_COLUMN
    short = not any(store.any_length for store in group.stores) and length <= longest
    instructions, epilogue = tuple(code.instructions), group.product is not None
    transposes = (
        len(instructions) == len(stores) == 1
        and not (epilogue or any(reduced))
        and instructions[0].op == "load"
        and dtypes.convert(instructions[0].dtype).itemsize >= 4
        and len(axes) > 1
        and axes[-2][2][0] == axes[-1][2][-1] == 1
        and axes[-1][2][0] not in (0, 1, -1, 2)
        and all(size >= least for size, least in zip(extents[-2:], TRANSPOSED_BLOCK))
    )
    program = Program(reduced, short, transposes, epilogue, tuple(streams), instructions, stores)
    cost = sum(cost_of(instruction.op) for instruction in instructions) + len(stores)
    return Launch(program, extents, arguments, list(buffers), cost)


class Analysis:
    """When each instruction of a program can be computed.

    varies: the axes along which it changes.
    stage: how many passes over the reduced axes must come before it.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.reduced_axes = {axis for axis, reduced in enumerate(program.reduced) if reduced}
        kept_axes = set(range(len(program.reduced))) - self.reduced_axes
        self.varies: list[set[int]] = []
        self.stage: list[int] = []
        for op, _, args, attr in program.code:
            axes = set().union(*(self.varies[arg] for arg in args))
            if op in STREAMED:
                axes |= self.stream_axes(attr)
            self.varies.append(kept_axes if op == "reduce" else axes)
            self.stage.append(max((self.stage[arg] for arg in args), default=0) + (op == "reduce"))
        self.dtypes = [dtypes.convert(instruction.dtype) for instruction in program.code]

    def stream_axes(self, stream: int) -> set[int]:
        return {axis for axis, step in enumerate(self.program.streams[stream].strides) if step != 0}

    def stores(self, stage: int, per_row: bool) -> list[tuple[int, int]]:
        """The stores of a stage that happen once a row, or else those at every point."""
        return [
            (value, stream)
            for value, stream in self.program.stores
            if self.stage[value] == stage
            and self.reduced_axes.isdisjoint(self.stream_axes(stream)) == per_row
        ]

    def reductions(self, stage: int) -> list[int]:
        """The reductions that the pass after `stage` computes."""
        code = self.program.code
        return [
            n for n in range(len(code)) if code[n].op == "reduce" and self.stage[n] == stage + 1
        ]

    def roots(self, stage: int) -> list[int]:
        """The values that the pass after `stage` needs at every point."""
        folded = [self.program.code[number].args[0] for number in self.reductions(stage)]
        return folded + [value for value, _ in self.stores(stage, per_row=False)]

    def reach(self, roots: list[int], axes: set[int]) -> tuple[list[int], list[int]]:
        """What `roots` need that varies along `axes`, and the invariants that it starts from."""
        needed, varying, invariant = set(roots), [], []
        for number in range(max(roots, default=-1), -1, -1):
            if number in needed:
                instruction = self.program.code[number]
                if instruction.op == "reduce" or axes.isdisjoint(self.varies[number]):
                    invariant.append(number)
                else:
                    varying.append(number)
                    needed.update(instruction.args)
        return varying[::-1], invariant[::-1]
