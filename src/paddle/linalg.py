"""Linear algebra."""

from paddle.tensor.linalg.factorisations import cholesky, pinv, solve, svd
from paddle.tensor.linalg.factorisations import inverse as inv
from paddle.tensor.linalg.norms import matrix_norm, norm, vector_norm
from paddle.tensor.linalg.products import cross, matmul

__all__ = [
    "cholesky",
    "cross",
    "inv",
    "matmul",
    "matrix_norm",
    "norm",
    "pinv",
    "solve",
    "svd",
    "vector_norm",
]
