import numpy as np

import paddle
from operators.rows_convolution import any_format, per_axis, random_image
from operators.rows_resampling import row
from operators.table import Case, Fault, T

MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def pad(x, pad, mode="constant", value=0, data_format="NCHW", pad_from_left_axis=True):
    pairs = np.reshape(pad, (-1, 2)).tolist()
    if len(pairs) == x.ndim - 2 and data_format[-1] == "C":
        pairs.insert(0, [0, 0])
    if len(pairs) < x.ndim or not pad_from_left_axis:
        pairs = [[0, 0]] * (x.ndim - len(pairs)) + pairs[::-1]
    options = {"mode": MODES[mode]} if mode in MODES else {"constant_values": value}
    x = np.pad(x, np.maximum(pairs, 0), **options)
    return x[*[slice(max(-low, 0), min(high, 0) or None) for low, high in pairs]]


def vary_pad(d):
    if d.pick(True, False, False):
        shape = d.shape(1, 5)
        count = 2 * d.pick(len(shape), d.integer(1, len(shape)))
        widths = d.shape(count, count, (0, 3))
        return Case(T(*shape), widths, value=d.integer(-3, 3), pad_from_left_axis=d.flag())
    sizes = d.shape(1, 3, (4, 6))
    x, data_format = random_image(d, d.integer(1, 3), sizes)
    mode = d.pick("constant", *MODES)
    widths = [d.integer(-1, 3 if mode == "reflect" else 7) for _ in sizes * 2]
    return Case(x, widths, mode, d.integer(-3, 3), data_format)


def pad_by_tensors(x, widths, mode="constant"):
    return paddle.nn.functional.pad(x, paddle.to_tensor(widths, "int32"), mode)


@any_format
def pixel_shuffle(_, x, r):
    y = np.empty((len(x), x.shape[1] // r**2, x.shape[2] * r, x.shape[3] * r), x.dtype)
    for i, j in np.ndindex(r, r):
        y[..., i::r, j::r] = x[:, i * r + j :: r * r]
    return y


@any_format
def pixel_unshuffle(_, x, r):
    y = np.empty((len(x), x.shape[1] * r**2, x.shape[2] // r, x.shape[3] // r), x.dtype)
    for i, j in np.ndindex(r, r):
        y[:, i * r + j :: r * r] = x[..., i::r, j::r]
    return y


@any_format
def channel_shuffle(_, x, groups):
    return x[:, np.arange(x.shape[1]).reshape(groups, -1).T.ravel()]


@any_format
def temporal_shift(_, x, seg_num, shift_ratio=0.25):
    first, second = int(x.shape[1] * shift_ratio), int(x.shape[1] * 2 * shift_ratio)
    y = x.copy()
    y[:, :second] = 0
    for frame in range(len(x)):
        if frame % seg_num:
            y[frame, :first] = x[frame - 1, :first]
            y[frame - 1, first:second] = x[frame, first:second]
    return y


def vary_shuffle(d, channel_power, size_power):
    factor = d.integer(1, 3)
    sizes = [size * factor**size_power for size in d.shape(2, 2)]
    x, data_format = random_image(d, d.integer(1, 3) * factor**channel_power, sizes)
    return Case(x, factor, data_format=data_format)


def vary_shift(d):
    frames = d.integer(1, 4)
    x = T(frames * d.integer(1, 2), *d.shape(3, 3, (1, 9)))
    return Case(x, frames, d.real(0.05, 0.49), data_format=d.pick("NCHW", "NHWC"))


def patch_positions(extents, kernel_sizes, strides=1, paddings=0, dilations=1):
    """[tap, patch]: where each lies in the flat image, or -1 in the padding."""
    lengths, strides, dilations = (np.resize(v, 2) for v in (kernel_sizes, strides, dilations))
    image = np.arange(np.prod(extents)).reshape(extents)
    image = np.pad(image, np.resize(paddings, (2, 2)).T, constant_values=-1)
    patches = np.lib.stride_tricks.sliding_window_view(image, (lengths - 1) * dilations + 1)
    patches = patches[*[slice(None, None, step) for step in (*strides, *dilations)]]
    return patches.reshape(-1, np.prod(lengths)).T


def unfold(x, *geometry):
    positions = patch_positions(x.shape[2:], *geometry)
    flat = x.reshape(*x.shape[:2], np.prod(x.shape[2:]))
    columns = flat[..., positions] * (positions >= 0)
    return columns.reshape(len(x), x.shape[1] * len(positions), positions.shape[1])


def fold(x, output_sizes, *geometry):
    extents = np.resize(output_sizes, 2)
    positions = patch_positions(extents, *geometry)
    x = x.reshape(len(x), x.shape[1] // len(positions), *positions.shape)
    y = np.zeros((*x.shape[:2], np.prod(extents) + 1), x.dtype)
    np.add.at(y, (..., positions), x)
    return y[..., :-1].reshape(*x.shape[:2], *extents)


def random_patches(d):
    paddings = d.pick(per_axis(d, 2, 0, 2), d.shape(4, 4, (0, 2)))
    return per_axis(d, 2, 1, 3), per_axis(d, 2, 1, 3), paddings, per_axis(d, 2, 1, 2)


def vary_fold(d):
    extents, geometry = d.shape(2, 2, (5, 8)), random_patches(d)
    taps, count = patch_positions(extents, *geometry).shape
    return Case(T(d.integer(1, 2), taps * d.integer(1, 3), count), extents, *geometry)


def pads_unevenly(x, output_sizes, kernel_sizes, strides=1, paddings=0, dilations=1):
    return not np.array_equal(*np.resize(paddings, (2, 2)))


IMAGE, ALL = T(2, 3, 4, 5), "buifc"

ROWS = [
    row(
        "pad",
        pad,
        [
            Case(T("m", 17, 3, 4), [1, 2, 0, 3], value=1),
            Case(T("m", "n"), [1, 0, 2, 3]),
            Case(T("m", "n"), [1, 0, 2, 3], pad_from_left_axis=False),
            Case(T(2, 2, 3, "m"), [2, 1]),
            Case(T("m", 3, 5), [-1, 2]),
            Case(T("m", 4, 3, 17), [2, 1, 3, -1], "reflect", data_format="NHWC"),
            Case(T("m", 2, 2, 1, 3), [1, 2, 3, 0, 0, 1], "replicate"),
            Case(T("m", 2, 3), [7, 2], "circular"),
        ],
        [
            Case(IMAGE, [1, 1, 1]),
            Case(T(3), [1, 1, 1, 1]),
            Case(T(3), [-1, 1]),
            Case(T(3), [0.5, 1]),
            Case(T(3), [1, 1], value=T(2)),
            Case(IMAGE, [-3, -3, 0, 0]),
            Case(IMAGE, [5, 0, 0, 0], "reflect"),
            Case(IMAGE, [1, 1], "reflect"),
            Case(T(1, 1, 0), [1, 1], "circular"),
            Case(IMAGE, [1, 1, 1, 1], "edge"),
            Case(IMAGE, [1, 1, 1, 1], data_format="NCL"),
        ],
        ALL,
        vary=vary_pad,
    ),
    row(
        "pad[tensors]",
        pad,
        [Case(T("m", 2, 3, 4), [1, -2, 0, 3]), Case(T("m", 2, 4), [1, 3], "reflect")],
        call=pad_by_tensors,
        vary=lambda d: Case(IMAGE, d.shape(4, 4, (0, 3)), d.pick("constant", *MODES)),
    ),
    row(
        "pad[value]",
        lambda x, widths, value: pad(x, widths, value=value),
        [Case(T("m", "n"), [1, 0, 2, 3], T())],
        call=lambda x, widths, value: paddle.nn.functional.pad(x, widths, value=value),
        vary=lambda d: Case(IMAGE, d.shape(8, 8, (0, 2)), T()),
    ),
    row(
        "zeropad2d",
        pad,
        [Case(T("m", 3, 2, 4), [1, 2, 0, 3], data_format="NHWC")],
        [Case(IMAGE, [1, 1, 1])],
        ALL,
        vary=lambda d: Case(IMAGE, d.shape(4, 4, (0, 3)), data_format=d.pick("NCHW", "NHWC")),
    ),
    row(
        "pixel_shuffle",
        pixel_shuffle,
        [
            Case(T("m", 8, 3, 17), 2),
            Case(T("m", 1, 2, 18), 3, data_format="NHWC"),
            Case(T(1, 4, 0, 2), 2),
        ],
        [Case(IMAGE, 2), Case(IMAGE, 0), Case(IMAGE, 1.0), Case(T(4, 2, 2), 2)],
        ALL,
        vary=lambda d: vary_shuffle(d, 2, 0),
    ),
    row(
        "pixel_unshuffle",
        pixel_unshuffle,
        [Case(T("m", 3, 4, 18), 2), Case(T("m", 3, 6, 2), 3, data_format="NHWC")],
        [Case(IMAGE, 2), Case(IMAGE, -1), Case(IMAGE, 1, "NCL")],
        ALL,
        vary=lambda d: vary_shuffle(d, 0, 1),
    ),
    row(
        "channel_shuffle",
        channel_shuffle,
        [Case(T("m", 6, 3, 7), 2), Case(T(2, "m", 2, 18), 3, data_format="NHWC")],
        [Case(IMAGE, 2), Case(IMAGE, 0)],
        ALL,
        vary=lambda d: vary_shuffle(d, 1, 0),
    ),
    row(
        "temporal_shift",
        temporal_shift,
        [Case(T(6, 9, "m", 2), 3), Case(T(4, 2, "m", 17), 2, 0.4, data_format="NHWC")],
        [Case(IMAGE, 3), Case(IMAGE, 2.0), Case(IMAGE, 2, 0.5), Case(IMAGE, 2, 0)],
        ALL,
        vary=vary_shift,
    ),
    row(
        "unfold",
        unfold,
        [Case(T("m", 3, 5, 6), 3), Case(T("m", 2, 6, 7), [2, 3], [2, 1], [1, 0, 2, 1], [1, 2])],
        [Case(T(3, 4, 5), 2), Case(IMAGE, 5), Case(IMAGE, [2] * 3), Case(IMAGE, 2, 1, [1] * 3)],
        ALL,
        vary=lambda d: Case(T(*d.shape(2, 2), *d.shape(2, 2, (5, 8))), *random_patches(d)),
    ),
    row(
        "fold",
        fold,
        [Case(T("m", 12, 12), [4, 5], 2), Case(T("m", 6, 12), 6, [2, 3], [2, 1], [1, 0, 0, 2], 2)],
        [Case(IMAGE, 4, 2), Case(T(1, 4, 2), 2, 2), Case(T(1, 5, 1), 2, 2), Case(T(1, 4, 1), 0, 2)],
        "ifc",
        vary=vary_fold,
        faults=[Fault("the leading padding is counted in place of the trailing", pads_unevenly)],
    ),
]
