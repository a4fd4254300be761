"""`x[key]` and `x[key] = value`.

The rules are NumPy's, but for one of Paddle's: integers are applied first, so they never decide
where the axes of index arrays go.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, errors, sizes
from oarlock.core.sizes import Shape
from oarlock.core.state import settings, state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, views, writes
from paddle._arguments import as_size
from paddle.tensor._places import Indices, Places, fitted, flat_mask
from paddle.tensor.creation import to_tensor


def _as_entry(item: Any) -> Any:
    """An int, a slice's triple, None, Ellipsis or an index tensor."""
    if type(item) is int or item is None or item is Ellipsis:
        return item
    if type(item) is slice:
        if item == _ALL:
            return views.WHOLE
        return tuple(None if n is None else as_size(n) for n in (item.start, item.stop, item.step))
    if isinstance(item, (int, np.integer)) and type(item) is not bool:
        return as_size(item)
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


def _parse(shape: Shape, key: Any) -> tuple[views.Key, Indices]:
    """A key in two steps: a view, then index tensors for some of that view's axes."""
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
            indices.append((len(basic) - dropped, entry))
            basic += [views.WHOLE] * _axes_used(entry)
    return tuple(basic), indices


def _getitem(x: Tensor, key: Any) -> Tensor:
    basic, indices = _parse(x._shape, key)
    view = views.basic_index(x, basic)
    return Places.of(view, indices).read() if indices else view


def _as_value(value: Any, dtype: dtypes.DType) -> Tensor:
    if isinstance(value, Tensor):
        return maps.cast(value, dtype)
    lossy = isinstance(value, (complex, np.complexfloating)) and not dtype.is_complex
    if lossy or value is None or isinstance(value, (str, bytes, dict)):
        raise errors.ArgumentError(f"cannot assign {value!r} to a {dtype.label} tensor")
    if isinstance(value, maps.SCALARS):
        return creation.constant(value, dtype)
    return to_tensor(value, dtype)


def _assign(x: Tensor, indices: Indices, value: Tensor) -> None:
    (axis, mask), *others = indices
    if mask.dtype is dtypes.bool_ and not (others or value.ndim):
        after = x.ndim - axis - mask.ndim
        if mask.ndim == x.ndim or writes.is_recorded(x, value):  # no positions need be found
            covered = x._shape[axis:][: mask.ndim]
            mask = views.reshape(flat_mask(mask, covered), (*covered, *[1] * after))
            writes.write(x, arithmetic.where(mask, value, x), consume=True)
            return
    places = Places.of(x, indices)
    places.write(fitted(value, places.shape))


def _setitem(x: Tensor, key: Any, value: Any) -> None:
    value = _as_value(value, x.dtype)
    basic, indices = _parse(x._shape, key)
    if not indices:
        value = fitted(value, views.slice_shape(x._shape, basic))
        writes.write_view(x, views.slice_view, value, key=basic)
    elif all(entry is views.WHOLE for entry in basic):
        _assign(x, indices, value)
    else:
        view = views.basic_index(x, basic)
        _assign(view, indices, value)
        if not view._view:  # in a Program, views alias nothing
            writes.write_view(x, views.slice_view, view, key=basic)


def assigned(x: Tensor, index: Any, value: Any) -> Tensor:
    """A copy of `x` after `x[index] = value`."""
    result = maps.copy(x)
    result[index] = value
    return result


def _on_own_device(function: Any, x: Tensor, *arguments: Any) -> Any:
    result = devices.beside(x, function, x, *arguments)
    return result if result is None else result._transfer(devices.of(x._data))


def _named(name: str, function: Any) -> Any:
    def method(*arguments: Any) -> Any:
        try:
            graph = state.graph
            if settings.gpus and graph is None:  # indices and values may lie anywhere
                return _on_own_device(function, *arguments)
            return graph.call(name, function, arguments, {}) if graph else function(*arguments)
        except (ValueError, TypeError, IndexError, MemoryError) as error:
            errors.label(error, name)
            raise

    return method


METHODS = {"__getitem__": _named("getitem", _getitem), "__setitem__": _named("setitem", _setitem)}
