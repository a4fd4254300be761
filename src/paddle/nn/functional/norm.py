"""Normalisation."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, maps, reductions, views, windows
from oarlock.primitives.arithmetic import add
from paddle._arguments import as_ints
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats, optional_vector
from paddle.nn.functional.batch_norm import as_epsilon, channel_axis, mean_over, standardised
from paddle.nn.functional.batch_norm import batch_norm as batch_norm
from paddle.nn.functional.conv import as_factor, share
from paddle.nn.functional.distance import normalize as normalize

__all__ = ["group_norm", "instance_norm", "layer_norm", "local_response_norm", "rms_norm"]


@fused
def _layer_norm(
    x: Tensor, shape: sizes.Shape, weight: Tensor | None, bias: Tensor | None, epsilon: float
) -> Tensor:
    def fitted(vector: Tensor) -> Tensor:
        return maps.cast(vector if len(shape) == 1 else views.reshape(vector, shape), wide.dtype)

    wide, axes, count = maps.widened(x), range(x.ndim - len(shape), x.ndim), math.prod(shape)
    deviation = wide - reductions.reduce_sum(wide, axes, True) / count
    variance = reductions.reduce_sum(deviation * deviation, axes, True) / count
    result = deviation * (1 / elementary.sqrt(variance + epsilon))
    if weight is not None:
        result = result * fitted(weight)
    if bias is not None:
        result = result + fitted(bias)
    return maps.cast(result, x.dtype)


def _ending_in(x: Tensor, normalized_shape: Any) -> tuple[Tensor, tuple[int, ...]]:
    """`x` as floats, and the sizes of its last axes."""
    shape = as_ints(normalized_shape)
    if not shape or sizes.shapes_differ(x._shape[-len(shape) :], shape):
        raise ValueError(f"shape {list(x._shape)} does not end in normalized_shape {list(shape)}")
    if not sizes.is_known(x._shape[-len(shape) :]):
        x = views.reshape(x, x._shape[: -len(shape)] + shape)  # checked when the graph runs
    return as_floats(x), shape


@operator(method=False, aliases={"eps": "epsilon"})
def layer_norm(
    x: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    epsilon: float = 1e-05,
    name: str | None = None,
) -> Tensor:
    """Mean 0 and variance 1 over the last axes, then scaled and shifted by flat vectors."""
    x, shape = _ending_in(x, normalized_shape)
    if not 0 <= epsilon <= 0.001:
        raise ValueError(f"epsilon must lie between 0 and 0.001, got {epsilon}")
    weight = optional_vector(weight, "weight", math.prod(shape))
    bias = optional_vector(bias, "bias", math.prod(shape))
    return _layer_norm(x, shape, weight, bias, float(epsilon))


@fused
def _rms_norm(x: Tensor, rank: int, weight: Tensor | None, epsilon: float) -> tuple[Tensor, Tensor]:
    wide = maps.widened(x)
    mean = mean_over(wide * wide, list(range(x.ndim - rank, x.ndim)))
    inverse = 1 / elementary.sqrt(mean + epsilon)
    result = wide * inverse
    if weight is not None:
        result = result * maps.cast(views.reshape(weight, x._shape[-rank:]), wide.dtype)
    return maps.cast(result, x.dtype), maps.copy(views.reshape(inverse, x._shape[:-rank]))


@operator(method=False)
def rms_norm(
    input: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    eps: float = 1e-05,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`input` over the root mean square of its last axes, times `weight`.

    The second result is the reciprocal of each such root, in float32 for the half types.
    """
    x, shape = _ending_in(input, normalized_shape)
    if isinstance(weight, Tensor) and len(shape) > 1 and weight._shape == shape:
        weight = views.flatten(weight)
    weight = optional_vector(weight, "weight", math.prod(shape))
    return _rms_norm(x, len(shape), weight, as_epsilon(eps))


@fused
def _in_groups(
    x: Tensor,
    groups: int | None,
    weight: Tensor | None,
    bias: Tensor | None,
    axis: int,
    epsilon: float,
) -> Tensor:
    """With None, each channel is a group."""

    def average(values: Tensor) -> Tensor:
        """Of each channel first, which takes long vectors in any layout."""
        means = mean_over(values, [other for other in range(1, x.ndim) if other != axis])
        if groups is None:
            return means
        shape = x._shape[0], groups, sizes.deferred(share, x._shape[axis], groups, "the channels")
        grouped = mean_over(views.reshape(means, shape), [2])
        return views.reshape(views.broadcast_to(grouped, shape), means._shape)

    return standardised(x, average, weight, bias, axis, epsilon)[0]


def _per_sample(
    x: Tensor, groups: int | None, weight: Any, bias: Any, data_format: str, epsilon: float
) -> Tensor:
    axis = channel_axis(x, data_format)
    weight = optional_vector(weight, "weight", x._shape[axis])
    bias = optional_vector(bias, "bias", x._shape[axis])
    return _in_groups(as_floats(x), groups, weight, bias, axis, as_epsilon(epsilon))


def _or_weight_third(function: Any) -> Any:
    """Let `group_norm` take PyTorch's order too: weight, bias, epsilon."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if 2 < len(args) <= 5 and (args[2] is None or isinstance(args[2], Tensor)):
            return function(*args[:2], **dict(zip(("weight", "bias", "eps"), args[2:])), **kwargs)
        return function(*args, **kwargs)

    return call


@_or_weight_third
@operator(method=False, aliases={"eps": "epsilon"})
def group_norm(
    x: Tensor,
    num_groups: int,
    epsilon: float = 1e-05,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Mean 0 and variance 1 in each sample's groups of consecutive channels.

    Each channel is then scaled and shifted. `(x, num_groups, weight, bias, eps)` works too.
    """
    return _per_sample(x, as_factor(num_groups, "num_groups"), weight, bias, data_format, epsilon)


@operator(method=False)
def instance_norm(
    x: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.9,
    eps: float = 1e-05,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Mean 0 and variance 1 in each channel of each sample, then scaled and shifted.

    It keeps no running statistics: they and `momentum` are obsolete in Paddle.
    """
    if not use_input_stats:
        raise NotImplementedError("use_input_stats=False: there are no running statistics")
    return _per_sample(x, None, weight, bias, data_format, eps)


@fused
def _inhibited(x: Tensor, axis: int, size: int, alpha: float, beta: float, k: float) -> Tensor:
    wide, channels = maps.widened(x), x._shape[axis]
    widths = [(size // 2, (size - 1) // 2), *[(0, 0)] * (x.ndim - axis - 1)]
    squares = windows.pad(wide * wide, widths)
    taps = (views.narrow(squares, axis, tap, channels + tap) for tap in range(size))
    total = views.reshape(functools.reduce(add, taps), x._shape)
    return maps.cast(wide * elementary.power(total * (alpha / size) + k, -beta), x.dtype)


@operator(method=False, aliases={})
def local_response_norm(
    x: Tensor,
    size: int,
    alpha: float = 0.0001,
    beta: float = 0.75,
    k: float = 1.0,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """`x / (k + alpha * m) ** beta`, where m is the mean square of `size` neighbouring channels.

    Beyond the first and the last channel lie zeros.
    """
    if x.ndim < 3:
        raise ValueError(f"needs an input of at least 3 axes, got shape {list(x._shape)}")
    axis, size = channel_axis(x, data_format), as_factor(size, "size")
    return _inhibited(as_floats(x), axis, size, float(alpha), float(beta), float(k))
