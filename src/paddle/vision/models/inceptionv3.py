"""After Szegedy et al., "Rethinking the Inception Architecture for Computer Vision" (2015)."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.tensor.manipulation import concat
from paddle.vision.models._parts import Classifier, uniform
from paddle.vision.models._pretrained import variant
from paddle.vision.ops import ConvNormActivation

# A convolution's kernel, stride and padding.
_POINT, _THREE, _FIVE, _HALVE = (1, 1, 0), (3, 1, 1), (5, 1, 2), (3, 2, 0)
_ROW, _COLUMN = ((1, 7), 1, (0, 3)), ((7, 1), 1, (3, 0))
_FORK = {"a": ((1, 3), 1, (0, 1)), "b": ((3, 1), 1, (1, 0))}  # two, side by side


class Inception(nn.Layer):
    """Branches of (channels, convolution) steps side by side, and one that pools.

    That one takes means and projects them to `pooled` channels, or else halves the image.
    """

    def __init__(self, inputs: int, pooled: int | None, **branches: list[tuple[int, Any]]) -> None:
        super().__init__()
        self._branches: list[list[list[str]]] = []
        self.channels = pooled or inputs
        for branch, steps in branches.items():
            channels, names = inputs, []
            for number, (outputs, kind) in enumerate(steps, 1):
                stem = f"branch{branch[1:]}" + (f"_{number}" if len(steps) > 1 else "")
                parts = kind if kind is _FORK else {"": kind}
                for letter, window in parts.items():
                    self.add_sublayer(stem + letter, ConvNormActivation(channels, outputs, *window))
                names.append([stem + letter for letter in parts])
                channels = outputs * len(parts)
            self._branches.append(names)
            self.channels += channels
        self.branch_pool = nn.AvgPool2D(3, 1, 1, exclusive=False) if pooled else nn.MaxPool2D(3, 2)
        self._branches.append([["branch_pool"]])
        if pooled:
            self.branch_pool_conv = ConvNormActivation(inputs, pooled, 1)
            self._branches[-1].append(["branch_pool_conv"])

    def forward(self, x: Tensor) -> Tensor:
        results = []
        for steps in self._branches:
            values = [x]
            for names in steps:
                values = [getattr(self, name)(values[0]) for name in names]
            results += values
        return concat(results, 1)


def _fine(inputs: int, pooled: int) -> Inception:
    double = [(64, _POINT), (96, _THREE), (96, _THREE)]
    five = [(48, _POINT), (64, _FIVE)]
    return Inception(inputs, pooled, _1x1=[(64, _POINT)], _5x5=five, _3x3dbl=double)


def _first_reduction(inputs: int) -> Inception:
    double = [(64, _POINT), (96, _THREE), (96, _HALVE)]
    return Inception(inputs, None, _3x3=[(384, _HALVE)], _3x3dbl=double)


def _factorised(inputs: int, inner: int) -> Inception:
    single = [(inner, _POINT), (inner, _ROW), (192, _COLUMN)]
    double = [(inner, _POINT), (inner, _COLUMN), (inner, _ROW), (inner, _COLUMN), (192, _ROW)]
    return Inception(inputs, 192, _1x1=[(192, _POINT)], _7x7=single, _7x7dbl=double)


def _second_reduction(inputs: int) -> Inception:
    long = [(192, _POINT), (192, _ROW), (192, _COLUMN), (192, _HALVE)]
    return Inception(inputs, None, _3x3=[(192, _POINT), (320, _HALVE)], _7x7x3=long)


def _coarse(inputs: int) -> Inception:
    single, double = [(384, _POINT), (384, _FORK)], [(448, _POINT), (384, _THREE), (384, _FORK)]
    return Inception(inputs, 192, _1x1=[(320, _POINT)], _3x3=single, _3x3dbl=double)


_BLOCKS: list[Any] = [
    *[(_fine, pooled) for pooled in (32, 64, 64)],
    (_first_reduction,),
    *[(_factorised, inner) for inner in (128, 160, 160, 192)],
    (_second_reduction,),
    *[(_coarse,)] * 2,
]


class InceptionV3(Classifier):
    """A stem and eleven `Inception` blocks, for images of 75 by 75 pixels or more."""

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        stem = nn.Sequential(
            ("conv_1a_3x3", ConvNormActivation(3, 32, *_HALVE)),
            ("conv_2a_3x3", ConvNormActivation(32, 32, 3, padding=0)),
            ("conv_2b_3x3", ConvNormActivation(32, 64, 3)),
            ("max_pool", nn.MaxPool2D(3, 2)),
            ("conv_3b_1x1", ConvNormActivation(64, 80, 1)),
            ("conv_4a_3x3", ConvNormActivation(80, 192, 3, padding=0)),
            ("last_pool", nn.MaxPool2D(3, 2)),
        )
        self._add("inception_stem", stem)
        channels, blocks = 192, []
        for make, *options in _BLOCKS:
            blocks.append(make(channels, *options))
            channels = blocks[-1].channels
        self._add("inception_block_list", nn.LayerList(blocks))
        self._add_pool("avg_pool")
        self._add_head(
            dropout=lambda: nn.Dropout(0.2, mode="downscale_in_infer"),
            fc=lambda: nn.Linear(channels, num_classes, uniform(channels)),
        )


inception_v3 = variant("inception_v3", InceptionV3)
