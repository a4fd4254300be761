"""Layers that hold a row of other layers."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from typing import Any, Self

from paddle.nn.layer.layers import Layer

__all__ = ["LayerList", "Sequential"]


class _Row(Layer):
    """List operations on the sublayers."""

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[Layer]:
        return iter(self._sub_layers.values())

    def _key(self, index: int | str) -> str:
        if isinstance(index, str):
            return index
        if not -len(self) <= operator.index(index) < len(self):
            name = type(self).__name__
            raise IndexError(f"{name}: index {index} is out of range for {len(self)} layers")
        return list(self._sub_layers)[index]

    def _refill(self, entries: list[tuple[str, Layer]]) -> None:
        """Replace the sublayers. Those that go by numbers are renumbered."""
        for name in list(self._sub_layers):
            delattr(self, name)
        for position, (name, layer) in enumerate(entries):
            self.add_sublayer(str(position) if name.isdigit() else name, layer)

    def __setitem__(self, index: int | str, layer: Layer) -> None:
        self.add_sublayer(self._key(index), layer)

    def __delitem__(self, index: int | str | slice) -> None:
        for name in (
            list(self._sub_layers)[index] if isinstance(index, slice) else [self._key(index)]
        ):
            delattr(self, name)

    def append(self, sublayer: Layer) -> Self:
        number = len(self)
        while str(number) in self._sub_layers:
            number += 1
        self.add_sublayer(str(number), sublayer)
        return self

    def extend(self, sublayers: Iterable[Layer]) -> Self:
        for layer in list(sublayers):
            self.append(layer)
        return self

    def insert(self, index: int, sublayer: Layer) -> Self:
        if index != len(self):
            self._key(index)
        *entries, new = self.append(sublayer)._sub_layers.items()
        entries.insert(index, new)
        self._refill(entries)
        return self


class Sequential(_Row):
    """Calls its layers in turn. They are given alone, as (name, layer) pairs, or in a dict."""

    def __init__(self, *layers: Any) -> None:
        super().__init__()
        if len(layers) == 1 and isinstance(layers[0], dict):
            layers = tuple(layers[0].items())
        for position, entry in enumerate(layers):
            name, layer = entry if isinstance(entry, (list, tuple)) else (str(position), entry)
            self.add_sublayer(name, layer)

    def __getitem__(self, name: int | str | slice) -> Any:
        if isinstance(name, slice):
            return Sequential(*list(self)[name])
        return self._sub_layers[self._key(name)]

    def forward(self, input: Any) -> Any:
        for layer in self._sub_layers.values():
            input = layer(input)
        return input


class LayerList(_Row):
    """A list whose layers count as sublayers."""

    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        super().__init__()
        self.extend(() if sublayers is None else sublayers)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return LayerList(list(self)[idx])
        return self._sub_layers[self._key(idx)]

    def __delitem__(self, index: int | str | slice) -> None:
        super().__delitem__(index)
        self._refill(list(self._sub_layers.items()))

    def __add__(self, other: Iterable[Layer]) -> LayerList:
        return LayerList([*self, *other])

    def __iadd__(self, other: Iterable[Layer]) -> Self:
        return self.extend(other)

    def pop(self, key: int | slice) -> Any:
        removed = self[key]
        del self[key]
        return removed
