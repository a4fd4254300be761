"""A convolution with its norm and activation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddle import nn


class ConvNormActivation(nn.Sequential):
    """`Conv2D`, `norm_layer(out_channels)` and `activation_layer()`; None leaves either out.

    By default the padding keeps the size at stride 1, and there is a bias only without a norm.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Sequence[int] = 3,
        stride: int | Sequence[int] = 1,
        padding: Any = None,
        groups: int = 1,
        norm_layer: Callable[..., nn.Layer] | None = nn.BatchNorm2D,
        activation_layer: Callable[..., nn.Layer] | None = nn.ReLU,
        dilation: int = 1,
        bias: bool | None = None,
    ) -> None:
        if padding is None and isinstance(kernel_size, Sequence):
            padding = [(size - 1) // 2 * dilation for size in kernel_size]
        elif padding is None and not isinstance(kernel_size, Sequence):
            padding = (kernel_size - 1) // 2 * dilation
        bias_attr = None if (norm_layer is None if bias is None else bias) else False
        window = kernel_size, stride, padding, dilation, groups
        super().__init__(
            nn.Conv2D(in_channels, out_channels, *window, bias_attr=bias_attr),
            *([] if norm_layer is None else [norm_layer(out_channels)]),
            *([] if activation_layer is None else [activation_layer()]),
        )
