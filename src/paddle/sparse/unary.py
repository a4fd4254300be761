"""Operators on one sparse tensor.

An elementwise one acts on the stored elements, after it has added up the values at one place.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from oarlock.core import dtypes
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from paddle import tensor
from paddle._arguments import DTypeLike
from paddle.sparse._dense import LayoutError
from paddle.sparse._lowrank import pca_lowrank  # noqa: F401
from paddle.sparse._operator import sparse_operator
from paddle.sparse._pattern import narrowed
from paddle.sparse._shapes import reshape, slice, sum, transpose  # noqa: F401
from paddle.sparse._tensor import SparseTensor


def _elementwise(label: str, compute: Callable[[Tensor], Tensor] | None = None) -> Any:
    def function(x: SparseTensor, name: str | None = None) -> SparseTensor:
        return x._mapped(compute or getattr(tensor, label))

    function.__name__ = function.__qualname__ = label
    function.__doc__ = f"`paddle.{label}` of each stored element."
    return sparse_operator(function)


abs = _elementwise("abs")
asin = _elementwise("asin")
asinh = _elementwise("asinh")
atan = _elementwise("atan")
atanh = _elementwise("atanh")
deg2rad = _elementwise("deg2rad", lambda values: values * (math.pi / 180))
expm1 = _elementwise("expm1")
isnan = _elementwise("isnan")
log1p = _elementwise("log1p")
rad2deg = _elementwise("rad2deg", lambda values: values * (180 / math.pi))
sin = _elementwise("sin")
sinh = _elementwise("sinh")
sqrt = _elementwise("sqrt")
square = _elementwise("square")
tan = _elementwise("tan")
tanh = _elementwise("tanh")


@sparse_operator
def neg(x: SparseTensor, name: str | None = None) -> SparseTensor:
    """-x."""
    return x._holding(-x._values)


@sparse_operator
def pow(x: SparseTensor, factor: float, name: str | None = None) -> SparseTensor:
    """Each stored element to the power of a number. The others stay 0, whatever the power."""
    if not isinstance(factor, maps.SCALARS):
        raise ArgumentError(f"factor must be a number, got {type(factor).__name__}")
    return x._mapped(lambda values: tensor.pow(values, factor))


@sparse_operator
def cast(
    x: SparseTensor,
    index_dtype: DTypeLike = None,
    value_dtype: DTypeLike = None,
    name: str | None = None,
) -> SparseTensor:
    """A copy with other dtypes for its indices, which must fit, and its values. None keeps one."""
    if value_dtype is None or dtypes.convert(value_dtype) is x.dtype:
        x = x.clone()
    else:
        x = x._mapped(lambda values: tensor.cast(values, value_dtype))
    if index_dtype is None:
        return x
    dtype, pattern = dtypes.convert(index_dtype), x._pattern
    if dtype.kind != "i":
        raise ArgumentError(f"index_dtype must be a signed integer type, got {dtype.label}")
    narrowed(pattern.row(pattern.rank - 1) if pattern.csr else pattern.indices, dtype)
    return SparseTensor(pattern.but(index_dtype=dtype), x._values)


@sparse_operator
def coalesce(x: SparseTensor, name: str | None = None) -> SparseTensor:
    """A copy of a COO tensor with its indices in order, and the values at one place added up."""
    if x._pattern.csr:
        raise LayoutError("x must be a COO tensor, got a CSR one")
    return x.clone() if x._pattern.coalesced else x._merged(sort=True)
