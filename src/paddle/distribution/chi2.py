"""The chi-squared distribution."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from oarlock.primitives.guards import guard
from paddle.distribution._parameters import (
    parameters,
)
from paddle.distribution.gamma import Gamma

_positive = guard("Chi2: df must be positive")


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal numbers."""

    def __init__(self, df: float | Tensor) -> None:
        (self.df,) = parameters(df)
        super().__init__(_positive(self.df > 0, self.df) / 2, 0.5)
