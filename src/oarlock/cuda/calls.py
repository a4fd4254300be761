"""Launches of CUDA kernels, as plain data."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import NamedTuple

import numpy as np

from oarlock.kernels.expr import Buffer

BLOCK = 256
"""The usual number of threads in a block."""
FULL = 1 << 18
"""Threads that fill a large GPU. It is a constant so that sums have one order on every card."""
FAULT = Buffer((1,), np.dtype(np.int32))
"""A kernel sets it to 1 at an index out of range or an integer division by zero."""


class Call(NamedTuple):
    """The kernel takes a pointer for each buffer, and then the arguments as 64-bit integers."""

    source: str
    entry: str  # it holds a hash of the source
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    buffers: list[Buffer]
    arguments: list[int]


class Job(NamedTuple):
    """Calls in order. `buffers` ends with the `scratch`, and with FAULT if a call may set it."""

    calls: list[Call]
    buffers: list[Buffer]
    scratch: list[Buffer]


class Source(NamedTuple):
    text: str
    entry: str

    def call(self, blocks: int, threads: int, buffers: list[Buffer], words: Iterable[int]) -> Call:
        return Call(*self, (blocks, 1, 1), (threads, 1, 1), buffers, [int(n) for n in words])


@functools.cache
def _header(name: str) -> str:
    text = (resources.files("oarlock.cuda") / "include" / f"{name}.cuh").read_text("utf-8")
    return f"#ifndef OARLOCK_{name.upper()}\n#define OARLOCK_{name.upper()}\n{text}#endif\n"


def source_of(
    label: str, headers: Sequence[str], threads: int, parameters: Sequence[str], body: Sequence[str]
) -> Source:
    """A translation unit with one kernel. Several such can be joined into one."""
    before = "".join(map(_header, ("basics", "instructions", *headers)))
    before += f'extern "C" __global__ void __launch_bounds__({threads})\n'
    after = f"({', '.join(parameters)}) {{\n" + "".join(f"  {line}\n" for line in body) + "}\n"
    entry = f"{label}_{hashlib.sha256((before + after).encode()).hexdigest()[:24]}"
    return Source(before + entry + after, entry)


def divisor(count: int, wide: bool = True) -> tuple[int, int, int]:
    """The fields of a `Divisor`, which divides by multiplying."""
    bits, shift = 64 if wide else 32, (count - 1).bit_length()
    factor = (((1 << shift) - count) << bits) // count + 1
    return count, factor - (factor >> 63 << 64), shift


def blocks_of(count: int, length: int) -> int:
    return -(-count // length)


def power_above(count: int) -> int:
    """The least power of two that is at least `count`."""
    return 1 << (count - 1).bit_length()


def power_below(count: int) -> int:
    """The largest power of two that is at most `count`; 1 for 0."""
    return 1 << max(count.bit_length() - 1, 0)
