"""Arrays of tensors, which may differ in their sizes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import paddle
from oarlock.core import dtypes, sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.formats.model import Value
from oarlock.primitives import creation, indexing, views
from paddle._arguments import as_shape, as_size
from paddle._exported.folding import Folded
from paddle._exported.registry import Raw, Size, operation


def _position(index: int, count: int, spare: int) -> int:
    if not 0 <= index < count + spare:
        raise IndexError(f"index {index} is out of range for an array of {count} tensors")
    return index


def _shape_row(x: Tensor) -> Tensor:
    return Folded(x._shape, (1, x.ndim), dtypes.int64).tensor()


@dataclass(frozen=True)
class Packed:
    """An array as two tensors, which can pass through the branches and loops of a graph."""

    elements: Tensor  # of one item after another
    shapes: Tensor  # a row for each item

    @classmethod
    def of(cls, items: Sequence[Tensor], like: Value) -> Packed:
        if items:
            flat = [views.flatten(item) for item in items]
            return cls(views.concat(flat, 0), views.concat(list(map(_shape_row, items)), 0))
        if like.shape is None or like.dtype is None:
            raise ValueError("an array of tensors has no declared type")
        rows = creation.full((0, len(like.shape)), 0, dtypes.int64)
        return cls(creation.full((0,), 0, like.dtype), rows)

    @property
    def count(self) -> Any:
        return self.shapes._shape[0]

    def _start(self, index: Any) -> Any:
        return as_size(self.shapes[:index].prod(1).sum())

    def replaced(self, index: Any, items: Sequence[Tensor]) -> Packed:
        """With `items` in place of the one at `index`, if there is one."""
        flat, rows = list(map(views.flatten, items)), list(map(_shape_row, items))
        if index == self.count:
            flat, rows = [self.elements, *flat], [self.shapes, *rows]
        else:
            at = sizes.deferred(_position, index, self.count, len(items))
            flat = [self.elements[: self._start(at)], *flat, self.elements[self._start(at + 1) :]]
            rows = [self.shapes[:at], *rows, self.shapes[at + 1 :]]
        return Packed(views.concat(flat, 0), views.concat(rows, 0))

    def _shape(self, index: Any) -> Shape:
        return as_shape(views.basic_index(self.shapes, (index,)))

    def item(self, index: Any) -> Tensor:
        at = sizes.deferred(_position, index, self.count, 0)
        shape, start = self._shape(at), self._start(at)
        return views.reshape(self.elements[start : start + math.prod(shape)], shape)

    def stacked(self, axis: int) -> Tensor:
        whole = views.reshape(self.elements, (self.count, *self._shape(0)))
        return views.move_axes(whole, [0], [sizes.normalize_axis(axis, whole.ndim)])

    def joined(self, axis: int) -> Tensor:
        first = self._shape(0)
        axis = sizes.normalize_axis(axis, len(first))
        lengths = self.shapes[:, axis]
        total, outer = as_size(lengths.sum()), math.prod(first[:axis])
        rows = views.reshape(self.elements, (outer * total, *first[axis + 1 :]))
        if axis:
            starts = paddle.repeat_interleave(lengths.cumsum() - lengths, lengths)
            steps = paddle.repeat_interleave(lengths, lengths)
            starts, steps = views.reshape(starts, (total,)), views.reshape(steps, (total,))
            places = starts * (outer - 1) + creation.iota(total)
            rows = indexing.take(rows, places + indexing.positions((outer, 1), 0) * steps)
        return views.reshape(rows, (*first[:axis], total, *first[axis + 1 :]))


Array = tuple[Tensor, ...] | Packed


def packed(array: Any, like: Value) -> Packed:
    if type(array) not in (tuple, Packed):
        raise TypeError("needs an array of tensors")
    return array if type(array) is Packed else Packed.of(array, like)


@operation("create_array")
def _create() -> tuple[Array]:
    return ((),)


@operation("array_length")
def _length(array: Raw) -> Folded:
    return Folded([array.count if type(array) is Packed else len(array)], (1,), dtypes.int64)


@operation("array_write_")
def _write(array: Raw, x: Tensor, index: Size) -> tuple[Array]:
    if type(array) is tuple and type(index) is int:
        return ((*array[: _position(index, len(array), 1)], x, *array[index + 1 :]),)
    return (packed(array, Value(x._shape, x.dtype)).replaced(index, [x]),)


@operation("array_read slice_array_dense")
def _read(array: Raw, index: Size) -> Tensor:
    count = _length(array).elements[0]
    index = count + index if type(index) is int and index < 0 else index
    if type(array) is tuple and type(index) is int:
        return array[_position(index, count, 0)]
    return packed(array, Value()).item(index)


@operation("array_pop")
def _pop(array: Raw, *, index: int) -> tuple[Array, Tensor]:
    item = _read(array, index)
    index = index if index >= 0 else _length(array).elements[0] + index
    if type(array) is tuple:
        return (*array[:index], *array[index + 1 :]), item
    return array.replaced(index, []), item


@operation("array_to_tensor")
def _to_tensor(array: Raw, *, axis: int, use_stack: bool) -> tuple[Tensor, Tensor]:
    whole = packed(array, Value())
    if type(array) is tuple:
        result = (paddle.stack if use_stack else paddle.concat)(array, axis)
    else:
        result = whole.stacked(axis) if use_stack else whole.joined(axis)
    if use_stack:
        return result, creation.full((whole.count,), 1, dtypes.int32)
    return result, whole.shapes[:, axis].astype(dtypes.int32)
