"""Reading and decoding files as steps of a graph."""

from __future__ import annotations

import io
import os

import numpy as np

from oarlock.core import dtypes
from oarlock.core.errors import ArgumentError
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from paddle._operator import operator
from paddle.vision.image import pillow

_BYTES = np.dtype(np.uint8)
_CHANNELS = {"unchanged": None, "gray": 1, "rgb": 3}


def _decode_kernel(data: np.ndarray, channels: int | None) -> np.ndarray:
    try:
        with pillow().open(io.BytesIO(data.tobytes()), formats=["JPEG"]) as image:
            grey = (channels or len(image.getbands())) == 1
            pixels = np.atleast_3d(image.convert("L" if grey else "RGB"))
    except (OSError, pillow().DecompressionBombError) as error:
        raise ValueError(f"cannot decode these {data.size} bytes: {error}") from error
    return pixels.transpose(2, 0, 1).copy()


_read = Primitive(
    "read_file", lambda path: np.fromfile(path, _BYTES), lambda path: ((None,), _BYTES), impure=True
)
_decode = Primitive(
    "decode_jpeg", _decode_kernel, lambda data, channels: ((channels, None, None), _BYTES)
)


@operator(method=False)
def read_file(filename: str | os.PathLike[str], name: str | None = None) -> Tensor:
    """A file's bytes, as a uint8 vector. A graph reads it each time it runs."""
    return _read(path=os.fspath(filename))


@operator(method=False)
def decode_jpeg(x: Tensor, mode: str = "unchanged", name: str | None = None) -> Tensor:
    """The uint8 image [1 or 3, H, W] that these bytes encode. `mode` may force "gray" or "rgb"."""
    if mode not in _CHANNELS:
        raise ValueError(f"mode must be one of {list(_CHANNELS)}, got {mode!r}")
    if x.dtype != dtypes.uint8 or x.ndim != 1:
        raise ArgumentError(f"needs a uint8 vector, got {x.dtype.label}{list(x._shape)}")
    return _decode(x, channels=_CHANNELS[mode])
