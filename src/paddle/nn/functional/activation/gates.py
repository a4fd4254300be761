"""Activations in which some channels decide on others."""

from __future__ import annotations

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, indexing, maps, reductions, views
from oarlock.primitives.arithmetic import where
from paddle._arguments import as_axis, as_size
from paddle._operator import export
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.activation._formulas import activation, formula, self_gated


def _share(size: int, parts: int) -> int:
    if size % parts:
        raise ValueError(f"the axis has size {size}, which is not divisible by {parts}")
    return size // parts


def _halves(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    if not x.ndim:
        raise ValueError("cannot halve a tensor without axes")
    half, before, after = (
        sizes.deferred(_share, x._shape[axis], 2),
        x._shape[:axis],
        x._shape[axis + 1 :],
    )
    pair, whole = views.reshape(x, (*before, 2, half, *after)), (*before, half, *after)
    first, second = (views.reshape(views.narrow(pair, axis, i, i + 1), whole) for i in range(2))
    return first, second


@formula
def _glu(x: Tensor, axis: int) -> Tensor:
    values, gate = _halves(x, axis)
    return values * elementary.sigmoid(gate)


@activation
def glu(x: Tensor, axis: int = -1, name: str | None = None) -> Tensor:
    """The first half of `x` along `axis`, times the sigmoid of the second."""
    return _glu(x, as_axis(axis, x.ndim))


@fused
def _swiglu(x: Tensor, y: Tensor | None) -> Tensor:
    gate, values = _halves(x, x.ndim - 1) if y is None else (x, y)
    return maps.cast(self_gated(maps.widened(gate)) * maps.widened(values), x.dtype)


@activation
def swiglu(x: Tensor, y: Tensor | None = None, name: str | None = None) -> Tensor:
    """silu(x) * y. Without `y`, they are the halves of `x` along its last axis."""
    if y is None:
        return _swiglu(as_floats(x), None)
    if not isinstance(y, Tensor):
        raise ArgumentError(f"y must be a Tensor or None, got {type(y).__name__}")
    if sizes.shapes_differ(x._shape, y._shape):
        raise ValueError(f"x and y must have one shape, got {list(x._shape)} and {list(y._shape)}")
    return _swiglu(*maps.promote(as_floats(x), as_floats(y)))


@formula
def _maxout(x: Tensor, groups: int, axis: int) -> Tensor:
    count, axes = sizes.deferred(_share, x._shape[axis], groups), (axis + 1,)
    x = views.reshape(x, (*x._shape[:axis], count, groups, *x._shape[axis + 1 :]))
    if x._node is None:  # no gradient has to find the first of equal ones
        return reductions.reduce_max(x, axes, False)
    places = maps.cast(indexing.positions(x._shape, axis + 1), x.dtype)
    wins = (x == reductions.reduce_max(views.stop_gradient(x), axes, True)) | (x != x)
    first = reductions.reduce_min(where(wins, places, groups), axes, True)
    return reductions.reduce_sum(where(places == first, x, 0), axes, False)


@activation
def maxout(x: Tensor, groups: int, axis: int = 1, name: str | None = None) -> Tensor:
    """The largest of every `groups` consecutive channels of images; at a tie, the first."""
    if x.ndim != 4 or axis not in (1, 3, -1):
        raise ValueError(f"needs 4 axes and axis 1, 3 or -1, got {list(x._shape)} and {axis}")
    if as_size(groups) < 2:
        raise ValueError(f"groups must be at least 2, got {groups}")
    return _maxout(x, as_size(groups), axis % 4)


export(globals())
