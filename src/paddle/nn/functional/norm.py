"""Normalisation."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core import sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, maps, reductions, views
from paddle._arguments import as_ints
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats, optional_vector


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
    shape = as_ints(normalized_shape)
    if not shape or sizes.shapes_differ(x._shape[-len(shape) :], shape):
        raise ValueError(f"shape {list(x._shape)} does not end in normalized_shape {list(shape)}")
    if not 0 <= epsilon <= 0.001:
        raise ValueError(f"epsilon must lie between 0 and 0.001, got {epsilon}")
    weight = optional_vector(weight, "weight", math.prod(shape))
    bias = optional_vector(bias, "bias", math.prod(shape))
    if not sizes.is_known(x._shape[-len(shape) :]):
        x = views.reshape(x, x._shape[: -len(shape)] + shape)  # checked when the graph runs
    return _layer_norm(as_floats(x), shape, weight, bias, float(epsilon))


__all__ = ["layer_norm"]
