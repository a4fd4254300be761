"""Uniform values."""

from __future__ import annotations

import math

from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, views
from paddle.nn.initializer.initializer import Initializer
from paddle.tensor.random import uniform


class UniformInitializer(Initializer):
    """Uniform between `low` and `high`. A `seed` other than 0 gives the same numbers each time.

    The first `diag_num` places on the diagonal of rows of length `diag_step` get `diag_val`.
    """

    def __init__(
        self,
        low: float = -1.0,
        high: float = 1.0,
        seed: int = 0,
        diag_num: int = 0,
        diag_step: int = 0,
        diag_val: float = 1.0,
    ) -> None:
        name = type(self).__name__
        if low > high:
            raise AssertedError(f"{name}: low ({low}) must not exceed high ({high})")
        if (diag_num or diag_step) and min(diag_num, diag_step) <= 0:
            given = f"{diag_num} and {diag_step}"
            raise AssertedError(f"{name}: diag_num and diag_step must be positive, got {given}")
        self._low, self._high, self._seed = low, high, seed
        self._diag_num, self._diag_step, self._diag_val = diag_num, diag_step, diag_val

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        values = uniform(shape, dtype, self._low, self._high, self._seed)
        if not self._diag_num:
            return values
        places = creation.iota(self._diag_num) * (self._diag_step + 1)
        places = indexing.checked_index(places, math.prod(shape))
        diagonal = creation.full(places._shape, self._diag_val, dtype)
        return views.reshape(indexing.index_set(views.flatten(values), places, diagonal), shape)


class Uniform(UniformInitializer):
    """Uniform between `low` and `high`."""

    def __init__(self, low: float = -1.0, high: float = 1.0, name: str | None = None) -> None:
        super().__init__(low, high)
