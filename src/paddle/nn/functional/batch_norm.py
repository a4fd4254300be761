"""Normalisation over the batch."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, elementary, maps, views, writes
from oarlock.primitives.arithmetic import where
from oarlock.primitives.reductions import reduce_sum
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats, optional_vector

__all__ = ["batch_norm"]

_FORMATS = ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC")


def channel_axis(x: Tensor, data_format: str) -> int:
    """The format need not have the rank of `x`: it says only where the channels are."""
    if data_format not in _FORMATS:
        raise ValueError(f"data_format must be one of {_FORMATS}, got {data_format!r}")
    if not 2 <= x.ndim <= 5:
        raise AssertedError(f"needs an input of 2 to 5 axes, got shape {list(x._shape)}")
    return 1 if data_format[1] == "C" else x.ndim - 1


def as_epsilon(epsilon: float) -> float:
    if not epsilon >= 0:
        raise ValueError(f"epsilon must not be negative, got {epsilon}")
    return float(epsilon)


def _along(vector: Tensor, x: Tensor, axis: int) -> Tensor:
    """A value for each channel, in the dtype of `x` and in a shape that broadcasts to it."""
    shape = [size if index == axis else 1 for index, size in enumerate(x._shape)]
    return maps.cast(views.reshape(vector, shape), x.dtype)


def _scale(x: Tensor, axis: int, variance: Tensor, weight: Tensor | None, epsilon: float) -> Tensor:
    return (1 if weight is None else _along(weight, x, axis)) / elementary.sqrt(variance + epsilon)


@fused
def _by_running(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    axis: int,
    epsilon: float,
) -> Tensor:
    wide = maps.widened(x)
    scale = _scale(wide, axis, _along(variance, wide, axis), weight, epsilon)
    result = (wide - _along(mean, wide, axis)) * scale
    return maps.cast(result if bias is None else result + _along(bias, wide, axis), x.dtype)


def mean_over(x: Tensor, axes: list[int]) -> Tensor:
    """The axes stay, with size 1. The mean of nothing is 0."""
    count = math.prod(x._shape[axis] for axis in axes)
    return (reduce_sum(x, axes, True) if axes else x) / sizes.deferred(max, count, 1)


def standardised(
    x: Tensor,
    average: Callable[[Tensor], Tensor],
    weight: Tensor | None,
    bias: Tensor | None,
    axis: int,
    epsilon: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """`x` normalised, scaled and shifted along `axis`, with its mean and its biased variance.

    Every statistic is an `average`, which alone decides what is normalised together.
    """
    # These formulas hold around any centre. A constant one keeps every derivative exact, and the
    # mean's gradient then flows through `offset`, which is zero, and needs no pass over `x`.
    wide = maps.widened(x)
    mean = average(wide)
    centre = views.stop_gradient(mean)
    deviation, offset = wide - centre, mean - centre
    variance = average(deviation * deviation) - offset * offset
    scale = _scale(wide, axis, variance, weight, epsilon)
    shift = (0 if bias is None else _along(bias, wide, axis)) - offset * scale
    return maps.cast(deviation * scale + shift, x.dtype), mean, variance


def _by_batch(
    x: Tensor,
    running_mean: Tensor,
    running_variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    axis: int,
    epsilon: float,
    momentum: float,
    summed: Callable[[Tensor], Tensor] | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The result, and the new running mean and variance. `summed` adds over the batch's parts."""
    axes = [index for index in range(x.ndim) if index != axis]
    count = math.prod(x._shape[index] for index in axes)
    total = creation.constant(count, dtypes.int64)
    total = summed(total) if summed else total

    def average(values: Tensor) -> Tensor:
        if summed is None:
            return mean_over(values, axes)
        return summed(reduce_sum(values, axes, True)) / max(int(total), 1)

    result, mean, variance = standardised(x, average, weight, bias, axis, epsilon)

    def moved(running: Tensor, statistic: Tensor) -> Tensor:
        old = maps.widened(running)
        new = maps.cast(views.reshape(views.stop_gradient(statistic), old._shape), old.dtype)
        new = maps.cast(old * momentum + new * (1 - momentum), running.dtype)
        return where(total > 0, new, running)

    return result, moved(running_mean, mean), moved(running_variance, variance)


_by_own_batch = fused(_by_batch)


def tracking(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    *settings: Any,
    normalise: Callable[..., tuple[Tensor, Tensor, Tensor]] = _by_batch,
) -> Tensor:
    """`x` normalised by the batch's statistics, towards which the running ones move."""
    with using(state.graph, grad=False):  # copies, since backward refuses what was overwritten
        old = maps.copy(running_mean), maps.copy(running_var)
    result, mean, variance = normalise(x, *old, *settings)
    with using(state.graph, grad=False):
        writes.write(running_mean, mean, consume=True)
        writes.write(running_var, variance, consume=True)
    return result


@operator(method=False)
def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-05,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """Each channel less its mean and over its standard deviation, then scaled and shifted.

    In training the statistics are the batch's, with the biased variance, and each running one
    becomes `momentum * running + (1 - momentum) * batch` in place. Otherwise the running ones are
    used. `use_global_stats`, unless it is None, decides this in place of `training`.
    """
    x, axis, epsilon = as_floats(x), channel_axis(x, data_format), as_epsilon(epsilon)
    for vector, label in (running_mean, "running_mean"), (running_var, "running_var"):
        if optional_vector(vector, label, x._shape[axis]) is not vector:
            raise ValueError(f"{label} must hold floats, got {vector.dtype.label}")
    weight = optional_vector(weight, "weight", x._shape[axis])
    bias = optional_vector(bias, "bias", x._shape[axis])
    if not training if use_global_stats is None else use_global_stats:
        return _by_running(x, running_mean, running_var, weight, bias, axis, epsilon)
    settings = weight, bias, axis, epsilon, float(momentum)
    return tracking(x, running_mean, running_var, *settings, normalise=_by_own_batch)
