"""Differences and integrals of samples along an axis."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes, errors, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, reductions, scans, views
from paddle._arguments import as_ints, as_operand, as_tensors
from paddle._operator import export, operator


def _sampled_axis(x: Tensor, axis: Any) -> int:
    (axis,) = as_ints([axis])
    if not -x.ndim <= axis < x.ndim:
        raise errors.RangeError(f"axis {axis} is out of range for shape {list(x._shape)}")
    return axis % x.ndim


def _neighbours(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """All but the first element, and all but the last."""
    return views.narrow(x, axis, 1, None), views.narrow(x, axis, None, -1)


@fused
def _difference(axis: int, *parts: Tensor) -> Tensor:
    after, before = _neighbours(views.concat(parts, axis) if parts[1:] else parts[0], axis)
    return after != before if after.dtype is dtypes.bool_ else after - before


@operator
def diff(
    x: Tensor,
    n: int = 1,
    axis: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Each element minus the one before it, `n` times over; for booleans, whether they differ.

    `prepend` and `append` are first joined to `x`.
    """
    (n,), axis = as_ints([n]), _sampled_axis(x, axis)
    if n < 1:
        raise ValueError(f"n must be at least 1, got {n}")
    parts = [part for part in (prepend, x, append) if part is not None]
    result = _difference(axis, *as_tensors(parts, "[prepend, x, append]"))
    for _ in range(n - 1):
        if result._shape[axis] == 0:
            break
        result = _difference(axis, result)
    return result


@fused
def _integral(y: Tensor, spacing: Tensor, axis: int, points: bool, running: bool) -> Tensor:
    dtype = y.dtype
    y, spacing = maps.widened(y), maps.widened(spacing)
    if points:
        ends, starts = _neighbours(spacing, axis)
        spacing = ends - starts
    after, before = _neighbours(y, axis)
    areas = (after + before) * 0.5 * spacing
    total = scans.cumsum(areas, axis=axis) if running else reductions.reduce_sum(areas, (axis,))
    return maps.cast(total, dtype)


def _trapezoids(y: Tensor, x: Any, dx: Any, axis: int, running: bool) -> Tensor:
    if x is not None and dx is not None:
        raise ValueError("give x or dx, not both")
    for given in (y, x):
        if given is not None and not (isinstance(given, Tensor) and given.dtype.kind in "fc"):
            kind = given.dtype.label if isinstance(given, Tensor) else type(given).__name__
            raise TypeError(f"y and x must be Tensors of floats, got {kind}")
    axis = _sampled_axis(y, axis)
    if x is None:
        spacing = as_operand(1 if dx is None else dx, dtypes.computed_in(y.dtype))
        if spacing.ndim > 1:
            raise ValueError(f"dx must be a number or a vector, got shape {list(spacing._shape)}")
    else:
        y, spacing = maps.promote(y, x)
        if x.ndim not in (1, y.ndim) or sizes.differ(x._shape[axis % x.ndim], y._shape[axis]):
            shapes = f"{list(x._shape)} and {list(y._shape)}"
            raise ValueError(f"x needs a point for each sample along axis {axis}, got {shapes}")
    if spacing.ndim == 1:
        shape = [spacing._shape[0] if own == axis else 1 for own in range(y.ndim)]
        spacing = views.reshape(spacing, shape)
    return _integral(y, spacing, axis, x is not None, running)


@operator
def trapezoid(
    y: Tensor,
    x: Tensor | None = None,
    dx: float | Tensor | None = None,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """The integral of the samples `y` by the trapezoidal rule: at the points `x`, or `dx` apart."""
    return _trapezoids(y, x, dx, axis, False)


@operator
def cumulative_trapezoid(
    y: Tensor,
    x: Tensor | None = None,
    dx: float | Tensor | None = None,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """`trapezoid` up to each sample but the first."""
    return _trapezoids(y, x, dx, axis, True)


export(globals())
