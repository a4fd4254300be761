"""Convolutions of sparse images, as layers. The weight is [*kernel_size, in, out]."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from oarlock.core.errors import AssertedError
from paddle.nn.functional.conv import Padding, Size
from paddle.nn.initializer import Normal
from paddle.nn.layer.conv import _Convolution
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.nn import functional
from paddle.sparse.nn.functional._windows import FORMATS

__all__ = ["Conv2D", "Conv3D", "SubmConv2D", "SubmConv3D"]


class _Sparse(_Convolution):
    _function: Callable[..., SparseTensor]

    def _prepare(
        self, padding_mode: str, weight_attr: Any, bias_attr: Any, backend: str | None = None
    ) -> None:
        settings: list[tuple[str, Any, list[Any]]] = [
            ("groups", self._groups, [1]),
            ("padding_mode", padding_mode, ["zeros"]),
            ("data_format", self._data_format, [FORMATS[self._rank]]),
            ("backend", backend, [None, "igemm"]),
        ]
        for label, value, allowed in settings:
            if value not in allowed:
                choices = " or ".join(map(repr, allowed))
                raise AssertedError(
                    f"{type(self).__name__}: {label} must be {choices}, got {value!r}"
                )
        if weight_attr is False:
            raise AssertedError(f"{type(self).__name__}: weight_attr must not be False")
        shape = [*self._kernel_size, self._in_channels, self._out_channels]
        start = Normal(0, (2 / max(math.prod(shape[:-1]), 1)) ** 0.5)
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=start)
        self.bias = self.create_parameter([self._out_channels], bias_attr, is_bias=True)

    def forward(self, x: SparseTensor) -> SparseTensor:
        return type(self)._function(x, self.weight, self.bias, **self._settings())


class Conv2D(_Sparse):
    """`sparse.nn.functional.conv2d`."""

    _function = functional.conv2d

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NHWC",
    ) -> None:
        how = kernel_size, stride, padding, dilation, groups, data_format
        super().__init__(2, in_channels, out_channels, *how)
        self._prepare(padding_mode, weight_attr, bias_attr)


class Conv3D(_Sparse):
    """`sparse.nn.functional.conv3d`."""

    _function = functional.conv3d

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NDHWC",
    ) -> None:
        how = kernel_size, stride, padding, dilation, groups, data_format
        super().__init__(3, in_channels, out_channels, *how)
        self._prepare(padding_mode, weight_attr, bias_attr)


class SubmConv2D(_Sparse):
    """`sparse.nn.functional.subm_conv2d`. `key` and `backend` are tuning hints."""

    _function = functional.subm_conv2d

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        key: str | None = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NHWC",
        backend: str | None = None,
    ) -> None:
        how = kernel_size, stride, padding, dilation, groups, data_format
        super().__init__(2, in_channels, out_channels, *how)
        self._prepare(padding_mode, weight_attr, bias_attr, backend)


class SubmConv3D(_Sparse):
    """`sparse.nn.functional.subm_conv3d`. `key` and `backend` are tuning hints."""

    _function = functional.subm_conv3d

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        key: str | None = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NDHWC",
        backend: str | None = None,
    ) -> None:
        how = kernel_size, stride, padding, dilation, groups, data_format
        super().__init__(3, in_channels, out_channels, *how)
        self._prepare(padding_mode, weight_attr, bias_attr, backend)
