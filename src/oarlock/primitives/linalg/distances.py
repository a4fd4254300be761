"""Euclidean distances between rows by a matrix product, without its loss of digits."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, memory, sizes
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.linalg.matrices import Type, over
from oarlock.primitives.maps import cast
from oarlock.primitives.products import matmul
from oarlock.primitives.reductions import reduce_sum
from oarlock.primitives.views import WHOLE, basic_index, matrix_transpose

_CHUNK = 1 << 17  # elements of differences at a time


def _estimate(x: np.ndarray, y: np.ndarray, dtype: Any, share: float) -> tuple[np.ndarray, ...]:
    """The squared distances, and a mask of those below a `share` of what cancelled in them."""
    centre = np.nan_to_num(y.mean(-2, keepdims=True), posinf=0, neginf=0).astype(dtype)
    x, y = x - centre, y - centre
    x_squares, y_squares = np.vecdot(x, x)[..., None], np.vecdot(y, y)[..., None]
    left = np.concatenate([x * -2, x_squares, np.ones_like(x_squares)], -1)
    right = np.concatenate([y, np.ones_like(y_squares), y_squares], -1)
    shape, _ = _euclidean_type(x, y)
    squares = np.matmul(left, right.mT, out=memory.empty(shape, left.dtype))
    sure = squares > x_squares * share
    return squares, np.invert(sure, out=sure)


def _euclidean_kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if not (x.size and y.size):
        return np.zeros(*_euclidean_type(x, y))
    squares, unsure = _estimate(x, y, x.dtype, 1 / 8)
    if x.dtype == np.float32 and np.count_nonzero(unsure) > unsure.size // 32:
        squares, unsure = _estimate(x, y, np.float64, 2.0**-26)
    x, y = (np.broadcast_to(t, squares.shape[:-2] + t.shape[-2:]) for t in (x, y))
    places, step = np.flatnonzero(unsure), _CHUNK // x.shape[-1] + 1
    for start in range(0, len(places), step):
        *batch, row, column = np.unravel_index(places[start : start + step], squares.shape)
        difference = x[*batch, row] - y[*batch, column]
        squares[*batch, row, column] = np.vecdot(difference, difference)
    return np.sqrt(squares, out=squares)


def _euclidean_type(x: Any, y: Any) -> Type:
    if sizes.differ(x.shape[-1], y.shape[-1]):
        raise ValueError(f"the rows of shapes {list(x.shape)} and {list(y.shape)} differ in length")
    return (*sizes.broadcast(x.shape[:-2], y.shape[:-2]), x.shape[-2], y.shape[-2]), x.dtype


def _with_axis(x: Tensor, place: int) -> Tensor:
    return basic_index(x, (*[WHOLE] * (x.ndim + 1 + place), None))


def differences(x: Tensor, y: Tensor) -> Tensor:
    """Each row of `x` minus each row of `y`. It is for fused composites, which do not store it."""
    return _with_axis(x, -2) - _with_axis(y, -3)


@fused
def _pull(weights: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """For each row of `x`, the weighted sum of its differences from the rows of `y`."""
    last = weights.ndim - 1
    if x.dtype is dtypes.float64:
        return reduce_sum(_with_axis(weights, -1) * differences(x, y), [last])
    weights, x, y = (cast(t, dtypes.float64) for t in (weights, x, y))  # with digits to lose
    return cast(x * reduce_sum(weights, [last], True) - matmul(weights, y), dtypes.float32)


euclidean = Primitive(
    "euclidean",
    _euclidean_kernel,
    _euclidean_type,
    grads=[
        lambda g, x, y, out: _pull(over(g, out), x, y),
        lambda g, x, y, out: _pull(matrix_transpose(over(g, out)), y, x),
    ],
)
"""The distance from each row of `x` to each row of `y`. Pairs that lie close are subtracted."""

above_diagonal = Primitive(
    "above_diagonal",
    lambda size: np.flatnonzero(~np.tri(size, dtype=bool)),
    lambda size: ((size * (size - 1) // 2,), np.dtype(np.int64)),
)
"""The positions in a flattened square matrix that lie above its diagonal."""
