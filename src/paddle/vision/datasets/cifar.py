"""Krizhevsky's colour images of 32 by 32 pixels, from archives of pickles."""

from __future__ import annotations

import io
import pickle
import posixpath
from typing import Any

import numpy as np

from paddle.vision.datasets._published import Published, Transform


class _Call:
    """Stands for one of NumPy's objects in a pickle, and only keeps what it is built from."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _integers(value: Any) -> np.ndarray:
    """The array that a list, or the pickle of a NumPy array or scalar, describes."""
    if not isinstance(value, _Call):
        return np.array([_integers(v) if isinstance(v, _Call) else v for v in value], np.int64)
    if value.state is not None:
        _, shape, kind, fortran, data = value.state
        order = "F" if fortran else "C"
    elif len(value.arguments) == 2:
        (kind, data), shape, order = value.arguments, (), "C"
    else:
        data, kind, shape, order = value.arguments
    dtype = np.dtype(_text(kind.arguments[0])).newbyteorder(_text(kind.state[1]))  # type: ignore[arg-type]
    if dtype.kind not in "iu":
        raise ValueError(f"it holds an array of {dtype}, not of integers")
    return np.frombuffer(data, dtype).reshape(shape, order=order)  # type: ignore[call-overload]


class _Unpickler(pickle.Unpickler):
    """Imports nothing, and calls nothing that the file names."""

    def find_class(self, module: str, name: str) -> Any:
        numpy = ("_frombuffer", "_reconstruct", "dtype", "ndarray", "scalar")
        if module.partition(".")[0] == "numpy" and name in numpy:
            return _Call
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 writes bytes
            return lambda text, _: text.encode("latin1")
        if (module, name) == ("__builtin__", "bytes"):
            return lambda: b""
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


class Cifar10(Published):
    """Ten classes. An item is an image and a 0-d int64 array."""

    NAME = "cifar"
    data_url = "https://dataset.bj.bcebos.com/cifar/cifar-10-python.tar.gz"
    data_md5 = "c58f30108f718f92721af3b95e74349a"
    _BATCHES = {"train": "data_batch", "test": "test_batch"}

    def __init__(
        self,
        data_file: str | None = None,
        mode: str = "train",
        transform: Transform = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, self._BATCHES, transform, backend)
        self.flag = self._BATCHES[self.mode]
        self.data_file = self._file("data_file", data_file, download, self.data_url, self.data_md5)
        batches = self._members(
            self.data_file, lambda n: posixpath.basename(n).startswith(self.flag)
        )
        self.data: list[tuple[np.ndarray, int]] = []
        with self._reading(self.data_file, pickle.UnpicklingError, TypeError, AttributeError):
            if not batches:
                raise ValueError(f"it holds no file {self.flag}")
            for name in sorted(batches):
                batch = _Unpickler(io.BytesIO(batches.pop(name)), encoding="bytes").load()
                batch = {_text(key): value for key, value in batch.items()}
                labels = _integers(batch["labels" if "labels" in batch else "fine_labels"])
                images = _integers(batch["data"]).reshape(len(labels), 3 * 32 * 32)
                self.data += zip(images.astype(np.uint8), labels.tolist())

    def __getitem__(self, idx: int) -> tuple[Any, np.ndarray]:
        planes, label = self.data[idx]
        image = self._wrapped(np.reshape(planes, (3, 32, 32)).transpose(1, 2, 0))
        return self._finished(image), np.array(label, np.int64)

    def __len__(self) -> int:
        return len(self.data)


class Cifar100(Cifar10):
    """A hundred classes, in the form of `Cifar10`."""

    data_url = "https://dataset.bj.bcebos.com/cifar/cifar-100-python.tar.gz"
    data_md5 = "eb9058c3a382ffc7106e4002c42a8d85"
    _BATCHES = {"train": "train", "test": "test"}
