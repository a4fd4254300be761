"""From scores to probabilities."""

from __future__ import annotations

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    elementary,
    indexing,
    maps,
    random,
    reductions,
    sorting,
    views,
)
from paddle._arguments import DTypeLike, as_axes, as_dtype
from paddle._operator import export, inplace, operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.activation._formulas import (
    activation,
    formula,
)

_Axes = tuple[int, ...]


def _shifted(x: Tensor, axes: _Axes) -> Tensor:
    """`x` less its maximum, so that no exponential overflows."""
    if any(x._shape[axis] == 0 for axis in axes):
        return x
    return x - views.stop_gradient(reductions.reduce_max(x, axes, True))


def _log_probabilities(x: Tensor, axes: _Axes) -> Tensor:
    shifted = _shifted(x, axes)
    return shifted - elementary.log(reductions.reduce_sum(elementary.exp(shifted), axes, True))


_log_softmax = formula(_log_probabilities)


@formula
def _softmax(x: Tensor, axes: _Axes) -> Tensor:
    powers = elementary.exp(_shifted(x, axes))
    return powers * (1 / reductions.reduce_sum(powers, axes, True))


@operator(method=False)
def softmax(
    x: Tensor,
    axis: int = -1,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """exp(x), scaled to sum to 1 along `axis`. With `dtype`, `x` is cast first."""
    return _softmax(maps.cast(x, as_dtype(dtype, x.dtype)), as_axes([axis], x.ndim))


@operator(method=False)
def log_softmax(
    x: Tensor, axis: int = -1, dtype: DTypeLike = None, name: str | None = None
) -> Tensor:
    """The logarithm of `softmax`, accurate also where that would round to 0."""
    return _log_softmax(maps.cast(x, as_dtype(dtype, x.dtype)), as_axes([axis], x.ndim))


def _perturbed(unit: Tensor, x: Tensor, temperature: float) -> Tensor:
    noise = -elementary.log(-elementary.log(arithmetic.maximum(unit, 1e-30)))
    return (maps.widened(x) + noise) * (1 / temperature)


@formula
def _hardened(y: Tensor, best: Tensor, axis: int) -> Tensor:
    chosen = indexing.positions(y._shape, axis) == best
    return maps.cast(chosen, y.dtype) + (y - views.stop_gradient(y))


@activation
def gumbel_softmax(
    x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1, name: str | None = None
) -> Tensor:
    """softmax((x + Gumbel noise) / temperature): nearly a one-hot draw with the logits `x`.

    With `hard` it is exactly one-hot, and has the gradient of the soft result.
    """
    if not temperature > 0:
        raise ValueError(f"temperature must be positive, got {temperature}")
    x, axes = as_floats(x), as_axes([axis], x.ndim)
    then = (_perturbed, x, float(temperature))
    y = _softmax(random.uniform(x._shape, dtypes.computed_in(x.dtype), 0, then), axes)
    if hard and axes and x._shape[axes[0]] != 0:
        best = sorting.extreme_position(views.stop_gradient(y), axis=axes[0], largest=True)
        y = _hardened(y, views.reshape(best, reductions.kept_shape(x._shape, axes)), axes[0])
    return maps.cast(y, x.dtype)


softmax_ = inplace(softmax, method=False)

export(globals())
