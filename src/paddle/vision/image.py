"""The choice of an image library, and reading files with it."""

from __future__ import annotations

import functools
import importlib.util
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle.tensor.creation import to_tensor
from paddle.utils import try_import

_BACKENDS = ("pil", "cv2", "tensor")
_backend = "pil"


def pillow(module: str = "Image") -> Any:
    """A module of Pillow, which is optional."""
    return try_import(f"PIL.{module}", "this needs Pillow: pip install 'oarlock[vision]'")


@functools.cache
def opencv() -> Any:
    """OpenCV, or None if it is not installed."""
    return importlib.import_module("cv2") if importlib.util.find_spec("cv2") else None


def chosen_backend(owner: str, backend: str | None, known: Sequence[str] = _BACKENDS) -> str:
    backend = _backend if backend is None else backend
    if backend not in known:
        raise ValueError(f"{owner}: backend must be one of {list(known)}, got {backend!r}")
    return backend


def set_image_backend(backend: str) -> None:
    """Choose what images are loaded as: Pillow's ("pil"), arrays ("cv2") or tensors ("tensor")."""
    global _backend
    _backend = chosen_backend("set_image_backend", str(backend))


def get_image_backend() -> str:
    """What `set_image_backend` chose; at first "pil"."""
    return _backend


def image_load(path: str | os.PathLike[str], backend: str | None = None) -> Any:
    """A Pillow image, an array [H, W, 3] in BGR order, or a uint8 tensor [3, H, W] in RGB order."""
    backend = chosen_backend("image_load", backend)
    if backend == "cv2" and (cv2 := opencv()):
        return cv2.imread(os.fspath(path))
    if backend == "pil":
        return pillow().open(path)
    with pillow().open(path) as image:
        pixels = np.asarray(pillow("ImageOps").exif_transpose(image).convert("RGB"))
    if backend == "cv2":
        return pixels[..., ::-1].copy()
    return to_tensor(pixels.transpose(2, 0, 1))
