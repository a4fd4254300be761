"""The transforms for arrays [H, W] or [H, W, C]. `functional` checks their arguments."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle.vision.transforms import _maths
from paddle.vision.transforms._maths import Pair
from paddle.vision.transforms._resampling import converted, resized, warped

_CONTRAST_PIVOT = 74  # Paddle's, whatever the image's mean


def size_of(img: np.ndarray) -> tuple[int, int]:
    return img.shape[0], img.shape[1]


def hflip(img: np.ndarray) -> np.ndarray:
    return img[:, ::-1].copy()


def vflip(img: np.ndarray) -> np.ndarray:
    return img[::-1].copy()


def resize(img: np.ndarray, height: int, width: int, interpolation: str) -> np.ndarray:
    result = resized(np.atleast_3d(img), height, width, interpolation)
    return result.reshape(height, width, *img.shape[2:])


def crop(img: np.ndarray, top: int, left: int, height: int, width: int) -> np.ndarray:
    return img[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]


def pad(img: np.ndarray, widths: Sequence[int], fill: Any, mode: Any) -> np.ndarray:
    left, top, right, bottom = widths
    if mode != "constant":
        return np.pad(img, [(top, bottom), (left, right), (0, 0)][: img.ndim], mode)
    height, width, channels = np.atleast_3d(img).shape
    colour = converted(np.array(_maths.per_channel(fill, channels), float), img.dtype)
    result = np.full((top + height + bottom, left + width + right, *img.shape[2:]), colour)
    result[top : top + height, left : left + width] = img
    return result


def perspective(
    img: np.ndarray, sources: np.ndarray, interpolation: str, fill: Any, size: Any = None
) -> np.ndarray:
    size = size or size_of(img)
    result = warped(np.atleast_3d(img), sources, size, interpolation, fill)
    return result.reshape(*size, *img.shape[2:])


def affine(img: np.ndarray, motion: Sequence[Any], interpolation: str, fill: Any) -> np.ndarray:
    angle, translate, scale, shear, center = motion
    down, across = (math.tan(math.radians(degrees)) for degrees in shear)
    sheared = _maths.linear(1, across, down, 1) @ _maths.turn(-angle, scale)
    forward = _maths.shift(*translate) @ _maths.about(center, sheared)
    return perspective(img, np.linalg.inv(forward), interpolation, fill)


def rotate(
    img: np.ndarray, angle: float, interpolation: str, expand: bool, center: Pair | None, fill: Any
) -> np.ndarray:
    height, width = size = size_of(img)
    sources = _maths.about(center or (width / 2, height / 2), _maths.turn(angle))
    if expand:
        low, high = _maths.extent(sources, width, height)
        wide, tall = (high - low).tolist()
        sources, size = (
            sources @ _maths.shift((width - wide) / 2, (height - tall) / 2),
            (tall, wide),
        )
    return perspective(img, sources, interpolation, fill, size)


def _colours(img: np.ndarray) -> np.ndarray:
    """The channels as floats, without alpha."""
    pixels = np.atleast_3d(img)
    if pixels.shape[2] not in (1, 3, 4):
        raise ValueError(f"needs an image of 1, 3 or 4 channels, got shape {list(img.shape)}")
    return pixels[..., :3].astype(np.result_type(img, np.float32))


def _recoloured(img: np.ndarray, colours: np.ndarray) -> np.ndarray:
    result = img.copy()
    np.atleast_3d(result)[..., :3] = converted(colours, img.dtype)
    return result


def _grey(colours: np.ndarray) -> np.ndarray:
    if colours.shape[2] == 1:
        return colours
    return colours @ np.array(_maths.LUMA, colours.dtype)[:, None]


def to_grayscale(img: np.ndarray, channels: int) -> np.ndarray:
    return converted(_grey(_colours(img)), img.dtype).repeat(channels, 2)


def _stretched(img: np.ndarray, factor: float, pivot: float) -> np.ndarray:
    levels = np.arange(256) if img.dtype == np.uint8 else img.astype(float)
    white = np.iinfo(img.dtype).max if img.dtype.kind == "u" else 255
    levels = ((levels - pivot) * factor + pivot).clip(0, white).astype(img.dtype)
    return levels.take(img) if img.dtype == np.uint8 else levels


def adjust_brightness(img: np.ndarray, factor: float) -> np.ndarray:
    return _stretched(img, factor, 0)


def adjust_contrast(img: np.ndarray, factor: float) -> np.ndarray:
    return _stretched(img, factor, _CONTRAST_PIVOT)


def adjust_saturation(img: np.ndarray, factor: float) -> np.ndarray:
    colours = _colours(img)
    return _recoloured(img, colours * factor + _grey(colours[..., ::-1]) * (1 - factor))


def adjust_hue(img: np.ndarray, share: float) -> np.ndarray:
    colours = _colours(img)
    if colours.shape[2] == 1:
        return img
    blue, green, red = np.moveaxis(colours, 2, 0)
    return _recoloured(img, np.stack(_maths.turned_hue(np, red, green, blue, share)[::-1], 2))


def erase(img: np.ndarray, rows: slice, columns: slice, value: Any, inplace: bool) -> np.ndarray:
    result = img if inplace else img.copy()
    value = converted(np.asarray(value, float), img.dtype)
    (result if value.ndim == 2 else np.atleast_3d(result))[rows, columns] = value
    return result
