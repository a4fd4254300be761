"""Residual networks, after He et al., "Deep Residual Learning for Image Recognition" (2015)."""

from __future__ import annotations

from collections.abc import Callable

from oarlock.core.tensor import Tensor
from paddle.nn.layer.activation import ReLU
from paddle.nn.layer.batch_norm import BatchNorm2D
from paddle.nn.layer.common import Linear
from paddle.nn.layer.container import Sequential
from paddle.nn.layer.conv import Conv2D
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.pooling import AdaptiveAvgPool2D, MaxPool2D
from paddle.vision.models._pretrained import variant

_BLOCK_COUNTS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}


def _conv(
    inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1, groups: int = 1
) -> Conv2D:
    padding = size // 2 * dilation
    return Conv2D(inputs, outputs, size, stride, padding, dilation, groups, bias=False)


class BasicBlock(Layer):
    """Two 3x3 convolutions, added to the input or to `downsample` of it."""

    expansion = 1

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: Callable[[int], Layer] | None = None,
    ) -> None:
        super().__init__()
        if (groups, base_width, dilation) != (1, 64, 1):
            raise NotImplementedError(
                "BasicBlock: groups, base_width and dilation must be 1, 64 and 1, "
                f"got {groups}, {base_width} and {dilation}"
            )
        norm = norm_layer or BatchNorm2D
        self.conv1, self.bn1 = _conv(inplanes, planes, 3, stride), norm(planes)
        self.relu = ReLU()
        self.conv2, self.bn2 = _conv(planes, planes, 3), norm(planes)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        return self.relu(change + (x if self.downsample is None else self.downsample(x)))


class BottleneckBlock(Layer):
    """A 3x3 convolution between two 1x1 ones, added to the input or to `downsample` of it."""

    expansion = 4

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: Callable[[int], Layer] | None = None,
    ) -> None:
        super().__init__()
        norm = norm_layer or BatchNorm2D
        inner, outputs = planes * base_width // 64 * groups, planes * self.expansion
        self.conv1, self.bn1 = _conv(inplanes, inner, 1), norm(inner)
        self.conv2, self.bn2 = _conv(inner, inner, 3, stride, dilation, groups), norm(inner)
        self.conv3, self.bn3 = _conv(inner, outputs, 1), norm(outputs)
        self.relu = ReLU()
        self.downsample, self.stride = downsample, stride

    def forward(self, x: Tensor) -> Tensor:
        narrow = self.relu(self.bn1(self.conv1(x)))
        change = self.bn3(self.conv3(self.relu(self.bn2(self.conv2(narrow)))))
        return self.relu(change + (x if self.downsample is None else self.downsample(x)))


class ResNet(Layer):
    """A stem, four stages of `block`, a mean over the image and a linear classifier.

    `with_pool=False` leaves out the mean, and `num_classes <= 0` the classifier.
    """

    def __init__(
        self,
        block: type[BasicBlock | BottleneckBlock],
        depth: int = 50,
        width: int = 64,
        num_classes: int = 1000,
        with_pool: bool = True,
        groups: int = 1,
    ) -> None:
        super().__init__()
        if depth not in _BLOCK_COUNTS:
            raise KeyError(f"ResNet: depth must be one of {list(_BLOCK_COUNTS)}, got {depth!r}")
        self.num_classes, self.with_pool = num_classes, with_pool
        channels = 64
        self.conv1, self.bn1 = _conv(3, channels, 7, 2), BatchNorm2D(channels)
        self.relu, self.maxpool = ReLU(), MaxPool2D(3, 2, 1)
        for stage, count in enumerate(_BLOCK_COUNTS[depth]):
            planes, stride = 64 << stage, 2 if stage else 1
            outputs, shortcut = planes * block.expansion, None
            if (stride, channels) != (1, outputs):
                shortcut = Sequential(_conv(channels, outputs, 1, stride), BatchNorm2D(outputs))
            blocks = [block(channels, planes, stride, shortcut, groups, width)]
            blocks += [block(outputs, planes, 1, None, groups, width) for _ in range(1, count)]
            self.add_sublayer(f"layer{stage + 1}", Sequential(*blocks))
            channels = outputs
        if with_pool:
            self.avgpool = AdaptiveAvgPool2D((1, 1))
        if num_classes > 0:
            self.fc = Linear(channels, num_classes)

    def forward(self, x: Tensor) -> Tensor:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        if self.with_pool:
            x = self.avgpool(x)
        return self.fc(x.flatten(1)) if self.num_classes > 0 else x


resnet18 = variant("resnet18", ResNet, BasicBlock, 18)
resnet34 = variant("resnet34", ResNet, BasicBlock, 34)
resnet50 = variant("resnet50", ResNet, BottleneckBlock, 50)
resnet101 = variant("resnet101", ResNet, BottleneckBlock, 101)
resnet152 = variant("resnet152", ResNet, BottleneckBlock, 152)

# Xie et al., "Aggregated Residual Transformations for Deep Neural Networks" (2016)
resnext50_32x4d = variant("resnext50_32x4d", ResNet, BottleneckBlock, 50, width=4, groups=32)
resnext50_64x4d = variant("resnext50_64x4d", ResNet, BottleneckBlock, 50, width=4, groups=64)
resnext101_32x4d = variant("resnext101_32x4d", ResNet, BottleneckBlock, 101, width=4, groups=32)
resnext101_64x4d = variant("resnext101_64x4d", ResNet, BottleneckBlock, 101, width=4, groups=64)
resnext152_32x4d = variant("resnext152_32x4d", ResNet, BottleneckBlock, 152, width=4, groups=32)
resnext152_64x4d = variant("resnext152_64x4d", ResNet, BottleneckBlock, 152, width=4, groups=64)

# Zagoruyko and Komodakis, "Wide Residual Networks" (2016)
wide_resnet50_2 = variant("wide_resnet50_2", ResNet, BottleneckBlock, 50, width=128)
wide_resnet101_2 = variant("wide_resnet101_2", ResNet, BottleneckBlock, 101, width=128)
