"""The plainest layers."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle.nn import functional
from paddle.nn.layer.layers import Layer

__all__ = ["Flatten", "Identity", "Linear"]


class Identity(Layer):
    """Returns its input. It takes any arguments, so that it can stand in for another layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Flatten(Layer):
    """Merges the axes from `start_axis` to `stop_axis`."""

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        super().__init__()
        self.start_axis, self.stop_axis = start_axis, stop_axis

    def forward(self, input: Tensor) -> Tensor:
        return input.flatten(self.start_axis, self.stop_axis)


class Linear(Layer):
    """input @ weight + bias, where `weight` has shape [in_features, out_features]."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)
        self.name = name

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        (rows, columns), dtype = self.weight.shape, self.weight.dtype.label
        name = f", name={self.name}" if self.name else ""
        return f"in_features={rows}, out_features={columns}, dtype={dtype}{name}"
