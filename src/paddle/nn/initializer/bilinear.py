"""Filters that interpolate."""

from __future__ import annotations

import numpy as np

from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle.nn.initializer.initializer import Initializer
from paddle.tensor.creation import to_tensor


class Bilinear(Initializer):
    """Square filters with which a transposed convolution enlarges an image linearly.

    For a factor f, give that a stride of f and filters of size 2 * f - f % 2.
    """

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        if len(shape) != 4 or shape[2] != shape[3]:
            raise ValueError(f"Bilinear: needs four axes, the last two equal, got {list(shape)}")
        factor = (shape[3] + 1) // 2
        centre = factor - (1 + factor % 2) / 2
        tent = 1 - np.abs(np.arange(shape[3]) - centre) / factor
        return views.broadcast_to(to_tensor(np.outer(tent, tent), dtype), shape)
