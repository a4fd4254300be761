"""The nodes that autograd records. Every tensor that carries a gradient points to one."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Sequence
from typing import Any

serials = itertools.count(0, -1)
"""Later nodes get lower numbers, so that a heap yields a result before its operands."""


class Node:
    """The origin of one tensor: `edges` lead to its operands' nodes, None for those without."""

    __slots__ = ("__weakref__", "dtype", "edges", "hooks", "serial", "shape")

    def __init__(self, data: Any, edges: Sequence[Node | None] = ()) -> None:
        self.serial = next(serials)
        self.edges = edges
        self.hooks: dict[Any, Any] | None = None
        self.shape = data.shape
        self.dtype = data.dtype

    @property
    def name(self) -> str:
        """Of what made the tensor, if that has work to do in the backward pass."""
        return ""

    def backward(self, g: Any, edges: Sequence[Node | None]) -> Sequence[Any]:
        """The gradient for each of `edges` that is not None, before broadcasting is undone."""
        return ()

    def release(self) -> None:
        """Drop what was saved for `backward`."""


class Leaf(Node):
    """A tensor that no recorded operator made. `backward` adds up gradients in it."""

    __slots__ = ("tensor",)

    def __init__(self, tensor: Any) -> None:
        super().__init__(tensor._data)
        self.tensor = weakref.ref(tensor)


class Port(Node):
    """One of the several results of a node, whose gradient is a dict by result index."""

    __slots__ = ("index",)

    def __init__(self, data: Any, origin: Node, index: int) -> None:
        super().__init__(data, (origin,))
        self.index = index

    def backward(self, g: Any, edges: Sequence[Node | None]) -> Sequence[Any]:
        return ({self.index: g},)


class Alias(Node):
    """The same tensor under a node of its own, at which a derivative is a partial one."""

    __slots__ = ()

    def backward(self, g: Any, edges: Sequence[Node | None]) -> Sequence[Any]:
        return (g,)


class Several:
    """Stands for the data of a node with several results."""

    shape = dtype = None
