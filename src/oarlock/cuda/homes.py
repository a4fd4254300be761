"""Memory that a step keeps from run to run, so that its CUDA graphs find the same addresses."""

from __future__ import annotations

import itertools
import weakref
from collections import deque
from collections.abc import Hashable, Sequence

import numpy as np

from oarlock.core.device_array import DeviceArray
from oarlock.cuda.gpu import Gpu

_SHARE = 4  # all homes on a GPU take at most this part of its memory
_PATIENCE = 6  # runs without a replay, after which it looks for the reason
_ticks = itertools.count()


class _Home:
    def __init__(self, array: DeviceArray) -> None:
        self.pointer, self.tenant = array.base.owner, weakref.ref(array.base)


class Homes:
    """Those of one step on one thread and stream.

    A buffer has two, since a run's results are often alive during the next. Where that is not
    enough, as for a batch or for a loss that is kept in a list, the buffer counts as `moving`:
    the step then works on a copy, which has a home of its own.
    """

    def __init__(self, gpu: Gpu, most_moving: int) -> None:
        self._gpu, self._most_moving = gpu, most_moving
        self._missed: deque[Sequence[int]] = deque(maxlen=_PATIENCE)
        self._homes: dict[Hashable, list[_Home]] = {}
        self.size, self.last_run = 0, 0
        self.moving: set[int] = set()  # by their places among the addresses
        gpu.keep(self)

    def release(self) -> None:
        """What no tensor uses goes back to the pool."""
        self._homes, self.size = {}, 0

    def empty(self, key: Hashable, shape: tuple[int, ...], dtype: np.dtype) -> DeviceArray:
        homes = self._homes.setdefault((key, shape), [])
        for home in homes:
            if home.tenant() is None:
                array = self._gpu.empty(shape, dtype, home.pointer)
                home.tenant = weakref.ref(array.base)
                return array
        array = self._gpu.empty(shape, dtype)
        if self.last_run and len(homes) < 2 and self._make_room(array.nbytes):
            homes.append(_Home(array))
            self.size += array.nbytes
        return array

    def _make_room(self, size: int) -> bool:
        """At the cost of the steps that have not run for longest."""
        room = self._gpu.properties["totalGlobalMem"] // _SHARE - self.size - size
        others = [other for other in self._gpu.homes() if other is not self]
        if (excess := sum(other.size for other in others) - room) > 0 and room >= 0:
            for other in sorted(others, key=lambda other: other.last_run):
                if excess > 0:
                    excess -= other.size
                    other.release()
        return room >= 0

    def note(self, addresses: Sequence[int], replayed: bool) -> None:
        """After a run, with the addresses of the buffers themselves."""
        self.last_run = 1 + next(_ticks)
        if replayed:
            return self._missed.clear()
        self._missed.append(addresses)
        if len(self._missed) == _PATIENCE:
            moving = {
                place
                for place, seen in enumerate(zip(*self._missed))
                if seen[2:-2] != seen[4:]  # once they have settled, they should alternate at most
            } | self.moving
            if len(moving) <= self._most_moving:
                self.moving = moving
            self._missed.clear()
