"""Pooling of sparse volumes."""

from __future__ import annotations

import math

from oarlock.primitives import coordinates, creation, indexing, views
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.conv import Padding, Size, as_padding, per_axis
from paddle.sparse._operator import sparse_operator
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.nn.functional._windows import as_image, taps, window_counts

__all__ = ["max_pool3d"]


@sparse_operator
def max_pool3d(
    x: SparseTensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> SparseTensor:
    """The largest stored element of each window that has one. Equal ones share the gradient."""
    x = as_image(x, 3, data_format)
    extents, lengths, ones = x._dense_shape[1:-1], per_axis(kernel_size, 3, "kernel_size"), (1,) * 3
    strides = lengths if stride is None else per_axis(stride, 3, "stride")
    widths = as_padding(padding, True, extents, lengths, strides, ones)
    if ceil_mode:
        widths = tuple((low, high + step - 1) for (low, high), step in zip(widths, strides))
    counts = window_counts(extents, lengths, strides, ones, widths)
    entries, windows = zip(*taps(x._pattern, counts, lengths, strides, ones, widths))
    indices, places = coordinates.distinct(views.concat(windows, 1), sort=True)
    values = indexing.take(as_floats(x._values), views.concat(entries, 0))
    lowest = creation.full((indices._shape[1], values._shape[1]), -math.inf, values.dtype)
    shape = (x._dense_shape[0], *counts, x._dense_shape[-1])
    pattern = x._pattern.moved(indices, shape, coalesced=True)
    return SparseTensor(pattern, indexing.index_max(lowest, places, values))
