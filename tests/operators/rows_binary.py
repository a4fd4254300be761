import numpy as np

from operators.table import Case, Fault, Row, T


def binary(name, reference, kinds, low=-2, extra=(), choices=(), **more):
    """The second operand stays away from zero."""
    shapes = [(("m", "n"), ("m", "n")), (("m", 1), ("k", 1, "n")), ((), ("m",)), ((), ())]
    cases = [Case(T(*a, low=low, high=4), T(*b, low=1, high=4)) for a, b in shapes]
    errors = [(Case(T(2), T(3)), ValueError), (Case(T(2), T(2, dtype="int32")), TypeError)]
    more.setdefault("errors", errors)

    def vary(dice):
        a, b = shape_pair(dice)
        options = {key: dice.pick(*values) for key, values in choices}
        return Case(T(*a, low=low, high=4), T(*b, low=1, high=4), **options)

    return Row(name, reference, [*cases, *extra], kinds, vary=vary, **more)


def shape_pair(dice):
    shape = dice.shape()
    return [shape, dice.broadcastable(shape)][:: dice.pick(1, -1)]


def right_shift(x, y, is_arithmetic=True):
    if is_arithmetic:
        return x >> y
    return (x.astype(f"u{x.itemsize}") >> y.astype(f"u{x.itemsize}")).astype(x.dtype)


def copysign(x, y):
    return np.copysign(x, y).astype(x.dtype)


def divide(x, y, rounding_mode=None):
    if rounding_mode is None:
        return x / y
    return getattr(np, rounding_mode)(x / y).astype(x.dtype)


def vary_rounded(dice):
    (a, b), (low, high) = shape_pair(dice), dice.pick((1, 6), (-5, 0))
    x, y = T(*a, low=-30, high=30), T(*b, low=low, high=high)
    return Case(x, y, rounding_mode=dice.pick("floor", "trunc"))


def vary_steps(dice):
    a, b = shape_pair(dice)
    return Case(T(*a, prepare=STEPS.prepare), T(*b))


X, POSITIVE = T("m", "n", low=-9, high=9), T("n", low=1, high=4)
ALPHAS, SHIFTS = [("alpha", (1, -2, 0.5))], [("is_arithmetic", (True, False))]
STEPS = T("m", "n", prepare=lambda x: x * (abs(x) > 1))
MISFIT = [(Case(T(2, dtype="int32"), T(3, dtype="int32")), ValueError)]
ON_INTEGERS = {"differentiable": False, "errors": [*MISFIT, (Case(T(2), T(2)), TypeError)]}
ROWS = [
    binary(
        "add",
        lambda x, y, alpha=1: x + alpha * y,
        "uifc",
        extra=[Case(X, X, alpha=2)],
        choices=ALPHAS,
    ),
    binary(
        "subtract",
        lambda x, y, alpha=1: x - alpha * y,
        "uifc",
        extra=[Case(X, X, alpha=2)],
        choices=ALPHAS,
    ),
    binary("multiply", np.multiply, "buifc"),
    binary("divide", divide, "uifc"),
    binary("true_divide", divide, "uifc"),
    Row(
        "divide",
        divide,
        [Case(X, POSITIVE, rounding_mode=mode) for mode in ("floor", "trunc")],
        "i",
        differentiable=False,
        errors=[(Case(X, X, rounding_mode="up"), ValueError)],
        vary=vary_rounded,
    ),
    binary("floor_divide", np.floor_divide, "uif", differentiable=False, extra=[Case(X, 2)]),
    binary("remainder", np.remainder, "uif", extra=[Case(X, 3)]),
    binary(
        "pow",
        np.power,
        "ifc",
        low=0.5,
        extra=[Case(X, power) for power in (0, 1, 2, 3, 4)],
        faults=[
            Fault(
                "Its gradients for two complex tensors disagree with finite differences.",
                lambda x, y: np.iscomplexobj(y),
                "gradients",
            )
        ],
    ),
    binary("maximum", np.maximum, "buif"),
    binary("minimum", np.minimum, "buif"),
    Row(
        "pow[constant]",
        np.power,
        [Case(T("m", "n", low=0.5), power) for power in (0.5, -0.5, 1.5, -1.5, -1, -2, -3, 2.7)],
        "fc",
        call=lambda x, y: x.pow(y),
        vary=lambda dice: Case(T(*dice.shape(), low=0.5), dice.real(-4, 4)),
    ),
    *(binary(name, getattr(np, name), "buif") for name in ["fmax", "fmin"]),
    *(binary(name, getattr(np, name), "f") for name in ["hypot", "logaddexp"]),
    binary("atan2", np.arctan2, "f", extra=[Case(X, X)]),
    binary("copysign", copysign, "if", extra=[Case(X, X), Case(X, -1.5)]),
    binary("nextafter", np.nextafter, "f", tolerance=4),
    binary("heaviside", lambda x, y: np.heaviside(x, y).astype(x.dtype), "uif"),
    Row("heaviside", np.heaviside, [Case(STEPS, X)], "f", differentiable=False, vary=vary_steps),
    binary(
        "ldexp",
        lambda x, y: x * 2.0**y,
        "if",
        extra=[Case(X, T("n", low=-5, high=5, dtype="int32"))],
        dtypes={"float16": "float32", "bfloat16": "float32"},
        errors=MISFIT,
    ),
    *(
        binary(name, getattr(np, name), "ui", -9, [Case(X, X)], **ON_INTEGERS)
        for name in ["gcd", "lcm"]
    ),
    binary(
        "bitwise_left_shift",
        lambda x, y, is_arithmetic=True: x << y,
        "ui",
        extra=[Case(X, X)],
        choices=SHIFTS,
        **ON_INTEGERS,
    ),
    binary(
        "bitwise_right_shift",
        right_shift,
        "ui",
        extra=[Case(X, X), Case(X, X, False)],
        choices=SHIFTS,
        **ON_INTEGERS,
    ),
    Row(
        "lerp",
        lambda x, y, weight: x + weight * (y - x),
        [Case(X, T("n"), 0.25), Case(T(), T(), 0.75), Case(X, T("m", 1), T("k", 1, "n"))],
        "fc",
        errors=[(Case(T(2), T(3), 0.5), ValueError), (Case(X, X, "half"), TypeError)],
        vary=lambda dice: Case(*(T(*s) for s in shape_pair(dice)), dice.pick(dice.real(), T())),
    ),
    Row(
        "add_n",
        lambda terms: np.sum(terms, 0, terms[0].dtype),
        [Case([X, X, X]), Case([T()])],
        "ifc",
        errors=[(Case([T(2), T(1)]), ValueError), (Case([]), ValueError)],
        vary=lambda dice: Case([T(*dice.shape())] * dice.integer(1, 5)),
    ),
]
