"""Transforms that change the values of pixels, or the form in which they are held."""

from __future__ import annotations

import random
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

import paddle
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from paddle.vision.transforms import functional as F
from paddle.vision.transforms._base import BaseTransform, Compose, Keys, RandomTransform
from paddle.vision.transforms._maths import Pair
from paddle.vision.transforms._shapes import rectangles


class ToTensor(BaseTransform):
    """`to_tensor` in `data_format`."""

    def __init__(self, data_format: str = "CHW", keys: Keys = None) -> None:
        super().__init__(keys)
        self.data_format = data_format

    def _apply_image(self, img: Any) -> Any:
        return F.to_tensor(img, self.data_format)


class Transpose(BaseTransform):
    """Reorders the axes; by default from [H, W, C] to [C, H, W]. A Pillow image gives an array."""

    def __init__(self, order: Sequence[int] = (2, 0, 1), keys: Keys = None) -> None:
        super().__init__(keys)
        self.order = order

    def _apply_image(self, img: Any) -> Any:
        if isinstance(img, Tensor):
            return paddle.transpose(img, self.order)
        return np.atleast_3d(img).transpose(self.order)


class Normalize(BaseTransform):
    """`normalize` with these arguments. A plain number stands for three channels."""

    def __init__(
        self,
        mean: Any = 0.0,
        std: Any = 1.0,
        data_format: str = "CHW",
        to_rgb: bool = False,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.mean, self.std = ([v] * 3 if isinstance(v, Real) else v for v in (mean, std))
        self.data_format, self.to_rgb = data_format, to_rgb

    def _apply_image(self, img: Any) -> Any:
        return F.normalize(img, self.mean, self.std, self.data_format, self.to_rgb)


class Grayscale(BaseTransform):
    """`to_grayscale` with one channel or three."""

    def __init__(self, num_output_channels: int = 1, keys: Keys = None) -> None:
        super().__init__(keys)
        self.num_output_channels = num_output_channels

    def _apply_image(self, img: Any) -> Any:
        return F.to_grayscale(img, self.num_output_channels)


class _Adjustment(RandomTransform):
    _adjust: Any
    _NEUTRAL, _LEAST, _MOST = 1, 0.0, np.inf

    def __init__(self, value: float | Pair, keys: Keys = None) -> None:
        super().__init__(keys)
        bounds: Any = value
        if isinstance(value, Real) and bounds >= 0:
            bounds = [max(self._NEUTRAL - bounds, self._LEAST), self._NEUTRAL + bounds]
        elif not isinstance(value, (Real, list, tuple)):
            raise TypeError(f"{type(self).__name__}: value must be a number or two, got {value!r}")
        self._range(bounds, "the factor's range", self._LEAST, self._MOST)
        self.value = None if bounds[0] == bounds[1] == self._NEUTRAL else bounds

    def _draw(self, img: Any) -> Any:
        return img if self.value is None else self._adjust(img, random.uniform(*self.value))


class BrightnessTransform(_Adjustment):
    """`adjust_brightness` by a random factor within `value` of 1, or between two bounds."""

    _adjust = staticmethod(F.adjust_brightness)


class ContrastTransform(_Adjustment):
    """`adjust_contrast` by a random factor within `value` of 1, or between two bounds."""

    _adjust = staticmethod(F.adjust_contrast)


class SaturationTransform(_Adjustment):
    """`adjust_saturation` by a random factor within `value` of 1, or between two bounds."""

    _adjust = staticmethod(F.adjust_saturation)


class HueTransform(_Adjustment):
    """`adjust_hue` by a random share within `value` of 0, or between two bounds."""

    _adjust = staticmethod(F.adjust_hue)
    _NEUTRAL, _LEAST, _MOST = 0, -0.5, 0.5


class ColorJitter(RandomTransform):
    """The transforms of brightness, contrast, saturation and hue, in a random order."""

    def __init__(
        self,
        brightness: float | Pair = 0,
        contrast: float | Pair = 0,
        saturation: float | Pair = 0,
        hue: float | Pair = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.brightness, self.contrast = brightness, contrast
        self.saturation, self.hue = saturation, hue

    def _get_param(self, *values: Any) -> Compose:
        kinds = BrightnessTransform, ContrastTransform, SaturationTransform, HueTransform
        steps = [kind(value) for kind, value in zip(kinds, values) if value is not None]
        random.shuffle(steps)
        return Compose(steps)

    def _draw(self, img: Any) -> Any:
        return self._get_param(self.brightness, self.contrast, self.saturation, self.hue)(img)


class RandomErasing(RandomTransform):
    """With probability `prob`, fills a rectangle with `value`: a colour, or "random" for noise.

    Its share of the area lies in `scale`, and its height / width in `ratio`.
    """

    def __init__(
        self,
        prob: float = 0.5,
        scale: Pair = (0.02, 0.33),
        ratio: Pair = (0.3, 3.3),
        value: float | Sequence[float] | str = 0,
        inplace: bool = False,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        if isinstance(value, str) and value != "random":
            raise AssertedError(f"RandomErasing: value must be a colour or 'random', got {value!r}")
        self.prob, self.value, self.inplace = self._share(prob, "prob"), value, inplace
        self.scale, self.ratio = self._range(scale, "scale", 0, 1), self._range(ratio, "ratio")

    def _filling(self, img: Any, tall: int, wide: int) -> Any:
        channels = img._shape[-3] if isinstance(img, Tensor) else np.atleast_3d(img).shape[2]
        if isinstance(self.value, str):
            if isinstance(img, Tensor):
                return paddle.randn([channels, tall, wide])
            return (np.random.normal(size=(tall, wide, channels)) * 255).astype(int) % 256
        colour = np.ravel(self.value)
        if len(colour) not in (1, channels):
            raise ValueError(f"RandomErasing: value {self.value} does not fit {channels} channels")
        return colour[:, None, None] if isinstance(img, Tensor) else colour

    def _draw(self, img: Any) -> Any:
        if random.random() >= self.prob:
            return img
        height, width = F._size_of(img)
        for tall, wide in rectangles(height * width, self.scale, self.ratio):
            if tall < height and wide < width:
                filling = self._filling(img, tall, wide)
                top, left = (np.random.randint(0, n + 1) for n in (height - tall, width - wide))
                return F.erase(img, top, left, tall, wide, filling, self.inplace)
        return img
