import numpy as np

from operators.table import DTYPES, Case, Row, T

X, ONES = T("m", "n", "k"), T("n", 1, "k", 1)


def view(name, reference, cases, bad, **more):
    return Row(name, reference, cases, aliases=True, errors=[(bad, ValueError)], **more)


def copy(name, reference, cases, bad):
    return Row(name, reference, cases, errors=[(bad, ValueError)])


def reshape(x, shape):
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def flatten(x, start=0, stop=-1):
    rest = x.shape[stop:][1:]
    return x.reshape(
        *x.shape[:start], np.prod(x.shape[start : x.ndim - len(rest)], dtype=int), *rest
    )


def sliced(x, axes, starts, ends, strides=(1, 1)):
    key = dict(zip(axes, map(slice, starts, ends, strides)))
    return x[tuple(key.get(axis, slice(None)) for axis in range(x.ndim))]


def broadcast(x, shape):
    return np.broadcast_to(
        x, [x.shape[i - len(shape)] if n < 0 else n for i, n in enumerate(shape)]
    )


SPREAD = [Case(T("m", 1), (2, -1, 3)), Case(T(), (2, 3)), Case(T(), ())]
ROWS = [
    view(
        "reshape",
        reshape,
        [Case(X, (-1,)), Case(X, (0, -1, 1)), Case(T(), (1, 1))],
        Case(X, (5,)),
        empty=False,
    ),
    view("flatten", flatten, [Case(X), Case(X, 1), Case(X, 0, 1), Case(T())], Case(X, 2, 1)),
    view("squeeze", np.squeeze, [Case(ONES), Case(T("m", 1), 1), Case(T())], Case(X, 3)),
    view("unsqueeze", np.expand_dims, [Case(X, -1), Case(X, (0, 2)), Case(T(), 0)], Case(X, 4)),
    view("transpose", np.transpose, [Case(X, (2, 0, 1)), Case(T(), ())], Case(X, (0, 0, 1))),
    view("t", np.transpose, [Case(T("m", "n")), Case(T("m")), Case(T())], Case(X)),
    view("moveaxis", np.moveaxis, [Case(X, 0, -1), Case(X, (0, 1), (2, 0))], Case(X, 0, 3)),
    view("diagonal", np.diagonal, [Case(X), Case(X, 1, 2, 1), Case(X, -1, 0, 2)], Case(T(3))),
    view("slice", sliced, [Case(X, (0, 1), (1, -3), (99, -1))], Case(X, (0,), (0, 1), (1,))),
    view(
        "strided_slice",
        sliced,
        [Case(X, (0, 1), (-1, 0), (-99, 4), (-2, 3))],
        Case(X, (0,), (0,), (2,), (0,)),
    ),
    copy("broadcast_to", broadcast, SPREAD, Case(T(4, 5), (1, 5))),
    copy("expand", broadcast, SPREAD, Case(T(2), (-1, 2))),
    copy(
        "expand_as",
        lambda x, y: np.broadcast_to(x, y.shape),
        [Case(T("n"), T("m", "n")), Case(T(), T("m"))],
        Case(T(2), T(3)),
    ),
    copy("flip", np.flip, [Case(X, 0), Case(X, (0, -1)), Case(T(), ())], Case(X, 3)),
    Row(
        "cast",
        lambda x, dtype: x.astype(dtype),
        [Case(X, "complex128"), Case(T(), "complex128")],
        dtypes={dtype: "complex128" for group in DTYPES.values() for dtype in group},
    ),
]
