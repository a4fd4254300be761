"""Layers that normalise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, maps, views
from oarlock.primitives.reductions import reduce_sum
from paddle._arguments import DTypeLike, as_ints
from paddle.nn import functional
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.conv import FORMATS
from paddle.nn.initializer import Constant, Normal
from paddle.nn.layer._keywords import aliased, shown
from paddle.nn.layer.batch_norm import BatchNorm as BatchNorm
from paddle.nn.layer.batch_norm import BatchNorm1D as BatchNorm1D
from paddle.nn.layer.batch_norm import BatchNorm2D as BatchNorm2D
from paddle.nn.layer.batch_norm import BatchNorm3D as BatchNorm3D
from paddle.nn.layer.batch_norm import SyncBatchNorm as SyncBatchNorm
from paddle.nn.layer.batch_norm import _BatchNormBase as _BatchNormBase
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import ParamAttr

__all__ = [
    "GroupNorm",
    "InstanceNorm1D",
    "InstanceNorm2D",
    "InstanceNorm3D",
    "LayerNorm",
    "LocalResponseNorm",
    "SpectralNorm",
]


class LayerNorm(Layer):
    """`functional.layer_norm`, with a flat weight that starts at 1 and a bias that starts at 0."""

    @aliased(eps="epsilon")
    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        epsilon: float = 1e-05,
        *,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: DTypeLike = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._normalized_shape = list(as_ints(normalized_shape))
        self._epsilon = epsilon
        shape = [math.prod(self._normalized_shape)]
        weight_attr = weight_attr if elementwise_affine else False
        bias_attr = bias_attr if elementwise_affine and bias else False
        self._weight_attr, self._bias_attr = weight_attr, bias_attr
        self.weight = self.create_parameter(shape, weight_attr, dtype, False, Constant(1), device)
        self.bias = self.create_parameter(shape, bias_attr, dtype, True, None, device)

    def forward(self, input: Tensor) -> Tensor:
        return functional.layer_norm(
            input, self._normalized_shape, self.weight, self.bias, self._epsilon
        )

    def extra_repr(self) -> str:
        return f"normalized_shape={self._normalized_shape}, epsilon={self._epsilon}"


class GroupNorm(Layer):
    """`functional.group_norm`, with a weight that starts at 1 and a bias that starts at 0."""

    @aliased(eps="epsilon")
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-05,
        *,
        affine: bool = True,
        device: Any = None,
        dtype: DTypeLike = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        formats = sum(FORMATS.values(), ())
        if data_format not in formats:
            raise ValueError(
                f"GroupNorm: data_format must be one of {formats}, got {data_format!r}"
            )
        self._num_groups, self._num_channels, self._epsilon = num_groups, num_channels, epsilon
        self._data_format = "NHWC" if data_format[-1] == "C" else "NCHW"
        self._weight_attr = weight_attr if affine else False
        self._bias_attr = bias_attr if affine else False
        self.weight = self.create_parameter(
            [num_channels], self._weight_attr, dtype, False, Constant(1), device
        )
        self.bias = self.create_parameter(
            [num_channels], self._bias_attr, dtype, True, None, device
        )

    def forward(self, input: Tensor) -> Tensor:
        return functional.group_norm(
            input, self._num_groups, self._epsilon, self.weight, self.bias, self._data_format
        )

    def extra_repr(self) -> str:
        return shown(self, "_num_groups", "_num_channels", "_epsilon")


class _InstanceNormBase(Layer):
    _ranks: tuple[int, ...] = (2, 3, 4, 5)

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-05,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        if (weight_attr is False) != (bias_attr is False):
            raise AssertedError(
                f"{type(self).__name__}: weight_attr and bias_attr must both be False, or neither"
            )
        self._num_features, self._epsilon, self._momentum = num_features, epsilon, momentum
        self._weight_attr, self._bias_attr, self._data_format = weight_attr, bias_attr, data_format
        self.scale = self.create_parameter([num_features], weight_attr, None, False, Constant(1))
        self.bias = self.create_parameter([num_features], bias_attr, None, True)

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in self._ranks:
            raise ValueError(
                f"{type(self).__name__}: needs {' or '.join(map(str, self._ranks))} axes, "
                f"got shape {list(input._shape)}"
            )
        return functional.instance_norm(
            input,
            None,
            None,
            self.scale,
            self.bias,
            eps=self._epsilon,
            data_format=self._data_format,
        )

    def extra_repr(self) -> str:
        return shown(self, "_num_features", "_epsilon")


class InstanceNorm1D(_InstanceNormBase):
    """`functional.instance_norm` of a batch of sequences. Its weight is called `scale`."""

    _ranks = (2, 3)

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-05,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
        name: str | None = None,
    ) -> None:
        super().__init__(num_features, epsilon, momentum, weight_attr, bias_attr, data_format, name)


class InstanceNorm2D(_InstanceNormBase):
    """`functional.instance_norm` of a batch of images. Its weight is called `scale`."""

    _ranks = (4,)


class InstanceNorm3D(_InstanceNormBase):
    """`functional.instance_norm` of a batch of volumes. Its weight is called `scale`."""

    _ranks = (5,)

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-05,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(num_features, epsilon, momentum, weight_attr, bias_attr, data_format, name)


class LocalResponseNorm(Layer):
    """`functional.local_response_norm`."""

    def __init__(
        self,
        size: int,
        alpha: float = 0.0001,
        beta: float = 0.75,
        k: float = 1.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k
        self.data_format, self.name = data_format, name

    def forward(self, input: Tensor) -> Tensor:
        return functional.local_response_norm(
            input, self.size, self.alpha, self.beta, self.k, self.data_format
        )

    def extra_repr(self) -> str:
        return shown(self, "size", "alpha", "beta", "k", data_format="NCHW", name=None)


@fused
def _spectrally_scaled(
    x: Tensor, u: Tensor, v: Tensor, axis: int, steps: int, eps: float
) -> Tensor:
    def unit(vector: Tensor) -> Tensor:
        return vector / (elementary.sqrt(reduce_sum(vector * vector, [0, 1], True)) + eps)

    wide = maps.widened(x)
    matrix = views.reshape(views.move_axes(wide, [axis], [0]), u._shape + v._shape)
    u, v = maps.cast(u[:, None], wide.dtype), maps.cast(v[None], wide.dtype)
    for _ in range(steps):
        v = unit(reduce_sum(matrix * u, [0], True))
        u = unit(reduce_sum(matrix * v, [1], True))
    return maps.cast(wide / reduce_sum(reduce_sum(matrix * v, [1], True) * u, [0, 1]), x.dtype)


class SpectralNorm(Layer):
    """A weight over an estimate of its greatest singular value, with axis `dim` as the rows.

    Each call runs `power_iters` steps of power iteration from the same random vectors.
    """

    def __init__(
        self,
        weight_shape: Sequence[int],
        dim: int = 0,
        power_iters: int = 1,
        eps: float = 1e-12,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        shape = list(as_ints(weight_shape))
        if min(shape, default=0) < 1 or not -len(shape) <= dim < len(shape) or power_iters < 0:
            raise AssertedError(
                f"SpectralNorm: needs positive sizes, one of their axes and a number of steps, "
                f"got {shape}, dim {dim} and power_iters {power_iters}"
            )
        self._weight_shape, self._dim, self._power_iters, self._eps = shape, dim, power_iters, eps
        self.weight_u, self.weight_v = (
            self.create_parameter([size], ParamAttr(initializer=Normal(), trainable=False), dtype)
            for size in (shape[dim], math.prod(shape) // shape[dim])
        )

    def forward(self, x: Tensor) -> Tensor:
        if sizes.shapes_differ(x._shape, tuple(self._weight_shape)):
            raise ValueError(
                f"SpectralNorm: needs shape {self._weight_shape}, got {list(x._shape)}"
            )
        how = self._dim % x.ndim, self._power_iters, float(self._eps)
        return _spectrally_scaled(as_floats(x), self.weight_u, self.weight_v, *how)
