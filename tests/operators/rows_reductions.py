import numpy as np
from scipy import integrate, special

from operators.table import Case, Fault, Row, T

X = T("m", "n", "k")
CASES = [Case(X), Case(X, 1), Case(X, [0, -1], keepdim=True), Case(X, -3), Case(T())]
ERRORS = [(Case(X, 3), ValueError), (Case(X, [0, 0]), ValueError)]


def vary_axes(d, sizes=(1, 5), prepare=None, **options):
    shape = d.shape(1, 4, sizes)
    axis = d.pick(None, d.axis(len(shape)), d.axes(len(shape)))
    return Case(T(*shape, prepare=prepare), axis, keepdim=d.flag(), **options)


def with_gaps(x):
    """With NaN in a fixed pattern of places, if the dtype has one."""
    holes = np.arange(x.size).reshape(x.shape) % 7 == 5
    return np.where(holes, np.nan, x) if x.dtype.kind in "fc" else x


def reduction(name, function, kinds, cases=CASES, vary=vary_axes, **more):
    def reference(x, axis=None, keepdim=False, **options):
        axis = tuple(axis) if isinstance(axis, list) else axis
        return function(x, axis=axis, keepdims=keepdim, **options)

    return Row(name, reference, cases, kinds, errors=ERRORS, vary=vary, **more)


def total(x, **options):
    return np.nansum(x, dtype="int64" if x.dtype in (bool, "int32") else x.dtype, **options)


def variance(x, unbiased=True, correction=1, **options):
    return x.var(ddof=correction * unbiased, **options)


def vary_spread(d):
    return vary_axes(d, (2, 5), unbiased=d.flag())


def reduce_as(x, target):
    shape = (1,) * (x.ndim - target.ndim) + target.shape
    axes = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return total(x, axis=axes).reshape(target.shape)


def vary_reduce_as(d):
    shape = d.shape(1)
    return Case(T(*shape), T(*d.broadcastable(shape)))


def diff(x, n=1, axis=-1, prepend=None, append=None):
    parts = [part for part in (prepend, x, append) if part is not None]
    return np.diff(np.concatenate(parts, axis), n, axis)


def vary_diff(d):
    shape = d.shape(1, 3, (3, 5))
    axis, ends = d.axis(len(shape)), []
    for _ in range(2):
        end = list(shape)
        end[axis] = d.integer(1, 2)
        ends.append(d.pick(None, T(*end)))
    return Case(T(*shape), d.integer(1, 2), axis, *ends)


def vary_integral(d):
    shape = d.shape(1, 3, (2, 5))
    axis = d.axis(len(shape))
    spacing = d.pick({}, {"dx": d.real()}, {"x": T(*shape)}, {"x": T(shape[axis])})
    return Case(T(*shape), axis=axis, **spacing)


def integral(name, function):
    return Row(
        name,
        function,
        [
            Case(T("m", "n")),
            Case(T("n", "m"), T("n"), axis=0),
            Case(T("m", "n"), T("m", "n")),
            Case(T("m", "n", "k"), dx=0.25, axis=-2),
            Case(T("n"), dx=T()),
        ],
        "fc",
        errors=[
            (Case(T(3), T(3), 1.0), ValueError),
            (Case(T(3), T(4)), ValueError),
            (Case(T(3), dx=T(2, 1)), ValueError),
            (Case(T(3, dtype="int64")), TypeError),
            (Case(T(3), axis=1), IndexError),
        ],
        vary=vary_integral,
    )


def rounded(*shape):
    return T(*shape, low=-4, high=4, prepare=np.round)


GAPS = T("m", "n", "k", prepare=with_gaps)
GAPPED = [Case(GAPS), Case(GAPS, 1), Case(GAPS, [0, -1], keepdim=True), Case(T())]
SQUARED = Fault(
    "Squares complex deviations without conjugating, so that a variance is complex",
    lambda x, *_, **__: np.iscomplexobj(x),
)
SPREADS = [*CASES[:4], Case(X, 1, unbiased=False), Case(T(), unbiased=False)]
ROWS = [
    reduction("sum", total, "buifc"),
    reduction("mean", np.mean, "fc"),
    reduction("max", np.max, "buif", empty=False),
    reduction("min", np.min, "buif", empty=False),
    reduction("any", np.any, "buifc", differentiable=False),
    reduction("all", np.all, "buifc", differentiable=False),
    reduction("logsumexp", special.logsumexp, "f", empty=False),
    reduction(
        "var", variance, "fc", [*SPREADS, Case(X, 1, correction=2)], vary_spread, faults=[SQUARED]
    ),
    reduction(
        "std",
        lambda x, **options: variance(x, **options) ** 0.5,
        "fc",
        SPREADS,
        vary_spread,
        faults=[SQUARED],
    ),
    reduction("amax", np.max, "buif", empty=False),
    reduction("amin", np.min, "buif", empty=False),
    reduction("nansum", total, "buifc", GAPPED, lambda d: vary_axes(d, prepare=with_gaps)),
    reduction("nanmean", np.nanmean, "buifc", GAPPED, lambda d: vary_axes(d, (2, 5), with_gaps)),
    reduction(
        "count_nonzero",
        np.count_nonzero,
        "buifc",
        [*CASES, Case(rounded("m", "n"), 0)],
        lambda d: vary_axes(d, prepare=np.round),
        differentiable=False,
    ),
    Row(
        "reduce_as",
        reduce_as,
        [Case(X, T("n", 1)), Case(X, T("m", 1, "k")), Case(X, X), Case(X, T()), Case(T(), T())],
        errors=[(Case(T(2, 3), T(2)), ValueError), (Case(T(3), T(2, 3)), ValueError)],
        vary=vary_reduce_as,
    ),
    Row(
        "diff",
        diff,
        [
            Case(T("m", "n")),
            Case(T("m", "n"), 2, 0),
            Case(T("m", "n"), 2, prepend=T("m", 1), append=T("m", "k")),
            Case(T("k"), 6),
        ],
        errors=[
            (Case(T(3), 0), ValueError),
            (Case(T()), IndexError),
            (Case(T(2, 2), prepend=T(2)), ValueError),
            (Case(T(2), append=1), ValueError),
        ],
        vary=vary_diff,
    ),
    integral("trapezoid", np.trapezoid),
    integral("cumulative_trapezoid", integrate.cumulative_trapezoid),
    Row(
        "isin",
        lambda x, test_x, invert=False: np.isin(x, test_x, invert=invert),
        [
            Case(rounded("m", "n"), rounded("k", 2)),
            Case(rounded("n"), rounded("m"), invert=True),
            Case(T(), T()),
        ],
        differentiable=False,
        errors=[(Case(T(2), T(2, dtype="int64")), TypeError), (Case(T(2), 1), TypeError)],
        vary=lambda d: Case(rounded(*d.shape()), rounded(*d.shape(1, 2)), invert=d.flag()),
    ),
]
