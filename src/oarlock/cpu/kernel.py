"""Kernels with their sizes, and sequences of them that run without returning to Python."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from oarlock.core.dtypes import DType
from oarlock.cpu import forms, gemm, jit, pool
from oarlock.kernels.expr import Buffer
from oarlock.kernels.loops import Launch, Program
from oarlock.kernels.products import Product

_WORK_PER_CHUNK = 1 << 16  # elements times their cost: a few microseconds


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
def _product_address(dtype: DType) -> int:
    return jit.load(f"product {dtype.label}", functools.partial(gemm.generate, dtype))


def loop_job(launch: Launch) -> Job:
    items = forms.count_items(launch.program, launch.extents)
    chunks = min(items, math.prod(launch.extents) * launch.cost // _WORK_PER_CHUNK)
    return Job(_address(launch.program), items, chunks, launch.arguments, launch.buffers)


def product_job(product: Product, epilogue: Launch | None) -> Job:
    after = (_address(epilogue.program), epilogue.arguments) if epilogue else (0, [])
    items, chunks, arguments = gemm.arrange(product, pool.thread_count(), *after)
    buffers = [access.buffer for access in (product.a, product.b, product.c) if access.buffer]
    buffers += epilogue.buffers if epilogue else []
    return Job(_product_address(product.dtype), items, chunks, arguments, buffers)


class Segment:
    """Jobs in order. `locate` places a buffer: in which of the arrays, at what byte offset."""

    def __init__(self, jobs: Iterable[Job], locate: Callable[[Buffer], tuple[int, int]]) -> None:
        words: list[int] = []
        for job in jobs:
            assert 0 < len(job.buffers) <= pool.MOST_BUFFERS
            places = [number for buffer in job.buffers for number in locate(buffer)]
            length = 2 + len(places) + 3 + len(job.arguments)
            words += [length, len(job.buffers), *places, *job[:3], *job.arguments]
        self._words = (ctypes.c_int64 * (len(words) + 1))(*words)
        self._address = ctypes.addressof(self._words)

    def run(self, arrays: tuple[np.ndarray, ...]) -> bool:
        """True if it stopped because an index was out of range or an integer divided by zero."""
        return pool.run(self._address, arrays)
