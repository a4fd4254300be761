import numpy as np

from operators.table import Case, Fault, Row, T


def with_zeros(array):
    """Rows with none, one and several zeros."""
    array[1:2, 1] = 0
    array[2:, ::2] = 0
    return array


def counted(x):
    return "int64" if x.dtype == bool else x.dtype


def cumsum(x, axis=None):
    result = np.cumsum(x, axis if x.ndim else None, x.dtype if x.dtype.kind in "fc" else "int64")
    return result if axis is None else result.reshape(x.shape)


def cumprod(x, dim=None):
    result = np.cumprod(x, dim if x.ndim else None, counted(x))
    return result if dim is None else result.reshape(x.shape)


def prod(x, axis=None, keepdim=False):
    axis = tuple(axis) if isinstance(axis, list) else axis
    return np.prod(x, axis, counted(x), keepdims=keepdim)


def factors(*shape, **options):
    """Numbers whose long products stay within the range of float16."""
    return T(*shape, low=0.1, high=2.1, **options)


def along(function):
    """A reference that flattens without an axis, from one for the last axis of a matrix."""

    def reference(x, axis=None, dtype="int64"):
        flat = axis is None or not x.ndim
        values, *places = function(np.moveaxis(x.ravel() if flat else x, 0 if flat else axis, -1))
        results = [values, *(found.astype(dtype) for found in places)]
        if flat:
            return [result.reshape(-1 if axis is None else ()) for result in results]
        return [np.moveaxis(result, -1, axis) for result in results]

    return reference


def running_extreme(ufunc):
    def scan(x):
        values, places = ufunc.accumulate(x, -1), np.zeros(x.shape, "int64")
        for step in range(1, x.shape[-1]):
            wins = x[..., step] == values[..., step]
            places[..., step] = np.where(wins, step, places[..., step - 1])
        return values, places

    return along(scan)


def any_axis(dice, make=T):
    shape = dice.shape(1)
    return Case(make(*shape), dice.pick(None, dice.axis(len(shape))))


def any_axes(dice):
    shape = dice.shape(1, 3)
    return Case(factors(*shape), dice.pick(None, dice.axes(len(shape))), dice.flag())


SCANS = [Case(T("m", "n")), Case(T("m", "n"), 0), Case(T("k", "m"), -1), Case(T()), Case(T(), 0)]
ROWS = [
    *(
        Row(
            name,
            running_extreme(ufunc),
            [*SCANS, Case(T("k", "m", "n"), 1, "int32")],
            "buif",
            errors=[(Case(T(2), 1), IndexError), (Case(T(2), 0, "float32"), ValueError)],
            vary=any_axis,
            faults=[
                Fault(
                    "raises IndexError for a 0-d tensor with an axis",
                    lambda x, axis=None, *_: x.ndim == 0 and axis is not None,
                    "gradients",
                )
            ],
        )
        for name, ufunc in {"cummax": np.maximum, "cummin": np.minimum}.items()
    ),
    Row(
        "logcumsumexp",
        along(lambda x: [np.log(np.cumsum(np.exp(x.astype("float64")), -1))]),
        SCANS,
        "if",
        errors=[(Case(T(2), 1), IndexError)],
        vary=any_axis,
    ),
    Row(
        "cumsum",
        cumsum,
        SCANS,
        errors=[(Case(T(2), 1), IndexError)],
        vary=any_axis,
    ),
    Row(
        "cumprod",
        cumprod,
        [
            Case(T("k", 2)),
            Case(factors("m", "n"), 0),
            Case(factors("m", "n", prepare=with_zeros), -1),
            Case(T(), 0),
        ],
        errors=[(Case(T(2), 1), ValueError)],
        vary=lambda dice: any_axis(dice, factors),
    ),
    Row(
        "prod",
        prod,
        [
            Case(T("k", 2)),
            Case(factors("m", "n"), 0),
            Case(factors("m", "n", prepare=with_zeros), -1, True),
            Case(factors(2, "m", "k"), [0, 2]),
            Case(T()),
        ],
        errors=[(Case(T(2), 1), ValueError), (Case(T(2), 0, "float64"), TypeError)],
        vary=any_axes,
        faults=[
            Fault(
                "is NaN at a zero, where finite differences give the product of the others",
                lambda x, *_: (x == 0).any(),
                "gradients",
            ),
            Fault(
                "lacks the conjugate, unlike finite differences and PyTorch",
                lambda x, *_: x.dtype.kind == "c",
                "gradients",
            ),
        ],
    ),
]
