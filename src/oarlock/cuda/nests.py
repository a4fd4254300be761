"""Loop programs with their strides as numbers again, so that they can be rearranged for a GPU."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.cuda.instructions import word_of_scalar
from oarlock.kernels.expr import Access, Buffer, cost_of
from oarlock.kernels.loops import (
    BACKWARDS,
    STREAMED,
    Analysis,
    Instruction,
    Launch,
    Program,
    Stream,
)

_SHORT_AXIS = 4

analyse = functools.lru_cache(1024)(Analysis)


@dataclass(frozen=True)
class Nest:
    """As a `Program`, with an access for each stream. Threads are neighbours on the last axis."""

    extents: tuple[int, ...]
    reduced: tuple[bool, ...]
    accesses: tuple[Access, ...]
    scalars: tuple[int, ...]
    code: tuple[Instruction, ...]
    stores: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, launch: Launch, buffers: Sequence[Buffer]) -> Nest:
        program, words, rank = launch.program, launch.arguments, len(launch.extents)
        accesses = tuple(
            Access(
                None if buffer is None else buffers[buffer],
                words[offset],
                tuple(words[-s] if s < 0 else -1 if s == BACKWARDS else s for s in steps),
            )
            for buffer, offset, steps in program.streams
        )
        scalars = tuple(
            word_of_scalar(words[rank + attr], dtypes.convert(dtype))
            for op, dtype, _, attr in program.code
            if op == "scalar"
        )
        whole = cls(tuple(launch.extents), program.reduced, accesses, scalars, program.code, ())
        return whole.storing([(value, accesses[stream]) for value, stream in program.stores])

    @functools.cached_property
    def abstracted(self) -> tuple[Program, list[Buffer], list[int]]:
        """The program, its buffers and its arguments, which start with 0 and the scalars."""
        buffers: dict[Buffer, int] = {}
        words, streams = [0, *self.scalars], []
        patterns: dict[tuple[Buffer | None, tuple[int, ...]], tuple[int, ...]] = {}
        for buffer, offset, steps in self.accesses:
            if (buffer, steps) not in patterns:
                pattern = []
                for axis, step in enumerate(steps, 1):
                    known = step == 0 or (step == 1 and axis == len(steps))
                    pattern.append(step if known else -len(words))
                    words += [] if known else [step]
                patterns[buffer, steps] = tuple(pattern)
            slot = None if buffer is None else buffers.setdefault(buffer, len(buffers))
            streams.append(Stream(slot, len(words), patterns[buffer, steps]))
            words.append(offset)
        program = Program(self.reduced, False, False, False, tuple(streams), self.code, self.stores)
        return program, list(buffers), words

    @property
    def facts(self) -> Analysis:
        return analyse(self.abstracted[0])

    @property
    def cost(self) -> int:
        return sum(cost_of(instruction.op) for instruction in self.code) + len(self.stores)

    def size(self, reduced: bool) -> int:
        return math.prod(n for n, own in zip(self.extents, self.reduced) if own == reduced)

    def _reach(self, access: Access) -> int:
        return math.prod(n for n, step in zip(self.extents, access.strides) if step)

    @functools.cached_property
    def heavy(self) -> dict[int, DType]:
        """The streams that make most of the traffic, with their dtypes, the largest first."""
        reaches = {n: self._reach(a) for n, a in enumerate(self.accesses) if a.buffer}
        most = max(reaches.values())
        found = {
            number: dtypes.of(access.buffer.dtype)
            for number, access in enumerate(self.accesses)
            if access.buffer and 4 * reaches[number] > most
        }
        return dict(sorted(found.items(), key=lambda item: -reaches[item[0]] * item[1].itemsize))

    def storing(
        self, stores: Sequence[tuple[int, Access]], loaded: Mapping[int, Access] | None = None
    ) -> Nest:
        """With these stores and only what they need, of which the `loaded` comes from memory."""
        loaded, needed = loaded or {}, {value for value, _ in stores}
        for number in range(max(needed), -1, -1):
            if number in needed and number not in loaded:
                needed.update(self.code[number].args)
        numbers = {old: new for new, old in enumerate(sorted(needed))}
        streams: dict[Access, int] = {}
        code = []
        for number in numbers:
            op, dtype, args, attr = self.code[number]
            if number in loaded:
                op, args, attr = "load", (), streams.setdefault(loaded[number], len(streams))
            elif op in STREAMED:
                attr = streams.setdefault(self.accesses[attr], len(streams))
            code.append(Instruction(op, dtype, tuple(numbers[arg] for arg in args), attr))
        written = tuple((numbers[n], streams.setdefault(to, len(streams))) for n, to in stores)
        return replace(self, accesses=tuple(streams), code=tuple(code), stores=written)

    def permuted(self, order: Sequence[int]) -> Nest:
        """With only these axes, of which neighbours merge where they can."""
        axes: list[tuple[int, bool, list[int]]] = []
        for axis in order:
            size, steps = self.extents[axis], [access.strides[axis] for access in self.accesses]
            if axes and axes[-1][1:] == (self.reduced[axis], [step * size for step in steps]):
                size *= axes.pop()[0]
            axes.append((size, self.reduced[axis], steps))
        extents, reduced, columns = zip(*axes or [(1, False, [0] * len(self.accesses))])
        accesses = (Access(*old[:2], steps) for old, steps in zip(self.accesses, zip(*columns)))
        return replace(self, extents=extents, reduced=reduced, accesses=tuple(accesses))

    def ordered(self) -> Nest:
        """With the axes in the order of a map's result, or of a reduction's largest operand."""
        axes = [axis for axis, size in enumerate(self.extents) if size > 1]
        lead = next(iter(self.heavy)) if any(self.reduced) else self.stores[0][1]
        steps = self.accesses[lead].strides
        axes.sort(key=lambda axis: -abs(steps[axis]) or -math.inf)
        kept = [axis for axis in axes if not self.reduced[axis]]
        last = axes[-1] if axes else 0
        if self.reduced[last] and self.extents[last] <= _SHORT_AXIS and kept:  # a pooling window
            near = 0 < abs(steps[kept[-1]]) <= _SHORT_AXIS
            last = kept[-1] if near else last
        return self.permuted(
            sorted(axes, key=lambda axis: (axis == last, self.reduced[axis] == self.reduced[last]))
        )

    def narrowed(self, start: int, stop: int) -> Nest:
        """A part of the last axis."""
        accesses = tuple(a._replace(offset=a.offset + start * a.strides[-1]) for a in self.accesses)
        return replace(self, extents=(*self.extents[:-1], stop - start), accesses=accesses)

    def with_first_axis(self, extent: int) -> Nest:
        """With a new kept axis, along which nothing moves."""
        accesses = tuple(access._replace(strides=(0, *access.strides)) for access in self.accesses)
        extents, reduced = (extent, *self.extents), (False, *self.reduced)
        return replace(self, extents=extents, reduced=reduced, accesses=accesses)

    def span(self) -> int:
        """A bound on the loop indices, and on the positions apart from their offsets."""
        moves = (sum(abs(s) * n for s, n in zip(a.strides, self.extents)) for a in self.accesses)
        return max(self.size(False), self.size(True), *moves)
