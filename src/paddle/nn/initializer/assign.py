"""Given values."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from paddle.nn.initializer.initializer import Initializer
from paddle.tensor.creation import to_tensor


class NumpyArrayInitializer(Initializer):
    """The elements of an array, list or tensor, whose shape the parameter takes."""

    def __init__(self, value: Any) -> None:
        if not isinstance(value, (np.ndarray, np.generic, list, tuple, Tensor)):
            name = type(self).__name__
            raise AssertedError(f"{name}: needs an array, a list or a Tensor, got {value!r}")
        self._value = value

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        return to_tensor(self._value, dtype)


class Assign(NumpyArrayInitializer):
    """The elements of an array, list or tensor, whose shape the parameter takes."""

    def __init__(self, value: Any, name: str | None = None) -> None:
        super().__init__(value)
