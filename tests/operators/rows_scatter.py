import math

import numpy as np

import paddle
from operators.rows_gather import (
    always,
    coordinates,
    elements,
    index,
    indices_into,
    mask,
    vary_masked,
    vary_slices,
)
from operators.rows_shapes import on_tensor
from operators.table import Case, Fault, Row, T

FOLDS = {"add": np.sum, "mul": np.prod, "mean": np.mean, "amax": np.max, "amin": np.min}
FOLDS |= {"sum": np.sum, "multiply": np.prod, "prod": np.prod, "assign": lambda found: found[-1]}
REDUCTIONS = ["assign", "add", "mul", "mean", "amax", "amin"]


def scatter(x, index, updates, overwrite=True):
    if index.ndim == 0:
        updates = [updates]
    x[index.ravel()] = 0
    for row, update in zip(index.ravel(), updates):
        x[row] = update if overwrite else x[row] + update
    return x


def put_along_axis(x, index, values, axis, reduce="assign", include_self=True, broadcast=True):
    axis, arrivals = axis % x.ndim, {}
    if broadcast:
        index = np.broadcast_to(index, (*x.shape[:axis], index.shape[axis], *x.shape[axis + 1 :]))
    if broadcast or not np.ndim(values):
        values = np.broadcast_to(values, index.shape)
    for at in np.ndindex(index.shape):
        place = (*at[:axis], index[at] % x.shape[axis], *at[axis + 1 :])
        arrivals.setdefault(place, [x[place]] * include_self).append(values[at])
    for place, found in arrivals.items():
        value = FOLDS[reduce](found)
        x[place] = np.asarray(value if x.dtype.kind in "fc" else np.floor(value)).astype(x.dtype)
    return x


def scatter_reduce(x, dim, index, src, reduce="assign", include_self=True):
    return put_along_axis(x, index, src, dim, reduce, include_self, False)


def along(x, index, axis):
    return (*[slice(None)] * (axis % x.ndim), index)


def index_add(x, index, axis, value, alpha=1):
    np.add.at(x, along(x, index, axis), value if alpha == 1 else value * alpha)
    return x


def index_fill(x, index, axis, value):
    x[along(x, index, axis)] = value
    return x


def index_put(x, indices, value, accumulate=False):
    (np.add.at if accumulate else np.ndarray.__setitem__)(x, tuple(indices), value)
    return x


def masked_scatter(x, mask, value):
    x, mask = map(np.array, np.broadcast_arrays(x, mask))
    x[mask] = value.ravel()[: mask.sum()]
    return x


def scatter_nd_add(x, index, updates):
    for at in np.ndindex(index.shape[:-1]):
        x[(*index[at], ...)] += updates[at]
    return x


def vary_scatter(dice, shape):
    count = dice.integer(1, 6)
    return indices_into(dice, shape[0], count), T(count, *shape[1:]), dice.flag()


def sources(dice, shape):
    """An axis, an index and a source that may be larger than the index."""
    index, axis = elements(dice, shape, False)
    return axis, index, T(*[size + dice.flag() for size in index.shape])


def vary_reduce(dice, *names, **more):
    shape = dice.shape(1)
    return Case(T(*shape), *sources(dice, shape), reduce=dice.pick(*names), **more)


def vary_put_along(dice, shape):
    if broadcast := dice.flag():
        index, axis = elements(dice, shape, True)
        values = T(*dice.broadcastable(index.shape))
    else:
        axis, index, values = sources(dice, shape)
    return index, values, axis, dice.pick(*REDUCTIONS), dice.flag(), broadcast


def slices_at(dice, shape):
    index = coordinates(dice, shape)
    return index, T(*index.shape[:-1], *shape[index.shape[-1] :])


def vary_scatter_nd(dice):
    shape = dice.shape(1)
    return Case(*slices_at(dice, shape), shape)


def vary_index_add(dice, shape):
    index, axis = vary_slices(dice, shape)
    value = T(*shape[:axis], *index.shape, *shape[axis:][1:])
    return index, axis, value, dice.pick(1, 2, -3)


def vary_index_put(dice, shape):
    depth, picked = dice.integer(1, len(shape)), dice.shape(1, 2)
    if dice.flag():
        return [mask(*shape[:depth])], T(*dice.broadcastable(shape[depth:])), dice.flag()
    indices = [index(*picked, low=-size, size=size) for size in shape[:depth]]
    return indices, T(*dice.broadcastable(picked + shape[depth:])), dice.flag()


def vary_masked_scatter(dice, shape):
    return mask(*dice.broadcastable(shape)), T(dice.integer(1, 2), math.prod(shape))


def repeats(x, *key):
    """Whether the key names an element twice."""
    places = np.arange(x.size).reshape(x.shape)[key]
    return len(np.unique(places)) < places.size


def element_faults(first):
    """For an operator whose index and values are its arguments from the position `first` on."""
    return [
        Fault(
            "A negative index sends the gradient out of bounds.",
            lambda *args, **_: (args[first] < 0).any(),
            "gradients",
        ),
        Fault(
            "Values that are larger than the index get a gradient in the index's shape.",
            lambda *args, **_: np.size(args[first + 1]) > args[first].size,
            "gradients",
        ),
    ]


def is_not_broadcast(x, index, values, axis, reduce="assign", include_self=True, broadcast=True):
    others = [np.delete(array.shape, axis) for array in (x, index)]
    return broadcast and index.shape[axis] > x.shape[axis] and (others[0] != others[1]).any()


OVERWRITTEN = "An update that a later one overwrites gets a gradient too."

ROWS = [
    Row(
        "scatter",
        scatter,
        [
            Case(T("n", "k"), index("m", low=-4, size="n"), T("m", "k")),
            Case(T(3, "m"), index(5, size=3), T(6, "m")),
            Case(T(3, "m"), index(5, 1, size=2), T(5, "m"), False),
            Case(T("n", "m"), index(size="n"), T("m")),
        ],
        errors=[
            (Case(T(2), always(2, 1), T(1)), IndexError),
            (Case(T(2), always(0, 2), T(1)), ValueError),
            (Case(T(2, 3), always(0, 1), T(1, 2)), ValueError),
        ],
        vary=on_tensor(vary_scatter),
        faults=[
            Fault(
                OVERWRITTEN,
                lambda x, index, _, overwrite=True: overwrite and repeats(x, index),
                "gradients",
            )
        ],
    ),
    Row(
        "scatter[dim]",
        scatter_reduce,
        [
            *[
                Case(T("m", 3), 1, index("m", 4, size=3), T("m", 5), reduce=reduce)
                for reduce in ("assign", "add", "multiply", "mean", "amax", "amin")
            ],
            Case(T("n", 3), 0, index("m", 2, size="n"), 7),
        ],
        kinds="uif",
        call=paddle.scatter,
        errors=[
            (Case(T(2), 0, always(2, 1), 1), IndexError),
            (Case(T(2), 0, always(0, 2), T(1)), RuntimeError),
            (Case(T(2, 2), 1, always(0, 3, 1), 1), RuntimeError),
            (Case(T(2), 0, always(0, 1), 1, reduce="median"), ValueError),
        ],
        vary=lambda dice: vary_reduce(dice, *REDUCTIONS),
        faults=element_faults(2),
    ),
    Row(
        "scatter_nd_add",
        scatter_nd_add,
        [
            Case(T(2, 2, "n"), index("m", 2, low=-2, size=2), T("m", "n")),
            Case(T(3, "m"), index(2, 3, 1, size=3), T(2, 3, "m")),
            Case(T("n", "n"), index(2, size="n"), T()),
            Case(T("m"), index(2, 0, size=1), T(2, "m")),
        ],
        errors=[
            (Case(T(4, 2), always(2, 1, 2), T(1)), IndexError),
            (Case(T(2, 2), always(0, 1, 2), T(2)), ValueError),
            (Case(T(2), always(0, 1, 1), T(1, dtype="int64")), TypeError),
        ],
        vary=on_tensor(slices_at),
        faults=[
            Fault(
                "With no coordinates the result has the shape of the updates.",
                lambda x, index, _: index.shape[-1] == 0,
            )
        ],
    ),
    Row(
        "scatter_nd",
        lambda index, updates, shape: scatter_nd_add(
            np.zeros(shape, updates.dtype), index, updates
        ),
        [Case(index("m", 2, size=2), T("m", 3), [2, 2, 3])],
        errors=[(Case(always(2, 1, 1), T(1), [2]), IndexError)],
        vary=vary_scatter_nd,
    ),
    Row(
        "masked_fill",
        lambda x, mask, value: np.where(mask, np.asarray(value, x.dtype), x),
        [
            Case(T("m", "n"), mask("n"), 1),
            Case(T("n"), mask("m", "n"), T()),
            Case(T("m"), index("m", size=2), T("m")),
        ],
        errors=[(Case(T(2), mask(3), 0), ValueError), (Case(T(2), mask(2), "0"), TypeError)],
        vary=lambda dice: Case(*vary_masked(dice), dice.pick(1, T())),
        faults=[
            Fault(
                "A tensor as the value gets the gradient of the wrong elements.",
                lambda x, mask, value: isinstance(value, np.ndarray),
                "gradients",
            )
        ],
    ),
    Row(
        "put_along_axis",
        put_along_axis,
        [
            *[
                Case(T("m", 3), index("m", 3, low=-3, size=3), T("m", 3), 1, reduce, include_self)
                for reduce in REDUCTIONS
                for include_self in (True, False)
            ],
            Case(T("n", "m"), index(2, 1, size="n", dtype="int32"), T("m"), 0, "add"),
            Case(T("n", "m"), index(1, 1, size="n"), 7, 0),
            Case(T(3, "n"), index(5, 2, size=3), T(6, 3), 0, "add", broadcast=False),
        ],
        kinds="uif",
        errors=[
            (Case(T(2), always(2, 1), 1, 0), IndexError),
            (Case(T(2), always(0, 1), 1, 1), AssertionError),
            (Case(T(2), always(0, 1, 1), 1, 0), ValueError),
            (Case(T(2), T(1), 1, 0), TypeError),
            (Case(T(2), always(0, 1), always(0, 1), 0), ValueError),
            (Case(T(2, 3), always(0, 1, 2), 1, 0), ValueError),
            (Case(T(2, 3), always(0, 1, 4), 1, 0, broadcast=False), RuntimeError),
            (Case(T(2), always(0, 1), 1, 0, "sum"), ValueError),
        ],
        vary=on_tensor(vary_put_along),
        faults=[
            *element_faults(1),
            Fault(
                "It takes an integer for a tensor of int64, and then refuses that.",
                lambda x, index, values, *_, **__: isinstance(values, int) and x.dtype.kind == "f",
            ),
            Fault(
                "An index longer than the axis is not broadcast, as it is in take_along_axis.",
                is_not_broadcast,
            ),
        ],
    ),
    Row(
        "scatter_add",
        lambda *arguments: scatter_reduce(*arguments, "add"),
        [Case(T("m", 3), 1, index("m", 4, size=3), T("m", 5))],
        kinds="uifc",
        errors=[(Case(T(2), 0, always(0, 2), T(1)), RuntimeError)],
        vary=on_tensor(sources),
        faults=element_faults(2),
    ),
    Row(
        "scatter_reduce",
        scatter_reduce,
        [
            Case(T("m", 3), -1, index("m", 3, size=3), T("m", 3), reduce, include_self=False)
            for reduce in ("sum", "prod", "mean")
        ],
        kinds="uifc",
        errors=[(Case(T(2), 0, always(0, 1), T(1), "median"), ValueError)],
        vary=lambda dice: vary_reduce(
            dice, "sum", "prod", "mean", "amax", "amin", include_self=dice.flag()
        ),
        faults=element_faults(2),
    ),
    Row(
        "index_add",
        index_add,
        [
            Case(T("n", "k"), index("m", low=-4, size="n"), 0, T("m", "k")),
            Case(T("m", 3), index(5, size=3, dtype="int32"), -1, T("m", 5), 2),
        ],
        kinds="uifc",
        errors=[
            (Case(T(2), always(2, 1), 0, T(1)), ValueError),
            (Case(T(2), always(0, 1), 1, T(1)), IndexError),
            (Case(T(2), always(0), 0, T()), ValueError),
            (Case(T(2, 2), always(0, 1), 0, T(1, 1)), ValueError),
        ],
        vary=on_tensor(vary_index_add),
    ),
    Row(
        "index_fill",
        index_fill,
        [
            Case(T("n", "k"), index("m", low=-4, size="n"), 0, 1),
            Case(T("m", 3), index(4, size=3), -1, T()),
        ],
        errors=[
            (Case(T(2), always(2, 1), 0, 1), IndexError),
            (Case(T(2), always(0, 1), 0, T(1)), ValueError),
        ],
        vary=on_tensor(lambda dice, shape: [*vary_slices(dice, shape), dice.real()]),
        faults=[
            Fault(
                OVERWRITTEN,
                lambda x, index, axis, _: repeats(x, *along(x, index, axis)),
                "gradients",
            )
        ],
    ),
    Row(
        "index_put",
        index_put,
        [
            Case(T("n", "k"), [index("m", low=-4, size="n"), index("m", size="k")], T("m")),
            Case(T(3, "m"), [index(5, size=3)], T("m"), True),
            Case(T("m", "n"), [mask("m", "n")], T(), True),
            Case(T("m", 2, 3), [mask("m", 2), index(1, size=3)], T()),
        ],
        errors=[
            (Case(T(2), [always(2, 1)], T()), IndexError),
            (Case(T(2), [always(0, 1)] * 2, T()), IndexError),
            (Case(T(2), [mask(3)], T()), IndexError),
            (Case(T(2), [always(0, 1)], always(0)), ValueError),
            (Case(T(2), [always(0, 1)], T(2)), ValueError),
        ],
        vary=on_tensor(vary_index_put),
        faults=[
            Fault(
                OVERWRITTEN,
                lambda x, indices, _, accumulate=False: not accumulate and repeats(x, *indices),
                "gradients",
            )
        ],
    ),
    Row(
        "masked_scatter",
        masked_scatter,
        [
            Case(T("m", 3), mask("m", 3), T(4, "m")),
            Case(T("m", 2), mask(2), T("m", 2)),
            Case(T(), mask(), T()),
        ],
        errors=[
            (Case(T(2), T(2), T(2)), AssertionError),
            (Case(T(2), mask(2), always(0, 2)), AssertionError),
            (Case(T(2), T(2, dtype="bool", prepare=np.ones_like), T(1)), ValueError),
        ],
        vary=on_tensor(vary_masked_scatter),
    ),
]
