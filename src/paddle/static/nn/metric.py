"""Metrics as steps of a Program. What they add up over its runs is kept in variables."""

from __future__ import annotations

from typing import Any

import paddle
from oarlock.core import sizes
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import effects, writes
from paddle import metric
from paddle.static.nn.common import check_input
from paddle.static.parameters import create_global_var


def accuracy(
    input: Tensor,
    label: Tensor,
    k: int = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
) -> Tensor:
    """`paddle.metric.accuracy`."""
    check_input("accuracy", input, 2, 2)
    return metric.accuracy(input, label, k, correct, total)


def _added(term: Tensor) -> Tensor:
    """A new variable, to which each run adds `term`."""
    total = create_global_var(term._shape, 0, term.dtype, persistable=True)
    writes.write(total, total + term)
    return total


def _over_window(counts: Tensor, steps: int, runs: Tensor) -> tuple[Tensor, Tensor]:
    """A variable of the last `steps` counts, their sum and the number of runs; and that sum."""
    width = counts._shape[1]
    kept = create_global_var([(steps + 1) * width + 1], 0, "int64", persistable=True)
    is_next = paddle.arange(steps).unsqueeze(1) == kept[-1] % steps
    ring = paddle.where(is_next & (runs > 0), counts, kept[: steps * width].reshape([steps, width]))
    total = ring.sum(0)
    writes.write(kept, paddle.concat([ring.flatten(), total, kept[-1:] + runs]))
    return kept, total


def _area(positives: Tensor, negatives: Tensor) -> Tensor:
    """The share of the pairs whose positive lies in a higher bucket; a tie counts half."""
    positives, negatives = (x.flatten().astype("float64") for x in (positives, negatives))
    pairs = positives.sum() * negatives.sum()
    return (positives * (negatives.cumsum() - negatives / 2)).sum() / pairs.clip(min=1)


def auc(
    input: Tensor,
    label: Tensor,
    curve: str = "ROC",
    num_thresholds: int = 4095,
    topk: int = 1,
    slide_steps: int = 1,
    ins_tag_weight: Tensor | None = None,
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The area under the ROC curve over all runs, that over the last `slide_steps`, and counters.

    The last column of `input` is the probability of the label 1. `slide_steps=0` stands for all.
    A run whose `ins_tag_weight` starts with 0 is not counted.
    """
    check_input("auc", input, 2, 2)
    if not isinstance(label, Tensor) or label.dtype.kind not in "iu":
        raise TypeError(f"auc: label must be a Tensor of integers, got {label!r}")
    if curve != "ROC" or topk != 1:
        raise NotImplementedError(f"auc: only curve='ROC' and topk=1, got {curve!r} and {topk}")
    if num_thresholds < 1 or slide_steps < 0:
        raise ValueError(f"auc: cannot use {num_thresholds} thresholds and {slide_steps} steps")
    with using(state.graph, grad=False):
        chance, label = input[:, -1], label.flatten()
        effects.require((chance >= 0) & (chance <= 1), "auc: input must hold probabilities")
        buckets = (chance * num_thresholds).astype("int64").clip(0, num_thresholds)
        runs = paddle.ones([], "int64")
        if ins_tag_weight is not None:
            runs = (ins_tag_weight.flatten()[0] != 0).astype("int64")
        zeros = paddle.zeros([num_thresholds + 1], "int64")
        counts = [
            zeros.index_add(buckets, 0, chosen.astype("int64") * runs).unsqueeze(0)
            for chosen in (label > 0, label == 0)
        ]
        recent = [
            _over_window(x, slide_steps, runs) if slide_steps else [_added(x)] * 2 for x in counts
        ]
        totals = [_added(x) for x in counts]
        return (
            _area(*totals),
            _area(recent[0][1], recent[1][1]),
            [recent[0][0], recent[1][0], *totals],
        )


def ctr_metric_bundle(
    input: Tensor, label: Tensor, ins_tag_weight: Tensor | None = None
) -> tuple[Any, ...]:
    """Six sums over all runs: of the squared and the absolute errors, the predictions, their
    sigmoids, the labels, and the number of rows.

    The fourth and the last are weighted by the first element of `ins_tag_weight`.
    """
    check_input("ctr_metric_bundle", input, 1)
    if sizes.shapes_differ(input._shape, label._shape):
        shapes = f"{input.shape} and {label.shape}"
        raise AssertionError(f"ctr_metric_bundle: input and label have the shapes {shapes}")
    with using(state.graph, grad=False):
        input, label = input.astype("float32"), label.astype("float32")
        weight = paddle.ones([1, 1], "float32")
        if ins_tag_weight is not None:
            weight = weight * ins_tag_weight.flatten()[0].astype("float32")
        error = input - label
        terms = error * error, error.abs(), input, input.sigmoid(), label, paddle.ones_like(label)
        sums = [term.sum().reshape([1]) for term in terms]
        return tuple(_added(x * weight if at in (3, 5) else x) for at, x in enumerate(sums))
