"""Distributions whose entropy and divergence follow from their log-normalizer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import paddle
from oarlock.core.tensor import Tensor
from paddle.distribution._maths import (
    sum_rightmost,
)
from paddle.distribution.distribution import Distribution


class ExponentialFamily(Distribution):
    """The log-density is <t(x), eta> - F(eta) + k(x).

    A subclass gives eta as `_natural_parameters`, F as `_log_normalizer`, and for the entropy the
    mean of k as `_mean_carrier_measure`.
    """

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        raise self._lacks("natural parameters")

    def _log_normalizer(self, *natural: Tensor) -> Tensor:
        raise self._lacks("log-normalizer")

    @property
    def _mean_carrier_measure(self) -> Any:
        raise self._lacks("mean carrier measure")

    def _tangent(self, at: Iterable[Any]) -> Tensor:
        """The plane that touches F at the natural parameters, evaluated `at` others."""
        natural = self._natural_parameters
        tracked = paddle.is_grad_enabled() and not all(eta.stop_gradient for eta in natural)
        with paddle.enable_grad():
            points = [eta.clone() for eta in natural]
            for point in points:
                point.stop_gradient = False
            height = self._log_normalizer(*points)
            slopes = paddle.grad(height.sum(), points, create_graph=tracked)
        total = height if tracked else height.detach()
        for eta, slope, other in zip(natural, slopes, at):
            total = total + sum_rightmost((other - eta) * slope, eta.ndim - height.ndim)
        return total

    def entropy(self) -> Tensor:
        return self._tangent([0] * len(self._natural_parameters)) - self._mean_carrier_measure
