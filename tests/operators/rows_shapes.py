import math

import numpy as np

from operators.table import DTYPES, Case, Fault, Row, T

X, ONES = T("m", "n", "k"), T("n", 1, "k", 1)


def view(name, reference, cases, bad, **more):
    return Row(name, reference, cases, aliases=True, errors=[(bad, ValueError)], **more)


def copy(name, reference, cases, bad, **more):
    return Row(name, reference, cases, errors=[(bad, ValueError)], **more)


def reshape(x, shape):
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def flatten(x, start=0, stop=-1):
    rest = x.shape[stop:][1:]
    return x.reshape(
        *x.shape[:start], np.prod(x.shape[start : x.ndim - len(rest)], dtype=int), *rest
    )


def sliced(x, axes, starts, ends, strides=(1,) * 4):
    key = dict(zip(np.mod(axes, x.ndim), map(slice, starts, ends, strides)))
    return x[tuple(key.get(axis, slice(None)) for axis in range(x.ndim))]


def broadcast(x, shape):
    return np.broadcast_to(
        x, [x.shape[i - len(shape)] if n < 0 else n for i, n in enumerate(shape)]
    )


def unflatten(x, axis, shape):
    axis %= x.ndim
    sizes = [x.shape[axis] // -math.prod(shape) if size < 0 else size for size in shape]
    return x.reshape(*x.shape[:axis], *sizes, *x.shape[axis + 1 :])


def unsqueeze(x, axes):
    for axis in np.atleast_1d(axes):
        x = np.expand_dims(x, axis)
    return x


def squeeze(x, axes=None):
    if axes is None:
        return x.squeeze()
    return x.squeeze(tuple(axis for axis in np.atleast_1d(axes) if x.shape[axis] == 1))


def regrouped(dice, shape):
    """Another shape of as many elements, perhaps with a -1."""
    new = [1] * dice.integer(1, 4)
    for size in shape:
        new[dice.axis(len(new))] *= size
    if dice.flag():
        new[dice.axis(len(new))] = -1
    return new


def on_tensor(arguments, least=1, sizes=(1, 5)):
    """A `vary` for a tensor of a random shape, and `arguments(dice, shape)`."""

    def vary(dice):
        shape = dice.shape(least, sizes=sizes)
        return Case(T(*shape), *arguments(dice, shape))

    return vary


def some_axes(dice, shape):
    return [dice.axes(len(shape))]


def permutation(dice, shape):
    return [dice.axes(len(shape), len(shape))]


def two_axes(dice, shape):
    return dice.axes(len(shape), 2)


def slices(dice, shape, steps=(1, 2, 3, -1, -2)):
    """Axes, starts, ends and strides."""
    axes = dice.axes(len(shape))
    bounds = [[dice.integer(-shape[axis], shape[axis] + 1) for axis in axes] for _ in range(2)]
    return axes, *bounds, [dice.pick(*steps) for _ in axes]


def vary_flatten(dice, shape):
    first = dice.integer(0, len(shape) - 1)
    return first, dice.integer(first, len(shape) - 1) - len(shape) * dice.flag()


def vary_unflatten(dice, shape):
    axis = dice.axis(len(shape))
    return axis, regrouped(dice, [shape[axis]])


def vary_moveaxis(dice, shape):
    sources = dice.axes(len(shape))
    return sources, dice.axes(len(shape), len(sources))


def vary_broadcast(dice, target=list):
    shape = dice.shape()
    return Case(T(*dice.broadcastable(shape)), target(shape))


SPREAD = [Case(T("m", 1), (2, -1, 3)), Case(T(), (2, 3)), Case(T(), ())]
ROWS = [
    view(
        "reshape",
        reshape,
        [Case(X, (-1,)), Case(X, (0, -1, 1)), Case(T(), (1, 1))],
        Case(X, (-2, 2)),
        empty=False,
        vary=on_tensor(lambda dice, shape: [regrouped(dice, shape)], 0),
    ),
    Row("ravel", np.ravel, [Case(X), Case(T())], aliases=True, vary=on_tensor(lambda *_: [], 0)),
    view(
        "flatten",
        flatten,
        [Case(X), Case(X, 1), Case(X, 0, 1), Case(T())],
        Case(X, 2, 1),
        vary=on_tensor(vary_flatten),
    ),
    view(
        "unflatten",
        unflatten,
        [Case(T("m", 6), -1, (2, -1)), Case(X, 0, (1, -1))],
        Case(X, 1, (3, 2)),
        vary=on_tensor(vary_unflatten),
    ),
    view(
        "squeeze",
        squeeze,
        [Case(ONES), Case(T("m", 1), 1), Case(T())],
        Case(X, 3),
        vary=on_tensor(some_axes, sizes=(1, 2)),
    ),
    view(
        "unsqueeze",
        unsqueeze,
        [Case(X, -1), Case(X, (0, 2)), Case(T(), 0)],
        Case(X, 4),
        vary=on_tensor(lambda dice, shape: [[dice.axis(len(shape) + n) for n in (1, 2)]], 0),
    ),
    *[
        view(
            name,
            np.transpose,
            [Case(X, (2, 0, 1)), Case(T(), ())],
            Case(X, (0, 0, 1)),
            vary=on_tensor(permutation),
        )
        for name in ("transpose", "permute")
    ],
    *[
        Row(name, np.swapaxes, [Case(X, 0, -1)], aliases=True, vary=on_tensor(two_axes, 2))
        for name in ("swapaxes", "swapdims")
    ],
    view(
        "t",
        np.transpose,
        [Case(T("m", "n")), Case(T("m")), Case(T())],
        Case(X),
        vary=lambda dice: Case(T(*dice.shape(0, 2))),
    ),
    view(
        "moveaxis",
        np.moveaxis,
        [Case(X, 0, -1), Case(X, (0, 1), (2, 0))],
        Case(X, 0, 3),
        vary=on_tensor(vary_moveaxis),
    ),
    view(
        "diagonal",
        np.diagonal,
        [Case(X), Case(X, 1, 2, 1), Case(X, -1, 0, 2)],
        Case(T(3)),
        vary=on_tensor(lambda dice, shape: [dice.integer(-3, 3), *two_axes(dice, shape)], 2),
    ),
    view(
        "slice",
        sliced,
        [Case(X, (0, 1), (1, -3), (99, -1))],
        Case(X, (0,), (0, 1), (1,)),
        vary=on_tensor(lambda dice, shape: slices(dice, shape)[:3]),
    ),
    view(
        "strided_slice",
        sliced,
        [Case(X, (0, 1), (-1, 0), (-99, 4), (-2, 3))],
        Case(X, (0,), (0,), (2,), (0,)),
        vary=on_tensor(slices),
        faults=[
            Fault(
                "It refuses the negative axes that `slice` takes.",
                lambda x, axes, *_: min(axes) < 0,
            )
        ],
    ),
    copy("broadcast_to", broadcast, SPREAD, Case(T(4, 5), (1, 5)), vary=vary_broadcast),
    copy("expand", broadcast, SPREAD, Case(T(2), (-1, 2)), vary=vary_broadcast),
    copy(
        "expand_as",
        lambda x, y: np.broadcast_to(x, y.shape),
        [Case(T("n"), T("m", "n")), Case(T(), T("m"))],
        Case(T(2), T(3)),
        vary=lambda dice: vary_broadcast(dice, lambda shape: T(*shape)),
    ),
    copy(
        "flip",
        np.flip,
        [Case(X, 0), Case(X, (0, -1)), Case(T(), ())],
        Case(X, 3),
        vary=on_tensor(some_axes),
    ),
    Row("reverse", np.flip, [Case(X, (0, -1))], vary=on_tensor(some_axes)),
    Row(
        "rot90",
        np.rot90,
        [Case(X), Case(X, 2, (2, 0)), Case(X, -1, (-1, 1))],
        errors=[(Case(X, 1, axes), ValueError) for axes in [(0,), (0, -3), (0, 3)]],
        vary=on_tensor(lambda dice, shape: [dice.integer(-5, 5), two_axes(dice, shape)], 2),
    ),
    Row(
        "cast",
        lambda x, dtype: x.astype(dtype),
        [Case(X, "complex128"), Case(T(), "complex128")],
        dtypes={dtype: "complex128" for group in DTYPES.values() for dtype in group},
        vary=on_tensor(lambda *_: ["complex128"], 0),
    ),
]
