import numpy as np

from operators.table import Case, Row, T

X = T("m", "n")
SINGLES = [Case(X), Case(T())]


def fact(name, reference, cases=SINGLES, kinds="buifc", **more):
    return Row(name, reference, cases, kinds, differentiable=False, **more)


def diag(x, offset=0, padding_value=0):
    if x.ndim == 2:
        return np.diag(x, offset)
    chosen = np.eye(x.size + abs(offset), k=offset, dtype=bool)
    return np.where(chosen, np.diag(x, offset), np.array(padding_value, x.dtype))


ROWS = [
    fact("zeros_like", np.zeros_like),
    fact("ones_like", np.ones_like),
    fact("full_like", np.full_like, [Case(X, 3), Case(T(), 1.5)]),
    fact("shape", lambda x: np.array(x.shape, "int64")),
    fact("rank", lambda x: np.int32(x.ndim)),
    fact("numel", np.size),
    fact("is_empty", lambda x: x.size == 0),
    Row("real", np.real, SINGLES),
    Row("imag", np.imag, SINGLES, "c", errors=[(Case(X), TypeError)]),
    Row("clone", np.copy, SINGLES),
    Row("assign", np.copy, SINGLES),
    Row("complex", lambda x, y: x + 1j * y, [Case(X, T("n")), Case(T(), T())], "f"),
    Row("tril", np.tril, [Case(X), Case(T("k", "m", "n"), -1)], errors=[(Case(T(2)), ValueError)]),
    Row("triu", np.triu, [Case(X), Case(T("k", "m", "n"), 2)], errors=[(Case(T()), ValueError)]),
    Row(
        "diag",
        diag,
        [Case(T("m")), Case(T("m"), -2, 1), Case(X, 1), Case(X, -9)],
        errors=[(Case(T(2, 2, 2)), ValueError)],
    ),
    Row("diagflat", np.diagflat, [Case(T("m", "k"), 1), Case(T())]),
    Row(
        "meshgrid",
        lambda *vectors, indexing="ij": np.meshgrid(*vectors, indexing=indexing),
        [Case(T("m"), T(), T("n")), Case(T("m"), T("n"), T("k"), indexing="xy")],
        errors=[(Case(X, T(2)), ValueError)],
    ),
]


def maker(name, reference, cases, bad):
    """An operator without a tensor operand. It is tried once, and gives float32."""
    errors, dtypes = [(bad, ValueError)], {"bool": "float32"}
    return fact(name, reference, cases, "b", dtypes=dtypes, errors=errors)


ROWS += [
    maker("zeros", np.zeros, [Case((2, 3)), Case(())], Case((-1,))),
    maker("ones", np.ones, [Case((0, 3)), Case(2)], Case((1.5,))),
    maker("full", np.full, [Case((2, 3), 1.5), Case((), 2), Case(3, 1)], Case((-2,), 1)),
    maker("arange", np.arange, [Case(4.0), Case(1, -2, -0.25), Case(3.0, 1)], Case(0, 1, 0)),
    maker("linspace", np.linspace, [Case(-1, 2, n) for n in (0, 1, 7)], Case(0, 1, -1)),
    maker("eye", np.eye, [Case(3), Case(2, 4), Case(0)], Case(-1)),
]
