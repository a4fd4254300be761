"""After Szegedy et al., "Going Deeper with Convolutions" (2014)."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.nn.functional import relu
from paddle.tensor.manipulation import concat
from paddle.vision.models._parts import uniform
from paddle.vision.models._pretrained import variant

_BLOCKS = {  # the channels of: 1x1; 1x1 then 3x3; 1x1 then 5x5; a pool then 1x1
    "3a": (64, (96, 128), (16, 32), 32),
    "3b": (128, (128, 192), (32, 96), 64),
    "4a": (192, (96, 208), (16, 48), 64),
    "4b": (160, (112, 224), (24, 64), 64),
    "4c": (128, (128, 256), (24, 64), 64),
    "4d": (112, (144, 288), (32, 64), 64),
    "4e": (256, (160, 320), (32, 128), 128),
    "5a": (256, (160, 320), (32, 128), 128),
    "5b": (384, (192, 384), (48, 128), 128),
}


def _conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2D(inputs, outputs, size, stride, size // 2, bias_attr=False)
    return nn.Sequential(("_conv", conv))


def _linear(inputs: int, outputs: int, fan: int = 1024) -> nn.Linear:
    return nn.Linear(inputs, outputs, uniform(fan / 3))


def _dropout(share: float) -> nn.Dropout:
    return nn.Dropout(share, mode="downscale_in_infer")


class Inception(nn.Layer):
    """Four branches side by side, and a ReLU."""

    def __init__(
        self, inputs: int, one: int, three: tuple[int, int], five: tuple[int, int], pooled: int
    ) -> None:
        super().__init__()
        self._conv1 = _conv(inputs, one)
        self._conv3r, self._conv3 = _conv(inputs, three[0]), _conv(*three, 3)
        self._conv5r, self._conv5 = _conv(inputs, five[0]), _conv(*five, 5)
        self._pool, self._convprj = nn.MaxPool2D(3, 1, 1), _conv(inputs, pooled)

    def forward(self, x: Tensor) -> Tensor:
        three, five = self._conv3(self._conv3r(x)), self._conv5(self._conv5r(x))
        return relu(concat([self._conv1(x), three, five, self._convprj(self._pool(x))], 1))


class GoogLeNet(nn.Layer):
    """Nine `Inception` blocks, for 224 by 224 pixels. Gives its scores and two auxiliary ones.

    Like Paddle's, whose weights it takes, it has fewer ReLUs than the paper's.
    """

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__()
        self.num_classes, self.with_pool = num_classes, with_pool
        self._conv, self._pool = _conv(3, 64, 7, 2), nn.MaxPool2D(3, 2)
        self._conv_1, self._conv_2 = _conv(64, 64), _conv(64, 192, 3)
        channels = 192
        for name, (one, three, five, pooled) in _BLOCKS.items():
            self.add_sublayer(f"_ince{name}", Inception(channels, one, three, five, pooled))
            channels = one + three[1] + five[1] + pooled
        if with_pool:
            self._pool_5 = nn.AdaptiveAvgPool2D(1)
            self._pool_o1, self._pool_o2 = nn.AvgPool2D(5, 3), nn.AvgPool2D(5, 3)
        if num_classes > 0:
            self._drop, self._fc_out = _dropout(0.4), _linear(channels, num_classes)
            self._conv_o1, self._fc_o1 = _conv(512, 128), _linear(1152, 1024, 2048)
            self._drop_o1, self._out1 = _dropout(0.7), _linear(1024, num_classes)
            self._conv_o2, self._fc_o2 = _conv(528, 128), _linear(1152, 1024, 2048)
            self._drop_o2, self._out2 = _dropout(0.7), _linear(1024, num_classes)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = self._pool(self._conv_2(self._conv_1(self._pool(self._conv(inputs)))))
        early = self._ince4a(self._pool(self._ince3b(self._ince3a(x))))
        late = self._ince4d(self._ince4c(self._ince4b(early)))
        x = self._ince5b(self._ince5a(self._pool(self._ince4e(late))))
        if self.with_pool:
            x, early, late = self._pool_5(x), self._pool_o1(early), self._pool_o2(late)
        if self.num_classes > 0:
            x = self._fc_out(self._drop(x).flatten(1))
            early = self._out1(self._drop_o1(relu(self._fc_o1(self._conv_o1(early).flatten(1)))))
            late = self._out2(self._drop_o2(self._fc_o2(self._conv_o2(late).flatten(1))))
        return x, early, late


googlenet = variant("googlenet", GoogLeNet, weights="GoogLeNet")
