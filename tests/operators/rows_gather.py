import math

import numpy as np

import paddle
from operators.rows_shapes import on_tensor
from operators.table import Case, Fault, Row, T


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
    return np.take_along_axis(
        x if broadcast else x[corner(indices.shape, axis % x.ndim)], indices, axis
    )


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


def take_flat(x, index, mode="raise"):
    return np.take(x, index, mode=mode)


def indices_into(dice, size, *shape):
    return index(*shape, low=-size * dice.flag(), size=size, dtype=dice.pick("int32", "int64"))


def vary_slices(dice, shape):
    axis = dice.axis(len(shape))
    return indices_into(dice, shape[axis], dice.integer(1, 6)), axis


def elements(dice, shape, broadcast):
    """An index along a random axis, which broadcasts or else covers a corner; and that axis."""
    axis = dice.axis(len(shape))
    grid = [dice.pick(1, size) if broadcast else dice.integer(1, size) for size in shape]
    grid[axis] = dice.integer(1, 6)
    return indices_into(dice, shape[axis], *grid), axis


def vary_take_along(dice, shape):
    broadcast = dice.flag()
    return *elements(dice, shape, broadcast), broadcast


def coordinates(dice, shape):
    depth = dice.integer(1, len(shape))
    return indices_into(dice, min(shape[:depth]), *dice.shape(0, 2), depth)


def vary_take(dice, shape):
    mode = dice.pick("raise", "wrap", "clip")
    return indices_into(dice, math.prod(shape) * (1 if mode == "raise" else 3), *dice.shape()), mode


def vary_index_sample(dice):
    rows, columns, count = dice.shape(3, 3)
    return Case(T(rows, columns), index(rows, count, size=columns))


def vary_masked(dice):
    shape = dice.shape()
    return T(*dice.broadcastable(shape)), mask(*dice.broadcastable(shape))


def vary_multiplex(dice):
    shape, count = dice.shape(2), dice.integer(2, 4)
    return Case([T(*shape)] * count, index(shape[0], 1, size=count, dtype="int32"))


def vary_shard_index(dice):
    total, shards = dice.integer(1, 30), dice.integer(1, 4)
    x = T(*dice.shape(1, 2), 1, low=0, high=total)
    return Case(x, total, shards, dice.integer(0, shards - 1), dice.integer(-5, 5))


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
        vary=on_tensor(vary_slices),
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
        vary=on_tensor(lambda dice, shape: elements(dice, shape, False)[::-1]),
    ),
    Row(
        "index_select",
        take,
        [Case(T("n", "k"), index("m", low=-4, size="n")), Case(T("m", "n"), index(5, size="n"), 1)],
        errors=[(Case(T(2), always(2, 1)), IndexError), (Case(T(2), always(0)), ValueError)],
        vary=on_tensor(vary_slices),
        faults=[
            Fault(
                "A negative index sends the gradient out of bounds.",
                lambda x, index, *_: (index < 0).any(),
                "gradients",
            )
        ],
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
        vary=on_tensor(lambda dice, shape: [coordinates(dice, shape)]),
    ),
    Row(
        "index_sample",
        lambda x, index: np.take_along_axis(x, index, 1),
        [Case(T("m", "n"), index("m", 5, size="n"))],
        errors=[
            (Case(T(2, 2), always(-1, 2, 1)), IndexError),
            (Case(T(2, 2), always(0, 1, 1)), ValueError),
        ],
        vary=vary_index_sample,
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
        vary=on_tensor(vary_take_along),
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
        vary=lambda dice: Case(*vary_masked(dice)),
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
        vary=vary_multiplex,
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
        vary=vary_shard_index,
    ),
    Row(
        "take",
        take_flat,
        [
            Case(T("n", "k"), index("m", 3, low=-8, size=8)),
            Case(T("n", "k"), index("m", low=-20, size=20), "wrap"),
            Case(T("n", "k"), index("m", low=-20, size=20, dtype="int32"), "clip"),
            Case(T(), always(0)),
        ],
        errors=[
            (Case(T(2), always(2, 1)), IndexError),
            (Case(T(0), always(2, 1), "wrap"), IndexError),
            (Case(T(2), T(1), "clip"), TypeError),
            (Case(T(2), always(0, 1), "nearest"), ValueError),
        ],
        vary=on_tensor(vary_take, 0),
    ),
    Row(
        "take_along_dim",
        take_along_axis,
        [Case(T("m", "n"), index("m", 5, size="n"), 1)],
        vary=on_tensor(vary_take_along),
    ),
]
