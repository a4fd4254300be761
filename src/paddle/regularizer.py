"""Penalties on parameters, whose gradients an optimizer adds to those of the loss."""

from __future__ import annotations

from dataclasses import dataclass

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic

__all__ = ["L1Decay", "L2Decay"]


@dataclass(frozen=True)  # hashed by value, as part of the key of a fused update
class WeightDecayRegularizer:
    coeff: float = 0.0

    def __str__(self) -> str:
        return f"{type(self).__name__}, coeff={self.coeff:f}"

    def _gradient(self, parameter: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__}: use L1Decay or L2Decay")


class L1Decay(WeightDecayRegularizer):
    """The penalty coeff * sum(|w|)."""

    def _gradient(self, parameter: Tensor) -> Tensor:
        return arithmetic.sign(parameter) * self.coeff


class L2Decay(WeightDecayRegularizer):
    """The penalty coeff / 2 * sum(w ** 2)."""

    def _gradient(self, parameter: Tensor) -> Tensor:
        return parameter * self.coeff
