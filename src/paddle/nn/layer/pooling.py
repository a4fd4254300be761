"""Layers that pool."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle.nn import functional
from paddle.nn.functional.conv import Padding, Size
from paddle.nn.functional.pooling import OutputSize
from paddle.nn.layer.layers import Layer

__all__ = [
    "AdaptiveAvgPool1D",
    "AdaptiveAvgPool2D",
    "AdaptiveAvgPool3D",
    "AdaptiveMaxPool1D",
    "AdaptiveMaxPool2D",
    "AdaptiveMaxPool3D",
    "AvgPool1D",
    "AvgPool2D",
    "AvgPool3D",
    "MaxPool1D",
    "MaxPool2D",
    "MaxPool3D",
]


class _Sliding(Layer):
    def __init__(
        self, kernel_size: Size, stride: Size | None, padding: Padding, ceil_mode: bool
    ) -> None:
        super().__init__()
        self.ksize, self.stride, self.padding = kernel_size, stride, padding
        self.ceil_mode = ceil_mode

    def _pool(self, function: Any, x: Tensor, *options: Any) -> Any:
        return function(x, self.ksize, self.stride, self.padding, *options)

    def extra_repr(self) -> str:
        return f"kernel_size={self.ksize}, stride={self.stride}, padding={self.padding}"


class _AdaptiveAverage(Layer):
    def __init__(self, output_size: OutputSize) -> None:
        super().__init__()
        self._output_size = output_size

    def extra_repr(self) -> str:
        return f"output_size={self._output_size}"


class _AdaptiveMaximum(Layer):
    def __init__(
        self, output_size: OutputSize, return_mask: bool = False, name: str | None = None
    ) -> None:
        super().__init__()
        self._output_size, self._return_mask = output_size, return_mask

    def extra_repr(self) -> str:
        return f"output_size={self._output_size}, return_mask={self._return_mask}"


class MaxPool1D(_Sliding):
    """`functional.max_pool1d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.return_mask = return_mask

    def forward(self, input: Tensor) -> Any:
        return self._pool(functional.max_pool1d, input, self.return_mask, self.ceil_mode)


class MaxPool2D(_Sliding):
    """`functional.max_pool2d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.return_mask, self.data_format = return_mask, data_format

    def forward(self, x: Tensor) -> Any:
        return self._pool(
            functional.max_pool2d, x, self.return_mask, self.ceil_mode, self.data_format
        )


class MaxPool3D(_Sliding):
    """`functional.max_pool3d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.return_mask, self.data_format = return_mask, data_format

    def forward(self, x: Tensor) -> Any:
        return self._pool(
            functional.max_pool3d, x, self.return_mask, self.ceil_mode, self.data_format
        )


class AvgPool1D(_Sliding):
    """`functional.avg_pool1d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        exclusive: bool = True,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.exclusive = exclusive

    def forward(self, x: Tensor) -> Tensor:
        return self._pool(functional.avg_pool1d, x, self.exclusive, self.ceil_mode)


class AvgPool2D(_Sliding):
    """`functional.avg_pool2d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.exclusive, self.divisor, self.data_format = exclusive, divisor_override, data_format

    def forward(self, x: Tensor) -> Tensor:
        return self._pool(
            functional.avg_pool2d, x, self.ceil_mode, self.exclusive, self.divisor, self.data_format
        )


class AvgPool3D(_Sliding):
    """`functional.avg_pool3d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.exclusive, self.divisor, self.data_format = exclusive, divisor_override, data_format

    def forward(self, x: Tensor) -> Tensor:
        return self._pool(
            functional.avg_pool3d, x, self.ceil_mode, self.exclusive, self.divisor, self.data_format
        )


class AdaptiveAvgPool1D(_AdaptiveAverage):
    """`functional.adaptive_avg_pool1d`."""

    def __init__(self, output_size: OutputSize, name: str | None = None) -> None:
        super().__init__(output_size)

    def forward(self, input: Tensor) -> Tensor:
        return functional.adaptive_avg_pool1d(input, self._output_size)


class AdaptiveAvgPool2D(_AdaptiveAverage):
    """`functional.adaptive_avg_pool2d`."""

    def __init__(
        self, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(output_size)
        self._data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(x, self._output_size, self._data_format)


class AdaptiveAvgPool3D(_AdaptiveAverage):
    """`functional.adaptive_avg_pool3d`."""

    def __init__(
        self, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(output_size)
        self._data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool3d(x, self._output_size, self._data_format)


class AdaptiveMaxPool1D(_AdaptiveMaximum):
    """`functional.adaptive_max_pool1d`."""

    def forward(self, input: Tensor) -> Any:
        return functional.adaptive_max_pool1d(input, self._output_size, self._return_mask)


class AdaptiveMaxPool2D(_AdaptiveMaximum):
    """`functional.adaptive_max_pool2d`."""

    def forward(self, x: Tensor) -> Any:
        return functional.adaptive_max_pool2d(x, self._output_size, self._return_mask)


class AdaptiveMaxPool3D(_AdaptiveMaximum):
    """`functional.adaptive_max_pool3d`."""

    def forward(self, x: Tensor) -> Any:
        return functional.adaptive_max_pool3d(x, self._output_size, self._return_mask)
