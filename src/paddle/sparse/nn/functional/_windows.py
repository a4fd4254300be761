"""Which stored pixels of a sparse image fall under which tap of which window."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Sequence

from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, windows
from oarlock.primitives.windows import Ints, Widths
from paddle.sparse._pattern import Pattern, stacked, true_positions
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.creation import with_rank

FORMATS = {2: "NHWC", 3: "NDHWC"}


def as_image(x: SparseTensor, rank: int, data_format: str) -> SparseTensor:
    """`x` with each pixel once and in order, and its channels as the one dense axis."""
    if data_format != FORMATS[rank]:
        raise AssertedError(f"data_format must be {FORMATS[rank]!r}, got {data_format!r}")
    if x.ndim != rank + 2:
        raise ValueError(f"needs an input of {rank + 2} axes, got shape {list(x.shape)}")
    return with_rank(x, rank + 1)._merged(sort=True)


def window_counts(
    extents: Shape, lengths: Ints, strides: Ints, dilations: Ints, widths: Widths
) -> Shape:
    padded = [size + (low + high) for size, (low, high) in zip(extents, widths)]
    axes = zip(padded, lengths, strides, dilations)
    return tuple(sizes.deferred(windows.window_count, *axis) for axis in axes)


def taps(
    pattern: Pattern, counts: Shape, lengths: Ints, strides: Ints, dilations: Ints, widths: Widths
) -> list[tuple[Tensor, Tensor]]:
    """For each tap, in a filter's order: the entries that it meets, and those windows' places."""
    axes = []
    for axis, (count, length, stride, dilation, (low, _)) in enumerate(
        zip(counts, lengths, strides, dilations, widths), 1
    ):
        starts = [pattern.row(axis) + (low - tap * dilation) for tap in range(length)]
        axes.append([_window_at(start, stride, count) for start in starts])
    return [_met(pattern, parts) for parts in itertools.product(*axes)]


def _window_at(start: Tensor, stride: int, count: int) -> tuple[Tensor, Tensor]:
    """The window that begins at each position of the padded axis, and whether there is one."""
    window = start if stride == 1 else start // stride
    return window, (window * stride == start) & (window >= 0) & (window < count)


def _met(pattern: Pattern, parts: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    rows, exists = zip(*parts)
    entries = true_positions(functools.reduce(operator.and_, exists))
    return entries, stacked([indexing.take(row, entries) for row in (pattern.row(0), *rows)])
