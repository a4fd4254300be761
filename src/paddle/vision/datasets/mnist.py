"""Handwritten digits and clothes, 28 by 28 pixels, from files in the IDX format."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from paddle.vision.datasets._published import Published, Transform


class MNIST(Published):
    """LeCun's digits. An item is an image and an int64 array of one label."""

    NAME = "mnist"
    URL_PREFIX = "https://dataset.bj.bcebos.com/mnist/"
    TRAIN_IMAGE_MD5 = "f68b3c2dcbeaaa9fbdd348bbdeb94873"
    TRAIN_LABEL_MD5 = "d53e105ee54ea40749a09fcbcd1e9432"
    TEST_IMAGE_MD5 = "9fb629c4189551a2d022fa330f9573f3"
    TEST_LABEL_MD5 = "ec29112dd5afa0611ce80d1b7f02629c"

    def __init__(
        self,
        image_path: str | None = None,
        label_path: str | None = None,
        mode: str = "train",
        transform: Transform = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, ("train", "test"), transform, backend)
        if self.mode == "train":
            part, sums = "train", (self.TRAIN_IMAGE_MD5, self.TRAIN_LABEL_MD5)
        else:
            part, sums = "t10k", (self.TEST_IMAGE_MD5, self.TEST_LABEL_MD5)
        urls = [
            f"{self.URL_PREFIX}{part}-{kind}-ubyte.gz" for kind in ("images-idx3", "labels-idx1")
        ]
        self.image_path = self._file("image_path", image_path, download, urls[0], sums[0])
        self.label_path = self._file("label_path", label_path, download, urls[1], sums[1])
        images, labels = self._read(self.image_path, 3), self._read(self.label_path, 1)
        if len(images) != len(labels):
            raise ValueError(f"{self._name}: {len(images)} images have {len(labels)} labels")
        count, height, width = images.shape
        self._size = height, width
        self.images = list(images.reshape(count, height * width).astype(np.float32))
        self.labels = list(labels.astype(np.int64)[:, None])

    def _read(self, path: str, ndim: int) -> np.ndarray:
        data = Path(path).read_bytes()
        with self._reading(path, gzip.BadGzipFile):
            data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
            if not data.startswith(bytes([0, 0, 8, ndim])):
                raise ValueError(f"it is no IDX file of bytes in {ndim} dimensions")
            shape = np.frombuffer(data, ">u4", ndim, 4)
            return np.frombuffer(data, np.uint8, offset=4 + 4 * ndim).reshape(shape)

    def __getitem__(self, idx: int) -> tuple[Any, np.ndarray]:
        image = self._wrapped(np.reshape(self.images[idx], self._size))
        return self._finished(image), np.array(self.labels[idx], np.int64)

    def __len__(self) -> int:
        return len(self.labels)


class FashionMNIST(MNIST):
    """Zalando's ten kinds of clothes, in the form of `MNIST`."""

    NAME = "fashion-mnist"
    URL_PREFIX = "https://dataset.bj.bcebos.com/fashion_mnist/"
    TRAIN_IMAGE_MD5 = "8d4fb7e6c68d591d4c3dfef9ec88bf0d"
    TRAIN_LABEL_MD5 = "25c81989df183df01b3e8a0aad5dffbe"
    TEST_IMAGE_MD5 = "bef4ecab320f06d8554ea6380940ec79"
    TEST_LABEL_MD5 = "bb300cfdad3c16e7a12a480ee83cd310"
