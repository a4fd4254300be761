"""Dense connections."""

from __future__ import annotations

from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from paddle._operator import operator
from paddle.tensor.linalg.products import matmul


@fused
def _linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return matmul(x, weight) + bias


@operator(method=False)
def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """x @ weight + bias, where `weight` has shape [inputs, outputs]."""
    if bias is None:
        return matmul(x, weight)
    if not isinstance(bias, Tensor):
        raise ArgumentError(f"bias must be a Tensor or None, got {type(bias).__name__}")
    return _linear(x, weight, bias)


__all__ = ["linear"]
