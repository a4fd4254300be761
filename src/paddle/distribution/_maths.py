"""Formulas and random numbers that several distributions need."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import paddle
from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, random, views
from oarlock.primitives.arithmetic import maximum, where
from oarlock.primitives.elementary import log, log1p
from oarlock.primitives.special import lgamma


def precise(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A function of tensors whose terms cancel: fused, computed in float64, and rounded once."""

    @fused
    @functools.wraps(function)
    def rounded(*tensors: Tensor) -> Tensor:
        dtype = functools.reduce(lambda a, b: maps.promote(a, b)[0], tensors).dtype
        return maps.cast(function(*[maps.cast(x, dtypes.float64) for x in tensors]), dtype)

    return rounded


def sum_rightmost(x: Tensor, count: int) -> Tensor:
    return x.sum(list(range(-count, 0))) if count > 0 else x


def last_sum(x: Tensor) -> Tensor:
    return sum_rightmost(x, 1)


def xlogy(x: Tensor, y: Tensor) -> Tensor:
    """x * log(y), where 0 * log(0) is 0."""
    return x * log(where((x == 0) & (y == 0), 1, y))


def xlog1py(x: Tensor, y: Tensor) -> Tensor:
    """x * log(1 + y), where 0 * log(0) is 0."""
    return x * log1p(where((x == 0) & (y == -1), 0, y))


def log_beta(a: Tensor, b: Tensor) -> Tensor:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def supported(
    outside: Tensor, value: Tensor, stand_in: float, log_density: Callable[[Tensor], Tensor]
) -> Tensor:
    """Minus infinity `outside` the support, where the formula sees a harmless `stand_in`."""
    return where(outside, -math.inf, log_density(where(outside, stand_in, value)))


def clamped(x: Tensor, low: float, high: float) -> Tensor:
    return where(x < low, low, where(x > high, high, x))


def inside(probs: Tensor) -> Tensor:
    """Probabilities that keep one rounding step from 0 and 1, so that their logits are finite."""
    step = paddle.finfo(probs.dtype).eps
    return clamped(probs, step, 1 - step)


def open_unit(shape: Shape, like: Tensor, seed: int = 0) -> Tensor:
    """Uniform numbers strictly between 0 and 1, in at least single precision."""
    dtype = dtypes.computed_in(like.dtype)
    return maximum(random.uniform(shape, dtype, seed), paddle.finfo(dtype).eps / 4)


def log_gamma_sample(concentration: Tensor, shape: Shape) -> Tensor:
    """The logarithms of gamma numbers, which do not underflow for a small concentration."""
    a = views.broadcast_to(maps.widened(concentration), shape)
    return log(paddle.standard_gamma(a + 1)) + log(open_unit(shape, a)) / a
