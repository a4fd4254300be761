"""Bilinear forms, distances, label smoothing and the kinds of dropout."""

import numpy as np

from operators.table import Case, Fault, Row, T

INF = float("inf")


def norm(x, p, axis, keepdims=False):
    return np.linalg.norm(x, p, axis, keepdims) if x.ndim else abs(x)


def normalize(x, p=2, axis=1, epsilon=1e-12):
    return x / np.maximum(norm(x, p, axis, True), epsilon)


def vary_normalize(d):
    shape = d.shape(1, sizes=(2, 5))
    return Case(T(*shape), d.pick(1, 2, 3, 0.5, INF), d.axis(len(shape)), d.pick(1e-12, 2.0))


def cosine_similarity(a, b, axis=1, eps=1e-8):
    a, b = np.broadcast_arrays(a, b)
    return (a * b).sum(axis) / np.maximum(norm(a, 2, axis) * norm(b, 2, axis), eps)


def vary_cosine_similarity(d):
    shape = d.shape(1, sizes=(2, 5))
    other = [d.pick(1, size, size) for size in shape]
    return Case(T(*shape), T(*other), d.axis(len(shape)), d.pick(1e-8, 3.0))


def vary_pairwise_distance(d):
    shape, p = d.shape(1, 3), d.pick(1.0, 2.0, 3.0, 0.5, INF, -INF)
    return Case(T(*shape), T(*d.broadcastable(shape)), p, d.pick(1e-6, 0.5), d.flag())


def vary_bilinear(d):
    n, a, b, k = d.shape(4, 4)
    return Case(T(n, a), T(n, b), T(k, a, b), *[T(1, k)] * d.flag())


def label_smooth(label, prior_dist=None, epsilon=0.1):
    even = 1 / (label.shape[-1] if label.ndim else 1)
    prior = even if prior_dist is None else prior_dist.ravel()
    return (1 - epsilon) * label + epsilon * prior


def vary_label_smooth(d):
    shape = d.shape(2)
    return Case(T(*shape), d.pick(None, T(1, shape[-1])), d.real(0, 1))


def class_center_sample(label, num_classes, num_samples):
    classes, positions = np.unique(label, return_inverse=True)
    return positions.astype(label.dtype), classes


def certain_dropout(name, rank, errors):
    """Where it drops everything or nothing."""
    x = T(*["m", "n", "k", 2, 3][:rank])
    return Row(
        f"nn.functional.{name}",
        lambda x, p, training=True: x * (1 - p * training),
        [Case(x, 1)],
        kinds="f",
        errors=[(Case(T(*[2] * rank), 1.5), ValueError), *errors],
        vary=lambda d: Case(T(*d.shape(rank, rank)), d.pick(0, 1), d.flag()),
    )


ROWS = [
    Row(
        "nn.functional.normalize",
        normalize,
        [
            Case(T("m", 4), epsilon=2.3),
            Case(T("m", "n", "k"), 1, -1),
            Case(T("n", "m"), 3, 0, 2.0),
            Case(T("n"), INF, 0),
            Case(T(), axis=0),
        ],
        kinds="f",
        errors=[(Case(T(2)), ValueError), (Case(T(2, 2), "fro"), ValueError)],
        vary=vary_normalize,
        faults=[
            Fault("a 0-d tensor is divided by epsilon", lambda x, *_, **__: not x.ndim),
            Fault(
                "epsilon enters the gradient of a norm above it; finite differences disagree",
                lambda x, p=2, axis=1, epsilon=0: epsilon > 1e-6,
                "gradients",
            ),
        ],
    ),
    Row(
        "nn.functional.cosine_similarity",
        cosine_similarity,
        [
            Case(T("m", "n"), T("m", "n")),
            Case(T("m", "k", "n"), T("n"), -1, 3.0),
        ],
        kinds="f",
        errors=[(Case(T(2), T(2)), ValueError), (Case(T(2, 2), T(2, 3)), ValueError)],
        vary=vary_cosine_similarity,
    ),
    Row(
        "nn.functional.pairwise_distance",
        lambda x, y, p=2, epsilon=1e-6, keepdim=False: norm(x - y + epsilon, p, -1, keepdim),
        [
            Case(T("m", "n"), T("m", "n")),
            Case(T("m", "n"), T("n"), 1.0, 0.5, True),
            Case(T("n"), T("n"), INF),
        ],
        kinds="f",
        errors=[(Case(T(2), T(3)), ValueError)],
        vary=vary_pairwise_distance,
    ),
    Row(
        "nn.functional.bilinear",
        lambda a, b, weight, bias=0: np.einsum("na,kab,nb->nk", a, weight, b) + bias,
        [
            Case(T("m", "n"), T("m", 3), T("k", "n", 3), T(1, "k")),
            Case(T("m", 1), T("m", "n"), T(1, 1, "n")),
        ],
        kinds="fc",
        errors=[
            (Case(T(2, 3), T(1, 3), T(4, 3, 3)), ValueError),
            (Case(T(3), T(3), T(4, 3, 3)), ValueError),
            (Case(T(2, 3), T(2, 3), T(3, 3)), ValueError),
            (Case(T(2, 3), T(2, 3), T(4, 3, 3), T(4)), ValueError),
        ],
        vary=vary_bilinear,
    ),
    Row(
        "nn.functional.label_smooth",
        label_smooth,
        [Case(T("m", "n")), Case(T("m", "k", "n"), T(1, "n"), 0.3), Case(T("n"), T(1, "n"))],
        kinds="f",
        errors=[(Case(T(2), epsilon=2), ValueError), (Case(T(2, 3), T(2)), ValueError)],
        vary=vary_label_smooth,
    ),
    Row(
        "nn.functional.class_center_sample",
        class_center_sample,
        [Case(T("m", low=0, high=9), 9, 1)],
        kinds="i",
        differentiable=False,
        empty=False,
        errors=[
            (Case(T(2, low=3, high=4, dtype="int64"), 3, 1), IndexError),
            (Case(T(2, low=0, dtype="int64"), 3, 4), ValueError),
            (Case(T(2, 1, low=0, dtype="int64"), 3, 1), ValueError),
            (Case(T(2, low=0, dtype="int64"), 3, 1, 1), NotImplementedError),
        ],
        vary=lambda d: Case(T(d.integer(1, 9), low=0, high=20), d.integer(20, 30), 1),
    ),
    certain_dropout("dropout1d", 3, [(Case(T(2)), RuntimeError)]),
    certain_dropout("dropout2d", 4, [(Case(T(2, 2, 2)), ValueError)]),
    certain_dropout("dropout3d", 5, [(Case(T(1, 1, 1, 1, 1), data_format="NCHW"), ValueError)]),
    certain_dropout("alpha_dropout", 2, [(Case(T(2), "half"), TypeError)]),
    certain_dropout("feature_alpha_dropout", 3, [(Case(T(2)), ValueError)]),
]
