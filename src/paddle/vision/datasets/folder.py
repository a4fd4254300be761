"""Datasets of the files below a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import dtypes
from paddle.io import Dataset
from paddle.vision.image import get_image_backend, image_load

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


def pil_loader(path: str) -> Any:
    """A Pillow image in RGB."""
    with image_load(path, "pil") as image:
        return image.convert("RGB")


def cv2_loader(path: str) -> Any:
    """An array [H, W, 3] in RGB order."""
    pixels = image_load(path, "cv2")
    if pixels is None:
        raise OSError(f"cannot read the image {path}")
    return pixels[..., ::-1].copy()


def default_loader(path: str) -> Any:
    """An RGB image, as an array if the image backend is "cv2"."""
    return cv2_loader(path) if get_image_backend() == "cv2" else pil_loader(path)


class _Folder(Dataset):
    samples: list[Any]

    def __init__(
        self,
        root: str,
        loader: Callable[[str], Any] | None = None,
        extensions: Sequence[str] | None = None,
        transform: Callable[[Any], Any] | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
    ) -> None:
        self.root, self.transform = root, transform
        self.loader = loader or default_loader
        self.extensions = IMG_EXTENSIONS if extensions is None else extensions
        listed = [self.extensions] if isinstance(self.extensions, str) else self.extensions
        endings = tuple(ending.lower() for ending in listed)
        if is_valid_file is not None and extensions is None:
            endings = ("",)

        def files(folder: str) -> list[str]:
            walk = sorted(os.walk(folder, followlinks=True))
            paths = (
                os.path.join(parent, name) for parent, _, names in walk for name in sorted(names)
            )
            return [*filter(is_valid_file, (p for p in paths if p.lower().endswith(endings)))]

        self.samples = self._find(os.path.expanduser(root), files)
        if not self.samples:
            patterns = ", ".join(f"*{ending}" for ending in endings)
            raise RuntimeError(f"{type(self).__name__}: found no sample ({patterns}) in {root}")

    def _find(self, root: str, files: Callable[[str], list[str]]) -> list[Any]:
        return files(root)

    def _load(self, path: str) -> Any:
        sample = self.loader(path)
        return sample if self.transform is None else self.transform(sample)

    def __len__(self) -> int:
        return len(self.samples)


class ImageFolder(_Folder):
    """The files below `root` that pass `extensions` and `is_valid_file`; by default the images.

    An item is a list of one sample.
    """

    def __getitem__(self, index: int) -> list[Any]:
        return [self._load(self.samples[index])]


class DatasetFolder(_Folder):
    """Like `ImageFolder`, with a folder for each class. An item is a sample and its class."""

    def _find(self, root: str, files: Callable[[str], list[str]]) -> list[Any]:
        self.classes, self.class_to_idx = self._find_classes(root)
        samples = [
            (path, number)
            for name, number in sorted(self.class_to_idx.items())
            for path in files(os.path.join(root, name))
        ]
        self.targets = [number for _, number in samples]
        self.dtype = dtypes.default().label
        return samples

    def _find_classes(self, dir: str) -> tuple[list[str], dict[str, int]]:
        names = sorted(entry.name for entry in os.scandir(dir) if entry.is_dir())
        return names, {name: number for number, name in enumerate(names)}

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, number = self.samples[index]
        return self._load(path), number
