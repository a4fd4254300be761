import itertools

import numpy as np
import scipy.linalg

import paddle
from operators.rows_shapes import on_tensor
from operators.table import Case, Fault, Row, T

X, SIX = T("m", "n"), T("m", 6)


def row(name, reference, cases, *bad, **more):
    return Row(name, reference, cases, errors=[(case, ValueError) for case in bad], **more)


def split(x, parts, axis):
    if not isinstance(parts, int):
        parts = np.cumsum([x.shape[axis] - sum(parts) - 1 if n < 0 else n for n in parts])[:-1]
    return np.split(x, parts, axis)


def unstack(x, axis):
    return np.unstack(x, axis=axis)


def block_diag(blocks):
    return scipy.linalg.block_diag(*blocks).astype(blocks[0].dtype)


def cartesian_prod(vectors):
    return np.stack(np.meshgrid(*vectors, indexing="ij"), -1).reshape(-1, len(vectors))


def combinations(x, r=2, with_replacement=False):
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return np.array(list(choose(x, r)), x.dtype).reshape((-1, r) if r else 0)


def joinable(dice, shape, axis):
    """Tensors whose shapes differ along `axis` only."""
    before, after = shape[:axis], shape[axis:][1:]
    return [T(*before, dice.integer(1, 4), *after) for _ in range(dice.integer(1, 4))]


def vary_concat(dice):
    shape = dice.shape(1)
    axis = dice.axis(len(shape))
    return Case(joinable(dice, shape, axis), axis)


def vary_stack(dice):
    shape = dice.shape(0, 3)
    return Case([T(*shape)] * dice.integer(1, 3), dice.axis(len(shape) + 1))


def stacking(name, reference, axis):
    def vary(dice):
        shape = dice.shape()
        return Case(joinable(dice, shape, axis) if len(shape) > max(axis, 1) else [T(*shape)] * 3)

    cases = [Case([X, X]), Case([T("m")] * 3), Case([T(), T(1)]), Case([T("m", 1, 2)] * 2)]
    return row(name, reference, cases, Case([T(2, 3), T(3, 2)]), Case([]), vary=vary)


def vary_sections(dice, free=True):
    shape = dice.shape(1)
    axis, sections = dice.axis(len(shape)), dice.shape(1)
    shape[axis] = sum(sections)
    if free and dice.flag():
        sections[dice.axis(len(sections))] = -1
    return Case(T(*shape), sections, axis)


def vary_chunk(dice):
    shape = dice.shape(1)
    axis, count = dice.axis(len(shape)), dice.integer(1, 3)
    shape[axis] *= count
    return Case(T(*shape), count, axis)


def one_axis(dice, shape):
    return [dice.axis(len(shape))]


def cuts(dice, shape):
    return [dice.pick(dice.integer(1, 4), [dice.integer(-min(shape), 6) for _ in range(2)])]


def splitting(name, axis, least):
    def reference(x, parts):
        return np.array_split(x, parts, min(axis, x.ndim - 1))

    bad = Case(T(*[2] * (least - 1)), 2)
    return row(name, reference, [Case(T("m", 3, 5), 2)], bad, vary=on_tensor(cuts, least))


def vary_repeats(dice, shape):
    axis = dice.axis(len(shape))
    counts = T(shape[axis], low=0, high=4, dtype=dice.pick("int32", "int64"))
    return dice.pick([dice.integer(1, 3)], [dice.integer(1, 3), axis], [counts, axis])


def vary_roll(dice, shape):
    axes = dice.axes(len(shape))
    return dice.pick([dice.integer(-9, 9)], [[dice.integer(-9, 9) for _ in axes], axes])


def vary_broadcast_tensors(dice):
    shape = dice.shape()
    return Case([T(*dice.broadcastable(shape)) for _ in range(dice.integer(1, 3))])


ROWS = [
    row(
        "concat",
        np.concatenate,
        [Case([X, T("k", "n"), X]), Case([X, T("m", 1)], -1), Case([X])],
        Case([T(2, 3), T(2, 2)]),
        Case([T(), T()]),
        Case([T(2), T(0, dtype="int32")]),
        vary=vary_concat,
    ),
    *[row(n, np.concatenate, [Case([X, X], 1)], vary=vary_concat) for n in ("cat", "concatenate")],
    row(
        "stack",
        np.stack,
        [Case([X, X], 1), Case([T(), T()])],
        Case([T(2), T(3)]),
        Case([]),
        vary=vary_stack,
    ),
    stacking("hstack", np.hstack, 1),
    stacking("vstack", np.vstack, 0),
    stacking("row_stack", np.vstack, 0),
    stacking("dstack", np.dstack, 2),
    stacking("column_stack", np.column_stack, 1),
    *[
        row(
            name,
            getattr(np, name),
            [Case(T()), Case(T("m")), Case(X, T(), T(1, 2, 3))],
            aliases=True,
            vary=lambda dice: Case(T(*dice.shape()), T(*dice.shape())),
        )
        for name in ("atleast_1d", "atleast_2d", "atleast_3d")
    ],
    row(
        "block_diag",
        block_diag,
        [Case([X, T(), T("k"), T("k", "m")]), Case([X])],
        Case([T(1, 1, 1)]),
        Case([X, T(dtype="int32")]),
        vary=lambda dice: Case([T(*dice.shape(0, 2)) for _ in range(dice.integer(1, 4))]),
    ),
    row(
        "broadcast_tensors",
        lambda parts: np.broadcast_arrays(*parts),
        [Case([T("m", 1), T("n"), T()])],
        Case([T(2), T(3)]),
        Case([X, T(dtype="int32")]),
        vary=vary_broadcast_tensors,
        faults=[
            Fault("It raises for a single tensor.", lambda parts: len(parts) == 1, "gradients")
        ],
    ),
    row(
        "cartesian_prod",
        cartesian_prod,
        [Case([T("m"), T("n")]), Case([T(2), T("m"), T(1)])],
        Case([X, X]),
        vary=lambda dice: Case([T(size) for size in dice.shape(2)]),
    ),
    row(
        "combinations",
        combinations,
        [Case(T("m")), Case(T("m"), 3, True), Case(T("k"), 1), Case(T(2), 3)],
        Case(X),
        Case(T(2), -1),
        vary=lambda dice: Case(T(dice.integer(1, 6)), dice.integer(0, 4), dice.flag()),
    ),
    row(
        "split",
        split,
        [Case(SIX, 3, 1), Case(SIX, (1, -1, 2), -1), Case(X, (0, -1), 0)],
        Case(SIX, 4, 1),
        Case(SIX, (1, 2), 1),
        Case(SIX, (), 1),
        vary=lambda dice: dice.pick(vary_sections, vary_chunk)(dice),
    ),
    row("chunk", split, [Case(SIX, 2, 1)], Case(SIX, 0, 1), vary=vary_chunk),
    row(
        "Tensor.split_with_sizes",
        split,
        [Case(SIX, (1, 3, 2), -1)],
        Case(SIX, (1, -1), 1),
        Case(SIX, (1, 2), 1),
        aliases=True,
        vary=lambda dice: vary_sections(dice, free=False),
    ),
    row(
        "tensor_split",
        np.array_split,
        [Case(X, 2), Case(SIX, 4, -1), Case(T(2), 3)],
        Case(X, 0),
        Case(X, 2.0),
        Case(T(), 1),
        vary=on_tensor(lambda dice, shape: [*cuts(dice, shape), *one_axis(dice, shape)]),
    ),
    row(
        "tensor_split[indices]",
        np.array_split,
        [Case(X, (1, -1)), Case(SIX, (2, 5), 1)],
        call=paddle.tensor_split,
        aliases=True,
        vary=on_tensor(lambda dice, shape: [dice.shape(), *one_axis(dice, shape)]),
    ),
    splitting("hsplit", 1, 1),
    splitting("vsplit", 0, 2),
    splitting("dsplit", 2, 3),
    row("unbind", unstack, [Case(SIX, 1)], Case(T()), aliases=True, vary=on_tensor(one_axis)),
    row("unstack", unstack, [Case(SIX, -1)], Case(SIX, 1, 5), vary=on_tensor(one_axis)),
    *[
        row(
            name,
            np.tile,
            [Case(X, (2,)), Case(X, (2, 1, 3)), Case(T(), (2,))],
            Case(X, (-1,)),
            vary=on_tensor(lambda dice, _: [dice.shape(1, sizes=(1, 3))], 0),
        )
        for name in ("tile", "Tensor.repeat")
    ],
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
        vary=on_tensor(vary_repeats),
        faults=[
            Fault(
                "It refuses a 0-d tensor as the count.",
                lambda x, count, *_: isinstance(count, np.ndarray) and count.ndim == 0,
            )
        ],
    ),
    row(
        "roll",
        np.roll,
        [Case(X, 5), Case(X, (1, -6), (0, 1)), Case(T(), 1)],
        Case(X, 1, 2),
        vary=on_tensor(vary_roll),
    ),
]
