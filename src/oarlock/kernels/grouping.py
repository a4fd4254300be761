"""Merges stores that walk the same loop nest into groups, each of which becomes one kernel.

A store joins the group that makes its operands if it reads them just where they are written. A
group that nothing reads yet is open and can move to the end of the schedule; the first reader
that cannot join fixes its place. That keeps the schedule free of cycles, in linear time.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from oarlock.core import strides
from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Access, Buffer, NotFusable, reshaper
from oarlock.kernels.products import Product
from oarlock.kernels.routines import Routine
from oarlock.kernels.steps import HostCall, Store
from oarlock.primitives.reductions import kept_shape

_MOST_BUFFERS = 24
_MOST_COST = 1024


@dataclass(eq=False)
class Group:
    """Stores over one loop nest. Those that do not vary along the `reduced` axes run once a row.

    With a `product`, they are its epilogue: they run on each block of its result, still in cache.
    """

    shape: Shape
    reduced: tuple[int, ...]
    stores: list[Store]
    reads: set[Buffer]  # what others write
    product: Product | None = None

    @classmethod
    def of(cls, store: Store) -> Group:
        steps = zip(store.shape, store.target.strides)
        reduced = tuple(axis for axis, (size, step) in enumerate(steps) if size > 1 and not step)
        return cls(store.shape, reduced, [store], set(store.reads()))

    @property
    def rows(self) -> Shape:
        return kept_shape(self.shape, self.reduced)

    @property
    def targets(self) -> list[Access]:
        made = self.product and self.product.c
        product = [Access(made.buffer, 0, strides.contiguous(self.shape))] if made else []
        return [*product, *(store.target for store in self.stores)]

    @property
    def writes(self) -> list[Buffer]:
        return [target.buffer for target in self.targets if target.buffer]

    def reshaped(self, shape: Shape) -> Group:
        if shape == self.shape:
            return self
        move = reshaper(self.shape, shape)
        stores = [
            Store(shape, move(s.target), s.value.moved(move), s.combine, s.any_length)
            for s in self.stores
        ]
        folding = [store for store in stores if store.combine]
        reduced = Group.of(folding[0]).reduced if folding else ()
        return Group(shape, reduced, stores, self.reads, self.product)


Scheduled = Group | Routine | HostCall


def _aligned(first: Group, second: Group) -> tuple[Group, Group]:
    """Both over the same loop nest."""
    if first.reduced and second.reduced and math.prod(first.rows) != math.prod(second.rows):
        raise NotFusable  # whatever the lengths, on which a plan then does not depend
    if math.prod(first.shape) == math.prod(second.shape):
        with suppress(NotFusable):
            return first, second.reshaped(first.shape)
        return first.reshaped(second.shape), second
    large, small = (first, second) if first.reduced else (second, first)
    if small.reduced or math.prod(large.rows) != math.prod(small.shape):
        raise NotFusable
    stores = [Store(large.shape, s.target, s.value) for s in small.reshaped(large.rows).stores]
    small = Group(large.shape, large.reduced, stores, small.reads)
    return (large, small) if large is first else (small, large)


def _merged(first: Group, second: Group) -> Group:
    """One group that does both, the second of which may read what the first writes."""
    if first.product and (second.reduced or not first.product.fills_rows_in_order()):
        raise NotFusable
    first, second = _aligned(first, second)
    if first.product and first.shape[-1] != first.product.columns[0]:
        raise NotFusable
    if first.reduced and second.reduced and first.reduced != second.reduced:
        raise NotFusable
    written = {target.buffer: target for target in first.targets}
    if any(buffer.joined and buffer in written for buffer in (*second.reads, *second.writes)):
        raise NotFusable
    for store in second.stores:
        for expr in store.value.walk():
            target = written.get(expr.access.buffer) if expr.access else None
            if target and (expr.op != "load" or expr.access != target):
                raise NotFusable
    stores, reads = first.stores + second.stores, first.reads | (second.reads - written.keys())
    if len(reads) + len(stores) > _MOST_BUFFERS or sum(s.value.cost for s in stores) > _MOST_COST:
        raise NotFusable
    return Group(first.shape, first.reduced or second.reduced, stores, reads, first.product)


class _Schedule:
    def __init__(self) -> None:
        self.steps: list[Scheduled] = []
        self._open: dict[Buffer, Group] = {}
        self._place: dict[Buffer, int] = {}  # of the last fixed step that writes it

    def _put(self, step: Scheduled, place: int) -> None:
        self.steps[place : place + 1] = [step]
        for buffer in step.writes:
            self._place[buffer] = max(place, self._place.get(buffer, 0))

    def _take_open(self, group: Group) -> None:
        for buffer in group.writes:
            self._open.pop(buffer, None)

    def close(self, buffers: Iterable[Buffer]) -> None:
        for buffer in buffers:
            if group := self._open.get(buffer):
                self._take_open(group)
                self._put(group, len(self.steps))

    def add_whole(self, step: Scheduled, needs: Iterable[Buffer]) -> None:
        """A step that joins no other."""
        self.close([*needs, *step.writes])
        self._put(step, len(self.steps))

    def add_store(self, store: Store) -> None:
        group = Group.of(store)
        self.close(group.writes)  # the parts of a joined buffer are written in order
        for buffer in store.reads():
            if producer := self._open.get(buffer):
                try:
                    group = _merged(producer, group)
                    self._take_open(producer)
                except NotFusable:
                    self.close([buffer])
        last = max((self._place.get(b, -1) for b in (*group.reads, *group.writes)), default=-1)
        if last >= 0 and isinstance(fixed := self.steps[last], Group):
            with suppress(NotFusable):
                return self._put(_merged(fixed, group), last)
        self._open.update(dict.fromkeys(group.writes, group))


def _writes(step: Any) -> list[Buffer | None]:
    if isinstance(step, (HostCall, Routine)):
        return list(step.writes)
    if isinstance(step, Product):
        return [step.c.buffer]
    return [store.target.buffer for store in ([step] if isinstance(step, Store) else step)]


def _split_off_sources(steps: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """Those that can go first, where they part no kernels, and the others.

    They are NumPy calls without operands, such as random draws, and single numbers that need
    nothing else, such as an optimizer's rates.
    """
    sources: list[Any] = []
    others: list[Any] = []
    later: set[Buffer | None] = set()
    in_order = False
    for step in steps:
        if isinstance(step, HostCall):
            in_order = in_order or bool(step.primitive.impure and step.operands)
            early = not (step.operands or in_order)
        else:
            single = isinstance(step, Store) and all(size == 1 for size in step.shape)
            early = single and not step.target.buffer.joined and later.isdisjoint(step.reads())
        (sources if early else others).append(step)
        later.update(() if early else _writes(step))
    return sorted(sources, key=lambda step: isinstance(step, Store)), others


def schedule(steps: Iterable[Any], outputs: Sequence[Buffer]) -> list[Scheduled]:
    """The steps merged, in an order in which they can run."""
    made = _Schedule()
    sources, others = _split_off_sources(steps)
    for number, step in enumerate([*sources, *others]):
        if number == len(sources):
            made.close(buffer for source in sources for buffer in _writes(source) if buffer)
        if isinstance(step, Store):
            made.add_store(step)
        elif isinstance(step, HostCall):
            made.add_whole(step, [operand.buffer for operand in step.operands])
        elif isinstance(step, Routine):
            made.add_whole(step, step.buffers)
        elif isinstance(step, Product):
            needs = [access.buffer for access in (step.a, step.b) if access.buffer]
            assert step.c.buffer
            columns, size = step.columns[0], math.prod(step.c.buffer.shape)
            made.add_whole(Group((size // columns, columns), (), [], set(needs), step), needs)
        else:
            needs = list(dict.fromkeys(step[0].reads()))  # all of them read the same
            made.add_whole(Group(step[0].shape, (), step, set(needs)), needs)
    made.close(outputs)
    return made.steps


def join_single_numbers(steps: Iterable[Scheduled]) -> list[Scheduled]:
    """Merge neighbours that compute single numbers, as on a GPU each would cost a launch."""

    def is_single(group: Group) -> bool:
        return not group.product and all(size == 1 for size in group.shape)

    joined: list[Scheduled] = []
    for step in steps:
        last = joined[-1] if joined else None
        if (
            isinstance(last, Group)
            and isinstance(step, Group)
            and all(map(is_single, (last, step)))
        ):
            with suppress(NotFusable):
                joined[-1] = _merged(last, step)
                continue
        joined.append(step)
    return joined
