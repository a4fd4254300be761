import numpy as np
from scipy import special

from operators.table import Case, Fault, Row, T

X = T("m", "n")


def unary(name, reference=None, low=-2, high=2, kinds="fc", **more):
    cases = [Case(T("m", "n", low=low, high=high)), Case(T(low=low, high=high))]
    more.setdefault("errors", [(Case(1.5), TypeError)])

    def vary(dice):
        return Case(T(*dice.shape(), low=low, high=high))

    return Row(name, reference or getattr(np, name), cases, kinds, vary=vary, **more)


def same_dtype(function):
    return lambda x, *args: function(x, *args).astype(x.dtype)


def with_holes(x):
    return np.select([x.real > 1.5, x.real < -1.5, abs(x.real) < 0.4], [np.inf, -np.inf, np.nan], x)


ACTS = {"tanh": np.tanh, "sigmoid": special.expit, "silu": lambda x: x * special.expit(x)}


def scale(x, scale=1, bias=0, bias_after_scale=True, act=None):
    result = x * scale + bias if bias_after_scale else (x + bias) * scale
    return ACTS[act](result) if act else result


ROWS = [
    *map(unary, ["exp", "expm1", "sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh"]),
    *(unary(name, low=0.2) for name in ["log", "log2", "log10", "log1p", "sqrt", "reciprocal"]),
    *(unary(name, low=-0.9, high=0.9) for name in ["tan", "asin", "acos", "atanh"]),
    *(
        unary(name, same_dtype(getattr(np, name)), kinds="uif")
        for name in ["floor", "ceil", "trunc"]
    ),
    *(unary(name, kinds="buifc", differentiable=False) for name in ["isnan", "isinf", "isfinite"]),
    *(unary(name, kinds="uifc") for name in ["abs", "square", "conj"]),
    unary(
        "sign",
        kinds="uifc",
        faults=[Fault("It gives 0, though z / |z| turns with z.", np.iscomplexobj, "gradients")],
    ),
    unary("neg", np.negative, kinds="ifc"),
    unary("acosh", low=1.2, high=3),
    unary("rsqrt", lambda x: x**-0.5, low=0.2),
    unary("sigmoid", lambda x: 1 / (1 + np.exp(-x))),
    unary("erf", special.erf, kinds="f"),
    unary("angle"),
    unary("negative", kinds="ifc", errors=[(Case(T(2, dtype="bool")), TypeError)]),
    unary("sgn", np.sign, kinds="uifc"),
    unary("deg2rad", lambda x: x * np.pi / 180, kinds="if"),
    unary("rad2deg", lambda x: x / np.pi * 180, kinds="if"),
    unary("frac", lambda x: np.fmod(x, 1), kinds="uif"),
    *(
        unary(name, kinds="buif", differentiable=False)
        for name in ["signbit", "isposinf", "isneginf"]
    ),
    unary("isreal", kinds="buifc", differentiable=False),
    unary("frexp", lambda x: [part.astype(x.dtype) for part in np.frexp(x)], -9, 9, "f"),
    Row(
        "nan_to_num",
        lambda x, nan=0, posinf=None, neginf=None: np.nan_to_num(x, True, nan, posinf, neginf),
        [Case(T("m", "n", prepare=with_holes), 1, 2, -3), Case(T())],
        "fc",
        errors=[(Case(X, "zero"), TypeError)],
        vary=lambda dice: Case(
            T(*dice.shape(), prepare=with_holes), dice.real(), dice.real(), dice.real()
        ),
        faults=[Fault("It asserts that the dtype is real.", lambda x, *_: np.iscomplexobj(x))],
    ),
    Row(
        "stanh",
        lambda x, a=0.67, b=1.7159: b * np.tanh(a * x),
        [Case(X), Case(T(), 0.5, 2.0)],
        "fc",
        vary=lambda dice: Case(T(*dice.shape()), dice.real(), dice.real()),
    ),
    Row(
        "round",
        np.round,
        [Case(X), Case(T()), Case(X, 1), Case(T("m", high=90), -1)],
        "if",
        vary=lambda dice: Case(T(*dice.shape(), low=-99, high=99), dice.integer(-1, 2)),
        faults=[
            Fault(
                "It leaves 76 as it is when asked for tens.",
                lambda x, decimals=0: x.dtype.kind == "i" and decimals < 0,
            )
        ],
    ),
    Row(
        "scale",
        scale,
        [Case(X, 2, 1), Case(T(), 3, 2, False)],
        "uifc",
        errors=[(Case(X, T(2)), ValueError), (Case(X, act="none"), ValueError)],
        vary=lambda dice: Case(T(*dice.shape()), dice.real(), dice.real(), dice.flag()),
        faults=[
            Fault(
                "For integers it truncates the scale and the bias first.",
                lambda x, scale, bias, *_: x.dtype.kind == "i" and (scale % 1 or bias % 1),
            )
        ],
    ),
    Row(
        "scale",
        scale,
        [Case(X, 0.5, -1.5, act=act) for act in ACTS],
        "f",
        vary=lambda dice: Case(
            T(*dice.shape()), dice.real(), dice.real(), dice.flag(), dice.pick(*ACTS)
        ),
    ),
    Row(
        "clip",
        lambda x, min=None, max=None: np.clip(x, min, max),
        [Case(X, -1, 1), Case(X, max=0), Case(T(), 0), Case(X, T(high=0), T(low=1))],
        "if",
        errors=[(Case(X, 2, 1), ValueError)],
        vary=lambda dice: Case(
            T(*dice.shape()), dice.pick(None, dice.real(-2, 0)), dice.real(0, 2)
        ),
    ),
]
