"""Principal components of a sparse matrix."""

from __future__ import annotations

from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, products
from paddle import linalg, tensor
from paddle._arguments import as_ints
from paddle.sparse._operator import sparse_operator
from paddle.sparse._products import times_dense
from paddle.sparse._shapes import transpose
from paddle.sparse._tensor import SparseTensor


def _basis(columns: Tensor) -> Tensor:
    """As many orthonormal columns, which span the given ones."""
    return linalg.svd(columns)[0]


@sparse_operator
def pca_lowrank(
    x: SparseTensor,
    q: int | None = None,
    center: bool = True,
    niter: int = 2,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Dense U [m, q], S [q] and V [n, q], which estimate the largest singular triplets of `x`.

    It refines a random subspace `niter` times. With `center`, each column's mean is taken off
    within the products, so the matrix stays sparse. `q` is at most 6 by default.
    """
    if x.ndim != 2:
        raise ValueError(f"needs a matrix, got shape {list(x.shape)}")
    if not sizes.is_known(x._dense_shape):
        raise NotImplementedError("a matrix whose size is known only when the graph runs")
    m, n = x._dense_shape
    q, niter = as_ints([min(6, m, n) if q is None else q, niter])
    if not 0 <= q <= min(m, n) or niter < 0:
        raise ValueError(f"needs q from 0 to {min(m, n)} and niter from 0, got {q} and {niter}")
    given = maps.floating(x._values)
    x = SparseTensor(x._pattern.but(csr=False), maps.widened(given))
    adjoint = transpose(x._holding(maps.conj(x._values)), [1, 0])

    def centred(columns: Tensor) -> Tensor:
        return columns - tensor.mean(columns, 0, keepdim=True) if center else columns

    def forward(columns: Tensor) -> Tensor:
        return centred(times_dense(x, columns))

    def backward(columns: Tensor) -> Tensor:
        return times_dense(adjoint, centred(columns))

    basis = _basis(forward(maps.cast(tensor.randn([n, q]), x.dtype)))
    for _ in range(niter):
        basis = _basis(forward(_basis(backward(basis))))
    v, s, turn = linalg.svd(backward(basis))
    u = products.matmul(basis, products.adjoint(turn))
    if given.dtype.is_half:
        u, s, v = (maps.cast(part, given.dtype) for part in (u, s, v))
    return u, s, v
