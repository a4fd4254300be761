"""Transforms as objects, which take an image or a tuple that starts with one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core.errors import AssertedError, CaptureError
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import writes

Keys = Sequence[str] | None


class Compose:
    """Calls the transforms in turn."""

    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, data: Any) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data

    def __repr__(self) -> str:
        return "\n".join([f"{type(self).__name__}(", *[f"    {t}" for t in self.transforms], ")"])


class BaseTransform:
    """Gives each entry of a tuple to the method `_apply_KEY` of its key; later entries stay.

    The keys are "image", "boxes", "mask", "coords" and any that a subclass adds. Before those
    methods run, `params` takes the result of `_get_params(inputs)`.
    """

    def __init__(self, keys: Keys = None) -> None:
        if not (keys is None or isinstance(keys, Sequence)):
            raise ValueError(f"{type(self).__name__}: keys must be a sequence, got {keys!r}")
        self.keys, self.params = ("image",) if keys is None else keys, None
        for key in self.keys:
            if self._get_apply(key) is None:
                self._refuse(key)

    def __call__(self, inputs: Any) -> Any:
        inputs = inputs if isinstance(inputs, tuple) else (inputs,)
        self.params = self._get_params(inputs)
        outputs = [self._get_apply(key)(value) for key, value in zip(self.keys, inputs)]
        outputs += inputs[len(outputs) :]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _get_params(self, inputs: tuple[Any, ...]) -> Any:
        return None

    def _get_apply(self, key: str) -> Any:
        return getattr(self, f"_apply_{key}", None)

    def _refuse(self, key: str) -> Any:
        raise NotImplementedError(f"{type(self).__name__}: there is no method for the key {key!r}")

    def _apply_image(self, image: Any) -> Any:
        return self._refuse("image")

    def _apply_boxes(self, boxes: Any) -> Any:
        return self._refuse("boxes")

    def _apply_mask(self, mask: Any) -> Any:
        return self._refuse("mask")

    def _apply_coords(self, coords: Any) -> Any:
        return self._refuse("coords")


def _run_kernel(x: np.ndarray, transform: RandomTransform) -> np.ndarray:
    return np.array(writes.array_of(transform._draw(wrap(x.copy()))))


_run = Primitive(
    "random_transform",
    _run_kernel,
    lambda x, transform: ((*x.shape[:-2], *transform._result_size(x.shape[-2:])), x.dtype),
    impure=True,
)


class RandomTransform(BaseTransform):
    """Draws from Python's and NumPy's generators, in Paddle's order; in a graph, at each run."""

    def _apply_image(self, img: Any) -> Any:
        if state.graph is None or not isinstance(img, Tensor):
            return self._draw(img)
        if not img.stop_gradient:
            raise CaptureError(f"{type(self).__name__}: it has no gradient in a graph")
        return _run(img, transform=self)

    def _draw(self, img: Any) -> Any:
        raise NotImplementedError

    def _result_size(self, size: Shape) -> Shape:
        return size

    def _share(self, value: float, name: str) -> float:
        if not 0 <= value <= 1:
            raise AssertedError(f"{type(self).__name__}: {name} must be from 0 to 1, got {value}")
        return value

    def _range(self, pair: Any, name: str, low: float = 0, high: float = np.inf) -> Any:
        if not (np.shape(pair) == (2,) and low <= pair[0] <= pair[1] <= high):
            raise AssertedError(
                f"{type(self).__name__}: {name} must be two ascending numbers "
                f"from {low} to {high}, got {pair!r}"
            )
        return pair
