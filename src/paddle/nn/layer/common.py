"""The plainest layers."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle._arguments import ShapeLike
from paddle._lazy import load_on_use
from paddle.nn import functional
from paddle.nn.layer._keywords import shown
from paddle.nn.layer.layers import Layer

__all__ = ["Bilinear", "Flatten", "Identity", "Linear", "Unflatten"]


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


class Unflatten(Layer):
    """Splits one axis into several of the sizes `shape`, one of which may be -1."""

    def __init__(self, axis: int, shape: ShapeLike, name: str | None = None) -> None:
        super().__init__()
        self.axis, self.shape, self.name = axis, shape, name

    def forward(self, input: Tensor) -> Tensor:
        return input.unflatten(self.axis, self.shape)

    def extra_repr(self) -> str:
        return shown(self, "axis", "shape", name=None)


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
        self._weight_attr, self._bias_attr = weight_attr, bias_attr
        self._dtype = self._helper.get_default_dtype()
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)
        self.name = name

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        (rows, columns), dtype = self.weight.shape, self.weight.dtype.label
        name = f", name={self.name}" if self.name else ""
        return f"in_features={rows}, out_features={columns}, dtype={dtype}{name}"


class Bilinear(Layer):
    """Output k is x1 @ weight[k] @ x2 + bias[0, k], for each pair of rows."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        shape = [out_features, in1_features, in2_features]
        self._out_features, self._in1_features, self._in2_features = shape
        self._weight_attr, self._bias_attr, self._name = weight_attr, bias_attr, name
        self._dtype = self._helper.get_default_dtype()
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self.create_parameter([1, out_features], bias_attr, is_bias=True)

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return functional.bilinear(x1, x2, self.weight, self.bias)

    def extra_repr(self) -> str:
        return shown(self, "_in1_features", "_in2_features", "_out_features", "_dtype", _name=None)


# Paddle keeps these in this module too.
_ELSEWHERE = [
    *("AlphaDropout", "Dropout", "Dropout2D", "Dropout3D", "FeatureAlphaDropout"),
    *("CosineSimilarity", "Embedding", "Fold", "Unfold"),
    *("Upsample", "UpsamplingBilinear2D", "UpsamplingNearest2D"),
    *(
        f"{kind}Pad{rank}{suffix}"
        for kind in ("", "Circular", "Constant", "Reflection", "Replication", "Zero")
        for rank in "123"
        for suffix in ("Dd" if kind else "D")
    ),
]
__getattr__ = load_on_use(globals(), dict.fromkeys(_ELSEWHERE, "nn.layer"))
