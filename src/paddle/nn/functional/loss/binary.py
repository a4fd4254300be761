"""Losses for questions with two answers."""

from __future__ import annotations

import numpy as np

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.arithmetic import maximum, where
from oarlock.primitives.creation import constant
from oarlock.primitives.elementary import exp, log, sigmoid
from oarlock.primitives.guards import guard
from oarlock.primitives.reductions import reduce_sum
from paddle._operator import export, operator
from paddle.nn.functional.loss._common import alike, formula, logistic, optional

_LOWEST_LOG, _LOWEST_DIVISOR = -100, 1e-12
_UNLABELLED = -100

# A saturated prediction has a finite loss, and still a gradient.
_floored_log = maps.Unary(
    "floored_log",
    lambda x: np.maximum(np.log(x), _LOWEST_LOG),
    lambda g, x: g / maximum(x, _LOWEST_DIVISOR),
    kinds="f",
    scalar=lambda x: x.call("log").call("max", _LOWEST_LOG),
)
_floored_log1p = maps.Unary(
    "floored_log1p",
    lambda x: np.maximum(np.log1p(x), _LOWEST_LOG),
    lambda g, x: g / maximum(1 + x, _LOWEST_DIVISOR),
    kinds="f",
    scalar=lambda x: x.call("log1p").call("max", _LOWEST_LOG),
)
_probability = guard("input must lie between 0 and 1")


def _weighted(losses: Tensor, weight: Tensor | None) -> Tensor:
    return losses if weight is None else losses * weight


@formula
def _of_probabilities(x: Tensor, label: Tensor, weight: Tensor | None) -> Tensor:
    x = _probability((x >= 0) & (x <= 1), x)
    return _weighted((label - 1) * _floored_log1p(-x) - label * _floored_log(x), weight)


@operator(method=False)
def binary_cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """-label * log(input) - (1 - label) * log(1 - input), with logarithms of at least -100."""
    return _of_probabilities(reduction, input, alike(input, label), optional(weight, "weight"))


@formula
def _of_logits(x: Tensor, label: Tensor, weight: Tensor | None, gain: Tensor | None) -> Tensor:
    losses = logistic(x, _weighted(label, gain), 1 - label)
    return _weighted(where(label == _UNLABELLED, 0, losses), weight)


@operator(method=False)
def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """`binary_cross_entropy` of sigmoid(logit), accurate for any logit.

    `pos_weight` multiplies the term of the positive answer. A label of -100 has no loss.
    """
    weights = optional(weight, "weight"), optional(pos_weight, "pos_weight")
    return _of_logits(reduction, logit, alike(logit, label), *weights)


@formula
def _log_loss(x: Tensor, label: Tensor, epsilon: float) -> Tensor:
    return (label - 1) * log(1 - x + epsilon) - label * log(x + epsilon)


@operator(method=False)
def log_loss(
    input: Tensor, label: Tensor, epsilon: float = 1e-4, name: str | None = None
) -> Tensor:
    """The unreduced binary cross entropy, with `epsilon` added inside both logarithms."""
    return _log_loss("none", input, alike(input, label), float(epsilon))


def _softplus(x: Tensor) -> Tensor:
    return logistic(x, constant(0, x.dtype), constant(1, x.dtype))


@formula
def _focal(x: Tensor, label: Tensor, count: Tensor | None, alpha: float, gamma: float) -> Tensor:
    losses = logistic(x, label, 1 - label) * (alpha * label + (1 - alpha) * (1 - label))
    miss = label * sigmoid(-x) + (1 - label) * sigmoid(x)
    if gamma == 2:
        losses = losses * (miss * miss)
    elif gamma:  # the slope of a small power overflows before `miss` is 0
        tiny = miss < np.finfo(x.dtype.numpy).tiny
        losses = losses * where(tiny, 0, exp(gamma * log(where(tiny, 1, miss))))
    return losses if count is None else losses / count


@operator(method=False)
def sigmoid_focal_loss(
    logit: Tensor,
    label: Tensor,
    normalizer: Tensor | None = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
    name: str | None = None,
) -> Tensor:
    """The cross entropy of logits, times the chance of the wrong answer to the power `gamma`.

    Positive labels weigh `alpha` and negative ones 1 - alpha. `normalizer` divides the losses.
    """
    count = optional(normalizer, "normalizer")
    if count is not None and count.ndim > 1:
        raise ValueError(f"normalizer must have at most one axis, got shape {count.shape}")
    return _focal(reduction, logit, alike(logit, label), count, float(alpha), float(gamma))


@formula
def _soft_margin(x: Tensor, label: Tensor) -> Tensor:
    return _softplus(-label * x)


@operator(method=False)
def soft_margin_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """log(1 + exp(-label * input)), for labels of 1 and -1, in the dtype of `input`."""
    label = maps.cast(alike(input, label), maps.floating(input).dtype)
    return _soft_margin(reduction, input, label)


@formula
def _multi_label(x: Tensor, label: Tensor, weight: Tensor | None) -> Tensor:
    losses = _weighted(logistic(x, label, 1 - label), weight)
    return reduce_sum(losses, (losses.ndim - 1,)) / losses._shape[-1] if losses.ndim else losses


@operator(method=False)
def multi_label_soft_margin_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """The binary cross entropy of logits, averaged over the classes on the last axis."""
    return _multi_label(reduction, input, alike(input, label), optional(weight, "weight"))


export(globals())
