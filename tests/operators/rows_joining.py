import numpy as np

from operators.table import Case, Row, T

X, SIX = T("m", "n"), T("m", 6)


def row(name, reference, cases, *bad, **more):
    return Row(name, reference, cases, errors=[(case, ValueError) for case in bad], **more)


def split(x, parts, axis):
    if not isinstance(parts, int):
        parts = np.cumsum([x.shape[axis] - sum(parts) - 1 if n < 0 else n for n in parts])[:-1]
    return np.split(x, parts, axis)


ROWS = [
    row(
        "concat",
        np.concatenate,
        [Case([X, T("k", "n"), X]), Case([X, T("m", 1)], -1), Case([X])],
        Case([T(2, 3), T(2, 2)]),
        Case([T(), T()]),
        Case([T(2), T(2, dtype="int32")]),
    ),
    row("stack", np.stack, [Case([X, X], 1), Case([T(), T()])], Case([T(2), T(3)]), Case([])),
    row(
        "split",
        split,
        [Case(SIX, 3, 1), Case(SIX, (1, -1, 2), -1), Case(X, (0, -1), 0)],
        Case(SIX, 4, 1),
        Case(SIX, (1, 2), 1),
        Case(SIX, (), 1),
    ),
    row("chunk", split, [Case(SIX, 2, 1)], Case(SIX, 0, 1)),
    row(
        "unbind", lambda x, axis: np.unstack(x, axis=axis), [Case(SIX, 1)], Case(T()), aliases=True
    ),
    row("unstack", lambda x, axis: np.unstack(x, axis=axis), [Case(SIX, -1)], Case(SIX, 1, 5)),
    row("tile", np.tile, [Case(X, (2,)), Case(X, (2, 1, 3)), Case(T(), (2,))], Case(X, (-1,))),
    row(
        "repeat_interleave",
        np.repeat,
        [
            Case(X, 2),
            Case(X, 3, 0),
            Case(X, T("m", low=1, high=4, dtype="int64"), 0),
            Case(X, T(low=2, high=4, dtype="int64"), 1),
            Case(T(), 2),
        ],
        Case(X, 0),
        Case(X, T(1, low=1, dtype="int64"), 0),
    ),
    row("roll", np.roll, [Case(X, 5), Case(X, (1, -6), (0, 1)), Case(T(), 1)], Case(X, 1, 2)),
]
