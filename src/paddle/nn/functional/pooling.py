"""Pooling: reductions over windows."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle._operator import operator
from paddle.nn.functional._pools import OutputSize, adaptive, avg_pool, lp_pool, max_pool, sliding
from paddle.nn.functional.conv import Padding, Size
from paddle.nn.functional.fractional_pooling import fractional_max_pool2d, fractional_max_pool3d
from paddle.nn.functional.unpooling import max_unpool1d, max_unpool2d, max_unpool3d

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "fractional_max_pool2d",
    "fractional_max_pool3d",
    "lp_pool1d",
    "lp_pool2d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
]


@operator(method=False)
def max_pool1d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Any:
    """`max_pool2d` over the length."""
    how, last = sliding(x, 1, "NCL", kernel_size, stride, padding, ceil_mode)
    return max_pool(x, how, last, return_mask)


@operator(method=False)
def max_pool2d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Any:
    """The greatest element of each window. Of equal ones, the first takes the gradient.

    `return_mask` adds its position in the flattened image, in int32. A window of nothing but
    padding gives the least finite number, at position -1.
    """
    how, last = sliding(x, 2, data_format, kernel_size, stride, padding, ceil_mode)
    return max_pool(x, how, last, return_mask)


@operator(method=False)
def max_pool3d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Any:
    """`max_pool2d` over depth, height and width."""
    how, last = sliding(x, 3, data_format, kernel_size, stride, padding, ceil_mode)
    return max_pool(x, how, last, return_mask)


@operator(method=False)
def avg_pool1d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor:
    """`avg_pool2d` over the length."""
    how, last = sliding(x, 1, "NCL", kernel_size, stride, padding, ceil_mode)
    return avg_pool(x, how, last, exclusive)


@operator(method=False)
def avg_pool2d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The mean of each window. Padding counts as zeros unless `exclusive`.

    With `divisor_override`, each window's sum is divided by that instead.
    """
    how, last = sliding(x, 2, data_format, kernel_size, stride, padding, ceil_mode)
    return avg_pool(x, how, last, exclusive, divisor_override)


@operator(method=False)
def avg_pool3d(
    x: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """`avg_pool2d` over depth, height and width."""
    how, last = sliding(x, 3, data_format, kernel_size, stride, padding, ceil_mode)
    return avg_pool(x, how, last, exclusive, divisor_override)


@operator(method=False)
def adaptive_avg_pool1d(x: Tensor, output_size: OutputSize, name: str | None = None) -> Tensor:
    """`adaptive_avg_pool2d` over the length."""
    return avg_pool(x, *adaptive(x, 1, "NCL", output_size))


@operator(method=False)
def adaptive_avg_pool2d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """The means of `output_size` windows that cover the image; None keeps an axis as it is.

    Window i of n reaches from i * size / n, rounded down, to (i + 1) * size / n, rounded up.
    """
    return avg_pool(x, *adaptive(x, 2, data_format, output_size))


@operator(method=False)
def adaptive_avg_pool3d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None
) -> Tensor:
    """`adaptive_avg_pool2d` over depth, height and width."""
    return avg_pool(x, *adaptive(x, 3, data_format, output_size))


@operator(method=False, aliases={"return_indices": "return_mask"})
def adaptive_max_pool1d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Any:
    """`max_pool1d` over the windows of `adaptive_avg_pool1d`."""
    return max_pool(x, *adaptive(x, 1, "NCL", output_size), return_mask)


@operator(method=False, aliases={"return_indices": "return_mask"})
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Any:
    """`max_pool2d` over the windows of `adaptive_avg_pool2d`."""
    return max_pool(x, *adaptive(x, 2, "NCHW", output_size), return_mask)


@operator(method=False, aliases={"return_indices": "return_mask"})
def adaptive_max_pool3d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Any:
    """`max_pool3d` over the windows of `adaptive_avg_pool3d`."""
    return max_pool(x, *adaptive(x, 3, "NCDHW", output_size), return_mask)


@operator(method=False)
def lp_pool1d(
    x: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """`lp_pool2d` over the length."""
    how, last = sliding(x, 1, data_format, kernel_size, stride, padding, ceil_mode)
    return lp_pool(x, how, last, norm_type)


@operator(method=False)
def lp_pool2d(
    x: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` of each window. Signs are kept, so infinity gives the maximum."""
    how, last = sliding(x, 2, data_format, kernel_size, stride, padding, ceil_mode)
    return lp_pool(x, how, last, norm_type)
