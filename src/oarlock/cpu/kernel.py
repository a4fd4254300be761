"""A loop program with its sizes, ready to run."""

from __future__ import annotations

import ctypes
import functools
import math

import numpy as np

from oarlock.cpu import emit, jit, pool
from oarlock.kernels.loops import Launch, Program

_WORK_PER_CHUNK = 1 << 16  # elements times their cost: a few microseconds


@functools.cache
def _address(program: Program) -> int:
    return jit.load(repr(program), functools.partial(emit.generate, program))


class Kernel:
    def __init__(self, launch: Launch) -> None:
        assert 0 < len(launch.buffers) <= pool.MOST_BUFFERS
        items = emit.count_items(launch.program, launch.extents)
        chunks = min(items, math.prod(launch.extents) * launch.cost // _WORK_PER_CHUNK)
        words = [_address(launch.program), items, chunks, *launch.arguments]
        self._job = (ctypes.c_int64 * len(words))(*words)
        self._job_address = ctypes.addressof(self._job)

    def run(self, arrays: tuple[np.ndarray, ...]) -> bool:
        """True if an index was out of range or an integer was divided by zero."""
        return pool.run(self._job_address, arrays)
