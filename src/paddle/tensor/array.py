"""Lists of tensors whose length a graph decides."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from oarlock.core import dtypes
from oarlock.core.errors import CaptureError
from oarlock.core.symbolic import SymbolicInt
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from paddle._arguments import as_axis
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
