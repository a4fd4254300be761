"""After Howard et al., "MobileNets: Efficient Convolutional Neural Networks for Mobile Vision
Applications" (2017)."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.vision.models._parts import Classifier
from paddle.vision.models._pretrained import built
from paddle.vision.ops import ConvNormActivation

# The channels of each stage's blocks. Its last one has stride 2, except in the last stage.
_STAGES = {2: [64, 128], 3: [128, 256], 4: [256, 512], 5: [*[512] * 5, 1024], 6: [1024]}


class DepthwiseSeparable(nn.Layer):
    """A 3x3 convolution of each channel, then a 1x1 convolution."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self._depthwise_conv = ConvNormActivation(inputs, inputs, 3, stride, groups=inputs)
        self._pointwise_conv = ConvNormActivation(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self._pointwise_conv(self._depthwise_conv(x))


class MobileNetV1(Classifier):
    """Thirteen depthwise separable convolutions, with `scale` times the usual channels."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.scale, channels = scale, int(32 * scale)
        self._add("conv1", ConvNormActivation(3, channels, 3, 2))
        for stage, widths in _STAGES.items():
            for number, width in enumerate(widths, 1):
                name = f"conv{stage}_{number}" if len(widths) > 1 else f"conv{stage}"
                stride = 2 if number == len(widths) > 1 else 1
                self._add(name, DepthwiseSeparable(channels, int(width * scale), stride))
                channels = int(width * scale)
        self._add_pool("pool2d_avg")
        self._add_head(fc=lambda: nn.Linear(channels, num_classes))


def mobilenet_v1(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV1:
    """A `MobileNetV1`. There are pretrained weights for scale 1."""
    return built(f"mobilenetv1_{float(scale)}", pretrained, MobileNetV1, scale, **kwargs)
