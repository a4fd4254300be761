import numpy as np

from operators.table import Case, Row, T

X, S = T("m", "n", "k"), np.s_
ROWS_OF, COLUMNS = T("m", low=-3, high=3, dtype="int64"), T("m", low=0, high="k", dtype="int32")
MASK = T("m", "n", dtype="bool")


def get(x, *key):
    return x[key]


def put(x, value, *key):
    result = x.clone() if hasattr(x, "clone") else np.array(x)
    result[key] = value
    return result


ROWS = [
    Row(
        "getitem",
        get,
        [Case(X, S[::-2], -1), Case(X, ..., None, S[1:]), Case(X, S[:], 1, 0), Case(T(), None)],
        call=get,
        aliases=True,
        errors=[
            (Case(X, 3), IndexError),
            (Case(T(2), 0, 0), IndexError),
            (Case(X, 1.0), ValueError),
        ],
    ),
    Row(
        "getitem[arrays]",
        get,
        [
            Case(X, S[:], ROWS_OF),
            Case(X, S[:], ROWS_OF, COLUMNS),
            Case(T("n", "m", "k"), ROWS_OF, S[:], COLUMNS),
            Case(X, ..., [1, 1, 0]),
            Case(X, MASK),
            Case(T(), True),
        ],
        call=get,
        errors=[(Case(X, [3]), IndexError), (Case(X, T(2, dtype="bool")), IndexError)],
    ),
    Row(
        "setitem",
        put,
        [
            Case(X, T("k"), S[:], S[1::2]),
            Case(X, 1, ..., -1),
            Case(X, T("m", 2, 1), S[:], [3, 0]),
            Case(X, T(), S[:], ROWS_OF, COLUMNS),
            Case(X, T(), MASK),
            Case(X, T("k"), MASK),
            Case(T(), T(), ...),
        ],
        "uifc",
        call=put,
        errors=[(Case(X, T(3), 0), ValueError), (Case(X, 0, [7]), IndexError)],
    ),
]
