import numpy as np

import paddle
from operators.table import Case, Row, T


def index(*shape, size, low=0, dtype="int64"):
    return T(*shape, low=low, high=size, dtype=dtype)


def always(value, *shape):
    return index(*shape, low=value, size=value + 1)


def mask(*shape):
    return T(*shape, dtype="bool")


def take(x, index, axis=0):
    return np.take(x, index.ravel() if index.ndim else index, axis)


def corner(shape, axis=None):
    return tuple(slice(None if at == axis else size) for at, size in enumerate(shape))


def take_along_axis(x, indices, axis, broadcast=True):
    return np.take_along_axis(x if broadcast else x[corner(indices.shape, axis)], indices, axis)


def gather_nd(x, index):
    batch = index.shape[:-1]
    picked = [x[tuple(index[at])] for at in np.ndindex(batch)]
    return np.array(picked, x.dtype).reshape(batch + x.shape[index.shape[-1] :])


def masked_select(x, mask):
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


def shard_index(x, index_num, nshards, shard_id, ignore_value=-1):
    shard, offset = np.divmod(x, int(np.ceil(index_num / nshards)))
    return np.where(shard == shard_id, offset, ignore_value)


def scatter(x, index, updates, overwrite=True):
    if index.ndim == 0:
        updates = [updates]
    x[index.ravel()] = 0
    for row, update in zip(index.ravel(), updates):
        x[row] = update if overwrite else x[row] + update
    return x


def scatter_elements(x, dim, index, src, reduce=None):
    arrivals = {}
    for at in np.ndindex(index.shape):
        place = (*at[:dim], index[at], *at[dim + 1 :])
        arrivals.setdefault(place, [x[place]]).append(src[at] if np.ndim(src) else src)
    folds = {"add": np.sum, "multiply": np.prod, "amax": np.max, "amin": np.min, "mean": np.mean}
    for place, found in arrivals.items():
        value = folds[reduce](found) if reduce else found[-1]
        x[place] = np.asarray(value if x.dtype.kind in "fc" else np.floor(value)).astype(x.dtype)
    return x


def scatter_nd_add(x, index, updates):
    for at in np.ndindex(index.shape[:-1]):
        x[(*index[at], ...)] += updates[at]
    return x


ROWS = [
    Row(
        "gather",
        take,
        [
            Case(T("n", "k"), index("m", low=-4, size="n")),
            Case(T("m", "n"), index(5, 1, size="n", dtype="int32"), -1),
            Case(T("m", "n"), index(size="n"), 1),
        ],
        errors=[
            (Case(T(2), always(2, 1)), IndexError),
            (Case(T(2), always(-3, 1)), IndexError),
            (Case(T(2), always(0, 2, 2)), ValueError),
            (Case(T(2), T(1)), ValueError),
            (Case(T(), always(0)), ValueError),
        ],
    ),
    Row(
        "gather[dim]",
        lambda x, dim, index: take_along_axis(x, index, dim, False),
        [
            Case(T("m", "n"), 1, index("m", 5, size="n")),
            Case(T("n", "n"), dim=0, index=index("m", "k", size="n")),
        ],
        call=paddle.gather,
        errors=[(Case(T(2, 2), 1, always(2, 2, 2)), IndexError)],
    ),
    Row(
        "index_select",
        take,
        [Case(T("n", "k"), index("m", low=-4, size="n")), Case(T("m", "n"), index(5, size="n"), 1)],
        errors=[(Case(T(2), always(2, 1)), IndexError), (Case(T(2), always(0)), ValueError)],
    ),
    Row(
        "gather_nd",
        gather_nd,
        [
            Case(T("n", "n", "k"), index("m", 2, low=-4, size="n")),
            Case(T("n", "m"), index(2, 3, 1, size="n")),
            Case(T("n", "n"), index(2, size="n")),
            Case(T("m", "k"), index(2, 0, size=1)),
        ],
        errors=[
            (Case(T(4, 2), always(2, 1, 2)), IndexError),
            (Case(T(2), always(0, 1, 2)), ValueError),
        ],
    ),
    Row(
        "index_sample",
        lambda x, index: np.take_along_axis(x, index, 1),
        [Case(T("m", "n"), index("m", 5, size="n"))],
        errors=[
            (Case(T(2, 2), always(-1, 2, 1)), IndexError),
            (Case(T(2, 2), always(0, 1, 1)), ValueError),
        ],
    ),
    Row(
        "take_along_axis",
        take_along_axis,
        [
            Case(T("m", "n"), index("m", 5, low=-4, size="n"), -1),
            Case(T("k", "n", "m"), index(1, 3, 1, size="n"), 1),
            Case(T(1, "n"), index("m", 2, size="n"), 1),
            Case(T("n", "n"), index("m", "k", size="n"), 0, False),
        ],
        errors=[
            (Case(T(2, 3), always(3, 1, 1), 1), IndexError),
            (Case(T(2, 3), always(0, 1, 2), 0), ValueError),
            (Case(T(2, 3), always(0, 1, 4), 0, False), RuntimeError),
            (Case(T(2, 3), always(0, 2), 0), ValueError),
        ],
    ),
    Row(
        "masked_select",
        masked_select,
        [
            Case(T("m", "n"), mask("m", "n")),
            Case(T("n"), mask("m", 1)),
            Case(T("m", "n"), mask("n")),
            Case(T(), mask()),
        ],
        errors=[(Case(T(2), T(2)), ValueError), (Case(T(2), mask(3)), ValueError)],
    ),
    Row(
        "multiplex",
        lambda inputs, index: np.stack(inputs)[index[:, 0], np.arange(len(index))],
        [Case([T("m", "n"), T("m", "n"), T("m", "n")], index("m", 1, size=3, dtype="int32"))],
        errors=[
            (Case([T(2, 2), T(2, 2)], always(2, 2, 1)), IndexError),
            (Case([T(2, 2), T(2, 2)], always(0, 3, 1)), ValueError),
            (Case([T(2, 2), T(3, 2)], always(0, 2, 1)), ValueError),
        ],
    ),
    Row(
        "shard_index",
        shard_index,
        [Case(T("m", "n", 1, low=0, high=20), 20, 3, 1), Case(T(9, 1, low=0, high=5), 5, 2, 0, -7)],
        kinds="i",
        differentiable=False,
        errors=[
            (Case(always(20, 1, 1), 20, 2, 0), IndexError),
            (Case(always(0, 1, 1), 20, 2, 2), ValueError),
            (Case(always(0, 1, 2), 20, 2, 0), ValueError),
        ],
    ),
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
    ),
    Row(
        "scatter[dim]",
        scatter_elements,
        [
            *[
                Case(T("m", 3), 1, index("m", 4, size=3), T("m", 5), reduce=reduce)
                for reduce in (None, "add", "multiply", "mean", "amax", "amin")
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
    ),
    Row(
        "scatter_nd",
        lambda index, updates, shape: scatter_nd_add(
            np.zeros(shape, updates.dtype), index, updates
        ),
        [Case(index("m", 2, size=2), T("m", 3), [2, 2, 3])],
        errors=[(Case(always(2, 1, 1), T(1), [2]), IndexError)],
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
    ),
]
