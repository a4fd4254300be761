"""Lists of tensors whose length a graph decides, and Paddle's functions on tensor arrays."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, AssertedError, CaptureError, RangeError
from oarlock.core.state import state
from oarlock.core.symbolic import SymbolicInt
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, views
from paddle._arguments import DTypeLike, as_axis, as_dtype, as_size
from paddle.tensor.creation import to_tensor


def as_tensor(value: Any) -> Tensor:
    """A tensor, a number or a size as a tensor."""
    if type(value) is SymbolicInt:
        return creation.constant(value.dim, dtypes.int64)
    return value if isinstance(value, Tensor) else to_tensor(value)


class TensorList:
    """Tensors of one shape and dtype, kept `stacked` along a first axis."""

    def __init__(self, items: Iterable[Any] = ()) -> None:
        self.stacked: Tensor | None = None
        self.extend(items)

    @classmethod
    def of(cls, stacked: Tensor | None) -> TensorList:
        made = cls()
        made.stacked = stacked
        return made

    def _elements(self) -> Tensor:
        if self.stacked is None:
            raise IndexError("the list of tensors is empty")
        return self.stacked

    def extend(self, items: Iterable[Any]) -> None:
        parts = [] if self.stacked is None else [self.stacked]
        parts += [views.basic_index(as_tensor(item), (None,)) for item in items]
        if parts:
            self.stacked = views.concat(parts, 0)

    def append(self, item: Any) -> None:
        self.extend([item])

    def __add__(self, items: Iterable[Any]) -> TensorList:
        longer = TensorList.of(self.stacked)
        longer.extend(items)
        return longer

    def pop(self, index: int = -1) -> Tensor:
        if index not in (0, -1):
            raise CaptureError("a list of unknown length gives up only its first or last tensor")
        item, rest = self[index], self[1:] if index == 0 else self[:-1]
        self.stacked = rest.stacked
        return item

    def __getitem__(self, key: Any) -> Any:
        found = maps.copy(self._elements()[key])
        return TensorList.of(found) if isinstance(key, slice) else found

    def __setitem__(self, index: Any, item: Any) -> None:
        self.stacked = maps.copy(self._elements())
        self.stacked[index] = item

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self._elements())

    def __len__(self) -> int:
        return 0 if self.stacked is None else len(self.stacked)

    def stack(self, axis: int = 0) -> Tensor:
        elements = self._elements()
        return maps.copy(views.move_axes(elements, [0], [as_axis(axis, elements.ndim)]))

    def concat(self, axis: int = 0) -> Tensor:
        axis = as_axis(axis, self._elements().ndim - 1)
        return self.stack(axis).flatten(axis, axis + 1)


class TensorArray:
    """An array of tensors in a Program.

    `contents` is a tuple while its length is known. After that the tensors are stacked in one, so
    they need one shape. It is replaced and never changed, so that a branch or loop can tell.
    """

    def __init__(self, dtype: DTypeLike, contents: tuple[Tensor, ...] | Tensor = ()) -> None:
        self.dtype, self.contents = as_dtype(dtype), contents
        _root_graph().arrays.append(weakref.ref(self))

    def stacked(self, like: Tensor | None = None) -> Tensor:
        """The tensors along a first axis. If there is none, they are as those stacked in `like`."""
        if isinstance(self.contents, Tensor):
            return self.contents
        if not self.contents:
            shape = () if like is None else like._shape[1:]
            return creation.full((0, *shape), 0, self.dtype)
        if any(sizes.shapes_differ(x._shape, self.contents[0]._shape) for x in self.contents):
            shapes = [list(x._shape) for x in self.contents]
            raise ValueError(f"an array that is indexed at run time needs one shape, got {shapes}")
        return TensorList(self.contents)._elements()

    def is_dense_tensor_array_type(self) -> bool:
        return True


def _root_graph() -> Any:
    graph = state.graph
    while hasattr(graph, "parent"):
        graph = graph.parent
    return graph


def live_arrays() -> list[TensorArray]:
    """Those of the Program that is being built."""
    return [array for ref in getattr(_root_graph(), "arrays", ()) if (array := ref()) is not None]


Array = list[Tensor] | TensorArray | TensorList


def _position(name: str, array: Any, i: Any) -> Any:
    if not isinstance(array, (list, TensorArray, TensorList)):
        raise ArgumentError(f"{name}: needs an array of tensors, got {type(array).__name__}")
    if not isinstance(i, Tensor) or i.dtype.kind not in "iu" or i._shape not in ((), (1,)):
        raise ArgumentError(f"{name}: the index must be a tensor of one integer, got {i!r}")
    return as_size(i)


def _growth(length: int, position: int) -> int:
    """By how much an array grows when it is written to at `position`."""
    if not 0 <= position <= length:
        raise AssertedError(f"array_write: cannot write at {position} in an array of {length}")
    return int(position == length)


def _written(stacked: Tensor, x: Tensor, position: Any) -> Tensor:
    if sizes.shapes_differ(stacked._shape[1:], x._shape):
        shapes = f"{list(x._shape)} among those of {list(stacked._shape[1:])}"
        raise ValueError(f"array_write: cannot put a tensor of shape {shapes} at run time")
    more = creation.full(
        (sizes.deferred(_growth, stacked._shape[0], position), *x._shape), 0, x.dtype
    )
    longer = views.concat([stacked, more], 0)
    places = views.reshape(creation.iota(longer._shape[0]), (longer._shape[0], *[1] * x.ndim))
    return arithmetic.where(places == creation.constant(position, dtypes.int64), x, longer)


def create_array(dtype: DTypeLike, initialized_list: Sequence[Tensor] | None = None) -> Array:
    """An array of tensors, which in eager mode is a list."""
    items = () if initialized_list is None else initialized_list
    if not isinstance(items, (list, tuple)) or not all(isinstance(x, Tensor) for x in items):
        raise TypeError(f"create_array: initialized_list must hold Tensors, got {items!r}")
    if state.graph is None or state.graph.aliasing:
        return list(items)
    array = TensorArray(dtype)
    for position, x in enumerate(items):
        array_write(x, creation.constant(position, dtypes.int64), array)
    return array


def array_write(x: Tensor, i: Tensor, array: Array | None = None) -> Array:
    """Put `x` at position `i` of `array`, or of a new one, and return that. `i` may be its end."""
    if not isinstance(x, Tensor):
        raise ArgumentError(f"array_write: x must be a Tensor, got {type(x).__name__}")
    array = create_array(x.dtype) if array is None else array
    position, like = _position("array_write", array, i), views.basic_index(x, (None,))
    if isinstance(array, TensorList):
        array.stacked = _written(like[:0] if array.stacked is None else array.stacked, x, position)
    elif isinstance(array, list):
        if not isinstance(position, int):
            raise CaptureError("array_write: a list needs a known index; use create_array")
        array[position : position + 1 - _growth(len(array), position)] = [x]
    elif x.dtype is not array.dtype:
        raise ArgumentError(f"array_write: got {x.dtype.label} for an array of {array.dtype.label}")
    elif isinstance(position, int) and isinstance(items := array.contents, tuple):
        _growth(len(items), position)
        array.contents = (*items[:position], maps.copy(x), *items[position + 1 :])
    else:
        array.contents = _written(array.stacked(like), x, position)
    return array


def _checked(position: int, length: int) -> int:
    if not 0 <= position < length:
        raise RangeError(f"array_read: cannot read at {position} in an array of {length}")
    return position


def array_read(array: Array, i: Tensor) -> Tensor:
    """The tensor at position `i`."""
    position = _position("array_read", array, i)
    if isinstance(array, TensorList):
        stacked = array._elements()
    elif isinstance(array, list):
        if isinstance(position, int):
            return array[_checked(position, len(array))]
        stacked = TensorList(array)._elements()
    elif isinstance(position, int) and isinstance(array.contents, tuple):
        return maps.copy(array.contents[_checked(position, len(array.contents))])
    else:
        stacked = array.stacked()
    position = sizes.deferred(_checked, position, stacked._shape[0])
    return maps.copy(stacked[creation.constant(position, dtypes.int64)])


def array_length(array: Array) -> Any:
    """How many tensors it holds: an integer for a list, and in a Program a tensor of shape [1]."""
    if isinstance(array, (list, TensorList)):
        return len(array)
    if not isinstance(array, TensorArray):
        raise ArgumentError(f"array_length: needs an array of tensors, got {type(array).__name__}")
    items = array.contents
    length = len(items) if isinstance(items, tuple) else items._shape[0]
    return creation.full((1,), length, dtypes.int64)


def tensor_array_to_tensor(
    input: Array, axis: int = 1, use_stack: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The tensors concatenated or stacked along `axis`, and the size of each along it."""
    from paddle.tensor.manipulation import concat, stack

    if not isinstance(input, (list, TensorArray, TensorList)):
        raise ArgumentError(f"tensor_array_to_tensor: needs an array, got {type(input).__name__}")
    items = input.contents if isinstance(input, TensorArray) else input
    dtype = dtypes.int32 if isinstance(input, TensorArray) else dtypes.int64

    def size_of(shape: Sequence[Any]) -> Any:
        return shape[axis] if -len(shape) <= axis < len(shape) else 1

    if isinstance(items, (list, tuple)):
        joined = (stack if use_stack else concat)(list(items), axis)
        return joined, stack([creation.constant(size_of(x._shape), dtype) for x in items])
    every = TensorList.of(items) if isinstance(items, Tensor) else items
    count, *shape = every._elements()._shape
    joined = every.stack(axis) if use_stack else every.concat(axis)
    return joined, creation.full((count,), size_of(shape), dtype)
