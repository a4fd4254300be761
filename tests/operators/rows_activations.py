import numpy as np
from scipy import special

import paddle
from operators.rows_nn import ALONG_AXES, activation, log_softmax, vary_axis
from operators.table import Case, Fault, Row, T

F = paddle.nn.functional


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def prelu(x, weight, data_format="NCHW"):
    channels_first = weight.size > 1 and data_format[1] == "C"
    shape = [-1] + [1] * (x.ndim - 2) * channels_first if x.ndim else []
    return np.where(x > 0, x, x * weight.reshape(shape))


def vary_prelu(d):
    layout = d.pick("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC")
    shape = d.shape(len(layout), len(layout))
    return Case(T(*shape), T(*d.pick([], [1], [shape[layout.index("C")]])), layout)


def rrelu(x, lower=1 / 8, upper=1 / 3, training=True):
    return np.where(x > 0, x, x * (lower + upper) / 2)


def glu(x, axis=-1):
    values, gate = np.split(x, 2, axis)
    return values * special.expit(gate)


def vary_glu(d):
    shape = d.shape(1)
    axis = d.axis(len(shape))
    shape[axis] *= 2
    return Case(T(*shape), axis)


def swiglu(x, y=None):
    x, y = np.split(x, 2, -1) if y is None else (x, y)
    return x * special.expit(x) * y


def vary_swiglu(d):
    shape = [*d.shape(0, 3), 2 * d.integer(1, 4)]
    return Case(*[T(*shape)] * d.integer(1, 2))


def maxout(x, groups, axis=1):
    return np.max([x.take(range(i, x.shape[axis], groups), axis) for i in range(groups)], 0)


def vary_maxout(d):
    shape, groups, axis = d.shape(4, 4), d.integer(2, 4), d.pick(1, 3, -1)
    shape[axis] *= groups
    return Case(T(*shape), groups, axis)


def torch_softmax(x, dim=None):
    return np.exp(log_softmax(x, int(x.ndim not in (0, 1, 3)) if dim is None else dim))


def with_complex(name, reference, *faults):
    return Row(
        f"nn.functional.{name}[complex]",
        reference,
        [Case(T("m", "n"))],
        kinds="c",
        call=getattr(F, name),
        vary=lambda dice: Case(T(*dice.shape(), low=dice.real(-6, 0), high=dice.real(0.1, 6))),
        faults=list(faults),
    )


def log_sigmoid(x):
    return -np.log(1 + np.exp(-x))


ROWS = [
    activation(
        "celu",
        lambda x, a=1: np.where(x > 0, x, a * np.expm1(x / a)),
        [0.3],
        [-4],
        errors=[(Case(T(2), 0), ZeroDivisionError)],
        choose=lambda d: [d.real(0.2, 3)],
    ),
    activation(
        "selu",
        lambda x, scale=1.0507009873554805, alpha=1.6732632423543772: scale * elu(x, alpha),
        [1.5, 0.25],
        errors=[(Case(T(2), 1.0), ValueError), (Case(T(2), 2.0, -1.0), ValueError)],
        choose=lambda d: [d.real(1.1, 3), d.real(0, 2)],
    ),
    activation("mish", lambda x: x * np.tanh(np.logaddexp(0, x))),
    activation("log_sigmoid", special.log_expit),
    activation("logsigmoid", special.log_expit),
    activation("softsign", lambda x: x / (1 + abs(x))),
    activation("tanhshrink", lambda x: x - np.tanh(x)),
    activation(
        "hardtanh",
        lambda x, low=-1, high=1: np.clip(x, low, high),
        [-3, 0.5],
        [2, 1],
        choose=lambda d: [d.real(-4, 0), d.real(0, 4)],
    ),
    activation(
        "hardshrink",
        lambda x, t=0.5: np.where(abs(x) < t, 0, x),
        [3],
        choose=lambda d: [d.real(-1, 4)],
    ),
    activation(
        "softshrink",
        lambda x, t=0.5: x - np.clip(x, -t, t),
        [3],
        errors=[(Case(T(2), -1), ValueError)],
        choose=lambda d: [d.real(0, 4)],
    ),
    activation(
        "thresholded_relu",
        lambda x, t=1, value=0: np.where(x > t, x, value),
        [-2, 0.5],
        choose=lambda d: [d.real(), d.real()],
    ),
    with_complex("silu", lambda x: x / (1 + np.exp(-x))),
    with_complex("softplus", lambda x: -log_sigmoid(-x)),
    with_complex("log_sigmoid", log_sigmoid),
    with_complex(
        "softsign",
        lambda x: x / (1 + abs(x)),
        Fault("finite differences disagree", part="gradients"),
    ),
    Row(
        "nn.functional.prelu",
        prelu,
        [
            Case(T("m", "n"), T(1)),
            Case(T("m", "n", "k"), T("n")),
            Case(T("m", "n", 3, "k"), T("k"), "NHWC"),
            Case(T(), T()),
        ],
        kinds="f",
        errors=[
            (Case(T(2, 3), T(2)), AssertionError),
            (Case(T(3), T(3)), AssertionError),
            (Case(T(2, 3), T(1, 3)), AssertionError),
            (Case(T(2, 3), T(3), "CN"), ValueError),
        ],
        vary=vary_prelu,
    ),
    Row(
        "nn.functional.rrelu",
        rrelu,
        [Case(T("m", "n"), training=False), Case(T("m", "n"), 0.25, 0.25), Case(T(), 0.5, 0.5)],
        kinds="f",
        errors=[
            (Case(T(2), 0.5, 0.25), ValueError),
            (Case(T(2), -0.5), ValueError),
            (Case(T(2), 0.5, 1.5), ValueError),
            (Case(T(2), 0, 1), TypeError),
        ],
        vary=lambda d: Case(T(*d.shape()), d.real(0, 0.5), d.real(0.5, 1), False),
    ),
    Row(
        "nn.functional.glu",
        glu,
        [Case(T("m", 6)), Case(T("m", 4, "n"), 1), Case(T(2), 0)],
        kinds="f",
        errors=[(Case(T(3)), ValueError), (Case(T(2), 1), ValueError), (Case(T()), ValueError)],
        vary=vary_glu,
    ),
    Row(
        "nn.functional.swiglu",
        swiglu,
        [Case(T("m", 6)), Case(T("m", "n"), T("m", "n")), Case(T(), T())],
        kinds="f",
        errors=[(Case(T(3)), ValueError), (Case(T(2, 2), T(2)), ValueError)],
        vary=vary_swiglu,
    ),
    Row(
        "nn.functional.maxout",
        maxout,
        [Case(T("m", 6, "n", "k"), 2), Case(T("m", "k", "n", 6), 3, -1)],
        kinds="f",
        errors=[
            (Case(T(1, 4, 1), 2), ValueError),
            (Case(T(1, 4, 1, 1), 3), ValueError),
            (Case(T(1, 4, 1, 1), 1), ValueError),
            (Case(T(1, 4, 4, 1), 2, 2), ValueError),
        ],
        vary=vary_maxout,
    ),
    Row(
        "nn.functional.gumbel_softmax",
        lambda x, temperature, axis=-1: np.exp(log_softmax(x / temperature, axis)),
        [Case(T("m", "n"), 1e20), Case(T("n", "m"), 1e20, axis=0), Case(T(), 1.0)],
        kinds="f",
        errors=[(Case(T(2), 0.0), ValueError), (Case(T(2), axis=1), ValueError)],
        vary=lambda d: Case(T(*d.shape(2)), 1e20, axis=d.axis(2)),
        differentiable=False,  # these temperatures drown the noise, and the gradient with it
    ),
    Row("softmax", torch_softmax, [*ALONG_AXES, Case(T("k", "m", "n"))], kinds="f", vary=vary_axis),
]
