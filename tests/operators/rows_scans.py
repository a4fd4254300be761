import numpy as np

from operators.table import Case, Row, T


def with_zeros(array):
    """Rows with none, one and several zeros."""
    array[1:2, 1] = 0
    array[2:, ::2] = 0
    return array


def counted(x):
    return "int64" if x.dtype == bool else x.dtype


def cumsum(x, axis=None):
    result = np.cumsum(x, axis if x.ndim else None, x.dtype if x.dtype.kind in "fc" else "int64")
    return result if axis is None else result.reshape(x.shape)


def cumprod(x, dim=None):
    result = np.cumprod(x, dim if x.ndim else None, counted(x))
    return result if dim is None else result.reshape(x.shape)


def prod(x, axis=None, keepdim=False):
    axis = tuple(axis) if isinstance(axis, list) else axis
    return np.prod(x, axis, counted(x), keepdims=keepdim)


def factors(*shape, **options):
    """Numbers whose long products stay within the range of float16."""
    return T(*shape, low=0.1, high=2.1, **options)


ROWS = [
    Row(
        "cumsum",
        cumsum,
        [Case(T("m", "n")), Case(T("m", "n"), 0), Case(T("k", "m"), -1), Case(T()), Case(T(), 0)],
        errors=[(Case(T(2), 1), ValueError)],
    ),
    Row(
        "cumprod",
        cumprod,
        [
            Case(T("k", 2)),
            Case(factors("m", "n"), 0),
            Case(factors("m", "n", prepare=with_zeros), -1),
            Case(T(), 0),
        ],
        errors=[(Case(T(2), 1), ValueError)],
    ),
    Row(
        "prod",
        prod,
        [
            Case(T("k", 2)),
            Case(factors("m", "n"), 0),
            Case(factors("m", "n", prepare=with_zeros), -1, True),
            Case(factors(2, "m", "k"), [0, 2]),
            Case(T()),
        ],
        errors=[(Case(T(2), 1), ValueError), (Case(T(2), 0, "float64"), TypeError)],
    ),
]
