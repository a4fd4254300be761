import functools
import itertools

import numpy as np

import paddle
from operators.rows_convolution import random_image
from operators.rows_pooling import adaptive_avg_pool
from operators.table import Case, Fault, Row, T

LINEAR = {1: "linear", 2: "bilinear", 3: "trilinear"}


def keys(distance, a):
    d = np.abs(distance)
    near, far = np.polyval([a + 2, -a - 3, 0, 1], d), a * np.polyval([1, -5, 8, -4], d)
    return np.where(d < 1, near, far * (d < 2))


def tent(distance):
    return np.maximum(1 - np.abs(distance), 0)


def resizing_matrix(old, new, step, mode, centred, antialias):
    """How much of each old element goes into each new one."""
    if mode == "nearest":
        places = np.arange(new, dtype="float32") * np.float32(step)
        return np.eye(old, dtype=bool)[places.astype(int)]
    rows = np.arange(new)[:, None]
    if antialias:
        distance = (np.arange(old) + 0.5 - (rows + 0.5) * step) / max(step, 1)
        weights = keys(distance, -0.5) if mode == "bicubic" else tent(distance)
        return weights / weights.sum(1, keepdims=True)
    columns = np.arange(-3, old + 3)
    distance = columns - ((rows + 0.5) * step - 0.5 if centred else rows * step)
    weights = keys(distance, -0.75) if mode == "bicubic" else tent(distance)
    return weights @ np.eye(old)[np.clip(columns, 0, old - 1)]


def interpolate(
    x,
    size=None,
    scale_factor=None,
    mode="nearest",
    align_corners=False,
    align_mode=0,
    data_format="NCHW",
    recompute_scale_factor=None,
    antialias=False,
):
    last = data_format[-1] == "C"
    x = np.moveaxis(x, -1, 1) if last else x
    old = np.array(x.shape[2:])
    new = np.array(size) if scale_factor is None else (old * scale_factor).astype(int)
    steps = old / new
    if scale_factor is not None and not recompute_scale_factor:
        steps = 1 / np.broadcast_to(scale_factor, len(old))
    if align_corners:
        steps = (old - 1) / np.maximum(new - 1, 1)
    if align_corners or (mode in ("bilinear", "bicubic") and not antialias):
        steps = steps * (new > 1)
    centred = not align_corners and (align_mode == 0 or mode == "bicubic")
    if mode == "area":
        x = adaptive_avg_pool(x, new.tolist())
    elif np.any(old != new):
        for axis, how in enumerate(zip(old, new, steps), 2):
            matrix = resizing_matrix(*how, mode, centred, antialias)
            x = np.moveaxis(np.moveaxis(x, axis, -1) @ matrix.T, -1, axis)
    return np.moveaxis(x, 1, -1) if last else x


def vary_resizing(d, modes, options=True):
    mode = d.pick(*modes)
    rank = {"bicubic": 2, "nearest": d.integer(2, 3)}.get(mode) or d.pick(1, 2, 2, 3)
    mode = LINEAR[rank] if mode == "linear" else mode
    x, data_format = random_image(d, d.integer(1, 3), d.shape(rank, rank, (3, 9)))
    settings = {"mode": mode, "data_format": data_format.replace("L", "W")}
    if mode == "area" or d.flag():
        settings["size"] = d.shape(rank, rank, (1, 14))
    else:
        scales = [d.pick(1, 2, 3.0, d.real(0.4, 2.5), d.real(0.4, 2.5)) for _ in range(rank)]
        settings["scale_factor"] = d.pick(scales, scales[0])
        if options and d.flag():
            settings["recompute_scale_factor"] = True
    if mode not in ("nearest", "area"):
        settings |= {"align_corners": d.flag(), "align_mode": d.integer(0, 1)}
    if options and mode in ("bilinear", "bicubic") and d.flag():
        settings["antialias"] = True
    return Case(x, **settings)


def grid_sample(x, grid, mode="bilinear", padding_mode="zeros", align_corners=True):
    result = np.zeros((len(x), *grid.shape[1:-1], x.shape[1]))
    axes = []
    for size, unit in zip(x.shape[2:], np.moveaxis(grid, -1, 0)[::-1]):
        if padding_mode == "reflection":
            unit = 1 - np.abs((unit + 1) % 4 - 2)
        place = (unit + 1) / 2 * (size - 1) if align_corners else ((unit + 1) * size - 1) / 2
        place = place if padding_mode == "zeros" else np.clip(place, 0, size - 1)
        place = np.rint(place) if mode == "nearest" else place
        axes.append([(index, tent(place - index)) for index in range(size)])
    for pixel in itertools.product(*axes):
        index, weights = zip(*pixel)
        result += np.einsum("n...,nc->n...c", np.prod(weights, 0), x[:, :, *index])
    return np.moveaxis(result, -1, 1)


def vary_grid_sample(d):
    rank, batch = d.integer(2, 3), d.integer(1, 3)
    return Case(
        T(batch, *d.shape(rank + 1, rank + 1)),
        T(batch, *d.shape(rank, rank), rank, low=d.pick(-1, -6), high=1.5),
        d.pick("bilinear", "nearest"),
        d.pick("zeros", "border", "reflection"),
        d.flag(),
    )


def affine_grid(theta, out_shape, align_corners=True):
    def units(size):
        if align_corners and size > 1:
            return np.linspace(-1, 1, size)
        return np.linspace(-1, 1, 2 * size + 1)[1::2]

    points = np.meshgrid(*map(units, out_shape[2:]), indexing="ij")[::-1]
    return np.einsum("nij,j...->n...i", theta, [*points, np.ones(out_shape[2:])])


def vary_affine_grid(d):
    rank, batch = d.integer(2, 3), d.integer(1, 3)
    return Case(T(batch, rank, rank + 1), [batch, *d.shape(rank + 1, rank + 1)], d.flag())


def row(name, reference, cases, errors=(), kinds="f", **options):
    errors = [(case, ValueError) for case in errors]
    return Row(f"nn.functional.{name}", reference, cases, kinds, errors=errors, **options)


def area_with_channels_last(x, *args, mode="nearest", data_format="NCHW", **options):
    return mode == "area" and data_format[-1] == "C"


def recomputes_with_channels_last(x, *args, data_format="NCHW", **options):
    return options.get("recompute_scale_factor") and data_format[-1] == "C"


def resize_by_tensors(x, size=None, scale_factor=None):
    size, scale_factor = (value and paddle.to_tensor(value) for value in (size, scale_factor))
    return paddle.nn.functional.interpolate(x, size, scale_factor)


RECOMPUTED = Fault("recompute_scale_factor ignores data_format", recomputes_with_channels_last)
IMAGE, GRID = T(2, 3, 4, 5), T(2, 3, 3, 2)

ROWS = [
    row(
        "interpolate[nearest]",
        interpolate,
        [
            Case(T("m", 17, 3, 4), scale_factor=2),
            Case(T("m", 3, 2, 5), [6, 2], data_format="NHWC"),
            Case(T("m", 2, 2, 3, 3), scale_factor=[1, 3, 2], data_format="NDHWC"),
            Case(T("m", 2, 5, 7), scale_factor=[1.7, 0.6]),
            Case(
                T("m", 3, 5, 2), scale_factor=1.5, data_format="NHWC", recompute_scale_factor=True
            ),
        ],
        [
            Case(IMAGE),
            Case(IMAGE, [2, 2], 2),
            Case(IMAGE, [2]),
            Case(IMAGE, [0, 2]),
            Case(IMAGE, scale_factor=0.1),
            Case(IMAGE, scale_factor=float("inf")),
            Case(IMAGE, scale_factor=[2]),
            Case(IMAGE, scale_factor="2"),
            Case(T(1, 1, 0, 2), [2, 2]),
            Case(IMAGE, [2, 2], align_corners=True),
            Case(IMAGE, [2, 2], antialias=True),
            Case(IMAGE, [2, 2], recompute_scale_factor=True),
            Case(IMAGE, [2, 2], data_format="NCW"),
        ],
        kinds="buif",
        call=paddle.nn.functional.interpolate,
        vary=functools.partial(vary_resizing, modes=["nearest"]),
        faults=[RECOMPUTED],
    ),
    row(
        "interpolate[tensors]",
        interpolate,
        [Case(T("m", 2, 3, 4), [5, 3]), Case(T("m", 2, 3, 4), scale_factor=[1.5, 2.25])],
        call=resize_by_tensors,
        vary=lambda d: Case(IMAGE, d.shape(2, 2, (1, 9))),
    ),
    row(
        "interpolate",
        interpolate,
        [
            Case(T("m", 17, 3, 4), scale_factor=2, mode="bilinear"),
            Case(T("m", 7, 3), [4], mode="linear", align_mode=1, data_format="NWC"),
            Case(T("m", 1, 2, 3, 4), [3, 2, 6], mode="trilinear", align_corners=True),
            Case(T("m", 5, 4, 3), scale_factor=1.3, mode="bicubic", data_format="NHWC"),
            Case(T("m", 2, 9, 4), [4, 7], mode="bicubic", antialias=True),
            Case(T("m", 2, 5, 7), [3, 2], mode="area"),
        ],
        [
            Case(IMAGE, [2, 2], mode="linear"),
            Case(IMAGE, [2, 2], mode="lanczos"),
            Case(IMAGE, [2, 2], mode="bilinear", align_mode=2),
            Case(IMAGE, [2, 2], mode="bilinear", align_corners=1),
        ],
        vary=functools.partial(vary_resizing, modes=["linear", "linear", "bicubic", "area"]),
        faults=[RECOMPUTED, Fault("mode 'area' ignores data_format", area_with_channels_last)],
    ),
    row(
        "upsample",
        interpolate,
        [Case(T("m", 2, 3, 4), [5, 6], mode="bilinear")],
        [Case(IMAGE)],
        vary=functools.partial(vary_resizing, modes=["nearest", "linear"], options=False),
    ),
    row(
        "grid_sample",
        grid_sample,
        [
            Case(T("m", 17, 4, 5), T("m", 3, 6, 2, low=-1.4, high=1.4)),
            Case(T("m", 2, 3, 2, 4), T("m", 2, 3, 2, 3), "bilinear", "border", False),
            Case(T("m", 1, 4, 3), T("m", 2, 5, 2, low=-6, high=6), padding_mode="reflection"),
            Case(T("m", 3, 4, 3), T("m", 2, 5, 2, dtype="float32"), "nearest", "zeros", False),
        ],
        [
            Case(IMAGE, GRID, "bicubic"),
            Case(IMAGE, GRID, padding_mode="wrap"),
            Case(IMAGE, GRID, align_corners="yes"),
            Case(IMAGE, T(3, 3, 3, 2)),
            Case(IMAGE, T(2, 3, 3, 3)),
            Case(T(2, 3, 4), T(2, 3, 1)),
        ],
        vary=vary_grid_sample,
        faults=[Fault("x and grid must have one dtype", lambda x, g, *_, **__: x.dtype != g.dtype)],
    ),
    row(
        "affine_grid",
        affine_grid,
        [Case(T("m", 2, 3), [3, 1, 4, 19]), Case(T("m", 3, 4), [3, 2, 2, 1, 3], False)],
        [Case(T(2, 3, 3), [2, 1, 4, 4]), Case(T(2, 2, 3), [4, 4]), Case(T(2, 2, 3), [2, 1, -1, 4])],
        vary=vary_affine_grid,
        faults=[
            Fault(
                "an axis of size 1 with align_corners gives NaN",
                lambda theta, shape, corners=True: corners and 1 in shape[2:],
            )
        ],
    ),
]
