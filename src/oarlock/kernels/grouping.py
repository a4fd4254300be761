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

from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Buffer, NotFusable, reshaper
from oarlock.kernels.lowering import HostCall, Store
from oarlock.primitives.reductions import kept_shape

_MOST_BUFFERS = 24
_MOST_COST = 1024


@dataclass(eq=False)
class Group:
    """Stores over one loop nest. Those that do not vary along the `reduced` axes run once a row."""

    shape: Shape
    reduced: tuple[int, ...]
    stores: list[Store]
    reads: set[Buffer]  # what others write

    @classmethod
    def of(cls, store: Store) -> Group:
        steps = zip(store.shape, store.target.strides)
        reduced = tuple(axis for axis, (size, step) in enumerate(steps) if size > 1 and not step)
        reads = {e.access.buffer for e in store.value.walk() if e.access and e.access.buffer}
        return cls(store.shape, reduced, [store], reads)

    @property
    def writes(self) -> list[Buffer]:
        return [store.target.buffer for store in self.stores if store.target.buffer]

    def reshaped(self, shape: Shape) -> Group:
        if shape == self.shape:
            return self
        move = reshaper(self.shape, shape)
        stores = [Store(shape, move(s.target), s.value.moved(move), s.combine) for s in self.stores]
        folding = [store for store in stores if store.combine]
        return Group(shape, Group.of(folding[0]).reduced if folding else (), stores, self.reads)


def _aligned(first: Group, second: Group) -> tuple[Group, Group]:
    """Both over the same loop nest."""
    if math.prod(first.shape) == math.prod(second.shape):
        with suppress(NotFusable):
            return first, second.reshaped(first.shape)
        return first.reshaped(second.shape), second
    large, small = sorted((first, second), key=lambda group: -math.prod(group.shape))
    rows = kept_shape(large.shape, large.reduced)
    if small.reduced or math.prod(rows) != math.prod(small.shape):
        raise NotFusable
    stores = [Store(large.shape, s.target, s.value) for s in small.reshaped(rows).stores]
    small = Group(large.shape, large.reduced, stores, small.reads)
    return (large, small) if large is first else (small, large)


def _merged(first: Group, second: Group) -> Group:
    """One group that does both, the second of which may read what the first writes."""
    first, second = _aligned(first, second)
    if first.reduced and second.reduced and first.reduced != second.reduced:
        raise NotFusable
    written = {store.target.buffer: store.target for store in first.stores}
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
    return Group(first.shape, first.reduced or second.reduced, stores, reads)


class _Schedule:
    def __init__(self) -> None:
        self.steps: list[Group | HostCall] = []
        self._open: dict[Buffer, Group] = {}
        self._place: dict[Buffer, int] = {}  # of the last fixed step that writes it

    def _put(self, step: Group | HostCall, place: int) -> None:
        self.steps[place : place + 1] = [step]
        for buffer in step.writes if isinstance(step, Group) else step.results:
            self._place[buffer] = max(place, self._place.get(buffer, 0))

    def _take_open(self, group: Group) -> None:
        for buffer in group.writes:
            self._open.pop(buffer, None)

    def close(self, buffers: Iterable[Buffer]) -> None:
        for buffer in buffers:
            if group := self._open.get(buffer):
                self._take_open(group)
                self._put(group, len(self.steps))

    def add_call(self, call: HostCall) -> None:
        self.close(operand.buffer for operand in call.operands)
        self._put(call, len(self.steps))

    def add_store(self, store: Store) -> None:
        group = Group.of(store)
        self.close(group.writes)  # the parts of a joined buffer are written in order
        needs = [e.access.buffer for e in store.value.walk() if e.access and e.access.buffer]
        for buffer in needs:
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


def schedule(
    steps: Iterable[Store | HostCall], outputs: Sequence[Buffer]
) -> list[Group | HostCall]:
    """The steps merged, in an order in which they can run."""
    made = _Schedule()
    for step in steps:
        made.add_store(step) if isinstance(step, Store) else made.add_call(step)
    made.close(outputs)
    return made.steps
