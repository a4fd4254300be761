"""The normal distribution, real or complex."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, random
from oarlock.primitives.arithmetic import make_complex
from oarlock.primitives.elementary import log
from paddle.distribution._parameters import (
    as_parameter,
    broadcast,
    check_kind,
    common,
    operand,
    parameters,
    unmixed,
)
from paddle.distribution.distribution import Distribution

_LOG_ROOT_TAU = math.log(2 * math.pi) / 2


def _square(z: Tensor) -> Tensor:
    return z * maps.conj(z)


@fused
def _log_density(value: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
    square = _square((value - loc) / scale)
    if loc.dtype.is_complex:
        return -square - 2 * log(scale) - math.log(math.pi)
    return -0.5 * square - log(scale) - _LOG_ROOT_TAU


@fused
def _divergence(loc: Tensor, scale: Tensor, other_loc: Tensor, other_scale: Tensor) -> Tensor:
    ratio = scale / other_scale
    total = _square((loc - other_loc) / other_scale) + (ratio * ratio - 1 - 2 * log(ratio))
    return total if loc.dtype.is_complex else total / 2


class Normal(Distribution):
    """With mean `loc` and standard deviation `scale`, which are both tensors or both not.

    A complex `loc` makes it circularly symmetric. As in Paddle, `sample` carries gradients too.
    """

    def __init__(self, loc: Any, scale: Any, name: str | None = None) -> None:
        unmixed(self, loc, scale)
        centre = as_parameter(loc, keep_float64=True)
        if centre.dtype.is_complex:
            (spread,) = common(scale, keep_float64=True)
            self.loc, self.scale = broadcast(
                centre, maps.cast(spread, dtypes.real_of(centre.dtype))
            )
        else:
            self.loc, self.scale = parameters(loc, scale, keep_float64=True)
        self.name, self.dtype = name or "Normal", self.loc.dtype.label
        super().__init__(self.loc._shape)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self.scale * self.scale

    def sample(self, shape: Sequence[int] = [], seed: int = 0) -> Tensor:
        """A `seed` other than 0 always gives the same noise."""
        whole, dtype = self._extend_shape(shape), self.scale.dtype
        if self.loc.dtype.is_complex:
            parts = random.normal((2, *whole), dtype, seed) * math.sqrt(0.5)
            return self.loc + self.scale * make_complex(parts[0], parts[1])
        noise = random.normal(whole, dtypes.computed_in(dtype), seed)
        return self.loc + self.scale * maps.cast(noise, dtype)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        return Normal.sample(self, shape)

    def entropy(self) -> Tensor:
        if self.loc.dtype.is_complex:
            return 2 * log(self.scale) + math.log(math.pi * math.e)
        return log(self.scale) + (0.5 + _LOG_ROOT_TAU)

    def log_prob(self, value: Tensor) -> Tensor:
        value = operand(value, self.loc)
        value = operand(value, self.loc, cast=value.dtype.kind == self.loc.dtype.kind)
        return _log_density(value, self.loc, self.scale)

    def kl_divergence(self, other: Normal) -> Tensor:
        check_kind(self, "other", other, Normal)
        if self.loc.dtype.is_complex != other.loc.dtype.is_complex:
            raise ValueError("Normal: KL needs two real distributions, or two complex ones")
        return _divergence(self.loc, self.scale, other.loc, other.scale)
