"""The embedding layer."""

from __future__ import annotations

from typing import Any

from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike, as_dtype
from paddle.nn import functional
from paddle.nn.functional.embedding import padding_row
from paddle.nn.layer._keywords import other_name
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import Parameter

__all__ = ["Embedding"]


class Embedding(Layer):
    """`functional.embedding` of a table of its own, whose row `padding_idx` starts at 0.

    `_weight` is a table to use in place of a new one. `_freeze` keeps the table from training,
    unless `weight_attr` says how to make it.
    """

    padding_idx = other_name("_padding_idx")

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        *,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: DTypeLike = None,
        weight_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        shape = [num_embeddings, embedding_dim]
        if min(shape) <= 0:
            raise ValueError(f"Embedding: the table's sizes must be positive, got {shape}")
        self._num_embeddings, self._embedding_dim = shape
        self._padding_idx, self._max_norm, self._norm_type = padding_idx, max_norm, norm_type
        self._sparse, self._scale_grad_by_freq, self._name = sparse, scale_grad_by_freq, name
        self._dtype, self._size, self._weight_attr = as_dtype(dtype).label, shape, weight_attr
        if _weight is None:
            self.weight = self.create_parameter(shape, weight_attr, dtype, device=device)
            if _freeze and weight_attr is None:
                self.weight.trainable = False
        elif list(_weight.shape) == shape:
            self.weight = Parameter(_weight, not _freeze)
        else:
            raise AssertedError(f"Embedding: _weight must have shape {shape}, got {_weight.shape}")
        if padding_idx is not None:
            row = padding_row(padding_idx, num_embeddings)
            self.weight._when_initialized(lambda table: table.__setitem__(row, 0))

    def forward(self, x: Tensor) -> Tensor:
        limits = self._padding_idx, self._max_norm, self._norm_type
        return functional.embedding(x, self.weight, *limits, self._sparse, self._scale_grad_by_freq)

    def extra_repr(self) -> str:
        padding = "" if self._padding_idx is None else f", padding_idx={self._padding_idx}"
        name = f", name={self._name}" if self._name else ""
        return (
            f"{self._num_embeddings}, {self._embedding_dim}{padding}, sparse={self._sparse}, "
            f"scale_grad_by_freq={self._scale_grad_by_freq}{name}"
        )
