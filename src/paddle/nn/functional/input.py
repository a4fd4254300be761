"""Class labels: as vectors, smoothed and sampled."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, random, reductions, views
from paddle._arguments import IntLike, as_size
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.embedding import embedding as embedding
from paddle.nn.functional.embedding import embedding_renorm_ as embedding_renorm_
from paddle.tensor.random._parameters import parameter


class _GroupError(NotImplementedError, ValueError):
    """Paddle raises ValueError for what is no group."""


@operator(method=False)
def one_hot(x: Tensor, num_classes: IntLike = -1, name: str | None = None) -> Tensor:
    """A new last axis in float32, with 1 at each index. By default it just fits the largest."""
    count = as_size(num_classes)
    if count == -1:
        count = as_size(reductions.reduce_max(x, range(x.ndim))) + 1
    index = indexing.checked_index(x, count, from_end=False)
    return maps.cast(views.reshape(index, (*x._shape, 1)) == creation.iota(count), dtypes.float32)


@fused
def _label_smooth(label: Tensor, prior: Tensor, epsilon: float) -> Tensor:
    wide = maps.widened(label)
    return maps.cast(wide * (1 - epsilon) + maps.cast(prior, wide.dtype) * epsilon, label.dtype)


@operator(method=False, static_kinds="f")
def label_smooth(
    label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1, name: str | None = None
) -> Tensor:
    """(1 - epsilon) * label + epsilon * prior_dist. By default, that is even over the last axis."""
    if not 0 <= epsilon <= 1:
        raise ValueError(f"epsilon must lie between 0 and 1, got {epsilon}")
    label = as_floats(label)
    if prior_dist is None:
        classes = label._shape[-1] if label.ndim else 1
        prior_dist = 1 / creation.full((), classes, dtypes.computed_in(label.dtype))
    elif not isinstance(prior_dist, Tensor):
        raise ArgumentError(f"prior_dist must be a Tensor or None, got {type(prior_dist).__name__}")
    elif prior_dist.ndim > label.ndim:
        prior_dist = views.flatten(prior_dist)
    return _label_smooth(
        label, parameter(prior_dist, label._shape, prior_dist.dtype), float(epsilon)
    )


def _without_repeats(source: np.random.RandomState, size: int, count: int) -> np.ndarray:
    """`count` numbers below `size` in a random order, in a time that follows `count`."""
    if 4 * count > size:
        return source.permutation(size)[:count]
    found = np.empty(0, np.int64)
    while (missing := count - len(found)) > 0:
        found = np.append(found, source.randint(size, size=missing + missing // 4, dtype=np.int64))
        found = found[np.sort(np.unique(found, return_index=True)[1])]
    return found[:count]


def _centres_kernel(label: np.ndarray, seed: np.ndarray, classes: int, least: int) -> Any:
    present, places = np.unique(label, return_inverse=True)
    count = max(least - len(present), 0)
    ranks = _without_repeats(random.numpy_source(seed), classes - len(present), count)
    others = ranks + (present - np.arange(len(present))).searchsorted(ranks, "right")
    return places, np.append(present, others)


_centres = Primitive(
    "class_centres",
    _centres_kernel,
    lambda label, seed, classes, least: [(label.shape, label.dtype), ((None,), label.dtype)],
)


@operator(method=False)
def class_center_sample(
    label: Tensor, num_classes: int, num_samples: int, group: Any = None
) -> tuple[Tensor, Tensor]:
    """Choose the classes that occur in `label`, in order, then random others up to `num_samples`.

    Returns each label's position among the chosen classes, and those classes.
    """
    if group is not None and group is not False:
        raise _GroupError(f"classes that are spread over a group of processes: {group!r}")
    if label.ndim != 1 or label._shape == (0,):
        raise ValueError(f"label must be a vector with elements, got shape {list(label._shape)}")
    if not 0 < num_samples <= num_classes:
        raise ValueError(f"num_samples must be from 1 to {num_classes}, got {num_samples}")
    index = indexing.checked_index(label, num_classes, from_end=False)
    places, chosen = _centres(index, random.bits((4,)), classes=num_classes, least=num_samples)
    return maps.cast(places, label.dtype), maps.cast(chosen, label.dtype)


__all__ = ["class_center_sample", "label_smooth", "one_hot"]
