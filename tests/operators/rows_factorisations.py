from math import inf

import numpy as np

import paddle
from operators.matrices import (
    APART,
    BATCHED_EIGENVALUES,
    COMPLEX_SVD,
    any_matrix,
    any_square,
    batch,
    hermitian,
    is_complex,
    regular,
    shuffled,
    spaced,
    square,
    wrong_gradient,
)
from operators.table import Case, Fault, Row, T


def invariants(u, s, vh):
    """What does not depend on the signs that LAPACK picks."""
    rest = u[..., 2:]
    return s, u[..., :1] @ vh[..., :1, :], rest @ rest.conj().mT, vh.conj().mT @ vh


def spoiled(x):
    """NaN in the first matrix and infinity in the second."""
    x = regular(x)
    x[0, -1, 0], x[1, -1, 0] = np.nan, inf
    return x


def nan_where_spoiled(function):
    return lambda x: np.concatenate([function(x[2:]) * np.nan] * 2 + [function(x[2:])])


def lu(x, pivot=True, get_infos=False):
    """Gauss's elimination, a row at a time."""
    pivots = np.zeros((*x.shape[:-2], min(x.shape[-2:])), np.int32)
    for index in np.ndindex(x.shape[:-2]):
        a = x[index]
        for i in range(min(a.shape)):
            best = i + pivot * np.argmax(abs(a[i:, i].real) + abs(a[i:, i].imag))
            a[[i, best]], pivots[index][i] = a[[best, i]], best + 1
            a[i + 1 :, i] /= a[i, i]
            a[i + 1 :, i + 1 :] -= np.outer(a[i + 1 :, i], a[i, i + 1 :])
    return (x, pivots, np.zeros(x.shape[:-2], np.int32))[: 2 + get_infos]


def lu_unpack(x, pivots):
    height, side = x.shape[-2], min(x.shape[-2:])
    p = np.tile(np.eye(height, dtype=x.dtype), (*x.shape[:-2], 1, 1))
    for *index, i in np.ndindex(pivots.shape):
        matrix, j = p[*index], pivots[*index, i] - 1
        matrix[:, [i, j]] = matrix[:, [j, i]]
    return p, np.tril(x[..., :side], -1) + np.eye(height, side), np.triu(x[..., :side, :])


def pivots(*shape, most):
    return T(*shape, low=1, high=most + 1, dtype="int32")


def any_lu_unpack(dice):
    *leading, height, width = (x := any_matrix(dice)).shape
    return Case(x, pivots(*leading, min(height, width), most=height))


def reflections(x, tau):
    q = identity = np.tile(np.eye(x.shape[-2], dtype=x.dtype), (*x.shape[:-2], 1, 1))
    for i in range(tau.shape[-1]):
        v = (np.tril(x, -1) + np.eye(*x.shape[-2:]))[..., i, None]
        q = q @ (identity - tau[..., i, None, None] * v @ v.conj().mT)
    return q


def reflectors(*shape, count):
    """Short vectors, so that a product of many reflections stays in range."""
    x = T(*shape, prepare=lambda x: x / max(x.shape[-2], 1))
    return x, T(*shape[:-2], count, low=0, high=1.5)


def any_reflectors(dice):
    count, width, height = sorted(dice.shape(3, 3))
    return Case(*reflectors(*batch(dice), height, width, count=count))


def ormqr(x, tau, y, left=True, transpose=False):
    q = reflections(x, tau)
    if left == transpose or y.shape[-1 - left] != q.shape[-1]:
        q = q[..., : tau.shape[-1]]
    q = q.conj().mT if transpose else q
    return q @ y if left else y @ q


def any_ormqr(dice):
    leading, side, other, left = batch(dice), *dice.shape(2, 2), dice.flag()
    y = T(*leading, *[other, side][:: -1 if left else 1])
    return Case(*reflectors(*leading, side, side, count=side), y, left, dice.flag())


def projector(values, vectors):
    """What does not depend on the phases that LAPACK picks."""
    return values, vectors[..., :1] @ vectors[..., :1].conj().mT


def real_diagonal(x):
    return x - 1j * x.imag * np.eye(x.shape[-1]) if x.dtype.kind == "c" else x


def moments(values, vectors=None):
    """What does not depend on the order that LAPACK picks either."""
    sums = [(values * values * values).sum(-1), (values * values.conj()).sum(-1), values.sum(-1)]
    return sums if vectors is None else [*sums, vectors * values[..., None, :] @ vectors.conj().mT]


def rotating(x):
    """With a pair of complex eigenvalues."""
    x = spaced(x)
    x[..., 0, 1], x[..., 1, 0] = 3, -2
    return x


NOT_SQUARE = [(Case(T(2, 3)), ValueError), (Case(T(3)), ValueError)]

ROWS = [
    Row(
        "cholesky",
        lambda x, upper=False: np.linalg.cholesky(hermitian(x), upper=upper),
        [Case(square(side="m")), Case(square("m"), True)],
        kinds="fc",
        call=lambda x, upper=False: paddle.cholesky(hermitian(x), upper),
        vary=lambda d: Case(any_square(d), d.flag()),
    ),
    Row(
        "cholesky[one triangle]",
        lambda x, upper=False: np.linalg.cholesky(x, upper=upper),
        [Case(square()), Case(square(), True)],
        kinds="if",
        call=paddle.cholesky,
        differentiable=False,
        errors=[
            (Case(T(2, 3)), AssertionError),
            (Case(T(3)), AssertionError),
            (Case(T(2, 2, high=-1)), ValueError),
        ],
        vary=lambda d: Case(any_square(d), d.flag()),
    ),
    Row(
        "linalg.svd",
        lambda x, full: invariants(*np.linalg.svd(x, full)),
        [
            Case(T("m", 5, 3, prepare=APART), False),
            Case(T(2, "m", prepare=APART), False),
            Case(T(5, 2, prepare=APART), True),
            Case(T("k", 3, 4, prepare=APART), True),
        ],
        kinds="fc",
        call=lambda x, full: invariants(*paddle.linalg.svd(x, full)),
        tolerance=10,
        errors=[(Case(T(3), False), ValueError)],
        vary=lambda d: Case(T(*batch(d), *d.pick([2, 4], [3, 3], [5, 2]), prepare=APART), d.flag()),
        faults=[
            COMPLEX_SVD,
            wrong_gradient(
                "It ignores the gradient of the extra columns of a full basis.",
                lambda x, full: full and x.shape[-2] != x.shape[-1],
            ),
        ],
    ),
    Row(
        "linalg.svdvals",
        np.linalg.svdvals,
        [Case(T("m", "n")), Case(T("m", 3, 2))],
        kinds="ifc",
        errors=[(Case(T(3)), ValueError)],
        vary=lambda d: Case(any_matrix(d)),
        faults=[
            wrong_gradient("It raises for a batch of one.", lambda x: x.shape[:-2] == (1,)),
            Fault("It merges the batch axes, against its documentation.", lambda x: x.ndim > 3),
        ],
    ),
    Row(
        "linalg.qr",
        np.linalg.qr,
        [
            Case(T("m", "k", prepare=regular)),
            Case(T("m", "n", prepare=regular), "complete"),
            Case(square("m")),
            *[Case(T("k", 5, 2), mode) for mode in ("reduced", "complete", "r")],
            Case(T(2, "n", prepare=regular), "r"),
        ],
        kinds="fc",
        tolerance=4,
        errors=[(Case(T(3)), ValueError), (Case(T(2, 2), "raw"), ValueError)],
        vary=lambda d: Case(any_matrix(d), d.pick("reduced", "complete", "r")),
        faults=[
            wrong_gradient(
                "It has no derivative for R alone, or for the complete Q of a tall matrix.",
                lambda x, mode=None: (
                    mode == "r" or (mode == "complete" and x.shape[-2] > x.shape[-1])
                ),
            )
        ],
    ),
    Row(
        "linalg.lu",
        lu,
        [
            Case(T("m", "n", prepare=shuffled)),
            Case(T("n", "m", prepare=shuffled), get_infos=True),
            Case(T("m", 3, 3, prepare=shuffled), get_infos=True),
            Case(T("k", "n", 3, prepare=regular), False),
        ],
        kinds="fc",
        errors=[(Case(T(3)), ValueError)],
        vary=lambda d: Case(any_matrix(d, shuffled), True, d.flag()),
        faults=[
            Fault("It has no CPU kernel without pivots.", lambda x, pivot=True, *_, **__: not pivot)
        ],
    ),
    Row(
        "linalg.lu_unpack",
        lu_unpack,
        [Case(T("m", 4, 3), pivots("m", 3, most=4)), Case(T(2, "n"), pivots(2, most=2))],
        kinds="fc",
        errors=[
            (Case(T(2, 2), T(2, low=3, high=9, dtype="int32")), ValueError),
            (Case(T(2, 2), T(2, low=1, dtype="int64")), ValueError),
            (Case(T(2, 2), pivots(3, most=2)), ValueError),
            (Case(T(2, 2, 2), pivots(3, 2, most=2)), ValueError),
        ],
        vary=any_lu_unpack,
    ),
    Row(
        "linalg.householder_product",
        lambda x, tau: reflections(x, tau)[..., : x.shape[-1]],
        [Case(*reflectors("n", "m", count="m")), Case(*reflectors("m", 4, 3, count=2))],
        kinds="fc",
        errors=[
            (Case(T(2, 3), T(2)), AssertionError),
            (Case(T(3, 2), T(3)), AssertionError),
            (Case(T(2, 3, 2), T(2)), AssertionError),
            (Case(T(3, 2), T(2, dtype="float64")), AssertionError),
        ],
        vary=any_reflectors,
        faults=[wrong_gradient("It writes to its operand, so that its backward pass raises.")],
    ),
    Row(
        "linalg.ormqr",
        ormqr,
        [
            Case(*reflectors("n", "n", count="n"), T("n", "m")),
            Case(*reflectors("m", 4, 2, count=2), T("m", 2, 3)),
            Case(*reflectors(4, 2, count=2), T(4, "m"), transpose=True),
            Case(*reflectors(4, 2, count=2), T("m", 2), False, True),
            Case(*reflectors(4, 2, count=2), T(4, "m")),
        ],
        kinds="fc",
        errors=[
            (Case(T(3, 3), T(3), T(2, 2)), AssertionError),
            (Case(T(3, 3), T(2), T(3, 2)), AssertionError),
            (Case(T(2, 3, 3), T(2, 3), T(3, 2)), AssertionError),
            (Case(T(3, 3), T(3), T(3, 2, dtype="float64")), AssertionError),
        ],
        vary=any_ormqr,
        faults=[
            Fault(
                "It refuses y @ adjoint(Q) for a tall x, and transposes batch axes too.",
                lambda x, tau, y, left=True, transpose=False: (
                    transpose and (x.ndim > 3 or (not left and x.shape[-1] != x.shape[-2]))
                ),
            ),
            wrong_gradient("It writes to its operand, so that its backward pass raises."),
            Fault(
                "It transposes without conjugating, against its documentation.",
                lambda x, tau, y, left=True, transpose=False: is_complex(x) and transpose,
            ),
            Fault(
                "It refuses a tall x with the shape of y that it documents.",
                lambda x, tau, y, left=True, transpose=False: (
                    x.shape[-1] != x.shape[-2] == y.shape[-2] and not transpose
                ),
            ),
        ],
    ),
    Row(
        "linalg.eigh",
        lambda x, UPLO="L": projector(*np.linalg.eigh(hermitian(x), UPLO)),
        [Case(T("m", "m", prepare=spaced)), Case(T("m", 3, 3, prepare=spaced), "U")],
        kinds="fc",
        call=lambda x, UPLO="L": projector(*paddle.linalg.eigh(hermitian(x), UPLO)),
        tolerance=10,
        vary=lambda d: Case(any_square(d, spaced), d.pick("L", "U")),
        faults=[BATCHED_EIGENVALUES],
    ),
    Row(
        "linalg.eigh[one triangle]",
        np.linalg.eigh,
        [Case(T("m", 2, 2, prepare=spaced), letter) for letter in "LU"],
        kinds="fc",
        call=paddle.linalg.eigh,
        differentiable=False,
        errors=[*NOT_SQUARE, (Case(T(2, 2), "l"), ValueError)],
        # In larger matrices the signs depend on the precision.
        vary=lambda d: Case(T(*batch(d), 2, 2, prepare=spaced), d.pick("L", "U")),
    ),
    Row(
        "eigvalsh",
        lambda x, UPLO="L": np.linalg.eigvalsh(hermitian(x), UPLO),
        [Case(T("m", "m", prepare=spaced)), Case(T("m", 3, 3), "U")],
        kinds="fc",
        call=lambda x, UPLO="L": paddle.eigvalsh(hermitian(x), UPLO),
        vary=lambda d: Case(any_square(d, spaced), d.pick("L", "U")),
        faults=[BATCHED_EIGENVALUES],
    ),
    Row(
        "eigvalsh[one triangle]",
        np.linalg.eigvalsh,
        [Case(T("m", "m"), letter) for letter in "LU"],
        kinds="ifc",
        call=paddle.eigvalsh,
        differentiable=False,
        errors=[*NOT_SQUARE, (Case(T(2, 2), "x"), ValueError)],
        vary=lambda d: Case(any_square(d), d.pick("L", "U")),
    ),
    Row(
        "linalg.eig",
        lambda x: moments(*(part + 0j for part in np.linalg.eig(x))),
        [Case(T("m", 3, 3, prepare=spaced)), Case(T(4, 4, prepare=rotating))],
        kinds="fc",
        call=lambda x: moments(*paddle.linalg.eig(x)),
        tolerance=10,
        errors=NOT_SQUARE,
        vary=lambda d: Case(any_square(d, spaced)),
        faults=[BATCHED_EIGENVALUES],
    ),
    Row(
        "linalg.eigvals",
        lambda x: moments(np.linalg.eigvals(x) + 0j),
        [Case(T("m", 3, 3, prepare=spaced)), Case(T(4, 4, prepare=rotating))],
        kinds="fc",
        call=lambda x: moments(paddle.linalg.eigvals(x)),
        tolerance=10,
        errors=NOT_SQUARE,
        vary=lambda d: Case(any_square(d, spaced)),
    ),
    *[
        Row(
            f"linalg.{name}[not finite]",
            nan_where_spoiled(getattr(np.linalg, name)),
            [Case(T(3, "n", "n", prepare=spoiled))],
            kinds="fc",
            call=getattr(paddle.linalg, name),
            differentiable=False,
            vary=lambda d: Case(T(3, *[d.integer(2, 5)] * 2, prepare=spoiled)),
            faults=[Fault("It raises, or gives finite numbers for a matrix that holds NaN.")],
        )
        for name in ("inv", "pinv", "svdvals", "eigvalsh")
    ],
]
