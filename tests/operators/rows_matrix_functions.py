from math import inf

import numpy as np
import scipy.linalg

import paddle
from operators.matrices import (
    APART,
    COMPLEX_FROBENIUS,
    COMPLEX_SPECTRAL,
    any_matrix,
    any_square,
    batch,
    is_complex,
    regular,
    shuffled,
    spaced,
    wrong_gradient,
)
from operators.rows_factorisations import NOT_SQUARE
from operators.rows_linalg import MATRIX_ORDERS
from operators.rows_solvers import mild
from operators.table import Case, Fault, Row, T


def turned(x):
    """With a determinant of either sign and a moderate size."""
    return shuffled(x) / (2 * x.shape[-1] + 2)


def cond(x, p=None):
    return np.linalg.cond(x, p).real if x.size else np.zeros(x.shape[:-2])


def matrix_rank(x, tol=None, hermitian=False, atol=0, rtol=None):
    values = abs(np.linalg.eigvalsh(x)) if hermitian else np.linalg.svdvals(x)
    if tol is None:
        tol = np.maximum(atol, (1e-6 if rtol is None else rtol) * values.max(-1, initial=0))
    return (values > np.asarray(tol)[..., None]).sum(-1)


def any_matrix_rank(dice):
    limits = dice.pick({}, {"tol": 1.5}, {"atol": 3.0}, {"rtol": 0.3}, {"atol": 0.5, "rtol": 0.7})
    return Case(any_matrix(dice, APART), **limits)


def matrix_exp(x):
    return scipy.linalg.expm(x) if x.ndim and x.size else np.exp(x)


ROWS = [
    Row(
        "linalg.det",
        np.linalg.det,
        [Case(T("m", "m", prepare=turned)), Case(T("m", "k", 3, 3)), Case(T(1, 1))],
        kinds="fc",
        errors=NOT_SQUARE,
        vary=lambda d: Case(any_square(d, turned)),
    ),
    Row(
        "linalg.det[singular]",
        lambda x, rank: np.zeros(x.shape[:-2], x.dtype),
        [Case(T("m", 4, 4), rank) for rank in (0, 2, 3)],
        kinds="fc",
        call=lambda x, rank: paddle.linalg.det(x * (paddle.arange(4) < rank).astype(x.dtype)),
        vary=lambda d: Case(T(*batch(d), 4, 4), d.integer(0, 3)),
    ),
    Row(
        "linalg.slogdet",
        lambda x: np.stack(np.linalg.slogdet(x)),
        [Case(T("m", "m", prepare=shuffled)), Case(T("m", "k", 3, 3, prepare=shuffled))],
        kinds="ifc",
        errors=NOT_SQUARE,
        vary=lambda d: Case(any_square(d, shuffled)),
        faults=[wrong_gradient("It ignores the gradient of a complex sign.", is_complex)],
    ),
    Row(
        "linalg.cond",
        cond,
        [
            Case(T("m", "n", prepare=regular)),
            Case(T("m", 3, 2, prepare=APART), -2),
            *[Case(T("m", 3, 3, prepare=APART), p) for p in ("fro", "nuc", 1, -inf)],
        ],
        kinds="fc",
        tolerance=10,
        errors=[
            (Case(T(3)), ValueError),
            (Case(T(2, 3), 1), ValueError),
            (Case(T(2, 2), 3), ValueError),
            (Case(T(2, 2, prepare=np.ones_like), "fro"), ValueError),
        ],
        vary=lambda d: Case(any_square(d), d.pick(None, *MATRIX_ORDERS)),
        faults=[
            Fault(COMPLEX_FROBENIUS.evidence, lambda x, p=None: is_complex(x) and p == "fro"),
            COMPLEX_SPECTRAL,
        ],
    ),
    Row(
        "linalg.matrix_rank",
        matrix_rank,
        [
            Case(T("m", "n", prepare=lambda x: x * (np.arange(x.shape[-1]) < 2))),
            Case(T("m", 3, 4, prepare=APART), T("m", low=1.2, high=1.8, dtype="float32")),
            Case(T(3, 3, prepare=spaced), 2.0, True),
            Case(T(3, 4, prepare=APART), atol=T("m", 1, low=2.5, high=3, dtype="float32")),
            Case(T("m", 4, 3, prepare=APART), atol=0.5, rtol=0.3),
        ],
        kinds="fc",
        differentiable=False,
        errors=[
            (Case(T(3)), ValueError),
            (Case(T(2, 3), hermitian=True), ValueError),
            (Case(T(2, 2), 0.1, rtol=0.1), ValueError),
        ],
        vary=any_matrix_rank,
    ),
    Row(
        "linalg.matrix_power",
        np.linalg.matrix_power,
        [*[Case(T("m", 3, 3, prepare=mild), n) for n in (0, 1, 6, -1, -3)], Case(T("m", "m"), 2)],
        kinds="fc",
        errors=[
            (Case(T(2, 3), 2), ValueError),
            (Case(T(2, 2), 1.5), TypeError),
            (Case(T(2, 2, prepare=np.ones_like), -1), ValueError),
        ],
        vary=lambda d: Case(any_square(d, mild), d.integer(-5, 9)),
        faults=[wrong_gradient("Its complex gradient lacks a conjugate.", is_complex)],
    ),
    Row(
        "linalg.matrix_exp",
        matrix_exp,
        [Case(T("m", "m", low=-0.5, high=0.5)), Case(T("m", 4, 4, low=-3, high=1)), Case(T())],
        kinds="fc",
        tolerance=4,
        errors=[*NOT_SQUARE, (Case(T(2, 2, dtype="int32")), ValueError)],
        vary=lambda d: Case(any_square(d, None)),
        faults=[Fault("It has no complex kernel.", is_complex)],
    ),
]
