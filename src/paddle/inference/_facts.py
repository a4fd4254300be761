"""The enumerations of `paddle.inference`, and what it tells about the build."""

from __future__ import annotations

import enum

from oarlock.core import dtypes
from paddle import version


class _Code(enum.IntEnum):
    """Unlike an int, it is true even where its number is 0."""

    __str__ = enum.Enum.__str__

    def __bool__(self) -> bool:
        return True


class DataType(_Code):
    FLOAT32 = 0
    INT64 = 1
    INT32 = 2
    UINT8 = 3
    INT8 = 4
    FLOAT16 = 5
    BOOL = 6
    FLOAT64 = 7
    BFLOAT16 = 8


class PlaceType(_Code):
    UNK = -1
    CPU = 0
    GPU = 1
    XPU = 2
    CUSTOM = 4


class PrecisionType(_Code):
    Float32 = 0
    Int8 = 1
    Half = 2
    Bfloat16 = 3


def get_num_bytes_of_data_type(dtype: DataType, /) -> int:
    """The size of one element."""
    if not isinstance(dtype, DataType):
        raise TypeError(f"get_num_bytes_of_data_type: needs a DataType, got {dtype!r}")
    return dtypes.convert(dtype.name.lower()).numpy.itemsize


def get_version() -> str:
    return f"version: {version.full_version}\ncommit: {version.commit}\nbranch: HEAD\n"


def get_trt_compile_version() -> tuple[int, int, int]:
    """Zeros, since there is no TensorRT."""
    return 0, 0, 0


get_trt_runtime_version = get_trt_compile_version
