"""Rows of a table, looked up by id."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, RangeError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, views, writes
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import full
from paddle._operator import operator
from paddle.tensor.linalg.norms import vector_norm


class _NotIdsError(ArgumentError, NotImplementedError):
    """Paddle raises NotImplementedError."""


def _ids_kernel(x: np.ndarray, count: int) -> np.ndarray:
    ids = x.astype(np.int64)
    if (bad := ids[(ids < 0) | (ids >= count)]).size:
        raise RangeError(f"id {bad[0]} is out of range for a table of {count} rows")
    return ids


class _IdCheck(Primitive):
    """It fuses as a Map does, and costs less in an eager call."""

    def scalar(self, x: Any, count: int) -> Any:
        ids = x.cast(dtypes.int64)
        return ids.call("ge", 0).call("and", ids.call("lt", ids.argument(count))).require(ids)


_checked_ids = _IdCheck(
    "checked_ids", _ids_kernel, lambda x, count: (x.shape, dtypes.int64.numpy), role="map"
)

_scale_gradient = maps.Binary(
    "scale_gradient", lambda x, y: x.copy(), lambda g, y: g * y, None, scalar=lambda x, y: x
)
"""The first operand, whose gradient is multiplied by the second."""


def _as_ids(x: Tensor, weight: Tensor) -> Tensor:
    if x.dtype.kind not in "iu":
        raise _NotIdsError(f"the ids must be integers, got {x.dtype.label}")
    if weight.ndim != 2:
        raise ValueError(f"weight must be a matrix, got shape {weight.shape}")
    return _checked_ids(x, count=weight._shape[0])


def padding_row(padding_idx: Any, count: int) -> int:
    """`padding_idx` counted from the front."""
    if not -count <= padding_idx < count or padding_idx % 1:
        raise ValueError(
            f"padding_idx must be an integer in [-{count}, {count}), got {padding_idx}"
        )
    return int(padding_idx) % count


def _limit_norms(weight: Tensor, ids: Tensor, limit: float, order: float) -> None:
    if not limit >= 0:
        raise ValueError(f"max_norm must not be negative, got {limit}")
    with using(state.graph, grad=False):
        rows = maps.widened(indexing.take(weight, ids))
        norms = vector_norm(rows, order, -1, True)
        rows = maps.cast(where(norms > limit, rows * (limit / norms), rows), weight.dtype)
        if not writes.assign_at(weight, (ids._data,), rows._data):
            writes.write(weight, indexing.index_set(weight, ids, rows), consume=True)


@fused
def _lookup(weight: Tensor, ids: Tensor, padding: Any, by_frequency: bool) -> Tensor:
    rows, column = indexing.take(weight, ids), views.reshape(ids, (*ids._shape, 1))
    if by_frequency:
        zeros, ones = full(weight._shape[:1], 0, dtypes.int64), full(ids._shape, 1, dtypes.int64)
        counts, wide = (
            indexing.take(indexing.index_add(zeros, ids, ones), column),
            maps.widened(rows),
        )
        rows = maps.cast(_scale_gradient(wide, 1 / maps.cast(counts, wide.dtype)), rows.dtype)
    return rows if padding is None else where(column == padding, 0, rows)


@operator(method=False)
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
    name: str | None = None,
) -> Tensor:
    """The rows of `weight` that the ids in `x` name; zeros, and no gradient, for `padding_idx`.

    A `max_norm` other than 0 first shrinks those rows to that norm, in `weight` itself.
    `scale_grad_by_freq` divides a row's gradient by how often its id occurs. The gradient is dense,
    even if `sparse`.
    """
    ids = _as_ids(x, weight)
    if sparse and scale_grad_by_freq:
        raise AttributeError("embedding: sparse and scale_grad_by_freq exclude each other")
    count = weight._shape[0]
    padding = None if padding_idx is None else sizes.deferred(padding_row, padding_idx, count)
    if max_norm:
        _limit_norms(weight, ids, float(max_norm), float(norm_type))
    return _lookup(weight, ids, padding, bool(scale_grad_by_freq))


@operator(method=False)
def embedding_renorm_(x: Tensor, weight: Tensor, max_norm: float, norm_type: float = 2.0) -> Tensor:
    """Shrink the rows of `weight` that the ids in `x` name to `max_norm`, and return `weight`."""
    _limit_norms(weight, _as_ids(x, weight), float(max_norm), float(norm_type))
    return weight


__all__ = ["embedding", "embedding_renorm_"]
