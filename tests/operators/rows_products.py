import numpy as np

from operators.table import Case, Row, T


def matmul(x, y, transpose_x=False, transpose_y=False):
    return (x.mT if transpose_x else x) @ (y.mT if transpose_y else y)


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
]
