"""Norms, distances, factorisations and solvers. A `[batch]` row takes many 4x4 matrices."""

from benchmarks.sweep.table import Op


def _cubic(name, call, torch=True, tolerance=1e-3):
    return Op(name, call, torch, growth=1.5, tolerance=tolerance)


def _blocks(p, x):
    return x.reshape([-1, 4, 4]) * 0.1 + p.eye(4)


def _unchanged(p, n):
    """The pivots of a matrix that needs no swaps."""
    return p.arange(1, n + 1, dtype=p.int32)


def _tall(x):
    return x[:, : x.shape[1] // 2]


def _points(x, length):
    return x[:, :length]


OPS = [
    Op("linalg.vector_norm", lambda p, x: p.linalg.vector_norm(x, 3, 1)),
    Op("linalg.matrix_norm", lambda p, x: p.linalg.matrix_norm(x, 1)),
    Op("norm", lambda p, x: p.norm(x)),
    Op("dist", lambda p, x, y: p.dist(x, y)),
    Op("renorm", lambda p, x: p.renorm(x, 2, 0, 1.0)),
    _cubic("cdist", lambda p, x, y: p.cdist(x, y)),
    Op("cdist[short rows]", lambda p, x, y: p.cdist(_points(x, 3), _points(y, 3))),
    Op("cdist[p=1]", lambda p, x, y: p.cdist(_points(x, 64), _points(y, 64), 1.0)),
    Op("pdist", lambda p, x: p.pdist(_points(x, 64))),
    _cubic("linalg.cov", lambda p, x: p.linalg.cov(x), lambda t, x: t.cov(x)),
    _cubic("linalg.corrcoef", lambda p, x: p.linalg.corrcoef(x), lambda t, x: t.corrcoef(x)),
    _cubic("cholesky", lambda p, definite: p.linalg.cholesky(definite)),
    _cubic("inverse", lambda p, definite: p.inverse(definite)),
    _cubic("linalg.pinv", lambda p, definite: p.linalg.pinv(definite)),
    _cubic("linalg.solve", lambda p, definite, y: p.linalg.solve(definite, y)),
    _cubic(
        "linalg.triangular_solve",
        lambda p, definite, y: p.linalg.triangular_solve(definite, y),
        lambda t, definite, y: t.linalg.solve_triangular(definite, y, upper=True),
    ),
    _cubic(
        "linalg.cholesky_solve",
        lambda p, definite, y: p.linalg.cholesky_solve(y, definite),
        lambda t, definite, y: t.cholesky_solve(y, definite),
    ),
    _cubic(
        "linalg.cholesky_inverse",
        lambda p, definite: p.linalg.cholesky_inverse(definite.tril()),
        lambda t, definite: t.cholesky_inverse(definite.tril()),
    ),
    _cubic(
        "linalg.lu",
        lambda p, definite: p.linalg.lu(definite)[0],
        lambda t, definite: t.linalg.lu_factor(definite)[0],
    ),
    Op(
        "linalg.lu_unpack",
        lambda p, x, n: p.linalg.lu_unpack(x, _unchanged(p, n)),
        lambda t, x, n: t.lu_unpack(x, _unchanged(t, n)),
    ),
    _cubic(
        "linalg.lu_solve",
        lambda p, definite, y, n: p.linalg.lu_solve(y, definite, _unchanged(p, n)),
        lambda t, definite, y, n: t.linalg.lu_solve(definite, _unchanged(t, n), y),
    ),
    _cubic("linalg.lstsq", lambda p, x, y: p.linalg.lstsq(_tall(x), y[:, :8])[0]),
    _cubic("linalg.qr", lambda p, definite: p.linalg.qr(definite)),
    _cubic(
        "linalg.householder_product",
        lambda p, definite, share: p.linalg.householder_product(definite, share[0]),
    ),
    _cubic(
        "linalg.ormqr",
        lambda p, definite, share, y: p.linalg.ormqr(definite, share[0], y),
        lambda t, definite, share, y: t.ormqr(definite, share[0], y),
    ),
    _cubic("linalg.svd", lambda p, x: p.linalg.svd(x)[1]),
    _cubic("linalg.svdvals", lambda p, x: p.linalg.svdvals(x)),
    _cubic("linalg.eigh", lambda p, definite: p.linalg.eigh(definite)[0]),
    _cubic("eigvalsh", lambda p, definite: p.linalg.eigvalsh(definite)),
    _cubic("linalg.eig", lambda p, x: p.linalg.eig(x), tolerance=None),
    _cubic("linalg.eigvals", lambda p, x: p.linalg.eigvals(x), tolerance=None),
    _cubic("linalg.det", lambda p, definite: p.linalg.det(definite * 0.5), tolerance=1e-2),
    _cubic(
        "linalg.slogdet",
        lambda p, definite: p.linalg.slogdet(definite),
        lambda t, definite: t.stack(t.linalg.slogdet(definite)),
    ),
    _cubic("linalg.cond", lambda p, definite: p.linalg.cond(definite)),
    _cubic("linalg.matrix_rank", lambda p, definite: p.linalg.matrix_rank(definite)),
    _cubic("linalg.matrix_power", lambda p, definite: p.linalg.matrix_power(definite, 5)),
    _cubic("linalg.matrix_exp", lambda p, definite: p.linalg.matrix_exp(definite)),
    Op(
        "linalg.svd_lowrank",
        lambda p, x: p.linalg.svd_lowrank(x),
        lambda t, x: t.svd_lowrank(x),
        tolerance=None,
    ),
    Op(
        "linalg.pca_lowrank",
        lambda p, x: p.linalg.pca_lowrank(x),
        lambda t, x: t.pca_lowrank(x),
        tolerance=None,
    ),
    Op("inverse[batch]", lambda p, x: p.inverse(_blocks(p, x))),
    Op("linalg.det[batch]", lambda p, x: p.linalg.det(_blocks(p, x))),
    Op("cholesky[batch]", lambda p, x: p.linalg.cholesky(_blocks(p, x * 0.5))),
    Op("linalg.qr[batch]", lambda p, x: p.linalg.qr(_blocks(p, x))),
    Op("linalg.matrix_exp[batch]", lambda p, x: p.linalg.matrix_exp(_blocks(p, x))),
    Op(
        "linalg.triangular_solve[batch]",
        lambda p, x, y: p.linalg.triangular_solve(_blocks(p, x), _blocks(p, y)),
        lambda t, x, y: t.linalg.solve_triangular(_blocks(t, x), _blocks(t, y), upper=True),
    ),
]
