"""A tensor's part in autograd."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oarlock.core.autograd import cleared
from oarlock.core.state import state
from oarlock.core.tape import Leaf, Node
from oarlock.core.tensor import Tensor
from oarlock.primitives import writes
from paddle import autograd
from paddle.tensor._methods.dense import DenseTensor


class GradNode:
    """A step of the backward pass: the gradient rule of one primitive, or a leaf."""

    def __init__(self, node: Node) -> None:
        while not node.name and len(node.edges) == 1 and node.edges[0]:  # it only passes through
            node = node.edges[0]
        self._node = node

    def name(self) -> str:
        if type(self._node) is Leaf:
            return "GradNodeAccumulation"
        return f"{self._node.name.title().replace('_', '')}GradNode"

    @property
    def next_functions(self) -> list[GradNode | None]:
        """The steps that get this one's results; None for an operand without a gradient."""
        return [GradNode(edge) if edge else None for edge in self._node.edges]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GradNode) and self._node is other._node

    def __hash__(self) -> int:
        return hash(self._node)

    def __repr__(self) -> str:
        return f"<{self.name()}>"


def _holder(x: Tensor) -> Tensor:
    """What keeps the `grad` of `x`: in a traced function, its stand-in."""
    return x if state.graph is None or not state.graph.aliasing else state.graph.with_gradient(x)


class Gradients(Tensor):
    @property
    def grad(self) -> Tensor | None:
        """What `backward` has added up for this tensor."""
        return _holder(self)._grad

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        if value is not None and (value._shape, value.dtype) != (self._shape, self.dtype):
            have, got = (f"{t.dtype.label}{list(t._shape)}" for t in (self, value))
            raise ValueError(f"grad: the tensor is {have}, the gradient is {got}")
        _holder(self)._grad = value

    @property
    def grad_(self) -> Tensor | None:
        return self.grad

    def _grad_ivar(self) -> Tensor | None:
        return self.grad

    def _set_grad_ivar(self, value: Tensor) -> None:
        self.grad = value

    def _grad_value(self) -> DenseTensor | None:
        return None if self.grad is None else self.grad.get_tensor()

    def _grad_name(self) -> str:
        return "" if self.grad is None else f"{self.name}@GRAD"

    @property
    def grad_fn(self) -> GradNode | None:
        """The step of the backward pass that takes this tensor's gradient, if it has one."""
        return GradNode(self._node) if self._node else None

    @property
    def is_leaf(self) -> bool:
        return self._node is None or type(self._node) is Leaf

    @property
    def requires_grad(self) -> bool:
        return not self.stop_gradient

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        if not isinstance(value, bool):
            raise TypeError(f"requires_grad must be a bool, got {value!r}")
        self.stop_gradient = not value

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        """Set `requires_grad`, and return this tensor."""
        self.requires_grad = requires_grad
        return self

    def backward(
        self,
        grad_tensor: Tensor | None = None,
        retain_graph: bool = False,
        *,
        dump_backward_graph_path: str | None = None,
    ) -> None:
        """Add the gradient of this tensor's sum, weighted by `grad_tensor`, to the leaves."""
        autograd.backward(
            self, grad_tensor, retain_graph, dump_backward_graph_path=dump_backward_graph_path
        )

    def gradient(self) -> np.ndarray | None:
        return None if self.grad is None else self.grad.numpy()

    def clear_gradient(self, set_to_zero: bool = True) -> None:
        """Make `grad` zero, or None."""
        if self.grad is not None:
            _holder(self)._grad = cleared(self) if set_to_zero else None

    clear_grad = _zero_grads = clear_gradient

    def detach(self) -> Tensor:
        """An alias through which no gradient flows."""
        return writes.detach(self)

    def detach_(self) -> Tensor:
        """Cut this tensor off from its history, and return it."""
        self._node = self._stopped_node = None
        return self

    def retain_grads(self) -> None:
        """Keep a `grad` for this tensor although it is not a leaf."""
        autograd.retain_grads(self)

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> autograd.HookHandle:
        """Call `hook` with this tensor's gradient; what it returns, if anything, replaces that."""
        return autograd.HookHandle(self, hook)
