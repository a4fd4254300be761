"""Resizing and warping arrays [H, W, C] as OpenCV does, by OpenCV if it is installed."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddle.vision import image
from paddle.vision.transforms import _maths

_FLAGS = {"nearest": 0, "bilinear": 1, "bicubic": 2, "area": 3, "lanczos": 4}
_RADII = {"bilinear": 1, "area": 1, "bicubic": 2, "lanczos": 4}
Taps = list[tuple[np.ndarray, np.ndarray]]  # positions, and their weights


def converted(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Floats in `dtype`: rounded and clipped, if that is an integer type."""
    if dtype.kind in "iu":
        values = np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return (values >= 0.5 if dtype.kind == "b" else values).astype(dtype, copy=False)


def _opencv_for(pixels: np.ndarray, interpolation: str) -> Any:
    _maths.check_choice("interpolation", interpolation, _FLAGS)
    if not pixels.size:
        raise ValueError(f"cannot resample an empty image of shape {list(pixels.shape)}")
    known = pixels.dtype in ("uint8", "uint16", "int16", "float32", "float64")
    return image.opencv() if known and pixels.shape[2] <= 4 else None


def _taps(places: np.ndarray, interpolation: str) -> Taps:
    if interpolation == "nearest":
        return [(np.rint(places), np.ones(()))]
    radius = _RADII[interpolation]
    positions = np.add.outer(np.arange(1 - radius, 1 + radius), np.floor(places))
    d = abs(positions - places)
    if interpolation == "bicubic":
        weights = np.where(d < 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (d - 1) * (d - 2) ** 2)
    else:
        weights = np.sinc(d) * np.sinc(d / radius) if interpolation == "lanczos" else 1 - d
    return list(zip(positions, weights / weights.sum(0)))


def _resizing_taps(old: int, new: int, interpolation: str, shrinks: bool) -> Taps:
    step = 1 / (new / old)
    starts = np.arange(new) * step
    if interpolation == "nearest":
        return _taps(np.floor(starts), interpolation)
    if interpolation != "area":
        return _taps(starts + (step - 1) / 2, interpolation)
    if not shrinks:
        first = np.floor(starts)
        beyond = np.arange(1, new + 1) - (first + 1) * (new / old)
        return _taps(first + np.maximum(beyond, 0) % 1, interpolation)
    positions = np.add.outer(np.arange(int(step) + 2), np.floor(starts))
    overlaps = np.minimum(positions + 1, starts + step) - np.maximum(positions, starts)
    return list(zip(positions, overlaps.clip(0) / step))


def resized(pixels: np.ndarray, height: int, width: int, interpolation: str) -> np.ndarray:
    if cv2 := _opencv_for(pixels, interpolation):
        return cv2.resize(pixels, (width, height), interpolation=_FLAGS[interpolation])
    result: Any = pixels
    wide = np.result_type(pixels, np.float32)
    shrinks = height <= pixels.shape[0] and width <= pixels.shape[1]
    for axis, new in enumerate((height, width)):
        old, shape = pixels.shape[axis], (-1, *[1] * (2 - axis))
        taps = _resizing_taps(old, new, interpolation, shrinks)
        parts = [(result.take(at.astype(int), axis, mode="clip"), w) for at, w in taps]
        if interpolation == "nearest":
            result = parts[0][0]
        else:
            result = sum(part * weight.astype(wide).reshape(shape) for part, weight in parts)
    return result if interpolation == "nearest" else converted(result, pixels.dtype)


def warped(
    pixels: np.ndarray, sources: np.ndarray, size: tuple[int, int], interpolation: str, fill: Any
) -> np.ndarray:
    """The image of `size` whose pixel (x, y) is read where `sources` takes it."""
    height, width, channels = pixels.shape
    colour = _maths.per_channel(fill, channels)
    if cv2 := _opencv_for(pixels, interpolation):
        flags = _FLAGS[interpolation] | cv2.WARP_INVERSE_MAP
        plain = sources[2].tolist() == [0, 0, 1]
        warp, matrix = (cv2.warpAffine, sources[:2]) if plain else (cv2.warpPerspective, sources)
        return warp(pixels, matrix, size[::-1], flags=flags, borderValue=colour)
    framed = np.empty((height + 2, width + 2, channels), np.result_type(pixels, np.float32))
    framed[:] = colour
    framed[1:-1, 1:-1] = pixels
    with np.errstate(all="ignore"):
        places = _maths.mapped(sources, np.arange(size[1]), np.arange(size[0])[:, None])
    columns, rows = (
        [
            ((at + 1).clip(0, count + 1).astype(int), weight.astype(framed.dtype)[..., None])
            for at, weight in _taps(np.nan_to_num(place, nan=-9).clip(-9, count + 9), interpolation)
        ]
        for place, count in zip(places, (width, height))
    )
    flat = framed.reshape(-1, channels)
    terms = (flat.take(y * (width + 2) + x, 0) * (u * v) for y, u in rows for x, v in columns)
    return converted(np.asarray(sum(terms)), pixels.dtype)
