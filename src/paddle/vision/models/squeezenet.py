"""After Iandola et al., "SqueezeNet: AlexNet-level accuracy with 50x fewer parameters and <0.5MB
model size" (2016)."""

from __future__ import annotations

from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.nn.functional import relu
from paddle.tensor.manipulation import concat
from paddle.vision.models._pretrained import variant

_VERSIONS = {  # the stem's channels, kernel, stride and padding; the modules that a pool follows
    "1.0": ((96, 7, 2, 0), (3, 7)),
    "1.1": ((64, 3, 2, 1), (2, 4)),
}
_SQUEEZED = (16, 16, 32, 32, 48, 48, 64, 64)


def _conv(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(("_conv", nn.Conv2D(inputs, outputs, size, padding=size // 2)))


class Fire(nn.Layer):
    """Narrows to `squeezed` channels, and widens eightfold by 1x1 and 3x3 convolutions."""

    def __init__(self, inputs: int, squeezed: int) -> None:
        super().__init__()
        self._conv = _conv(inputs, squeezed, 1)
        self._conv_path1 = _conv(squeezed, 4 * squeezed, 1)
        self._conv_path2 = _conv(squeezed, 4 * squeezed, 3)

    def forward(self, x: Tensor) -> Tensor:
        narrow = relu(self._conv(x))
        return relu(concat([self._conv_path1(narrow), self._conv_path2(narrow)], 1))


class SqueezeNet(nn.Layer):
    """Eight `Fire` modules, a 1x1 convolution if `num_classes > 0`, and a mean if `with_pool`."""

    def __init__(self, version: str, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__()
        if version not in _VERSIONS:
            raise AssertedError(f"SqueezeNet: version must be '1.0' or '1.1', got {version!r}")
        self.version, self.num_classes, self.with_pool = version, num_classes, with_pool
        stem, self._pooled = _VERSIONS[version]
        self._conv, self._pool, channels = nn.Conv2D(3, *stem), nn.MaxPool2D(3, 2), stem[0]
        for number, squeezed in enumerate(_SQUEEZED, 1):
            self.add_sublayer(f"_conv{number}", Fire(channels, squeezed))
            channels = 8 * squeezed
        if num_classes > 0:
            self._drop = nn.Dropout(0.5, mode="downscale_in_infer")
            self._conv9 = nn.Conv2D(channels, num_classes, 1)
        if with_pool:
            self._avg_pool = nn.AdaptiveAvgPool2D(1)

    def forward(self, inputs: Tensor) -> Tensor:
        x = self._pool(relu(self._conv(inputs)))
        for number in range(1, len(_SQUEEZED) + 1):
            x = getattr(self, f"_conv{number}")(x)
            if number in self._pooled:
                x = self._pool(x)
        if self.num_classes > 0:
            x = self._conv9(self._drop(x))
        return self._avg_pool(relu(x)).flatten(1) if self.with_pool else x


squeezenet1_0 = variant("squeezenet1_0", SqueezeNet, "1.0", weights="SqueezeNet1_0")
squeezenet1_1 = variant("squeezenet1_1", SqueezeNet, "1.1", weights="SqueezeNet1_1")
