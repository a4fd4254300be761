import functools
import itertools
import math

import numpy as np

from operators.rows_convolution import (
    any_format,
    pairs,
    per_axis,
    random_image,
    random_padding,
    rank_of,
)
from operators.table import Case, Fault, Row, T


def sliding(last, x, kernel_size, stride, padding, ceil_mode):
    """For each axis, each window's start and stop, and how much of it is image or padding."""
    lengths = np.broadcast_to(kernel_size, x.ndim - 2)
    strides = np.broadcast_to(stride or kernel_size, x.ndim - 2)
    widths = pairs(padding, x.shape[2:], lengths, strides, last)
    for size, length, step, (low, high) in zip(x.shape[2:], lengths, strides, widths):
        count = (math.ceil if ceil_mode else int)((size + low + high - length) / step) + 1
        starts = np.arange(count) * step - low
        yield [(max(s, 0), max(s + length, 0), min(length, size + high - s)) for s in starts]


def adaptive(x, output_size):
    counts = output_size if isinstance(output_size, list) else [output_size] * (x.ndim - 2)
    for size, count in zip(x.shape[2:], counts):
        edges = [i * size / (count or size) for i in range((count or size) + 1)]
        yield [(math.floor(a), math.ceil(b), None) for a, b in itertools.pairwise(edges)]


def pool(x, axes, reduce, dtype=float):
    """`reduce(elements, their positions, padded extents)` of one window after another."""
    axes, positions = list(axes), np.arange(math.prod(x.shape[2:])).reshape(x.shape[2:])
    result = np.empty((*x.shape[:2], *map(len, axes)), dtype)
    flat = x.reshape(*x.shape[:2], positions.size)
    for index in np.ndindex(result.shape[2:]):
        starts, stops, extents = zip(*[axis[i] for axis, i in zip(axes, index)])
        inside = positions[*map(slice, starts, stops)].ravel()
        result[..., *index] = reduce(flat[..., inside], inside, extents)
    return result


def maximum(x, axes, return_mask):
    axes = list(axes)
    result = pool(x, axes, lambda window, *_: window.max(-1))
    mask = pool(x, axes, lambda window, inside, _: inside[window.argmax(-1)], "int32")
    return (result, mask) if return_mask else result


@any_format
def max_pool(last, x, kernel_size, stride=None, padding=0, return_mask=False, ceil_mode=False):
    return maximum(x, sliding(last, x, kernel_size, stride, padding, ceil_mode), return_mask)


@any_format
def avg_pool(
    last,
    x,
    kernel_size,
    stride=None,
    padding=0,
    *,
    ceil_mode=False,
    exclusive=True,
    divisor_override=None,
):
    def mean(window, inside, extents):
        return window.sum(-1) / (
            divisor_override or (inside.size if exclusive else np.prod(extents))
        )

    return pool(x, sliding(last, x, kernel_size, stride, padding, ceil_mode), mean)


@any_format
def adaptive_avg_pool(_, x, output_size):
    return pool(x, adaptive(x, output_size), lambda window, *_: window.mean(-1))


def adaptive_max_pool(x, output_size, return_mask=False):
    return maximum(x, adaptive(x, output_size), return_mask)


def vary_pool(name, d):
    rank, options = rank_of(name), {"return_mask": d.flag()} if "max" in name else {}
    has_format = rank > 1 and "adaptive_max" not in name and not options.get("return_mask")
    x, data_format = random_image(d, d.integer(1, 3), d.shape(rank, rank, (4, 8)), has_format)
    if has_format:
        options["data_format"] = data_format
    if "adaptive" in name:
        sizes = [d.pick(None, *range(1, 10)) for _ in range(rank)]
        return Case(x, d.integer(1, 9) if rank == 1 or d.flag() else sizes, **options)
    stride, padding = d.pick(None, per_axis(d, rank, 1, 3)), random_padding(d, rank, data_format, 1)
    window = per_axis(d, rank, 2, 4)
    # A window that starts beyond the image would have no elements.
    fits = np.all(np.array(stride or window) < window) and padding != "valid"
    options["ceil_mode"] = bool(fits or padding == 0 == (stride or 0)) and d.flag()
    if "avg" in name:
        options["exclusive"] = d.flag()
        if rank > 1 and d.pick(False, False, True):
            options["divisor_override"] = d.integer(1, 5)
    return Case(x, window, stride, padding, **options)


def widths_of(x, kernel_size, stride, padding, data_format):
    last, rank = data_format[-1] == "C", x.ndim - 2
    lengths, strides = (np.broadcast_to(n, rank) for n in (kernel_size, stride or kernel_size))
    return pairs(padding, x.shape[1:-1] if last else x.shape[2:], lengths, strides, last)


def mask_with_odd_padding(x, kernel_size, stride=None, padding=0, return_mask=False, *_, **__):
    low, high = widths_of(x, kernel_size, stride, padding, "NCHW").T if return_mask else (0, 0)
    return np.any(high if padding == "SAME" else low != high)


def counts_uneven_padding(x, kernel_size, stride=None, padding=0, data_format="NCHW", **options):
    low, high = widths_of(x, kernel_size, stride, padding, data_format).T
    return not options.get("exclusive", True) and np.any(low != high)


def overrides_at_a_border(x, kernel_size, stride=None, padding=0, data_format="NCHW", **options):
    padded = widths_of(x, kernel_size, stride, padding, data_format).any()
    return "divisor_override" in options and (padded or options.get("ceil_mode"))


def faults_of(name):
    if name.startswith("max"):
        return [Fault("a mask drops SAME padding, and refuses uneven one", mask_with_odd_padding)]
    found = [
        Fault("the leading padding is counted in place of the trailing", counts_uneven_padding),
        Fault("a cut window's sum is scaled up to a whole one's", overrides_at_a_border),
    ]
    return found[: rank_of(name)] if name.startswith("avg") else []


def row(name, reference, cases, errors):
    return Row(
        f"nn.functional.{name}",
        reference,
        cases,
        kinds="f",
        errors=[(case, ValueError) for case in errors],
        vary=functools.partial(vary_pool, name),
        faults=faults_of(name),
    )


IMAGE = T(2, 3, 5, 5)

ROWS = [
    row(
        "max_pool1d",
        max_pool,
        [Case(T("m", 3, 9), 2, None, 0, True, True), Case(T("m", 1, 5), 6, 2)],
        [Case(IMAGE, 2), Case(T(1, 1, 5), 8, 2), Case(T(1, 1, 0), 1, 1, 1)],
    ),
    row(
        "max_pool2d",
        max_pool,
        [
            Case(T("m", 17, 7, 8), 3, 2, 1),
            Case(T("m", 3, 7, 6), [3, 2], [1, 2], [2, 0, 0, 1], True),
            Case(T("m", 5, 7, 40), 2, padding="SAME", data_format="NHWC"),
        ],
        [
            Case(IMAGE, 0),
            Case(IMAGE, [2, 2, 2]),
            Case(IMAGE, 2, 0),
            Case(IMAGE, 2, padding=-1),
            Case(IMAGE, 2, padding="VALID", ceil_mode=True),
            Case(IMAGE, 2, return_mask=True, data_format="NHWC"),
            Case(IMAGE, 2, data_format="nhwc"),
            Case(T(1, 1, 2, 2, dtype="complex64"), 2),
        ],
    ),
    row(
        "max_pool3d",
        max_pool,
        [
            Case(T("m", 2, 4, 5, 4), [2, 3, 2], 2, [0, 1, 1], True, True),
            Case(T("m", 4, 2, 4, 3), 2, data_format="NDHWC"),
        ],
        [Case(IMAGE, 2)],
    ),
    row(
        "avg_pool1d",
        avg_pool,
        [
            Case(T("m", 3, 9), 3, 2, 1),
            Case(T("m", 1, 5), 4, 2, 1, ceil_mode=True, exclusive=False),
            Case(T("m", 2, 5), 6, 2),
        ],
        [Case(IMAGE, 2)],
    ),
    row(
        "avg_pool2d",
        avg_pool,
        [
            Case(T("m", 17, 6, 5), 2),
            Case(T("m", 3, 7, 6), [3, 2], [1, 2], [2, 0, 0, 1], exclusive=False),
            Case(T("m", 6, 7, 40), 3, 2, ceil_mode=True, data_format="NHWC"),
            Case(T("m", 1, 5, 5), 3, 2, "SAME", divisor_override=5),
        ],
        [Case(IMAGE, 2, divisor_override=0), Case(IMAGE, 12, 1)],
    ),
    row(
        "avg_pool3d",
        avg_pool,
        [
            Case(T("m", 2, 4, 5, 4), [2, 3, 2], 2, [0, 1, 1], ceil_mode=True),
            Case(T("m", 2, 2, 2, 3), 2, data_format="NDHWC"),
        ],
        [Case(IMAGE, 2)],
    ),
    row(
        "adaptive_avg_pool1d",
        adaptive_avg_pool,
        [Case(T("m", 3, 10), 4), Case(T("m", 1, 3), 7)],
        [Case(T(1, 1, 0), 1)],
    ),
    row(
        "adaptive_avg_pool2d",
        adaptive_avg_pool,
        [
            Case(T("m", 40, 3, 5), 1),
            Case(T("m", 3, 6, 4), [2, None]),
            Case(T("m", 7, 5, 17), [3, 2], data_format="NHWC"),
        ],
        [Case(IMAGE, -1), Case(IMAGE, [2]), Case(IMAGE, 1.5)],
    ),
    row("adaptive_avg_pool3d", adaptive_avg_pool, [Case(T("m", 2, 5, 4, 3), 2)], [Case(IMAGE, 2)]),
    row("adaptive_max_pool1d", adaptive_max_pool, [Case(T("m", 3, 10), 4, True)], [Case(IMAGE, 2)]),
    row(
        "adaptive_max_pool2d",
        adaptive_max_pool,
        [Case(T("m", 17, 3, 5), 1), Case(T("m", 3, 7, 5), [3, 2], True)],
        [Case(IMAGE, [1, 2, 3])],
    ),
    row(
        "adaptive_max_pool3d",
        adaptive_max_pool,
        [Case(T("m", 2, 5, 4, 3), [2, None, 2]), Case(T("m", 1, 4, 2, 6), 2, True)],
        [Case(IMAGE, 2)],
    ),
]
