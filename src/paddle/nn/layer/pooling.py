"""Layers that pool."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle._arguments import ShapeLike
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.functional._pools import OutputSize
from paddle.nn.functional.conv import Padding, Size
from paddle.nn.layer._keywords import alias_of, aliased, shown
from paddle.nn.layer.layers import Layer


class _Sliding(Layer):
    kernel_size = alias_of("ksize")

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None,
        padding: Padding,
        ceil_mode: bool,
        name: str | None,
    ) -> None:
        super().__init__()
        self.ksize, self.stride, self.padding = kernel_size, stride, padding
        self.ceil_mode, self.name = ceil_mode, name

    def _pool(self, function: Any, x: Tensor, *options: Any) -> Any:
        return function(x, self.ksize, self.stride, self.padding, *options)

    def extra_repr(self) -> str:
        return shown(self, "kernel_size", "stride", "padding")


class _Adaptive(Layer):
    output_size, name = alias_of("_output_size"), alias_of("_name")

    def __init__(self, output_size: OutputSize, name: str | None = None) -> None:
        super().__init__()
        self._output_size, self._name = output_size, name

    def extra_repr(self) -> str:
        return shown(self, "output_size")


class _AdaptiveMaximum(_Adaptive):
    return_mask = return_indices = alias_of("_return_mask")

    @aliased(return_indices="return_mask")
    def __init__(
        self, output_size: OutputSize, return_mask: bool = False, name: str | None = None
    ) -> None:
        super().__init__(output_size, name)
        self._return_mask = return_mask

    def extra_repr(self) -> str:
        return shown(self, "output_size", "return_mask")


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
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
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
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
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
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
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
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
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
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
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
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.exclusive, self.divisor, self.data_format = exclusive, divisor_override, data_format

    def forward(self, x: Tensor) -> Tensor:
        return self._pool(
            functional.avg_pool3d, x, self.ceil_mode, self.exclusive, self.divisor, self.data_format
        )


class AdaptiveAvgPool1D(_Adaptive):
    """`functional.adaptive_avg_pool1d`."""

    def forward(self, input: Tensor) -> Tensor:
        return functional.adaptive_avg_pool1d(input, self._output_size)


class AdaptiveAvgPool2D(_Adaptive):
    """`functional.adaptive_avg_pool2d`."""

    def __init__(
        self, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(output_size, name)
        self._data_format = data_format

    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(x, self._output_size, self._data_format)


class AdaptiveAvgPool3D(_Adaptive):
    """`functional.adaptive_avg_pool3d`."""

    def __init__(
        self, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(output_size, name)
        self._data_format = data_format

    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool3d(x, self._output_size, self._data_format)


class AdaptiveMaxPool1D(_AdaptiveMaximum):
    """`functional.adaptive_max_pool1d`."""

    def forward(self, input: Tensor) -> Any:
        return functional.adaptive_max_pool1d(input, self._output_size, self._return_mask)


class AdaptiveMaxPool2D(_AdaptiveMaximum):
    """`functional.adaptive_max_pool2d`."""

    @aliased(input="x")
    def forward(self, x: Tensor) -> Any:
        return functional.adaptive_max_pool2d(x, self._output_size, self._return_mask)


class AdaptiveMaxPool3D(_AdaptiveMaximum):
    """`functional.adaptive_max_pool3d`."""

    @aliased(input="x")
    def forward(self, x: Tensor) -> Any:
        return functional.adaptive_max_pool3d(x, self._output_size, self._return_mask)


class _LPPool(_Sliding):
    def __init__(self, norm_type: float, data_format: str, *window: Any) -> None:
        super().__init__(*window)
        self.norm_type, self.data_format = float(norm_type), data_format

    def _pool(self, function: Any, x: Tensor, *options: Any) -> Any:
        return function(x, self.norm_type, self.ksize, self.stride, self.padding, *options)

    def extra_repr(self) -> str:
        return shown(self, "norm_type", "kernel_size", "stride", "padding")


class LPPool1D(_LPPool):
    """`functional.lp_pool1d`."""

    def __init__(
        self,
        norm_type: float,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        data_format: str = "NCL",
        name: str | None = None,
    ) -> None:
        super().__init__(norm_type, data_format, kernel_size, stride, padding, ceil_mode, name)

    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return self._pool(functional.lp_pool1d, x, self.ceil_mode, self.data_format)


class LPPool2D(_LPPool):
    """`functional.lp_pool2d`."""

    def __init__(
        self,
        norm_type: float,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        stride = kernel_size if stride is None else stride
        super().__init__(norm_type, data_format, kernel_size, stride, padding, ceil_mode, name)

    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return self._pool(functional.lp_pool2d, x, self.ceil_mode, self.data_format)


class _Fractional(_AdaptiveMaximum):
    _rank: int

    @aliased(return_indices="return_mask")
    def __init__(
        self,
        output_size: OutputSize,
        kernel_size: Size | None = None,
        random_u: float | None = None,
        return_mask: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(output_size, return_mask, name)
        self._kernel_size, self._random_u = kernel_size, random_u

    def forward(self, x: Tensor) -> Any:
        pool = getattr(functional, f"fractional_max_pool{self._rank}d")
        return pool(x, self._output_size, self._kernel_size, self._random_u, self._return_mask)


class FractionalMaxPool2D(_Fractional):
    """`functional.fractional_max_pool2d`."""

    _rank = 2


class FractionalMaxPool3D(_Fractional):
    """`functional.fractional_max_pool3d`."""

    _rank = 3


class _Unpool(_Sliding):
    def __init__(
        self, rank: int, data_format: str, output_size: ShapeLike | None, *window: Any
    ) -> None:
        super().__init__(*window)
        self._rank, self.data_format, self.output_size = rank, data_format, output_size

    @aliased(input="x")
    def forward(self, x: Tensor, indices: Tensor, output_size: ShapeLike | None = None) -> Tensor:
        """`output_size` takes the place of the layer's own."""
        unpool = getattr(functional, f"max_unpool{self._rank}d")
        size = self.output_size if output_size is None else output_size
        return unpool(x, indices, self.ksize, self.stride, self.padding, self.data_format, size)

    def extra_repr(self) -> str:
        return shown(self, "output_size")


class MaxUnPool1D(_Unpool):
    """`functional.max_unpool1d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Size = 0,
        data_format: str = "NCL",
        output_size: ShapeLike | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(1, data_format, output_size, kernel_size, stride, padding, False, name)


class MaxUnPool2D(_Unpool):
    """`functional.max_unpool2d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Size = 0,
        data_format: str = "NCHW",
        output_size: ShapeLike | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(2, data_format, output_size, kernel_size, stride, padding, False, name)


class MaxUnPool3D(_Unpool):
    """`functional.max_unpool3d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Size = 0,
        data_format: str = "NCDHW",
        output_size: ShapeLike | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(3, data_format, output_size, kernel_size, stride, padding, False, name)


AdaptiveAvgPool1d = AdaptiveAvgPool1D
AdaptiveAvgPool2d = AdaptiveAvgPool2D
AdaptiveAvgPool3d = AdaptiveAvgPool3D
AdaptiveMaxPool1d = AdaptiveMaxPool1D
AdaptiveMaxPool2d = AdaptiveMaxPool2D
AdaptiveMaxPool3d = AdaptiveMaxPool3D
LPPool1d, LPPool2d = LPPool1D, LPPool2D
MaxUnpool1d, MaxUnpool2d, MaxUnpool3d = MaxUnPool1D, MaxUnPool2D, MaxUnPool3D

export(globals())
