"""What the published datasets share: their files, their modes and the form of their images."""

from __future__ import annotations

import contextlib
import io
import os
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.errors import AssertedError
from paddle.io import Dataset
from paddle.vision.image import chosen_backend, pillow

DATA_HOME = os.path.expanduser("~/.cache/paddle/dataset")
Transform = Callable[[Any], Any] | None


class Published(Dataset):
    """Images for `transform`: Pillow's, or with the backend "cv2" arrays, which end as floats."""

    NAME: str  # its folder in DATA_HOME

    def __init__(
        self, mode: str, modes: Collection[str], transform: Transform, backend: str | None
    ) -> None:
        self._name = type(self).__name__
        self.mode, self.transform = str(mode).lower(), transform
        if self.mode not in modes:
            raise AssertedError(f"{self._name}: mode must be one of {list(modes)}, got {mode!r}")
        self.backend = chosen_backend(self._name, backend, ("pil", "cv2"))
        self.dtype = dtypes.default().label

    def _file(self, parameter: str, path: Any, download: bool, url: str, md5: str) -> str:
        """`path` if it is given, or else the file from `url`."""
        if path is not None:
            return path
        if not download:
            raise AssertedError(f"{self._name}: give {parameter}, or download=True")
        from paddle.utils.download import get_path_from_url

        return get_path_from_url(url, os.path.join(DATA_HOME, self.NAME), md5, decompress=False)

    @contextlib.contextmanager
    def _reading(self, path: str, *also: type[Exception]) -> Iterator[None]:
        """Turns the many errors of a damaged file into one that names it."""
        failures: Any = (tarfile.TarError, zlib.error, EOFError, KeyError, ValueError, *also)
        try:
            yield
        except failures as error:
            raise ValueError(f"{self._name}: cannot read {path}: {error}") from error

    def _members(self, path: str, wanted: Callable[[str], bool]) -> dict[str, bytes]:
        """Files of a tar archive, in memory, where all of a DataLoader's workers can read them."""
        with self._reading(path), tarfile.open(path) as archive:
            files = ((m.name, archive.extractfile(m)) for m in archive if m.isfile())
            return {name: file.read() for name, file in files if file and wanted(name)}

    def _decoded(self, data: bytes) -> Any:
        image = pillow().open(io.BytesIO(data))
        return image if self.backend == "pil" else np.array(image)

    def _wrapped(self, pixels: np.ndarray) -> Any:
        if self.backend == "pil":
            return pillow().fromarray(pixels.astype(np.uint8))
        return pixels.copy()

    def _finished(self, image: Any) -> Any:
        if self.transform is not None:
            image = self.transform(image)
        return image if self.backend == "pil" else image.astype(self.dtype)
