"""Activations as layers. Each calls the function of its name in `nn.functional`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock.core.tensor import Tensor
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.layer.layers import Layer


class _Activation(Layer):
    _function: Callable[..., Tensor]

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self._name = name
        self._options: dict[str, Any] = {}

    def forward(self, x: Tensor) -> Tensor:
        return type(self)._function(x, *self._options.values())

    def extra_repr(self) -> str:
        shown = self._options | ({"name": self._name} if self._name else {})
        return ", ".join(f"{key}={value}" for key, value in shown.items())


class ReLU(_Activation):
    _function = functional.relu


class ReLU6(_Activation):
    _function = functional.relu6


class LeakyReLU(_Activation):
    _function = functional.leaky_relu

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__(name)
        self._options = {"negative_slope": negative_slope}


class ELU(_Activation):
    _function = functional.elu

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self._options = {"alpha": alpha}


class GELU(_Activation):
    _function = functional.gelu

    def __init__(self, approximate: bool | str = False, name: str | None = None) -> None:
        super().__init__(name)
        self._options = {"approximate": approximate}


class Silu(_Activation):
    _function = functional.silu

    def __init__(self, inplace: bool = False, name: str | None = None) -> None:
        super().__init__(name)
        self._options = {"inplace": inplace}


class Swish(_Activation):
    _function = functional.swish


class Sigmoid(_Activation):
    _function = functional.sigmoid


class Tanh(_Activation):
    _function = functional.tanh


class Softplus(_Activation):
    _function = functional.softplus

    def __init__(self, beta: float = 1, threshold: float = 20, name: str | None = None) -> None:
        super().__init__(name)
        self._options = {"beta": beta, "threshold": threshold}


class Hardswish(_Activation):
    _function = functional.hardswish


class Hardsigmoid(_Activation):
    _function = functional.hardsigmoid


class Softmax(_Activation):
    _function = functional.softmax

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._options = {"axis": axis}


class LogSoftmax(_Activation):
    _function = functional.log_softmax

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._options = {"axis": axis}


SiLU = Silu

export(globals())
