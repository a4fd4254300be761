"""The results of one run of a predictor."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from oarlock.core import devices, memory

_WORTH_GIVING = 1 << 20  # bytes


class Outputs:
    """A large result is given away, not copied, if `again` can compute them all once more."""

    def __init__(
        self,
        arrays: Mapping[str, np.ndarray] | None = None,
        inputs: Iterable[np.ndarray] = (),
        again: Callable[[], Mapping[str, np.ndarray]] | None = None,
    ) -> None:
        self._arrays, self._again, self._lock = dict(arrays or {}), again, threading.Lock()
        self._given: set[str] = set()
        self._spare: set[str] = set()
        if again:
            known = [*inputs, *self._arrays.values()]
            for name, array in self._arrays.items():
                large = array.nbytes >= _WORTH_GIVING
                if large and sum(np.may_share_memory(array, other) for other in known) == 1:
                    self._spare.add(name)

    def described(self, name: str) -> np.ndarray | None:
        """An array of the result's shape and dtype."""
        return self._arrays.get(name)

    def take(self, name: str) -> np.ndarray:
        """An array with the result's values that nobody else holds."""
        with self._lock:
            if self._again and name in self._given:
                self._arrays.update(self._again())
                self._given, self._spare = set(), set()
            array = self._arrays[name]
            if name in self._spare:
                self._arrays[name] = np.broadcast_to(np.zeros((), array.dtype), array.shape)
                self._given.add(name)
                return array
        return memory.copy(devices.to_host(array))
