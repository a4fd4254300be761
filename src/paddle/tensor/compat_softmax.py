"""`softmax` with PyTorch's parameters."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike
from paddle._operator import operator

__all__ = ["softmax"]


@operator(aliases={})
def softmax(
    input: Tensor, dim: int | None = None, dtype: DTypeLike = None, *, out: Tensor | None = None
) -> Tensor:
    """`nn.functional.softmax`. By default `dim` is 0 for up to one axis or three, and else 1."""
    from paddle.nn import functional  # which loads on first use

    if dim is None:
        dim = 0 if input.ndim in (0, 1, 3) else 1
    return functional.softmax(input, dim, dtype)
