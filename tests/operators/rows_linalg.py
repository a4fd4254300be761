from math import inf

import numpy as np

import paddle
from operators.table import Case, Row, T


def vector_norm(x, p=2, axis=None, keepdim=False):
    axis = tuple(axis) if isinstance(axis, list) else axis
    if x.size == 0:
        return np.zeros(np.sum(x, axis, keepdims=keepdim).shape)
    return np.linalg.vector_norm(x + 0.0, ord=p, axis=axis, keepdims=keepdim)


def matrix_norm(x, p="fro", axis=(-2, -1), keepdim=False):
    if x.size == 0:
        return vector_norm(x, 2, list(axis), keepdim)
    return np.linalg.norm(x, p, tuple(axis), keepdim)


def renorm(x, p, axis, max_norm):
    others = [other for other in range(x.ndim) if other != axis % x.ndim]
    return x * np.minimum(1, max_norm / vector_norm(x, p, others, True))


def regular(x):
    """Far from singular, and positive definite when read as Hermitian."""
    return x + (2 * x.shape[-1] + 2) * np.eye(*x.shape[-2:])


def hermitian(x):
    return x + x.conj().mT


def with_singular_values(*values):
    """These singular values, the last one as often as needed."""

    def prepare(x):
        u, s, vh = np.linalg.svd(x, full_matrices=False)
        return (u * np.take(values, range(s.shape[-1]), mode="clip")) @ vh

    return prepare


def solve(x, y, left=True):
    if y.shape == x.shape[:-1]:
        return (np.linalg.inv(x) @ y[..., None])[..., 0]
    return np.linalg.inv(x) @ y if left else y @ np.linalg.inv(x)


def invariants(u, s, vh):
    """What does not depend on the signs that LAPACK picks."""
    rest = u[..., 2:]
    return s, u[..., :1] @ vh[..., :1, :], rest @ rest.conj().mT, vh.conj().mT @ vh


def square(*batch, side="n"):
    return T(*batch, side, side, prepare=regular)


def spoiled(x):
    """NaN in the first matrix and infinity in the second."""
    x = regular(x)
    x[0, -1, 0], x[1, -1, 0] = np.nan, inf
    return x


def nan_where_spoiled(function):
    return lambda x: np.concatenate([function(x[2:]) * np.nan] * 2 + [function(x[2:])])


APART = with_singular_values(4, 2, 1)

ROWS = [
    Row(
        "linalg.vector_norm",
        vector_norm,
        [
            Case(T("m", "n")),
            Case(T()),
            *[Case(T("m", "n"), p, 0) for p in (0, 1, 3, 0.5, -1.5, inf, -inf)],
            Case(T("k", "m", "n"), 2.5, [0, 2], True),
            Case(T("m", low=50, high=100), 30),  # the powers overflow float32
        ],
        kinds="ifc",
        errors=[(Case(T(2), "fro"), ValueError), (Case(T(2), 2, 1), ValueError)],
    ),
    Row(
        "linalg.matrix_norm",
        matrix_norm,
        [
            *[Case(T("m", "n"), p) for p in ("fro", "nuc", 1, -1, 2, -2, inf, -inf)],
            *[Case(T("m", "k", "n"), p, [2, 0], True) for p in ("fro", "nuc", 1, -inf)],
            Case(T("m", "k", "n"), 2),
        ],
        kinds="fc",
        errors=[(Case(T(2, 2), 3), ValueError), (Case(T(2)), ValueError)],
    ),
    Row(
        "norm",
        vector_norm,
        [Case(T("k", "m", "n")), Case(T("m", "n"), 1), Case(T("m", "n"), inf, [-1], True)],
        kinds="ifc",
        errors=[(Case(T(2, 2), "max"), ValueError), (Case(T(2, 2, 2), "nuc"), ValueError)],
    ),
    Row(
        "norm[matrix]",
        lambda x, p=2, axis=(0, 1): matrix_norm(x, p, axis),
        [
            Case(T("m", "n"), axis=[0, 1]),
            Case(T("m", "n"), "nuc"),
            Case(T("m", "n"), "fro"),
            Case(T("m", "n", "k"), 1, [1, 0]),
        ],
        kinds="fc",
        call=paddle.norm,
        errors=[
            (Case(T(2, 2), 0, [0, 1]), ValueError),
            (Case(T(2, 2, 2), "fro", [0, 1, 2]), ValueError),
        ],
    ),
    Row(
        "dist",
        lambda x, y, p=2: vector_norm(x - y, p),
        [Case(T("m", "n"), T("n")), *[Case(T("m", 1), T("n"), p) for p in (0, 1, 3, inf)]],
        kinds="ifc",
        errors=[(Case(T(2), T(3)), ValueError)],
    ),
    Row(
        "renorm",
        renorm,
        [Case(T("m", "k"), 2, 0, 2.1), Case(T("k", "m", "n"), 1.5, -1, 3), Case(T("m"), 1, 0, 1)],
        kinds="fc",
        errors=[(Case(T(2, 2), 2, 2, 1), ValueError), (Case(T(2, 2), 2, 0, -1), ValueError)],
    ),
    Row(
        "cholesky",
        lambda x, upper=False: np.linalg.cholesky(hermitian(x), upper=upper),
        [Case(square(side="m")), Case(square("m"), True)],
        kinds="fc",
        call=lambda x, upper=False: paddle.cholesky(hermitian(x), upper),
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
    ),
    Row(
        "inverse",
        np.linalg.inv,
        [Case(square(side="m")), Case(square("m", "k"))],
        kinds="ifc",
        errors=[(Case(T(2, 3)), ValueError), (Case(T(2, 2, prepare=np.ones_like)), ValueError)],
    ),
    Row(
        "linalg.solve",
        solve,
        [
            Case(square(side="m"), T("m", "k")),
            Case(square("m"), T("n")),
            Case(square("m"), T("m", "n")),
            Case(square("k", 1), T("m", "n", 2)),
            Case(square(), T("m", "n"), False),
        ],
        kinds="ifc",
        errors=[
            (Case(T(2, 2), T(3)), ValueError),
            (Case(T(2, 2), T(2), False), ValueError),
            (Case(T(2, 2, prepare=np.zeros_like), T(2)), ValueError),
        ],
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
    ),
    Row(
        "linalg.pinv",
        np.linalg.pinv,
        [
            Case(T("m", "n", prepare=APART)),
            Case(T("m", "n", "k", prepare=with_singular_values(2))),
            Case(T("n", "m", prepare=with_singular_values(2, 2, 0)), 0.1),
            Case(T("m", "n", prepare=with_singular_values(3, 2, 1)), 0.5),
        ],
        kinds="fc",
        tolerance=10,
        errors=[(Case(T(3)), ValueError), (Case(T(2, 3), hermitian=True), ValueError)],
    ),
    Row(
        "linalg.pinv[hermitian]",
        lambda x: np.linalg.inv(hermitian(x)),
        [Case(square("m"))],
        kinds="fc",
        call=lambda x: paddle.linalg.pinv(-hermitian(x), hermitian=True) * -1,
    ),
    Row(
        "norm[at zero]",
        lambda x, p: np.zeros(x.shape[1]),
        [Case(T("m", "n"), p) for p in (0, 0.5, 1, 2, 3, -1, inf)],
        kinds="fc",
        call=lambda x, p: paddle.norm(x * 0, p, 0),
    ),
    Row(
        "norm[equal singular values]",
        lambda x: matrix_norm(x, "nuc"),
        [Case(T(3, 3, prepare=lambda x: np.eye(3)))],
        kinds="fc",
        call=lambda x: paddle.norm(x, "nuc"),
    ),
    *[
        Row(
            f"linalg.{name}[not finite]",
            nan_where_spoiled(getattr(np.linalg, name)),
            [Case(T(3, "n", "n", prepare=spoiled))],
            kinds="fc",
            call=call,
            differentiable=False,
        )
        for name, call in [
            ("inv", paddle.linalg.inv),
            ("pinv", paddle.linalg.pinv),
            ("svdvals", lambda x: paddle.linalg.svd(x)[1]),
        ]
    ],
]
