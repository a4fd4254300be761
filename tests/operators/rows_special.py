import numpy as np
from scipy import special

from operators.rows_binary import shape_pair
from operators.rows_unary import unary
from operators.table import Case, Fault, Row, T

POSITIVE, SHARE = T("m", "n", low=0.5, high=5), T("m", "n", low=0.05, high=0.95)
NEGATIVE = T("m", "n", low=-2.8, high=-2.2)


def logit(x, eps=None):
    return special.logit(np.clip(x, eps, 1 - eps) if eps else x)


def between_poles(dice):
    pole = dice.integer(-9, -1)
    return Case(T(*dice.shape(), low=pole + 0.1, high=pole + 0.9))


def incomplete_gamma(name):
    return Row(
        name,
        getattr(special, name),
        [Case(POSITIVE, POSITIVE), Case(SHARE, T("n", low=0.1, high=3)), Case(*[T(low=1)] * 2)],
        "f",
        errors=[(Case(T(2, high=-1), T(2, low=1)), ValueError), (Case(T(2), T(3)), ValueError)],
        vary=lambda dice: Case(*(T(*s, low=0.1, high=9) for s in shape_pair(dice))),
        faults=[
            Fault("It does not broadcast, but reads past the end.", lambda x, y: x.shape != y.shape)
        ],
    )


ROWS = [
    *(unary(name, special.gammaln, 2.5, 6, "if") for name in ["lgamma", "gammaln"]),
    unary("digamma", special.psi, 2, 6, "if"),
    Row("lgamma", special.gammaln, [Case(NEGATIVE)], "f", vary=between_poles),
    unary("erfinv", special.erfinv, -0.95, 0.95, "f"),
    *(unary(name, getattr(special, name), -4, 4, "f") for name in ["i0", "i0e", "i1", "i1e"]),
    unary("sinc", low=-0.9, high=0.9),
    Row(
        "polygamma",
        lambda x, n: special.polygamma(n, x),
        [*(Case(x, n) for x in (POSITIVE, NEGATIVE) for n in (0, 1, 2)), Case(T(low=1), 3)],
        "f",
        errors=[(Case(POSITIVE, -1), ValueError), (Case(POSITIVE, 1.0), TypeError)],
        vary=lambda dice: Case(T(*dice.shape(), low=0.5, high=9), dice.integer(0, 5)),
    ),
    Row(
        "multigammaln",
        special.multigammaln,
        [Case(T("m", "n", low=2, high=6), 3), Case(T(low=3, high=6), 1)],
        "f",
        errors=[(Case(POSITIVE, 0), AssertionError)],
        vary=lambda dice: Case(T(*dice.shape(), low=3, high=9), dice.integer(1, 5)),
    ),
    *map(incomplete_gamma, ["gammainc", "gammaincc"]),
    Row(
        "logit",
        logit,
        [Case(SHARE), Case(T("m", "n", low=-0.5, high=1.5), 0.2), Case(T(low=0.1, high=0.4))],
        "f",
        errors=[(Case(0.5), TypeError)],
        vary=lambda dice: Case(T(*dice.shape(), low=0.01, high=0.99), dice.pick(None, 0.0, 0.3)),
    ),
]
