"""The transforms for tensors [C, H, W] or [N, C, H, W]. `functional` checks their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import paddle
from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views
from oarlock.primitives.arithmetic import rint, where
from paddle.nn import functional as F
from paddle.vision.transforms import _maths
from paddle.vision.transforms._maths import Pair

_LUMA = (0.2989, 0.587, 0.114)


def _floats(img: Tensor) -> Tensor:
    return maps.widened(maps.floating(img))


def _like(img: Tensor, values: Tensor) -> Tensor:
    """Floats in the dtype of `img`."""
    if img.dtype.kind in "iu":
        limits = np.iinfo(img.dtype.numpy)
        values = paddle.clip(rint(values), limits.min, limits.max)
    return maps.cast(values, img.dtype)


def _colour(img: Tensor, fill: Any) -> Tensor:
    values = _maths.per_channel(fill, img._shape[-3] if np.ndim(fill) else 1)
    return paddle.to_tensor(values, img.dtype).reshape([-1, 1, 1])


def size_of(img: Tensor) -> tuple[Any, Any]:
    return img._shape[-2], img._shape[-1]


def hflip(img: Tensor) -> Tensor:
    return paddle.flip(img, -1)


def vflip(img: Tensor) -> Tensor:
    return paddle.flip(img, -2)


def resize(img: Tensor, height: int, width: int, interpolation: str) -> Tensor:
    _maths.check_choice("interpolation", interpolation, ("nearest", "bilinear", "bicubic", "area"))
    result = F.interpolate(img if img.ndim == 4 else img[None], [height, width], mode=interpolation)
    return result if img.ndim == 4 else result[0]


def crop(img: Tensor, top: Any, left: Any, height: Any, width: Any) -> Tensor:
    for axis, start, length in ((img.ndim - 2, top, height), (img.ndim - 1, left, width)):
        img = views.narrow(img, axis, *[sizes.deferred(max, n, 0) for n in (start, start + length)])
    return img


def pad(img: Tensor, widths: Sequence[int], fill: Any, mode: str) -> Tensor:
    left, top, right, bottom = widths
    height, width = size_of(img)
    if mode == "constant":
        shape = (*img._shape[:-2], top + height + bottom, left + width + right)
        inside = (*[views.WHOLE] * (img.ndim - 2), (top, top + height, 1), (left, left + width, 1))
        return views.put_slice(views.broadcast_to(_colour(img, fill), shape), inside, img)
    for axis, size, before, after in ((-2, height, top, bottom), (-1, width, left, right)):
        places, last = creation.iota(before + size + after) - before, size - 1
        if mode == "edge":
            places = where(places < 0, 0, where(places > last, last, places))
        else:
            repeats = int(mode == "symmetric")
            period = sizes.deferred(max, (last + repeats) * 2, 1)
            places = places % period
            places = where(places > last, -places + (period - repeats), places)
        img = indexing.take(img, places, img.ndim + axis)
    return img


def known_size(img: Tensor) -> tuple[int, int]:
    if not sizes.is_known(size_of(img)):
        raise NotImplementedError("warping an image whose size is known only at run time")
    return size_of(img)


def perspective(
    img: Tensor, sources: np.ndarray, interpolation: str, fill: Any, size: Any = None
) -> Tensor:
    _maths.check_choice("interpolation", interpolation, ("nearest", "bilinear"))
    height, width = known_size(img)
    rows, columns = size = size or (height, width)
    planes = views.reshape(_floats(img), (1, -1, height, width))
    to_unit = _maths.shift(-1, -1) @ _maths.linear(2 / width, 0, 0, 2 / height)
    y, x = (paddle.arange(count, dtype=planes.dtype) + 0.5 for count in size)
    grid = paddle.stack(list(_maths.mapped(to_unit @ sources, x, y[:, None])), -1)[None]
    result, covered = (
        F.grid_sample(values, grid, interpolation, align_corners=False)
        for values in (planes, creation.full((1, 1, height, width), 1, planes.dtype))
    )
    result = views.reshape(result, (*img._shape[:-2], rows, columns))
    return _like(img, result + (1 - covered[0]) * _colour(result, fill))


def affine(img: Tensor, motion: Sequence[Any], interpolation: str, fill: Any) -> Tensor:
    return perspective(img, _maths.affine_sources(*motion), interpolation, fill)


def rotate(
    img: Tensor, angle: float, interpolation: str, expand: bool, center: Pair | None, fill: Any
) -> Tensor:
    height, width = size = known_size(img)
    sources = _maths.about(center or (width / 2, height / 2), _maths.turn(angle))
    if expand:
        low, high = _maths.extent(_maths.shift(-width / 2, -height / 2) @ sources, width, height)
        wide, tall = (high - low).tolist()
        sources, size = (
            sources @ _maths.shift((width - wide) / 2, (height - tall) / 2),
            (tall, wide),
        )
    return perspective(img, sources, interpolation, fill, size)


def _channels(img: Tensor) -> list[Tensor]:
    if img._shape[-3] not in (1, 3):
        raise ValueError(f"needs an image of 1 or 3 channels, got shape {list(img._shape)}")
    return paddle.split(_floats(img), img._shape[-3], -3)


def _grey(img: Tensor) -> Tensor:
    first, *rest = _channels(img)
    return first * _LUMA[0] + rest[0] * _LUMA[1] + rest[1] * _LUMA[2] if rest else first


def to_grayscale(img: Tensor, channels: int) -> Tensor:
    return paddle.concat([_like(img, _grey(img))] * channels, -3)


def _stretched(img: Tensor, factor: float, pivot: Any) -> Tensor:
    white = 1 if img.dtype.kind == "f" else np.iinfo(img.dtype.numpy).max
    return _like(img, paddle.clip(_floats(img) * factor + pivot * (1 - factor), 0, white))


def adjust_brightness(img: Tensor, factor: float) -> Tensor:
    return _stretched(img, factor, 0)


def adjust_contrast(img: Tensor, factor: float) -> Tensor:
    return _stretched(img, factor, paddle.mean(_grey(img), [-2, -1], keepdim=True))


def adjust_saturation(img: Tensor, factor: float) -> Tensor:
    return img if img._shape[-3] == 1 else _stretched(img, factor, _grey(img))


def adjust_hue(img: Tensor, share: float) -> Tensor:
    if img._shape[-3] == 1:
        return img
    red, green, blue = _channels(img)
    return _like(img, paddle.concat(_maths.turned_hue(paddle, red, green, blue, share), -3))


def erase(img: Tensor, rows: slice, columns: slice, value: Any, inplace: bool) -> Tensor:
    result = img if inplace else maps.copy(img)
    value = value if isinstance(value, Tensor) else paddle.to_tensor(np.asarray(value))
    result[..., rows, columns] = value if value.dtype == img.dtype else _like(img, _floats(value))
    return result
