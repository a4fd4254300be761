"""Layers that convolve."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import errors
from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike, ShapeLike
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.functional.conv import FORMATS, Padding, Size, as_padding, per_axis
from paddle.nn.initializer import Normal
from paddle.nn.layer._keywords import aliased, shown
from paddle.nn.layer.layers import Layer

_MODES = ("zeros", "reflect", "replicate", "circular")


class _Convolution(Layer):
    """The settings that dense and sparse convolutions have in common."""

    _padding_mode = "zeros"
    output_padding: Size = 0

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
        usual = {"_stride": ones, "_padding": 0, "_padding_mode": "zeros", "output_padding": 0}
        settings = shown(
            self, "_kernel_size", **usual, _dilation=ones, _groups=1, _data_format=None
        )
        return f"{self._in_channels}, {self._out_channels}, {settings}"


class _ConvNd(_Convolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        transposed: bool,
        dims: int,
        stride: Size = 1,
        padding: Padding = 0,
        padding_mode: str = "zeros",
        output_padding: Size = 0,
        dilation: Size = 1,
        groups: int = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        device: Any = None,
        dtype: DTypeLike = None,
    ) -> None:
        window = kernel_size, stride, padding, dilation
        super().__init__(dims, in_channels, out_channels, *window, groups, data_format)
        self._padding_mode, self.output_padding = padding_mode, output_padding
        self._param_attr, self._bias_attr, self._device = weight_attr, bias_attr, device
        try:
            self._check(transposed)
            self._resolve_padding()
        except (TypeError, ValueError) as error:
            errors.label(error, type(self).__name__)
            raise
        if transposed:
            shape, start = [in_channels, out_channels // groups, *self._kernel_size], None
        else:
            shape = [out_channels, in_channels // groups, *self._kernel_size]
            start = Normal(0, (2 / max(in_channels * math.prod(self._kernel_size), 1)) ** 0.5)
        self.weight = self.create_parameter(shape, weight_attr, dtype, False, start, device)
        self.bias = self.create_parameter([out_channels], bias_attr, dtype, True)

    def _check(self, transposed: bool) -> None:
        if self._param_attr is False:
            raise errors.AssertedError("weight_attr must not be False")
        if self._padding_mode not in _MODES:
            raise ValueError(f"padding_mode must be one of {_MODES}, got {self._padding_mode!r}")
        if self._padding_mode != "zeros" and not isinstance(self._padding, int):
            raise TypeError(f"{self._padding_mode!r} needs one padding, got {self._padding!r}")
        if not any(self._data_format in formats for formats in FORMATS.values()):
            formats = FORMATS[self._rank]
            raise ValueError(f"data_format must be one of {formats}, got {self._data_format!r}")
        if transposed and self._out_channels % self._groups:
            raise ValueError(
                f"{self._out_channels} output channels do not divide into {self._groups} groups"
            )

    def _resolve_padding(self) -> None:
        """Into the attributes that code which rebuilds a convolution reads."""
        last, ones = self._data_format[-1] == "C", (1,) * self._rank
        pairs = as_padding(self._padding, last, ones, ones, ones, ones)
        self._channel_dim = len(self._data_format) - 1 if last else 1
        named = isinstance(self._padding, str)
        self._padding_algorithm = str(self._padding).upper() if named else "EXPLICIT"
        flat = [width for pair in pairs for width in pair]
        self._updated_padding = flat[::2] if flat[::2] == flat[1::2] else flat
        if self._padding_mode != "zeros":
            self._reversed_padding_repeated_twice, self._updated_padding = flat, [0] * self._rank


class _Plain(_ConvNd):
    @aliased(input="x")
    def forward(self, x: Tensor) -> Tensor:
        settings = self._settings()
        if self._padding_mode != "zeros":
            widths = [settings.pop("padding")] * 2 * self._rank
            x = functional.pad(x, widths, self._padding_mode, data_format=self._data_format)
        return getattr(functional, f"conv{self._rank}d")(x, self.weight, self.bias, **settings)


class _Transposed(_ConvNd):
    def forward(self, x: Tensor, output_size: int | ShapeLike | None = None) -> Tensor:
        """`output_size` takes the place of the layer's `output_padding`."""
        return getattr(functional, f"conv{self._rank}d_transpose")(
            x,
            self.weight,
            self.bias,
            output_padding=self.output_padding if output_size is None else 0,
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
        how = stride, padding, padding_mode, 0, dilation, groups, weight_attr
        rest = (*how, bias_attr if bias else False, data_format, device, dtype)
        super().__init__(in_channels, out_channels, kernel_size, False, 1, *rest)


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
        how = stride, padding, padding_mode, 0, dilation, groups, weight_attr
        rest = (*how, bias_attr if bias else False, data_format, device, dtype)
        super().__init__(in_channels, out_channels, kernel_size, False, 2, *rest)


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
        how = stride, padding, padding_mode, 0, dilation, groups, weight_attr
        rest = (*how, bias_attr if bias else False, data_format, device, dtype)
        super().__init__(in_channels, out_channels, kernel_size, False, 3, *rest)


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
        how = stride, padding, "zeros", output_padding, dilation, groups, weight_attr, bias_attr
        super().__init__(in_channels, out_channels, kernel_size, True, 1, *how, data_format)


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
        how = stride, padding, "zeros", output_padding, dilation, groups, weight_attr, bias_attr
        super().__init__(in_channels, out_channels, kernel_size, True, 2, *how, data_format)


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
        how = stride, padding, "zeros", output_padding, dilation, groups, weight_attr, bias_attr
        super().__init__(in_channels, out_channels, kernel_size, True, 3, *how, data_format)


Conv1d, Conv2d, Conv3d = Conv1D, Conv2D, Conv3D

export(globals())
