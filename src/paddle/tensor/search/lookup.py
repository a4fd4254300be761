"""Finding elements by a condition, or in a sorted sequence."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes, errors, promotion, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    indexing,
    maps,
    ranks,
    sorting,
    views,
    writes,
)
from paddle._operator import export, operator


@operator
def where(
    condition: Tensor,
    x: Tensor | complex | None = None,
    y: Tensor | complex | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Any:
    """`x` where `condition` holds and `y` elsewhere; without them, `nonzero` as a tuple.

    As in Paddle, a float beside a half-precision tensor gives the default float type.
    """
    if x is None and y is None:
        return nonzero(condition, as_tuple=True)
    if x is None or y is None:
        raise ValueError("give both x and y, or neither")
    if condition.dtype is not dtypes.bool_:
        raise errors.ArgumentError(f"condition must be bool, got {condition.dtype.label}")
    if isinstance(x, float) or isinstance(y, float):
        x, y = (
            maps.cast(v, dtypes.default()) if isinstance(v, Tensor) and v.dtype.is_half else v
            for v in (x, y)
        )
    return arithmetic.where(condition, x, y)


@operator
def where_(
    condition: Tensor, x: Tensor | None = None, y: Tensor | None = None, name: str | None = None
) -> Tensor:
    """`where` in place: `x` takes the result, and is returned."""
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
        raise errors.ArgumentError("x and y must both be Tensors")
    writes.update(x, lambda old, mask, other: where(mask, old, other), condition, y)
    return x


@operator
def nonzero(x: Tensor, as_tuple: bool = False, *, out: Tensor | None = None) -> Any:
    """A row of indices for each element that is not zero; `as_tuple`, a vector for each axis."""
    if x.ndim == 0:
        raise ValueError("a 0-d tensor has no indices")
    found = indexing.nonzero(x)
    if not as_tuple:
        return found
    return tuple(maps.copy(views.basic_index(found, (views.WHOLE, i))) for i in range(x.ndim))


@operator
def argwhere(input: Tensor) -> Tensor:
    """The same as `nonzero`."""
    return nonzero(input)


@operator(method=False, aliases={"input": "values"})
def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    out_int32: bool = False,
    right: bool = False,
    name: str | None = None,
    *,
    side: str | None = None,
    out: Tensor | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """The first place, or with `right` the last, at which each value keeps a sequence ascending.

    There is one sequence, or one for each row of `values`. `sorter` holds the indices that sort it.
    NaN is the largest value.
    """
    if side not in (None, "left", "right") or (right and side == "left"):
        raise ValueError(f"side must be 'left' or 'right' and agree with right={right}: {side!r}")
    table = sorted_sequence
    if sorter is not None:
        if not isinstance(sorter, Tensor) or sizes.shapes_differ(sorter._shape, table._shape):
            raise errors.ArgumentError(f"sorter must be a Tensor of shape {list(table._shape)}")
        table = sorting.take_along(table, sorter, table.ndim - 1) if table.ndim else table
    dtype = promotion.join(table.dtype, values.dtype)
    if dtype.kind == "f" and table.dtype.kind != values.dtype.kind:
        dtype = dtypes.float64  # so that the integers are not rounded
    table, values = maps.cast(table, dtype), maps.cast(values, dtype)
    found = ranks.insertion_points(table, values, right=bool(right) or side == "right")
    return maps.cast(found, dtypes.int32) if out_int32 else found


@operator(aliases={"boundaries": "sorted_sequence"})
def bucketize(
    x: Tensor,
    sorted_sequence: Tensor,
    out_int32: bool = False,
    right: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`searchsorted` in a vector of boundaries, with the values first."""
    if sorted_sequence.ndim != 1:
        raise ValueError(f"the boundaries must be a vector, got shape {sorted_sequence.shape}")
    return searchsorted(sorted_sequence, x, out_int32, right)


export(globals())
