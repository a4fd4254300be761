"""From class numbers to vectors."""

from __future__ import annotations

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, reductions, views
from paddle._arguments import IntLike, as_size
from paddle._operator import operator


@operator(method=False)
def one_hot(x: Tensor, num_classes: IntLike = -1, name: str | None = None) -> Tensor:
    """A new last axis in float32, with 1 at each index. By default it just fits the largest."""
    count = as_size(num_classes)
    if count == -1:
        count = as_size(reductions.reduce_max(x, range(x.ndim))) + 1
    index = indexing.checked_index(x, count, from_end=False)
    return maps.cast(views.reshape(index, (*x._shape, 1)) == creation.iota(count), dtypes.float32)


__all__ = ["one_hot"]
