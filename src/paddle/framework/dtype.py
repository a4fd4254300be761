"""The limits of the dtypes, and Paddle's older numbering of them."""

from __future__ import annotations

import enum
import math
from typing import Any, NamedTuple

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from paddle._arguments import DTypeLike


class VarType(enum.Enum):
    """The kinds of variable in Paddle's files. Those that are dtypes are accepted as such."""

    BOOL, INT16, INT32, INT64, FP16, FP32, FP64 = range(7)
    DENSE_TENSOR, SELECTED_ROWS, FEED_MINIBATCH, FETCH_LIST, STEP_SCOPES = range(7, 12)
    DENSE_TENSOR_ARRAY, PLACE_LIST, READER, RAW = 13, 14, 15, 17
    UINT8, INT8, BF16, COMPLEX64, COMPLEX128, STRING, STRINGS, VOCAB = range(20, 28)
    SPARSE_COO, FP8_E4M3FN, FP8_E5M2, UINT16, UINT32, UINT64 = 30, 32, 33, 36, 37, 38
    LOD_TENSOR, LOD_TENSOR_ARRAY = 7, 13

    @property
    def as_dtype(self) -> DType | None:
        name = self.name.replace("FP", "FLOAT").replace("BF", "BFLOAT")
        return DType.__members__.get(name)

    def __int__(self) -> int:
        return self.value

    __index__ = __int__


def convert_np_dtype_to_dtype_(np_dtype: DTypeLike) -> DType:
    """The dtype that a name or a NumPy type stands for."""
    return dtypes.convert(np_dtype)


def convert_np_dtype_to_proto_type(np_dtype: DTypeLike) -> VarType:
    return {member.as_dtype: member for member in VarType}[dtypes.convert(np_dtype)]


class IntegerLimits(NamedTuple):
    min: int
    max: int
    bits: int
    dtype: str

    def __repr__(self) -> str:
        return _describe("iinfo", self)


class FloatLimits(NamedTuple):
    min: float
    max: float
    eps: float
    resolution: float
    smallest_normal: float
    tiny: float
    bits: int
    dtype: str

    def __repr__(self) -> str:
        return _describe("finfo", self)


def _describe(name: str, limits: Any) -> str:
    facts = (f"{k}={v:g}" if type(v) is float else f"{k}={v}" for k, v in limits._asdict().items())
    return f"paddle.{name}({', '.join(facts)})"


def iinfo(dtype: DTypeLike) -> IntegerLimits:
    """The range of an integer dtype."""
    found = dtypes.convert(dtype)
    if found.kind not in "iu":
        raise ValueError(f"iinfo: needs an integer dtype, got {found.label}")
    bits = 8 * found.itemsize
    least = -(1 << bits - 1) if found.kind == "i" else 0
    return IntegerLimits(least, least + (1 << bits) - 1, bits, found.label)


def finfo(dtype: DTypeLike = None, *, type: DTypeLike = None) -> FloatLimits:
    """The range and precision of a float dtype, or of a complex one's parts.

    `type` is another name for `dtype`.
    """
    if dtype is not None and type is not None:
        raise ValueError("finfo: give only one of dtype and its alias type")
    found = dtypes.real_of(dtypes.convert(type if dtype is None else dtype))
    if found.kind != "f":
        raise ValueError(f"finfo: needs a float or complex dtype, got {found.label}")
    most, eps, tiny = dtypes.largest(found), dtypes.epsilon(found), dtypes.smallest_normal(found)
    resolution = 10.0 ** -int(-math.log10(eps))
    return FloatLimits(-most, most, eps, resolution, tiny, tiny, 8 * found.itemsize, found.label)
