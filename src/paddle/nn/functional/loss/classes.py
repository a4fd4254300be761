"""Losses for a choice of one class among many."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, elementary, indexing, maps, reductions, sorting, views
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.reductions import reduce_sum
from paddle._arguments import as_axis
from paddle._operator import export, operator
from paddle.nn.functional._operands import as_floats, optional_vector
from paddle.nn.functional.activation import _log_probabilities, _shifted, softmax
from paddle.nn.functional.loss._common import (
    alike,
    check_rank,
    check_reduction,
    check_shape,
    classes_of,
    formula,
    integers,
    optional,
    reduced,
    shaped,
    times,
)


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
            return maps.cast(reduced(losses, options.reduction, counts), x.dtype)
    if weights is not None:
        losses = losses * weights
    return maps.cast(reduced(losses, options.reduction, weights), x.dtype)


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
    if isinstance(ignore_index, bool):  # PyTorch has size_average in this place
        raise ArgumentError(f"ignore_index must be an integer, got {ignore_index}")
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


@operator(method=False)
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Any:
    """The unreduced `cross_entropy`, which keeps `axis`; with `return_softmax`, that too."""
    losses = cross_entropy(logits, label, None, ignore_index, "none", soft_label, axis)
    losses = shaped(losses, reductions.kept_shape(logits._shape, (as_axis(axis, logits.ndim),)))
    return (losses, softmax(logits, axis)) if return_softmax else losses


@fused
def _nll(x: Tensor, label: Tensor, weight: Tensor | None, ignored: int, reduction: str) -> Tensor:
    """The checks stand here, where a compiled call does not repeat them."""
    if x.ndim < 2 or x._shape[1] == 0:
        raise ValueError(f"input must have shape [N, C, ...] with C > 0, got {x.shape}")
    samples = reductions.reduced_shape(x._shape, (1,), False)
    check_shape(label, "label", samples, reductions.kept_shape(x._shape, (1,)))
    x, label = as_floats(x), shaped(integers(label, "label"), samples)
    weight, counts = optional_vector(weight, "weight", x._shape[1]), label != ignored
    index = indexing.checked_index(where(counts, label, 0), x._shape[1], False)
    column = views.reshape(index, reductions.kept_shape(x._shape, (1,)))
    chosen = maps.widened(views.reshape(sorting.take_along(x, column, 1), label._shape))
    losses, weights = where(counts, -chosen, 0), counts
    if weight is not None:
        weights = where(counts, indexing.take(maps.cast(weight, losses.dtype), index), 0)
        losses = times(weights, losses)
    return maps.cast(reduced(losses, reduction, weights), x.dtype)


@operator(method=False)
def nll_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus each label's log-probability, with the classes on axis 1, times its class's weight.

    The mean is over the weights of the samples that are not ignored, and is 0 if there are none.
    """
    check_reduction(reduction)
    return _nll(input, label, optional(weight, "weight"), int(ignore_index), reduction)


@fused
def _with_margins(
    x: Tensor, label: Tensor, stretch: float, turn: float, drop: float, scale: float
) -> Tensor:
    x = maps.widened(x)
    cosine = sorting.take_along(x, label, 1)
    if (stretch, turn) != (1, 0):
        ends = absolute(cosine) >= 1  # where rounding may lead, and the angle has no slope
        angle = elementary.acos(where(ends, 0, cosine))
        angle = where(ends, where(cosine > 0, 0, creation.constant(math.pi, x.dtype)), angle)
        cosine = elementary.cos(angle * stretch + turn)
    return where(indexing.positions(x._shape, 1) == label, cosine - drop, x) * scale


@operator(method=False)
def margin_cross_entropy(
    logits: Tensor,
    label: Tensor,
    margin1: float = 1.0,
    margin2: float = 0.5,
    margin3: float = 0.0,
    scale: float = 64.0,
    group: Any = None,
    return_softmax: bool = False,
    reduction: str | None = "mean",
) -> Any:
    """The cross entropy of `scale` times cosines, with margins as in SphereFace, ArcFace, CosFace.

    The label's cos(t) becomes cos(margin1 * t + margin2) - margin3. Unreduced losses are a column.
    """
    if not (group is None or group is False or hasattr(group, "nranks")):
        raise ValueError(f"group must be None, False or a process group, got {group!r}")
    if getattr(group, "nranks", 1) != 1:
        raise NotImplementedError("classes that are shared out among several processes")
    logits, label = as_floats(logits), classes_of(logits, label, "logits")
    scores = _with_margins(logits, label, *map(float, (margin1, margin2, margin3, scale)))
    reduction = "none" if reduction is None else reduction
    loss = maps.cast(cross_entropy(scores, label, reduction=reduction), logits.dtype)
    return (loss, maps.cast(softmax(scores), logits.dtype)) if return_softmax else loss


@formula
def _dice(x: Tensor, label: Tensor, epsilon: float) -> Tensor:
    axes = range(1, x.ndim)
    index = indexing.checked_index(label, x._shape[-1], False)
    overlap = reduce_sum(where(indexing.positions(x._shape, x.ndim - 1) == index, x, 0), axes)
    return 1 - 2 * overlap / (reduce_sum(x, axes) + math.prod(x._shape[1:-1]) + epsilon)


@operator(method=False)
def dice_loss(
    input: Tensor, label: Tensor, epsilon: float = 1e-5, name: str | None = None
) -> Tensor:
    """The mean over samples of 1 - 2 * overlap / (total + epsilon), against one-hot labels.

    The classes lie on the last axis, where `label` has size 1.
    """
    if input.ndim < 2:
        raise AssertedError(f"input must have shape [N, ..., C], got {input.shape}")
    check_shape(label, "label", (*input._shape[:-1], 1))
    return _dice("mean", input, integers(label, "label"), float(epsilon))


@formula
def _npair(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: float) -> Tensor:
    same = maps.cast(views.reshape(labels, (*labels._shape, 1)) == labels, anchor.dtype)
    scores = anchor @ views.matrix_transpose(positive)
    losses = -reduce_sum(same * _log_probabilities(scores, (1,)), (1,)) / reduce_sum(same, (1,))
    return losses + reduce_sum(anchor * anchor + positive * positive, (1,)) * (l2_reg / 4)


@operator(method=False)
def npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: float = 0.002) -> Tensor:
    """The cross entropy of each anchor's products with all positives, against those of its label.

    To that is added l2_reg / 4 times the mean squared length of the anchors and of the positives.
    """
    check_rank(anchor, "anchor", "samples", "features")
    if 0 in anchor._shape:
        raise ValueError(f"anchor must not be empty, got shape {anchor.shape}")
    count = anchor._shape[0]
    check_shape(labels, "labels", (count,), (count, 1))
    labels = shaped(labels, (count,))
    if labels.dtype.kind == "f":  # only compared, so they must not round or decide the dtype
        column = views.reshape(labels, (count, 1))
        labels = reduce_sum(maps.cast(column < labels, dtypes.int64), (0,))
    return _npair("mean", anchor, alike(anchor, positive, "positive"), labels, float(l2_reg))


export(globals())
