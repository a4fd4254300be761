"""Losses."""

from __future__ import annotations

import math
from typing import NamedTuple

from oarlock.core import dtypes, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, elementary, indexing, maps, reductions, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.reductions import reduce_sum
from paddle._arguments import as_axis
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats, optional_vector
from paddle.nn.functional.activation import _log_probabilities, _shifted

__all__ = ["cross_entropy", "mse_loss"]


def check_reduction(reduction: str) -> None:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', got {reduction!r}")


def _reduced(losses: Tensor, reduction: str, weights: Tensor | None = None) -> Tensor:
    """With `weights`, which `losses` include already, the mean is over their sum."""
    if reduction == "none":
        return losses
    total = reduce_sum(losses, range(losses.ndim))
    if reduction == "sum":
        return total
    if weights is None:
        return total / math.prod(losses._shape)
    count = reduce_sum(maps.cast(weights, total.dtype), range(weights.ndim))
    return total / where(count == 0, 1, count)


@fused
def _mse_loss(x: Tensor, label: Tensor, reduction: str) -> Tensor:
    x, label = maps.promote(x, label)
    error = maps.widened(x) - maps.widened(label)
    return maps.cast(_reduced(error * error, reduction), x.dtype)


@operator(method=False)
def mse_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The squared differences, or their mean or sum."""
    check_reduction(reduction)
    return _mse_loss(as_floats(input), as_floats(label), reduction)


class _Options(NamedTuple):
    axis: int
    soft: bool
    ignore_index: int
    use_softmax: bool
    smoothing: float
    reduction: str


def _hard_losses(
    x: Tensor, index: Tensor, weight: Tensor | None, options: _Options
) -> tuple[Tensor, Tensor | None]:
    """Each sample's loss and weight, given its class."""
    axes, chosen = (options.axis,), indexing.positions(x._shape, options.axis) == index
    if options.use_softmax:
        shifted = _shifted(x, axes)
        total = reduce_sum(elementary.exp(shifted), axes, True)
        losses = elementary.log(total) - reduce_sum(where(chosen, shifted, 0), axes, True)
    else:
        losses = -elementary.log(reduce_sum(where(chosen, x, 0), axes, True))
    return losses, None if weight is None else indexing.take(weight, index)


def _soft_losses(
    x: Tensor, target: Tensor, weight: Tensor | None, options: _Options
) -> tuple[Tensor, Tensor | None]:
    """Each sample's loss and weight, given its distribution. Here 0 * log(0) is 0."""
    axis = options.axis
    if options.smoothing:
        share = creation.constant(options.smoothing, x.dtype) / x._shape[axis]
        target = target * (1 - options.smoothing) + share
    if options.use_softmax:
        logs = _log_probabilities(x, (axis,))
        logs = where((target == 0) & (logs == -math.inf), 0, logs)
    else:
        logs = elementary.log(where((target == 0) & (x == 0), 1, x))
    if weight is not None:
        weight = views.reshape(weight, (*weight._shape, *[1] * (x.ndim - axis - 1)))
        weight = reduce_sum(target * weight, (axis,), True)
    return -reduce_sum(target * logs, (axis,), True), weight


@fused
def _cross_entropy(x: Tensor, label: Tensor, weight: Tensor | None, options: _Options) -> Tensor:
    wide = maps.widened(x)
    weight = None if weight is None else maps.cast(weight, wide.dtype)
    if options.soft:
        losses, weights = _soft_losses(wide, maps.cast(label, wide.dtype), weight, options)
    else:
        label = maps.cast(label, dtypes.int64)
        counts = label != options.ignore_index
        index = indexing.checked_index(where(counts, label, 0), x._shape[options.axis], False)
        wide = where(counts, wide, 1)  # an ignored sample may hold anything, even NaN
        if options.smoothing:
            target = maps.cast(indexing.positions(x._shape, options.axis) == index, wide.dtype)
            losses, weights = _soft_losses(wide, target, weight, options)
        else:
            losses, weights = _hard_losses(wide, index, weight, options)
        losses = where(counts, losses, 0)
        if weights is not None:
            weights = where(counts, weights, 0)
        elif options.ignore_index >= 0:
            return maps.cast(_reduced(losses, options.reduction, counts), x.dtype)
    if weights is not None:
        losses = losses * weights
    return maps.cast(_reduced(losses, options.reduction, weights), x.dtype)


@operator(method=False, aliases={"target": "label"})
def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """The cross entropy of logits, or without `use_softmax` of probabilities, along `axis`.

    `label` holds class numbers, with `axis` absent or of size 1; with `soft_label`, distributions.
    Samples of the class `ignore_index` have no loss. As in Paddle, the unweighted mean still counts
    them if `ignore_index` is negative, and unreduced soft or smoothed losses keep `axis`.
    """
    check_reduction(reduction)
    if not input.ndim:
        raise ValueError("input needs an axis of classes, got shape []")
    if not 0 <= label_smoothing <= 1:
        raise ValueError(f"label_smoothing must lie between 0 and 1, got {label_smoothing}")
    shape, axis, soft = input._shape, as_axis(axis, input.ndim), bool(soft_label)
    if label_smoothing:  # either kind of label will do, whatever `soft_label` says
        soft = label.ndim == input.ndim and (label._shape[axis] != 1 or label.dtype.kind == "f")
    if soft and ignore_index != -100:
        raise ValueError(f"soft labels cannot be ignored, got ignore_index={ignore_index}")
    keepdim = soft or label.ndim == input.ndim
    expected = shape if soft else reductions.reduced_shape(shape, (axis,), keepdim)
    if sizes.shapes_differ(label._shape, expected):
        raise ValueError(
            f"for input of shape {list(shape)}, label must have shape {list(expected)}, "
            f"got {list(label._shape)}"
        )
    full = shape if soft else reductions.kept_shape(shape, (axis,))
    if label._shape != full:
        label = views.reshape(label, full)
    weight = optional_vector(weight, "weight", shape[axis])
    options = _Options(
        axis, soft, int(ignore_index), use_softmax, float(label_smoothing), reduction
    )
    losses = _cross_entropy(as_floats(input), label, weight, options)
    if reduction == "none" and not (keepdim or label_smoothing):
        return views.reshape(losses, expected)
    return losses
