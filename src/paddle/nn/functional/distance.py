"""Lengths of vectors, and how far apart they are."""

from __future__ import annotations

from oarlock.core import sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, reductions, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.reductions import Axes
from paddle._arguments import as_axes
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.tensor.linalg._norm import as_order, p_norm
from paddle.tensor.linalg.distances import pdist

__all__ = ["cosine_similarity", "normalize", "pairwise_distance", "pdist"]


def at_least(x: Tensor, floor: float) -> Tensor:
    return where(x < floor, floor, x)


@fused
def _normalize(x: Tensor, p: float, axes: Axes, epsilon: float) -> Tensor:
    wide = maps.widened(x)
    return maps.cast(wide / at_least(p_norm(wide, p, axes), epsilon), x.dtype)


@operator(method=False, aliases={"eps": "epsilon"})
def normalize(
    x: Tensor,
    p: float = 2,
    axis: int = 1,
    epsilon: float = 1e-12,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """`x` divided by its p-norm along `axis`, or by `epsilon` if that is larger."""
    return _normalize(maps.floating(x), as_order(p), as_axes([axis], x.ndim), float(epsilon))


@fused
def _cosine_similarity(x1: Tensor, x2: Tensor, axes: Axes, eps: float) -> Tensor:
    shape = sizes.broadcast(x1._shape, x2._shape)
    a, b = (views.broadcast_to(maps.widened(x), shape) for x in (x1, x2))
    lengths = at_least(p_norm(a, 2, axes) * p_norm(b, 2, axes), eps)
    cosines = reductions.reduce_sum(a * b, axes, True) / lengths
    return maps.cast(views.reshape(cosines, reductions.reduced_shape(shape, axes, False)), x1.dtype)


@operator(method=False)
def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    """The dot product along `axis`, over the product of the lengths or over `eps` if larger."""
    x1, x2 = maps.promote(as_floats(x1), as_floats(x2))
    return _cosine_similarity(x1, x2, as_axes([axis], max(x1.ndim, x2.ndim)), float(eps))


@fused
def _pairwise_distance(x: Tensor, y: Tensor, p: float, epsilon: float, keepdim: bool) -> Tensor:
    gap = maps.widened(x) - maps.widened(y) + epsilon
    axes = as_axes([-1], gap.ndim)
    shape = reductions.reduced_shape(gap._shape, axes, keepdim)
    return maps.cast(views.reshape(p_norm(gap, p, axes), shape), x.dtype)


@operator(method=False, aliases={"x1": "x", "x2": "y", "eps": "epsilon"})
def pairwise_distance(
    x: Tensor,
    y: Tensor,
    p: float = 2.0,
    epsilon: float = 1e-6,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The p-norm of x - y + epsilon along the last axis."""
    x, y = maps.promote(as_floats(x), as_floats(y))
    return _pairwise_distance(x, y, as_order(p), float(epsilon), bool(keepdim))
