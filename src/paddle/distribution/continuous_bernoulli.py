"""The continuous Bernoulli distribution, as a function of its natural parameter t = logit(p).

The closed forms are 0 / 0 at t = 0, and their series take over near it.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.creation import constant
from oarlock.primitives.elementary import expm1, log, log1p
from oarlock.primitives.special import logit
from paddle.distribution._maths import (
    clamped,
    inside,
    open_unit,
    precise,
    supported,
)
from paddle.distribution._parameters import (
    check_kind,
    operand,
    parameters,
)
from paddle.distribution.distribution import Distribution


def _with_series(
    t: Tensor, closed: Callable[[Tensor], Tensor], *terms: Any, radius: float = 0.1
) -> Tensor:
    near = absolute(t) < radius
    series = terms[-1]
    for term in reversed(terms[:-1]):
        series = series * t + term
    return where(near, series, closed(where(near, 1, t)))


def _log_normalizer(t: Tensor) -> Tensor:
    terms = (0, 1 / 2, 1 / 24, 0, -1 / 2880, 0, 1 / 181440, 0, -1 / 9676800)
    return _with_series(t, lambda t: log(expm1(t) / t), *terms)


def _mean_of(t: Tensor) -> Tensor:
    terms = (1 / 2, 1 / 12, 0, -1 / 720, 0, 1 / 30240, 0, -1 / 1209600)
    return _with_series(t, lambda t: -1 / expm1(-t) - 1 / t, *terms)


@precise
def _mean(p: Tensor) -> Tensor:
    return _mean_of(logit(p))


@precise
def _variance(p: Tensor) -> Tensor:
    terms = (1 / 12, 0, -1 / 240, 0, 1 / 6048, 0, -1 / 172800)
    return _with_series(logit(p), lambda t: 1 / (t * t) + 1 / (expm1(t) * expm1(-t)), *terms)


@precise
def _log_density(value: Tensor, p: Tensor) -> Tensor:
    t = logit(p)
    return supported((value < 0) | (value > 1), value, 0, lambda x: t * x - _log_normalizer(t))


@precise
def _divergence(p: Tensor, q: Tensor) -> Tensor:
    s, t = logit(p), logit(q)
    return (s - t) * _mean_of(s) - _log_normalizer(s) + _log_normalizer(t)


@precise
def _cdf(value: Tensor, p: Tensor) -> Tensor:
    x = clamped(value, 0, 1)
    terms = (x, x * (x - 1) / 2, x * (x - 1) * (2 * x - 1) / 12)
    return _with_series(logit(p), lambda t: expm1(t * x) / expm1(t), *terms, radius=1e-4)


@precise
def _quantile(u: Tensor, p: Tensor) -> Tensor:
    terms = (u, u * (1 - u) / 2, u * (1 - u) * (1 - 2 * u) / 6)
    return _with_series(logit(p), lambda t: log1p(u * expm1(t)) / t, *terms, radius=1e-4)


class ContinuousBernoulli(Distribution):
    """On [0, 1], with a density proportional to probs ** x * (1 - probs) ** (1 - x).

    A plain number makes a batch of one. `lims` has no effect: the formulas hold near 0.5 too.
    """

    probs: Any

    def __init__(self, probs: float | Tensor, lims: tuple[float, float] = (0.499, 0.501)) -> None:
        (probs,) = parameters([probs] if isinstance(probs, numbers.Real) else probs)
        self.probs, self.lims = inside(probs), operand(lims, probs)
        self.dtype = probs.dtype.label
        super().__init__(probs._shape)

    @property
    def mean(self) -> Tensor:
        return _mean(self.probs)

    @property
    def variance(self) -> Tensor:
        return _variance(self.probs)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        return self.icdf(open_unit(self._extend_shape(shape), self.probs))

    def log_prob(self, value: Tensor) -> Tensor:
        return _log_density(operand(value, self.probs, cast=True), self.probs)

    def entropy(self) -> Tensor:
        return -_divergence(self.probs, constant(0.5, self.probs.dtype))  # from the uniform one

    def cdf(self, value: Tensor) -> Tensor:
        return _cdf(operand(value, self.probs, cast=True), self.probs)

    def icdf(self, value: Tensor) -> Tensor:
        return _quantile(operand(value, self.probs, cast=True), self.probs)

    def kl_divergence(self, other: ContinuousBernoulli) -> Tensor:
        check_kind(self, "other", other, ContinuousBernoulli)
        return _divergence(self.probs, other.probs)
