"""Pooling of sparse volumes, as a layer."""

from __future__ import annotations

from paddle.nn.functional.conv import Padding, Size
from paddle.nn.layer.layers import Layer
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.nn import functional

__all__ = ["MaxPool3D"]


class MaxPool3D(Layer):
    """`sparse.nn.functional.max_pool3d`."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NDHWC",
        name: str | None = None,
    ) -> None:
        super().__init__()
        if return_mask:
            raise NotImplementedError("MaxPool3D: return_mask=True with a sparse tensor")
        self.ksize, self.stride, self.padding = kernel_size, stride, padding
        self.ceil_mode, self.data_format, self.name = ceil_mode, data_format, name

    def forward(self, x: SparseTensor) -> SparseTensor:
        how = self.ksize, self.stride, self.padding, self.ceil_mode, self.data_format
        return functional.max_pool3d(x, *how)

    def extra_repr(self) -> str:
        return f"kernel_size={self.ksize}, stride={self.stride}, padding={self.padding}"
