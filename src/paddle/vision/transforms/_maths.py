"""What all kinds of image share: maps of the plane as 3x3 matrices, and formulas for colours."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

Pair = Sequence[float]
LUMA = (0.299, 0.587, 0.114)


class UnknownChoiceError(KeyError, ValueError, AssertionError):
    """A name that is not offered: Paddle raises any of these, depending on the kind of image."""

    __str__ = ValueError.__str__


def check_choice(parameter: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise UnknownChoiceError(f"{parameter} must be one of {list(choices)}, got {value!r}")


def per_channel(fill: Any, channels: int) -> tuple[Any, ...]:
    """A colour, from a number for all channels or from one for each. None is black."""
    values = np.ravel(0 if fill is None else fill).tolist()
    if len(set(values)) != 1 and len(values) != channels:
        raise ValueError(f"fill must be a number, or one for each of {channels} channels: {fill!r}")
    return tuple(values if len(values) == channels else values[:1] * channels)


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def linear(a: float, b: float, c: float, d: float) -> np.ndarray:
    return np.array([[a, b, 0], [c, d, 0], [0, 0, 1]], float)


def turn(degrees: float, scale: float = 1) -> np.ndarray:
    """Clockwise on an image, whose y axis points down."""
    cos, sin = (scale * f(math.radians(degrees)) for f in (math.cos, math.sin))
    return linear(cos, -sin, sin, cos)


def about(center: Pair, matrix: np.ndarray) -> np.ndarray:
    return shift(*center) @ matrix @ shift(-center[0], -center[1])


def affine_sources(
    angle: float, translate: Pair, scale: float, shear: Pair, center: Pair
) -> np.ndarray:
    """Where a point comes from, if the image is sheared along x and y, turned, scaled and moved."""
    along_x, along_y = (math.tan(math.radians(degrees)) for degrees in shear)
    sheared = linear(1, 0, -along_y, 1) @ linear(1, -along_x, 0, 1)
    return np.linalg.inv(shift(*translate) @ about(center, turn(angle, scale) @ sheared))


def homography(sources: Sequence[Pair], targets: Sequence[Pair]) -> np.ndarray:
    """The perspective map that takes four points to four others."""
    rows = []
    for (x, y), (u, v) in zip(sources, targets):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    solution = np.linalg.lstsq(np.array(rows, float), np.ravel(targets).astype(float))[0]
    return np.append(solution, 1).reshape(3, 3)


def mapped(matrix: np.ndarray, x: Any, y: Any) -> tuple[Any, Any]:
    """Where `matrix` takes points, given as arrays or tensors."""
    u, v, w = (a * x + b * y + c for a, b, c in matrix.tolist())
    return u / w, v / w


def extent(matrix: np.ndarray, width: float, height: float) -> tuple[np.ndarray, np.ndarray]:
    """The whole numbers below and above where `matrix` takes a rectangle, each as (x, y)."""
    corners = np.round(mapped(matrix, np.array([0, width] * 2), np.repeat([0, height], 2)), 6)
    return np.floor(corners.min(1)).astype(int), np.ceil(corners.max(1)).astype(int)


def turned_hue(library: Any, red: Any, green: Any, blue: Any, share: float) -> list[Any]:
    """Float channels with their hue moved round the circle. `library` is NumPy or paddle."""
    high = library.maximum(library.maximum(red, green), blue)
    chroma = high - library.minimum(library.minimum(red, green), blue)
    step = library.where(chroma > 0, chroma, library.ones_like(chroma))
    cool = library.where(high == green, (blue - red) / step + 2, (red - green) / step + 4)
    sixths = library.where(high == red, (green - blue) / step, cool) + 6 * share
    distances = (abs((sixths - own + 3) % 6 - 3) for own in (0, 2, 4))
    return [high - chroma * library.clip(distance - 1, 0, 1) for distance in distances]
