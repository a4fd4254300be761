import numpy as np
from scipy import special

from operators.table import Case, Row, T

X = T("m", "n")


def unary(name, reference=None, low=-2, high=2, kinds="fc", **more):
    cases = [Case(T("m", "n", low=low, high=high)), Case(T(low=low, high=high))]
    return Row(name, reference or getattr(np, name), cases, kinds, **more)


def same_dtype(function):
    return lambda x, *args: function(x, *args).astype(x.dtype)


def scale(x, scale=1, bias=0, bias_after_scale=True, act=None):
    result = x * scale + bias if bias_after_scale else (x + bias) * scale
    return np.tanh(result) if act else result


ROWS = [
    *map(unary, ["exp", "expm1", "sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh"]),
    *(unary(name, low=0.2) for name in ["log", "log2", "log10", "log1p", "sqrt", "reciprocal"]),
    *(unary(name, low=-0.9, high=0.9) for name in ["tan", "asin", "acos", "atanh"]),
    *(
        unary(name, same_dtype(getattr(np, name)), kinds="uif")
        for name in ["floor", "ceil", "trunc"]
    ),
    *(unary(name, kinds="buifc", differentiable=False) for name in ["isnan", "isinf", "isfinite"]),
    *(unary(name, kinds="uifc") for name in ["abs", "square", "sign", "conj"]),
    unary("neg", np.negative, kinds="ifc"),
    unary("acosh", low=1.2, high=3),
    unary("rsqrt", lambda x: x**-0.5, low=0.2),
    unary("sigmoid", lambda x: 1 / (1 + np.exp(-x))),
    unary("erf", special.erf, kinds="f"),
    unary("angle"),
    unary("stanh", lambda x: 1.7159 * np.tanh(0.67 * x)),
    Row("round", np.round, [Case(X), Case(T()), Case(X, 1), Case(T("m", high=90), -1)], "if"),
    Row(
        "scale",
        scale,
        [Case(X, 2, 1), Case(T(), 3, 2, False)],
        "uifc",
        errors=[(Case(X, T(2)), ValueError)],
    ),
    Row("scale", scale, [Case(X, 0.5, -1.5, act="tanh")], "f"),
    Row(
        "clip",
        lambda x, min=None, max=None: np.clip(x, min, max),
        [Case(X, -1, 1), Case(X, max=0), Case(T(), 0), Case(X, T(high=0), T(low=1))],
        "if",
        errors=[(Case(X, 2, 1), ValueError)],
    ),
]
