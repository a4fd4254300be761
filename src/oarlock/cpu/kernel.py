"""Kernels with their sizes, and sequences of them that run without returning to Python."""

from __future__ import annotations

import array
import functools
import math
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from oarlock.core.dtypes import DType
from oarlock.cpu import depthwise, forms, gemm, gemv, jit, pool, routines
from oarlock.kernels.expr import Buffer
from oarlock.kernels.loops import Launch, Program
from oarlock.kernels.products import Product
from oarlock.kernels.routines import Routine

_WORK_PER_CHUNK = 1 << 16  # elements times their cost: a few microseconds

Segment = Callable[[tuple[np.ndarray, ...]], bool]
"""Runs on arrays. True if it stopped at an index out of range or an integer division by zero."""


class Job(NamedTuple):
    """A call of a kernel, whose items may be cut into `chunks` pieces at most."""

    address: int
    items: int
    chunks: int
    arguments: list[int]
    buffers: list[Buffer]


@functools.cache
def _address(program: Program) -> int:
    return jit.load(repr(program), functools.partial(forms.generate, program))


@functools.cache
def _product_address(kind: ModuleType, dtype: DType) -> int:
    return jit.load(f"{kind.__name__} {dtype.label}", functools.partial(kind.generate, dtype))


@functools.cache
def _routine_address(*key: Any) -> int:
    return jit.load(f"routine {key}", functools.partial(routines.generate, *key))


def job_for(work: Product | Routine | None, launch: Launch | None, buffers: list[Buffer]) -> Job:
    """Beside a product, `launch` is its epilogue."""
    if isinstance(work, Routine):
        address = _routine_address(work.kind, work.variant, work.dtype)
        return Job(address, *routines.arrange(work, pool.thread_count()), buffers)
    if work:
        after = (_address(launch.program), launch.arguments) if launch else (0, [])
        kind = depthwise if work.window else gemm if work.rows else gemv
        items, chunks, arguments = kind.arrange(work, pool.thread_count(), *after)
        return Job(_product_address(kind, work.dtype), items, chunks, arguments, buffers)
    assert launch
    items = forms.count_items(launch.program, launch.extents)
    chunks = min(items, math.prod(launch.extents) * launch.cost // _WORK_PER_CHUNK)
    return Job(_address(launch.program), items, chunks, launch.arguments, buffers)


def segment(jobs: Iterable[Job], locate: Callable[[Buffer], tuple[int, int]]) -> Segment:
    """Jobs in order. `locate` places a buffer: in which of the arrays, at what byte offset."""
    words: list[int] = []
    for job in jobs:
        assert 0 < len(job.buffers) <= pool.MOST_BUFFERS
        places = [number for buffer in job.buffers for number in locate(buffer)]
        length = 2 + len(places) + 3 + len(job.arguments)
        words += [length, len(job.buffers), *places, *job[:3], *job.arguments]
    return functools.partial(pool.run, array.array("q", [*words, 0]).tobytes())
