import numpy as np

from operators.table import Case, Row, T


def matmul(x, y, transpose_x=False, transpose_y=False):
    return (x.mT if transpose_x else x) @ (y.mT if transpose_y else y)


def addmm(input, x, y, beta=1, alpha=1):
    return int(beta) * input + alpha * (x @ y)


def cross(x, y, axis=-1):
    return np.cross(x, y, axis=axis)


ROWS = [
    Row(
        "matmul",
        matmul,
        [
            Case(T("m", "n"), T("n", "k")),
            Case(T("n", "m"), T("k", "n"), True, True),
            Case(T("k", "m", "n"), T("n", 2)),
            Case(T("k", 1, "m", "n"), T(3, "n", 2)),
            Case(T("n"), T("k", "n", "m")),
            Case(T("k", "m", "n"), T("n")),
            Case(T("m"), T("m")),
        ],
        kinds="ifc",
        errors=[(Case(T(2, 3), T(2, 3)), ValueError), (Case(T(), T(2)), ValueError)],
    ),
    Row("mm", np.matmul, [Case(T("m", "n"), T("n", "k"))], kinds="ifc"),
    Row(
        "bmm",
        np.matmul,
        [Case(T("m", 2, "n"), T("m", "n", "k"))],
        kinds="ifc",
        errors=[(Case(T(1, 2, 2), T(3, 2, 2)), ValueError)],
    ),
    Row(
        "dot",
        lambda x, y: (x * y).sum(-1, x.dtype),
        [Case(T("m"), T("m")), Case(T("m", "n"), T("m", "n"))],
        kinds="ifc",
        errors=[(Case(T(2), T(3)), ValueError)],
    ),
    Row(
        "addmm",
        addmm,
        [
            Case(T("m", "k"), T("m", "n"), T("n", "k")),
            Case(T("k"), T("m", "n"), T("n", "k"), 2.0, -3),
            Case(T("m", 1), T("m", "n"), T("n", "k"), beta=0),
            Case(T(1, 1), T("n", "m"), T("m", "k")),
        ],
        kinds="ifc",
        errors=[
            (Case(T(2, 3), T(1, 4), T(4, 3)), ValueError),
            (Case(T(), T(2, 4), T(4, 3)), ValueError),
            (Case(T(3), T(2, 2, 4), T(4, 3)), ValueError),
            (Case(T(3, dtype="float64"), T(2, 4), T(4, 3)), ValueError),
        ],
    ),
    Row("outer", np.outer, [Case(T("m"), T("n")), Case(T("k", "m"), T())]),
    Row(
        "kron",
        np.kron,
        [Case(T("m", "k"), T("k", "n")), Case(T("m"), T("k", 2, 3)), Case(T(), T())],
    ),
    Row(
        "trace",
        lambda x, *args: np.trace(x, *args, dtype=x.dtype),
        [
            Case(T("m", "n")),
            Case(T("n", "m", "k"), 1),
            Case(T("m", "k", "n"), -1, -1, 0),
            Case(T("k", "k"), 9),
        ],
        kinds="uifc",
        errors=[
            (Case(T(3)), IndexError),
            (Case(T(3, 3), 0, 1, 4), IndexError),
            (Case(T(3, 3), 0, 1, -1), ValueError),
        ],
    ),
    Row(
        "cross",
        cross,
        [
            Case(T("n", 3), T("n", 3)),
            Case(T("m", 3), T("m", 3), -1),
            Case(T(3, "m", 3), T(3, "m", 3), axis=0),
        ],
        kinds="ifc",
        errors=[
            (Case(T(2, 3), T(1, 3)), ValueError),
            (Case(T(2, 2), T(2, 2)), ValueError),
            (Case(T(4, 3), T(4, 3), 0), ValueError),
            (Case(T(3), T(3), 1), IndexError),
        ],
    ),
]
