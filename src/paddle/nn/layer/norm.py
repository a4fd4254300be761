"""Layers that normalise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike, as_ints
from paddle.nn import functional
from paddle.nn.initializer import Constant
from paddle.nn.layer.layers import Layer

__all__ = ["LayerNorm"]


class LayerNorm(Layer):
    """`functional.layer_norm`, with a flat weight that starts at 1 and a bias that starts at 0."""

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
        eps: float | None = None,
    ) -> None:
        super().__init__()
        if eps is not None and epsilon != 1e-05:
            raise ValueError("LayerNorm: give only one of epsilon and its alias eps")
        self._normalized_shape = list(as_ints(normalized_shape))
        self._epsilon = epsilon if eps is None else eps
        shape = [math.prod(self._normalized_shape)]
        weight_attr = weight_attr if elementwise_affine else False
        bias_attr = bias_attr if elementwise_affine and bias else False
        self.weight = self.create_parameter(shape, weight_attr, dtype, False, Constant(1), device)
        self.bias = self.create_parameter(shape, bias_attr, dtype, True, None, device)

    def forward(self, input: Tensor) -> Tensor:
        return functional.layer_norm(
            input, self._normalized_shape, self.weight, self.bias, self._epsilon
        )

    def extra_repr(self) -> str:
        return f"normalized_shape={self._normalized_shape}, epsilon={self._epsilon}"
