"""After Huang et al., "Densely Connected Convolutional Networks" (2016)."""

from __future__ import annotations

from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.tensor.manipulation import concat
from paddle.vision.models._parts import Classifier, uniform
from paddle.vision.models._pretrained import variant

_DEPTHS = {  # the channels that a layer adds, and the layers of each block
    121: (32, (6, 12, 24, 16)),
    161: (48, (6, 12, 36, 24)),
    169: (32, (6, 12, 32, 32)),
    201: (32, (6, 12, 48, 32)),
    264: (32, (6, 12, 64, 48)),
}


def _normalised_conv(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        ("_batch_norm", nn.BatchNorm(inputs, act="relu")),
        ("_conv", nn.Conv2D(inputs, outputs, size, padding=size // 2, bias_attr=False)),
    )


class DenseLayer(nn.Sequential):
    """Appends `growth` new channels to its input."""

    def __init__(self, inputs: int, growth: int, bn_size: int, dropout: float) -> None:
        super().__init__(
            ("bn_ac_func1", _normalised_conv(inputs, bn_size * growth, 1)),
            ("bn_ac_func2", _normalised_conv(bn_size * growth, growth, 3)),
        )
        if dropout:
            self.dropout_func = nn.Dropout(dropout, mode="downscale_in_infer")

    def forward(self, input: Tensor) -> Tensor:
        return concat([input, super().forward(input)], 1)


class DenseNet(Classifier):
    """Four blocks of `DenseLayer`. Between them the channels and the image are halved."""

    def __init__(
        self,
        layers: int = 121,
        bn_size: int = 4,
        dropout: float = 0.0,
        num_classes: int = 1000,
        with_pool: bool = True,
    ) -> None:
        super().__init__(num_classes, with_pool)
        if layers not in _DEPTHS:
            raise AssertedError(f"DenseNet: layers must be one of {list(_DEPTHS)}, got {layers!r}")
        growth, counts = _DEPTHS[layers]
        channels = 2 * growth
        stem = nn.Sequential(
            ("_conv", nn.Conv2D(3, channels, 7, 2, 3, bias_attr=False)),
            ("_batch_norm", nn.BatchNorm(channels, act="relu")),
        )
        self._add("conv1_func", stem)
        self._add("pool2d_max", nn.MaxPool2D(3, 2, 1))
        for stage, count in enumerate(counts, 2):
            block = nn.Sequential()
            for number in range(1, count + 1):
                layer = DenseLayer(channels, growth, bn_size, dropout)
                block.add_sublayer(f"conv{stage}_{number}", layer)
                channels += growth
            self._add(f"db_conv_{stage}", block)
            if stage <= len(counts):
                transition = nn.Sequential(
                    ("conv_ac_func", _normalised_conv(channels, channels // 2, 1)),
                    ("pool2d_avg", nn.AvgPool2D(2, 2)),
                )
                self._add(f"tr_conv{stage}_blk", transition)
                channels //= 2
        self._add("batch_norm", nn.BatchNorm(channels, act="relu"))
        self._add_pool("pool2d_avg")
        self._add_head(out=lambda: nn.Linear(channels, num_classes, uniform(channels)))


densenet121 = variant("densenet121", DenseNet, 121, weights="DenseNet121")
densenet161 = variant("densenet161", DenseNet, 161, weights="DenseNet161")
densenet169 = variant("densenet169", DenseNet, 169, weights="DenseNet169")
densenet201 = variant("densenet201", DenseNet, 201, weights="DenseNet201")
densenet264 = variant("densenet264", DenseNet, 264, weights="DenseNet264")
