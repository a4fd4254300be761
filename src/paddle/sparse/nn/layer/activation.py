"""Activations as layers. Each calls the function of its name in `sparse.nn.functional`."""

from __future__ import annotations

from paddle.nn.layer.layers import Layer
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.nn import functional

__all__ = ["LeakyReLU", "ReLU", "ReLU6", "Softmax"]


class _Named(Layer):
    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self._name = name

    def extra_repr(self) -> str:
        return f"name={self._name}" if self._name else ""


class ReLU(_Named):
    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.relu(x)


class ReLU6(_Named):
    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.relu6(x)


class LeakyReLU(_Named):
    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__(name)
        self._negative_slope = negative_slope

    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.leaky_relu(x, self._negative_slope)


class Softmax(_Named):
    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.softmax(x, self._axis)
