"""Products of vectors, matrices and labelled axes."""

from benchmarks.sweep.table import Op

_CUBIC = 1.5  # n ** 3 steps for n ** 2 elements

OPS = [
    Op("matmul", lambda p, x, y: p.matmul(x, y), growth=_CUBIC),
    Op("matmul[integers]", lambda p, index, small: p.matmul(index[:100], small)),
    Op("matmul[complex]", lambda p, z, z2: p.matmul(z[:100], z2)),
    Op("mm", lambda p, x, y: p.mm(x, y), growth=_CUBIC),
    Op("bmm", lambda p, cube, cube2: p.bmm(cube, cube2)),
    Op("mv", lambda p, x, vector: p.mv(x, vector)),
    Op("dot", lambda p, flat, flat2: p.dot(flat, flat2)),
    Op("vecdot", lambda p, x, y: p.linalg.vecdot(x, y)),
    Op("inner", lambda p, x, y: p.inner(x, y), growth=_CUBIC),
    Op("addmm", lambda p, w, x, y: p.addmm(w, x, y, beta=0.5), growth=_CUBIC),
    Op("baddbmm", lambda p, cube, cube2: p.baddbmm(cube, cube, cube2, beta=0.5)),
    Op("outer", lambda p, vector, vector2: p.outer(vector, vector2)),
    Op("ger", lambda p, vector, vector2: p.ger(vector, vector2)),
    Op("kron", lambda p, x, y: p.kron(x[::4, ::4].contiguous(), y[:4, :4].contiguous())),
    Op("trace", lambda p, x: p.trace(x)),
    Op("cross", lambda p, triples, triples2: p.cross(triples, triples2, 1)),
    Op("matrix_transpose", lambda p, x: x.matrix_transpose() + 1, lambda p, x: x.mT + 1),
    Op("linalg.multi_dot", lambda p, x, y, vector: p.linalg.multi_dot([x, y, vector])),
    Op("tensordot", lambda p, cube, cube2: p.tensordot(cube, cube2, [[0, 2], [0, 1]])),
    Op("einsum", lambda p, cube, cube2: p.einsum("bqd,bkd->bqk", cube, cube2)),
    Op("einsum[dots]", lambda p, x, y: p.einsum("ij,ij->i", x, y)),
    Op("einsum[chain]", lambda p, vector, x, vector2: p.einsum("i,ij,j", vector, x, vector2)),
    Op(
        "einsum[diagonal result]",
        lambda p, vector: p.einsum("i->ii", vector),
        lambda p, vector: p.diag(vector),
    ),
]
