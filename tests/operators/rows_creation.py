import numpy as np
from scipy.signal import windows

from operators.table import Case, Row, T

X = T("m", "n")
SINGLES = [Case(X), Case(T())]


def any_shape(d):
    return Case(T(*d.shape()))


def fact(name, reference, cases=SINGLES, kinds="buifc", vary=any_shape, **more):
    return Row(name, reference, cases, kinds, differentiable=False, vary=vary, **more)


def diag(x, offset=0, padding_value=0):
    if x.ndim == 2:
        return np.diag(x, offset)
    chosen = np.eye(x.size + abs(offset), k=offset, dtype=bool)
    return np.where(chosen, np.diag(x, offset), np.array(padding_value, x.dtype))


def diag_embed(x, offset=0, dim1=-2, dim2=-1):
    side = x.shape[-1] + abs(offset)
    result = np.zeros((*x.shape[:-1], side, side), x.dtype)
    result[..., np.eye(side, k=offset, dtype=bool)] = x
    return np.moveaxis(result, (-2, -1), (dim1, dim2))


def vary_diag(d):
    if d.flag():
        return Case(T(*d.shape(2, 2, (3, 6))), d.integer(-2, 2))
    return Case(T(d.integer(1, 5)), d.integer(-3, 3), d.integer(0, 3))


def vary_diag_embed(d):
    shape = d.shape(1, 3)
    return Case(T(*shape), d.integer(-2, 2), *d.axes(len(shape) + 1, 2))


def vary_pair(d):
    shape = d.shape()
    return Case(T(*shape), T(*d.broadcastable(shape)))


def vary_triangle(d):
    return Case(T(*d.shape(2)), d.integer(-6, 6))


def new(name, value):
    """A method that takes a size, and the value if that is None."""
    extra = [3] if value is None else []
    return fact(
        f"Tensor.{name}",
        lambda x, size, fill=value: np.full(size, fill, x.dtype),
        [Case(X, (2, 3), *extra), Case(T(), 2, *extra)],
        vary=lambda d: Case(T(2), tuple(d.shape()), *extra),
        errors=[(Case(X, (-1,), *extra), ValueError)],
    )


ROWS = [
    fact("zeros_like", np.zeros_like),
    fact("ones_like", np.ones_like),
    fact(
        "full_like",
        np.full_like,
        [Case(X, 1), Case(T(), 0.5)],
        vary=lambda d: Case(T(*d.shape()), d.real()),
        errors=[(Case(X, 1e40), ValueError), (Case(X, 128, "int8"), ValueError)],
    ),
    new("new_zeros", 0),
    new("new_ones", 1),
    new("new_full", None),
    fact("shape", lambda x: np.array(x.shape, "int64")),
    fact("rank", lambda x: np.int32(x.ndim)),
    fact("numel", np.size),
    fact("is_empty", lambda x: x.size == 0),
    Row("real", np.real, SINGLES, vary=any_shape),
    Row("imag", np.imag, SINGLES, "c", errors=[(Case(X), TypeError)], vary=any_shape),
    Row("clone", np.copy, SINGLES, vary=any_shape),
    Row("assign", np.copy, SINGLES, vary=any_shape, errors=[(Case(X, 1), ValueError)]),
    Row("complex", lambda x, y: x + 1j * y, [Case(X, T("n")), Case(T(), T())], "f", vary=vary_pair),
    Row(
        "polar",
        lambda size, angle: size * np.exp(1j * angle),
        [Case(X, T("n")), Case(T(), T())],
        "f",
        vary=vary_pair,
        errors=[(Case(T(2), T(3)), ValueError)],
    ),
    Row(
        "tril",
        np.tril,
        [Case(X), Case(T("k", "m", "n"), -1)],
        errors=[(Case(T(2)), ValueError)],
        vary=vary_triangle,
    ),
    Row(
        "triu",
        np.triu,
        [Case(X), Case(T("k", "m", "n"), 2)],
        errors=[(Case(T()), ValueError)],
        vary=vary_triangle,
    ),
    Row(
        "diag",
        diag,
        [Case(T("m")), Case(T("m"), -2, 1), Case(X, 1), Case(X, -9)],
        errors=[(Case(T(2, 2, 2)), ValueError), (Case(T(2), 1.5), TypeError)],
        vary=vary_diag,
    ),
    Row(
        "diagflat",
        np.diagflat,
        [Case(T("m", "k"), 1), Case(T())],
        vary=lambda d: Case(T(*d.shape(0, 2)), d.integer(-3, 3)),
    ),
    Row(
        "diag_embed",
        diag_embed,
        [Case(X), Case(T("m"), -1), Case(T("k", "m"), 2, 2, 0)],
        errors=[(Case(T()), IndexError), (Case(X, 0, 3), IndexError), (Case(X, 0, 2), ValueError)],
        vary=vary_diag_embed,
    ),
    Row(
        "vander",
        lambda x, n=None, increasing=False: np.vander(x, n, increasing).astype(x.dtype),
        [Case(T("m", low=-1.1, high=1.1)), Case(T("m"), 5, True), Case(T("m"), 0)],
        "uifc",
        errors=[(Case(X), ValueError), (Case(T(2), -1), ValueError)],
        vary=lambda d: Case(T(d.integer(1, 5)), d.pick(None, 1, 2, 6), d.flag()),
    ),
    Row(
        "meshgrid",
        lambda *vectors, indexing="ij": np.meshgrid(*vectors, indexing=indexing),
        [Case(T("m"), T(), T("n")), Case(T("m"), T("n"), T("k"), indexing="xy")],
        errors=[(Case(X, T(2)), ValueError)],
        vary=lambda d: Case(*map(T, d.shape(2)), indexing=d.pick("ij", "xy")),
    ),
]


def maker(name, reference, cases, bad, vary, dtype="float32", **more):
    """An operator without a tensor operand, which is tried once."""
    errors = [(bad, ValueError)]
    return fact(name, reference, cases, "b", vary, dtypes={"bool": dtype}, errors=errors, **more)


def sized(*values):
    return lambda d: Case(tuple(d.shape()), *values)


def vary_range(d):
    start, step = d.integer(-9, 9) / 4, d.pick(-1.5, -0.25, 0.5, 2.0)
    return Case(start, start + step * d.integer(1, 20) / 2, step)


def closed_range(start, end=None, step=1):
    start, end = (0, start) if end is None else (start, end)
    return np.arange(start, end + step / 1000, step, float)


def indices(name):
    return maker(
        name,
        lambda row, col, offset=0: np.array(getattr(np, name)(row, offset, col)),
        [Case(3, None), Case(0, 2), Case(2, 5, 1), Case(5, 2, -2), Case(2, 2, 9), Case(2, 2, -9)],
        Case(-1, 2),
        lambda d: Case(d.integer(1, 7), d.integer(1, 7), d.integer(-7, 7)),
        "int64",
    )


def window(name, reference, count=0):
    """`reference` takes the length, `count` parameters, and whether it is symmetric."""
    usual = {0: (), 1: (12.0,), 2: (0.54, 0.46)}[count]
    return maker(
        f"{name}_window",
        lambda n, periodic=True, *given: reference(n, *given or usual, sym=not periodic),
        [Case(0), Case(1), Case(3, False), Case(8), Case(9, False)],
        Case(-1),
        lambda d: Case(d.integer(3, 40), d.flag(), *[d.real(0, 2 * most) for most in usual]),
    )


ROWS += [
    maker("zeros", np.zeros, [Case((2, 3)), Case(())], Case((-1,)), sized()),
    maker("ones", np.ones, [Case((0, 3)), Case(2)], Case((1.5,)), sized()),
    maker(
        "full", np.full, [Case((2, 3), 1.5), Case((), 2), Case(3, 1)], Case((-2,), 1), sized(-0.5)
    ),
    maker(
        "arange",
        np.arange,
        [Case(4.0), Case(1, -2, -0.25), Case(3.0, 1)],
        Case(0, 1, 0),
        vary_range,
    ),
    maker("range", closed_range, [Case(4), Case(2, 2), Case(0, 1, 0.3)], Case(3, 0), vary_range),
    maker(
        "linspace",
        np.linspace,
        [Case(-1, 2, n) for n in (0, 1, 2, 7)],
        Case(0, 1, -1),
        lambda d: Case(d.real(), d.real(), d.integer(1, 30)),
    ),
    maker(
        "logspace",
        lambda start, stop, num, base=10: np.logspace(start, stop, num, base=base),
        [Case(-1, 2, 1), Case(-1, 2, 7), Case(0, 3, 4, -2)],
        Case(0, 1, 0),
        lambda d: Case(d.real(), d.real(), d.integer(1, 30), d.real(0.5, 4)),
    ),
    maker("eye", np.eye, [Case(3), Case(2, 4), Case(0)], Case(-1), lambda d: Case(*d.shape(1, 2))),
    indices("tril_indices"),
    indices("triu_indices"),
    window("bartlett", windows.bartlett),
    window("blackman", windows.blackman),
    window("hamming", lambda n, alpha, beta, sym: windows.general_cosine(n, [alpha, beta], sym), 2),
    window("hann", windows.hann),
    window("kaiser", windows.kaiser, 1),
    *(
        maker(
            f"fft.{name}",
            getattr(np.fft, name),
            [Case(1), Case(4), Case(5, 0.25)],
            Case(3, 0),
            lambda d: Case(d.integer(1, 20), d.real(0.1, 2)),
        )
        for name in ("fftfreq", "rfftfreq")
    ),
]
