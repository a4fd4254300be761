"""Batch normalisation of sparse images."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle.nn import BatchNorm1D
from paddle.sparse._dense import LayoutError
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.creation import with_rank

__all__ = ["BatchNorm"]


class BatchNorm(BatchNorm1D):
    """Normalises each channel, the last axis, over the stored pixels. The others stay zero."""

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NDHWC",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        given = momentum, epsilon, weight_attr, bias_attr, data_format, use_global_stats, name
        super().__init__(num_features, *given)

    def forward(self, input: Tensor) -> Tensor:
        if not isinstance(input, SparseTensor) or input.ndim < 2:
            raise LayoutError(f"BatchNorm: needs a sparse tensor of several axes, got {input!r}")
        if self._data_format not in ("NDHWC", "NHWC"):
            raise ValueError(
                f"BatchNorm: data_format must be 'NDHWC' or 'NHWC', got {self._data_format!r}"
            )
        pixels = with_rank(input, input.ndim - 1)
        return pixels._mapped(lambda values: self._normalise(values, "NC", self._use_global_stats))
