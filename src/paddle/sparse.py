"""Sparse tensors in coordinate (COO) form."""

from __future__ import annotations

import math
from typing import Any, NoReturn

import numpy as np

from oarlock.core import dtypes, errors, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, reductions, views
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_shape, as_size
from paddle.device import as_place
from paddle.tensor._methods import Size
from paddle.tensor.creation import to_tensor
from paddle.tensor.to_string import format_array

__all__ = ["coalesce", "sparse_coo_tensor"]


def _coordinates_kernel(indices: np.ndarray, shape: Shape) -> np.ndarray:
    for axis, (row, size) in enumerate(zip(indices.astype(np.int64), shape)):
        if (outside := row[(row < 0) | (row >= size)]).size:
            raise ValueError(f"index {outside[0]} is outside axis {axis} of shape {list(shape)}")
    return indices.copy()


def _distinct_kernel(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort(indices[::-1])  # a flat index could overflow
    ordered = indices[:, order]
    first = np.ones(len(order), bool)
    first[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(0)
    places = np.empty_like(order)
    places[order] = first.cumsum() - 1
    return ordered[:, first], places


_coordinates = Primitive("coordinates", _coordinates_kernel, lambda x, shape: (x.shape, x.dtype))
"""A copy of the indices. Raises ValueError when it runs, if one lies outside `shape`."""

_distinct = Primitive(
    "distinct_columns",
    _distinct_kernel,
    lambda x: [((x.shape[0], None), x.dtype), (x.shape[1:], dtypes.int64.numpy)],
)
"""The distinct columns in order, and the place among them of each given column."""


def _rows(indices: Tensor) -> list[Tensor]:
    return [views.basic_index(indices, (axis,)) for axis in range(indices._shape[0])]


def _refuse(_: Any) -> NoReturn:
    raise ArgumentError("this needs a dense tensor, got a sparse one; call to_dense() first")


class _CooTensor(Tensor):
    """Zero but for `values[i]` at `indices[:, i]`. Values at one place add up."""

    # Every dense operator reads one of these, so none can mistake the values for the tensor.
    _data = _node = _storage = _view = property(_refuse)

    def __init__(self, indices: Tensor, values: Tensor, shape: Shape, coalesced: bool) -> None:
        self._indices, self._values = indices, values
        self._sizes, self._coalesced = shape, coalesced

    def _holding(self, values: Tensor) -> Tensor:
        return _CooTensor(self._indices, values, self._sizes, self._coalesced)

    @property
    def shape(self) -> Size:
        return Size(size if sizes.is_known(size) else -1 for size in self._sizes)

    @property
    def ndim(self) -> int:
        return len(self._sizes)

    @property
    def size(self) -> int:
        return math.prod(self._sizes) if sizes.is_known(self._sizes) else -1

    @property
    def dtype(self) -> DType:
        return self._values.dtype

    @property
    def stop_gradient(self) -> bool:
        return self._values.stop_gradient

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._values.stop_gradient = stop

    @property
    def is_leaf(self) -> bool:
        return self._values.is_leaf

    @property
    def grad(self) -> Tensor | None:
        """The gradient of the values, at the same indices."""
        return None if self._values.grad is None else self._holding(self._values.grad)

    def clear_gradient(self, set_to_zero: bool = True) -> None:
        self._values.clear_gradient(set_to_zero)

    clear_grad = clear_gradient

    def detach(self) -> Tensor:
        return self._holding(self._values.detach())

    def indices(self) -> Tensor:
        """A copy of the indices: a row for each sparse axis, a column for each value."""
        return maps.copy(self._indices)

    def values(self) -> Tensor:
        """A view of the values."""
        return views.reshape(self._values, self._values._shape)

    def nnz(self) -> int:
        """The number of stored values; -1 if a Program does not know it yet."""
        return self._values.shape[0]

    def is_coalesced(self) -> bool:
        """Whether it came from `coalesce`."""
        return self._coalesced

    def to_dense(self) -> Tensor:
        """A dense tensor with the same elements."""
        sparse = self._sizes[: self._indices._shape[0]]
        zeros = creation.full((math.prod(sparse), *self._values._shape[1:]), 0, self.dtype)
        places = indexing.flat_index(_rows(self._indices), sparse)
        return views.reshape(indexing.index_add(zeros, places, self._values), self._sizes)

    def __repr__(self) -> str:
        facts = f"shape={list(self._sizes)}, dtype={self.dtype}"
        if type(self._values._data) is not np.ndarray:
            return f"Value({facts}, sparse, stop_gradient={self.stop_gradient})"
        return (
            f"Tensor({facts}, place={self.place}, stop_gradient={self.stop_gradient}, \n"
            f"       indices={format_array(self._indices._data, 15)}, \n"
            f"       values={format_array(self._values._data, 14)})"
        )

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return _CooTensor, (self._indices, self._values, self._sizes, self._coalesced)


def _extent(row: Tensor) -> Any:
    """The size that an axis needs for these indices."""
    padded = views.concat([maps.cast(row, dtypes.int64), creation.full((1,), -1, dtypes.int64)], 0)
    return as_size(reductions.reduce_max(padded, [0]) + 1)


def sparse_coo_tensor(
    indices: Any,
    values: Any,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = None,
    place: Any = None,
    stop_gradient: bool = True,
) -> Tensor:
    """A sparse tensor with a copy of `values[i]` at `indices[:, i]`.

    Further axes of `values` are its last, dense axes. By default it is just large enough.
    Gradients reach a tensor `values` only with `stop_gradient=False`.
    """
    try:
        as_place(place)
        return _from_parts(indices, values, shape, dtype, stop_gradient)
    except (TypeError, ValueError) as error:
        errors.label(error, "sparse_coo_tensor")
        raise


def _from_parts(
    indices: Any, values: Any, shape: ShapeLike | None, dtype: DTypeLike, stop_gradient: bool
) -> Tensor:
    if not isinstance(indices, Tensor):
        untyped = isinstance(indices, (list, tuple)) and not np.size(indices)
        indices = to_tensor(indices, dtypes.int64 if untyped else None)
    if isinstance(values, Tensor) and not (stop_gradient or values.stop_gradient):
        values = maps.copy(maps.cast(values, as_dtype(dtype, values.dtype)))
    else:
        values = to_tensor(values, dtype, stop_gradient=stop_gradient)
    if indices.dtype.kind != "i":
        raise TypeError(f"indices must be signed integers, got {indices.dtype.label}")
    if indices.ndim != 2 or not sizes.is_known(indices._shape[0]) or not indices._shape[0]:
        raise ValueError(f"indices must have a row for each axis, got shape {list(indices._shape)}")
    if not values.ndim or sizes.differ(indices._shape[1], values._shape[0]):
        shapes = f"indices {list(indices._shape)} and values {list(values._shape)}"
        raise ValueError(f"needs one value for each column of indices, got {shapes}")
    count, dense = indices._shape[0], values._shape[1:]
    whole = (*map(_extent, _rows(indices)), *dense) if shape is None else as_shape(shape)
    if len(creation.check_shape(whole)) < count or sizes.shapes_differ(whole[count:], dense):
        raise ValueError(f"shape must be {count} sizes and then {list(dense)}, got {list(whole)}")
    return _CooTensor(_coordinates(indices, shape=whole), values, whole, False)


def coalesce(x: Tensor, name: str | None = None) -> Tensor:
    """The same sparse tensor with its indices in order, and the values at one place added up."""
    if not isinstance(x, _CooTensor):
        raise NotImplementedError(f"coalesce: needs a sparse COO tensor, got {type(x).__name__}")
    indices, places = _distinct(x._indices)
    zeros = creation.full((indices._shape[1], *x._values._shape[1:]), 0, x.dtype)
    return _CooTensor(indices, indexing.index_add(zeros, places, x._values), x._sizes, True)


def _is_sparse(self: Tensor) -> bool:
    return isinstance(self, _CooTensor)


def _is_dense(self: Tensor) -> bool:
    return not isinstance(self, _CooTensor)


Tensor.is_sparse = Tensor.is_sparse_coo = _is_sparse  # type: ignore[attr-defined]
Tensor.coalesce = coalesce  # type: ignore[attr-defined]
Tensor.is_dense = _is_dense  # type: ignore[attr-defined]
