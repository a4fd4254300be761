import inspect
from types import SimpleNamespace

import numpy as np
from scipy import special

import paddle
from operators.table import Case, Fault, Row, T


def anchored(x):
    """Errors count against the largest result, so not every element may lie in a flat tail."""
    x.flat[0] = abs(x.flat[0])
    return x


def activation(name, reference, *options, errors=(), choose=lambda d: []):
    wide = T("m", "n", low=-8, high=8)
    cases = [Case(wide), Case(T()), *[Case(wide, *option) for option in options]]
    return Row(
        f"nn.functional.{name}",
        reference,
        cases,
        kinds="f",
        errors=list(errors),
        vary=lambda d: Case(T(*d.shape(), low=-8, high=8, prepare=anchored), *choose(d)),
    )


def gelu(x, approximate=False):
    if approximate in (False, "none"):
        return x * special.ndtr(x)
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def softplus(x, beta=1, threshold=20):
    return np.where(beta * x > threshold, x, np.logaddexp(0, beta * x) / beta)


def log_softmax(x, axis=-1):
    return special.log_softmax(x, axis if x.ndim else None)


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


def vary_axis(d):
    shape = d.shape(1)
    return Case(T(*shape), d.axis(len(shape)))


def vary_linear(d):
    inner, outer = d.shape(2, 2)
    return Case(T(*d.shape(0, 3), inner), T(inner, outer), *[T(outer)] * d.flag())


def vary_layer_norm(d):
    shape = d.shape(1, 2, sizes=(3, 5))
    weight, bias = (d.pick(None, T(int(np.prod(shape)))) for _ in range(2))
    return Case(T(*d.shape(0, 2), *shape), shape, weight, bias, d.pick(1e-5, 1e-3, 0))


def loss_options(d, shape, axis):
    return {
        "weight": d.pick(None, positive(shape[axis])),
        "reduction": d.pick("mean", "sum", "none"),
        "axis": axis,
        "use_softmax": d.pick(True, True, False),
        "label_smoothing": d.pick(0.0, 0.0, d.real(0, 1)),
    }


def vary_hard_labels(d):
    shape = d.shape(1, sizes=(2, 4))
    axis = d.pick(-1, d.axis(len(shape)))
    samples, ignored = list(shape), d.pick(-100, -1, 0, 1)
    samples[axis % len(shape) : axis % len(shape) + 1] = [1] * d.flag()
    label = T(*samples, low=-(ignored == -1), high=shape[axis], dtype=d.pick("int32", "int64"))
    return Case(positive(*shape), label, ignore_index=ignored, **loss_options(d, shape, axis))


def vary_soft_labels(d):
    shape = d.shape(1, sizes=(2, 4))
    axis = d.pick(-1, d.axis(len(shape)))
    label = T(
        *shape,
        low=0.1,
        dtype=d.pick(None, "float64"),
        prepare=lambda a: a / a.sum(axis, keepdims=True),
    )
    return Case(positive(*shape), label, soft_label=True, **loss_options(d, shape, axis))


def loss_fault(evidence, when, part="values"):
    """`when` takes the arguments of `cross_entropy` as attributes."""

    def applies(*args, **kwargs):
        call = inspect.signature(cross_entropy).bind(*args, **kwargs)
        call.apply_defaults()
        return when(SimpleNamespace(**call.arguments))

    return Fault(evidence, applies, part)


def is_last(call):
    return call.axis in (-1, call.x.ndim - 1)


def vary_mse_loss(d):
    shape = d.shape()
    return Case(T(*shape), T(*d.broadcastable(shape)), d.pick("mean", "sum", "none"))


def vary_one_hot(d):
    count = d.integer(1, 6)
    return Case(T(*d.shape(), low=0, high=count), count)


ALONG_AXES = [Case(T("m", "n")), Case(T("k", "m", "n"), 0), Case(T("m", "n", "k"), -2), Case(T())]
LOGITS = T("m", "n")

ROWS = [
    activation("relu", lambda x: np.maximum(x, 0)),
    activation("relu6", lambda x: np.clip(x, 0, 6)),
    activation(
        "leaky_relu",
        lambda x, a=0.01: np.where(x > 0, x, a * x),
        [0.3],
        [0],
        choose=lambda d: [d.real()],
    ),
    activation(
        "elu",
        lambda x, a=1: np.where(x > 0, x, a * np.expm1(x)),
        [0.3],
        choose=lambda d: [d.real()],
    ),
    activation(
        "gelu",
        gelu,
        [True],
        ["tanh"],
        ["none"],
        errors=[(Case(T(2), "erf"), ValueError)],
        choose=lambda d: [d.pick(False, True, "none", "tanh")],
    ),
    activation("silu", lambda x: x * special.expit(x)),
    activation("swish", lambda x: x * special.expit(x)),
    activation(
        "softplus",
        softplus,
        [2, 3],
        [-0.5],
        errors=[(Case(T(2), 0), ValueError)],
        choose=lambda d: [d.real(0.2, 3) * d.pick(1, -1), d.real(0, 20)],
    ),
    activation("hardswish", lambda x: x * np.clip(x + 3, 0, 6) / 6),
    activation(
        "hardsigmoid",
        lambda x, a=0.1666667, b=0.5: np.clip(a * x + b, 0, 1),
        [0.1, 0.4],
        choose=lambda d: [d.real(-0.5, 0.5), d.real(0, 1)],
    ),
    Row(
        "nn.functional.softmax",
        lambda x, axis=-1: np.exp(log_softmax(x, axis)),
        ALONG_AXES,
        kinds="f",
        errors=[(Case(T(2), 1), ValueError), (Case(T(2, dtype="complex64")), TypeError)],
        vary=vary_axis,
    ),
    Row(
        "nn.functional.log_softmax",
        log_softmax,
        ALONG_AXES,
        kinds="f",
        errors=[(Case(T(2), -2), ValueError)],
        vary=vary_axis,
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
        vary=vary_linear,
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
        vary=vary_layer_norm,
        faults=[
            Fault("normalising over all axes raises", lambda x, shape, *_: x.ndim == np.size(shape))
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
            Case(T("m", "n", "k"), labels("m", "k"), axis=1, label_smoothing=0.2),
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
        vary=vary_hard_labels,
        faults=[
            loss_fault(
                "with smoothing, ignored samples have a loss or raise",
                lambda c: c.label_smoothing and (c.label == c.ignore_index).any(),
            ),
            loss_fault(
                "with smoothing and ignore_index, the mean is divided by the class count too",
                lambda c: c.label_smoothing and c.ignore_index >= 0 and c.reduction == "mean",
            ),
            loss_fault(
                "smoothing takes the last axis for that of the classes",
                lambda c: c.label_smoothing and not is_last(c),
            ),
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
        vary=vary_soft_labels,
        faults=[
            loss_fault(
                "weights and smoothing take the last axis for that of the classes",
                lambda c: (c.label_smoothing or c.weight is not None) and not is_last(c),
            ),
            loss_fault(
                "the gradient assumes that labels sum to 1; finite differences disagree",
                lambda c: not np.allclose(c.label.sum(c.axis), 1),
                "gradients",
            ),
            loss_fault(
                "a label's gradient has only the term that comes through the weights",
                lambda c: c.weight is not None,
                "gradients",
            ),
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
        vary=vary_mse_loss,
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
        vary=vary_one_hot,
    ),
]
