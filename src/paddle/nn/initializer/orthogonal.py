"""Random rotations."""

from __future__ import annotations

import math

from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, views
from paddle.nn.initializer.initializer import Initializer
from paddle.tensor.linalg.factorisations import qr
from paddle.tensor.random import gaussian


class Orthogonal(Initializer):
    """`gain` times a random matrix with orthonormal rows, or columns if those are fewer.

    The rows go along the first axis.
    """

    def __init__(self, gain: float = 1.0, name: str | None = None) -> None:
        self._gain = gain

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        if len(shape) < 2:
            raise AssertedError(f"Orthogonal: needs at least two axes, got shape {list(shape)}")
        rows, columns = shape[0], math.prod(shape[1:])
        q, r = qr(gaussian([max(rows, columns), min(rows, columns)], dtype=dtype))
        q = arithmetic.where(views.diagonal(r).real() < 0, -q, q)  # makes every rotation as likely
        return views.reshape(q if rows >= columns else q.T, shape) * self._gain
