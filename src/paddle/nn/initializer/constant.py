"""One value everywhere."""

from __future__ import annotations

from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle.nn.initializer.initializer import Initializer
from paddle.tensor.creation import to_tensor


class ConstantInitializer(Initializer):
    """Every element is `value`."""

    def __init__(self, value: complex = 0.0, force_cpu: bool = False) -> None:
        if value is None:
            raise ValueError(f"{type(self).__name__}: value must not be None")
        self._value, self._force_cpu = value, force_cpu

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        return views.broadcast_to(views.reshape(to_tensor(self._value, dtype), ()), shape)


class Constant(ConstantInitializer):
    """Every element is `value`."""

    def __init__(self, value: complex = 0.0) -> None:
        super().__init__(value)
