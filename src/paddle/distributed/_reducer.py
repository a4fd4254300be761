"""Averaging gradients over the ranks, in buckets that leave while the backward pass goes on."""

from __future__ import annotations

import bisect
import collections
import contextlib
import copy
import itertools
import math
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core import autograd, devices, memory
from oarlock.core.devices import HOST
from oarlock.core.state import quiet, using
from oarlock.core.tape import Node, serials
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import maps
from oarlock.primitives.transfers import transfer
from paddle.distributed._channel import Channel, Operation

_FORWARDS_KEPT = 1024
_RUN = 4  # on a GPU a gradient starts at a multiple of this, for kernels that load 16 bytes

_reducers: weakref.WeakValueDictionary[int, Reducer] = weakref.WeakValueDictionary()
_busy: set[int] = set()  # the threads that are in a backward pass


class _Bucket:
    """Gradients of one dtype that travel together: to the rank `owner`, or if None to all."""

    def __init__(self, channel: Channel, parameters: list[Tensor], owner: int | None) -> None:
        self.channel, self.parameters, self.owner = channel, parameters, owner
        self.awaited = set(parameters)
        self._place = channel.place_for(parameters[0])
        run = 1 if self._place is HOST else _RUN
        counts = [-(-math.prod(p._shape) // run) * run for p in parameters]
        self._starts = list(itertools.accumulate(counts, initial=0))
        self.had = np.zeros(len(parameters), np.int32)  # 1 for each that had a gradient here
        self._flat: Any = None
        self._operation = Operation()

    def _slots(self, flat: Any) -> Iterator[tuple[Tensor, Any]]:
        for parameter, start in zip(self.parameters, self._starts):
            shape = parameter._shape
            yield parameter, flat[start : start + math.prod(shape)].reshape(shape)

    def _pack(self, data: Any, slot: Any) -> None:
        """NCCL divides by the number of ranks itself, which MPI does not."""
        data = devices.moved(data, self._place)
        if self._place is not HOST:
            slot[...] = maps.widened(wrap(data))._data
            return
        if not data.flags.c_contiguous:
            data = maps.copy.evaluate([data], {})
        quiet().run(np.multiply, data, 1 / self.channel.size, out=slot, dtype=slot.dtype)

    def send(self) -> None:
        """Take the gradients from the parameters, and start to average them."""
        dtype = self.parameters[0].dtype
        wide = np.dtype(np.float32) if dtype.is_half else self.parameters[0]._data.dtype
        empty, op = (memory.empty, "SUM") if self._place is HOST else (self._place.empty, "AVG")
        flat = empty((self._starts[-1],), wide)
        for index, (parameter, slot) in enumerate(self._slots(flat)):
            if has_gradient(parameter):
                self._pack(parameter.__dict__.pop("_grad")._data, slot)
                self.had[index] = 1
            else:
                slot[...] = np.zeros((), wide)
        call = f"DataParallel({len(flat)} x {dtype.label}, {self.owner})"
        self._operation = self.channel.reduce(call, {self.owner: flat}, op, sync=False)
        self._flat = flat if self.owner in (None, self.channel.rank) else None

    def receive(self, used: Iterable[int]) -> None:
        """Add the averages to the gradients of the parameters that some rank has used."""
        self._operation.wait()
        flat, self._flat = self._flat, None
        slots = self._slots(flat) if flat is not None else ((p, None) for p in self.parameters)
        for (parameter, slot), is_used in zip(slots, used):
            if is_used and slot is not None:
                average = maps.cast(wrap(slot), parameter.dtype)
                autograd.add_to_grad(parameter, transfer(average, devices.of(parameter._data)))
            elif is_used and parameter._grad is None:
                parameter._grad = autograd.cleared(parameter)


def has_gradient(parameter: Tensor) -> bool:
    return parameter._grad is not None and not autograd.is_cleared(parameter._grad)


class Reducer:
    """Averages the gradients of `parameters` in each backward pass through a watched forward one.

    sizes: the most bytes in a bucket, and in the last to leave, for which nothing can be done
        meanwhile.
    owners: the one rank that is to get each parameter's gradient, if not all are.
    """

    def __init__(
        self,
        channel: Channel,
        parameters: Callable[[], Iterable[Tensor]],
        sizes: tuple[float, float],
        owners: Mapping[Tensor, int] | None = None,
    ) -> None:
        self.channel, self.owners = channel, owners or {}
        self._parameters, self._sizes = parameters, sizes
        self._forwards: collections.deque[tuple[int, int]] = collections.deque(
            maxlen=_FORWARDS_KEPT
        )
        _reducers[next(serials)] = self
        autograd.overseer = _oversee

    def __deepcopy__(self, memo: dict[int, Any]) -> Reducer:
        parameters, owners = copy.deepcopy((self._parameters, self.owners), memo)
        return Reducer(self.channel, parameters, self._sizes, owners)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """A forward pass, which is known later by the serial numbers of its nodes."""
        start = next(serials)
        yield
        self._forwards.append((next(serials), start))

    def concerns(self, numbers: Sequence[float]) -> bool:
        """Whether any of these sorted serial numbers is from a watched forward pass."""
        spans = reversed(self._forwards)
        return any(
            bisect.bisect(numbers, low) < bisect.bisect(numbers, high) for low, high in spans
        )

    def buckets(self) -> list[_Bucket]:
        """In the order in which gradients usually arrive, that of the last layers first."""
        filling: dict[object, tuple[list[Tensor], int]] = {}
        lists: list[list[Tensor]] = []
        for parameter in self._parameters():
            if parameter._node is None or getattr(parameter, "no_sync", False):
                continue
            key = parameter.dtype, self.owners.get(parameter), devices.of(parameter._data)
            members, size = filling.get(key, ([], 0))
            size += parameter._data.nbytes
            if not members or size > self._sizes[members is lists[0]]:
                members, size = [], parameter._data.nbytes
                lists.append(members)
            members.append(parameter)
            filling[key] = members, size
        return [_Bucket(self.channel, part, self.owners.get(part[0])) for part in reversed(lists)]

    def reduce_now(self) -> None:
        """Average the gradients as they stand."""
        _Pass([self]).finish()


class _Pass:
    """The buckets of one channel during one backward pass. All ranks send them in one order."""

    def __init__(self, reducers: list[Reducer]) -> None:
        self._channel = reducers[0].channel
        self._buckets = [bucket for reducer in reducers for bucket in reducer.buckets()]
        self._sent = 0
        self.places = {p._node: (p, bucket) for bucket in self._buckets for p in bucket.parameters}
        # What an owner has from earlier passes is an average already, which no other rank has.
        owned = (p for p, bucket in self.places.values() if bucket.owner is not None)
        self._earlier = [(p, p.__dict__.pop("_grad")) for p in owned if has_gradient(p)]

    def arrived(self, node: Node) -> None:
        if node in self.places:
            parameter, bucket = self.places[node]
            bucket.awaited.discard(parameter)
            while self._sent < len(self._buckets) and not self._buckets[self._sent].awaited:
                self._buckets[self._sent].send()
                self._sent += 1

    def finish(self) -> None:
        with using(None, grad=False):
            for bucket in self._buckets[self._sent :]:
                bucket.send()
            self._conclude(self._buckets)
            for parameter, gradient in self._earlier:
                autograd.add_to_grad(parameter, gradient)

    def _conclude(self, buckets: list[_Bucket]) -> None:
        """A nested pass may have added to a gradient that had left. Its bucket then goes again."""
        if not buckets:
            return
        notes = [np.append(b.had, any(map(has_gradient, b.parameters))) for b in buckets]
        flags = np.concatenate(notes, dtype=np.int32)
        self._channel.reduce(f"DataParallel({flags.size} flags)", {None: flags}, "MAX")
        notes = np.split(flags, np.cumsum([note.size for note in notes])[:-1])
        late = [_Bucket(b.channel, b.parameters, b.owner) for b, n in zip(buckets, notes) if n[-1]]
        for bucket in late:
            bucket.send()
        self._conclude(late)
        for bucket, note in zip(buckets, notes):
            bucket.receive(note)


def _last_readers(roots: Sequence[Node]) -> dict[Node, float]:
    """Each node below `roots`, with the serial number of the last node to give it a gradient."""
    last: dict[Node, float] = {root: root.serial for root in roots}
    stack = list(last)
    while stack:
        node = stack.pop()
        for edge in filter(None, node.edges):
            if edge not in last:
                stack.append(edge)
            last[edge] = max(last.get(edge, node.serial), node.serial)
    return last


@contextlib.contextmanager
def _hurried(leaves: Mapping[Node, float]) -> Iterator[None]:
    """Have each leaf visited right after its last reader. Being oldest, it would come last."""
    before = {leaf: leaf.serial for leaf in leaves}
    for index, (leaf, reader) in enumerate(leaves.items(), 1):
        leaf.serial = reader + index / (len(leaves) + 1)  # type: ignore[assignment]
    try:
        yield
    finally:
        for leaf, serial in before.items():
            leaf.serial = serial


def _oversee(roots: list[Node], run: Callable[[Callable[[Node], None]], None]) -> None:
    """Run a backward pass, and average the gradients of the models that it goes through."""
    thread = threading.get_ident()
    if thread in _busy or not _reducers:
        return run(lambda _: None)
    last = _last_readers(roots)
    numbers = sorted(node.serial for node in last)
    by_channel: dict[Channel, list[Reducer]] = {}
    for _, reducer in sorted(_reducers.items()):
        if reducer.concerns(numbers):
            by_channel.setdefault(reducer.channel, []).append(reducer)
    passes = list(map(_Pass, by_channel.values()))

    def arrived(node: Node) -> None:
        for each in passes:
            each.arrived(node)

    _busy.add(thread)
    try:
        with _hurried({n: last[n] for each in passes for n in each.places if n and n in last}):
            run(arrived)
    finally:
        _busy.remove(thread)
    for each in passes:
        each.finish()
