import numpy as np

import paddle
from operators.table import Case, Row, T


def mask(*shape):
    return T(*shape, dtype="bool")


def argsort(x, axis=-1, descending=False):
    keys = np.atleast_1d(x).astype("float64")
    return np.argsort(-keys if descending else keys, axis, "stable").reshape(x.shape)


def sort(x, axis=-1, descending=False):
    return np.take_along_axis(x, argsort(x, axis, descending), axis) if x.ndim else x


def topk(x, k, axis=-1, largest=True):
    found = sort(x, axis, largest), argsort(x, axis, largest)
    return [part.take(range(k), axis) if x.ndim else part for part in found]


def unique(x, return_index=False, return_inverse=False, return_counts=False, axis=None):
    slices = list(x.ravel() if axis is None else np.moveaxis(x, axis, 0))
    keys = [tuple((v.real, v.imag) for v in np.ravel(part).tolist()) for part in slices]
    distinct = sorted(set(keys))
    first = np.array([keys.index(key) for key in distinct], "int64")
    inverse = np.array([distinct.index(key) for key in keys], "int64")
    counts = np.array([keys.count(key) for key in distinct], "int64")
    asked = zip((first, inverse, counts), (return_index, return_inverse, return_counts))
    return [x.take(first, axis), *[part for part, wanted in asked if wanted]]


def histogram(x, bins, min=0, max=0, weight=None, density=False):
    span = None if min == max else (min, max)
    return np.histogram(x.astype("float64"), bins, span, density, weight)[0]


def extreme_row(name):
    return Row(
        name,
        lambda x, axis=None, keepdim=False: getattr(np, name)(x, axis, keepdims=keepdim),
        [
            Case(T("m", "n"), 1),
            Case(T("n", "m", "k"), 0, True),
            Case(T("k", "n"), keepdim=True),
            Case(T("k", "n")),
            Case(T()),
        ],
        kinds="buif",
        differentiable=False,
        errors=[
            (Case(T(0, 2), 0), ValueError),
            (Case(T(2), 1), ValueError),
            (Case(T(2), dtype="float32"), ValueError),
        ],
    )


SORTS = [Case(T("m", "n")), Case(T("m", "n"), 0, True), Case(T(2, "n", "m"), -2), Case(T())]
SORT_ERRORS = [(Case(T(2), 1), ValueError), (Case(T(2, dtype="complex64")), TypeError)]

ROWS = [
    Row(
        "where",
        np.where,
        [
            Case(mask("m", "n"), T("m", "n"), T("n")),
            Case(mask("n"), T(), T("m", 1)),
            Case(mask("m"), T("m"), True),
        ],
        errors=[
            (Case(T(2), T(2), T(2)), ValueError),
            (Case(mask(2), T(2)), ValueError),
            (Case(mask(2), T(2), T(3)), ValueError),
            (Case(mask(2), T(2), T(2, dtype="int32")), TypeError),
        ],
    ),
    Row(
        "nonzero",
        lambda x, as_tuple=False: np.nonzero(x) if as_tuple else np.argwhere(x),
        [Case(T("m", "n", prepare=np.round)), Case(T("k", "m", prepare=np.round), True)],
        differentiable=False,
        errors=[(Case(T()), ValueError)],
    ),
    extreme_row("argmax"),
    extreme_row("argmin"),
    Row("argsort", argsort, SORTS, kinds="buif", differentiable=False, errors=SORT_ERRORS),
    Row("sort", sort, SORTS, kinds="buif", errors=SORT_ERRORS),
    Row(
        "topk",
        topk,
        [
            Case(T("m", "n"), 2),
            Case(T("n", "m", "k"), 3, 0, False),
            Case(T("m", 4), 4),
            Case(T(), 1),
        ],
        kinds="buif",
        errors=[(Case(T(2), 3), ValueError), (Case(T(2), 0), ValueError)],
    ),
    Row(
        "unique",
        unique,
        [Case(T("m", "n")), Case(T("m", "k"), True, axis=0), Case(T(), return_counts=True)],
        errors=[(Case(T(), axis=0), ValueError), (Case(T(2), dtype="float32"), ValueError)],
    ),
    Row(
        "unique[repeats]",
        unique,
        [
            Case(T("m", "n", prepare=np.round)),
            Case(T("m", "n", prepare=np.round), True, True, True),
            Case(T(2, "m", low=0, prepare=np.round), True, True, True, -1),
        ],
        call=paddle.unique,
        differentiable=False,
    ),
    Row(
        "histogram",
        histogram,
        [Case(T("m", "n"), 4, -1, 1), Case(T(40, prepare=np.round), 4)],
        kinds="uif",
        differentiable=False,
        errors=[
            (Case(T(2), 0), ValueError),
            (Case(T(2), 2, 3, 1), ValueError),
            (Case(T(2), 2, 0, np.inf), ValueError),
            (Case(T(2), weight=T(3)), ValueError),
        ],
    ),
]
