import numpy as np

import paddle
from operators.rows_reductions import with_gaps
from operators.rows_search import TIES, has_ties
from operators.table import DTYPES, Case, Fault, Row, T

INTERPOLATIONS = ["linear", "lower", "higher", "midpoint", "nearest"]


def nanquantile(x, q, axis=None, keepdim=False, interpolation="linear", skip=True):
    axes = range(x.ndim) if axis is None else [a % x.ndim for a in np.atleast_1d(axis)]
    kept = [size for a, size in enumerate(x.shape) if a not in axes]
    rows, q = np.moveaxis(x, axes, range(len(kept), x.ndim)), np.ravel(q)
    found = np.zeros(
        (len(q), *kept), "float64" if interpolation in ("linear", "midpoint") else x.dtype
    )
    for at in np.ndindex(*kept):
        row = rows[at].astype("float64").ravel()
        row = row[row == row] if skip else row
        found[:, *at] = np.quantile(row, q, method=interpolation) if row.size else np.nan
    shape = [1 if a in axes else size for a, size in enumerate(x.shape)] if keepdim else kept
    return found.reshape(shape if len(q) == 1 else [len(q), *shape])


def quantile(*args, **kwargs):
    return nanquantile(*args, skip=False, **kwargs)


def nanmedian(x, axis=None, keepdim=False, mode="avg", skip=True):
    values = nanquantile(x, 0.5, axis, keepdim, "linear" if mode == "avg" else "lower", skip)
    if mode == "avg" or not isinstance(axis, int):
        return values
    rank = np.maximum((x == x).sum(axis, keepdims=True) - 1, 0) // 2
    indices = np.take_along_axis(x.argsort(axis, "stable"), rank, axis)
    return [values, indices.reshape(values.shape)]


def median(*args, **kwargs):
    return nanmedian(*args, skip=False, **kwargs)


def vary_median(d, modes=("avg", "min")):
    shape = d.shape(1)
    return Case(T(*shape), d.pick(None, d.axis(len(shape))), d.flag(), d.pick(*modes))


def vary_nanmedian(d):
    shape = d.shape(1, 3, (2, 5))
    axis = d.pick(None, d.axis(len(shape)), d.axes(len(shape)))
    return Case(T(*shape, prepare=with_gaps), axis, d.flag(), d.pick("avg", "min"))


def quantile_row(name, reference, prepare):
    def vary(d):
        shape = d.shape(1, 3, (2, 5))
        q = d.pick(d.real(0, 1), [d.real(0, 1) for _ in d.shape(1, 3)])
        axis = d.pick(None, d.axis(len(shape)), d.axes(len(shape)))
        return Case(T(*shape, prepare=prepare), q, axis, d.flag(), d.pick(*INTERPOLATIONS))

    x = T("m", "n", "k", prepare=prepare)
    return Row(
        name,
        reference,
        [
            Case(x, 0.3),
            Case(x, [0, 0.45, 1], [0, -1], True),
            Case(x, T(2, low=0, high=1, dtype="float64"), 0),
            *[Case(x, [0.7, 0.2], 1, interpolation=kind) for kind in INTERPOLATIONS[1:]],
            Case(T(), [0.5]),
        ],
        "uif",
        errors=[
            (Case(T(3), 1.5), ValueError),
            (Case(T(3), T(low=-2, high=-1)), ValueError),
            (Case(T(3), []), ValueError),
            (Case(T(3), T(1, 1, low=0, high=1)), ValueError),
            (Case(T(3), "half"), TypeError),
            (Case(T(3), 0.5, 1), ValueError),
            (Case(T(3), 0.5, interpolation="cubic"), ValueError),
        ],
        vary=vary,
        faults=[
            Fault(
                "Truncates q for integers, and so gives the minimum",
                lambda x, *_, **__: x.dtype.kind == "i",
            )
        ],
    )


def histogram(x, bins, min=0, max=0, weight=None, density=False):
    span = None if min == max else (min, max)
    return np.histogram(x.astype("float64"), bins, span, density, weight)[0]


def vary_histogram(d):
    shape, span = d.shape(2, 3, (3, 5)), d.pick([0, 0], [d.real(-2, -1), d.real(1, 2)])
    return Case(T(*shape), d.integer(1, 9), *span, d.pick(None, T(*shape, low=0)), d.flag())


def bin_edges(x, bins, min=0, max=0):
    span = None if min == max == 0 else (min, max)
    return np.histogram_bin_edges(x.astype("float64"), bins, span)


def histogramdd(x, bins, ranges=None, density=False, weights=None):
    spans = ranges and list(zip(ranges[::2], ranges[1::2]))
    weights = None if weights is None else weights.ravel()
    counts, edges = np.histogramdd(x.reshape(-1, x.shape[-1]), bins, spans, density, weights)
    return [counts, *edges]


def flat_histogramdd(*args, **kwargs):
    counts, edges = paddle.histogramdd(*args, **kwargs)
    return [counts, *edges]


def vary_histogramdd(d):
    points, count = d.shape(1, 2, (6, 9)), d.integer(1, 3)
    bins = d.pick(d.integer(1, 4), d.shape(count, count))
    ranges = d.pick(None, [-d.real(1.5, 3), d.real(1.5, 3)] * count)
    return Case(T(*points, count), bins, ranges, d.flag(), d.pick(None, T(*points, low=0)))


def labels(*shape):
    return T(*shape, low=0, high=6, dtype="int64")


def bincount(x, weights=None, minlength=0):
    return np.bincount(x, weights, minlength).astype("int64" if weights is None else "float64")


def vary_bincount(d):
    size = d.integer(1, 20)
    return Case(labels(size), T(size), d.integer(0, 9))


def tied_index(x, axis=None, keepdim=False, mode="avg"):
    return mode == "min" and axis is not None and has_ties(x)


TIED_INDEX = Fault(TIES.evidence, tied_index)
X, GAPS = T("m", "n", "k"), T("m", "n", "k", prepare=with_gaps)
MEDIAN_ERRORS = [
    (Case(T(3), 1), ValueError),
    (Case(T(3), []), ValueError),
    (Case(T(3), mode="max"), ValueError),
    (Case(T(3, dtype="complex64")), TypeError),
]
ROWS = [
    Row(
        "median",
        median,
        [Case(X), Case(X, 0), Case(X, -2, True), Case(T())],
        "uif",
        dtypes={"float16": "float32", "bfloat16": "float32"},
        errors=[*MEDIAN_ERRORS, (Case(T(2, 2), [0, 1]), ValueError)],
        vary=vary_median,
        faults=[TIED_INDEX],
    ),
    Row(
        "median[min]",
        median,
        [Case(X, mode="min"), Case(X, 1, mode="min"), Case(X, -1, True, "min")],
        "buif",
        call=paddle.median,
        vary=lambda d: vary_median(d, ["min"]),
        faults=[TIED_INDEX],
    ),
    Row(
        "nanmedian",
        nanmedian,
        [Case(GAPS), Case(GAPS, [0, -1], True), Case(GAPS, 1, mode="min"), Case(T())],
        "f",
        errors=MEDIAN_ERRORS,
        vary=vary_nanmedian,
    ),
    quantile_row("quantile", quantile, None),
    quantile_row("nanquantile", nanquantile, with_gaps),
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
        vary=vary_histogram,
        faults=[
            Fault(
                "Truncates the range for integers",
                lambda x, bins, low=0, *_, **__: x.dtype.kind == "i" and low % 1 != 0,
            )
        ],
    ),
    Row(
        "histogram_bin_edges",
        bin_edges,
        [Case(T("m", "n"), 4, -1, 2), Case(T("n", "k"), 3), Case(T(), 2), Case(T(2), 2, 1, 1)],
        "uif",
        differentiable=False,
        dtypes=dict.fromkeys(DTYPES["f"], "float32"),
        tolerance=1e5,  # float32, whatever the operand
        errors=[(Case(T(2), 0), ValueError), (Case(T(2), 2, 3, 1), ValueError)],
        vary=lambda d: Case(T(*d.shape()), d.integer(1, 9), *d.pick([], [d.real(-2, 0), 1])),
    ),
    Row(
        "histogramdd",
        histogramdd,
        [
            Case(T("m", 2), [2, 4], [-2, 2, -1, 1]),
            Case(T("m", "n", 1), 4, [-1, 3], weights=T("m", "n")),
            Case(T("n", 3), 1, density=True),
        ],
        "f",
        call=flat_histogramdd,
        differentiable=False,
        errors=[
            (Case(T(4)), AssertionError),
            (Case(T(4, 2), [2]), AssertionError),
            (Case(T(4, 2), 2, [0, 1]), AssertionError),
            (Case(T(4, 2), weights=T(3)), AssertionError),
            (Case(T(4, 2), weights=T(4, dtype="float64")), AssertionError),
            (Case(T(4, 1), 1.5), ValueError),
            (Case(T(4, 1), 2, [1, 0]), ValueError),
            (Case(T(4, 1), [T(3, prepare=lambda x: -np.sort(x))]), ValueError),
            (Case(T(4, 1), [T(3, prepare=np.sort)], [0, 1]), ValueError),
        ],
        vary=vary_histogramdd,
    ),
    Row(
        "bincount",
        bincount,
        [Case(labels("m"), T("m")), Case(labels("n"), T("n"), 9)],
        "f",
        errors=[
            (Case(T(2)), TypeError),
            (Case(labels(2, 2)), ValueError),
            (Case(T(2, low=-2, high=-1, dtype="int64")), ValueError),
            (Case(labels(2), T(3)), ValueError),
            (Case(labels(2), minlength=-1), ValueError),
        ],
        vary=vary_bincount,
    ),
    Row(
        "bincount[counts]",
        bincount,
        [Case(T("m", low=0, high=6)), Case(T("n", low=0, high=3), minlength=5)],
        "ui",
        call=paddle.bincount,
        differentiable=False,
        vary=lambda d: Case(T(d.integer(1, 20), low=0, high=9), minlength=d.integer(0, 12)),
    ),
]
