import numpy as np
from scipy import special

import paddle
from operators.table import Case, Row, T


def activation(name, reference, *options, errors=()):
    wide = T("m", "n", low=-8, high=8)
    cases = [Case(wide), Case(T()), *[Case(wide, *option) for option in options]]
    return Row(f"nn.functional.{name}", reference, cases, kinds="f", errors=list(errors))


def gelu(x, approximate=False):
    if approximate in (False, "none"):
        return x * special.ndtr(x)
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def softplus(x, beta=1, threshold=20):
    return np.where(beta * x > threshold, x, np.logaddexp(0, beta * x) / beta)


def log_softmax(x, axis=-1):
    return x - np.log(np.exp(x).sum(axis if x.ndim else None, keepdims=True))


def layer_norm(x, shape, weight=None, bias=None, epsilon=1e-5):
    count = np.prod(shape)
    rows = x.reshape(-1, count)
    rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + epsilon)
    return (rows * (1 if weight is None else weight) + (0 if bias is None else bias)).reshape(
        x.shape
    )


def cross_entropy(
    x,
    label,
    weight=None,
    ignore_index=-100,
    reduction="mean",
    soft_label=False,
    axis=-1,
    use_softmax=True,
    label_smoothing=0.0,
):
    logs = np.moveaxis(log_softmax(x, axis) if use_softmax else np.log(x), axis, -1)
    classes = logs.shape[-1]
    if soft_label:
        target, counted = np.moveaxis(label, axis, -1), np.ones(logs.shape[:-1])
    else:
        index = label.reshape(logs.shape[:-1])
        target, counted = index[..., None] == np.arange(classes), index != ignore_index
    target = target * (1 - label_smoothing) + label_smoothing / classes
    shares = counted * (1.0 if weight is None else target @ weight)
    losses = -(target * logs).sum(-1) * shares
    if reduction == "none":
        return np.expand_dims(losses, axis) if label.ndim == x.ndim or label_smoothing else losses
    if reduction == "sum":
        return losses.sum()
    if weight is None and ignore_index < 0:
        return losses.sum() / losses.size
    return losses.sum() / (shares.sum() or 1)


def mse_loss(x, y, reduction="mean"):
    return {"mean": np.mean, "sum": np.sum, "none": np.asarray}[reduction]((x - y) ** 2)


def labels(*shape, low=0, dtype="int64"):
    return T(*shape, low=low, high="n", dtype=dtype)


def positive(*shape):
    return T(*shape, low=0.1, high=1)


ALONG_AXES = [Case(T("m", "n")), Case(T("k", "m", "n"), 0), Case(T("m", "n", "k"), -2), Case(T())]
LOGITS = T("m", "n")

ROWS = [
    activation("relu", lambda x: np.maximum(x, 0)),
    activation("relu6", lambda x: np.clip(x, 0, 6)),
    activation("leaky_relu", lambda x, a=0.01: np.where(x > 0, x, a * x), [0.3], [0]),
    activation("elu", lambda x, a=1: np.where(x > 0, x, a * np.expm1(x)), [0.3]),
    activation("gelu", gelu, [True], ["tanh"], ["none"], errors=[(Case(T(2), "erf"), ValueError)]),
    activation("silu", lambda x: x * special.expit(x)),
    activation("swish", lambda x: x * special.expit(x)),
    activation("softplus", softplus, [2, 3], [-0.5], errors=[(Case(T(2), 0), ValueError)]),
    activation("hardswish", lambda x: x * np.clip(x + 3, 0, 6) / 6),
    activation("hardsigmoid", lambda x, a=0.1666667, b=0.5: np.clip(a * x + b, 0, 1), [0.1, 0.4]),
    Row(
        "nn.functional.softmax",
        lambda x, axis=-1: np.exp(log_softmax(x, axis)),
        ALONG_AXES,
        kinds="f",
        errors=[(Case(T(2), 1), ValueError), (Case(T(2, dtype="complex64")), TypeError)],
    ),
    Row(
        "nn.functional.log_softmax",
        log_softmax,
        ALONG_AXES,
        kinds="f",
        errors=[(Case(T(2), -2), ValueError)],
    ),
    Row(
        "nn.functional.linear",
        lambda x, weight, bias=0: x @ weight + bias,
        [
            Case(T("m", "n"), T("n", "k"), T("k")),
            Case(T("m", 2, "n"), T("n", "k")),
            Case(T("n"), T("n", "k"), T("k")),
        ],
        kinds="fc",
        errors=[(Case(T(2, 3), T(2, 3)), ValueError), (Case(T(2, 3), T(3, 2), T(3)), ValueError)],
    ),
    Row(
        "nn.functional.layer_norm",
        layer_norm,
        [
            Case(T("m", 11), 11, T(11), T(11)),
            Case(T("m", "k", 3, 5), [3, 5], T(15), T(15), 1e-3),
            Case(T("m", 5), [5], None, T(5)),
            Case(T(7), [7]),
        ],
        kinds="f",
        errors=[
            (Case(T(2, 3), 2), ValueError),
            (Case(T(3), [1, 3]), ValueError),
            (Case(T(2, 3), 3, T(1)), ValueError),
            (Case(T(2, 3), 3, epsilon=-1), ValueError),
        ],
    ),
    Row(
        "nn.functional.cross_entropy",
        cross_entropy,
        [
            Case(LOGITS, labels("m")),
            Case(LOGITS, labels("m", 1, dtype="int32"), reduction="none"),
            Case(LOGITS, labels("m"), ignore_index=1),
            Case(LOGITS, labels("m", low=-1), ignore_index=-1),
            Case(LOGITS, labels("m", low=-1), positive("n"), -1),
            Case(T("m", "n", "k"), labels("m", "k"), positive("n"), 2, "none", axis=1),
            Case(T("n"), labels(), reduction="none"),
            Case(positive("m", "n"), labels("m"), reduction="sum", use_softmax=False),
            Case(LOGITS, labels("m"), reduction="none", label_smoothing=0.2),
            Case(LOGITS, labels("m"), positive("n"), 1, label_smoothing=0.2),
        ],
        kinds="f",
        errors=[
            (Case(T(2, 3), T(2, low=3, high=4, dtype="int64")), IndexError),
            (Case(T(2, 3), T(2, low=-1, high=0, dtype="int64")), IndexError),
            (Case(T(2, 4), labels(3)), ValueError),
            (Case(T(2, 4), labels(2), T(3)), ValueError),
            (Case(T(2, 4), labels(2), reduction="max"), ValueError),
            (Case(T(2, 4), labels(2), label_smoothing=2), ValueError),
            (Case(T(), labels()), ValueError),
        ],
    ),
    Row(
        "nn.functional.cross_entropy[soft]",
        cross_entropy,
        [
            Case(LOGITS, positive("m", "n"), soft_label=True),
            Case(LOGITS, positive("m", "n"), positive("n"), soft_label=True, label_smoothing=0.1),
            Case(T("n", "m"), positive("n", "m"), positive("n"), -100, "none", True, 0),
            Case(positive("m", "n"), positive("m", "n"), soft_label=True, use_softmax=False),
        ],
        kinds="f",
        call=paddle.nn.functional.cross_entropy,
        errors=[
            (Case(T(2, 3), T(2), soft_label=True), ValueError),
            (Case(T(2, 3), T(2, 3), ignore_index=0, soft_label=True), ValueError),
        ],
    ),
    Row(
        "nn.functional.mse_loss",
        mse_loss,
        [
            Case(LOGITS, LOGITS),
            Case(LOGITS, T("n"), "sum"),
            Case(T("m"), T("m"), "none"),
            Case(T(), T()),
        ],
        kinds="f",
        errors=[(Case(T(2), T(3)), ValueError), (Case(T(2), T(2), "max"), ValueError)],
    ),
    Row(
        "nn.functional.one_hot",
        lambda x, count: np.eye(count)[x],
        [Case(T("m", "k", low=0, high=5), 7), Case(T(low=0, high=3), 3)],
        kinds="ui",
        differentiable=False,
        errors=[
            (Case(T(2, low=3, high=4, dtype="int64"), 3), IndexError),
            (Case(T(2), 3), TypeError),
        ],
    ),
]
