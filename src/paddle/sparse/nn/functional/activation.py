"""Activations of the stored elements of a sparse tensor."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, creation, elementary, indexing, maps, views
from paddle._arguments import as_axis
from paddle.nn import functional
from paddle.nn.functional._operands import as_floats
from paddle.sparse._operator import sparse_operator
from paddle.sparse._pattern import add_up
from paddle.sparse._tensor import SparseTensor

__all__ = ["leaky_relu", "relu", "relu6", "softmax"]


@sparse_operator
def relu(x: SparseTensor, name: str | None = None) -> SparseTensor:
    """max(x, 0). What becomes zero stays stored."""
    return x._mapped(functional.relu)


@sparse_operator
def relu6(x: SparseTensor, name: str | None = None) -> SparseTensor:
    """x, clipped to [0, 6]."""
    return x._mapped(functional.relu6)


@sparse_operator
def leaky_relu(
    x: SparseTensor, negative_slope: float = 0.01, name: str | None = None
) -> SparseTensor:
    """x where it is positive, and `negative_slope * x` elsewhere."""
    return x._mapped(lambda values: functional.leaky_relu(values, negative_slope))


def softmax_of_groups(values: Tensor, groups: Tensor, count: Any) -> Tensor:
    """The softmax among the values that share one of `count` group numbers."""
    wide = maps.widened(values)
    lowest = creation.full((count, *wide._shape[1:]), -math.inf, wide.dtype)
    largest = indexing.index_max(lowest, groups, views.stop_gradient(wide))
    powers = elementary.exp(wide - indexing.take(largest, groups))
    return maps.cast(powers / indexing.take(add_up(powers, groups, count), groups), values.dtype)


@sparse_operator
def softmax(x: SparseTensor, axis: int = -1, name: str | None = None) -> SparseTensor:
    """The softmax along `axis` of the stored elements, as if the others were minus infinity."""
    axis, x = as_axis(axis, x.ndim), x._merged()
    pattern, values = x._pattern, as_floats(x._values)
    if axis >= pattern.rank:
        return x._holding(functional.softmax(values, axis - pattern.rank + 1))
    others = pattern.rows([other for other in range(pattern.rank) if other != axis])
    lines, groups = coordinates.distinct(others, sort=True)
    return x._holding(softmax_of_groups(values, groups, lines._shape[1]))
