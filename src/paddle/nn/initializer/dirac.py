"""Filters that change nothing."""

from __future__ import annotations

import numpy as np

from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from paddle.nn.initializer.initializer import Initializer
from paddle.tensor.creation import to_tensor


class Dirac(Initializer):
    """Filters with which a convolution passes on as many of each group's channels as it can."""

    def __init__(self, groups: int = 1, name: str | None = None) -> None:
        if not isinstance(groups, (int, np.integer)) or groups <= 0:
            raise AssertedError(f"Dirac: groups must be a positive integer, got {groups!r}")
        self._groups = groups

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        if not 3 <= len(shape) <= 5 or shape[0] % self._groups:
            raise AssertedError(
                f"Dirac: needs 3 to 5 axes, the first divisible by {self._groups} groups, "
                f"got shape {list(shape)}"
            )
        filters = np.zeros(shape, np.float32)
        if filters.size:
            passed = np.tile(np.eye(shape[0] // self._groups, shape[1]), (self._groups, 1))
            filters[:, :, *(size // 2 for size in shape[2:])] = passed
        return to_tensor(filters)
