"""Layers that hold other layers, or parameters, as a list or a dict does."""

from __future__ import annotations

import operator
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self

from paddle._operator import export
from paddle.nn.layer._keywords import aliased
from paddle.nn.layer._members import WrongMemberError
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import Parameter


class _PositionError(IndexError, KeyError, AssertionError):
    """Paddle raises any of these, depending on the container."""

    __str__ = IndexError.__str__


def _key_at(container: Layer, table: dict[str, Any], index: int | str) -> str:
    if isinstance(index, str):
        return index
    if not -len(table) <= operator.index(index) < len(table):
        name = type(container).__name__
        raise _PositionError(f"{name}: index {index} is out of range for {len(table)} members")
    return list(table)[index]


def _pairs(container: Layer, given: Any) -> list[tuple[str, Any]]:
    """The entries of a mapping or container, or of an iterable of pairs."""
    name = type(container).__name__
    if not isinstance(given, Iterable):
        raise WrongMemberError(f"{name}: needs a mapping or pairs, got {type(given).__name__}")
    pairs = list(given.items() if isinstance(given, (Mapping, _Dict)) else given)
    for pair in pairs:
        if not isinstance(pair, (list, tuple)) or len(pair) != 2:
            raise ValueError(f"{name}: needs pairs of a name and a member, got {pair!r}")
    return pairs


class _Row(Layer):
    """List operations on the sublayers."""

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[Layer]:
        return iter(self._sub_layers.values())

    def _key(self, index: int | str) -> str:
        return _key_at(self, self._sub_layers, index)

    def _refill(self, entries: list[tuple[str, Layer]]) -> None:
        """Replace the sublayers. Those that go by numbers are renumbered."""
        self._sub_layers.clear()
        for position, (name, layer) in enumerate(entries):
            self.add_sublayer(str(position) if name.isdigit() else name, layer)

    def __setitem__(self, index: int | str, layer: Layer) -> None:
        if index == len(self):
            self.append(layer)
        else:
            self.add_sublayer(self._key(index), layer)

    def __delitem__(self, index: int | str | slice) -> None:
        for name in (
            list(self._sub_layers)[index] if isinstance(index, slice) else [self._key(index)]
        ):
            del self._sub_layers[name]

    @aliased(module="sublayer")
    def append(self, sublayer: Layer) -> Self:
        number = len(self)
        while str(number) in self._sub_layers:
            number += 1
        self.add_sublayer(str(number), sublayer)
        return self

    @aliased(modules="sublayers", sequential="sublayers")
    def extend(self, sublayers: Iterable[Layer]) -> Self:
        for layer in list(sublayers):
            self.append(layer)
        return self

    @aliased(module="sublayer")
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

    @aliased(modules="sublayers")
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

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if not name.isdigit()]

    def __add__(self, other: Iterable[Layer]) -> LayerList:
        return LayerList([*self, *other])

    def __iadd__(self, other: Iterable[Layer]) -> Self:
        return self.extend(other)

    def pop(self, key: int | slice) -> Any:
        removed = self[key]
        del self[key]
        return removed


class _Dict(Layer):
    """Dict operations on one of the tables."""

    @property
    def _entries(self) -> dict[str, Any]:
        raise NotImplementedError

    def __getitem__(self, key: str) -> Any:
        return self._entries[str(key)]

    def __delitem__(self, key: str) -> None:
        del self._entries[str(key)]

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, key: object) -> bool:
        return str(key) in self._entries

    def keys(self) -> KeysView[str]:
        return self._entries.keys()

    def values(self) -> ValuesView[Any]:
        return self._entries.values()

    def items(self) -> ItemsView[str, Any]:
        return self._entries.items()

    def pop(self, key: str) -> Any:
        return self._entries.pop(str(key))

    def clear(self) -> None:
        self._entries.clear()


class LayerDict(_Dict):
    """A dict whose layers count as sublayers."""

    @aliased(modules="sublayers")
    def __init__(self, sublayers: Any = None) -> None:
        super().__init__()
        self.update(() if sublayers is None else sublayers)

    @property
    def _entries(self) -> dict[str, Any]:
        return self._sub_layers

    def __setitem__(self, key: str, sublayer: Layer) -> None:
        self.add_sublayer(key, sublayer)

    @aliased(modules="sublayers")
    def update(self, sublayers: Any) -> None:
        for key, layer in _pairs(self, sublayers):
            self[key] = layer


class ParameterDict(_Dict):
    """A dict whose parameters count as this layer's."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(() if parameters is None else parameters)

    @property
    def _entries(self) -> dict[str, Any]:
        return self._parameters

    def __setitem__(self, key: str, param: Parameter) -> None:
        self.add_parameter(key, param)

    def update(self, parameters: Any) -> None:
        for key, parameter in _pairs(self, parameters):
            self[key] = parameter


class ParameterList(Layer):
    """A list whose parameters count as this layer's."""

    def __init__(self, parameters: Iterable[Parameter] | None = None) -> None:
        super().__init__()
        for parameter in () if parameters is None else parameters:
            self.append(parameter)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return ParameterList(list(self)[idx])
        return self._parameters[_key_at(self, self._parameters, idx)]

    def __setitem__(self, idx: int, param: Parameter) -> None:
        if idx == len(self):
            self.append(param)
        else:
            self.add_parameter(_key_at(self, self._parameters, idx), param)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self._parameters.values())

    def append(self, parameter: Parameter) -> Self:
        self.add_parameter(str(len(self)), parameter)
        return self


ModuleList, ModuleDict = LayerList, LayerDict

export(globals())
