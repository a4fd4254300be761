"""Which stored pixels of a sparse image fall under which tap of which window."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import windows
from oarlock.primitives.windows import Ints, Widths
from paddle.sparse._pattern import Pattern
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


def _taps_kernel(
    indices: np.ndarray,
    counts: Shape,
    lengths: Ints,
    strides: Ints,
    dilations: Ints,
    widths: Widths,
) -> list[np.ndarray]:
    axes = []
    for row, count, length, stride, dilation, (low, _) in zip(
        indices[1:], counts, lengths, strides, dilations, widths
    ):
        starts = row + (low - np.arange(length)[:, None] * dilation)
        places = starts if stride == 1 else starts // stride
        axes.append(zip(places, (places * stride == starts) & (places >= 0) & (places < count)))
    found = []
    for parts in itertools.product(*axes):
        rows, exists = zip(*parts)
        entries = np.flatnonzero(functools.reduce(operator.and_, exists))
        found += [entries, np.array([row[entries] for row in (indices[0], *rows)])]
    return found


def _taps_type(indices: Any, lengths: Ints, **_: Any) -> list[tuple[Shape, np.dtype]]:
    pair = [((None,), indices.dtype), ((indices.shape[0], None), indices.dtype)]
    return pair * math.prod(lengths)


_taps = Primitive("taps", _taps_kernel, _taps_type)


def taps(
    pattern: Pattern, counts: Shape, lengths: Ints, strides: Ints, dilations: Ints, widths: Widths
) -> list[tuple[Tensor, Tensor]]:
    """For each tap, in a filter's order: the entries that it meets, and those windows' places."""
    how = {"lengths": lengths, "strides": strides, "dilations": dilations, "widths": widths}
    found = _taps(pattern.indices, counts=counts, **how)
    return list(zip(found[::2], found[1::2]))
