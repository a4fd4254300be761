"""The places that index tensors name in a tensor: reading them, and writing into them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import devices, dtypes, errors, sizes
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import indexing, maps, views, writes

Indices = list[tuple[int, Tensor]]
"""Index tensors with their axes, in order. A mask covers as many axes as it has."""
Combine = Callable[[Tensor, Tensor, Tensor, int], Tensor]
"""A function like `indexing.index_add`."""

# About how many elements can be copied in the time that NumPy takes to follow one index, or to
# sort it among others.
_FOLLOWING, _SORTING = 4, 64


def fitted(value: Tensor, shape: Shape) -> Tensor:
    """`value` broadcast to `shape`, less any extra leading axes of size 1."""
    extra = max(0, value.ndim - len(shape))
    if extra and all(size == 1 for size in value._shape[:extra]):
        value = views.reshape(value, value._shape[extra:])
    return value if value._shape == shape else views.broadcast_to(value, shape)


def _mask_size(shape: Shape, covered: Shape) -> int:
    if sizes.shapes_differ(shape, covered):
        raise errors.RangeError(f"a mask of shape {list(shape)} does not fit {list(covered)}")
    return math.prod(shape)


def flat_mask(mask: Tensor, covered: Shape) -> Tensor:
    """A mask that must have the shape `covered`, as a vector."""
    _mask_size(mask._shape, covered)
    return views.reshape(mask, (sizes.deferred(_mask_size, mask._shape, covered),))


@fused
def _flat_index(extents: Shape, *indices: Tensor) -> Tensor:
    return indexing.flat_index(indices, extents)


class Places(NamedTuple):
    """Slices of `x`, named by their positions in some of its axes taken as one.

    The shape of `positions` replaces those axes if they are adjacent, or else comes first.
    """

    x: Tensor
    axes: tuple[int, ...]
    positions: Tensor

    @classmethod
    def of(cls, x: Tensor, indices: Indices) -> Places:
        """Index tensors broadcast with each other, and with the positions where masks hold."""
        axes: list[int] = []
        extents, columns = [], []
        for axis, index in indices:
            is_mask = index.dtype is dtypes.bool_
            end = axis + (index.ndim if is_mask else 1)
            if end > x.ndim:
                raise errors.RangeError(f"too many indices for a tensor of shape {list(x._shape)}")
            if is_mask:
                index = views.flatten(indexing.nonzero(flat_mask(index, x._shape[axis:end])))
            axes += range(axis, end)
            extents.append(math.prod(x._shape[axis:end]))
            columns.append(index)
        flat = columns[0] if len(columns) == 1 else _flat_index(tuple(extents), *columns)
        return cls(x, tuple(axes), flat)

    @property
    def _adjacent(self) -> bool:
        return self.axes[-1] - self.axes[0] == len(self.axes) - 1

    @property
    def axis(self) -> int:
        """Where the axes of `positions` stand in `shape`."""
        return self.axes[0] if self._adjacent else 0

    @property
    def shape(self) -> Shape:
        """Of what is read or written."""
        rest = [size for axis, size in enumerate(self.x._shape) if axis not in self.axes]
        return (*rest[: self.axis], *self.positions._shape, *rest[self.axis :])

    def _side_by_side(self) -> Tensor:
        adjacent, front = self._adjacent, range(len(self.axes))
        return self.x if adjacent else views.move_axes(self.x, self.axes, front)

    def _merged(self, x: Tensor) -> Tensor:
        shape, start, end = x._shape, self.axis, self.axis + len(self.axes)
        if end == start + 1:
            return x
        return views.reshape(x, (*shape[:start], math.prod(shape[start:end]), *shape[end:]))

    def read(self) -> Tensor:
        return indexing.take(self._merged(self._side_by_side()), self.positions, self.axis)

    def written(self, updates: Tensor, combine: Combine = indexing.index_set) -> Tensor:
        """A copy of `x` in which the places are combined with `updates`."""
        x = self._side_by_side()
        result = combine(self._merged(x), self.positions, updates, self.axis)
        if len(self.axes) > 1:
            result = views.reshape(result, x._shape)
        if self._adjacent:
            return result
        return maps.copy(views.move_axes(result, range(len(self.axes)), self.axes))

    def write(self, updates: Tensor, combine: Combine = indexing.index_set) -> Tensor:
        """`written` in place; returns `x`. A small write that nobody records copies nothing."""
        x, replaces = self.x, combine is indexing.index_set
        if not (writes.is_recorded(x, updates) or devices.is_on_gpu(x)):
            work = self.positions._data.size * (_FOLLOWING if replaces else _SORTING)
            fits = updates.dtype is x.dtype and updates._shape == self.shape
            if fits and work + 2 * updates._data.size < x._data.size:
                self._write_few(updates, combine)
                return x
        if replaces or combine is indexing.index_add:  # their gradients need no old elements
            writes.write(x, self.written(updates, combine), consume=True)
        else:
            writes.update(x, lambda old, new: self._replace(x=old).written(new, combine), updates)
        return x

    def _write_few(self, updates: Tensor, combine: Combine) -> None:
        x, axis = self._side_by_side(), self.axis
        extents = x._shape[axis : axis + len(self.axes)]
        flat = indexing.checked_index(self.positions, math.prod(extents))._data
        if combine is not indexing.index_set:  # it works on a copy of just those places
            flat, local = np.unique(flat, return_inverse=True)
            old = wrap(writes.array_of(x)[_key(axis, flat, extents)])
            updates = combine(old, wrap(local.reshape(self.positions._shape)), updates, axis)
        writes.assign_at(x, _key(axis, flat, extents), writes.array_of(updates))


def _key(axis: int, flat: np.ndarray, extents: Sequence[int]) -> tuple[Any, ...]:
    """NumPy's key for flat positions. It lies in C order, so the last of equal places wins."""
    indices = np.unravel_index(flat.ravel(), extents)
    return (*[slice(None)] * axis, *[index.reshape(flat.shape) for index in indices])
