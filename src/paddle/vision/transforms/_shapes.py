"""Transforms that move pixels."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from oarlock.core.sizes import Shape
from paddle.vision.transforms import functional as F
from paddle.vision.transforms._base import BaseTransform, Keys, RandomTransform
from paddle.vision.transforms._maths import Pair, check_choice
from paddle.vision.transforms.functional import Size

_ATTEMPTS = 10
_INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "area", "lanczos", "box", "hamming")


def _interpolation(owner: BaseTransform, name: str) -> str:
    check_choice(f"{type(owner).__name__}: interpolation", name, _INTERPOLATIONS)
    return name


def _angles(owner: BaseTransform, value: Any, name: str, lengths: Sequence[int] = (2,)) -> Any:
    """Ranges of degrees. A number stands for as much either way."""
    if isinstance(value, Real) and float(value) >= 0:
        return [-float(value), float(value)]
    if np.ndim(value) != 1 or len(value) not in lengths:
        count = " or ".join(map(str, lengths))
        raise ValueError(
            f"{type(owner).__name__}: {name} must be a number from 0 up or {count} bounds, "
            f"got {value!r}"
        )
    return [float(bound) for bound in value]


def rectangles(area: int, scale: Pair, ratio: Pair) -> Any:
    """A few random pairs of sides, for a share of `area` in `scale` and a quotient in `ratio`."""
    for _ in range(_ATTEMPTS):
        part = np.random.uniform(scale[0], scale[1]) * area
        quotient = math.exp(np.random.uniform(*np.log(ratio)))
        yield round(math.sqrt(part * quotient)), round(math.sqrt(part / quotient))


class Resize(BaseTransform):
    """`resize` with these arguments."""

    def __init__(self, size: Size, interpolation: str = "bilinear", keys: Keys = None) -> None:
        super().__init__(keys)
        F._as_size(size, "Resize: ")
        self.size, self.interpolation = size, interpolation

    def _apply_image(self, img: Any) -> Any:
        return F.resize(img, self.size, self.interpolation)


class CenterCrop(BaseTransform):
    """`center_crop` to `size`."""

    def __init__(self, size: Size, keys: Keys = None) -> None:
        super().__init__(keys)
        self.size = F._as_size(size, "CenterCrop: ")

    def _apply_image(self, img: Any) -> Any:
        return F.center_crop(img, self.size)


class Pad(BaseTransform):
    """`pad` with these arguments."""

    def __init__(
        self, padding: Size, fill: Any = 0, padding_mode: str = "constant", keys: Keys = None
    ) -> None:
        super().__init__(keys)
        F._as_widths(padding, padding_mode, "Pad: ")
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def _apply_image(self, img: Any) -> Any:
        return F.pad(img, self.padding, self.fill, self.padding_mode)


class _Flip(RandomTransform):
    def __init__(self, prob: float = 0.5, keys: Keys = None) -> None:
        super().__init__(keys)
        self.prob = self._share(prob, "prob")


class RandomHorizontalFlip(_Flip):
    """`hflip`, with probability `prob`."""

    def _draw(self, img: Any) -> Any:
        return F.hflip(img) if random.random() < self.prob else img


class RandomVerticalFlip(_Flip):
    """`vflip`, with probability `prob`."""

    def _draw(self, img: Any) -> Any:
        return F.vflip(img) if random.random() < self.prob else img


class _Crop(RandomTransform):
    def __init__(self, size: Size, keys: Keys) -> None:
        super().__init__(keys)
        self.size = F._as_size(size, f"{type(self).__name__}: ")

    def _result_size(self, size: Shape) -> Shape:
        return self.size


class RandomCrop(_Crop):
    """A random rectangle of `size`, after `padding`, and more of it if `pad_if_needed`."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill: Any = 0,
        padding_mode: str = "constant",
        keys: Keys = None,
    ) -> None:
        super().__init__(size, keys)
        self.padding, self.pad_if_needed = padding, pad_if_needed
        self.fill, self.padding_mode = fill, padding_mode

    def _get_param(self, img: Any, output_size: Sequence[int]) -> tuple[int, ...]:
        size = F._size_of(img)
        spare = [have - want for have, want in zip(size, output_size)]
        if min(spare) < 0:
            raise ValueError(f"RandomCrop: cannot take {list(output_size)} from {list(size)}")
        return *[random.randint(0, most) if any(spare) else 0 for most in spare], *output_size

    def _draw(self, img: Any) -> Any:
        if self.padding is not None:
            img = F.pad(img, self.padding, self.fill, self.padding_mode)
        lacking = [max(want - have, 0) for have, want in zip(F._size_of(img), self.size)]
        if self.pad_if_needed and any(lacking):
            img = F.pad(img, lacking[::-1], self.fill, self.padding_mode)
        return F.crop(img, *self._get_param(img, self.size))


class RandomResizedCrop(_Crop):
    """A random rectangle, resized: its share of the area in `scale`, width / height in `ratio`."""

    def __init__(
        self,
        size: Size,
        scale: Pair = (0.08, 1.0),
        ratio: Pair = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        keys: Keys = None,
    ) -> None:
        super().__init__(size, keys)
        self.scale, self.ratio = self._range(scale, "scale"), self._range(ratio, "ratio")
        self.interpolation = interpolation

    def _rectangle(self, height: int, width: int) -> tuple[int, int, int, int]:
        for wide, tall in rectangles(height * width, self.scale, self.ratio):
            if 0 < wide <= width and 0 < tall <= height:
                return random.randint(0, height - tall), random.randint(0, width - wide), tall, wide
        tall = max(min(height, round(width / self.ratio[0])), 1)
        wide = max(min(width, round(height * self.ratio[1])), 1)
        return (height - tall) // 2, (width - wide) // 2, tall, wide

    def _draw(self, img: Any) -> Any:
        part = F.crop(img, *self._rectangle(*F._size_of(img)))
        return F.resize(part, self.size, self.interpolation)


class RandomRotation(RandomTransform):
    """`rotate` by an angle between the two `degrees`, or up to that many either way."""

    def __init__(
        self,
        degrees: float | Pair,
        interpolation: str = "nearest",
        expand: bool = False,
        center: Pair | None = None,
        fill: Any = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.degrees = _angles(self, degrees, "degrees")
        self.interpolation = _interpolation(self, interpolation)
        self.expand, self.center, self.fill = expand, center, fill

    def _result_size(self, size: Shape) -> Shape:
        return (None, None) if self.expand else size

    def _get_param(self, degrees: Pair) -> float:
        return random.uniform(*degrees)

    def _draw(self, img: Any) -> Any:
        angle = self._get_param(self.degrees)
        return F.rotate(img, angle, self.interpolation, self.expand, self.center, self.fill)


class RandomAffine(RandomTransform):
    """`affine` with arguments from these ranges.

    `translate` is the largest move, as shares of the width and the height. `shear` is a range along
    x, perhaps followed by one along y.
    """

    def __init__(
        self,
        degrees: float | Pair,
        translate: Pair | None = None,
        scale: Pair | None = None,
        shear: float | Sequence[float] | None = None,
        interpolation: str = "nearest",
        fill: Any = 0,
        center: Pair | None = None,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        if translate is not None:
            for share in F._as_pair(translate, "RandomAffine: translate"):
                self._share(share, "translate")
        if scale is not None and min(F._as_pair(scale, "RandomAffine: scale")) <= 0:
            raise ValueError(f"RandomAffine: scale must be positive, got {scale}")
        if center is not None:
            F._as_pair(center, "RandomAffine: center")
        self.degrees = _angles(self, degrees, "degrees")
        self.shear = None if shear is None else _angles(self, shear, "shear", (2, 4))
        self.interpolation = _interpolation(self, interpolation)
        self.translate, self.scale, self.fill, self.center = translate, scale, fill, center

    def _draw(self, img: Any) -> Any:
        angle, move, shear = random.uniform(*self.degrees), [0, 0], [0.0, 0.0]
        if self.translate is not None:
            limits = [share * size for share, size in zip(self.translate, F._size_of(img)[::-1])]
            move = [int(random.uniform(-limit, limit)) for limit in limits]
        scale = 1.0 if self.scale is None else random.uniform(*self.scale)
        for axis, bounds in enumerate(np.reshape(self.shear or [], (-1, 2))):
            shear[axis] = random.uniform(*bounds)
        return F.affine(img, angle, move, scale, shear, self.interpolation, self.fill, self.center)


class RandomPerspective(RandomTransform):
    """With probability `prob`, moves each corner up to `distortion_scale` of the way inwards."""

    def __init__(
        self,
        prob: float = 0.5,
        distortion_scale: float = 0.5,
        interpolation: str = "nearest",
        fill: Any = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.prob = self._share(prob, "prob")
        self.distortion_scale = self._share(distortion_scale, "distortion_scale")
        self.interpolation, self.fill = _interpolation(self, interpolation), fill

    def get_params(self, width: int, height: int, distortion_scale: float) -> tuple[Any, Any]:
        """The corners, clockwise from the top left, and where they go."""

        def drawn(far: int, size: int) -> int:
            reach = int(distortion_scale * (size // 2)) + 1
            return int(random.uniform(size - reach, size) if far else random.uniform(0, reach))

        corners = (0, 0), (1, 0), (1, 1), (0, 1)
        starts = [[x * (width - 1), y * (height - 1)] for x, y in corners]
        return starts, [[drawn(x, width), drawn(y, height)] for x, y in corners]

    def _draw(self, img: Any) -> Any:
        if random.random() >= self.prob:
            return img
        height, width = F._size_of(img)
        starts, ends = self.get_params(width, height, self.distortion_scale)
        return F.perspective(img, starts, ends, self.interpolation, self.fill)
