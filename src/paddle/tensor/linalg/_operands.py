"""The dtype in which matrices are computed: integers as the default float, halves in float32."""

from __future__ import annotations

from oarlock.core import dtypes
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from oarlock.primitives.linalg.matrices import check_matrices


def wide(x: Tensor, square: bool = False) -> Tensor:
    """Checked matrices in a dtype that LAPACK has."""
    check_matrices(x._shape, square)
    return maps.widened(maps.floating(x))


def rounded(result: Tensor, x: Tensor) -> Tensor:
    """Undoes `wide`."""
    dtype = dtypes.default() if x.dtype.kind in "bui" else x.dtype
    return result if dtypes.computed_in(dtype) is dtype else maps.cast(result, dtype)


def check_inexact(x: Tensor) -> None:
    if x.dtype.kind not in "fc":
        raise ArgumentError(f"needs floats or complex numbers, got {x.dtype.label}")
