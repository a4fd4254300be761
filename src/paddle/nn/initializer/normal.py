"""Normal values."""

from __future__ import annotations

import math

import numpy as np

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, random, special
from paddle.nn.initializer.initializer import Initializer
from paddle.tensor.creation import to_tensor
from paddle.tensor.random import gaussian

_TAIL = 4  # deviations from the mean, beyond which erf leaves too few digits


class NormalInitializer(Initializer):
    """Normal. A `seed` other than 0 gives the same numbers each time."""

    def __init__(self, loc: complex = 0.0, scale: float = 1.0, seed: int = 0) -> None:
        self._mean, self._std_dev, self._seed = loc, scale, seed

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        return gaussian(shape, self._mean, self._std_dev, self._seed, dtype)


class Normal(NormalInitializer):
    """Normal with the given mean and standard deviation."""

    def __init__(self, mean: complex = 0.0, std: float = 1.0, name: str | None = None) -> None:
        super().__init__(mean, std)


def _quantiles(unit: Tensor, low: float, high: float) -> Tensor:
    """Those of the standard normal distribution between `low` and `high`."""
    if low > _TAIL or high < -_TAIL:
        from scipy.stats import truncnorm

        return to_tensor(np.asarray(truncnorm.ppf(unit.numpy(), low, high)))
    start, stop = (math.erf(end / math.sqrt(2)) for end in (low, high))
    return special.erfinv(unit * (stop - start) + start) * math.sqrt(2)


class TruncatedNormalInitializer(Initializer):
    """Normal, but only between `a` and `b`. A `seed` other than 0 fixes the numbers."""

    def __init__(
        self, loc: float = 0.0, scale: float = 1.0, seed: int = 0, a: float = -2.0, b: float = 2.0
    ) -> None:
        if not a <= b:
            raise ValueError(f"{type(self).__name__}: a ({a}) must not exceed b ({b})")
        self._mean, self._std_dev, self._seed, self._a, self._b = loc, scale, seed, a, b

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        mean, std, a, b = map(float, (self._mean, abs(self._std_dev), self._a, self._b))
        if std == 0 or a == b:
            return creation.full(shape, min(max(mean, a), b), dtype)
        unit = random.uniform(shape, dtypes.float64, self._seed)
        return (_quantiles(unit, (a - mean) / std, (b - mean) / std) * std + mean).clip(a, b)


class TruncatedNormal(TruncatedNormalInitializer):
    """Normal, but only between `a` and `b`, which are values and not multiples of `std`."""

    def __init__(
        self,
        mean: float = 0.0,
        std: float = 1.0,
        a: float = -2.0,
        b: float = 2.0,
        name: str | None = None,
    ) -> None:
        super().__init__(mean, std, 0, a, b)
