"""Losses between numbers, element by element."""

from __future__ import annotations

import math

from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.elementary import exp, log
from oarlock.primitives.guards import guard
from paddle._operator import export, operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.loss._common import (
    REDUCTIONS,
    alike,
    check_reduction,
    check_shape,
    formula,
    times,
)


def _pair(x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """Two operands that could be subtracted."""
    if x.dtype.kind == label.dtype.kind == "f":
        return x, label
    x, label = maps.promote(x, label)
    return as_floats(x), as_floats(label)


@formula
def _squares(x: Tensor, label: Tensor) -> Tensor:
    error = x - label
    return error * error


@operator(method=False)
def mse_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The squared differences, or their mean or sum."""
    return _squares(reduction, *_pair(input, label))


@operator(method=False)
def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    """The squared differences."""
    if input.dtype.kind in "iu" and label.dtype.kind in "iu":
        return (input - label) ** 2
    return _squares("none", *_pair(input, label))


@formula
def _distances(x: Tensor, label: Tensor) -> Tensor:
    return absolute(x - label)


@operator(method=False)
def l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The absolute differences, or their mean or sum."""
    return _distances(reduction, *_pair(input, label))


@formula
def _huber(x: Tensor, label: Tensor, delta: float, is_huber: bool) -> Tensor:
    error = x - label
    far = absolute(error) > delta
    near = where(far, 0, error)
    square, line = near * near * 0.5, absolute(error) - 0.5 * delta
    if is_huber:
        return where(far, line * delta, square)
    return where(far, line, square / (delta or 1))


@operator(method=False)
def smooth_l1_loss(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    is_huber: bool = True,
    name: str | None = None,
) -> Tensor:
    """Huber's loss: half the squared error up to `delta`, and beyond it a line of slope `delta`.

    Without `is_huber` that is divided by `delta`, so that the slope is 1.
    """
    if not delta >= 0:
        raise ValueError(f"delta must not be negative, got {delta}")
    x, label = _pair(input, label)
    return _huber(reduction, x, alike(x, label), float(delta), bool(is_huber))


@formula
def _divergences(x: Tensor, label: Tensor, log_target: bool) -> Tensor:
    absent = label == -math.inf if log_target else label <= 0
    x, label = where(absent, 0, x), where(absent, 0 if log_target else 1, label)
    return exp(label) * (label - x) if log_target else label * (log(label) - x)


@operator(method=False)
def kl_div(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    log_target: bool = False,
    name: str | None = None,
) -> Tensor:
    """label * (log(label) - input), for log-probabilities `input`; 0 where `label` is not positive.

    The divergence of a batch is "batchmean", the sum over the batch size; "mean" is over elements.
    """
    check_reduction(reduction, (*REDUCTIONS, "batchmean"))
    label = alike(input, label)
    if reduction != "batchmean":
        return _divergences(reduction, input, label, bool(log_target))
    total = _divergences("sum", maps.widened(input), label, bool(log_target))
    mean = total / math.prod(input._shape[:1])
    return maps.cast(mean, input.dtype) if input.dtype is label.dtype else mean


@formula
def _poisson(x: Tensor, label: Tensor, log_input: bool, full: bool, epsilon: float) -> Tensor:
    losses = exp(x) - times(label, x) if log_input else x - times(label, log(x + epsilon))
    if not full:
        return losses
    count = where(label > 1, label, 1)
    stirling = count * log(count) - count + 0.5 * log(count * (2 * math.pi))
    return losses + where(label > 1, stirling, 0)


@operator(method=False)
def poisson_nll_loss(
    input: Tensor,
    label: Tensor,
    log_input: bool = True,
    full: bool = False,
    epsilon: float = 1e-8,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """rate - label * log(rate), where `input` is log(rate), or the rate itself.

    `full` adds Stirling's approximation of log(label!).
    """
    if not epsilon > 0:
        raise ValueError(f"epsilon must be positive, got {epsilon}")
    x, label = _pair(input, label)
    return _poisson(reduction, x, alike(x, label), bool(log_input), bool(full), float(epsilon))


_variance = guard("variance must not be negative")


@formula
def _gaussian(x: Tensor, label: Tensor, variance: Tensor, full: bool, epsilon: float) -> Tensor:
    variance = _variance(~(variance < 0), variance)
    variance = where(
        variance < epsilon, variance - views.stop_gradient(variance) + epsilon, variance
    )
    error = x - label
    return 0.5 * (log(variance) + error * (error / variance) + full * math.log(2 * math.pi))


@operator(method=False)
def gaussian_nll_loss(
    input: Tensor,
    label: Tensor,
    variance: Tensor,
    full: bool = False,
    epsilon: float = 1e-6,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus the normal log-density of `label`, with its constant only if `full`.

    `variance` may lack the last axis, or have size 1 there. One below `epsilon` counts as
    `epsilon`, and gets the gradient that `epsilon` would.
    """
    shape = input._shape
    check_shape(variance, "variance", shape, shape[:-1], (*shape[:-1], 1))
    if variance.ndim < input.ndim:
        variance = views.reshape(variance, (*variance._shape, 1))
    operands = (*_pair(input, label), as_floats(variance))
    return _gaussian(reduction, *operands, bool(full), float(epsilon))


export(globals())
