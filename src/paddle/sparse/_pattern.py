"""Where a sparse tensor's values lie."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, creation, indexing, maps, views

_WIDEST = {"f": dtypes.float64, "c": dtypes.complex128}


def row_of(indices: Tensor, axis: int) -> Tensor:
    return views.basic_index(indices, (axis,))


def stacked(rows: Sequence[Tensor]) -> Tensor:
    """Coordinates, from a vector for each axis."""
    return views.concat([views.reshape(row, (1, *row._shape)) for row in rows], 0)


def true_positions(mask: Tensor) -> Tensor:
    return views.flatten(indexing.nonzero(mask))


def add_up(values: Tensor, places: Tensor, count: Any) -> Tensor:
    """The sum of the values at each of `count` places. Floats are added in 64 bits."""
    wide = maps.cast(values, _WIDEST.get(values.dtype.kind, values.dtype))
    zeros = creation.full((count, *values._shape[1:]), 0, wide.dtype)
    return maps.cast(indexing.index_add(zeros, places, wide), values.dtype)


def index_dtype_for(dtype: DType, largest: Any) -> DType:
    """`dtype`, or int64 if it is known not to hold `largest`."""
    fits = not sizes.is_known(largest) or largest <= np.iinfo(dtype.numpy).max
    return dtype if fits else dtypes.int64


def narrowed(indices: Tensor, dtype: DType) -> Tensor:
    """A copy of int64 indices in `dtype`. It raises if one does not fit."""
    if dtype is dtypes.int64:
        return maps.copy(indices)
    return maps.cast(indexing.checked_index(indices, np.iinfo(dtype.numpy).max + 1), dtype)


@dataclasses.dataclass(eq=False)
class Pattern:
    """Both forms keep coordinates. Those of a CSR tensor go row by row, and cover every axis.

    Nothing writes to `indices`, so tensors share a pattern.
    """

    indices: Tensor  # int64, checked against the shape
    shape: Shape  # with the dense axes
    csr: bool = False
    index_dtype: DType = dtypes.int64  # what the user sees
    coalesced: bool = False  # known to be sorted, with no place twice
    unique: bool = False  # known to have no place twice

    def __post_init__(self) -> None:
        self.unique |= self.coalesced
        if self.csr and len(self.shape) not in (2, 3):
            raise ValueError(f"a CSR tensor has 2 or 3 axes, got shape {list(self.shape)}")

    @property
    def rank(self) -> int:
        """The number of axes that have indices."""
        return self.indices._shape[0]

    @property
    def count(self) -> Any:
        return self.indices._shape[1]

    def but(self, **changes: Any) -> Pattern:
        return dataclasses.replace(self, **changes)

    def moved(self, indices: Tensor, shape: Shape, coalesced: bool = False) -> Pattern:
        """Other places in the same form. For CSR they must go row by row, or be sorted next."""
        grown = [size - 1 for size in shape[: indices._shape[0]] if size not in self.shape]
        dtype = functools.reduce(index_dtype_for, grown, self.index_dtype)
        return Pattern(indices, shape, self.csr, dtype, coalesced)

    def row(self, axis: int) -> Tensor:
        return row_of(self.indices, axis)

    def rows(self, axes: Sequence[int]) -> Tensor:
        """The coordinates along these axes alone."""
        if list(axes) == list(range(len(axes))):
            return views.narrow(self.indices, 0, 0, len(axes))
        return stacked([self.row(axis) for axis in axes])

    def flat(self, axes: Sequence[int]) -> Tensor:
        """Each place's position among these axes, flattened."""
        if len(axes) == 1:
            return self.row(axes[0])
        return coordinates.ravel(self.rows(axes), shape=tuple(self.shape[axis] for axis in axes))

    def distinct(self, sort: bool) -> tuple[Pattern, Tensor | None]:
        """Each place once, and where among those each entry belongs; None if none moves."""
        if self.coalesced if sort else self.unique:
            return self, None
        indices, places = coordinates.distinct(self.indices, sort=sort)
        if state.graph is None and indices._shape[1] == self.count:
            self.unique = True
            if not sort:
                return self, None
        return self.but(indices=indices, coalesced=sort, unique=True), places

    def sample(self, dense: Tensor) -> Tensor:
        """The elements of `dense`, which broadcasts to the shape, at these places."""
        own = (1,) * (len(self.shape) - dense.ndim) + dense._shape
        spread = [want if have == 1 else have for have, want in zip(own, self.shape)]
        dense = coordinates.agreed(
            dense, (*spread, *own[len(spread) :]), self.shape, "the dense tensor"
        )
        lines = views.reshape(dense, (math.prod(own[: self.rank]), *own[self.rank :]))
        return indexing.take(lines, self.flat([a for a in range(self.rank) if own[a] != 1]))
