"""Arguments that the operators of this package share."""

from __future__ import annotations

from oarlock.core import dtypes, errors
from oarlock.core.dtypes import DType
from paddle._arguments import DTypeLike


def as_index_dtype(dtype: DTypeLike) -> DType:
    if dtype is None or dtypes.convert(dtype) not in (dtypes.int32, dtypes.int64):
        raise errors.ArgumentError(f"dtype must be int32 or int64, got {dtype}")
    return dtypes.convert(dtype)
