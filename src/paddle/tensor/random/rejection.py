"""Poisson, binomial and gamma numbers, which NumPy draws by rejection from a seed of ours.

As in Paddle, a parameter beyond its range counts as the nearest one within it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    creation,
    elementary,
    maps,
    random,
    reductions,
    views,
)
from paddle._operator import export, operator

_HUGE_RATE = 1e15  # from which Poisson's distribution is normal within float64's rounding


def _poisson_kernel(rate: np.ndarray, seed: np.ndarray) -> np.ndarray:
    source, rate = random.numpy_source(seed), np.maximum(rate, 0, dtype=np.float64)
    if (usual := rate < _HUGE_RATE).all():
        return source.poisson(rate)
    normal = np.rint(rate * (1 + source.standard_normal(rate.shape) / np.sqrt(rate)))
    return np.where(usual, source.poisson(np.where(usual, rate, 0)), normal)


def _like_first(x: Any, *_: Any) -> tuple[Shape, np.dtype]:
    return x.shape, x.dtype


_poisson = Primitive(
    "poisson",
    _poisson_kernel,
    _like_first,
    grads=[lambda g: creation.zeros_like(g), None],
    widen=True,
)


def _real(x: Tensor) -> Tensor:
    if x.dtype.is_complex:
        raise ArgumentError(f"needs real numbers, got {x.dtype.label}")
    return maps.floating(x)


@operator(method=False)
def poisson(x: Tensor, name: str | None = None) -> Tensor:
    """Counts of events, with each element as their mean. The gradient is 0."""
    return _poisson(_real(x), random.bits((2,)))


def _binomial_kernel(count: np.ndarray, chance: np.ndarray, seed: np.ndarray) -> np.ndarray:
    if not (valid := count < 2**63).all():
        raise ValueError(f"a count must lie below 2**63, got {count[~valid][0]}")
    if np.isnan(chance).any():
        raise ValueError("a probability is NaN")
    trials = np.maximum(count, 0).astype(np.int64)
    return random.numpy_source(seed).binomial(trials, np.clip(chance, 0, 1))


_binomial = Primitive(
    "binomial",
    _binomial_kernel,
    lambda count, chance, seed: (sizes.broadcast(count.shape, chance.shape), dtypes.int64.numpy),
    widen=True,
)


@operator(method=False)
def binomial(count: Tensor, prob: Tensor, name: str | None = None) -> Tensor:
    """The successes, in int64, among `count` trials of chance `prob`. The two broadcast."""
    trials = maps.cast(count, dtypes.int64) if count.dtype.kind in "bui" else _real(count)
    return _binomial(trials, _real(prob), random.bits((2,)))


@fused
def _gamma_rule(g: Tensor, shape: Tensor, drawn: Tensor) -> Tensor:
    """`g` times how `drawn` moves with a `shape` of 1 or more, while its quantile stays.

    For a sample x of shape a, that is x times the integral of (log x + u - digamma(a)) times
    exp(a u - x expm1(u)), over u from 0 to either infinity. It goes away from the mean, by the
    trapezoid rule in t, with -u or expm1(u) proportional to exp(t - exp(-t)).
    """
    a, x = (maps.cast(value, dtypes.float64) for value in (shape, drawn))
    reach = views.stop_gradient(1 / (arithmetic.absolute(x - a) + elementary.sqrt(a)))
    t = views.reshape(maps.cast(creation.iota(29), a.dtype) / 4 - 3, (29, *[1] * a.ndim))
    way = reach * elementary.exp(t - elementary.exp(-t))
    u = arithmetic.where(x < a, -way, elementary.log1p(way))
    du = arithmetic.where(x < a, -way, way / (1 + way)) * (1 + elementary.exp(-t))
    density = elementary.exp(a * u - x * elementary.expm1(u))
    terms = (elementary.log(x) - a.digamma() + u) * density * du
    return g * maps.cast(x * reductions.reduce_sum(terms, (0,), False) / 4, g.dtype)


_gamma = Primitive(
    "gamma",
    lambda shape, seed: random.numpy_source(seed).standard_gamma(shape),
    _like_first,
    grads=[lambda g, x, out: _gamma_rule(g, x, out), None],
)


@fused
def _raised(shape: Tensor) -> Tensor:
    shape = maps.widened(shape)
    return arithmetic.where(shape < 1, arithmetic.relu(shape) + 1, shape)


def _lowered(unit: Tensor, drawn: Tensor, shape: Tensor) -> Tensor:
    """A sample of shape a + 1, times a uniform number to the power 1 / a, has shape a."""
    small = (shape > 0) & (shape < 1)
    factor = elementary.exp(elementary.log1p(-unit) / arithmetic.where(small, shape, 1))
    factor = arithmetic.where(small, factor, maps.cast(shape > 0, unit.dtype))
    return maps.cast(drawn * factor, shape.dtype)


@operator(method=False)
def standard_gamma(x: Tensor, name: str | None = None) -> Tensor:
    """Gamma numbers of scale 1, with each element as their shape.

    The gradient is pathwise: that of a sample's mean estimates that of the expected value.
    """
    shape = _real(x)
    drawn = _gamma(_raised(shape), random.bits((2,)))
    return random.uniform(x._shape, drawn.dtype, then=(_lowered, drawn, shape))


export(globals())
