import itertools

import numpy as np

import paddle
from operators.table import Case, Fault, Row, T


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
    slices = list(x.ravel() if axis is None else x.swapaxes(axis, 0))
    keys = [tuple((v.real, v.imag) for v in np.ravel(part).tolist()) for part in slices]
    distinct = sorted(set(keys))
    first = np.array([keys.index(key) for key in distinct], "int64")
    inverse = np.array([distinct.index(key) for key in keys], "int64")
    counts = np.array([keys.count(key) for key in distinct], "int64")
    asked = zip((first, inverse, counts), (return_index, return_inverse, return_counts))
    return [x.take(first, axis), *[part for part, wanted in asked if wanted]]


def unique_consecutive(x, return_inverse=False, return_counts=False, axis=None):
    slices = x.ravel() if axis is None else np.moveaxis(x, axis, 0)
    runs = itertools.groupby(part.tolist() for part in slices)
    counts = np.array([len(list(run)) for _, run in runs], "int64")
    inverse = np.arange(len(counts)).repeat(counts)
    values = x.take(counts.cumsum() - counts, axis)
    return [values, *[inverse] * return_inverse, *[counts] * return_counts]


def picked(x, indices, axis, keepdim):
    if not x.ndim:
        return [x, indices.reshape(())]
    found = np.take_along_axis(x, indices, axis), indices
    return [part if keepdim else part.squeeze(axis) for part in found]


def kthvalue(x, k, axis=-1, keepdim=False):
    return picked(x, argsort(np.atleast_1d(x), axis).take([k - 1], axis), axis, keepdim)


def mode(x, axis=-1, keepdim=False):
    rows = np.moveaxis(np.atleast_1d(x), axis, -1)
    indices = np.zeros((*rows.shape[:-1], 1), "int64")
    for at in np.ndindex(rows.shape[:-1]):
        row = rows[at].tolist()
        indices[at] = max(range(len(row)), key=lambda i: (row.count(row[i]), -row[i], i))
    return picked(x, np.moveaxis(indices, -1, axis), axis, keepdim)


def searchsorted(table, values, out_int32=False, right=False, side=None):
    table = table[..., None, :] if table.ndim > 1 else table
    passed = table <= values[..., None] if right or side == "right" else table < values[..., None]
    return passed.sum(-1, "int32" if out_int32 else "int64")


def coarse(*shape):
    return T(*shape, prepare=np.round)


def ascending(*shape):
    return T(*shape, prepare=lambda x: np.sort(x.round()))


def along(make):
    """`make` takes the dice, a shape and one of its axes."""

    def vary(d):
        shape = d.shape(1)
        return make(d, shape, d.axis(len(shape)))

    return vary


def vary_where(d):
    shape = d.shape()
    return Case(mask(*d.broadcastable(shape)), T(*shape), T(*d.broadcastable(shape)))


def vary_searchsorted(d):
    rows = d.shape(0, 2)
    table = ascending(*d.pick([], rows), d.integer(1, 9))
    return Case(table, coarse(*rows, d.integer(1, 5)), d.flag(), d.flag())


def vary_unique(flags):
    return along(
        lambda d, shape, axis: Case(
            T(*shape, low=0, high=1, prepare=np.round),
            *[d.flag() for _ in range(flags)],
            d.pick(None, axis),
        )
    )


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
        vary=along(lambda d, shape, axis: Case(T(*shape), d.pick(None, axis), d.flag())),
    )


def has_ties(x, *_, **__):
    return np.unique(x).size < x.size


def counts_axis_from_end(x, *args, axis=None, **_):
    axis = args[3] if len(args) > 3 else axis
    return axis is not None and axis < -1


TIES = Fault("Gives any one index of equal elements, not that of its own stable argsort", has_ties)
SCALAR = Fault(
    "The gradient of a 0-d tensor is 1, whatever comes in",
    lambda x, *_, **__: not x.ndim,
    "gradients",
)
NEGATIVE_AXIS = Fault("Crashes on a negative axis other than -1", counts_axis_from_end)
SORTS = [Case(T("m", "n")), Case(T("m", "n"), 0, True), Case(T(2, "n", "m"), -2), Case(T())]
VARY_SORT = along(lambda d, shape, axis: Case(T(*shape), axis, d.flag()))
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
        vary=vary_where,
        faults=[Fault("Refuses a bool beside numbers", lambda *args: args[-1] is True)],
    ),
    Row(
        "nonzero",
        lambda x, as_tuple=False: np.nonzero(x) if as_tuple else np.argwhere(x),
        [Case(T("m", "n", prepare=np.round)), Case(T("k", "m", prepare=np.round), True)],
        differentiable=False,
        errors=[(Case(T()), ValueError)],
        vary=lambda d: Case(coarse(*d.shape(1)), d.flag()),
    ),
    extreme_row("argmax"),
    extreme_row("argmin"),
    Row(
        "argsort",
        argsort,
        SORTS,
        kinds="buif",
        differentiable=False,
        errors=SORT_ERRORS,
        vary=VARY_SORT,
    ),
    Row("sort", sort, SORTS, kinds="buif", errors=SORT_ERRORS, vary=VARY_SORT),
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
        vary=along(
            lambda d, shape, axis: Case(T(*shape), d.integer(1, shape[axis]), axis, d.flag())
        ),
        faults=[TIES],
    ),
    Row(
        "unique",
        unique,
        [Case(T("m", "n")), Case(T("m", "k"), True, axis=0), Case(T(), return_counts=True)],
        errors=[(Case(T(), axis=0), ValueError), (Case(T(2), dtype="float32"), ValueError)],
        vary=along(lambda d, shape, axis: Case(T(*shape), d.flag(), axis=d.pick(None, axis))),
        faults=[NEGATIVE_AXIS],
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
        vary=vary_unique(3),
        faults=[NEGATIVE_AXIS],
    ),
    Row(
        "unique_consecutive",
        unique_consecutive,
        [Case(T("m", "n")), Case(T("m", "k"), True, True, 0), Case(T(), True, True)],
        errors=[(Case(T(), axis=0), ValueError), (Case(T(2), dtype="float32"), ValueError)],
        vary=along(lambda d, shape, axis: Case(T(*shape), axis=d.pick(None, axis))),
    ),
    Row(
        "unique_consecutive[repeats]",
        unique_consecutive,
        [
            Case(coarse("m", "n"), True, True),
            Case(T(2, "m", low=0, high=1, prepare=np.round), True, True, -1),
        ],
        call=paddle.unique_consecutive,
        differentiable=False,
        vary=vary_unique(2),
    ),
    Row(
        "argwhere",
        np.argwhere,
        [Case(coarse("m", "n"))],
        differentiable=False,
        errors=[(Case(T()), ValueError)],
        vary=lambda d: Case(coarse(*d.shape(1))),
    ),
    Row(
        "msort",
        lambda x: sort(x, 0),
        [Case(T("m", "n")), Case(T())],
        kinds="buif",
        errors=SORT_ERRORS[1:],
        vary=lambda d: Case(T(*d.shape())),
    ),
    Row(
        "kthvalue",
        kthvalue,
        [Case(T("m", "n"), 2), Case(T("n", "m", "k"), 4, 0, True), Case(T(), 1)],
        kinds="buif",
        errors=[(Case(T(2), 3), ValueError), (Case(T(2), 0), ValueError)],
        vary=along(
            lambda d, shape, axis: Case(T(*shape), d.integer(1, shape[axis]), axis, d.flag())
        ),
        faults=[TIES, SCALAR],
    ),
    Row(
        "mode",
        mode,
        [Case(T("m", "n")), Case(T("n", "m", "k"), 0, True), Case(T())],
        kinds="buif",
        errors=[(Case(T(2, 0)), ValueError), *SORT_ERRORS],
        vary=along(lambda d, shape, axis: Case(coarse(*shape), axis, d.flag())),
        faults=[SCALAR],
    ),
    Row(
        "searchsorted",
        searchsorted,
        [
            Case(ascending("m"), coarse("k", "n")),
            Case(ascending("m", "n"), coarse("m", "k"), True, True),
            Case(ascending(2, "m"), coarse(2, "n")),
            Case(ascending("n"), coarse(), side="right"),
        ],
        kinds="buif",
        differentiable=False,
        errors=[
            (Case(T(), T(2)), ValueError),
            (Case(T(2, 2), T(3, 2)), RuntimeError),
            (Case(T(2), T(2), right=True, side="left"), ValueError),
            (Case(T(2), T(2), sorter=T(3, dtype="int64")), ValueError),
            (Case(T(2), T(2), sorter=T(2, low=2, high=3, dtype="int64")), IndexError),
        ],
        vary=vary_searchsorted,
    ),
    Row(
        "bucketize",
        lambda x, table, *flags: searchsorted(table, x, *flags),
        [Case(coarse("m", "k"), ascending("n")), Case(coarse("n"), ascending("m"), True, True)],
        kinds="buif",
        differentiable=False,
        errors=[(Case(T(2, 2), T(2, 2)), ValueError)],
        vary=lambda d: Case(coarse(*d.shape()), ascending(d.integer(1, 9)), d.flag(), d.flag()),
    ),
]
