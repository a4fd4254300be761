"""Primitives that rearrange elements without computing any."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import memory, sizes, strides, tracked
from oarlock.core.device_array import DeviceArray
from oarlock.core.primitive import Primitive, Rule
from oarlock.core.sizes import Dim, Shape
from oarlock.core.state import settings, state
from oarlock.core.strides import Strides
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives.creation import check_shape, full, spread, zeros_like
from oarlock.primitives.maps import copy

Layout = tuple[int, Strides]
Key = tuple[Any, ...]
"""For each axis an index or (start, stop, step); a None between them inserts an axis."""


class Restride(Primitive):
    """A primitive that only changes where elements are found.

    layout: (old shape, old strides, parameters) -> (added offset, new strides), or None if no
        strides can express the result.
    """

    def __init__(
        self,
        name: str,
        kernel: Callable[..., Any],
        infer: Callable[..., Shape],
        layout: Callable[..., Layout | None],
        rule: Rule | None,
    ) -> None:
        super().__init__(
            name, kernel, lambda x, **kw: (infer(x.shape, **kw), x.dtype), grads=[rule], role="view"
        )
        self.layout = layout


class View(Restride):
    """A Restride whose result aliases its operand: each sees the other's in-place writes."""

    overlaps = False  # whether it may show an element more than once

    def apparent_strides(self, parent: Tensor, steps: Strides, params: dict[str, Any]) -> Any:
        """Those of the result, given those of `parent`."""
        return self.layout(parent._shape, steps, **params)[1]  # type: ignore[index]

    def __call__(self, x: Tensor, **params: Any) -> Tensor:  # type: ignore[override]
        result = self.dispatch((x,), params)
        if state.graph is not None:
            if not state.graph.aliasing:
                return result
            x = state.graph.traced(x)
        if self is _reshape and x._view and needs_copy(x, params["shape"]):
            if state.graph is None and _may_share(result._data, x._data):
                result._data = memory.copy(result._data)
            return result
        result._view, result._storage = (x, self, params), x._shared()
        result._storage.add_view(result)
        if self is _reshape and x._view and state.graph and not sizes.is_known(x._shape):
            result._storage.doubtful = True
        return result

    def evaluate(self, arrays: Sequence[Any], params: dict[str, Any]) -> Any:
        try:
            return self.kernel(arrays[0], **params)
        except Exception:
            return super().evaluate(arrays, params)  # fails too, and says why


def _may_share(a: Any, b: Any) -> bool:
    return a.base is b.base if type(a) is DeviceArray else np.may_share_memory(a, b)


def strides_of(x: Tensor) -> Strides:
    """The strides that `x` appears to have, whatever the layout of its memory."""
    path = []
    while x._view and x._strides[0] is not x._view:
        path.append((x, x._view))
        x = x._view[0]
    result = x._strides[1] if x._view else strides.contiguous(x._shape)
    for x, (parent, view, params) in reversed(path):
        if state.graph is None or sizes.is_known((parent._shape, *params.values())):
            result = view.apparent_strides(parent, result, params)
        else:
            result = strides.contiguous(x._shape)
        x._strides = x._view, result
    return result


def needs_copy(x: Tensor, shape: Shape) -> bool:
    """Whether it is known that no strides show the elements of `x` in `shape`."""
    known = state.graph is None or sizes.is_known((x._shape, shape))
    return known and strides.reshaped(x._shape, strides_of(x), shape) is None


def _reshape_kernel(x: np.ndarray, shape: Shape) -> np.ndarray:
    if x.size < settings.compile_primitive:
        return x.reshape(shape)
    try:
        return x.reshape(shape, copy=False)
    except ValueError:
        return copy.evaluate([x], {}).reshape(shape)


def _reshape_shape(old: Shape, shape: Shape) -> Shape:
    if sizes.differ(math.prod(old), math.prod(check_shape(shape))):
        raise ValueError(f"cannot reshape {list(old)} ({math.prod(old)} elements) to {list(shape)}")
    return shape


def _reshape_layout(old: Shape, old_strides: Strides, shape: Shape) -> Layout | None:
    new = strides.reshaped(old, old_strides, shape)
    return None if new is None else (0, new)


_reshape = View(
    "reshape", _reshape_kernel, _reshape_shape, _reshape_layout, lambda g, like: reshape(g, like)
)


def reshape(x: Tensor, shape: Sequence[Any]) -> Tensor:
    """Every size is given: there is no -1."""
    return _reshape(x, shape=tuple(shape))


def flatten(x: Tensor) -> Tensor:
    return reshape(x, (math.prod(x._shape),))


def _transpose_shape(old: Shape, axes: tuple[int, ...]) -> Shape:
    if sorted(axes) != list(range(len(old))):
        raise ValueError(f"{list(axes)} is not a permutation of the axes of shape {list(old)}")
    return tuple(old[axis] for axis in axes)


_transpose = View(
    "transpose",
    lambda x, axes: x.transpose(axes),
    _transpose_shape,
    lambda old, old_strides, axes: (0, tuple(old_strides[axis] for axis in axes)),
    lambda g, axes: transpose(g, sorted(range(len(axes)), key=axes.__getitem__)),
)


def transpose(x: Tensor, axes: Sequence[int]) -> Tensor:
    return _transpose(x, axes=tuple(axes))


def move_axes(x: Tensor, sources: Sequence[int], destinations: Sequence[int]) -> Tensor:
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for destination, source in sorted(zip(destinations, sources)):
        order.insert(destination, source)
    return transpose(x, order)


def matrix_transpose(x: Tensor) -> Tensor:
    return transpose(x, (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2))


def _slice_size(size: int, entry: tuple[Any, ...]) -> int:
    return len(range(*slice(*entry).indices(size)))


def slice_shape(old: Shape, key: Key) -> Shape:
    shape, axis = [], 0
    for entry in key:
        if entry is None:
            shape.append(1)
            continue
        size = old[axis]
        if type(entry) is tuple:
            whole = entry[:2] == (None, None) and entry[2] in (None, 1, -1)
            shape.append(size if whole else sizes.deferred(_slice_size, size, entry))
        elif sizes.is_known((entry, size)) and not -size <= entry < size:
            raise IndexError(f"index {entry} is out of range for axis {axis} of shape {list(old)}")
        axis += 1
    return (*shape, *old[axis:])


def _walk(size: int, entry: tuple[Any, ...]) -> tuple[int, int]:
    """A slice's first index, and its step; 0 if it takes one element."""
    taken = range(*slice(*entry).indices(size))
    return taken.start, 0 if len(taken) == 1 else taken.step


def slice_layout(old: Shape, old_strides: Strides, key: Key) -> Layout:
    offset, new, axis = 0, [], 0
    for entry in key:
        if entry is None:
            new.append(0)
            continue
        if type(entry) is tuple:
            start, step = (0, 1) if entry == WHOLE else tracked.call(_walk, old[axis], entry)
            offset += start * old_strides[axis]
            new.append(step * old_strides[axis])
        else:
            offset += entry % old[axis] * old_strides[axis]
        axis += 1
    return offset, (*new, *old_strides[axis:])


slice_view = View(
    "slice",
    lambda x, key: x[*[slice(*entry) if type(entry) is tuple else entry for entry in key], ...],
    slice_shape,
    slice_layout,
    lambda g, like, key: put_slice(full(like, 0, g.dtype), key, g),
)
WHOLE = (None, None, None)


def basic_index(x: Tensor, key: Key) -> Tensor:
    return slice_view(x, key=key)


def narrow(x: Tensor, axis: int, start: Any, stop: Any, step: Any = None) -> Tensor:
    """`x[start:stop:step]` along one axis."""
    return slice_view(x, key=(*[WHOLE] * axis, (start, stop, step)))


def restrided_array(x: Any, shape: Shape, steps: Strides) -> Any:
    """The memory from the first element of `x` on, by unchecked strides in bytes."""
    if type(x) is DeviceArray:
        return x.restrided(shape, steps)
    return np.lib.stride_tricks.as_strided(x.view(f"V{x.itemsize}"), shape, steps).view(x.dtype)


def _diagonal_length(rows: int, columns: int, offset: int) -> int:
    return max(0, min(rows + min(offset, 0), columns - max(offset, 0)))


def _others(values: Shape, axes: tuple[int, int]) -> Shape:
    return tuple(value for axis, value in enumerate(values) if axis not in axes)


def diagonal_shape(old: Shape, offset: int, axes: tuple[int, int]) -> Shape:
    rows, columns = old[axes[0]], old[axes[1]]
    square = rows == columns and offset == 0
    length = rows if square else sizes.deferred(_diagonal_length, rows, columns, offset)
    return (*_others(old, axes), length)


def _diagonal_layout(old: Shape, steps: Strides, offset: int, axes: tuple[int, int]) -> Layout:
    down, across = steps[axes[0]], steps[axes[1]]
    return max(offset, 0) * across - min(offset, 0) * down, (*_others(steps, axes), down + across)


def _diagonal_kernel(x: np.ndarray, offset: int, axes: tuple[int, int]) -> np.ndarray:
    if type(x) is np.ndarray and x.flags.forc and x.flags.writeable and abs(offset) < x.size:
        result = x.diagonal(offset, *axes)  # much the quicker way, but it comes read-only
        result.setflags(write=True)
        return result
    starts = {axes[0]: max(-offset, 0), axes[1]: max(offset, 0)}
    corner = x[*[slice(starts.get(axis), None) for axis in range(x.ndim)]]
    _, steps = _diagonal_layout(x.shape, x.strides, offset, axes)
    return restrided_array(corner, diagonal_shape(x.shape, offset, axes), steps)


diagonal_view = View(
    "diagonal",
    _diagonal_kernel,
    diagonal_shape,
    _diagonal_layout,
    lambda g, like, offset, axes: put_diagonal(full(like, 0, g.dtype), g, offset, axes),
)


def diagonal(x: Tensor, offset: int = 0, axes: tuple[int, int] | None = None) -> Tensor:
    """A diagonal of two axes, by default the last two, as the last axis."""
    return diagonal_view(x, offset=offset, axes=axes or (x.ndim - 2, x.ndim - 1))


def put_diagonal(
    x: Tensor, value: Tensor, offset: int = 0, axes: tuple[int, int] | None = None
) -> Tensor:
    """A copy of `x` in which `diagonal(x, offset, axes)` holds `value`."""
    params = ("offset", offset), ("axes", axes or (x.ndim - 2, x.ndim - 1))
    return put_view(x, value, view=diagonal_view, params=params)


stop_gradient = View(
    "stop_gradient", lambda x: x.view(), lambda old: old, lambda _, steps: (0, steps), None
)


def _broadcast_shape(old: Shape, shape: Shape) -> Shape:
    added = len(check_shape(shape)) - len(old)
    problem = "the target has fewer axes" if added < 0 else None
    for axis, have in enumerate(() if problem else old):
        if have != 1 and sizes.differ(have, shape[added + axis]):
            problem = problem or f"axis {axis} has size {have}, not {shape[added + axis]}"
    if problem:
        raise ValueError(f"cannot broadcast shape {list(old)} to {list(shape)}: {problem}")
    return shape


_broadcast_to = Restride(
    "broadcast_to",
    spread,
    _broadcast_shape,
    lambda old, old_strides, shape: (0, (0,) * (len(shape) - len(old)) + old_strides),
    lambda g: g,
)


def broadcast_to(x: Tensor, shape: Sequence[Any]) -> Tensor:
    """Behaves as a copy."""
    data, shape = x._data, tuple(shape)
    if state.graph is None and x._node is None and type(data) is np.ndarray:  # nothing to record
        return wrap(
            spread(data, _broadcast_shape(data.shape, shape) if data.ndim else check_shape(shape))
        )
    return _broadcast_to(x, shape=shape)


def _put_view_kernel(x: np.ndarray, y: np.ndarray, view: View, params: Any) -> np.ndarray:
    result = memory.copy(x)
    view.kernel(result, **dict(params))[...] = y
    return result


def _put_view_type(x: Any, y: Any, view: View, params: Any) -> tuple[Shape, np.dtype]:
    expected, _ = view.infer(x, **dict(params))
    if sizes.shapes_differ(y.shape, expected):
        raise ValueError(f"the values must have shape {list(expected)}, got {list(y.shape)}")
    return x.shape, x.dtype


put_view: Primitive = Primitive(
    "put_view",
    _put_view_kernel,
    _put_view_type,
    grads=[
        lambda g, view, params: put_view(
            g, zeros_like(view(g, **dict(params))), view=view, params=params
        ),
        lambda g, view, params: view(g, **dict(params)),
    ],
    role="join",
)
"""A copy of the first operand in which `view` of it holds the second."""


def put_slice(x: Tensor, key: Key, value: Tensor) -> Tensor:
    """A copy of `x` in which `basic_index(x, key)` holds `value`."""
    return put_view(x, value, view=slice_view, params=(("key", key),))


def _concat_type(*parts: Any, axis: int, lengths: Shape) -> tuple[Shape, np.dtype]:
    first = parts[0]
    shape = list(first.shape)
    for part in parts:
        if part.dtype != first.dtype:
            raise ValueError(f"the tensors must have one dtype, got {first.dtype} and {part.dtype}")
        if part.ndim != first.ndim or any(
            sizes.differ(size, shape[i]) for i, size in enumerate(part.shape) if i != axis
        ):
            raise ValueError(f"shapes {shape} and {list(part.shape)} differ outside axis {axis}")
        shape = [size if type(have) is Dim else have for have, size in zip(shape, part.shape)]
    shape[axis] = sum(lengths)
    return tuple(shape), first.dtype


def _concat_rule(g: Tensor, axis: int, lengths: Shape) -> list[Tensor]:
    parts, start = [], 0
    for length in lengths:
        parts.append(narrow(g, axis, start, start + length))
        start += length
    return parts


_concat = Primitive(
    "concat",
    lambda *parts, axis, lengths: np.concatenate(parts, axis),
    _concat_type,
    vjp=_concat_rule,
    role="join",
)


def concat(parts: Sequence[Tensor], axis: int) -> Tensor:
    lengths = tuple(part._shape[axis] if axis < part.ndim else 0 for part in parts)
    return _concat(*parts, axis=axis, lengths=lengths)
