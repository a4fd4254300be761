import numpy as np

import paddle
from operators.rows_convolution import EPSILON, any_format, plus, random_image
from operators.rows_resampling import row
from operators.table import Case, Fault, T


@any_format
def group_norm(_, x, num_groups, epsilon=1e-5, weight=None, bias=None):
    rows = x.reshape(len(x), num_groups, np.prod(x.shape[1:]) // num_groups)
    rows = (rows - rows.mean(2, keepdims=True)) / np.sqrt(rows.var(2, keepdims=True) + epsilon)
    scale = 1 if weight is None else weight.reshape(-1, *[1] * (x.ndim - 2))
    return plus(rows.reshape(x.shape) * scale, bias)


def instance_norm(x, weight=None, bias=None, eps=1e-5, data_format="NCHW"):
    channels = x.shape[-1 if data_format[-1] == "C" else 1]
    return group_norm(x, channels, eps, weight, bias, data_format=data_format)


@any_format
def local_response_norm(_, x, size, alpha=1e-4, beta=0.75, k=1):
    neighbours = [x[:, max(c - size // 2, 0) : c + (size + 1) // 2] for c in range(x.shape[1])]
    return x / (k + alpha * np.stack([(part**2).sum(1) / size for part in neighbours], 1)) ** beta


def rms_norm(x, normalized_shape, weight=1, eps=1e-5):
    axes = tuple(range(-len(normalized_shape), 0))
    inverse = ((x * x).mean(axes, keepdims=True) + eps) ** -0.5
    return x * inverse * weight, inverse.squeeze(axes)


def rms_in_one_dtype(x, *args, **options):
    return [part.astype(x.dtype) for part in paddle.nn.functional.rms_norm(x, *args, **options)]


def affine(d, channels):
    return {name: T(channels) for name in ("weight", "bias") if d.pick(True, True, False)}


def vary_group_norm(d):
    groups, members = d.shape(2, 2, (1, 3))
    x, data_format = random_image(d, groups * members, d.shape(1, 3, (2, 4)))
    return Case(
        x, groups, d.pick(1e-5, 0.1), **affine(d, groups * members), data_format=data_format
    )


def vary_instance_norm(d):
    channels = d.integer(1, 4)
    x, _ = random_image(d, channels, d.shape(1, 3, (3, 5)), may_be_last=False)
    return Case(x, **affine(d, channels), eps=d.pick(1e-5, 0.1))


def vary_response(d):
    x, data_format = random_image(d, d.integer(1, 6), d.shape(1, 3))
    settings = d.real(0.1, 2), d.real(0.1, 2), d.real(0.5, 2)
    return Case(x, d.integer(1, 7), *settings, data_format=data_format)


def vary_rms(d):
    shape = d.shape(1, 2)
    return Case(T(*d.shape(0, 2), *shape), shape, *[T(*shape)] * d.flag(), eps=d.real(0.01, 1))


def unweighted(x, num_groups, epsilon=1e-5, weight=None, *_, **__):
    return weight is None


IMAGE = T(2, 4, 3, 3)

ROWS = [
    row(
        "group_norm",
        group_norm,
        [
            Case(T("m", 18, 3, 4), 3, EPSILON, T(18), T(18)),
            Case(T("m", 5, 34), 2, EPSILON, None, T(34), data_format="NLC"),
            Case(T("m", 6, low=5, high=9), 1, EPSILON),
        ],
        [
            Case(IMAGE, 3),
            Case(IMAGE, 0),
            Case(T(4), 2),
            Case(IMAGE, 2, -1.0),
            Case(IMAGE, 2, weight=T(2)),
            Case(IMAGE, 2, data_format="CHW"),
        ],
        vary=vary_group_norm,
        faults=[Fault("without a weight it is not the finite difference", unweighted, "gradients")],
        tolerance=2,
    ),
    row(
        "instance_norm",
        instance_norm,
        [
            Case(T("m", 17, 3, 4), weight=T(17), bias=T(17), eps=EPSILON),
            Case(T("m", 5, 3), eps=EPSILON, data_format="NLC"),
        ],
        [Case(T(4)), Case(IMAGE, bias=T(3))],
        vary=vary_instance_norm,
        tolerance=2,
        faults=[Fault("data_format is ignored", lambda x, **options: "data_format" in options)],
    ),
    row(
        "local_response_norm",
        local_response_norm,
        [Case(T("m", 6, 3, 7), 3, 0.5), Case(T(2, "m", 17), 4, 1, 2, 3, data_format="NLC")],
        [Case(T(2, 4), 3), Case(IMAGE, 0), Case(IMAGE, 3, data_format="CHW")],
        vary=vary_response,
    ),
    row(
        "rms_norm",
        rms_norm,
        [Case(T("m", 37), [37], T(37), eps=EPSILON), Case(T("m", 2, 3, 4), [3, 4], T(3, 4))],
        [Case(IMAGE, [4]), Case(IMAGE, [3], T(4)), Case(IMAGE, [3], eps=-1)],
        call=rms_in_one_dtype,
        vary=vary_rms,
    ),
]
