"""Operators on more than two tensors."""

from __future__ import annotations

from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from paddle.sparse._operator import check_tensor, sparse_operator
from paddle.sparse._products import matmul
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.binary import add


@sparse_operator
def addmm(
    input: Any,
    x: SparseTensor,
    y: Any,
    beta: float = 1.0,
    alpha: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """`beta * input + alpha * (x @ y)`, which is sparse if all three tensors are."""
    check_tensor(input, "input")
    if not (isinstance(beta, maps.SCALARS) and isinstance(alpha, maps.SCALARS)):
        raise ArgumentError(f"beta and alpha must be numbers, got {beta!r} and {alpha!r}")
    product = matmul(x, y)
    if sizes.shapes_differ(input._dense_shape, product._dense_shape):
        shapes = f"{list(product._dense_shape)}, got {list(input._dense_shape)}"
        raise ValueError(f"input must have the product's shape {shapes}")
    terms = (input if beta == 1 else input * beta), (product if alpha == 1 else product * alpha)
    return add(*terms) if input.is_sparse() or product.is_sparse() else terms[0] + terms[1]
