"""Pooling the bins of rectangles in images [N, C, H, W]. `owners` says in which image each is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape

_INT64 = np.dtype(np.int64)
_BLOCK = 1 << 16  # elements that stay in the cache from one NumPy call to the next
_BOXES = 64  # in one product


def _owners_kernel(counts: np.ndarray, images: int, total: int) -> np.ndarray:
    if counts.min(initial=0) < 0 or counts.sum(dtype=np.float64) != total:
        raise ValueError(f"the counts {counts.tolist()} do not share out {total} boxes")
    return np.arange(images).repeat(counts)


def _owners_type(counts: Any, images: Any, total: Any) -> tuple[Shape, np.dtype]:
    if counts.dtype.kind not in "iu" or sizes.shapes_differ(counts.shape, (images,)):
        given = f"{counts.dtype}{list(counts.shape)}"
        raise ValueError(f"needs a whole count of boxes for each of {images} images, got {given}")
    return (total,), _INT64


owners_of = Primitive("owners_of", _owners_kernel, _owners_type)
"""The image of each of `total` boxes, given how many each image has."""


def _check_finite(*arrays: np.ndarray) -> None:
    for array in arrays:
        if not np.isfinite(array).all():
            raise ValueError(f"boxes must be finite, got {array[~np.isfinite(array)][0]}")


def _sampling_kernel(
    start: np.ndarray, length: np.ndarray, bins: int, size: int, samples: int
) -> np.ndarray:
    _check_finite(start, length)
    width = (length / bins)[:, None, None]
    counts = np.full_like(width, samples) if samples > 0 else np.ceil(width)
    begins, step = start[:, None, None] + np.arange(bins)[:, None] * width, width / counts
    if samples > 0:
        numbers = np.arange(samples)
    else:  # several are over half a pixel apart, so only so many can fall inside the image
        most = int(min(counts.max(initial=0), 2 * size + 8))
        numbers = np.fmax(np.floor((-1 - begins) / step) - 1, 0) + np.arange(most)
    places = begins + (numbers + 0.5) * step
    inside = (numbers < counts) & (places >= -1) & (places <= size)
    box, row, _ = np.nonzero(inside)
    places, share = places[inside].clip(0, max(size - 1, 0)), 1 / counts[box, 0, 0]
    before = (box * bins + row) * (size + 2) + places.astype(np.int64)
    weights = np.concatenate([(1 - places % 1) * share, places % 1 * share])
    table = np.bincount(
        np.concatenate([before, before + 1]), weights, len(start) * bins * (size + 2)
    )
    return table.reshape(len(start), bins, size + 2)[..., :size].copy()


sampling_weights = Primitive(
    "sampling_weights",
    _sampling_kernel,
    lambda start, length, bins, size, samples: ((start.shape[0], bins, size), start.dtype),
)
"""Each pixel's weight in the mean of a bin's linear samples: `samples`, or about one a pixel."""


def _edges_kernel(
    start: np.ndarray, length: np.ndarray, bins: int, size: int, whole: bool
) -> np.ndarray:
    _check_finite(start, length)
    start, steps = start[:, None], np.arange(bins + 1, dtype=start.dtype) * (length / bins)[:, None]
    places, shift = (steps, start) if whole else (steps + start, 0)
    edges = np.floor(places[:, :-1]) + shift, np.ceil(places[:, 1:]) + shift
    return np.stack(edges, 2).clip(0, size)


bin_edges = Primitive(
    "bin_edges", _edges_kernel, lambda start, length, bins, **_: ((start.shape[0], bins, 2), _INT64)
)
"""The first pixel that each bin touches, and the one after its last. `whole` starts are exact."""


def _largest_kernel(
    x: np.ndarray, owners: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Steps through the pixels of many bins at once. Bins of like size go together."""
    _, channels, height, width = x.shape
    result = np.zeros((len(owners), rows.shape[1], columns.shape[1], channels), np.int64)
    if not (x.size and result.size):
        return result.transpose(0, 3, 1, 2)
    pixels = np.ascontiguousarray(x.transpose(0, 2, 3, 1)).reshape(-1, channels)
    corner = (owners[:, None, None] * height + rows[:, :, None, 0]) * width + columns[:, None, :, 0]
    tall, wide = np.broadcast_arrays(np.diff(rows), np.diff(columns).transpose(0, 2, 1))
    corner, areas, wide = corner.ravel(), (tall * wide).ravel(), wide.ravel()
    order, has_nan = np.argsort(-areas)[: np.count_nonzero(areas)], np.isnan(x).any()
    for bins in np.array_split(order, 1 + len(order) * channels // _BLOCK):
        first, last, row = corner[bins], areas[bins] - 1, wide[bins]
        largest, step_of = pixels[first], np.zeros((len(bins), channels), np.int32)
        steps = np.minimum.outer(np.arange(last.max(initial=0) + 1), last)
        places = first + steps // row * width + steps % row
        for step in range(1, len(places)):
            values = pixels.take(places[step], 0)
            wins = (values > largest) | (values != values) if has_nan else values > largest
            np.maximum(step_of, wins * np.int32(step), out=step_of)
            np.maximum(largest, values, out=largest)
        places += first // (height * width) * (channels - 1) * height * width
        found = places.take(step_of * len(bins) + np.arange(len(bins))[:, None])
        result.reshape(-1, channels)[bins] = found + np.arange(channels) * height * width
    return result.transpose(0, 3, 1, 2)


largest_in_bins = Primitive(
    "largest_in_bins",
    _largest_kernel,
    lambda x, *bins: (_sums_type(x, *bins, separate=False)[0], _INT64),  # type: ignore[misc]
    widen=True,
)
"""The flat position of the first maximum between each bin's edges; any position if it is empty."""


def _crops(owners: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Iterator[Any]:
    """For each box that has weights: its number, the index of its pixels, and those weights."""
    if not (rows.size and columns.size):
        return
    used: Any = [weights.any(1) for weights in (rows, columns)]
    bounds = [[u.argmax(1).tolist(), (u.shape[1] - u[:, ::-1].argmax(1)).tolist()] for u in used]
    for box in np.flatnonzero(used[0].any(1) & used[1].any(1)).tolist():
        ys, xs = (slice(first[box], end[box]) for first, end in bounds)
        yield box, (owners[box], ys, xs), rows[box, :, ys], columns[box, :, xs]


def _careful_sums(crop: np.ndarray, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
    """A pixel that is not finite reaches only the bins in which it has weight."""
    lines = np.stack([np.tensordot(y[y != 0], crop[y != 0], 1) for y in ys])
    return np.stack([x[x != 0] @ lines[:, x != 0] for x in xs], 1)


def _batches(owners: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """An image and a few of its boxes at a time."""
    for image in np.unique(owners):
        boxes = np.flatnonzero(owners == image)
        yield from ((image, boxes[k : k + _BOXES]) for k in range(0, len(boxes), _BOXES))


def _sums_kernel(
    x: np.ndarray, owners: np.ndarray, rows: np.ndarray, columns: np.ndarray, separate: bool
) -> np.ndarray:
    count, channels, tall, wide = _sums_type(x, owners, rows, columns, separate)[0]
    result = np.zeros((count, tall, wide, channels), x.dtype)
    finite = np.isfinite(x).all()
    if separate and finite:
        planes = np.ascontiguousarray(x).reshape(len(x), channels, tall, wide, *x.shape[2:])
        for image, boxes in _batches(owners):
            lines = planes[image] @ columns[boxes].transpose(1, 2, 0).copy()
            result[boxes] = np.einsum(
                "cijyr,iyr->rijc", lines, np.moveaxis(rows[boxes], 0, 2).copy()
            )
        return result.transpose(0, 3, 1, 2)
    pixels = np.ascontiguousarray(x.transpose(0, 2, 3, 1))
    for box, where, ys, xs in _crops(owners, rows, columns) if x.size else ():
        crop = pixels[where]
        if finite:
            sums = xs @ (ys @ crop.reshape(len(crop), -1)).reshape(tall, *crop.shape[1:])
        else:
            sums = _careful_sums(crop, ys, xs)
        if separate:
            sums = np.einsum("ijcij->ijc", sums.reshape(tall, wide, channels, tall, wide))
        result[box] = sums
    return result.transpose(0, 3, 1, 2)


def _sums_type(x: Any, owners: Any, rows: Any, columns: Any, separate: bool) -> tuple[Shape, Any]:
    channels, bins = x.shape[1], (rows.shape[1], columns.shape[1])
    if separate and sizes.is_known(channels) and channels % (bins[0] * bins[1]):
        raise ValueError(f"{channels} channels do not divide among {list(bins)} bins")
    return (owners.shape[0], channels // (bins[0] * bins[1] if separate else 1), *bins), x.dtype


def _spread_kernel(
    g: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    separate: bool,
    shape: Shape,
) -> np.ndarray:
    if separate:
        planes = np.zeros((shape[0], *g.shape[1:], *shape[2:]), g.dtype)
        for image, boxes in _batches(owners):
            lines = np.einsum("rcij,riy->cijyr", g[boxes], rows[boxes], order="C")
            planes[image] += lines @ columns[boxes].transpose(1, 0, 2)
        return planes.reshape(shape)
    result = np.zeros((shape[0], *shape[2:], shape[1]), g.dtype)
    for box, where, ys, xs in _crops(owners, rows, columns) if g.size else ():
        crop, own = result[where], np.ascontiguousarray(g[box].transpose(1, 2, 0))
        crop += (ys.T @ (xs.T @ own).reshape(len(ys), -1)).reshape(crop.shape)
    return result.transpose(0, 3, 1, 2)


def _sums_rule(g: Any, separate: bool, *operands: Any) -> list[Any]:
    x, *bins = operands
    return [_spread(g, *bins, separate=separate, shape=x._shape), None, None, None]


weighted_bins = Primitive(
    "weighted_bins", _sums_kernel, _sums_type, vjp=_sums_rule, arity=4, widen=True
)
"""Each bin's sum, under its weights for `rows` and `columns`; of its own channels if `separate`."""

_spread: Primitive = Primitive(
    "spread_bins",
    _spread_kernel,
    lambda g, *_, separate, shape: (shape, g.dtype),
    vjp=lambda g, separate, *operands: [
        weighted_bins(g, *operands[1:], separate=separate),
        *[None] * 3,
    ],
    arity=4,
    widen=True,
)
