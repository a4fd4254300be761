"""Nilsback and Zisserman's photographs of 102 kinds of flowers."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddle.vision.datasets._published import Published, Transform

_HOST = "http://paddlemodels.bj.bcebos.com/flowers/"
_IMAGES = f"{_HOST}102flowers.tgz", "52808999861908f626f3c1f4e79d11fa"
_LABELS = f"{_HOST}imagelabels.mat", "e0620be6f572b9609742df49c70aed4d"
_SETS = f"{_HOST}setid.mat", "a5357ecc9cb78c4bef273ce3793fc85c"
_MODES = {"train": "tstid", "test": "trnid", "valid": "valid"}


class Flowers(Published):
    """An item is an image and an int64 array of one label, from 1 to 102.

    As in Paddle, "train" is the authors' test set, which is the larger, and "test" the other.
    """

    NAME = "flowers"

    def __init__(
        self,
        data_file: str | None = None,
        label_file: str | None = None,
        setid_file: str | None = None,
        mode: str = "train",
        transform: Transform = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, _MODES, transform, backend)
        data_file = self._file("data_file", data_file, download, *_IMAGES)
        label_file = self._file("label_file", label_file, download, *_LABELS)
        setid_file = self._file("setid_file", setid_file, download, *_SETS)
        self.labels = self._vector(label_file, "labels")
        self.indexes = self._vector(setid_file, _MODES[self.mode])
        numbers = {f"jpg/image_{number:05}.jpg": number for number in self.indexes}
        files = self._members(data_file, numbers.__contains__)
        with self._reading(data_file):
            self._files = {number: files[name] for name, number in numbers.items()}

    def _vector(self, path: str, name: str) -> np.ndarray:
        from scipy.io.matlab import MatReadError, loadmat

        with open(path, "rb") as file, self._reading(path, MatReadError):
            return loadmat(file)[name].ravel()

    def __getitem__(self, idx: int) -> tuple[Any, np.ndarray]:
        number = self.indexes[idx]
        label = np.array([self.labels[number - 1]], np.int64)
        return self._finished(self._decoded(self._files[number])), label

    def __len__(self) -> int:
        return len(self.indexes)
