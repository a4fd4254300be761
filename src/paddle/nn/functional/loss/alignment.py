"""Losses that sum over every alignment of a label sequence with a longer input.

The lattices are small next to the scores, and are summed in float64.
"""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, sorting, views
from oarlock.primitives.arithmetic import maximum, where
from oarlock.primitives.creation import constant, full, iota
from oarlock.primitives.elementary import exp, log, logaddexp
from oarlock.primitives.guards import guard, scale_gradient
from oarlock.primitives.lattices import path_sums
from oarlock.primitives.reductions import reduce_max, reduce_sum
from oarlock.primitives.views import reshape
from paddle._operator import export, operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.loss._common import (
    check_rank,
    check_reduction,
    check_shape,
    integers,
    per_sample,
    reduced,
)

_NEVER = -math.inf
_input_length = guard("input_lengths must not be negative or exceed the number of steps")
_label_length = guard("label_lengths must not be negative or exceed the width of the labels")
_class = guard("a label must be one of the classes")


def _operands(
    x: Tensor, batch: Any, labels: Tensor, input_lengths: Tensor, label_lengths: Tensor, blank: int
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    if blank < 0 or (sizes.is_known(x._shape[-1]) and blank >= x._shape[-1]):
        raise ValueError(f"blank must be one of the {x._shape[-1]} classes, got {blank}")
    check_rank(labels, "labels", "batch", "length")
    check_shape(labels, "labels", (batch, labels._shape[1]))
    return (
        as_floats(x),
        reshape(integers(labels, "labels"), (batch, labels._shape[1])),
        per_sample(input_lengths, "input_lengths", batch),
        per_sample(label_lengths, "label_lengths", batch),
    )


def _checked(
    labels: Tensor, steps: Tensor, counts: Tensor, most_steps: Any, classes: Any, blank: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The labels, with blanks for their padding and in one more column, and the two lengths."""
    batch, width = labels._shape
    steps = _input_length((steps >= 0) & (steps <= most_steps), steps)
    counts = _label_length((counts >= 0) & (counts <= width), counts)
    labels = where(iota(width) < reshape(counts, (batch, 1)), labels, blank)
    labels = views.concat([labels, full((batch, 1), blank, dtypes.int64)], 1)
    return _class((labels >= 0) & (labels < classes), labels), steps, counts


def _at(x: Tensor, *indices: Tensor) -> Tensor:
    """The elements that one index for each axis names, in float64."""
    places = indexing.flat_index(indices, x._shape)
    return maps.cast(indexing.take(views.flatten(x), places), dtypes.float64)


def _emissions(x: Tensor, classes: Tensor, running: Tensor) -> Tensor:
    """The log-softmax of `x` at `classes`; 0 in steps that are not running, whatever they hold."""
    wide = where(running, maps.widened(x), 0)
    top = views.stop_gradient(reduce_max(wide, (2,), True))
    total = reduce_sum(exp(wide - top), (2,), True)
    chosen = where(running, sorting.take_along(x, classes, 2, True), 0)
    chosen, top, total = (maps.cast(part, dtypes.float64) for part in (chosen, top, total))
    return chosen - top - log(total)


@fused
def _ctc(
    x: Tensor,
    labels: Tensor,
    steps: Tensor,
    counts: Tensor,
    batch_first: bool,
    blank: int,
    reduction: str,
    norm_by_times: bool,
    zero_infinity: bool,
) -> Tensor:
    """State 2 i is the blank before label i, and state 2 i + 1 is that label."""
    axes = (1, 0, 2) if batch_first else (0, 1, 2)
    length, batch, classes = (x._shape[axis] for axis in axes)
    labels, steps, counts = _checked(labels, steps, counts, length, classes, blank)
    state = iota(2 * labels._shape[1] - 1)
    emitted = where(state % 2 == 1, indexing.take(labels, state // 2, 1), blank)
    repeated = (emitted == indexing.take(labels, state // 2 - 1, 1)) & (state > 1)
    may_skip = (emitted != blank) & ~repeated
    running = reshape(iota(length), (length, 1, 1)) < reshape(steps, (batch, 1))
    wanted = views.transpose(reshape(emitted, (1, *emitted._shape)), axes)
    logs = views.transpose(_emissions(x, wanted, views.transpose(running, axes)), axes)
    allowed = ((reshape(iota(3), (3, 1, 1)) < 2) | may_skip) & (
        state <= 2 * reshape(counts, (batch, 1))
    )
    sums = path_sums(where(allowed, reshape(logs, (length, 1, *emitted._shape)), _NEVER))
    ends = [_at(sums, steps, iota(batch), 2 * counts - back) for back in (0, 1)]
    total = logaddexp(ends[0], where(counts > 0, ends[1], _NEVER))
    repeats = reduce_sum(maps.cast(repeated & (emitted != blank), dtypes.int64), (1,))
    skipped = counts + repeats > steps
    losses = where(skipped | (total == _NEVER) if zero_infinity else skipped, 0, -total)
    if norm_by_times:
        losses = scale_gradient(losses, 1 / maps.cast(maximum(steps, 1), losses.dtype))
    if reduction == "mean":
        losses = losses / maps.cast(maximum(counts, 1), losses.dtype)
    return maps.cast(reduced(losses, reduction), x.dtype)


@operator(method=False)
def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    norm_by_times: bool = False,
    zero_infinity: bool = False,
) -> Tensor:
    """The connectionist temporal classification loss of logits of shape [steps, batch, classes].

    The softmax is taken here. "mean" first divides each loss by the length of its label, or by 1.
    `norm_by_times` divides only the gradients, by the input's length. As in Paddle, a sample whose
    label needs more steps than it has counts 0; `zero_infinity` does that for any infinite loss.
    """
    check_reduction(reduction)
    check_rank(log_probs, "log_probs", "steps", "batch", "classes")
    x, labels, steps, counts = _operands(
        log_probs, log_probs._shape[1], labels, input_lengths, label_lengths, blank
    )
    batch_first = views.needs_copy(x, (math.prod(x._shape),))  # a transposed model's output
    if batch_first:
        x = views.transpose(x, (1, 0, 2))
    flags = bool(norm_by_times), bool(zero_infinity)
    return _ctc(x, labels, steps, counts, batch_first, int(blank), reduction, *flags)


_transducer_length = guard("input_lengths must be positive")


@fused
def _transducer(
    x: Tensor,
    labels: Tensor,
    steps: Tensor,
    counts: Tensor,
    blank: int,
    fastemit: float,
    reduction: str,
) -> Tensor:
    """The state is the number of labels emitted: a blank keeps it, and a label adds 1."""
    batch, length, states, classes = x._shape
    labels, steps, counts = _checked(labels, steps, counts, length, classes, blank)
    steps = _transducer_length(steps > 0, steps)
    move, sample = reshape(iota(2), (2, 1, 1)), reshape(iota(batch), (batch, 1))
    origin = iota(states) - move
    time = reshape(iota(length + states - 1), (length + states - 1, 1, 1, 1)) - origin
    allowed = (origin >= 0) & (iota(states) <= reshape(counts, (batch, 1)))
    allowed = allowed & (time >= 0) & (time < reshape(steps, (batch, 1)))
    labels = indexing.take(reshape(labels, (batch, states)), iota(states) - 1, 1)
    logs = _at(x, sample, where(allowed, time, 0), origin, where(move == 0, blank, labels))
    if fastemit:
        logs = scale_gradient(logs, where(move == 0, constant(1, logs.dtype), 1 + fastemit))
    sums = path_sums(where(allowed, logs, _NEVER))
    return maps.cast(reduced(-_at(sums, steps + counts, iota(batch), counts), reduction), x.dtype)


@operator(method=False)
def rnnt_loss(
    input: Tensor,
    label: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    fastemit_lambda: float = 0.001,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """The transducer loss of log-probabilities of shape [batch, steps, labels + 1, classes].

    No softmax is taken. FastEmit leaves the loss as it is, and multiplies the gradients of
    emitting a label by 1 + fastemit_lambda.
    """
    check_reduction(reduction)
    check_rank(input, "input", "batch", "steps", "labels + 1", "classes")
    check_shape(label, "label", (input._shape[0], input._shape[2] - 1))
    operands = _operands(input, input._shape[0], label, input_lengths, label_lengths, blank)
    return _transducer(*operands, int(blank), float(fastemit_lambda), reduction)


export(globals())
