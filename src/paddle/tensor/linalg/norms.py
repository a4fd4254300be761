"""Norms of vectors and matrices. The norm of no elements is 0, and so is the gradient at zero."""

from __future__ import annotations

import math
from collections.abc import Sequence

from oarlock.core import dtypes, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    maps,
    reductions,
    views,
)
from oarlock.primitives.linalg import singular
from oarlock.primitives.reductions import Axes
from paddle._arguments import AxesLike, DTypeLike, as_axes, as_axis, as_dtype, as_ints
from paddle._operator import export, inplace, operator
from paddle.tensor.linalg._norm import as_order, extreme, p_norm


def _finish(result: Tensor, x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    shape = reductions.reduced_shape(x._shape, axes, keepdim)
    return views.reshape(maps.cast(result, dtypes.real_of(x.dtype)), shape)


@fused
def _vector_norm(x: Tensor, p: float, axes: Axes, keepdim: bool) -> Tensor:
    return _finish(p_norm(maps.widened(x), p, axes), x, axes, keepdim)


@operator(method=False, aliases={"ord": "p"})
def vector_norm(
    x: Tensor,
    p: float = 2.0,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike = None,
    out: Tensor | None = None,
) -> Tensor:
    """sum(|x| ** p) ** (1 / p) over the axes, after a cast to `dtype`.

    p = 0 counts what is not zero, and inf and -inf give the largest and the smallest |x|.
    """
    x = maps.floating(maps.cast(x, as_dtype(dtype, x.dtype)))
    return _vector_norm(x, as_order(p), as_axes(axis, x.ndim), keepdim)


@operator(method=False)
def matrix_norm(
    x: Tensor,
    p: float | str = "fro",
    axis: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """A norm of the matrices whose rows and columns run along the two axes.

    "fro" is the root of the sum of squares, and "nuc" the sum of the singular values. 1, 2 and inf
    give the largest column sum, singular value and row sum; -1, -2 and -inf the smallest.
    """
    axes = sizes.normalize_axes(as_ints(axis), x.ndim)
    if len(axes) != 2:
        raise ValueError(f"a matrix norm needs two axes, got {axis} for shape {list(x._shape)}")
    if p not in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise ValueError(f"p must be 'fro', 'nuc', ±1, ±2 or ±inf for a matrix norm, got {p!r}")
    x = maps.floating(x)
    if p == "fro":
        return _vector_norm(x, 2.0, tuple(sorted(axes)), keepdim)
    wide, last = maps.widened(x), x.ndim - 2
    if p in ("nuc", 2, -2):
        values = singular.svdvals(views.move_axes(wide, axes, (last, last + 1)))
        is_sum = p == "nuc"
        result = (
            reductions.reduce_sum(values, [last]) if is_sum else extreme(values, (last,), p == 2)
        )
    else:
        summed, compared = axes if p in (1, -1) else axes[::-1]
        result = extreme(p_norm(wide, 1, (summed,)), (compared,), float(p) > 0)
    return _finish(result, x, axes, keepdim)


@operator(aliases={"ord": "p", "A": "x"})
def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: AxesLike = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: DTypeLike = None,
    name: str | None = None,
) -> Tensor:
    """`matrix_norm` if two axes are given or `p` is "nuc", and otherwise `vector_norm`.

    As in Paddle `p` is 2 by default, which over two given axes is the largest singular value.
    """
    x, p = maps.cast(x, as_dtype(dtype, x.dtype)), 2 if p is None else p
    axes = () if axis is None else as_ints(axis)
    if len(axes) == 2 or p == "nuc" or (p == "fro" and len(axes) > 2):
        return matrix_norm(x, p, axes or tuple(range(x.ndim)), keepdim)
    return vector_norm(x, 2 if p == "fro" else as_order(p), axes, keepdim)


@fused
def _dist(x: Tensor, y: Tensor, p: float) -> Tensor:
    difference = maps.widened(x) - maps.widened(y)
    total = p_norm(difference, p, tuple(range(difference.ndim)))
    return views.reshape(maps.cast(total, dtypes.real_of(x.dtype)), ())


@operator
def dist(x: Tensor, y: Tensor, p: float = 2, name: str | None = None) -> Tensor:
    """The `vector_norm` of `x - y`."""
    x, y = maps.promote(x, y)
    return _dist(maps.floating(x), maps.floating(y), as_order(p))


@fused
def _renorm(x: Tensor, p: float, axes: Axes, max_norm: float) -> Tensor:
    wide = maps.widened(x)
    size = p_norm(wide, p, axes)
    over = size > max_norm
    return maps.cast(
        wide * arithmetic.where(over, max_norm / arithmetic.where(over, size, 1), 1), x.dtype
    )


@operator
def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    """`x` with each slice along `axis` scaled down, if need be, to a p-norm of `max_norm`."""
    if p == 0 or not max_norm >= 0:
        raise ValueError(f"no scaling gives a {p}-norm of {max_norm}")
    axis = as_axis(axis, x.ndim)
    others = tuple(other for other in range(x.ndim) if other != axis)
    return _renorm(maps.floating(x), as_order(p), others, float(max_norm))


renorm_ = inplace(renorm)

export(globals())
