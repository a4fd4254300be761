"""After Ma et al., "ShuffleNet V2: Practical Guidelines for Efficient CNN Architecture Design"
(2018)."""

from __future__ import annotations

from typing import Any

from oarlock.core.errors import PreconditionError
from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.tensor.manipulation import stack
from paddle.vision.models._parts import Classifier
from paddle.vision.models._pretrained import variant
from paddle.vision.ops import ConvNormActivation

_CHANNELS = {  # of the three stages and the last convolution, by scale
    0.25: (24, 48, 96, 512),
    0.33: (32, 64, 128, 512),
    0.5: (48, 96, 192, 1024),
    1.0: (116, 232, 464, 1024),
    1.5: (176, 352, 704, 1024),
    2.0: (224, 488, 976, 2048),
}
_ACTIVATIONS = {"relu": nn.ReLU, "swish": nn.Swish, None: None}


def _pointwise(inputs: int, outputs: int, act: Any) -> nn.Layer:
    return ConvNormActivation(inputs, outputs, 1, activation_layer=act)


def _depthwise(channels: int, stride: int) -> nn.Layer:
    return ConvNormActivation(channels, channels, 3, stride, groups=channels, activation_layer=None)


def _interleave(first: Tensor, second: Tensor) -> Tensor:
    return stack([first, second], 2).flatten(1, 2)


class InvertedResidual(nn.Layer):
    """Transforms half of the channels, and shuffles them in among the others."""

    def __init__(self, half: int, act: Any) -> None:
        super().__init__()
        self._conv_pw, self._conv_dw = _pointwise(half, half, act), _depthwise(half, 1)
        self._conv_linear = _pointwise(half, half, act)

    def forward(self, x: Tensor) -> Tensor:
        kept, changed = x.chunk(2, 1)
        return _interleave(kept, self._conv_linear(self._conv_dw(self._conv_pw(changed))))


class InvertedResidualDS(nn.Layer):
    """Halves the image in two branches, and shuffles their channels."""

    def __init__(self, inputs: int, half: int, act: Any) -> None:
        super().__init__()
        self._conv_dw_1, self._conv_linear_1 = _depthwise(inputs, 2), _pointwise(inputs, half, act)
        self._conv_pw_2, self._conv_dw_2 = _pointwise(inputs, half, act), _depthwise(half, 2)
        self._conv_linear_2 = _pointwise(half, half, act)

    def forward(self, x: Tensor) -> Tensor:
        short = self._conv_linear_1(self._conv_dw_1(x))
        return _interleave(short, self._conv_linear_2(self._conv_dw_2(self._conv_pw_2(x))))


class ShuffleNetV2(Classifier):
    """Sixteen shuffling blocks. `scale` is 0.25, 0.33, 0.5, 1, 1.5 or 2."""

    def __init__(
        self,
        scale: float = 1.0,
        act: str | None = "relu",
        num_classes: int = 1000,
        with_pool: bool = True,
    ) -> None:
        super().__init__(num_classes, with_pool)
        if scale not in _CHANNELS:
            raise NotImplementedError(
                f"ShuffleNetV2: scale must be one of {list(_CHANNELS)}, got {scale!r}"
            )
        if act not in _ACTIVATIONS:
            raise PreconditionError(
                f"ShuffleNetV2: act must be one of {list(_ACTIVATIONS)}, got {act!r}"
            )
        self.scale, activation, channels = scale, _ACTIVATIONS[act], 24
        *widths, last = _CHANNELS[scale]
        self._add("_conv1", ConvNormActivation(3, channels, 3, 2, activation_layer=activation))
        self._add("_max_pool", nn.MaxPool2D(3, 2, 1))
        for stage, (width, count) in enumerate(zip(widths, (4, 8, 4)), 2):
            self._add(f"{stage}_1", InvertedResidualDS(channels, width // 2, activation))
            for number in range(2, count + 1):
                self._add(f"{stage}_{number}", InvertedResidual(width // 2, activation))
            channels = width
        self._add("_last_conv", _pointwise(channels, last, activation))
        self._add_pool("_pool2d_avg")
        self._add_head(_fc=lambda: nn.Linear(last, num_classes))


shufflenet_v2_x0_25 = variant("shufflenet_v2_x0_25", ShuffleNetV2, 0.25)
shufflenet_v2_x0_33 = variant("shufflenet_v2_x0_33", ShuffleNetV2, 0.33)
shufflenet_v2_x0_5 = variant("shufflenet_v2_x0_5", ShuffleNetV2, 0.5)
shufflenet_v2_x1_0 = variant("shufflenet_v2_x1_0", ShuffleNetV2, 1.0)
shufflenet_v2_x1_5 = variant("shufflenet_v2_x1_5", ShuffleNetV2, 1.5)
shufflenet_v2_x2_0 = variant("shufflenet_v2_x2_0", ShuffleNetV2, 2.0)
shufflenet_v2_swish = variant("shufflenet_v2_swish", ShuffleNetV2, 1.0, "swish")
