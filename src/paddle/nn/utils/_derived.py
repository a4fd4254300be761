"""A weight that is computed from other parameters before each call."""

from __future__ import annotations

from typing import Any, Self

from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import Parameter


class Derived:
    """The forward pre-hook that sets the layer's attribute `name`."""

    def __init__(self, name: str, dim: int) -> None:
        self.name, self.dim = name, dim
        self._set_aside: list[Tensor] = []

    def compute_weight(self, layer: Layer) -> Tensor:
        raise NotImplementedError

    def __call__(self, layer: Layer, inputs: Any) -> None:
        if state.graph is not None:
            self._set_aside.append(layer._buffers[self.name])
        layer._buffers[self.name] = self.compute_weight(layer)

    def _restore(self, layer: Layer, inputs: Any, output: Any) -> None:
        """A graph's value must not stay behind in the layer."""
        if self._set_aside:
            layer._buffers[self.name] = self._set_aside.pop()

    @classmethod
    def find(cls, layer: Layer, name: str) -> Self | None:
        hooks = layer._forward_pre_hooks.values()
        return next((hook for hook in hooks if isinstance(hook, cls) and hook.name == name), None)

    @classmethod
    def replaced(cls, function: str, layer: Layer, name: str) -> Parameter:
        """The parameter for which such a hook is to stand in."""
        if cls.find(layer, name):
            raise RuntimeError(f"{function}: {name!r} of {type(layer).__name__} has one already")
        if layer._parameters.get(name) is None:
            raise KeyError(f"{function}: {type(layer).__name__} has no parameter {name!r}")
        return layer._parameters[name]

    def attach(self, layer: Layer, weight: Tensor) -> None:
        layer._recomputed |= {self.name}  # or a trace would take it for a lasting change
        layer.register_buffer(self.name, weight, persistable=False)
        self._handles = [
            layer.register_forward_pre_hook(self),
            layer.register_forward_post_hook(self._restore, always_call=True),
        ]

    def detach(self, layer: Layer) -> None:
        for handle in self._handles:
            handle.remove()
        delattr(layer, self.name)
        layer._recomputed -= {self.name}
