"""After Krizhevsky, "One Weird Trick for Parallelizing Convolutional Neural Networks" (2014)."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.nn.functional import relu
from paddle.vision.models._parts import uniform
from paddle.vision.models._pretrained import variant

_FEATURES = 256 * 6 * 6


def _conv(inputs: int, outputs: int, size: int, stride: int = 1, padding: int = 1) -> nn.Conv2D:
    start = uniform(inputs * size * size)
    return nn.Conv2D(inputs, outputs, size, stride, padding, weight_attr=start, bias_attr=start)


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, uniform(_FEATURES), uniform(_FEATURES))


class ConvPoolLayer(nn.Layer):
    """A convolution, a ReLU and an overlapping max pool."""

    def __init__(self, conv: nn.Conv2D) -> None:
        super().__init__()
        self.relu, self._conv, self._pool = nn.ReLU(), conv, nn.MaxPool2D(3, 2)

    def forward(self, x: Tensor) -> Tensor:
        return self._pool(self.relu(self._conv(x)))


class AlexNet(nn.Layer):
    """Five convolutions and, if `num_classes > 0`, three linear layers, for 224 by 224 pixels."""

    def __init__(self, num_classes: int = 1000) -> None:
        super().__init__()
        self.num_classes = num_classes
        self._conv1 = ConvPoolLayer(_conv(3, 64, 11, 4, 2))
        self._conv2 = ConvPoolLayer(_conv(64, 192, 5, 1, 2))
        self._conv3, self._conv4 = _conv(192, 384, 3), _conv(384, 256, 3)
        self._conv5 = ConvPoolLayer(_conv(256, 256, 3))
        if num_classes > 0:
            self._drop1 = nn.Dropout(0.5, mode="downscale_in_infer")
            self._fc6 = _linear(_FEATURES, 4096)
            self._drop2 = nn.Dropout(0.5, mode="downscale_in_infer")
            self._fc7, self._fc8 = _linear(4096, 4096), _linear(4096, num_classes)

    def forward(self, inputs: Tensor) -> Tensor:
        x = relu(self._conv3(self._conv2(self._conv1(inputs))))
        x = self._conv5(relu(self._conv4(x)))
        if self.num_classes <= 0:
            return x
        x = relu(self._fc6(self._drop1(x.flatten(1))))
        return self._fc8(relu(self._fc7(self._drop2(x))))


alexnet = variant("alexnet", AlexNet, weights="AlexNet")
