"""`x[key]` and `x[key] = value`.

The rules are NumPy's, but for one of Paddle's: integers are applied first, so they never decide
where the axes of index arrays go.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, sizes
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, views, writes
from paddle._arguments import as_size
from paddle.tensor.creation import to_tensor


@dataclass
class _Selection:
    """A key in two steps: a view, then index tensors for some of that view's axes."""

    key: views.Key
    indices: list[tuple[int, Tensor]]  # the view's axis; a mask covers as many axes as it has

    def mask(self) -> Tensor | None:
        """The only index, if that is a mask."""
        alone = len(self.indices) == 1 and self.indices[0][1].dtype is dtypes.bool_
        return self.indices[0][1] if alone else None

    def positions(self) -> tuple[list[int], list[Tensor]]:
        """The indexed axes, and an integer tensor for each."""
        axes: list[int] = []
        tensors: list[Tensor] = []
        for axis, index in self.indices:
            columns = [index]
            if index.dtype is dtypes.bool_:
                found = indexing.nonzero(index)
                columns = [views.basic_index(found, (views.WHOLE, i)) for i in range(index.ndim)]
            axes += range(axis, axis + len(columns))
            tensors += columns
        return axes, tensors


def _as_entry(item: Any) -> Any:
    """An int, a slice's triple, None, Ellipsis or an index tensor."""
    if type(item) is int or item is None or item is Ellipsis:
        return item
    if type(item) is slice:
        if item == _ALL:
            return views.WHOLE
        return tuple(None if n is None else as_size(n) for n in (item.start, item.stop, item.step))
    if isinstance(item, np.integer):
        return int(item)
    if isinstance(item, (list, tuple, range, np.ndarray, bool, np.bool_)):
        if isinstance(item, np.ndarray) and item.dtype.kind == "u":
            item = item.astype(np.int64)
        item = to_tensor(item, "int64" if isinstance(item, (list, tuple)) and not item else None)
    if not (isinstance(item, Tensor) and item.dtype.kind in "bui"):
        kind = f"a {item.dtype.label} tensor" if isinstance(item, Tensor) else repr(item)
        raise errors.ArgumentError(f"cannot index with {kind}")
    return as_size(item) if item.ndim == 0 and item.dtype.kind != "b" else item


_ALL = slice(None)


def _axes_used(entry: Any) -> int:
    if isinstance(entry, Tensor) and entry.dtype is dtypes.bool_:
        return entry.ndim
    return entry is not None and entry is not Ellipsis


def _parse(shape: Shape, key: Any) -> _Selection:
    entries = [_as_entry(item) for item in (key if type(key) is tuple else (key,))]
    spare = len(shape) - sum(map(_axes_used, entries))
    if spare < 0:
        raise IndexError(f"too many indices for a tensor of shape {list(shape)}")
    if sum(entry is Ellipsis for entry in entries) > 1:
        raise errors.RangeError("an index can have only one ellipsis")
    basic: list[Any] = []
    indices, dropped = [], 0
    for entry in entries:
        if entry is Ellipsis:
            basic += [views.WHOLE] * spare
        elif not isinstance(entry, Tensor):
            basic.append(entry)
            dropped += type(entry) in (int, sizes.Dim)
        elif entry.ndim == 0:  # a boolean: a new axis of size 1, and a mask for it
            indices.append((len(basic) - dropped, views.reshape(entry, (1,))))
            basic.append(None)
        else:
            covered = shape[len(basic) - basic.count(None) :][: entry.ndim]
            if entry.dtype is dtypes.bool_ and sizes.shapes_differ(covered, entry._shape):
                raise IndexError(
                    f"a mask of shape {list(entry._shape)} does not fit {list(covered)}"
                )
            indices.append((len(basic) - dropped, entry))
            basic += [views.WHOLE] * _axes_used(entry)
    return _Selection(tuple(basic), indices)


def _gathered(view: Tensor, axes: list[int]) -> tuple[Tensor, int]:
    """`view` with the indexed axes side by side, and the position of the first."""
    if axes[-1] - axes[0] == len(axes) - 1:
        return view, axes[0]
    return views.move_axes(view, axes, range(len(axes))), 0


def _merged(x: Tensor, axis: int, indices: list[Tensor]) -> tuple[Tensor, Tensor]:
    """`x` with the indexed axes made into one, and the one index for it."""
    if len(indices) == 1:
        return x, indices[0]
    shape, end = x._shape, axis + len(indices)
    merged = views.reshape(x, (*shape[:axis], math.prod(shape[axis:end]), *shape[end:]))
    return merged, indexing.flat_index(indices, shape[axis:end])


def _getitem(x: Tensor, key: Any) -> Tensor:
    selection = _parse(x._shape, key)
    view = views.basic_index(x, selection.key)
    if not selection.indices:
        return view
    axes, indices = selection.positions()
    view, axis = _gathered(view, axes)
    return indexing.take(*_merged(view, axis, indices), axis)


def _fitted(value: Tensor, shape: Shape) -> Tensor:
    """`value` broadcast to `shape`, less any extra leading axes of size 1."""
    extra = max(0, value.ndim - len(shape))
    if extra and all(size == 1 for size in value._shape[:extra]):
        value = views.reshape(value, value._shape[extra:])
    return value if value._shape == shape else views.broadcast_to(value, shape)


def _scattered(view: Tensor, selection: _Selection, value: Tensor) -> Tensor | None:
    """What `view` is to hold after the assignment; None if that has been done in place."""
    if (mask := selection.mask()) is not None and value.ndim == 0:
        after = view.ndim - selection.indices[0][0] - mask.ndim
        return arithmetic.where(views.reshape(mask, (*mask._shape, *[1] * after)), value, view)
    axes, indices = selection.positions()
    moved, axis = _gathered(view, axes)
    picked = sizes.broadcast(*[index._shape for index in indices])
    value = _fitted(value, (*moved._shape[:axis], *picked, *moved._shape[axis + len(axes) :]))
    if state.graph is None and not (state.grad and value._node):
        checked = [indexing.checked_index(i, n)._data for i, n in zip(indices, moved._shape[axis:])]
        if writes.assign_at(moved, (*[_ALL] * axis, *checked), value._data):
            return None
    result = indexing.index_set(*_merged(moved, axis, indices), value, axis)
    result = views.reshape(result, moved._shape)
    return result if moved is view else views.move_axes(result, range(len(axes)), axes)


def _setitem(x: Tensor, key: Any, value: Any) -> None:
    if value is None:
        raise errors.ArgumentError("cannot assign None")
    if isinstance(value, maps.SCALARS):
        value = creation.constant(value, x.dtype)
    value = maps.cast(value, x.dtype) if isinstance(value, Tensor) else to_tensor(value, x.dtype)
    selection = _parse(x._shape, key)
    view = views.basic_index(x, selection.key)
    new = _scattered(view, selection, value) if selection.indices else _fitted(value, view._shape)
    if new is None:
        return
    if view._view:
        writes.write(view, new)
    else:  # in a Program, views alias nothing
        writes.write(x, views.put_slice(x, selection.key, new), consume=True)


def _named(name: str, function: Any) -> Any:
    def method(*arguments: Any) -> Any:
        try:
            graph = state.graph
            return graph.call(name, function, arguments, {}) if graph else function(*arguments)
        except (ValueError, TypeError, IndexError, MemoryError) as error:
            errors.label(error, name)
            raise

    return method


METHODS = {"__getitem__": _named("getitem", _getitem), "__setitem__": _named("setitem", _setitem)}
