import numpy as np

import paddle
from operators.matrices import (
    APART,
    BATCHED_EIGENVALUES,
    any_matrix,
    any_square,
    any_system,
    hermitian,
    is_batch,
    is_complex,
    regular,
    square,
    with_singular_values,
    wrong_gradient,
)
from operators.rows_factorisations import lu_unpack, pivots
from operators.table import Case, Fault, Row, T


def solve(x, y, left=True):
    if y.shape == x.shape[:-1]:
        return (np.linalg.inv(x) @ y[..., None])[..., 0]
    return np.linalg.inv(x) @ y if left else y @ np.linalg.inv(x)


def triangular_solve(x, y, upper=True, transpose=False, unitriangular=False):
    x = np.triu(x) if upper else np.tril(x)
    x = np.where(np.eye(x.shape[-1]), 1, x) if unitriangular else x
    return np.linalg.inv(x.mT if transpose else x) @ y


def only_adds_axes(x, y, *_, **__):
    shape = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    return any(t.shape[:-2] != shape and np.prod(t.shape[:-2]) == np.prod(shape) for t in (x, y))


def from_factor(x, upper):
    return x.conj().mT @ x if upper else x @ x.conj().mT


def lower_factor(x):
    return np.tril(regular(x))


def upper_factor(x):
    return np.triu(regular(x))


def any_cholesky_solve(dice):
    upper = dice.flag()
    factor, side = any_system(dice, upper_factor if upper else lower_factor)
    return Case(side, factor, upper)


def mild(x):
    """Well conditioned, with its own diagonal or with ones."""
    return regular(x) / (2 * x.shape[-1] + 2)


def lu_solve(b, lu, swaps, trans="N"):
    p, lower, upper = lu_unpack(lu, swaps)
    a = p @ lower @ upper
    return np.linalg.inv({"N": a, "T": a.mT, "C": a.conj().mT}[trans]) @ b


def any_lu_solve(dice):
    lu, b = any_system(dice, mild)
    return Case(b, lu, pivots(*lu.shape[:-1], most=lu.shape[-1]), dice.pick(*"NTC"))


def lstsq(x, y, rcond=None, driver="gelsy"):
    rcond, nothing = rcond or 1e-12, np.zeros(0)
    solution, values = np.linalg.pinv(x, rcond) @ y, np.linalg.svdvals(x)
    rank = (values > rcond * values[..., :1]).sum(-1, np.int32)
    has_residuals = driver != "gelsy" and x.shape[-2] > x.shape[-1] and np.all(rank == x.shape[-1])
    return (
        solution,
        (abs(x @ solution - y) ** 2).sum(-2) if has_residuals else nothing,
        nothing.astype(np.int64) if driver == "gels" else rank,
        values if driver in ("gelsd", "gelss") else nothing,
    )


def any_lstsq(dice):
    x = any_matrix(dice)
    return Case(x, T(*x.shape[:-1], dice.integer(1, 3)), driver=dice.pick(*DRIVERS))


DRIVERS = "gels", "gelsy", "gelsd", "gelss"
MISFITS = [(Case(T(2, 2), T(3, 3)), ValueError), (Case(T(2, 2), T(2)), ValueError)]

ROWS = [
    Row(
        "inverse",
        np.linalg.inv,
        [Case(square(side="m")), Case(square("m", "k"))],
        kinds="ifc",
        errors=[(Case(T(2, 3)), ValueError), (Case(T(2, 2, prepare=np.ones_like)), ValueError)],
        vary=lambda d: Case(any_square(d)),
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
        vary=lambda d: Case(*any_system(d)),
        faults=[
            wrong_gradient(
                "Its backward pass raises if y lacks several of the batch axes.",
                lambda x, y, *_: x.ndim > y.ndim + 1 > 2,
            )
        ],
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
        vary=lambda d: Case(
            any_matrix(d, with_singular_values(4, 2, 1, 0.7, 0.5)), d.pick(1e-15, 0.01)
        ),
        faults=[
            Fault("It gives the conjugate of the pseudo-inverse.", is_complex),
            wrong_gradient(
                "It gives NaN or noise at equal singular values.",
                lambda x, *_: (np.diff(np.linalg.svdvals(x)) > -1e-9).any(),
            ),
        ],
    ),
    Row(
        "linalg.pinv[hermitian]",
        lambda x: np.linalg.inv(hermitian(x)),
        [Case(square("m"))],
        kinds="fc",
        call=lambda x: paddle.linalg.pinv(-hermitian(x), hermitian=True) * -1,
        vary=lambda d: Case(any_square(d)),
        faults=[BATCHED_EIGENVALUES],
    ),
    Row(
        "linalg.triangular_solve",
        triangular_solve,
        [
            Case(square(side="m"), T("m", "k")),
            Case(square("m"), T("n", 1), False, True),
            Case(T("n", "n", prepare=mild), T("m", "n", "k"), False, unitriangular=True),
            Case(T("m", 1, 3, 3, prepare=mild), T("k", 3, 2), True, True, True),
        ],
        kinds="fc",
        errors=[*MISFITS, (Case(T(2, 3), T(2, 1)), ValueError)],
        vary=lambda d: Case(*any_system(d), d.flag(), d.flag(), d.flag()),
        faults=[
            wrong_gradient(
                "With a lower unit triangle, what is not read gets a gradient.",
                lambda x, y, upper=True, transpose=False, unitriangular=False: (
                    unitriangular and not upper
                ),
            ),
            wrong_gradient(
                "It gives uninitialised memory if broadcasting only adds axes.",
                only_adds_axes,
            ),
        ],
    ),
    Row(
        "linalg.cholesky_solve",
        lambda x, y, upper=False: np.linalg.inv(from_factor(y, upper)) @ x,
        [
            Case(T("m", "k"), T("m", "m", prepare=lower_factor)),
            Case(T("n", 2), T("m", "n", "n", prepare=upper_factor), True),
        ],
        kinds="fc",
        errors=MISFITS,
        vary=any_cholesky_solve,
    ),
    Row(
        "linalg.cholesky_inverse",
        lambda x, upper=False: np.linalg.inv(from_factor(x * 1.0, upper)),
        [Case(T("m", "m", prepare=lower_factor)), Case(T("n", "n", prepare=upper_factor), True)],
        kinds="ifc",
        errors=[
            (Case(T(2, 2, 2)), ValueError),
            (Case(T(2, 3)), ValueError),
            (Case(T(2, 2, prepare=np.zeros_like)), ValueError),
        ],
        vary=lambda d: Case(square(side=d.integer(1, 5)), d.flag()),
        faults=[
            Fault("It transposes without conjugating: the result is not Hermitian.", is_complex)
        ],
    ),
    Row(
        "linalg.lu_solve",
        lu_solve,
        [
            Case(T("m", "n", "k"), T("n", "n", prepare=mild), pivots("n", most=4)),
            Case(T(3, 2), T("m", 3, 3, prepare=mild), pivots("m", 3, most=3), "T"),
            Case(T(3, "m"), T(3, 3, prepare=mild), pivots(3, most=3), "C"),
        ],
        kinds="fc",
        errors=[
            (Case(T(2), T(2, 2), pivots(2, most=2)), ValueError),
            (Case(T(3, 1), T(2, 2), pivots(2, most=2)), ValueError),
            (Case(T(2, 1), T(2, 2), pivots(1, most=2)), ValueError),
            (Case(T(2, 1), T(2, 2), pivots(2, most=2), "H"), ValueError),
            (Case(T(2, 1), T(2, 2), T(2, high=0, dtype="int32")), ValueError),
        ],
        vary=any_lu_solve,
        faults=[
            Fault(
                "With trans C it does not solve the adjoint system.",
                lambda b, lu, swaps, trans="N": trans == "C" and is_complex(b),
            ),
            wrong_gradient(
                "It ignores trans in the gradient, and lacks a conjugate.",
                lambda b, lu, swaps, trans="N": trans != "N" or is_complex(b),
            ),
        ],
    ),
    Row(
        "linalg.lstsq",
        lstsq,
        [
            Case(T("m", "n", prepare=regular), T("m", "k")),
            Case(T("m", 2, prepare=regular), T("m", 3), driver="gelsd"),
            Case(T(2, "n", prepare=regular), T(2, 1), driver="gels"),
            *[Case(T("m", 5, 3, prepare=APART), T("m", 5, 2), driver=d) for d in DRIVERS],
            Case(T(5, 3, prepare=APART), T(5, "k"), 0.3, "gelss"),
        ],
        kinds="fc",
        tolerance=10,
        errors=[
            *MISFITS,
            (Case(T(2, 3, 2), T(3, 1)), ValueError),
            (Case(T(3, 2), T(3, 1), driver="svd"), ValueError),
            (Case(T(3, 2), T(3, 1, dtype="float64")), ValueError),
            (Case(T(3, 2, dtype="int32"), T(3, 1, dtype="int32")), ValueError),
        ],
        vary=any_lstsq,
        faults=[
            Fault("It has no complex kernel.", is_complex),
            Fault(
                "It drops the axes of a batch of one, against its documentation.",
                lambda x, *_, **__: x.ndim > 2 and not is_batch(x),
            ),
        ],
    ),
]
