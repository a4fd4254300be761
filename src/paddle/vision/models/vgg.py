"""After Simonyan and Zisserman, "Very Deep Convolutional Networks for Large-Scale Image
Recognition" (2014)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle import nn
from paddle.vision.models._parts import Classifier
from paddle.vision.models._pretrained import built


class VGG(Classifier):
    """`features` with 512 channels, a pool to 7 by 7, and three linear layers."""

    def __init__(self, features: nn.Layer, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self._add("features", features)
        self._add_pool("avgpool", (7, 7))
        self._add_head(
            classifier=lambda: nn.Sequential(
                *(nn.Linear(512 * 7 * 7, 4096), nn.ReLU(), nn.Dropout()),
                *(nn.Linear(4096, 4096), nn.ReLU(), nn.Dropout()),
                nn.Linear(4096, num_classes),
            )
        )


def make_layers(cfg: list[int | str], batch_norm: bool = False) -> nn.Sequential:
    """A 3x3 convolution for each number of channels in `cfg`, and a max pool for each "M"."""
    layers: list[nn.Layer] = []
    channels = 3
    for entry in cfg:
        if entry == "M":
            layers.append(nn.MaxPool2D(2, 2))
            continue
        conv, channels = nn.Conv2D(channels, int(entry), 3, padding=1), int(entry)
        layers += [conv, nn.BatchNorm2D(channels), nn.ReLU()] if batch_norm else [conv, nn.ReLU()]
    return nn.Sequential(*layers)


def _variant(*counts: int) -> Callable[..., VGG]:
    name = f"vgg{sum(counts) + 3}"
    stages = zip((64, 128, 256, 512, 512), counts)
    plan: list[Any] = [entry for width, count in stages for entry in [*[width] * count, "M"]]

    def build(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
        weights = f"{name} with batch_norm" if batch_norm else name
        return built(weights, pretrained, VGG, make_layers(plan, batch_norm), **kwargs)

    build.__name__ = build.__qualname__ = name
    build.__doc__ = f"The `VGG` whose stages have {counts} convolutions."
    return build


vgg11 = _variant(1, 1, 2, 2, 2)
vgg13 = _variant(2, 2, 2, 2, 2)
vgg16 = _variant(2, 2, 3, 3, 3)
vgg19 = _variant(2, 2, 4, 4, 4)
