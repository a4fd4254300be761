"""Parameters and activations for a layer that is written as a function."""

from __future__ import annotations

from typing import Any, NoReturn

from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike, ShapeLike
from paddle.nn import functional
from paddle.nn.parameter import ParamAttr, make_parameter
from paddle.utils import unique_name


class LayerHelper:
    """`kwargs` are the function's arguments: its `name`, `act`, `param_attr` and `bias_attr`."""

    def __init__(self, layer_type: str, **kwargs: Any) -> None:
        self.layer_type, self.kwargs = layer_type, kwargs
        self.name = kwargs.get("name") or unique_name.generate(layer_type)

    @property
    def param_attr(self) -> Any:
        return ParamAttr._to_attr(self.kwargs.get("param_attr"))

    @property
    def bias_attr(self) -> Any:
        return ParamAttr._to_attr(self.kwargs.get("bias_attr"))

    def create_parameter(
        self,
        attr: Any,
        shape: ShapeLike,
        dtype: DTypeLike = None,
        is_bias: bool = False,
        default_initializer: Any = None,
    ) -> Any:
        """A parameter that is named after the layer, or None if `attr` is False."""
        return make_parameter(self.name, shape, dtype, attr, is_bias, default_initializer)

    def append_activation(self, input_var: Tensor) -> Tensor:
        """The function of `nn.functional` that `act` names, if any."""
        if (act := self.kwargs.get("act")) is None:
            return input_var
        if not isinstance(act, str):
            raise TypeError(f"{self.layer_type}: the activation must be a name, got {act!r}")
        function = getattr(functional, act, None) or getattr(Tensor, act, None)
        if not callable(function):
            raise ValueError(f"{self.layer_type}: there is no activation {act!r}")
        return function(input_var)

    def append_op(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("append_op: call the operator's function in place of its kernel")
