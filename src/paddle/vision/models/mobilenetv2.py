"""After Sandler et al., "MobileNetV2: Inverted Residuals and Linear Bottlenecks" (2018)."""

from __future__ import annotations

import functools
from typing import Any

from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.vision.models._parts import Classifier, rounded
from paddle.vision.models._pretrained import built
from paddle.vision.ops import ConvNormActivation

_STAGES = [  # expansion, channels, blocks, the first block's stride
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
_unit = functools.partial(ConvNormActivation, activation_layer=nn.ReLU6)


class InvertedResidual(nn.Layer):
    """Widens, filters each channel and narrows again; added to the input if the shapes agree."""

    def __init__(self, inp: int, oup: int, stride: int, expand_ratio: float) -> None:
        super().__init__()
        wide = round(inp * expand_ratio)
        self.stride, self.use_res_connect = stride, stride == 1 and inp == oup
        self.conv = nn.Sequential(
            *([_unit(inp, wide, 1)] if expand_ratio != 1 else []),
            _unit(wide, wide, 3, stride, groups=wide),
            nn.Conv2D(wide, oup, 1, bias_attr=False),
            nn.BatchNorm2D(oup),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv(x) if self.use_res_connect else self.conv(x)


class MobileNetV2(Classifier):
    """Seventeen inverted residual blocks, with `scale` times the usual channels."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        channels, self.last_channel = rounded(32 * scale), rounded(1280 * max(scale, 1))
        layers: list[nn.Layer] = [_unit(3, channels, 3, 2)]
        for expansion, width, count, first in _STAGES:
            for stride in [first, *[1] * (count - 1)]:
                layers.append(InvertedResidual(channels, rounded(width * scale), stride, expansion))
                channels = rounded(width * scale)
        self._add("features", nn.Sequential(*layers, _unit(channels, self.last_channel, 1)))
        self._add_pool("pool2d_avg")
        self._add_head(
            classifier=lambda: nn.Sequential(
                nn.Dropout(0.2), nn.Linear(self.last_channel, num_classes)
            )
        )


def mobilenet_v2(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV2:
    """A `MobileNetV2`. There are pretrained weights for scale 1."""
    return built(f"mobilenet_v2_x{float(scale)}", pretrained, MobileNetV2, scale, **kwargs)
