import functools
import re

import numpy as np

import paddle
from operators.table import Case, Fault, Row, T

EPSILON = 0.5  # with a small one, the sum of the squared results hardly depends on the input


def pairs(padding, sizes, reaches, strides, last):
    """The padding before and after each spatial axis."""
    if isinstance(padding, str):
        totals = np.maximum((-(-np.array(sizes) // strides) - 1) * strides + reaches - sizes, 0)
        totals *= padding.upper() == "SAME"
        return np.stack([totals // 2, totals - totals // 2], 1)
    padding = np.array(padding)
    if padding.ndim == 2:
        return padding[1:-1] if last else padding[2:]
    if padding.size == 2 * len(sizes):
        return padding.reshape(-1, 2)
    return np.stack([np.broadcast_to(padding, len(sizes))] * 2, 1)


def any_format(reference):
    """`reference` takes its images with channels first, and is told where they were."""

    @functools.wraps(reference)
    def call(x, *args, data_format="NCHW", **options):
        last = data_format[-1] == "C"
        result = reference(last, np.moveaxis(x, -1, 1) if last else x, *args, **options)
        return np.moveaxis(result, 1, -1) if last else result

    return call


def geometry(last, x, weight, stride, padding, dilation):
    strides, dilations = (np.broadcast_to(value, x.ndim - 2) for value in (stride, dilation))
    reaches = (np.array(weight.shape[2:]) - 1) * dilations + 1
    return strides, dilations, reaches, pairs(padding, x.shape[2:], reaches, strides, last)


def taps(weight, groups, counts, strides, dilations):
    """For each tap, its matrix over all channels, and the key of the elements that it touches."""
    rows, columns = weight.shape[0] // groups, weight.shape[1]
    for tap in np.ndindex(weight.shape[2:]):
        matrix = np.zeros((groups, rows, groups, columns), weight.dtype)
        for group in range(groups):
            matrix[group, :, group] = weight[group * rows : (group + 1) * rows, :, *tap]
        starts = np.array(tap) * dilations
        key = (..., *map(slice, starts, starts + counts * strides, strides))
        yield matrix.reshape(groups * rows, -1), key


def plus(y, bias):
    return y if bias is None else y + bias.reshape(-1, *[1] * (y.ndim - 2))


@any_format
def conv(last, x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
    strides, dilations, reaches, widths = geometry(last, x, weight, stride, padding, dilation)
    x = np.pad(x, [(0, 0), (0, 0), *widths])
    counts = (x.shape[2:] - reaches) // strides + 1
    parts = taps(weight, groups, counts, strides, dilations)
    return plus(sum(np.einsum("kc,nc...->nk...", matrix, x[key]) for matrix, key in parts), bias)


@any_format
def conv_transpose(
    last,
    x,
    weight,
    bias=None,
    stride=1,
    padding=0,
    output_padding=0,
    *,
    dilation=1,
    groups=1,
    output_size=None,
):
    strides, dilations, reaches, widths = geometry(last, x, weight, stride, padding, dilation)
    counts = np.array(x.shape[2:])
    y = np.zeros((len(x), weight.shape[1] * groups, *(counts * strides + reaches)), x.dtype)
    for matrix, key in taps(weight, groups, counts, strides, dilations):
        y[key] += np.einsum("kc,nk...->nc...", matrix, x)
    sizes = output_size or (counts - 1) * strides + reaches - widths.sum(1) + output_padding
    return plus(y[..., *map(slice, widths[:, 0], widths[:, 0] + sizes)], bias)


def batch_norm(
    x, mean, variance, weight=1, bias=0, training=False, epsilon=1e-5, data_format="NCHW"
):
    axis = -1 if data_format in ("NLC", "NHWC", "NDHWC") else 1
    x = np.moveaxis(x, axis, -1)
    if training and x.size:
        rows = x.reshape(-1, x.shape[-1])
        mean, variance = rows.mean(0), rows.var(0)
    return np.moveaxis((x - mean) / np.sqrt(variance + epsilon) * weight + bias, -1, axis)


def train_batch_norm(x, weight=None, bias=None, data_format="NCHW"):
    channels = x.shape[-1 if data_format[-1] == "C" else 1]
    running = paddle.zeros([channels]), paddle.ones([channels])
    return paddle.nn.functional.batch_norm(
        x, *running, weight, bias, True, 0.9, EPSILON, data_format
    )


def rank_of(name):
    return int(re.search(r"(\d)d", name)[1])


def random_image(d, channels, sizes, may_be_last=True):
    """A batch, and its `data_format`."""
    axes, batch = ["L", "HW", "DHW"][len(sizes) - 1], d.integer(1, 3)
    if may_be_last and d.flag():
        return T(batch, *sizes, channels), f"N{axes}C"
    return T(batch, channels, *sizes), f"NC{axes}"


def per_axis(d, rank, low, high):
    return d.pick(d.integer(low, high), d.shape(rank, rank, (low, high)))


def random_padding(d, rank, data_format, most):
    """In any of its spellings."""
    widths = [d.shape(2, 2, (0, most)) for _ in range(rank)]
    nested = [[0, 0], *widths, [0, 0]] if data_format[-1] == "C" else [[0, 0], [0, 0], *widths]
    flat = [width for pair in widths for width in pair]
    return d.pick(per_axis(d, rank, 0, most), flat, nested, d.pick("SAME", "valid"))


def vary_conv(name, d):
    rank, transposed = rank_of(name), "transpose" in name
    groups, inner, outer = d.shape(3, 3, (1, 3))
    x, data_format = random_image(d, groups * inner, d.shape(rank, rank, (5, 7)))
    channels = (groups * inner, outer) if transposed else (groups * outer, inner)
    options = {
        "bias": d.pick(None, T(groups * outer)),
        "stride": per_axis(d, rank, 1, 3),
        "padding": random_padding(d, rank, data_format, 2),
        "dilation": d.pick(1, per_axis(d, rank, 1, 2)),
    }
    if transposed and d.flag():
        strides = np.broadcast_to(options["stride"], rank)
        options["output_padding"] = [d.integer(0, int(stride) - 1) for stride in strides]
    weight = T(*channels, *d.shape(rank, rank, (1, 3)))
    return Case(x, weight, **options, groups=groups, data_format=data_format)


def same_and_dilated(x, weight, bias=None, stride=1, padding=0, dilation=1, *_, **__):
    return padding == "SAME" and np.max(dilation) > 1


def vary_batch_norm(d):
    channels = d.integer(1, 4)
    x, data_format = random_image(d, channels, d.shape(1, 3))
    statistics, affine = (T(channels), variances(channels)), [T(channels)] * d.pick(0, 1, 2, 2)
    return Case(x, *statistics, *affine, epsilon=d.pick(1e-5, 1e-3), data_format=data_format)


def vary_training(d):
    channels = d.integer(1, 4)
    x, data_format = random_image(d, channels, d.shape(1, 3, (2, 4)))
    return Case(x, *[T(channels)] * d.pick(0, 1, 2, 2), data_format=data_format)


def row(name, reference, cases, errors, kinds="f"):
    return Row(
        f"nn.functional.{name}",
        reference,
        cases,
        kinds,
        tolerance=2,
        errors=[(case, ValueError) for case in errors],
        vary=functools.partial(vary_conv, name) if "conv" in name else vary_batch_norm,
        faults=[Fault("with SAME padding the dilation is ignored", same_and_dilated)]
        * ("conv" in name),
    )


def variances(count):
    return T(count, low=0.5)


IMAGE, FILTERS = T(2, 4, 5, 5), T(4, 4, 3, 3)

ROWS = [
    row(
        "conv1d",
        conv,
        [
            Case(T("m", 3, 20), T(17, 3, 4), T(17), 3, [2, 1], 2),
            Case(T("m", 9, 6), T(4, 3, 2), None, 2, "SAME", groups=2, data_format="NLC"),
            Case(T(2, 1, "m"), T(2, 1, 3), padding=[[0, 0], [0, 0], [2, 3]]),
            Case(T("m", 2, 7), T(3, 2, 3), padding="SAME", dilation=2),
        ],
        [Case(IMAGE, FILTERS), Case(T(1, 2, 3), T(1, 2, 4))],
        kinds="fc",
    ),
    row(
        "conv2d",
        conv,
        [
            Case(T("m", 3, 9, 8), T(17, 3, 3, 3), T(17), padding=1),
            Case(T("m", 40, 5, 4), T(3, 40, 1, 1), stride=2, padding="valid"),
            Case(T("m", 1, 9, 11), T(40, 1, 3, 2), T(1), [2, 3], [0, 2, 3, 1], [2, 1]),
            Case(T("m", 17, 6, 7), T(17, 1, 3, 3), T(17), 2, "SAME", 2, 17),
            Case(
                T("m", 6, 5, 6),
                T(9, 2, 2, 3),
                T(9),
                1,
                [[0, 0], [1, 0], [2, 1], [0, 0]],
                groups=3,
                data_format="NHWC",
            ),
        ],
        [
            Case(T(4, 5, 5), FILTERS),
            Case(IMAGE, T(4, 4, 3)),
            Case(IMAGE, T(4, 3, 3, 3)),
            Case(IMAGE, T(3, 2, 3, 3), groups=2),
            Case(IMAGE, T(4, 4, 0, 3)),
            Case(IMAGE, T(4, 4, 3, 3, dtype="float64")),
            Case(IMAGE, FILTERS, T(3)),
            Case(IMAGE, FILTERS, 1.0),
            Case(IMAGE, FILTERS, stride=0),
            Case(IMAGE, FILTERS, stride=[2]),
            Case(IMAGE, FILTERS, stride=1.5),
            Case(IMAGE, FILTERS, dilation=3),
            Case(IMAGE, FILTERS, groups=0),
            Case(IMAGE, FILTERS, padding=-1),
            Case(IMAGE, FILTERS, padding="full"),
            Case(IMAGE, FILTERS, padding=[1, 1, 1]),
            Case(IMAGE, FILTERS, padding=[[0, 0], [1, 1], [1, 1], [0, 0]]),
            Case(IMAGE, FILTERS, data_format="NCL"),
        ],
    ),
    row(
        "conv3d",
        conv,
        [
            Case(T("m", 3, 4, 5, 6), T(5, 3, 2, 3, 2), T(5), [1, 2, 1], [1, 0, 2], [1, 1, 2]),
            Case(T("m", 3, 4, 3, 4), T(8, 1, 2, 2, 3), None, 2, "SAME", 1, 4, data_format="NDHWC"),
        ],
        [Case(IMAGE, FILTERS)],
    ),
    row(
        "conv1d_transpose",
        conv_transpose,
        [
            Case(T("m", 17, 6), T(17, 3, 4), T(3), 3, [2, 1], 2, dilation=2),
            Case(T("m", 5, 4), T(4, 3, 3), None, 2, "SAME", groups=2, data_format="NLC"),
        ],
        [Case(T(1, 2, 1), T(2, 2, 3), padding=2)],
        kinds="fc",
    ),
    row(
        "conv2d_transpose",
        conv_transpose,
        [
            Case(T("m", 3, 4, 5), T(3, 17, 3, 3), T(17), 2, 1, [1, 0]),
            Case(T("m", 40, 3, 3), T(40, 1, 2, 1), None, [3, 2], [0, 1, 0, 0], output_size=[9, 6]),
            Case(T("m", 4, 3, 3), T(3, 1, 3, 2), T(3), dilation=2, groups=3, data_format="NHWC"),
            Case(T("m", 2, 4, 5), T(2, 3, 3, 3), padding="SAME", dilation=2),
        ],
        [
            Case(IMAGE, T(3, 4, 3, 3)),
            Case(IMAGE, FILTERS, groups=3),
            Case(IMAGE, FILTERS, T(4), groups=2),
            Case(IMAGE, FILTERS, stride=2, output_padding=2),
            Case(IMAGE, FILTERS, stride=2, output_size=13),
            Case(IMAGE, FILTERS, stride=2, output_size=[11] * 3),
            Case(IMAGE, FILTERS, stride=2, output_padding=1, output_size=12),
        ],
    ),
    row(
        "conv3d_transpose",
        conv_transpose,
        [
            Case(T("m", 4, 2, 3, 2), T(4, 3, 2, 3, 2), T(6), 2, [0, 1, 0], 1, groups=2),
            Case(T("m", 2, 2, 2, 1), T(1, 3, 2, 2, 2), None, 2, output_size=5, data_format="NDHWC"),
        ],
        [Case(IMAGE, FILTERS)],
    ),
    row(
        "batch_norm",
        batch_norm,
        [
            Case(T("m", 17, 3, 4), T(17), variances(17), T(17), T(17)),
            Case(T("m", 2, 3), T(3), variances(3), epsilon=0.1, data_format="NLC"),
        ],
        [
            Case(T(4), T(4), T(4)),
            Case(IMAGE, T(4), T(5)),
            Case(IMAGE, T(4), T(4, dtype="int64")),
            Case(IMAGE, T(4), T(4), T(1)),
            Case(IMAGE, T(4), T(4), epsilon=-1),
            Case(IMAGE, T(4), T(4), data_format="CHW"),
        ],
    ),
    Row(
        "nn.functional.batch_norm[training]",
        lambda x, *affine, **options: batch_norm(
            x, 0, 1, *affine, training=True, epsilon=EPSILON, **options
        ),
        [
            Case(T("m", 17, 3, 4), T(17), T(17)),
            Case(T("m", 2, 5, 40), T(40), data_format="NHWC"),
            Case(T("m", 1, 2, 3, 2, low=5, high=9)),
            Case(T(9, 3), T(3), T(3)),
        ],
        kinds="f",
        call=train_batch_norm,
        vary=vary_training,
    ),
]
