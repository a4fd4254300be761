"""Ways to choose a parameter's first values."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from paddle._operator import export
from paddle.tensor.creation import to_tensor
from paddle.tensor.random import randn, uniform


class Initializer:
    """Called with a parameter, it overwrites the elements at once, in static mode too."""

    def __call__(self, param: Tensor, block: Any = None) -> None:
        if block is not None:
            raise NotImplementedError(f"{type(self).__name__}: initializing within a block")
        self.forward(param, block)

    def forward(self, param: Tensor, block: Any = None) -> None:
        with using(None, grad=False):
            values = self._values(param._shape, dtypes.computed_in(param.dtype))
            param.set_value(maps.cast(values, param.dtype))

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define forward")


class Constant(Initializer):
    """Every element is `value`."""

    def __init__(self, value: float = 0.0) -> None:
        self._value = value

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        return creation.full(shape, self._value, dtype)


class Assign(Initializer):
    """The elements of an array, list or tensor, which has as many as the parameter."""

    def __init__(self, value: Any, name: str | None = None) -> None:
        self._value = value

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        value = to_tensor(self._value, dtype)
        if value.size != math.prod(shape):
            raise ValueError(f"Assign: cannot fill shape {list(shape)} from {list(value._shape)}")
        return views.reshape(value, shape)


class Normal(Initializer):
    """Normal with the given mean and standard deviation."""

    def __init__(self, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> None:
        self._mean, self._std = mean, std

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        return randn(shape, dtype) * self._std + self._mean


class Uniform(Initializer):
    """Uniform between `low` and `high`."""

    def __init__(self, low: float = -1.0, high: float = 1.0, name: str | None = None) -> None:
        if low > high:
            raise AssertedError(f"Uniform: low ({low}) must not exceed high ({high})")
        self._low, self._high = low, high

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        return uniform(shape, dtype, self._low, self._high)


def _fans(shape: Shape) -> tuple[int, int]:
    """Inputs and outputs per unit. A matrix is [in, out]; a filter is [out, in, ...]."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    if len(shape) == 2:
        return shape[0], shape[1]
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window


class _Scaled(Initializer):
    """Mean 0 and variance gain ** 2 / fan."""

    _gain: float
    _is_uniform = False

    def _fan(self, fan_in: int, fan_out: int) -> float:
        raise NotImplementedError

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        fan = self._fan(*_fans(shape)) if math.prod(shape) else 1
        if fan <= 0:
            raise ValueError(f"{type(self).__name__}: the fan must be positive, got {fan}")
        std = abs(self._gain) / math.sqrt(fan)
        if self._is_uniform:
            return uniform(shape, dtype, -math.sqrt(3) * std, math.sqrt(3) * std)
        return randn(shape, dtype) * std


class _Xavier(_Scaled):
    def __init__(
        self,
        fan_in: float | None = None,
        fan_out: float | None = None,
        gain: float = 1.0,
        name: str | None = None,
    ) -> None:
        self._fan_in, self._fan_out, self._gain = fan_in, fan_out, gain

    def _fan(self, fan_in: int, fan_out: int) -> float:
        inputs = fan_in if self._fan_in is None else self._fan_in
        return (inputs + (fan_out if self._fan_out is None else self._fan_out)) / 2


class XavierNormal(_Xavier):
    """Normal with variance 2 * gain ** 2 / (fan_in + fan_out)."""


class XavierUniform(_Xavier):
    """Uniform with variance 2 * gain ** 2 / (fan_in + fan_out). The default for weights."""

    _is_uniform = True


_GAINS = {"relu": math.sqrt(2), "tanh": 5 / 3, "selu": 3 / 4, "sigmoid": 1, "linear": 1} | {
    f"conv{rank}d{kind}": 1 for rank in "123" for kind in ("", "_transpose")
}


class _Kaiming(_Scaled):
    def __init__(
        self,
        fan_in: float | None = None,
        negative_slope: float = 0.0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        name, gains = (
            type(self).__name__,
            _GAINS | {"leaky_relu": math.sqrt(2 / (1 + negative_slope**2))},
        )
        if mode not in ("fan_in", "fan_out"):
            raise ValueError(f"{name}: mode must be 'fan_in' or 'fan_out', got {mode!r}")
        if mode == "fan_out" and fan_in is not None:
            raise ValueError(f"{name}: fan_in ({fan_in}) has no meaning with mode='fan_out'")
        if nonlinearity not in gains:
            raise ValueError(f"{name}: nonlinearity {nonlinearity!r} is none of {sorted(gains)}")
        self._fan_in, self._mode, self._gain = fan_in, mode, gains[nonlinearity]

    def _fan(self, fan_in: int, fan_out: int) -> float:
        if self._fan_in is not None:
            return self._fan_in
        return fan_in if self._mode == "fan_in" else fan_out


class KaimingNormal(_Kaiming):
    """Normal with variance gain ** 2 / fan. `negative_slope` is that of "leaky_relu"."""


class KaimingUniform(_Kaiming):
    """Uniform with variance gain ** 2 / fan. `negative_slope` is that of "leaky_relu"."""

    _is_uniform = True


export(globals())
