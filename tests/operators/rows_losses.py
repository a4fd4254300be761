"""The losses between numbers, for two answers, and with margins."""

import numpy as np
from scipy import special

from operators.losses import REDUCTIONS, labels, loss, reduce, shares
from operators.table import Case, Fault, T


def signs(*shape, dtype="int64"):
    return T(*shape, low=0, high=2, dtype=dtype, prepare=lambda x: 2 * np.floor(x) - 1)


def pair(name, reference, first, second, *options, choose=lambda d: {}, errors=(), **row):
    """A loss of two tensors of one shape."""
    cases = [
        Case(first("m", "n"), second("m", "n")),
        Case(first(), second(), reduction="none"),
        *[Case(first("m", "n"), second("m", "n"), **option) for option in options],
    ]

    def vary(d):
        shape = d.shape()
        return Case(first(*shape), second(*shape), reduction=d.pick(*REDUCTIONS), **choose(d))

    errors = [
        (Case(first(2), second(3)), ValueError),
        (Case(first(2), second(2), reduction="max"), ValueError),
        *errors,
    ]
    return loss(name, reference, cases, errors=errors, vary=vary, **row)


def smooth_l1(x, y, reduction="mean", delta=1.0, is_huber=True):
    return reduce(special.huber(delta, x - y) / (1 if is_huber else delta), reduction)


def kl_div(x, y, reduction="mean", log_target=False):
    terms = np.exp(y) * (y - x) if log_target else y * (np.log(y) - x)
    if reduction == "batchmean":
        return terms.sum() / np.float64(len(x) if x.ndim else 1)
    return reduce(terms, reduction)


def poisson(x, y, log_input=True, full=False, epsilon=1e-8, reduction="mean"):
    terms = np.exp(x) - y * x if log_input else x - y * np.log(x + epsilon)
    stirling = np.where(y > 1, y * np.log(y) - y + np.log(2 * np.pi * y) / 2, 0)
    return reduce(terms + full * stirling, reduction)


def gaussian(x, y, variance, full=False, epsilon=1e-6, reduction="mean"):
    variance = np.maximum(variance if variance.ndim == x.ndim else variance[..., None], epsilon)
    terms = np.log(variance * (2 * np.pi if full else 1)) + (x - y) ** 2 / variance
    return reduce(terms / 2, reduction)


def vary_gaussian(d):
    shape = d.shape(1)
    variance = shares(*d.pick(shape, shape[:-1], [*shape[:-1], 1]))
    return Case(T(*shape), T(*shape), variance, d.flag(), d.pick(1e-6, 0.4), d.pick(*REDUCTIONS))


def bce(x, y, weight=1, reduction="mean"):
    return reduce(-weight * (y * np.log(x) + (1 - y) * np.log1p(-x)), reduction)


def bce_with_logits(x, y, weight=1, reduction="mean", pos_weight=1):
    terms = pos_weight * y * special.log_expit(x) + (1 - y) * special.log_expit(-x)
    return reduce(-weight * terms, reduction)


def focal(x, y, normalizer=1, alpha=0.25, gamma=2.0, reduction="sum"):
    hit = special.expit(x) * y + special.expit(-x) * (1 - y)
    weight = (alpha * y + (1 - alpha) * (1 - y)) * (1 - hit) ** gamma / normalizer
    return bce_with_logits(x, y, weight, reduction)


def multi_label_soft(x, y, weight=1, reduction="mean"):
    terms = bce_with_logits(x, y, weight, "none")
    return reduce(terms.mean(-1) if x.ndim else terms, reduction)


def by_sign(label, positive, negative, reduction):
    return reduce(np.where(label == 1, positive, np.maximum(negative, 0)), reduction)


def cosine(x, y, label, margin=0, reduction="mean"):
    cos = (x * y).sum(-1) / np.sqrt(((x * x).sum(-1) + 1e-11) * ((y * y).sum(-1) + 1e-11))
    return by_sign(label, 1 - cos, cos - margin, reduction)


def vary_cosine(d):
    rows, width = d.shape(2, 2, (2, 6))
    return Case(T(rows, width), T(rows, width), signs(rows), d.real(-1, 1), d.pick(*REDUCTIONS))


def with_distance(x, near, far, distance_function=None, margin=1.0, swap=False, reduction="mean"):
    d = distance_function or (lambda a, b: np.linalg.norm(a - b + 1e-6, axis=-1))
    negative = np.minimum(d(x, far), d(near, far)) if swap else d(x, far)
    return reduce(np.maximum(d(x, near) - negative + margin, 0), reduction)


def triplet(x, near, far, margin=1.0, p=2, epsilon=1e-6, swap=False, reduction="mean"):
    def distance(a, b):
        return np.linalg.norm(a - b + epsilon, p, -1)

    return with_distance(x, near, far, distance, margin, swap, reduction)


def squared_distance(x, y):
    return ((x - y) ** 2).sum(-1)


def vary_triplets(d, **options):
    options |= {"margin": d.real(0.5, 3), "swap": d.flag(), "reduction": d.pick(*REDUCTIONS)}
    return Case(*[T(*d.shape(2, 3, (2, 5)))] * 3, **options)


def multi_margin(x, label, p=1, margin=1.0, weight=None, reduction="mean"):
    own = label[:, None] == np.arange(x.shape[1])
    terms = np.maximum(margin - x[own][:, None] + x, 0) ** p * ~own
    return reduce(terms.mean(1) * (1 if weight is None else weight[label]), reduction)


def vary_multi_margin(d):
    rows, classes = d.shape(2, 2, (2, 6))
    options = d.pick(1, 2, 3), d.real(0, 2), d.pick(None, shares(classes)), d.pick(*REDUCTIONS)
    return Case(T(rows, classes), labels(rows, high=classes), *options)


def multi_label_margin(x, label, reduction="mean"):
    losses = np.zeros(len(x))
    for row, (scores, classes) in enumerate(zip(x, label)):
        listed = classes[: [*classes, -1].index(-1)]
        losses[row] = np.maximum(1 - scores[listed, None] + np.delete(scores, listed), 0).sum()
    return reduce(losses / x.shape[1], reduction)


def vary_multi_label_margin(d):
    shape = d.shape(2, 2, (2, 6))
    return Case(T(*shape), labels(*shape, low=-1, high=shape[1]), d.pick(*REDUCTIONS))


def counts(*shape):
    return T(*shape, low=0.1, high=4)


X = T("m", "n")
GAINS_AN_AXIS = Fault(
    "an unreduced 0-d loss gets shape [1]",
    lambda x, *args, reduction=None, **_: not x.ndim and "none" in (reduction, *args[3:]),
)
MISMATCH = [(Case(T(2), T(3)), ValueError)]
TRIPLET_ERRORS = [
    (Case(T(2, 3), T(2, 3), T(1, 3)), ValueError),
    (Case(T(2, 3), T(2, 3), T(2, 3), margin=-1.0), ValueError),
]

ROWS = [
    pair(
        "l1_loss",
        lambda x, y, reduction="mean": reduce(abs(x - y), reduction),
        T,
        T,
        {"reduction": "sum"},
        errors=[(Case(T(2), labels(2)), TypeError)],
    ),
    loss(
        "square_error_cost",
        lambda x, y: (x - y) ** 2,
        [Case(X, X), Case(X, T("n")), Case(T(), T())],
        errors=MISMATCH,
        vary=lambda d: Case(T(*(shape := d.shape())), T(*d.broadcastable(shape))),
    ),
    pair(
        "smooth_l1_loss",
        smooth_l1,
        T,
        T,
        {"delta": 0.5, "is_huber": False, "reduction": "none"},
        choose=lambda d: {"delta": d.pick(0.25, 0.5, 2.0), "is_huber": d.flag()},
        errors=[(Case(T(2), T(2), delta=-1.0), ValueError)],
    ),
    pair(
        "kl_div",
        kl_div,
        T,
        shares,
        {"reduction": "batchmean"},
        {"log_target": True, "reduction": "none"},
        choose=lambda d: {"log_target": d.flag()},
    ),
    pair(
        "poisson_nll_loss",
        poisson,
        counts,
        counts,
        {"log_input": False, "full": True, "epsilon": 0.1},
        choose=lambda d: {"log_input": d.flag(), "full": d.flag()},
        errors=[(Case(T(2), T(2), epsilon=0), ValueError)],
    ),
    loss(
        "gaussian_nll_loss",
        gaussian,
        [
            Case(X, X, shares("m", "n")),
            Case(X, T("n"), shares("m"), True, reduction="none"),
            Case(X, X, shares("m", 1), reduction="sum"),
        ],
        errors=[
            (Case(T(2), T(2), T(2, high=-1)), ValueError),
            (Case(T(2, 3), T(2, 3), shares(3)), ValueError),
        ],
        vary=vary_gaussian,
    ),
    pair(
        "binary_cross_entropy",
        bce,
        shares,
        shares,
        {"weight": shares("n"), "reduction": "none"},
        errors=[(Case(T(2, low=1.5), shares(2)), ValueError)],
    ),
    pair(
        "binary_cross_entropy_with_logits",
        bce_with_logits,
        T,
        shares,
        {"weight": shares("m", "n"), "pos_weight": counts("n"), "reduction": "sum"},
        errors=[(Case(T(2), T(2), 0.5), TypeError)],
    ),
    loss(
        "log_loss",
        lambda x, y, e=1e-4: -y * np.log(x + e) - (1 - y) * np.log(1 - x + e),
        [Case(shares("m", 1), shares("m", 1))],
        errors=MISMATCH,
        vary=lambda d: Case(*[shares(d.integer(1, 6), 1)] * 2, d.pick(0.125, 0.5)),
    ),
    pair(
        "sigmoid_focal_loss",
        focal,
        T,
        shares,
        {"normalizer": counts(1), "gamma": 0.5, "reduction": "none"},
        choose=lambda d: {"alpha": d.pick(0.125, 0.75), "gamma": d.pick(0.0, 1.5, 2.0, 3)},
        errors=[(Case(T(2), T(2), T(1, 1)), ValueError)],
        faults=[
            Fault("the label's gradient lacks the cross entropy's term", part="gradients"),
            Fault("it fails on some vectors", lambda x, *_, **__: x.ndim == 1),
        ],
    ),
    pair(
        "soft_margin_loss",
        lambda x, y, reduction="mean": reduce(-special.log_expit(x * y), reduction),
        T,
        signs,
    ),
    pair("multi_label_soft_margin_loss", multi_label_soft, T, shares, {"weight": shares("n")}),
    pair(
        "hinge_embedding_loss",
        lambda x, y, margin=1.0, reduction="mean": by_sign(y, x, margin - x, reduction),
        T,
        signs,
        choose=lambda d: {"margin": d.pick(0.25, 1.5)},
        faults=[GAINS_AN_AXIS],
    ),
    loss(
        "margin_ranking_loss",
        lambda x, y, s, m=0.0, r="mean": reduce(np.maximum(m - s * (x - y), 0), r),
        [Case(X, X, X), Case(X, T("n"), T("m", 1), 0.5, "none"), Case(T(), T(), T(), 9.0, "sum")],
        errors=[(Case(T(2), T(3), T(2)), ValueError)],
        vary=lambda d: Case(*[T(*d.shape())] * 3, d.pick(0.25, 1.5), d.pick(*REDUCTIONS)),
        faults=[GAINS_AN_AXIS],
    ),
    loss(
        "cosine_embedding_loss",
        cosine,
        [Case(X, X, signs("m")), Case(T("n"), T("n"), signs(1), -0.5, "none")],
        errors=[
            (Case(T(2, 3), T(1, 3), signs(2)), ValueError),
            (Case(T(2, 3), T(2, 3), signs(2, 1)), ValueError),
            (Case(T(2, 2, 3), T(2, 2, 3), signs(2)), ValueError),
        ],
        vary=vary_cosine,
    ),
    loss(
        "triplet_margin_loss",
        triplet,
        [Case(X, X, X), Case(X, X, X, 2.0, 3, 0.125, True, "none")],
        errors=TRIPLET_ERRORS,
        vary=lambda d: vary_triplets(d, p=d.pick(1, 1.5, 2)),
        tolerance=2,
    ),
    loss(
        "triplet_margin_with_distance_loss",
        with_distance,
        [Case(X, X, X), Case(X, X, X, squared_distance, 2.0, True, "none")],
        errors=[*TRIPLET_ERRORS, (Case(T(2), T(2), T(2), lambda x, y: -abs(x - y)), ValueError)],
        vary=vary_triplets,
        tolerance=2,
    ),
    loss(
        "multi_margin_loss",
        multi_margin,
        [Case(X, labels("m")), Case(X, labels("m"), 2, 0.5, shares("n"), "none")],
        errors=[
            (Case(T(2, 3), labels(2, low=3)), ValueError),
            (Case(T(2, 4), labels(3)), ValueError),
            (Case(T(2, 4), labels(2), weight=T(3)), ValueError),
        ],
        vary=vary_multi_margin,
    ),
    loss(
        "multi_label_margin_loss",
        multi_label_margin,
        [Case(X, labels("m", "n", low=-1)), Case(X, labels("m", "n", dtype="int32"), "none")],
        errors=[
            (Case(T(2, 3), labels(2, 3, low=3)), ValueError),
            (Case(T(2, 3), labels(2, 3, low=-2, high=-1)), ValueError),
            (Case(T(4), labels(4)), ValueError),
        ],
        vary=vary_multi_label_margin,
        faults=[Fault("it fails if no class is listed", lambda x, y, *_: (y[:, 0] < 0).all())],
    ),
]
