import functools
import itertools

import numpy as np

from operators.rows_convolution import any_format, per_axis, random_image, random_padding
from operators.rows_pooling import maximum, pool, sliding
from operators.rows_resampling import row
from operators.table import Case, Fault, T


@any_format
def lp_pool(last, x, p, kernel_size, stride=None, padding=0, ceil_mode=False):
    def norm(window, *_):
        if np.isinf(p):
            return window.max(-1) if p > 0 else window.min(-1)
        return (window**p).sum(-1) ** (1 / p)

    return pool(x, sliding(last, x, kernel_size, stride, padding, ceil_mode), norm)


def vary_lp_pool(rank, d):
    x, data_format = random_image(d, d.integer(1, 3), d.shape(rank, rank, (4, 8)))
    p = d.pick(1, 2, 4.0, float("inf"), 2.5, 0.5)
    x = T(*x.shape, low=0.2) if p in (2.5, 0.5) else x
    window, stride = per_axis(d, rank, 2, 4), d.pick(None, per_axis(d, rank, 1, 3))
    padding = random_padding(d, rank, data_format, 1) if rank > 1 else d.integer(0, 1)
    return Case(x, p, window, stride, padding, data_format=data_format)


def fractional_windows(size, count, length, u):
    single = np.float32
    step, u = single(size - length) / single(max(count - (length > 0), 1)), single(u)
    if not length:
        base = size // count
        u *= min(single(base + 2) / step - 1, single(size + 1 - base) / step - (count - 1))
    edges = [int((i + u) * step) - int(u * step) for i in range(count + 1)]
    return [(a, a + length if length else b, None) for a, b in itertools.pairwise(edges)]


def fractional_max_pool(x, output_size, kernel_size=None, random_u=None, return_mask=False):
    counts, lengths = (np.resize(n, x.ndim - 2).tolist() for n in (output_size, kernel_size or 0))
    axes = [fractional_windows(*axis, random_u) for axis in zip(x.shape[2:], counts, lengths)]
    return maximum(x, axes, return_mask)


def vary_fractional(rank, d):
    x = T(*d.shape(2, 2, (1, 2)), *d.shape(rank, rank, (7, 10)))
    window = d.pick(None, per_axis(d, rank, 2, 3))
    return Case(x, per_axis(d, rank, 2, 5), window, d.real(0.01, 0.99), d.flag())


def max_unpool(x, indices, kernel_size, stride=None, padding=0, output_size=None):
    usual = (np.array(x.shape[2:]) - 1) * (stride or kernel_size) + kernel_size
    extents = output_size[2 - x.ndim :] if output_size else usual - 2 * np.array(padding)
    y = np.zeros((*x.shape[:2], np.prod(extents)), x.dtype)
    for place in np.ndindex(x.shape):
        y[*place[:2], indices[place]] = x[place]
    return y.reshape(*x.shape[:2], *extents)


def distinct(array):
    """Even indices that differ within each image."""
    flat = array.reshape(*array.shape[:2], np.prod(array.shape[2:]))
    return flat.argsort(-1).reshape(array.shape) * 2


def unpooling(shape, *args, **options):
    return Case(T(*shape), T(*shape, high=99, dtype="int32", prepare=distinct), *args, **options)


def vary_unpool(rank, d):
    shape, stride = d.shape(rank + 2, rank + 2, (2, 4)), d.integer(2, 3)
    if d.flag():
        return unpooling(shape, stride + 2, stride, per_axis(d, rank, 0, 1))
    extents = [size * stride + d.integer(0, 1) for size in shape[2:]]
    return unpooling(shape, stride, output_size=shape[:2] * (rank == 1 or d.flag()) + extents)


IMAGE, ONES = T(2, 3, 5, 5), T(2, 3, 5, 5, low=1, high=2, dtype="int64")
REPEATED = Fault(
    "at a repeated index, the elements that were overwritten get a gradient too",
    lambda x, indices, *_, **__: indices.dtype == "int64",
    "gradients",
)

ROWS = [
    row(
        "lp_pool1d",
        lp_pool,
        [Case(T("m", 3, 9), 2, 2, ceil_mode=True), Case(T("m", 2, 6, low=0.5), -1, 3, 2, 1)],
        [Case(IMAGE, 2, 2)],
        vary=functools.partial(vary_lp_pool, 1),
    ),
    row(
        "lp_pool2d",
        lp_pool,
        [
            Case(T("m", 6, 5, 17, low=0.2), 3, [3, 2], 2, 1, data_format="NHWC"),
            Case(T("m", 2, 4, 4), float("inf"), 2),
            Case(T("m", 2, 4, 4), -float("inf"), 2),
        ],
        [Case(IMAGE, 0, 2), Case(IMAGE, float("nan"), 2), Case(IMAGE, 2, 0)],
        vary=functools.partial(vary_lp_pool, 2),
        faults=[Fault("minus infinity gives ones", lambda x, p, *_, **__: p == -np.inf)],
    ),
    row(
        "fractional_max_pool2d",
        fractional_max_pool,
        [Case(T("m", 3, 7, 10), [5, 4], None, 0.3, True), Case(T("m", 17, 6, 9), 3, [2, 4], 0.8)],
        [Case(IMAGE, 6), Case(IMAGE, 0), Case(IMAGE, 4, 3), Case(IMAGE, 2, random_u=1.0)],
        vary=functools.partial(vary_fractional, 2),
    ),
    row(
        "fractional_max_pool3d",
        fractional_max_pool,
        [Case(T("m", 2, 4, 5, 3), [3, 2, 1], None, 0.6, True)],
        [Case(IMAGE, 2)],
        vary=functools.partial(vary_fractional, 3),
    ),
    row(
        "max_unpool1d",
        max_unpool,
        [unpooling(["m", 3, 5], 2), unpooling(["m", 1, 4], 3, 2, output_size=[3, 1, 10])],
        [Case(IMAGE, ONES, 2)],
        "if",
        vary=functools.partial(vary_unpool, 1),
    ),
    row(
        "max_unpool2d",
        max_unpool,
        [
            unpooling(["m", 17, 3, 4], [3, 2], 2, [1, 0]),
            Case(T("m", 2, 2, 2), T("m", 2, 2, 2, low=0, high=3, dtype="int64"), 2),
        ],
        [
            Case(IMAGE, IMAGE, 2),
            Case(IMAGE, T(2, 3, 5, 4, low=0, dtype="int64"), 2),
            Case(IMAGE, T(2, 3, 5, 5, low=100, high=101, dtype="int64"), 2),
            Case(IMAGE, T(2, 3, 5, 5, low=-1, high=0, dtype="int64"), 2),
            Case(IMAGE, ONES, 2, output_size=[12, 10]),
            Case(IMAGE, ONES, 2, output_size=[10]),
            Case(IMAGE, ONES, 2, padding=5),
            Case(IMAGE, ONES, 2, data_format="NHWC"),
        ],
        "if",
        vary=functools.partial(vary_unpool, 2),
        faults=[REPEATED],
    ),
    row(
        "max_unpool3d",
        max_unpool,
        [unpooling(["m", 2, 2, 1, 3], 2, output_size=[5, 2, 7])],
        [Case(IMAGE, ONES, 2)],
        "if",
        vary=functools.partial(vary_unpool, 3),
    ),
]
