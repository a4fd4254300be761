"""Dense connections."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from paddle._operator import operator
from paddle.tensor.linalg.products import matmul


@operator(method=False)
def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """x @ weight + bias, where `weight` has shape [inputs, outputs]."""
    product = matmul(x, weight)
    return product if bias is None else product + bias


__all__ = ["linear"]
