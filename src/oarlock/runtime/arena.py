"""Places a step's buffers in one arena, where those that are not live together may overlap."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Buffer

_WORTH_PACKING = 1 << 24  # bytes
_MOST_TO_PACK = 512  # buffers; the time grows with their square


class _Life(NamedTuple):
    length: int
    first: int  # the jobs that use it
    last: int


def _lowest_gap(taken: Iterable[tuple[int, ...]], length: int) -> int:
    """`taken` has starts and ends, in order of the starts."""
    start = 0
    for low, high, *_ in taken:
        if low - start >= length:
            break
        start = max(start, high)
    return start


def _as_they_come(lives: Mapping[Buffer, _Life]) -> dict[Buffer, int]:
    offsets = {}
    live: list[tuple[int, int, int]] = []
    for buffer, (length, first, last) in lives.items():
        live = [entry for entry in live if entry[2] >= first]
        start = offsets[buffer] = _lowest_gap(live, length)
        bisect.insort(live, (start, start + length, last))
    return offsets


def _largest_first(lives: Mapping[Buffer, _Life]) -> dict[Buffer, int]:
    offsets = {}
    placed: list[tuple[int, int, int, int]] = []
    for buffer, (length, first, last) in sorted(lives.items(), key=lambda item: -item[1].length):
        beside = [entry for entry in placed if entry[2] <= last and entry[3] >= first]
        start = offsets[buffer] = _lowest_gap(beside, length)
        bisect.insort(placed, (start, start + length, first, last))
    return offsets


def lay_out(
    jobs: Sequence[Any], buffers: Mapping[Buffer, Shape], alignment: int = 64, gap: int = 576
) -> tuple[dict[Buffer, int], int]:
    """The offsets of the `buffers` that the jobs use, and the arena's size."""
    last = {buffer: number for number, job in enumerate(jobs) for buffer in job.buffers}
    lives: dict[Buffer, _Life] = {}
    for number, job in enumerate(jobs):
        for buffer in job.buffers:
            if buffer in buffers and buffer not in lives:
                length = math.prod(buffers[buffer]) * buffer.dtype.itemsize
                lives[buffer] = _Life(length + -length % alignment + gap, number, last[buffer])

    def size(offsets: Mapping[Buffer, int]) -> int:
        return max((start + lives[buffer].length for buffer, start in offsets.items()), default=0)

    offsets = _as_they_come(lives)
    if size(offsets) >= _WORTH_PACKING and len(lives) <= _MOST_TO_PACK:
        offsets = min(offsets, _largest_first(lives), key=size)
    return offsets, size(offsets)
