"""Losses that visit only a part of a large set of classes."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, scans, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.reductions import reduce_sum
from paddle._operator import export, operator
from paddle.nn.functional.common import linear
from paddle.nn.functional.loss._common import (
    check_rank,
    check_shape,
    formula,
    integers,
    logistic,
    optional,
    per_sample,
    reduced,
)
from paddle.nn.functional.loss.classes import cross_entropy


def _heap_paths(label: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    """The nodes above each leaf of a complete binary tree, then -1; and the turn taken at each."""
    leaf = indexing.checked_index(label, classes, False) + classes
    levels = creation.iota((classes - 1).bit_length())
    ancestors = arithmetic.right_shift(views.reshape(leaf, (*leaf._shape, 1)), levels)
    return ancestors // 2 - 1, ancestors % 2


@formula
def _along_paths(
    x: Tensor, weight: Tensor, bias: Tensor | None, nodes: Tensor, turns: Tensor
) -> Tensor:
    on_path = scans.cumsum(maps.cast(nodes < 0, dtypes.int64), axis=1) == 0
    nodes = indexing.checked_index(where(on_path, nodes, 0), weight._shape[0], False)
    rows = views.reshape(x, (x._shape[0], 1, x._shape[1]))
    logits = reduce_sum(indexing.take(weight, nodes) * rows, (2,))
    if bias is not None:
        logits = logits + indexing.take(views.flatten(bias), nodes)
    right = maps.cast(turns != 0, x.dtype)
    return reduce_sum(logistic(where(on_path, logits, 0), right, 1 - right), (1,), True)


@operator(method=False)
def hsigmoid_loss(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    weight: Tensor,
    bias: Tensor | None = None,
    path_table: Tensor | None = None,
    path_code: Tensor | None = None,
    is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The binary cross entropies of the turns on the way to each label in a tree, as a column.

    A node has a row of `weight`. The tree is a complete one, unless `path_table` lists the nodes,
    up to a negative one, and `path_code` the turns. As in Paddle, a path that is shorter than the
    longest adds the constant log(2) for each node that it lacks.
    """
    check_rank(input, "input", "samples", "features")
    check_rank(weight, "weight", "nodes", "features")
    (samples, features), count = input._shape, weight._shape[0]
    check_shape(weight, "weight", (count, features))
    if num_classes < 2:
        raise ValueError(f"num_classes must be at least 2, got {num_classes}")
    if (bias := optional(bias, "bias")) is not None:
        check_shape(bias, "bias", (count,), (count, 1))
    label = per_sample(label, "label", samples)
    if path_table is None and path_code is None:
        nodes, turns = _heap_paths(label, int(num_classes))
    elif isinstance(path_table, Tensor) and isinstance(path_code, Tensor):
        check_shape(path_table, "path_table", (samples, *(path_table._shape[-1:] or (1,))))
        check_shape(path_code, "path_code", path_table._shape)
        nodes, turns = integers(path_table, "path_table"), integers(path_code, "path_code")
    else:
        raise ValueError("path_table and path_code must both be Tensors, or both be None")
    return _along_paths("none", input, optional(weight, "weight"), bias, nodes, turns)


@operator(method=False)
def adaptive_log_softmax_with_loss(
    input: Tensor,
    label: Tensor,
    head_weight: Tensor,
    tail_weights: Sequence[Sequence[Tensor]],
    cutoffs: Sequence[int],
    head_bias: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Each label's log-probability under an adaptive softmax, and minus their mean.

    The head scores the classes below the first cutoff, and then each cluster between two cutoffs.
    A cluster's pair of matrices scores its classes, for its own samples only. The last cutoff is
    the number of classes, and may be left out.
    """
    if label.ndim > 1 or input.ndim != label.ndim + 1:
        raise ValueError(
            f"input and label must have shapes [N, D] and [N], or [D] and [], got {input.shape} "
            f"and {label.shape}"
        )
    check_shape(label, "label", input._shape[:-1])
    if 0 < len(cutoffs) == len(tail_weights):
        cutoffs = [*cutoffs, cutoffs[-1] + tail_weights[-1][1]._shape[-1]]
    if len(tail_weights) != len(cutoffs) - 1:
        raise ValueError(f"got {len(tail_weights)} pairs of tail_weights for cutoffs {cutoffs}")
    check_shape(head_weight, "head_weight", (input._shape[-1], cutoffs[0] + len(tail_weights)))
    x = input if label.ndim else views.reshape(input, (1, *input._shape))
    classes = views.reshape(maps.cast(label, dtypes.int64), x._shape[:1])
    entry = classes = indexing.checked_index(classes, cutoffs[-1], False)
    losses = creation.full(classes._shape, 0, x.dtype)
    for cluster, (low, high) in enumerate(itertools.pairwise(cutoffs)):
        inside, (projection, output) = (classes >= low) & (classes < high), tail_weights[cluster]
        check_shape(output, f"tail_weights[{cluster}][1]", (projection._shape[-1], high - low))
        entry = where(inside, cutoffs[0] + cluster, entry)
        rows = views.flatten(indexing.nonzero(inside))
        scores = linear(linear(indexing.take(x, rows), projection), output)
        tail = cross_entropy(scores, indexing.take(classes, rows) - low, reduction="none")
        losses = indexing.index_add(losses, rows, maps.cast(tail, x.dtype))
    losses = losses + cross_entropy(linear(x, head_weight, head_bias), entry, reduction="none")
    mean = maps.cast(reduced(maps.widened(losses), "mean"), losses.dtype)
    return views.reshape(-losses, label._shape), mean


export(globals())
