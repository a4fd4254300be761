"""Activations as layers. Each calls the function of its name in `nn.functional`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.functional.activation.smooth import SELU_ALPHA, SELU_SCALE
from paddle.nn.initializer import Constant
from paddle.nn.layer._keywords import aliased, other_name, shown
from paddle.nn.layer.layers import Layer


class _Activation(Layer):
    _function: Callable[..., Tensor]  # for one without settings
    _shown: tuple[str, ...] = ()

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self._name = name

    def __setstate__(self, saved: Any) -> None:
        super().__setstate__(saved)
        for key, value in vars(self).pop("_options", {}).items():  # the first release's
            setattr(self, f"_{key}", value)

    def forward(self, x: Tensor) -> Tensor:
        return type(self)._function(x)

    def extra_repr(self) -> str:
        return shown(self, *self._shown, _name=None)


class ReLU(_Activation):
    _function = functional.relu


class ReLU6(_Activation):
    _function = functional.relu6


class Swish(_Activation):
    _function = functional.swish


class Sigmoid(_Activation):
    _function = functional.sigmoid


class Tanh(_Activation):
    _function = functional.tanh


class Hardswish(_Activation):
    _function = functional.hardswish


class Hardsigmoid(_Activation):
    _function = functional.hardsigmoid


class LogSigmoid(_Activation):
    _function = functional.log_sigmoid


class Mish(_Activation):
    _function = functional.mish


class Softsign(_Activation):
    _function = functional.softsign


class Tanhshrink(_Activation):
    _function = functional.tanhshrink


class LeakyReLU(_Activation):
    _shown = ("_negative_slope",)

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__(name)
        self._negative_slope = negative_slope

    def forward(self, x: Tensor) -> Tensor:
        return functional.leaky_relu(x, self._negative_slope)


class ELU(_Activation):
    _shown = ("_alpha",)

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self._alpha = alpha

    def forward(self, x: Tensor) -> Tensor:
        return functional.elu(x, self._alpha)


class CELU(_Activation):
    _shown = ("_alpha",)

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self._alpha = alpha

    def forward(self, x: Tensor) -> Tensor:
        return functional.celu(x, self._alpha)


class SELU(_Activation):
    _shown = ("_scale", "_alpha")

    def __init__(
        self, scale: float = SELU_SCALE, alpha: float = SELU_ALPHA, name: str | None = None
    ) -> None:
        super().__init__(name)
        self._scale, self._alpha = scale, alpha

    def forward(self, x: Tensor) -> Tensor:
        return functional.selu(x, self._scale, self._alpha)


class GELU(_Activation):
    _shown = ("_approximate",)

    def __init__(self, approximate: bool | str = False, name: str | None = None) -> None:
        super().__init__(name)
        self._approximate = approximate

    def forward(self, x: Tensor) -> Tensor:
        return functional.gelu(x, self._approximate)


class Silu(_Activation):
    _shown = ("_inplace",)

    def __init__(self, inplace: bool = False, name: str | None = None) -> None:
        super().__init__(name)
        self._inplace = inplace

    def forward(self, x: Tensor) -> Tensor:
        return functional.silu(x, self._inplace)


class Softplus(_Activation):
    _shown = ("_beta", "_threshold")

    def __init__(self, beta: float = 1, threshold: float = 20, name: str | None = None) -> None:
        super().__init__(name)
        self._beta, self._threshold = beta, threshold

    def forward(self, x: Tensor) -> Tensor:
        return functional.softplus(x, self._beta, self._threshold)


class Hardtanh(_Activation):
    _shown = ("_min", "_max")

    def __init__(self, min: float = -1.0, max: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self._min, self._max = min, max

    def forward(self, x: Tensor) -> Tensor:
        return functional.hardtanh(x, self._min, self._max)


class ThresholdedReLU(_Activation):
    _shown = ("_threshold", "_value")

    def __init__(self, threshold: float = 1.0, value: float = 0.0, name: str | None = None) -> None:
        super().__init__(name)
        self._threshold, self._value = threshold, value

    def forward(self, x: Tensor) -> Tensor:
        return functional.thresholded_relu(x, self._threshold, self._value)


class Hardshrink(_Activation):
    _shown = ("_threshold",)
    lambd = other_name("_threshold")

    @aliased(lambd="threshold")
    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__(name)
        self._threshold = threshold

    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return functional.hardshrink(x, self._threshold)


class Softshrink(_Activation):
    _shown = ("_threshold",)
    lambd = other_name("_threshold")

    @aliased(lambd="threshold")
    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__(name)
        self._threshold = threshold

    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return functional.softshrink(x, self._threshold)


class GLU(_Activation):
    _shown = ("_axis",)
    dim = other_name("_axis")

    @aliased(dim="axis")
    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return functional.glu(x, self._axis)


class Maxout(_Activation):
    _shown = ("_groups", "_axis")

    def __init__(self, groups: int, axis: int = 1, name: str | None = None) -> None:
        super().__init__(name)
        self._groups, self._axis = groups, axis

    def forward(self, x: Tensor) -> Tensor:
        return functional.maxout(x, self._groups, self._axis)


class Softmax(_Activation):
    _shown = ("_axis",)

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return functional.softmax(x, self._axis)


class LogSoftmax(_Activation):
    _shown = ("_axis",)

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return functional.log_softmax(x, self._axis)


class Softmax2D(_Activation):
    """Softmax over the channels of an image, or of a batch of them."""

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim not in (3, 4):
            raise AssertedError(f"Softmax2D: needs 3 or 4 axes, got shape {list(x._shape)}")
        return functional.softmax(x, -3)


class RReLU(_Activation):
    """Its slopes are random in training only."""

    _shown = ("_lower", "_upper", "training", "_dtype")

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, name: str | None = None) -> None:
        super().__init__(name)
        self._lower, self._upper = lower, upper

    def forward(self, x: Tensor) -> Tensor:
        return functional.rrelu(x, self._lower, self._upper, self.training)


class PReLU(_Activation):
    """It learns one slope, or one for each channel. They start at `init`."""

    _shown = ("_num_parameters", "_data_format", "_init", "_dtype")

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self._num_parameters, self._init, self._data_format = num_parameters, init, data_format
        self._weight_attr, self._dtype = weight_attr, self._helper.get_default_dtype()
        self._weight = self.create_parameter(
            [num_parameters], weight_attr, default_initializer=Constant(init)
        )

    def forward(self, x: Tensor) -> Tensor:
        return functional.prelu(x, self._weight, self._data_format)


SiLU = Silu

export(globals())
