"""Views by strides and dtype, boxes, and writes into slices and diagonals."""

import math

import numpy as np

from operators.rows_shapes import on_tensor, regrouped, sliced, slices, two_axes
from operators.table import Case, Fault, Row, T

X = T("m", "n", "k")


def contiguously(name):
    """The method, on a tensor whose memory holds just its elements, in order."""
    return lambda x, *arguments: getattr(x.contiguous(), name)(*arguments)


def as_strided(x, shape, stride):
    return np.lib.stride_tricks.as_strided(x.ravel(), shape, [n * x.itemsize for n in stride])


def unfold(x, axis, size, step):
    windows = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    return sliced(windows, [axis % x.ndim], [None], [None], [step])


def narrow(x, dim, start, length):
    start += x.shape[dim] * (start < 0)
    return sliced(x, [dim], [start], [start + length])


def crop(x, shape=None, offsets=None):
    offsets = offsets or [0] * x.ndim
    ends = [None if n < 0 else start + n for start, n in zip(offsets, shape or x.shape)]
    return sliced(x, range(x.ndim), offsets, ends)


def slice_scatter(x, value, *arguments):
    sliced(x, *arguments)[...] = value
    return x


def select_scatter(x, values, axis, index):
    np.moveaxis(x, axis, 0)[index] = values
    return x


def diagonal_scatter(x, y, *arguments):
    x.flat[np.arange(x.size).reshape(x.shape).diagonal(*arguments)] = y
    return x


def fill_diagonal(x, value, offset=0, wrap=False):
    main = np.zeros(x.shape, bool)
    np.fill_diagonal(main, True, wrap)
    for *lead, column in np.argwhere(main):
        if 0 <= column + offset < x.shape[-1]:
            x[*lead, column + offset] = value
    return x


def vary_as_strided(dice):
    shape = dice.shape(1, 3)
    stride = [dice.integer(0, 4) for _ in shape]
    return Case(T(2, 1 + sum(map(math.prod, zip(shape, stride))) // 2), shape, stride)


def vary_unfold(dice, shape):
    axis = dice.axis(len(shape))
    return axis, dice.integer(1, shape[axis]), dice.integer(1, 3)


def vary_narrow(dice, shape):
    axis = dice.axis(len(shape))
    start = dice.axis(shape[axis])
    return axis, start, dice.integer(0, shape[axis] - start % shape[axis])


def vary_crop(dice, shape):
    offsets = [dice.integer(0, size - 1) for size in shape]
    return [dice.pick(-1, dice.integer(1, n - at)) for n, at in zip(shape, offsets)], offsets


def vary_slice_scatter(dice, shape):
    arguments = slices(dice, shape)
    return T(*dice.broadcastable(sliced(np.empty(shape), *arguments).shape)), *arguments


def vary_select_scatter(dice, shape):
    axis = dice.axis(len(shape))
    return T(*shape[:axis], *shape[axis:][1:]), axis, dice.axis(shape[axis])


def vary_diagonal(dice, shape):
    axes = two_axes(dice, shape)
    arguments = dice.integer(1 - shape[axes[0]], shape[axes[1]] - 1), *axes
    return T(*np.empty(shape).diagonal(*arguments).shape), *arguments


def vary_fill_diagonal(dice):
    shape = dice.pick([dice.integer(1, 9), dice.integer(1, 4)], [dice.integer(1, 4)] * 3)
    return Case(T(*shape), dice.integer(0, 9), dice.integer(-2, 2), dice.flag())


def overlaps(view, x, *arguments):
    places = view(np.arange(x.size).reshape(x.shape), *arguments)
    return len(np.unique(places)) < places.size


ROWS = [
    *[
        Row(
            name,
            lambda x: x[..., 0] + 1j * x[..., 1],
            [Case(T("m", "n", 2)), Case(T(2))],
            kinds="f",
            call=lambda x, name=name: getattr(x.clone().astype("float64"), name)(),
            dtypes=dict.fromkeys(["float16", "bfloat16", "float32"], "complex128"),
            vary=lambda dice: Case(T(*dice.shape(), 2)),
        )
        for name in ("as_complex", "view_as_complex")
    ],
    *[
        Row(
            name,
            lambda x: np.stack([x.real, x.imag], -1),
            [Case(X), Case(T())],
            kinds="c",
            errors=[(Case(X), TypeError)],
            vary=on_tensor(lambda *_: [], 0),
        )
        for name in ("as_real", "view_as_real")
    ],
    Row(
        "view",
        np.reshape,
        [Case(T("m", 6), (2, -1)), Case(T(), (1, 1))],
        call=contiguously("view"),
        aliases=True,
        errors=[(Case(X, (5,)), ValueError), (Case(X, (0, -1)), RuntimeError)],
        vary=on_tensor(lambda dice, shape: [regrouped(dice, shape)]),
        faults=[Fault("It refuses to view a 0-d tensor.", lambda x, shape: x.ndim == 0)],
    ),
    Row(
        "view_as",
        lambda x, other: x.reshape(other.shape),
        [Case(T("m", 6), T(2, "m", 3))],
        call=contiguously("view_as"),
        aliases=True,
        errors=[(Case(T(2), T(3)), ValueError)],
        vary=on_tensor(lambda _, shape: [T(*shape[::-1])]),
    ),
    Row(
        "as_strided",
        as_strided,
        [Case(T("m", 6), (2, 3), (1, 2)), Case(T("m", 6), (3, 2, 3), (1, 0, 1)), Case(T(), (), ())],
        call=contiguously("as_strided"),
        aliases=True,
        empty=False,
        errors=[
            (Case(T(6), *arguments), ValueError)
            for arguments in [([7], [1]), ([2], [-1]), ([2], [1], 20), ([2], [1], 1), ([2], [])]
        ],
        vary=vary_as_strided,
        faults=[
            Fault(
                "Where windows overlap, only the last one's gradient counts.",
                lambda x, *how: overlaps(as_strided, x, *how),
                "gradients",
            )
        ],
    ),
    Row(
        "unfold",
        unfold,
        [Case(X, 1, 3, 1), Case(T(7, "m"), -2, 2, 3)],
        aliases=True,
        errors=[(Case(T(2), 0, 3, 1), ValueError), (Case(T(2), 0, 1, 0), ValueError)],
        vary=on_tensor(vary_unfold),
        faults=[
            Fault(
                "Where windows overlap, only the last one's gradient counts.",
                lambda x, *how: overlaps(unfold, x, *how),
                "gradients",
            )
        ],
    ),
    Row(
        "narrow",
        narrow,
        [Case(X, 1, -3, 2), Case(X, -1, 0, 2)],
        aliases=True,
        errors=[
            (Case(T(5), 0, 4, 2), AssertionError),
            (Case(T(5), 0, 1, -1), AssertionError),
            (Case(T(5), 1, 0, 1), IndexError),
        ],
        vary=on_tensor(vary_narrow),
    ),
    Row(
        "crop",
        crop,
        [Case(X), Case(X, (-1, 2, -1), (0, 1, 1))],
        errors=[
            (Case(T(3), *bad), ValueError) for bad in [([3], [1]), ([-2],), ([1], [-1]), ([],)]
        ],
        vary=on_tensor(vary_crop),
    ),
    Row(
        "slice_scatter",
        slice_scatter,
        [
            Case(X, T("m", 2, 1), [1], [0], [4], [2]),
            Case(X, T(), [0, -1], [-1, 1], [-99, 9], [-2, 1]),
        ],
        errors=[(Case(T(4), T(3), [0], [0], [4], [2]), ValueError)],
        vary=on_tensor(vary_slice_scatter),
        faults=[
            Fault(
                "With a negative axis it writes to other places, or crashes.",
                lambda x, value, axes, *_: min(axes) < 0,
            ),
            Fault(
                "It cannot broadcast a value to an empty slice.",
                lambda x, value, *how: sliced(x, *how).size == 0,
            ),
        ],
    ),
    Row(
        "select_scatter",
        select_scatter,
        [Case(X, T("m", "k"), 1, -1), Case(T(3), T(), 0, 1)],
        errors=[(Case(T(2, 3), T(1), 1, 0), RuntimeError), (Case(T(2), T(), 0, 2), IndexError)],
        vary=on_tensor(vary_select_scatter),
    ),
    *[
        Row(
            name,
            diagonal_scatter,
            [Case(T("m", "m"), T("m")), Case(T(4, "m", 3), T("m", 2), -1, 2, 0)],
            errors=[(Case(T(2, 3), T(3)), AssertionError), (Case(T(2), T(2)), AssertionError)],
            vary=on_tensor(vary_diagonal, 2),
        )
        for name in ("diagonal_scatter", "Tensor.fill_diagonal_tensor")
    ],
    Row(
        "fill_diagonal_",
        fill_diagonal,
        [Case(T("m", "n"), 1), Case(T(9, 3), 1, -1, True), Case(T(3, 3, 3), 0, 1)],
        call=lambda x, *arguments: x.clone().fill_diagonal_(*arguments),
        unknown=False,
        errors=[(Case(T(2), 0), ValueError), (Case(T(2, 2, 3), 0), ValueError)],
        vary=vary_fill_diagonal,
    ),
]
