"""Pieces that several models share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock.core.tensor import Tensor
from paddle import nn
from paddle.nn.initializer import Uniform


def uniform(fan: float) -> Uniform:
    """The initializer that draws within 1 / sqrt(fan) of zero."""
    return Uniform(-(fan**-0.5), fan**-0.5)


def rounded(channels: float) -> int:
    """The nearest multiple of 8 that is no more than a tenth smaller."""
    result = max(8, int(channels + 4) // 8 * 8)
    return result + 8 if result < 0.9 * channels else result


class Classifier(nn.Layer):
    """Stages of features, a pool if `with_pool`, and a head if `num_classes > 0`.

    Stages are called by name, so one may be replaced, and other sublayers may be added.
    """

    def __init__(self, num_classes: int, with_pool: bool) -> None:
        super().__init__()
        self.num_classes, self.with_pool = num_classes, with_pool
        self._stages: list[str] = []
        self._head: list[str] = []

    def _add(self, name: str, layer: nn.Layer) -> None:
        self.add_sublayer(name, layer)
        self._stages.append(name)

    def _add_pool(self, name: str, size: Any = 1) -> None:
        if self.with_pool:
            self._add(name, nn.AdaptiveAvgPool2D(size))

    def _add_head(self, **makers: Callable[[], nn.Layer]) -> None:
        if self.num_classes > 0:
            for name, make in makers.items():
                self.add_sublayer(name, make())
                self._head.append(name)

    def forward(self, x: Tensor) -> Tensor:
        for name in self._stages:
            stage = getattr(self, name)
            for layer in stage if isinstance(stage, nn.LayerList) else [stage]:
                x = layer(x)
        for name in self._head:
            x = getattr(self, name)(x.flatten(1))
        return x
