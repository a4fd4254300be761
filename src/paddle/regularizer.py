"""Penalties on parameters, whose gradients an optimizer adds to those of the loss."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic

__all__ = ["L1Decay", "L2Decay"]


class WeightDecayRegularizer:
    """A subclass's `__call__` gives the gradient of its penalty."""

    def __call__(self, param: Tensor, grad: Tensor, block: Any) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__}: use L1Decay or L2Decay")


class _NormDecay(WeightDecayRegularizer):
    """The penalty coeff / order * sum(|w| ** order), which an update's kernel can take in."""

    _order: int

    def __init__(self, coeff: float = 0.0) -> None:
        if not hasattr(coeff, "__float__"):
            raise TypeError(f"{type(self).__name__}: coeff must be a number, got {coeff!r}")
        self._coeff = coeff

    @property
    def coeff(self) -> float:
        return self._coeff

    def __call__(self, param: Tensor, grad: Tensor, block: Any) -> Tensor:
        return _slope(param, self._order) * self._coeff

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and other._coeff == self._coeff

    def __hash__(self) -> int:
        return hash(self._order)

    def __str__(self) -> str:
        return f"{type(self).__name__}, coeff={float(self._coeff):f}"


def _slope(parameter: Tensor, order: int) -> Tensor:
    return parameter if order == 2 else arithmetic.sign(parameter)


class L1Decay(_NormDecay):
    """The penalty coeff * sum(|w|)."""

    _order = 1


class L2Decay(_NormDecay):
    """The penalty coeff / 2 * sum(w ** 2)."""

    _order = 2
