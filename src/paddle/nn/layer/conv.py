"""Layers that convolve."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing
from paddle._arguments import DTypeLike, ShapeLike
from paddle.nn import functional
from paddle.nn.functional.conv import Padding, Size, image_shape, per_axis
from paddle.nn.initializer import Normal
from paddle.nn.layer.layers import Layer

__all__ = ["Conv1D", "Conv1DTranspose", "Conv2D", "Conv2DTranspose", "Conv3D", "Conv3DTranspose"]

_MODES = ("zeros", "reflect", "replicate", "circular")


def _extended_size(size: int, width: int, mode: str, layer: str) -> int:
    if size <= (width if mode == "reflect" else 0):
        raise ValueError(f"{layer}: {mode!r} padding cannot add {width} to an axis of size {size}")
    return size + 2 * width


def _extended(x: Tensor, axis: int, width: int, mode: str, layer: str) -> Tensor:
    """`x` with `width` more of its own elements at both ends of `axis`."""
    size = x._shape[axis]
    index = creation.iota(sizes.deferred(_extended_size, size, width, mode, layer)) - width
    if mode == "reflect":
        index = -abs(abs(index) - (size - 1)) + (size - 1)
    elif mode == "replicate":
        index = arithmetic.minimum(arithmetic.maximum(index, 0), size - 1)
    else:
        index = index % size
    return indexing.take(x, index, axis)


class _Convolution(Layer):
    """The settings and parameters that plain and transposed convolutions have in common."""

    _padding_mode = "zeros"
    _output_padding: Size = 0

    def __init__(
        self,
        rank: int,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size,
        padding: Padding,
        dilation: Size,
        groups: int,
        data_format: str,
    ) -> None:
        super().__init__()
        name = type(self).__name__
        if groups < 1 or in_channels % groups:
            raise ValueError(f"{name}: {in_channels} channels do not divide into {groups} groups")
        self._in_channels, self._out_channels, self._groups = in_channels, out_channels, groups
        self._kernel_size = list(per_axis(kernel_size, rank, f"{name}: kernel_size"))
        self._stride = list(per_axis(stride, rank, f"{name}: stride"))
        self._dilation = list(per_axis(dilation, rank, f"{name}: dilation"))
        self._rank, self._padding, self._data_format = rank, padding, data_format

    def _create(
        self,
        channels: list[int],
        weight_attr: Any,
        bias_attr: Any,
        initializer: Normal | None = None,
        dtype: DTypeLike = None,
        device: Any = None,
    ) -> None:
        if weight_attr is False:
            raise AssertedError(f"{type(self).__name__}: weight_attr must not be False")
        shape = channels + self._kernel_size
        self.weight = self.create_parameter(shape, weight_attr, dtype, False, initializer, device)
        self.bias = self.create_parameter([self._out_channels], bias_attr, dtype, True)

    def _settings(self) -> dict[str, Any]:
        return {
            "stride": self._stride,
            "padding": self._padding,
            "dilation": self._dilation,
            "groups": self._groups,
            "data_format": self._data_format,
        }

    def extra_repr(self) -> str:
        ones = [1] * self._rank
        defaults = {
            "kernel_size": None,
            "stride": ones,
            "padding": 0,
            "padding_mode": "zeros",
            "output_padding": 0,
            "dilation": ones,
            "groups": 1,
            "data_format": None,
        }
        values = {name: getattr(self, f"_{name}") for name in defaults}
        shown = [f"{name}={value}" for name, value in values.items() if value != defaults[name]]
        return ", ".join([str(self._in_channels), str(self._out_channels), *shown])


class _Plain(_Convolution):
    def _prepare(
        self, padding_mode: str, weight_attr: Any, bias_attr: Any, dtype: DTypeLike, device: Any
    ) -> None:
        name = type(self).__name__
        if padding_mode not in _MODES:
            raise ValueError(f"{name}: padding_mode must be one of {_MODES}, got {padding_mode!r}")
        if padding_mode != "zeros":
            if not isinstance(self._padding, int):
                raise TypeError(
                    f"{name}: {padding_mode!r} needs one padding, got {self._padding!r}"
                )
            per_axis(self._padding, 1, f"{name}: padding", 0)
        self._padding_mode = padding_mode
        fan_in = max(self._in_channels * math.prod(self._kernel_size), 1)
        channels = [self._out_channels, self._in_channels // self._groups]
        self._create(
            channels, weight_attr, bias_attr, Normal(0, (2 / fan_in) ** 0.5), dtype, device
        )

    def forward(self, x: Tensor) -> Tensor:
        settings = self._settings()
        if self._padding_mode != "zeros":
            width, (_, last) = (
                settings.pop("padding"),
                image_shape(x, self._rank, self._data_format),
            )
            for axis in range(2 - last, x.ndim - last):
                x = _extended(x, axis, width, self._padding_mode, type(self).__name__)
        return getattr(functional, f"conv{self._rank}d")(x, self.weight, self.bias, **settings)


class _Transposed(_Convolution):
    def _prepare(self, output_padding: Size, weight_attr: Any, bias_attr: Any) -> None:
        if self._out_channels % self._groups:
            raise ValueError(
                f"{type(self).__name__}: {self._out_channels} output channels "
                f"do not divide into {self._groups} groups"
            )
        self._output_padding = output_padding
        self._create(
            [self._in_channels, self._out_channels // self._groups], weight_attr, bias_attr
        )

    def forward(self, x: Tensor, output_size: int | ShapeLike | None = None) -> Tensor:
        """`output_size` takes the place of the layer's `output_padding`."""
        return getattr(functional, f"conv{self._rank}d_transpose")(
            x,
            self.weight,
            self.bias,
            output_padding=self._output_padding if output_size is None else 0,
            output_size=output_size,
            **self._settings(),
        )


class Conv1D(_Plain):
    """`functional.conv1d`, with filters that start normal with variance 2 / (channels * taps)."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: DTypeLike = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
    ) -> None:
        super().__init__(
            1,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            data_format,
        )
        self._prepare(padding_mode, weight_attr, bias_attr if bias else False, dtype, device)


class Conv2D(_Plain):
    """`functional.conv2d`, with filters that start normal with variance 2 / (channels * taps)."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: DTypeLike = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(
            2,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            data_format,
        )
        self._prepare(padding_mode, weight_attr, bias_attr if bias else False, dtype, device)


class Conv3D(_Plain):
    """`functional.conv3d`, with filters that start normal with variance 2 / (channels * taps)."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: DTypeLike = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCDHW",
    ) -> None:
        super().__init__(
            3,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            data_format,
        )
        self._prepare(padding_mode, weight_attr, bias_attr if bias else False, dtype, device)


class Conv1DTranspose(_Transposed):
    """`functional.conv1d_transpose`, with filters that start as `XavierUniform` draws them."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        output_padding: Size = 0,
        groups: int = 1,
        dilation: Size = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
    ) -> None:
        super().__init__(
            1,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            data_format,
        )
        self._prepare(output_padding, weight_attr, bias_attr)


class Conv2DTranspose(_Transposed):
    """`functional.conv2d_transpose`, with filters that start as `XavierUniform` draws them."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        output_padding: Size = 0,
        dilation: Size = 1,
        groups: int = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(
            2,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            data_format,
        )
        self._prepare(output_padding, weight_attr, bias_attr)


class Conv3DTranspose(_Transposed):
    """`functional.conv3d_transpose`, with filters that start as `XavierUniform` draws them."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        output_padding: Size = 0,
        dilation: Size = 1,
        groups: int = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCDHW",
    ) -> None:
        super().__init__(
            3,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            data_format,
        )
        self._prepare(output_padding, weight_attr, bias_attr)
