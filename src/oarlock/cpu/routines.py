"""The kernels for `kernels.routines`. Threads never change the order of their work."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.cpu import forms, host, instructions, vector_maths
from oarlock.cpu.builder import BITS, Builder, Value, Variable
from oarlock.cpu.instructions import from_memory, memory_type, register_type, to_memory
from oarlock.kernels.expr import identity
from oarlock.kernels.routines import MOST_SELECTED, Routine

_COLUMNS = 512  # that a scan carries along at a time
_WORK_PER_CHUNK = 1 << 14
_LONG_SLICE = 16  # elements, from which threads share a scatter by destination
_MANY_PLACES = 1 << 16  # elements of a result, from which they do so for shorter slices too
_MOST_READERS = 8  # of such a scatter, each of which goes through all its indices
_BATCH = 256  # updates of a scatter, whose places are fetched before the first is changed
_RUN = 8  # updates of single elements, whose places are checked at once
_NEAR = 1 << 12  # elements from the first of those places to the last, which need no fetching
_ROWS = 8  # of a sparse matrix, in one item


class _Header(NamedTuple):
    """Each operand's offset and first two strides follow it."""

    length: Any
    inner: Any
    size: Any
    parts: Any  # the items for each outer index


def arrange(routine: Routine, threads: int) -> tuple[int, int, list[int]]:
    """The number of items, the most chunks worth making of them, and the arguments."""
    outer, length, inner = routine.shape
    parts = 1
    if routine.kind == "scan":
        parts = -(-inner // _COLUMNS)
    elif routine.kind == "scatter" and inner >= _LONG_SLICE and outer < threads:
        parts = 2 * threads
    elif routine.kind == "scatter" and outer == 1 and routine.size * inner >= _MANY_PLACES:
        parts = min(threads, _MOST_READERS)
    elif routine.kind == "rows":
        parts = -(-routine.size // _ROWS)
    places = [n for access in routine.operands for n in (access.offset, *access.strides[:2])]
    chunks = min(outer * parts, math.prod(routine.shape) // _WORK_PER_CHUNK)
    return outer * parts, chunks, [*_Header(length, inner, routine.size, parts), *places]


class _Generator:
    def __init__(self, variant: Any, dtype: DType) -> None:
        self.builder, self.variant, self.dtype = Builder(), variant, dtype
        self.lanes = host.vector_bytes() // 4
        self.given = _Header(*map(self._argument, range(len(_Header._fields))))
        self.fault = Variable(self.builder.constant("i32", 0))

    def _argument(self, number: int) -> Value:
        return Value(self.builder, "%arguments", "ptr").at("i64", number).load("i64")

    def _step(self, operand: int) -> Value:
        """From one line of an operand to the next."""
        return self._argument(len(self.given) + 3 * operand + 2)

    def _lines(self, operand: int, dtype: DType, outer: Value) -> Callable[[Any], Value]:
        """From an index along the axis to where that line of an operand starts."""
        offset, stride = (self._argument(len(self.given) + 3 * operand + n) for n in range(2))
        step = self._step(operand)
        buffer = Value(self.builder, "%buffers", "ptr").at("ptr", operand).load("ptr")
        start = buffer.at(memory_type(dtype), offset + outer * stride)
        return lambda index: start.at(memory_type(dtype), step * index)

    def _load(self, line: Value, column: Any, lanes: int = 0, mask: Value | None = None) -> Value:
        element = memory_type(self.dtype)
        return from_memory(line.at(element, column).load(element, lanes, mask), self.dtype)

    def _sweep(
        self, first: Value, stop: Value, body: Callable[[Value, Value | None], None]
    ) -> None:
        """Run `body` on whole vectors, then masked."""
        builder, lanes = self.builder, self.lanes
        rest = stop - ((stop - first) & lanes - 1)
        with builder.loop(first, rest, lanes) as column:
            body(column, None)
        with builder.when(rest < stop):
            body(rest, builder.vector("i32", range(lanes)) < (stop - rest).convert("trunc", "i32"))

    def _item(self, outer: Value, part: Value) -> None:
        raise NotImplementedError

    def _numbered(self, item: Value) -> None:
        outer = item.unsigned_divide(self.given.parts)
        self._item(outer, item - outer * self.given.parts)

    def function(self, name: str) -> str:
        return forms.over_items(name, self._numbered, self.fault, self.builder)


class _Scan(_Generator):
    """Carries a state along the axis. The last part of the state is the result."""

    def __init__(self, variant: str, dtype: DType) -> None:
        super().__init__(variant, dtype)
        self.operands = 2 if variant == "recurrence" else 1
        self.result = dtypes.int64 if variant in ("max", "min") else dtype
        self.running = dtypes.float64 if dtype.kind == "f" and self.result is dtype else dtype

    def _start(self, lanes: int) -> list[Value]:
        like = {"recurrence": "add", "logaddexp": "max"}.get(self.variant, self.variant)
        start = identity(like, self.running)
        state = [self.builder.constant(register_type(self.running), start, lanes)]
        return state + [self.builder.constant("i64", 0, lanes)] * (self.variant in ("max", "min"))

    def _next(self, state: list[Value], terms: list[Value], index: Value) -> list[Value]:
        total, (term, *more) = state[0], [t.convert("fpext", state[0].element) for t in terms]
        if self.variant == "recurrence":  # zero beats infinity
            return [(term.eq(0) | total.eq(0)).select(0, term * total) + more[0]]
        if self.variant == "logaddexp":
            gap = term.eq(total).select(0, -abs(term - total))
            larger = instructions.apply("max", self.running, term, total)
            return [larger + vector_maths.log1p(vector_maths.exp(gap))]
        if self.variant in ("max", "min"):
            order = "ge" if self.variant == "max" else "le"
            wins = instructions.apply(order, self.running, term, total) | term.ne(term)
            return [wins.select(term, total), wins.select(index, state[1])]
        return [instructions.apply(self.variant, self.running, term, total)]

    def _item(self, outer: Value, part: Value) -> None:
        builder, given, lanes = self.builder, self.given, self.lanes
        sources = [self._lines(number, self.dtype, outer) for number in range(self.operands)]
        target = self._lines(self.operands, self.result, outer)

        def step(state: list[Value], index: Value, column: Any, mask: Any = None) -> list[Value]:
            terms = [self._load(line(index), column, state[0].lanes, mask) for line in sources]
            state = self._next(state, terms, index)
            raw = to_memory(state[-1].convert("fptrunc", register_type(self.result)), self.result)
            target(index).at(raw.element, column).store(raw, mask)
            return state

        with builder.when(given.inner.eq(1)):
            carried = list(map(Variable, self._start(0)))
            with builder.loop(0, given.length) as index:
                for variable, value in zip(carried, step([v.get() for v in carried], index, 0)):
                    variable.set(value)

        def advance(column: Value, mask: Value | None) -> None:
            places = [stack.at(s.element, column - first) for stack, s in zip(stacks, starts)]
            state = [from_stack(place, start) for place, start in zip(places, starts)]
            for place, value in zip(places, step(state, index, column, mask)):
                place.store(value)

        def from_stack(place: Value, start: Value) -> Value:
            return index.eq(0).select(start, place.load(start.element, lanes))

        with builder.when(given.inner.ne(1)):
            starts, first = self._start(lanes), part * _COLUMNS
            stacks = [builder.allocate(start.element, _COLUMNS) for start in starts]
            with builder.loop(0, given.length) as index:
                self._sweep(first, (first + _COLUMNS).call("smin", given.inner), advance)


class _Scatter(_Generator):
    """An item takes the updates to its own range of places, and passes over the others."""

    def _update(self, place: Value, update: Value, column: Any, lanes: int, mask: Any) -> None:
        value = self._load(update, column, lanes, mask)
        if self.variant:
            old = self._load(place, column, lanes, mask)
            if lanes or self.variant not in ("max", "min"):
                value = instructions.apply(self.variant, self.dtype, old, value)
            else:  # a choice between scalar floats would become a branch
                pairs = old.splat(2), value.splat(2)
                value = instructions.apply(self.variant, self.dtype, *pairs).halves()[0]
        place.at(memory_type(self.dtype), column).store(to_memory(value, self.dtype), mask)

    def _item(self, outer: Value, part: Value) -> None:
        builder, given = self.builder, self.given
        updates, places = (self._lines(number, self.dtype, outer) for number in (0, 2))
        indices = self._lines(1, dtypes.int64, outer)
        low, high = ((given.size * n).unsigned_divide(given.parts) for n in (part, part + 1))

        def place_of(number: Value) -> Value:
            index = indices(number).load("i64")
            return index + (index >> 63 & given.size)

        def apply(first: Value, stop: Value, numbers: Callable[[Value], Value]) -> None:
            for lanes, applies in ((0, given.inner.eq(1)), (self.lanes, given.inner.ne(1))):
                with builder.when(applies), builder.loop(first, stop) as turn:
                    index = place_of(number := numbers(turn))
                    with builder.when((index - low).unsigned_less(high - low)):
                        self._update_line(places(index), updates(number), lanes)
                    outside = ~index.unsigned_less(given.size)
                    self.fault.set(self.fault.get() | outside.convert("zext", "i32"))

        def apply_run(first: Value) -> None:
            """Its indices are read before any store, so that no read waits for a store's place."""
            run = indices(first).load("i64", _RUN)
            own = (run - low).unsigned_less(high - low)
            with builder.when(all_own := ~(~own).any()):
                found = [indices(first).at("i64", n).load("i64") for n in range(_RUN)]
                for n, index in enumerate(found):
                    place = places(0).at(memory_type(self.dtype), index)
                    self._update_line(place, updates(first + n), 0)
            with builder.when(~all_own), builder.when((own | ~run.unsigned_less(given.size)).any()):
                apply(first, first + _RUN, lambda number: number)

        dense = given.inner.eq(1) & self._step(1).eq(1) & self._step(2).eq(1)
        listed, zero = builder.allocate("i64", _BATCH), builder.constant("i64", 0)
        with builder.loop(0, given.length, _BATCH) as first:
            stop = (first + _BATCH).call("smin", given.length)
            near = abs(place_of(first) - place_of(stop - 1)) * given.inner < _NEAR
            with builder.when(near):
                rest = dense.select(stop - (stop - first & _RUN - 1), first)
                with builder.loop(first, rest, _RUN) as start:
                    apply_run(start)
                apply(rest, stop, lambda number: number)
            with builder.when(~near):  # list its own without a branch, which would be mispredicted
                count = Variable(zero)
                with builder.loop(first, stop) as number:
                    index = place_of(number)
                    own = (index - low).unsigned_less(high - low)
                    places(own.select(index, low)).prefetch()
                    listed.at("i64", count.get()).store(number)
                    kept = own | ~index.unsigned_less(given.size)
                    count.set(count.get() + kept.convert("zext", "i64"))
                apply(zero, count.get(), lambda turn: listed.at("i64", turn).load("i64"))

    def _update_line(self, place: Value, update: Value, lanes: int) -> None:
        if not lanes:
            return self._update(place, update, 0, 0, None)
        first = self.builder.constant("i64", 0)
        self._sweep(
            first, self.given.inner, lambda at, m: self._update(place, update, at, lanes, m)
        )


class _Select(_Generator):
    """Keeps a row's best elements so far in order. Most vectors hold none, and are passed over."""

    def _key(self, x: Value) -> Value:
        """A signed integer that is larger for a better element."""
        if x.is_float:
            bits = x.ne(x).select(math.nan, x + 0.0).bits()
            x = bits ^ (bits >> BITS[bits.element] - 1).shift_in_zeros(1)
        elif self.dtype.itemsize < 4:
            x = instructions.cast(x, self.dtype, dtypes.int32)
        return x if self.variant else ~x

    def _item(self, outer: Value, part: Value) -> None:
        builder, count = self.builder, self.given.size
        row, positions = (
            self._lines(0, self.dtype, outer)(0),
            self._lines(1, dtypes.int64, outer)(0),
        )
        element = "i64" if self.dtype.itemsize == 8 else "i32"
        keys = builder.allocate(element, MOST_SELECTED)

        def key_at(place: Value) -> Value:
            return keys.at(element, place).load(element)

        def insert(key: Value, column: Value, last: Value) -> None:
            place = Variable(last)

            def rises() -> Value:
                return (place.get() > 0) & (key_at((place.get() - 1).call("smax", 0)) < key)

            with builder.repeat(rises):
                above = place.get() - 1
                keys.at(element, place.get()).store(key_at(above))
                positions.at("i64", place.get()).store(positions.at("i64", above).load("i64"))
                place.set(above)
            keys.at(element, place.get()).store(key)
            positions.at("i64", place.get()).store(column)

        def offer(first: Value, mask: Value | None) -> None:
            better = self._key(self._load(row, first, self.lanes, mask)) > key_at(count - 1)
            stop = (first + self.lanes).call("smin", self.given.inner)
            with builder.when(better.any()), builder.loop(first, stop) as column:
                key = self._key(self._load(row, column))
                with builder.when(key > key_at(count - 1)):
                    insert(key, column, count - 1)

        with builder.loop(0, count) as column:
            insert(self._key(self._load(row, column)), column, column)
        self._sweep(count, self.given.inner, offer)


class _Paths(_Generator):
    """A step adds up the ways into each state, as logarithms. Most unreached states cost no exp."""

    def _item(self, outer: Value, part: Value) -> None:
        builder, lanes, element = self.builder, self.lanes, memory_type(self.dtype)
        moves, sums = (self._lines(number, self.dtype, outer) for number in (0, 1))
        zero, never = builder.constant("i64", 0), builder.constant(element, -math.inf, lanes)
        self._sweep(zero, self.given.inner, lambda at, m: sums(0).at(element, at).store(never, m))
        sums(0).store(builder.constant(element, 0))

        def advance(state: Value, mask: Value | None) -> None:
            terms = []
            for distance in range(self.variant):
                exists = builder.vector("i64", range(lanes)) + state >= distance
                exists = exists & mask if mask else exists
                before = self._load(sums(step), state - distance, lanes, exists)
                move = self._load(moves(step * self.variant + distance), state, lanes, mask)
                terms.append(exists.select(before, never) + move)
            top = functools.reduce(lambda a, b: instructions.apply("max", self.dtype, a, b), terms)
            total, reached = Variable(top), top.ne(never)
            with builder.when(reached.any()):
                gaps = [term - reached.select(top, 0) for term in terms]
                shares = [vector_maths.exp((gap < -80).select(-80, gap)) for gap in gaps]
                total.set(top + vector_maths.log(sum(shares[1:], shares[0])))
            sums(step + 1).at(element, state).store(total.get(), mask)

        with builder.loop(0, self.given.length) as step:
            self._sweep(zero, self.given.inner, advance)


class _Rows(_Generator):
    """A sparse matrix times a dense one. An item finds where its rows start by bisection."""

    def _start(self, rows: Value, row: Value, first: Value) -> Value:
        low, span = Variable(first), Variable(self.given.length - first)
        with self.builder.repeat(lambda: span.get() > 0):
            half = span.get() >> 1
            before = rows.at("i64", low.get() + half).load("i64") < row
            low.set(before.select(low.get() + half + 1, low.get()))
            span.set(before.select(span.get() - half - 1, half))
        return low.get()

    def _item(self, outer: Value, part: Value) -> None:
        builder, given, lanes = self.builder, self.given, self.lanes
        kinds = [self.dtype, dtypes.int64, dtypes.int64, self.dtype, self.dtype]
        values, rows, cols, dense, result = (self._lines(n, k, outer) for n, k in enumerate(kinds))
        element, zero = memory_type(self.dtype), builder.constant("i64", 0)

        def along_entries(at: Value, mask: Value | None) -> None:
            factors = dense(cols(0).at("i64", at).load("i64", lanes, mask)).load(element, 0, mask)
            total.set(self._load(values(0), at, lanes, mask).mul_add(factors, total.get()))

        def across_columns(column: Value, mask: Value | None) -> None:
            total.set(builder.constant(element, 0, lanes))
            with builder.loop(first, stop) as at:
                factors = self._load(dense(cols(0).at("i64", at).load("i64")), column, lanes, mask)
                total.set(factors.mul_add(self._load(values(0), at), total.get()))
            result(row).at(element, column).store(total.get(), mask)

        start = Variable(self._start(rows(0), part * _ROWS, zero))
        with builder.loop(part * _ROWS, ((part + 1) * _ROWS).call("smin", given.size)) as row:
            first, total = start.get(), Variable(builder.constant(element, 0, lanes))
            start.set(stop := self._start(rows(0), row + 1, first))
            with builder.when(given.inner.ne(1)):
                self._sweep(zero, given.inner, across_columns)
            with builder.when(given.inner.eq(1)):
                self._sweep(first, stop, along_entries)
                folded = total.get()
                while folded.lanes:
                    folded = operator.add(*folded.halves())
                result(row).store(folded)


_GENERATORS = {
    "scan": _Scan,
    "scatter": _Scatter,
    "select": _Select,
    "paths": _Paths,
    "rows": _Rows,
}


def generate(kind: str, variant: Any, dtype: DType, name: str) -> str:
    return _GENERATORS[kind](variant, dtype).function(name)
