"""Convolutions of sparse images, which are channels-last, with filters [*taps, in, out]."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, creation, indexing, maps, products, views
from oarlock.primitives.windows import Ints, Widths
from paddle.nn.functional.conv import Padding, Size, as_padding, per_axis
from paddle.sparse._operator import check_form, sparse_operator
from paddle.sparse._pattern import Pattern, true_positions
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.nn.functional._windows import FORMATS, as_image, taps, window_counts

__all__ = [
    "conv2d",
    "conv3d",
    "subm_conv2d",
    "subm_conv2d_igemm",
    "subm_conv3d",
    "subm_conv3d_igemm",
]

_Pairs = list[tuple[Tensor, Tensor]]
"""For each tap: entries of the input, and the entries of the result that they add to."""


def _centred(lengths: Ints, strides: Ints, dilations: Ints) -> Widths:
    """The padding that centres a window on each pixel."""
    if set(strides) != {1}:
        raise ValueError(f"the stored pixels stay, so stride must be 1, got {list(strides)}")
    reaches = [(length - 1) * dilation for length, dilation in zip(lengths, dilations)]
    return tuple((reach - reach // 2, reach // 2) for reach in reaches)


def _onto_stored(pattern: Pattern, met: _Pairs) -> _Pairs:
    pairs = []
    for entries, windows in met:
        places = coordinates.locate(pattern.indices, windows)
        kept = true_positions(places < pattern.count)
        pairs.append((indexing.take(entries, kept), indexing.take(places, kept)))
    return pairs


def _filtered(
    values: Tensor, weight: Tensor, sources: Sequence[Tensor], places: Tensor, count: Any
) -> Tensor:
    """Each tap's matrix times the pixels that it meets, added up at `places`."""
    filters = views.reshape(weight, (math.prod(weight._shape[:-2]), *weight._shape[-2:]))
    terms = [
        products.matmul(indexing.take(values, entries), views.basic_index(filters, (tap,)))
        for tap, entries in enumerate(sources)
    ]
    zeros = creation.full((count, weight._shape[-1]), 0, values.dtype)
    return indexing.index_add(zeros, places, views.concat(terms, 0))


def _convolve(
    rank: int,
    submanifold: bool,
    x: SparseTensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Size,
    padding: Padding,
    dilation: Size,
    groups: int,
    data_format: str,
) -> SparseTensor:
    if groups != 1:
        raise AssertedError(f"groups must be 1, got {groups}")
    x = as_image(x, rank, data_format)
    pattern, (batch, *extents, channels) = x._pattern, x._dense_shape
    lengths = weight._shape[:-2]
    if len(lengths) != rank or sizes.differ(weight._shape[-2], channels):
        wanted = f"{rank} sizes, {channels} input channels and the output channels"
        raise ValueError(f"the weight's shape must be {wanted}, got {list(weight._shape)}")
    if not sizes.is_known(lengths):
        raise NotImplementedError("a filter whose size is known only when the graph runs")
    strides, dilations = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
    widths = as_padding(padding, True, tuple(extents), lengths, strides, dilations)
    if submanifold:
        widths = _centred(lengths, strides, dilations)
    how = lengths, strides, dilations, widths
    counts = window_counts(tuple(extents), *how)
    shape, met = (batch, *counts, weight._shape[-1]), taps(pattern, counts, *how)
    if submanifold:
        sources, targets = zip(*_onto_stored(pattern, met))
        pattern, places = pattern.but(shape=shape), views.concat(targets, 0)
    else:
        sources, windows = zip(*met)
        indices, places = coordinates.distinct(views.concat(windows, 1), sort=True)
        pattern = pattern.moved(indices, shape, coalesced=True)
    values, weight = maps.promote(x._values, weight)
    result = _filtered(maps.widened(values), maps.widened(weight), sources, places, pattern.count)
    if bias is not None:
        check_form(bias, "bias", is_sparse=False)
        result = result + coordinates.agreed(bias, bias._shape, shape[-1:], "bias")
    return SparseTensor(pattern, maps.cast(result, values.dtype))


@sparse_operator
def conv2d(
    x: SparseTensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
    data_format: str = "NHWC",
    name: str | None = None,
) -> SparseTensor:
    """It stores a pixel for each window that holds a stored one. Only those get the bias."""
    return _convolve(2, False, x, weight, bias, stride, padding, dilation, groups, data_format)


@sparse_operator
def conv3d(
    x: SparseTensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> SparseTensor:
    """`conv2d` for volumes."""
    return _convolve(3, False, x, weight, bias, stride, padding, dilation, groups, data_format)


def _submanifold(label: str, rank: int) -> Any:
    def function(
        x: SparseTensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        data_format: str = FORMATS[rank],
        key: str | None = None,
        name: str | None = None,
    ) -> SparseTensor:
        """A convolution with a window centred on each stored pixel, so the places stay the same.

        Zeros lie all around, whatever `padding` says. `key` is a tuning hint.
        """
        return _convolve(
            rank, True, x, weight, bias, stride, padding, dilation, groups, data_format
        )

    function.__name__ = function.__qualname__ = label
    return sparse_operator(function)


subm_conv2d = _submanifold("subm_conv2d", 2)
subm_conv3d = _submanifold("subm_conv3d", 3)
subm_conv2d_igemm = _submanifold("subm_conv2d_igemm", 2)
subm_conv3d_igemm = _submanifold("subm_conv3d_igemm", 3)
