"""Paddle's rules for the type of a result whose operands differ in type."""

from __future__ import annotations

import numpy as np

from oarlock.core import dtypes
from oarlock.core.dtypes import DType

_CATEGORY = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def join(a: DType, b: DType) -> DType:
    """The narrowest type of the higher category that suits both."""
    if a is b:
        return a
    low, high = sorted((a, b), key=lambda dtype: (_CATEGORY[dtype.kind], dtype.itemsize))
    if high.is_complex and low is dtypes.float64:
        return dtypes.complex128
    if low.is_half and high.is_half:
        return dtypes.float32
    if {a.kind, b.kind} == {"u", "i"}:
        return dtypes.int64 if high.itemsize == 8 else dtypes.of(np.promote_types(a.numpy, b.numpy))
    return high


def of_tensors(a: DType, a_ndim: int, b: DType, b_ndim: int) -> DType:
    """Floats mix with floats and complex with anything; a 0-d tensor acts much like a scalar."""
    if a is b:
        return a
    if a_ndim and b_ndim:
        if not (a.is_complex or b.is_complex or a.kind == b.kind == "f"):
            raise TypeError(f"cannot mix {a.label} and {b.label} tensors; cast one of them first")
    elif (a_ndim or b_ndim) and _CATEGORY[a.kind] == _CATEGORY[b.kind]:
        return a if a_ndim else b
    return join(a, b)


def of_scalar(value: object) -> DType:
    """The type of a Python number that stands alone."""
    if isinstance(value, (bool, np.bool_)):
        return dtypes.bool_
    if isinstance(value, (float, np.floating)):
        return dtypes.default()
    if isinstance(value, (complex, np.complexfloating)):
        return dtypes.complex_of(dtypes.default())
    return dtypes.int64


def with_scalar(dtype: DType, value: object) -> DType:
    """A scalar changes a tensor's type only when it is of a higher category."""
    own = of_scalar(value)
    return dtype if _CATEGORY[own.kind] <= _CATEGORY[dtype.kind] else join(dtype, own)
