"""After Howard et al., "Searching for MobileNetV3" (2019)."""

from __future__ import annotations

import functools
from typing import Any

from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.vision.models._parts import Classifier, rounded
from paddle.vision.models._pretrained import built
from paddle.vision.ops import ConvNormActivation

_RE, _HS = nn.ReLU, nn.Hardswish
_SMALL = [  # kernel, wide channels, output channels, squeeze and excite, activation, stride
    (3, 16, 16, True, _RE, 2),
    (3, 72, 24, False, _RE, 2),
    (3, 88, 24, False, _RE, 1),
    (5, 96, 40, True, _HS, 2),
    *[(5, 240, 40, True, _HS, 1)] * 2,
    (5, 120, 48, True, _HS, 1),
    (5, 144, 48, True, _HS, 1),
    (5, 288, 96, True, _HS, 2),
    *[(5, 576, 96, True, _HS, 1)] * 2,
]
_LARGE = [
    (3, 16, 16, False, _RE, 1),
    (3, 64, 24, False, _RE, 2),
    (3, 72, 24, False, _RE, 1),
    (5, 72, 40, True, _RE, 2),
    *[(5, 120, 40, True, _RE, 1)] * 2,
    (3, 240, 80, False, _HS, 2),
    (3, 200, 80, False, _HS, 1),
    *[(3, 184, 80, False, _HS, 1)] * 2,
    (3, 480, 112, True, _HS, 1),
    (3, 672, 112, True, _HS, 1),
    (5, 672, 160, True, _HS, 2),
    *[(5, 960, 160, True, _HS, 1)] * 2,
]
_unit = functools.partial(
    ConvNormActivation, norm_layer=functools.partial(nn.BatchNorm2D, momentum=0.99, epsilon=0.001)
)


class SqueezeExcitation(nn.Layer):
    """Scales each channel by a gate that is computed from the means of all channels."""

    def __init__(self, input_channels: int, squeeze_channels: int) -> None:
        super().__init__()
        self.avgpool = nn.AdaptiveAvgPool2D(1)
        self.fc1 = nn.Conv2D(input_channels, squeeze_channels, 1)
        self.fc2 = nn.Conv2D(squeeze_channels, input_channels, 1)
        self.activation, self.scale_activation = nn.ReLU(), nn.Hardsigmoid()

    def forward(self, x: Tensor) -> Tensor:
        return x * self.scale_activation(self.fc2(self.activation(self.fc1(self.avgpool(x)))))


class InvertedResidual(nn.Layer):
    """The block of MobileNetV2, with a choice of kernel and activation, and perhaps a gate."""

    def __init__(
        self, inputs: int, size: int, wide: int, outputs: int, gated: bool, act: Any, stride: int
    ) -> None:
        super().__init__()
        self.expand, self.use_se = inputs != wide, gated
        self.use_res_connect = stride == 1 and inputs == outputs
        if self.expand:
            self.expand_conv = _unit(inputs, wide, 1, activation_layer=act)
        self.bottleneck_conv = _unit(wide, wide, size, stride, groups=wide, activation_layer=act)
        if gated:
            self.mid_se = SqueezeExcitation(wide, rounded(wide // 4))
        self.linear_conv = _unit(wide, outputs, 1, activation_layer=None)

    def forward(self, x: Tensor) -> Tensor:
        wide = self.bottleneck_conv(self.expand_conv(x) if self.expand else x)
        change = self.linear_conv(self.mid_se(wide) if self.use_se else wide)
        return x + change if self.use_res_connect else change


class MobileNetV3(Classifier):
    """What the small and the large model share."""

    _BLOCKS: list[Any]
    _HIDDEN: int

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.scale, self.last_channel = scale, rounded(self._HIDDEN * scale)
        channels, blocks = rounded(16 * scale), []
        self._add("conv", _unit(3, channels, 3, 2, activation_layer=_HS))
        for size, wide, outputs, *rest in self._BLOCKS:
            wide, outputs = rounded(wide * scale), rounded(outputs * scale)
            blocks.append(InvertedResidual(channels, size, wide, outputs, *rest))
            channels = outputs
        self._add("blocks", nn.Sequential(*blocks))
        self._add("lastconv", _unit(channels, 6 * channels, 1, activation_layer=_HS))
        self._add_pool("avgpool")
        self._add_head(
            classifier=lambda: nn.Sequential(
                nn.Linear(6 * channels, self.last_channel),
                nn.Hardswish(),
                nn.Dropout(0.2),
                nn.Linear(self.last_channel, num_classes),
            )
        )


class MobileNetV3Small(MobileNetV3):
    """Eleven blocks, with `scale` times the usual channels."""

    _BLOCKS, _HIDDEN = _SMALL, 1024


class MobileNetV3Large(MobileNetV3):
    """Fifteen blocks, with `scale` times the usual channels."""

    _BLOCKS, _HIDDEN = _LARGE, 1280


def mobilenet_v3_small(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV3:
    """A `MobileNetV3Small`. There are pretrained weights for scale 1."""
    weights = f"mobilenet_v3_small_x{float(scale)}"
    return built(weights, pretrained, MobileNetV3Small, scale, **kwargs)


def mobilenet_v3_large(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV3:
    """A `MobileNetV3Large`. There are pretrained weights for scale 1."""
    weights = f"mobilenet_v3_large_x{float(scale)}"
    return built(weights, pretrained, MobileNetV3Large, scale, **kwargs)
