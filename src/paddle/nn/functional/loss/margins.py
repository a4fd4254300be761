"""Losses that are 0 once one score or distance leads another by a margin."""

from __future__ import annotations

from collections.abc import Callable

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, scans, sorting, views
from oarlock.primitives.arithmetic import minimum, relu, where
from oarlock.primitives.elementary import power, sqrt
from oarlock.primitives.guards import guard
from oarlock.primitives.reductions import reduce_sum
from paddle._operator import export, operator
from paddle.nn.functional._operands import as_floats, optional_vector
from paddle.nn.functional.distance import pairwise_distance
from paddle.nn.functional.loss._common import (
    alike,
    check_rank,
    check_shape,
    classes_of,
    formula,
    integers,
    shaped,
)


@formula
def _ranking(x: Tensor, other: Tensor, label: Tensor, margin: float) -> Tensor:
    return relu((other - x) * maps.cast(label, x.dtype) + margin)


@operator(method=False)
def margin_ranking_loss(
    input: Tensor,
    other: Tensor,
    label: Tensor,
    margin: float = 0.0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """max(0, margin - label * (input - other)): the label is 1 where `input` should lead, or -1."""
    return _ranking(reduction, input, as_floats(other), label, float(margin))


def _by_sign(label: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    return where(label == 1, positive, where(label == -1, negative, 0))


@formula
def _hinge(x: Tensor, label: Tensor, margin: float) -> Tensor:
    return _by_sign(label, x, relu(margin - x))


@operator(method=False)
def hinge_embedding_loss(
    input: Tensor,
    label: Tensor,
    margin: float = 1.0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`input` where the label is 1, max(0, margin - input) where it is -1, and 0 elsewhere."""
    return _hinge(reduction, input, maps.cast(label, maps.floating(input).dtype), float(margin))


@formula
def _cosine(x: Tensor, y: Tensor, label: Tensor, margin: float) -> Tensor:
    dot, xx, yy = (reduce_sum(a * b, (x.ndim - 1,)) for a, b in ((x, y), (x, x), (y, y)))
    cosine = dot / (sqrt(xx + 1e-11) * sqrt(yy + 1e-11))
    return _by_sign(label, 1 - cosine, relu(cosine - margin))


@operator(method=False)
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    label: Tensor,
    margin: float = 0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """For two rows, 1 - cosine where the label is 1 and max(0, cosine - margin) where it is -1."""
    if input1.ndim not in (1, 2) or input1.dtype.kind != "f":
        given = f"{input1.dtype.label}{input1.shape}"
        raise ValueError(f"input1 must be a vector or a matrix of floats, got {given}")
    check_rank(label, "label", "samples")
    other = alike(input1, input2, "input2")
    return _cosine(reduction, input1, other, maps.cast(label, input1.dtype), float(margin))


_distance = guard("a distance must not be negative")


@formula
def _triplet(near: Tensor, far: Tensor, margin: float) -> Tensor:
    near, far = (_distance(~(distance < 0), distance) for distance in (near, far))
    return relu(near - far + margin)


def _triplets(
    distance: Callable[[Tensor, Tensor], Tensor],
    operands: tuple[Tensor, Tensor, Tensor],
    margin: float,
    swap: bool,
    reduction: str,
) -> Tensor:
    if margin < 0:
        raise ValueError(f"margin must not be negative, got {margin}")
    anchor = as_floats(operands[0])
    positive, negative = (
        alike(anchor, x, name) for x, name in zip(operands[1:], ("positive", "negative"))
    )
    far = distance(anchor, negative)
    if swap:
        far = minimum(far, distance(positive, negative))
    return _triplet(reduction, distance(anchor, positive), far, float(margin))


@operator(method=False)
def triplet_margin_with_distance_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """max(0, d(input, positive) - d(input, negative) + margin), with `pairwise_distance` as d.

    With `swap`, the negative's distance is to the nearer of the other two.
    """
    distance = pairwise_distance if distance_function is None else distance_function
    return _triplets(distance, (input, positive, negative), margin, swap, reduction)


@operator(method=False)
def triplet_margin_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    epsilon: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`triplet_margin_with_distance_loss`, with the `p`-norm of the difference plus `epsilon`."""

    def distance(x: Tensor, y: Tensor) -> Tensor:
        return pairwise_distance(x, y, p, epsilon)

    return _triplets(distance, (input, positive, negative), margin, swap, reduction)


@formula
def _multi_margin(
    x: Tensor, label: Tensor, weight: Tensor | None, p: float, margin: float
) -> Tensor:
    excess = x - sorting.take_along(x, label, 1) + margin
    idle = (excess <= 0) | (indexing.positions(x._shape, 1) == label)
    terms = where(idle, 0, excess if p == 1 else power(where(idle, 1, excess), p))
    losses = reduce_sum(terms, (1,)) / x._shape[1]
    return losses if weight is None else losses * indexing.take(weight, views.flatten(label))


@operator(method=False)
def multi_margin_loss(
    input: Tensor,
    label: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """The sum of max(0, margin - input[label] + input[c]) ** p over the other classes c, over C."""
    label = classes_of(input, label)
    weight = optional_vector(weight, "weight", input._shape[1])
    return _multi_margin(reduction, input, label, weight, p, float(margin))


_class_or_end = guard("a label must be a class or -1")


@formula
def _multi_label_margin(x: Tensor, label: Tensor) -> Tensor:
    samples, classes = x._shape
    label = _class_or_end((label >= -1) & (label < classes), label)
    listed = scans.cumsum(maps.cast(label < 0, dtypes.int64), axis=1) == 0
    places = sorting.flat_along(x._shape, label, 1, x._shape)
    nothing = creation.full((samples * classes,), 0, x.dtype)
    counts = indexing.index_add(nothing, places, maps.cast(listed, x.dtype))
    rows, columns = (samples, classes, 1), (samples, 1, classes)
    excess = 1 - views.reshape(x, rows) + views.reshape(x, columns)
    terms = where(views.reshape(counts, columns) == 0, relu(excess), 0)
    repeats = views.reshape(counts, rows)
    return reduce_sum(where(repeats == 0, 0, repeats * terms), (1, 2)) / classes


@operator(method=False)
def multi_label_margin_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The sum of max(0, 1 - input[a] + input[b]) over listed classes a and others b, over C.

    A row of `label` lists a sample's classes, and ends at its first -1.
    """
    check_rank(input, "input", "samples", "classes")
    check_shape(label, "label", input._shape)
    return _multi_label_margin(reduction, input, shaped(integers(label, "label"), input._shape))


export(globals())
