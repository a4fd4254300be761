"""The values of a loop program in CUDA C: a variable for each, at each point that a thread has."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from oarlock.cuda import instructions
from oarlock.cuda.instructions import memory_type, register_type
from oarlock.cuda.nests import analyse
from oarlock.kernels.loops import Program

_CHECKED = ("require", "floordiv", "mod")


class Point(NamedTuple):
    """A chunk: the loop indices of `lanes` elements that are consecutive on the last axis.

    A thread that is past the end has indices inside the nest all the same, and is not `valid`. So
    it can load and take part in barriers, but it must neither store nor add to a total.
    """

    indices: tuple[str, ...]
    valid: str


def can_fault(program: Program) -> bool:
    return any(instruction.op in _CHECKED for instruction in program.code)


class Emitter:
    """Its code names the buffers b0, b1, ..., the arguments a0, a1, ..., and the index type I."""

    def __init__(self, program: Program, lanes: int) -> None:
        self.program, self.facts, self.lanes = program, analyse(program), lanes
        self.last = len(program.reduced) - 1
        self.lines: list[str] = []
        self.known: dict[Hashable, str] = {}

    def define(self, kind: str, expression: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"{kind} {name} = {expression};")
        return name

    def key(self, number: int, point: Point, lane: int) -> Hashable:
        """Equal where an instruction has the same value."""
        axes = self.facts.varies[number]
        indices = tuple(index for axis, index in enumerate(point.indices) if axis in axes)
        return number, indices, lane if self.last in axes else 0

    def value(self, number: int, point: Point, lane: int) -> str:
        return self.known[self.key(number, point, lane)]

    def lanes_of(self, axes: set[int]) -> range:
        return range(self.lanes if self.last in axes else 1)

    # Memory

    def _position(self, stream: int, point: Point, lane: int) -> str:
        """Without the stream's offset."""
        indices = list(point.indices)
        indices[-1] = f"({indices[-1]} + {lane})" if lane else indices[-1]
        steps = zip(indices, self.program.streams[stream].strides)
        terms = [index if step == 1 else f"{index} * (I)a{-step}" for index, step in steps if step]
        return f"({' + '.join(terms) or 0})"

    def _pointer(self, stream: int, number: int, point: Point, lane: int = 0) -> str:
        buffer, offset, _ = self.program.streams[stream]
        element = memory_type(self.facts.dtypes[number])
        return f"({element}*)b{buffer} + a{offset} + {self._position(stream, point, lane)}"

    def _is_packed(self, stream: int) -> bool:
        return self.lanes > 1 and self.program.streams[stream].strides[-1] == 1

    def read(self, number: int, point: Point, lane: int, args: Sequence[str] = ()) -> str:
        """The expression for a load or a gather."""
        _, _, sources, stream = self.program.code[number]
        moved = f" + {args[0]} * {args[1]}" if args else ""
        if not self._is_packed(stream) or any(self.last in self.facts.varies[n] for n in sources):
            return f"*({self._pointer(stream, number, point, lane)}{moved})"
        key = "pack", self.key(number, point, 0)
        if key not in self.known:
            pointer = self._pointer(stream, number, point)
            self.known[key] = self.define("auto", f"load<{self.lanes}>({pointer}{moved})")
        return f"{self.known[key]}.at[{lane}]"

    def store(self, stores: Iterable[tuple[int, int]], point: Point) -> None:
        for number, stream in stores:
            lanes = self.lanes_of(self.facts.stream_axes(stream))
            values = [self.value(number, point, lane) for lane in lanes]
            if self._is_packed(stream):
                pointer = self._pointer(stream, number, point)
                lines = [f"store<{self.lanes}>({pointer}, {{{{{', '.join(values)}}}}});"]
            else:
                places = (self._pointer(stream, number, point, lane) for lane in lanes)
                lines = [f"*({place}) = {value};" for place, value in zip(places, values)]
            self.lines += [f"if ({point.valid}) {line}" for line in lines]

    # Values

    def _instruction(self, number: int, point: Point, lane: int) -> str:
        op, _, sources, attr = self.program.code[number]
        dtype, args = self.facts.dtypes[number], [self.value(n, point, lane) for n in sources]
        if op == "literal":
            return instructions.literal(attr, dtype)
        if op == "scalar":
            return instructions.from_word(f"a{1 + attr}", dtype)
        if op == "index":
            return f"a{self.program.streams[attr].offset} + {self._position(attr, point, lane)}"
        if op in ("load", "gather"):
            return self.read(number, point, lane, args)
        if op == "cast":
            return instructions.cast(args[0], self.facts.dtypes[sources[0]], dtype)
        if op in _CHECKED:
            self.lines.append(f"failed |= {point.valid} && !{args[op != 'require']};")
        if op == "require":
            return instructions.apply("select", *args, instructions.literal(0, dtype))
        return instructions.apply(op, *args)

    def _missing(self, roots: Sequence[int], point: Point, lane: int) -> list[int]:
        needed, missing = set(roots), []
        for number in range(max(roots, default=-1), -1, -1):
            if number in needed and self.key(number, point, lane) not in self.known:
                missing.append(number)
                needed.update(self.program.code[number].args)
        return missing[::-1]

    def compute(self, roots: Sequence[int], points: Sequence[Point]) -> None:
        """In each lane of each point. All reads come first, to be in flight together."""
        places = [(point, lane) for point in points for lane in range(self.lanes)]
        for only in ("load", "gather", None):
            for point, lane in places:
                missing = self._missing(roots, point, lane)
                wanted = [n for n in missing if only in (None, self.program.code[n].op)]
                for number in self._missing(wanted, point, lane):
                    kind = register_type(self.facts.dtypes[number])
                    name = self.define(kind, self._instruction(number, point, lane))
                    self.known[self.key(number, point, lane)] = name
