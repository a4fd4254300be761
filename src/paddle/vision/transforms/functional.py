"""Functions of an image, which give one of the same kind unless they say otherwise.

An image is Pillow's, an array [H, W] or [H, W, C], or a tensor [C, H, W] or [N, C, H, W]. Points
are (x, y), sizes (height, width), and angles in degrees.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np

import paddle
from oarlock.core import errors, sizes
from oarlock.core.errors import ArgumentError, AssertedError, PreconditionError
from oarlock.core.state import state
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import maps
from paddle.vision.transforms import _maths, functional_cv2, functional_pil, functional_tensor
from paddle.vision.transforms._maths import Pair

F = TypeVar("F", bound=Callable[..., Any])
Size = int | Sequence[int]


class _SizeError(TypeError, AssertedError):
    """Paddle's functions raise the one type and its classes the other."""


def _named(function: F) -> F:
    """Starts the function's errors with its name."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (TypeError, ValueError, NotImplementedError) as error:
            errors.label(error, function.__name__.lstrip("_"))
            raise

    return cast(F, call)


def _is_pil_image(img: Any) -> bool:
    return "PIL.Image" in sys.modules and isinstance(img, sys.modules["PIL.Image"].Image)


def _backend(img: Any) -> Any:
    """The module for this kind of image."""
    if _is_pil_image(img):
        return functional_pil
    if isinstance(img, np.ndarray) and img.ndim in (2, 3):
        return functional_cv2
    if not isinstance(img, Tensor):
        given = f"{type(img).__name__}{list(img.shape) if isinstance(img, np.ndarray) else ''}"
        raise TypeError(f"needs a Pillow image, a Tensor or an array of 2 or 3 axes, got {given}")
    if img.ndim not in (3, 4):
        raise PreconditionError(f"needs a tensor of 3 or 4 axes, got shape {list(img._shape)}")
    return functional_tensor


def _size_of(img: Any) -> tuple[Any, Any]:
    return _backend(img).size_of(img)


def _as_size(size: Any, owner: str = "") -> tuple[int, int]:
    pair = tuple(size) if np.iterable(size) else (size, size)
    if len(pair) != 2 or not all(isinstance(n, Integral) and int(n) > 0 for n in pair):
        raise _SizeError(f"{owner}size must be a positive integer or two, got {size!r}")
    return int(pair[0]), int(pair[1])


def _as_pair(value: Any, name: str) -> tuple[float, float]:
    if np.shape(value) != (2,):
        raise ArgumentError(f"{name} must be two numbers, got {value!r}")
    return float(value[0]), float(value[1])


def _as_angle(angle: Any) -> float:
    if not isinstance(angle, (Real, Tensor)):
        raise TypeError(f"angle must be a number, got {angle!r}")
    return float(angle)


def _as_widths(padding: Any, mode: str, owner: str = "") -> list[int]:
    _maths.check_choice(f"{owner}padding_mode", mode, ("constant", "edge", "reflect", "symmetric"))
    widths = list(padding) if np.iterable(padding) else [padding] * 2
    if len(widths) not in (2, 4) or not all(isinstance(n, Integral) for n in widths):
        raise ArgumentError(f"{owner}padding must be 1, 2 or 4 integers, got {padding!r}")
    return [int(n) for n in (widths * 2)[:4]]


def _check_format(data_format: str) -> None:
    if data_format not in ("CHW", "HWC"):
        raise ValueError(f"data_format must be 'CHW' or 'HWC', got {data_format!r}")


@_named
def to_tensor(pic: Any, data_format: str = "CHW") -> Tensor:
    """The image as a tensor in `data_format`.

    The bytes of an array or a Pillow image become float32 from 0 to 1.
    """
    _check_format(data_format)
    if _backend(pic) is functional_tensor:
        return pic if data_format == "CHW" else paddle.moveaxis(pic, -3, -1)
    pixels = np.atleast_3d(pic)
    if _is_pil_image(pic) and pixels.dtype not in ("uint8", "float32"):
        pixels = pixels.astype(np.float32 if pic.mode == "1" else np.int32)
    pixels = pixels.transpose(2, 0, 1) if data_format == "CHW" else pixels
    if pixels.dtype != np.uint8:
        return paddle.to_tensor(pixels)
    pixels = np.divide(pixels, np.float32(255), order="C")
    return wrap(pixels) if state.graph is None else paddle.to_tensor(pixels)


@_named
def normalize(img: Any, mean: Any, std: Any, data_format: str = "CHW", to_rgb: bool = False) -> Any:
    """`(img - mean) / std` by channel, after reversing the channels if `to_rgb`.

    `data_format` says how the pixels lie already. A Pillow image gives an array.
    """
    _check_format(data_format)
    axis, shape = (-3, (-1, 1, 1)) if data_format == "CHW" else (-1, (1, 1, -1))
    if _backend(img) is functional_tensor:
        img = maps.floating(paddle.flip(img, axis) if to_rgb else img)
        mean, std = (paddle.to_tensor(v, img.dtype).reshape(shape) for v in (mean, std))
        return (img - mean) / std
    pixels = np.asarray(img, np.float32 if _is_pil_image(img) else None)
    mean, std = (np.asarray(values, np.float32).reshape(shape) for values in (mean, std))
    return ((np.flip(pixels, axis) if to_rgb and pixels.ndim == 3 else pixels) - mean) / std


@_named
def hflip(img: Any) -> Any:
    """Left and right swapped."""
    return _backend(img).hflip(img)


@_named
def vflip(img: Any) -> Any:
    """Top and bottom swapped."""
    return _backend(img).vflip(img)


def _scaled(side: int, other: int, shorter: int) -> int:
    return shorter * side // max(min(side, other), 1)


@_named
def resize(img: Any, size: Size, interpolation: str = "bilinear") -> Any:
    """The image at `size`. One integer is the shorter side, and keeps the proportions.

    `interpolation` is "nearest", "bilinear" or "bicubic"; for Pillow also "box", "lanczos" or
    "hamming"; for arrays "area" or "lanczos"; for tensors "area".
    """
    old, new = _size_of(img), _as_size(size)
    if isinstance(size, Integral):
        new = sizes.deferred(_scaled, *old, new[0]), sizes.deferred(_scaled, *old[::-1], new[0])
    return _backend(img).resize(img, *new, interpolation)


@_named
def pad(img: Any, padding: Size, fill: Any = 0, padding_mode: str = "constant") -> Any:
    """A border of one width, of (horizontal, vertical) or of (left, top, right, bottom) pixels.

    It holds `fill`, the "edge", or a mirror image: "symmetric" repeats the edge and "reflect" does
    not. A negative width crops.
    """
    widths = _as_widths(padding, padding_mode)
    if min(widths) < 0:
        (height, width), (left, top, right, bottom) = _size_of(img), [max(-n, 0) for n in widths]
        img = crop(img, top, left, height - top - bottom, width - left - right)
    return _backend(img).pad(img, [max(n, 0) for n in widths], fill, padding_mode)


@_named
def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    """A rectangle. What lies outside the image is black for Pillow, and otherwise left out."""
    if any(sizes.is_known(length) and length < 0 for length in (height, width)):
        raise ValueError(f"height and width must not be negative, got {height} and {width}")
    return _backend(img).crop(img, top, left, height, width)


def _margin(size: int, kept: int) -> int:
    return round((size - kept) / 2)


@_named
def center_crop(img: Any, output_size: Size) -> Any:
    """`crop` around the middle."""
    size = _as_size(output_size)
    top, left = (sizes.deferred(_margin, *pair) for pair in zip(_size_of(img), size))
    return crop(img, top, left, *size)


@_named
def affine(
    img: Any,
    angle: float,
    translate: Pair,
    scale: float,
    shear: float | Pair,
    interpolation: str = "nearest",
    fill: Any = 0,
    center: Pair | None = None,
) -> Any:
    """The image sheared, turned clockwise and scaled about `center` or its middle, and moved.

    As in Paddle, an array turns the other way, and is sheared afterwards, with the axes swapped.
    """
    if scale <= 0:
        raise ValueError(f"scale must be positive, got {scale}")
    angles = np.ravel(shear if np.iterable(shear) else [shear, 0])
    angles = np.repeat(angles, 2) if len(angles) == 1 else angles
    height, width = functional_tensor.known_size(img) if isinstance(img, Tensor) else _size_of(img)
    middle = (width / 2, height / 2) if center is None else _as_pair(center, "center")
    motion = _as_angle(angle), _as_pair(translate, "translate"), scale, _as_pair(angles, "shear")
    return _backend(img).affine(img, (*motion, middle), interpolation, fill)


@_named
def rotate(
    img: Any,
    angle: float,
    interpolation: str = "nearest",
    expand: bool = False,
    center: Pair | None = None,
    fill: Any = 0,
) -> Any:
    """The image turned anticlockwise. With `expand` it grows to hold a turn about its middle."""
    center = None if center is None else _as_pair(center, "center")
    return _backend(img).rotate(img, _as_angle(angle), interpolation, expand, center, fill)


@_named
def perspective(
    img: Any,
    startpoints: Sequence[Pair],
    endpoints: Sequence[Pair],
    interpolation: str = "nearest",
    fill: Any = 0,
) -> Any:
    """The image under the perspective map that takes four `startpoints` to four `endpoints`."""
    if not np.shape(startpoints) == np.shape(endpoints) == (4, 2):
        raise ValueError(f"needs two lists of four points, got {startpoints} and {endpoints}")
    sources = _maths.homography(endpoints, startpoints)
    return _backend(img).perspective(img, sources, interpolation, fill)


@_named
def to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    """The brightness of an RGB image, in one channel or in three equal ones."""
    if num_output_channels not in (1, 3):
        raise ValueError(f"num_output_channels must be 1 or 3, got {num_output_channels!r}")
    return _backend(img).to_grayscale(img, num_output_channels)


def _as_factor(factor: float) -> float:
    if not factor >= 0:
        raise AssertedError(f"the factor must not be negative, got {factor}")
    return float(factor)


@_named
def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    """Each pixel's distance from black, times the factor. White is 1 in a tensor of floats."""
    return _backend(img).adjust_brightness(img, _as_factor(brightness_factor))


@_named
def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    """Each pixel's distance from the mean grey (from level 74 in an array), times the factor."""
    return _backend(img).adjust_contrast(img, _as_factor(contrast_factor))


@_named
def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    """Each pixel's distance from its own grey, times the factor. An array is taken as BGR."""
    return _backend(img).adjust_saturation(img, _as_factor(saturation_factor))


@_named
def adjust_hue(img: Any, hue_factor: float) -> Any:
    """Hues moved by this share of the circle, from red towards green. An array is taken as BGR."""
    if not -0.5 <= hue_factor <= 0.5:
        raise AssertedError(f"hue_factor must be from -0.5 to 0.5, got {hue_factor}")
    return _backend(img).adjust_hue(img, float(hue_factor))


@_named
def erase(img: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False) -> Any:
    """The image with `v` in the `h` rows from `i` and the `w` columns from `j`."""
    return _backend(img).erase(img, slice(i, i + h), slice(j, j + w), v, inplace)
