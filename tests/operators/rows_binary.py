import numpy as np

from operators.table import Case, Row, T


def binary(name, reference, kinds, low=-2, extra=(), **more):
    """The second operand stays away from zero."""
    shapes = [(("m", "n"), ("m", "n")), (("m", 1), ("k", 1, "n")), ((), ("m",)), ((), ())]
    cases = [Case(T(*a, low=low, high=4), T(*b, low=1, high=4)) for a, b in shapes]
    errors = [(Case(T(2), T(3)), ValueError), (Case(T(2), T(2, dtype="int32")), TypeError)]
    return Row(name, reference, [*cases, *extra], kinds, errors=errors, **more)


def divide(x, y, rounding_mode=None):
    if rounding_mode is None:
        return x / y
    return getattr(np, rounding_mode)(x / y).astype(x.dtype)


X, POSITIVE = T("m", "n", low=-9, high=9), T("n", low=1, high=4)
ROWS = [
    binary("add", lambda x, y, alpha=1: x + alpha * y, "uifc", extra=[Case(X, X, alpha=2)]),
    binary("subtract", lambda x, y, alpha=1: x - alpha * y, "uifc", extra=[Case(X, X, alpha=2)]),
    binary("multiply", np.multiply, "buifc"),
    binary("divide", divide, "uifc"),
    Row(
        "divide",
        divide,
        [Case(X, POSITIVE, rounding_mode=mode) for mode in ("floor", "trunc")],
        "i",
        differentiable=False,
        errors=[(Case(X, X, rounding_mode="up"), ValueError)],
    ),
    binary("floor_divide", np.floor_divide, "uif", differentiable=False, extra=[Case(X, 2)]),
    binary("remainder", np.remainder, "uif", extra=[Case(X, 3)]),
    binary("pow", np.power, "ifc", low=0.5, extra=[Case(X, power) for power in (0, 1, 2, 3, 4)]),
    binary("maximum", np.maximum, "buif"),
    binary("minimum", np.minimum, "buif"),
    binary("atan2", np.arctan2, "f"),
    Row(
        "add_n",
        lambda terms: np.sum(terms, 0, terms[0].dtype),
        [Case([X, X, X]), Case([T()])],
        "ifc",
        errors=[(Case([T(2), T(1)]), ValueError), (Case([]), ValueError)],
    ),
]
