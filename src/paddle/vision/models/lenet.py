"""After LeCun et al., "Gradient-Based Learning Applied to Document Recognition" (1998)."""

from __future__ import annotations

from paddle import nn
from paddle.vision.models._parts import Classifier


class LeNet(Classifier):
    """Two convolutions and three linear layers, for grey images of 28 by 28 pixels."""

    def __init__(self, num_classes: int = 10) -> None:
        super().__init__(num_classes, with_pool=False)
        first = nn.Conv2D(1, 6, 3, padding=1), nn.ReLU(), nn.MaxPool2D(2, 2)
        second = nn.Conv2D(6, 16, 5), nn.ReLU(), nn.MaxPool2D(2, 2)
        self._add("features", nn.Sequential(*first, *second))
        widths = (400, 120), (120, 84), (84, num_classes)
        self._add_head(fc=lambda: nn.Sequential(*[nn.Linear(*pair) for pair in widths]))
