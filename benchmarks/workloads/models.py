"""The networks that are trained, with equal structure and equal weights in every library."""

import math
import zlib
from collections import OrderedDict
from itertools import pairwise
from typing import Any

import numpy as np

from benchmarks.libraries import Library
from benchmarks.workloads.registry import normal


def perceptron(lib: Library, widths: list[int], activation: str) -> Any:
    nn, layers = lib.api.nn, []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), getattr(nn, activation)()]
    return nn.Sequential(*layers[:-1])


def convnet(lib: Library) -> Any:
    """Three blocks of convolution, batch norm and pooling, for 32x32 colour images."""
    nn, layers = lib.api.nn, []
    for inputs, outputs in pairwise([3, 32, 64, 128]):
        if lib.is_torch:
            conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
            layers += [conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        else:
            conv = nn.Conv2D(inputs, outputs, 3, padding=1, bias_attr=False)
            layers += [conv, nn.BatchNorm2D(outputs), nn.ReLU(), nn.MaxPool2D(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(128 * 4 * 4, 10))


def transformer(lib: Library, width: int, classes: int, heads: int = 4, depth: int = 2) -> Any:
    """Encoder layers, and a class for each position. Dropout would make the losses differ."""
    nn, options = lib.api.nn, {"batch_first": True} if lib.is_torch else {}
    layers = [
        nn.TransformerEncoderLayer(width, heads, 4 * width, 0.0, **options) for _ in range(depth)
    ]
    return nn.Sequential(*layers, nn.Flatten(0, 1), nn.Linear(width, classes))


def resnet18(lib: Library) -> Any:
    return _torch_resnet18(lib.api.nn) if lib.is_torch else lib.api.vision.models.resnet18()


def _torch_resnet18(nn: Any) -> Any:
    """Its parameters have the names that they have in Paddle's."""

    def conv(inputs: int, outputs: int, kernel: int, stride: int) -> Any:
        return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)

    class Block(nn.Module):
        def __init__(self, inputs: int, width: int, stride: int) -> None:
            super().__init__()
            self.conv1, self.bn1 = conv(inputs, width, 3, stride), nn.BatchNorm2d(width)
            self.conv2, self.bn2 = conv(width, width, 3, 1), nn.BatchNorm2d(width)
            shortcut = [conv(inputs, width, 1, stride), nn.BatchNorm2d(width)] if stride > 1 else []
            self.downsample = nn.Sequential(*shortcut)

        def forward(self, x: Any) -> Any:
            inner = self.bn1(self.conv1(x)).relu_()
            return self.bn2(self.conv2(inner)).add_(self.downsample(x)).relu_()

    parts = OrderedDict(
        conv1=conv(3, 64, 7, 2),
        bn1=nn.BatchNorm2d(64),
        relu=nn.ReLU(inplace=True),
        maxpool=nn.MaxPool2d(3, 2, 1),
    )
    for stage, (inputs, width) in enumerate(pairwise([64, 64, 128, 256, 512]), 1):
        first = Block(inputs, width, stride=width // inputs)
        parts[f"layer{stage}"] = nn.Sequential(first, Block(width, width, stride=1))
    parts.update(avgpool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(512, 1000))
    return nn.Sequential(parts)


def set_weights(lib: Library, model: Any) -> None:
    """Draw each weight from its name, and zero the biases. Norms' scales start at 1 anyway."""
    for name, parameter in model.named_parameters():
        shape = tuple(parameter.shape)
        if name.endswith("bias"):
            value = np.zeros(shape, np.float32)
        elif len(shape) == 1:
            continue
        elif name.endswith("in_proj_weight"):  # PyTorch packs attention's three projections
            names = [name.replace("in_proj_", f"{letter}_proj.") for letter in "qkv"]
            value = np.concatenate([_weight(part, (shape[1], shape[1])).T for part in names])
        elif len(shape) == 2 and lib.is_torch:
            value = _weight(name, shape[::-1]).T
        else:
            value = _weight(name, shape)
        if lib.is_torch:
            parameter.detach().copy_(lib.tensor(value))
        else:
            parameter.set_value(value)


def _weight(name: str, shape: tuple[int, ...]) -> np.ndarray:
    """In Paddle's layout."""
    fan_in = shape[0] if len(shape) == 2 else math.prod(shape[1:])
    return normal(*shape, seed=zlib.crc32(name.encode())) / math.sqrt(fan_in)
