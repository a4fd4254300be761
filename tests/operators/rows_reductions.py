import numpy as np
from scipy import special

from operators.table import Case, Row, T

X = T("m", "n", "k")
CASES = [Case(X), Case(X, 1), Case(X, [0, -1], keepdim=True), Case(X, -3), Case(T())]
ERRORS = [(Case(X, 3), ValueError), (Case(X, [0, 0]), ValueError)]


def reduction(name, function, kinds, cases=CASES, **more):
    def reference(x, axis=None, keepdim=False, **options):
        axis = tuple(axis) if isinstance(axis, list) else axis
        return function(x, axis=axis, keepdims=keepdim, **options)

    return Row(name, reference, cases, kinds, errors=ERRORS, **more)


def total(x, **options):
    return x.sum(dtype="int64" if x.dtype in (bool, "int32") else x.dtype, **options)


def variance(x, unbiased=True, correction=1, **options):
    return x.var(ddof=correction * unbiased, **options)


SPREADS = [*CASES[:4], Case(X, 1, unbiased=False), Case(T(), unbiased=False)]
ROWS = [
    reduction("sum", total, "buifc"),
    reduction("mean", np.mean, "fc"),
    reduction("max", np.max, "buif", empty=False),
    reduction("min", np.min, "buif", empty=False),
    reduction("any", np.any, "buifc", differentiable=False),
    reduction("all", np.all, "buifc", differentiable=False),
    reduction("logsumexp", special.logsumexp, "f", empty=False),
    reduction("var", variance, "fc", [*SPREADS, Case(X, 1, correction=2)]),
    reduction("std", lambda x, **options: variance(x, **options) ** 0.5, "fc", SPREADS),
]
