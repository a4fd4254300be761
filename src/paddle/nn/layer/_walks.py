"""Walks over a layer's members."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self, cast

from oarlock.core.tensor import Tensor
from paddle.nn.layer._keywords import aliased
from paddle.nn.layer._members import Holder
from paddle.nn.parameter import Parameter

if TYPE_CHECKING:
    from paddle.nn.layer.layers import Layer

_recurse = aliased(recurse="include_sublayers")


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Walks(Holder):
    """Each gives a layer before its sublayers, and by default a shared member only once."""

    def named_children(self) -> Iterator[tuple[str, Layer]]:
        seen = {id(None)}
        for name, layer in self._sub_layers.items():
            if id(layer) not in seen:
                seen.add(id(layer))
                yield name, layer

    def children(self) -> Iterator[Layer]:
        return (layer for _, layer in self.named_children())

    def named_sublayers(
        self: Any,
        prefix: str = "",
        include_self: bool = False,
        layers_set: set[Layer] | None = None,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Layer]]:
        seen = set() if layers_set is None else layers_set
        if include_self and self not in seen:
            yield prefix, self
        if remove_duplicate:
            seen.add(self)
        for name, layer in self._sub_layers.items():
            if layer is not None and layer not in seen:
                yield from layer.named_sublayers(
                    _joined(prefix, name), True, seen, remove_duplicate
                )

    def sublayers(self, include_self: bool = False) -> list[Layer]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def named_modules(
        self, memo: set[Layer] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Layer]]:
        return self.named_sublayers(prefix, True, memo, remove_duplicate)

    def modules(self) -> Iterator[Layer]:
        return (layer for _, layer in self.named_modules())

    def _named(
        self, table: str, prefix: str, deep: bool, unique: bool
    ) -> Iterator[tuple[str, Any]]:
        seen = set()
        layers = self.named_sublayers(prefix, True, None, unique) if deep else [(prefix, self)]
        for path, layer in layers:
            for name, tensor in getattr(layer, table).items():
                if tensor is not None and not (unique and id(tensor) in seen):
                    seen.add(id(tensor))
                    yield _joined(path, name), tensor

    @_recurse
    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named("_parameters", prefix, include_sublayers, remove_duplicate)

    @_recurse
    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        return [tensor for _, tensor in self.named_parameters("", include_sublayers)]

    @_recurse
    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named("_buffers", prefix, include_sublayers, remove_duplicate)

    @_recurse
    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [tensor for _, tensor in self.named_buffers("", include_sublayers)]

    def apply(self, fn: Callable[[Layer], Any]) -> Self:
        """Call `fn` on every sublayer, innermost first, and then on this layer."""
        for layer in self.children():
            layer.apply(fn)
        fn(cast("Layer", self))
        return self
