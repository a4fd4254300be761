import numpy as np

from operators.rows_shapes import on_tensor
from operators.table import Case, Fault, Row, T

X, S = T("m", "n", "k"), np.s_
ROWS_OF, COLUMNS = T("m", low=-3, high=3, dtype="int64"), T("m", low=0, high="k", dtype="int32")
MASK = T("m", "n", dtype="bool")


def get(x, *key):
    return x[key]


def put(x, value, *key):
    result = x.clone() if hasattr(x, "clone") else np.array(x)
    result[key] = value
    return result


def random_slice(dice, size):
    start, stop = (dice.pick(None, dice.integer(-size - 1, size + 1)) for _ in range(2))
    return slice(start, stop, dice.pick(None, 1, 2, -1, -2))


def basic_key(dice, shape):
    key = [dice.pick(dice.axis(size), random_slice(dice, size)) for size in shape]
    start = dice.integer(0, len(key))
    key[start : dice.integer(start, len(key))] = [...]
    if dice.flag():
        key.insert(dice.integer(0, len(key)), None)
    return key


def array_key(dice, shape):
    """Index tensors for some axes, and whole slices for the others."""
    picked, axes = dice.shape(1, 2), [axis % len(shape) for axis in dice.axes(len(shape))]
    return [
        T(*picked, low=-size, high=size, dtype="int64") if axis in axes else S[:]
        for axis, size in enumerate(shape)
    ]


def vary_setitem(dice, shape):
    if dice.flag():
        return T(), *array_key(dice, shape)
    key = basic_key(dice, shape)
    return T(*dice.broadcastable(np.empty(shape)[*key].shape)), *key


ROWS = [
    Row(
        "getitem",
        get,
        [Case(X, S[::-2], -1), Case(X, ..., None, S[1:]), Case(X, S[:], 1, 0), Case(T(), None)],
        call=get,
        aliases=True,
        errors=[
            (Case(X, 3), IndexError),
            (Case(T(2), 0, 0), IndexError),
            (Case(X, 1.0), ValueError),
        ],
        vary=on_tensor(basic_key),
    ),
    Row(
        "getitem[arrays]",
        get,
        [
            Case(X, S[:], ROWS_OF),
            Case(X, S[:], ROWS_OF, COLUMNS),
            Case(T("n", "m", "k"), ROWS_OF, S[:], COLUMNS),
            Case(X, ..., [1, 1, 0]),
            Case(X, MASK),
            Case(T(), True),
        ],
        call=get,
        errors=[(Case(X, [3]), IndexError), (Case(X, T(2, dtype="bool")), IndexError)],
        vary=on_tensor(array_key),
    ),
    Row(
        "setitem",
        put,
        [
            Case(X, T("k"), S[:], S[1::2]),
            Case(X, 1, ..., -1),
            Case(X, T("m", 2, 1), S[:], [3, 0]),
            Case(X, T(), S[:], ROWS_OF, COLUMNS),
            Case(X, T(), MASK),
            Case(X, T("k"), MASK),
            Case(T(), T(), ...),
        ],
        "uifc",
        call=put,
        errors=[(Case(X, T(3), 0), ValueError), (Case(X, 0, [7]), IndexError)],
        vary=on_tensor(vary_setitem),
        faults=[
            Fault("It cannot assign a tensor to a 0-d tensor.", lambda x, *_: x.ndim == 0),
            Fault(
                "With index arrays, a broadcast value gets a gradient from uninitialised memory.",
                lambda x, value, *key: (
                    any(np.ndim(entry) for entry in key) and np.shape(value) != x[key].shape
                ),
                "gradients",
            ),
        ],
    ),
]
