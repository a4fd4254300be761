from math import inf

import numpy as np

import paddle
from operators.matrices import (
    COMPLEX_FROBENIUS,
    COMPLEX_SPECTRAL,
    batch,
    with_singular_values,
    wrong_gradient,
)
from operators.table import Case, Fault, Row, T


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


def cdist(x, y, p=2, compute_mode=None):
    return vector_norm(x[..., :, None, :] - y[..., None, :, :], p, -1)


def any_cdist(dice):
    leading, length = batch(dice), dice.pick(1, 3, 40)
    x, y = (T(*dice.broadcastable(leading), dice.integer(1, 4), length) for _ in range(2))
    return Case(x, y, dice.pick(2.0, *ORDERS), dice.pick(*MODES))


def cov(x, rowvar=True, ddof=True, fweights=None, aweights=None):
    return np.cov(x, rowvar=rowvar, ddof=int(ddof), fweights=fweights, aweights=aweights)


def counts(size):
    return T(size, low=1, high=4, dtype="int64")


def worth(size):
    return T(size, low=0.5, high=2, dtype="float64")


def any_cov(dice):
    shape, rowvar = dice.shape(2, 2, (2, 6)), dice.flag()
    weights = [dice.pick(None, make(shape[rowvar])) for make in (counts, worth)]
    return Case(T(*shape), rowvar, dice.flag(), *weights)


ORDERS = 0.0, 0.5, 1.0, 2.0, 3.0, inf
MATRIX_ORDERS = "fro", "nuc", 1, -1, 2, -2, inf, -inf
MODES = [f"{use}_mm_for_euclid_dist" for use in ("use", "donot_use")]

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
        vary=lambda d: Case(
            T(*(shape := d.shape(1))), d.pick(*ORDERS, -inf), d.axes(len(shape)), d.flag()
        ),
        faults=[
            wrong_gradient(
                "Over several axes, a count gets a gradient.",
                lambda x, p=2, axis=None, *_: p == 0 and np.size(axis) > 1,
            ),
            Fault("It truncates the norm of integers.", lambda x, *_, **__: x.dtype.kind == "i"),
            wrong_gradient(
                "For a large p it is off in the sixth digit.", lambda x, p=2, *_: p == 30
            ),
        ],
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
        vary=lambda d: Case(
            T(*(shape := d.shape(2))), d.pick(*MATRIX_ORDERS), d.axes(len(shape), 2), d.flag()
        ),
        faults=[COMPLEX_FROBENIUS, COMPLEX_SPECTRAL],
    ),
    Row(
        "norm",
        vector_norm,
        [Case(T("k", "m", "n")), Case(T("m", "n"), 1), Case(T("m", "n"), inf, [-1], True)],
        kinds="ifc",
        errors=[(Case(T(2, 2), "max"), ValueError), (Case(T(2, 2, 2), "nuc"), ValueError)],
        vary=lambda d: Case(
            T(*(shape := d.shape(1))), d.pick(*ORDERS), d.axis(len(shape)), d.flag()
        ),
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
        vary=lambda d: Case(
            T(*(shape := d.shape(2))), d.pick(*MATRIX_ORDERS), d.axes(len(shape), 2)
        ),
        faults=[COMPLEX_FROBENIUS, COMPLEX_SPECTRAL],
    ),
    Row(
        "dist",
        lambda x, y, p=2: vector_norm(x - y, p),
        [Case(T("m", "n"), T("n")), *[Case(T("m", 1), T("n"), p) for p in (0, 1, 3, inf)]],
        kinds="ifc",
        errors=[(Case(T(2), T(3)), ValueError)],
        vary=lambda d: Case(T(*(shape := d.shape(1))), T(*d.broadcastable(shape)), d.pick(*ORDERS)),
    ),
    Row(
        "renorm",
        renorm,
        [Case(T("m", "k"), 2, 0, 2.1), Case(T("k", "m", "n"), 1.5, -1, 3), Case(T("m"), 1, 0, 1)],
        kinds="fc",
        errors=[(Case(T(2, 2), 2, 2, 1), ValueError), (Case(T(2, 2), 2, 0, -1), ValueError)],
        vary=lambda d: Case(
            T(*(shape := d.shape(2))), d.real(1, 3), d.axis(len(shape)), d.real(0.5, 4)
        ),
    ),
    Row(
        "norm[at zero]",
        lambda x, p: np.zeros(x.shape[1]),
        [Case(T("m", "n"), p) for p in (0, 0.5, 1, 2, 3, -1, inf)],
        kinds="fc",
        call=lambda x, p: paddle.norm(x * 0, p, 0),
        vary=lambda d: Case(T(*d.shape(2, 2)), d.pick(*ORDERS)),
        faults=[wrong_gradient("It gives NaN, times 0 here.", lambda x, p: p < 1 and p != 0)],
    ),
    Row(
        "norm[equal singular values]",
        lambda x: matrix_norm(x, "nuc"),
        [Case(T(3, 3, prepare=lambda x: np.eye(3)))],
        kinds="fc",
        call=lambda x: paddle.norm(x, "nuc"),
        vary=lambda d: Case(T(*d.shape(2, 2), prepare=with_singular_values(d.real(1, 3)))),
    ),
    Row(
        "cdist",
        cdist,
        [
            *[Case(T("m", "k"), T("n", "k"), p) for p in (0.0, 1.0, 2.0, 2.5, inf)],
            Case(T("k", "m", 3), T("n", 3), 2.0, MODES[0]),
            Case(T(2, "m"), T("k", 1, 3, "m")),
            Case(T("n", 40), T("m", 40)),
        ],
        kinds="fc",
        errors=[
            (Case(T(3), T(3)), AssertionError),
            (Case(T(2, 3), T(2, 1)), AssertionError),
            (Case(T(2, 3), T(2, 3), -1), AssertionError),
            (Case(T(2, 3), T(2, 3), 2, "fast"), ValueError),
            (Case(T(2, 2, 3), T(3, 2, 3)), ValueError),
        ],
        vary=any_cdist,
    ),
    Row(
        "pdist",
        lambda x, p=2: cdist(x, x, p)[np.triu_indices(len(x), 1)],
        [Case(T("m", "k")), Case(T("m", 40)), Case(T("n", "m"), 1.5), Case(T("m", 3), inf)],
        kinds="fc",
        errors=[(Case(T(3)), AssertionError), (Case(T(2, 2, 2)), AssertionError)],
        vary=lambda d: Case(T(*d.shape(2, 2, (2, 5))), d.pick(*ORDERS)),
        faults=[wrong_gradient("It gives NaN for distinct rows.", lambda x, p=2: 0 < p < 1)],
    ),
    Row(
        "linalg.cov",
        cov,
        [
            Case(T("k", "n")),
            Case(T("n")),
            Case(T("n", "k"), False, False),
            Case(T("k", "n"), fweights=counts("n")),
            Case(T("n", 3), False, aweights=worth("n")),
            Case(T("k", "m"), ddof=False, fweights=counts("m"), aweights=worth("m")),
        ],
        kinds="fc",
        empty=False,
        errors=[
            (Case(T(2, 2, 2)), ValueError),
            (Case(T(2, 3), fweights=counts(2)), ValueError),
            (Case(T(2, 3), fweights=worth(3)), ValueError),
            (Case(T(2, 3), aweights=T(3, high=-1)), ValueError),
            (Case(T(2, 3), aweights=T(3, prepare=np.zeros_like)), ValueError),
            (Case(T(2, 3), aweights=T(1, 3, low=1)), ValueError),
        ],
        vary=any_cov,
    ),
    Row(
        "linalg.corrcoef",
        lambda x, rowvar=True: np.corrcoef(x, rowvar=rowvar),
        [Case(T("k", "n")), Case(T("n", 3), False)],
        kinds="fc",
        errors=[(Case(T(2, 2, 2)), ValueError)],
        vary=lambda d: Case(T(*d.shape(2, 2, (3, 6))), d.flag()),
    ),
]
