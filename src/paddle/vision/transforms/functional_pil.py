"""The transforms for Pillow's images. `functional` checks their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle.vision.image import pillow
from paddle.vision.transforms import _maths, functional_cv2
from paddle.vision.transforms._maths import Pair

_WARPING = ("nearest", "bilinear", "bicubic")
_RESIZING = (*_WARPING, "box", "lanczos", "hamming")


def _filter(interpolation: str, choices: Sequence[str]) -> Any:
    _maths.check_choice("interpolation", interpolation, choices)
    return pillow().Resampling[interpolation.upper()]


def _colour(img: Any, fill: Any) -> Any:
    if isinstance(fill, str):
        return fill
    values = _maths.per_channel(fill, len(img.getbands()))
    values = values if img.mode == "F" else tuple(map(round, values))
    return values if len(values) > 1 else values[0]


def _with_pixels(img: Any, pixels: np.ndarray) -> Any:
    """An image of the same mode and palette."""
    result = img.crop((0, 0, pixels.shape[1], pixels.shape[0]))
    result.frombytes((pillow().fromarray(pixels) if img.mode == "1" else pixels).tobytes())
    return result


def size_of(img: Any) -> tuple[int, int]:
    return img.height, img.width


def hflip(img: Any) -> Any:
    return img.transpose(pillow().Transpose.FLIP_LEFT_RIGHT)


def vflip(img: Any) -> Any:
    return img.transpose(pillow().Transpose.FLIP_TOP_BOTTOM)


def resize(img: Any, height: int, width: int, interpolation: str) -> Any:
    return img.resize((width, height), _filter(interpolation, _RESIZING))


def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    return img.crop((left, top, left + width, top + height))


def pad(img: Any, widths: Sequence[int], fill: Any, mode: str) -> Any:
    if mode == "constant":
        return pillow("ImageOps").expand(img, tuple(widths), _colour(img, fill))
    return _with_pixels(img, functional_cv2.pad(np.asarray(img), widths, fill, mode))


def _warp(img: Any, sources: np.ndarray, method: str, interpolation: str, fill: Any) -> Any:
    numbers = sources.ravel()[: 6 if method == "AFFINE" else 8].round(12).tolist()
    resample, colour = _filter(interpolation, _WARPING), _colour(img, fill)
    return img.transform(img.size, pillow().Transform[method], numbers, resample, fillcolor=colour)


def affine(img: Any, motion: Sequence[Any], interpolation: str, fill: Any) -> Any:
    return _warp(img, _maths.affine_sources(*motion), "AFFINE", interpolation, fill)


def perspective(img: Any, sources: np.ndarray, interpolation: str, fill: Any) -> Any:
    return _warp(img, sources, "PERSPECTIVE", interpolation, fill)


def rotate(
    img: Any, angle: float, interpolation: str, expand: bool, center: Pair | None, fill: Any
) -> Any:
    resample = _filter(interpolation, _WARPING)
    return img.rotate(angle, resample, expand, center, fillcolor=_colour(img, fill))


def to_grayscale(img: Any, channels: int) -> Any:
    return img.convert("L") if channels == 1 else img.convert("L").convert("RGB")


def adjust_brightness(img: Any, factor: float) -> Any:
    return pillow("ImageEnhance").Brightness(img).enhance(factor)


def adjust_contrast(img: Any, factor: float) -> Any:
    return pillow("ImageEnhance").Contrast(img).enhance(factor)


def adjust_saturation(img: Any, factor: float) -> Any:
    return pillow("ImageEnhance").Color(img).enhance(factor)


def adjust_hue(img: Any, share: float) -> Any:
    if pillow().getmodebase(img.mode) == "L":
        return img
    hue, *rest = img.convert("HSV").split()
    hue = hue.point([(level + int(share * 255)) % 256 for level in range(256)])
    result = pillow().merge("HSV", (hue, *rest)).convert(img.mode)
    if img.mode == "RGBA":
        result.putalpha(img.getchannel("A"))
    return result


def erase(img: Any, rows: slice, columns: slice, value: Any, inplace: bool) -> Any:
    result = _with_pixels(img, functional_cv2.erase(np.asarray(img), rows, columns, value, False))
    if inplace:
        img.paste(result)
    return img if inplace else result
