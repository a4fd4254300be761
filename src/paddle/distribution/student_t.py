"""Student's t distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, random
from oarlock.primitives.arithmetic import where
from oarlock.primitives.elementary import exp, log, log1p
from oarlock.primitives.guards import guard
from oarlock.primitives.special import digamma, lgamma
from paddle.distribution._maths import (
    log_gamma_sample,
    precise,
)
from paddle.distribution._parameters import (
    operand,
    parameters,
)
from paddle.distribution.distribution import Distribution

_df = guard("StudentT: df must not be negative")
_scale = guard("StudentT: scale must not be negative")


def _log_normalizer(df: Tensor, scale: Tensor) -> Tensor:
    return log(scale) + log(df * math.pi) / 2 + lgamma(df / 2) - lgamma((df + 1) / 2)


@precise
def _log_density(value: Tensor, df: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
    z = (value - loc) / scale
    return -(df + 1) / 2 * log1p(z * z / df) - _log_normalizer(df, scale)


@precise
def _entropy(df: Tensor, scale: Tensor) -> Tensor:
    half = (df + 1) / 2
    return half * (digamma(half) - digamma(df / 2)) + _log_normalizer(df, scale)


class StudentT(Distribution):
    """With `df` degrees of freedom, moved by `loc` and stretched by `scale`."""

    def __init__(
        self,
        df: float | Tensor,
        loc: float | Tensor,
        scale: float | Tensor,
        name: str | None = None,
    ) -> None:
        df, self.loc, scale = parameters(df, loc, scale)
        self.df, self.scale = _df(df >= 0, df), _scale(scale >= 0, scale)
        self.name = name or "StudentT"
        super().__init__(self.loc._shape)

    @property
    def mean(self) -> Tensor:
        """NaN up to 1 degree of freedom."""
        return where(self.df > 1, self.loc, math.nan)

    @property
    def variance(self) -> Tensor:
        """Infinite up to 2 degrees of freedom, and NaN up to 1."""
        finite = self.scale**2 * self.df / where(self.df > 2, self.df - 2, 1)
        return where(self.df > 2, finite, where(self.df > 1, math.inf, self.mean))

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        whole, half = self._extend_shape(shape), maps.widened(self.df) / 2
        stretch = exp((log(half) - log_gamma_sample(half, whole)) / 2)
        noise = random.normal(whole, half.dtype) * stretch
        return self.loc + self.scale * maps.cast(noise, self.loc.dtype)

    def entropy(self) -> Tensor:
        return _entropy(self.df, self.scale)

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_density(operand(value, self.loc, cast=True), self.df, self.loc, self.scale)
