"""The losses for classes, for trees of them, and for sequences."""

import itertools

import numpy as np
from scipy import special

from operators.losses import REDUCTIONS, labels, loss, reduce, shares
from operators.table import Case, Fault, T


def picked(x, label, axis=-1):
    return np.take_along_axis(x, label, axis)


def nll(x, label, weight=None, ignore_index=-100, reduction="mean"):
    weights = (label != ignore_index) * (1.0 if weight is None else weight[label])
    losses = -picked(x, label[:, None], 1)[:, 0] * weights
    return losses.sum() / (weights.sum() or 1) if reduction == "mean" else reduce(losses, reduction)


def vary_nll(d):
    """PaddlePaddle corrupts its heap when it reduces over further axes, so those stay unreduced."""
    rows, classes, *rest = d.shape(2, 5, (2, 4))
    options = (
        d.pick(None, shares(classes)),
        d.pick(-100, 0),
        "none" if rest else d.pick(*REDUCTIONS),
    )
    return Case(T(rows, classes, *rest), labels(rows, *rest, high=classes), *options)


def softmax_entropy(x, label, soft_label=False, ignore_index=-100, return_softmax=False, axis=-1):
    logs = special.log_softmax(x, axis)
    if soft_label:
        losses = -(label * logs).sum(axis, keepdims=True)
    else:
        losses = -picked(logs, label, axis) * (label != ignore_index)
    return (losses, np.exp(logs)) if return_softmax else losses


def vary_softmax_entropy(d):
    shape = d.shape(2, 4, (2, 4))
    axis, kept = d.axis(len(shape)), list(shape)
    kept[axis] = 1
    label = labels(*kept, high=shape[axis])
    return Case(T(*shape), label, ignore_index=d.pick(-100, 1), axis=axis)


def with_margins(x, label, m1=1.0, m2=0.5, m3=0.0, s=64.0, return_softmax=False, reduction="mean"):
    label = label.reshape(-1, 1)
    x = np.where(label == np.arange(x.shape[1]), np.cos(m1 * np.arccos(x) + m2) - m3, x)
    losses, softmax = softmax_entropy(s * x, label, return_softmax=True)
    return (reduce(losses, reduction), softmax) if return_softmax else reduce(losses, reduction)


def vary_margins(d):
    rows, classes = d.shape(2, 2, (2, 6))
    margins = d.real(1, 1.5), d.real(0, 0.5), d.real(0, 0.5), d.real(1, 8)
    operands = T(rows, classes, low=-0.9, high=0.9), labels(rows, high=classes)
    return Case(*operands, *margins, reduction=d.pick(*REDUCTIONS))


def dice(x, label, epsilon=1e-5):
    target, axes = label == np.arange(x.shape[-1]), tuple(range(1, x.ndim))
    return np.mean(1 - 2 * (x * target).sum(axes) / ((x + target).sum(axes) + epsilon))


def vary_dice(d):
    *shape, classes = d.shape(2)
    return Case(shares(*shape, classes), labels(*shape, 1, high=classes), d.pick(0.125, 1.0))


def npair(anchor, positive, label, l2_reg=0.002):
    same = label[:, None] == label
    entropy = softmax_entropy(anchor @ positive.T, same / same.sum(1, keepdims=True), True)
    return entropy.mean() + l2_reg / 4 * (anchor**2 + positive**2).sum(1).mean()


def vary_npair(d):
    rows, width = d.shape(2, 2)
    return Case(T(rows, width), T(rows, width), labels(rows, high=3), d.real(0, 1))


def hsigmoid(x, label, classes, weight, bias=None, path_table=None, path_code=None):
    depth = (classes - 1).bit_length() if path_table is None else path_table.shape[1]
    losses = np.full((len(x), 1), depth * np.log(2))
    for row, leaf in enumerate(label.ravel().tolist()):
        if path_table is None:
            digits = f"{leaf + classes:b}"
            path = [(int(digits[:k], 2) - 1, int(digits[k])) for k in range(1, len(digits))]
        else:
            path = itertools.takewhile(lambda s: s[0] >= 0, zip(path_table[row], path_code[row]))
        for node, turn in path:
            logit = weight[node] @ x[row] + (0 if bias is None else bias.flat[node])
            losses[row] -= special.log_expit(logit if turn else -logit) + np.log(2)
    return losses


def vary_hsigmoid(d):
    (rows, width), classes = d.shape(2, 2), d.integer(2, 20)
    weights = T(classes - 1, width), T(classes - 1, 1)
    return Case(T(rows, width), labels(rows, 1, high=classes), classes, *weights)


def adaptive(x, label, head_weight, tail_weights, cutoffs, head_bias=0):
    head = special.log_softmax(x @ head_weight + head_bias, -1)
    parts = [head[..., : cutoffs[0]]]
    for entry, (first, second) in enumerate(tail_weights, cutoffs[0]):
        parts.append(special.log_softmax(x @ first @ second, -1) + head[..., entry, None])
    logs = picked(np.concatenate(parts, -1), label[..., None])[..., 0]
    return logs, -logs.mean()


def adaptive_case(rows, width, cutoffs, bias=False):
    tails = [[T(width, 2), T(2, high - low)] for low, high in itertools.pairwise(cutoffs)]
    head = cutoffs[0] + len(tails)
    operands = T(*rows, width), labels(*rows, high=cutoffs[-1]), T(width, head)
    return Case(*operands, tails, cutoffs, *[T(head)] * bias)


def vary_adaptive(d):
    cutoffs = list(itertools.accumulate(d.shape(2, 4, (2, 4))))
    return adaptive_case(d.shape(1, 1), d.integer(1, 4), cutoffs, d.flag())


def ctc(x, label, steps, counts, blank=0, reduction="mean"):
    """Follows the probabilities of (labels emitted, whether the last step was a blank)."""
    losses = np.zeros(len(label))
    for row, (wanted, length, count) in enumerate(zip(label, steps, counts)):
        wanted = wanted[:count]
        differs = np.r_[False, wanted[1:] != wanted[:-1]][:count]
        resting, emitting = np.eye(count + 1)[0], np.zeros(count + 1)
        for p in special.softmax(x[:, row], -1)[:length]:
            reached = emitting[1:] + resting[:-1] + emitting[:-1] * differs
            resting, emitting = (resting + emitting) * p[blank], np.r_[0, reached * p[wanted]]
        losses[row] = -np.log(resting[-1] + emitting[-1] or 1)
    return reduce(losses / np.maximum(counts, 1) if reduction == "mean" else losses, reduction)


def ctc_case(steps, rows, classes, width, last=False, reduction="mean", least=1):
    label = labels(rows, width, low=1 - last, high=classes - last, dtype="int32")
    lengths = labels(rows, low=1, high=steps + 1), labels(rows, low=least, high=width + 1)
    return Case(T(steps, rows, classes), label, *lengths, (classes - 1) * last, reduction)


def vary_ctc(d):
    reduction = d.pick(*REDUCTIONS)
    sizes = d.integer(4, 12), d.integer(1, 4), d.integer(2, 5), d.integer(1, 4)
    return ctc_case(*sizes, d.flag(), reduction, int(reduction == "mean"))


def rnnt(x, label, steps, counts, blank=0, fastemit_lambda=0.001, reduction="mean"):
    losses = np.zeros(len(x))
    for row, (logs, length, count) in enumerate(zip(x, steps, counts)):
        sums = np.full((length + 1, count + 2), -np.inf)
        sums[0, 0] = 0
        for t, u in np.ndindex(length, count + 1):
            sums[t + 1, u] = sums[t, u] + logs[t, u, blank]
            if u < count:
                emitted = sums[t, u] + logs[t, u, label[row, u]]
                sums[t, u + 1] = np.logaddexp(sums[t, u + 1], emitted)
        losses[row] = -sums[length, count]
    return reduce(losses, reduction)


def rnnt_case(rows, steps, width, classes, *options):
    label, length, count = (
        labels(*shape, low=low, high=high, dtype="int32")
        for shape, low, high in (
            ((rows, width), 1, classes),
            ((rows,), 1, steps + 1),
            ((rows,), 0, width + 1),
        )
    )
    return Case(T(rows, steps, width + 1, classes, high=0), label, length, count, *options)


def vary_rnnt(d):
    return rnnt_case(*d.shape(4, 4, (2, 4)), 0, d.pick(0.0, 0.25), d.pick(*REDUCTIONS))


def exactly(value, *shape):
    return labels(*shape, low=value, high=value + 1)


X = T("m", "n")
COSINES = T("m", "n", low=-0.9, high=0.9)

ROWS = [
    loss(
        "nll_loss",
        nll,
        [
            Case(X, labels("m")),
            Case(X, labels("m", low=-1), shares("n"), -1),
            Case(T("m", "n", "k"), labels("m", "k"), shares("n"), 2, "none"),
        ],
        errors=[
            (Case(T(2, 3), exactly(3, 2)), ValueError),
            (Case(T(2, 4), labels(3)), ValueError),
            (Case(T(4), labels()), ValueError),
            (Case(T(2, 0), labels(2)), ValueError),
            (Case(T(2, 4), T(2)), TypeError),
        ],
        vary=vary_nll,
    ),
    loss(
        "softmax_with_cross_entropy",
        softmax_entropy,
        [
            Case(X, labels("m", 1), ignore_index=1, return_softmax=True),
            Case(X, T("m", "n", prepare=lambda x: special.softmax(x, 1)), True),
        ],
        errors=[(Case(T(2, 3), exactly(3, 2, 1)), ValueError)],
        vary=vary_softmax_entropy,
        faults=[
            Fault(
                "no gradient flows through the softmax; finite differences disagree",
                lambda *_, return_softmax=False, **__: return_softmax,
                "gradients",
            )
        ],
    ),
    loss(
        "margin_cross_entropy",
        with_margins,
        [
            Case(COSINES, labels("m")),
            Case(
                COSINES, labels("m", 1), 1.0, 0.0, 0.3, 4.0, return_softmax=True, reduction="none"
            ),
        ],
        errors=[
            (Case(T(2, 3), exactly(3, 2)), ValueError),
            (Case(T(2, 4), labels(2), group=1), ValueError),
        ],
        vary=vary_margins,
        faults=[Fault("it has no kernel for the CPU")],
    ),
    loss(
        "dice_loss",
        dice,
        [Case(shares("m", "n"), labels("m", 1)), Case(shares("k", "m", "n"), labels("k", "m", 1))],
        errors=[
            (Case(T(2, 4), labels(2)), AssertionError),
            (Case(T(2, 4), T(2, 1)), AssertionError),
            (Case(T(2, 3), exactly(3, 2, 1)), ValueError),
        ],
        vary=vary_dice,
    ),
    loss(
        "npair_loss",
        npair,
        [
            Case(X, X, labels("m", high=2)),
            Case(X, X, T("m", dtype="float32", prepare=np.sign), 1.0),
        ],
        empty=False,
        errors=[
            (Case(T(0, 3), T(0, 3), labels(0)), ValueError),
            (Case(T(2, 3), T(2, 3), labels(3)), ValueError),
        ],
        vary=vary_npair,
        faults=[Fault("it fails in float64; interop/test_losses.py compares float32")],
    ),
    loss(
        "hsigmoid_loss",
        hsigmoid,
        [
            Case(X, labels("m", 1, high=6), 6, T(5, "n"), T(5, 1)),
            Case(X, labels("m", high=2), 2, T(1, "n")),
            Case(
                *(X, labels("m"), 5, T(5, "n"), T(5, 1)),
                *(labels("m", 3, low=-1, high=5), labels("m", 3, high=2)),
            ),
        ],
        errors=[
            (Case(T(2, 3), exactly(4, 2), 4, T(3, 3)), ValueError),
            (Case(T(2, 3), exactly(3, 2), 4, T(2, 3)), ValueError),
            (Case(T(2, 3), labels(2), 4, T(3, 2)), ValueError),
            (Case(T(2, 3), labels(2), 1, T(3, 3)), ValueError),
            (Case(T(2, 3), labels(2), 4, T(3, 3), path_table=labels(2, 2)), ValueError),
        ],
        vary=vary_hsigmoid,
    ),
    loss(
        "adaptive_log_softmax_with_loss",
        adaptive,
        [adaptive_case(["m"], "k", [2, 4, 7], True), adaptive_case([], "k", [1, 4])],
        errors=[
            (Case(T(2, 3), exactly(4, 2), T(3, 3), [[T(3, 1), T(1, 2)]], [2, 4]), ValueError),
            (Case(T(2, 3), labels(3), T(3, 3), [[T(3, 1), T(1, 2)]], [2, 4]), ValueError),
            (Case(T(2, 3), labels(2), T(3, 3), [], [2, 4]), ValueError),
        ],
        vary=vary_adaptive,
        tolerance=4,
    ),
    loss(
        "ctc_loss",
        ctc,
        [ctc_case(9, "m", 4, 2), ctc_case(6, "m", 3, 3, True, "none", 0)],
        errors=[
            (Case(T(4, 2, 3), exactly(3, 2, 2), exactly(4, 2), exactly(1, 2)), ValueError),
            (Case(T(4, 2, 3), exactly(1, 2, 2), exactly(5, 2), exactly(1, 2)), ValueError),
            (Case(T(4, 2, 3), exactly(1, 2, 2), exactly(4, 2), exactly(3, 2)), ValueError),
            (Case(T(4, 2, 3), exactly(1, 2, 2), exactly(4, 2), exactly(-1, 2)), ValueError),
            (Case(T(4, 2, 3), exactly(1, 2, 2), exactly(4, 2), exactly(1, 2), 3), ValueError),
            (Case(T(4, 2, 3), exactly(1, 3, 2), exactly(4, 2), exactly(1, 2)), ValueError),
            (Case(T(4, 3), exactly(1, 2), exactly(4), exactly(1)), ValueError),
        ],
        vary=vary_ctc,
        faults=[Fault("it crashes if all labels are empty", lambda x, y, t, u, *_: not u.any())],
    ),
    loss(
        "rnnt_loss",
        rnnt,
        [rnnt_case("m", 4, 2, "n", 0, 0.0), rnnt_case("m", 2, 3, "n", 0, 0.0, "none")],
        errors=[
            (Case(T(1, 4, 2, 3), exactly(3, 1, 1), exactly(4, 1), exactly(1, 1)), ValueError),
            (Case(T(1, 4, 2, 3), exactly(1, 1, 1), exactly(0, 1), exactly(1, 1)), ValueError),
            (Case(T(1, 4, 2, 3), exactly(1, 1, 2), exactly(4, 1), exactly(1, 1)), ValueError),
        ],
        vary=vary_rnnt,
    ),
]
