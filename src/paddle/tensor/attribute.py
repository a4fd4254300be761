"""Facts about a tensor, and the parts of complex numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, views
from paddle._operator import export, operator


@operator(method=False)
def shape(input: Tensor) -> Tensor:
    """The shape as an int64 vector, which in a graph has the sizes of each run."""
    if sizes.is_known(input._shape):
        return creation.from_array(np.array(input._shape, np.int64))
    parts = [creation.full((1,), size, dtypes.int64) for size in input._shape]
    return views.concat(parts, 0)


@operator
def rank(input: Tensor) -> Tensor:
    """The number of axes, as an int32 scalar."""
    return creation.constant(input.ndim, dtypes.int32)


@operator
def numel(x: Tensor, name: str | None = None) -> Tensor:
    """The number of elements, as an int64 scalar."""
    return creation.constant(math.prod(x._shape), dtypes.int64)


@operator
def is_empty(x: Tensor, name: str | None = None) -> Tensor:
    """Whether `x` has no elements, as a boolean scalar."""
    count = math.prod(x._shape)
    return creation.constant(count == 0, dtypes.bool_) if sizes.is_known(count) else numel(x) == 0


@operator(aliases={"obj": "x"})
def is_tensor(x: Any) -> bool:
    return isinstance(x, Tensor)


@operator
def is_complex(x: Tensor) -> bool:
    return x.dtype.is_complex


@operator
def is_floating_point(x: Tensor) -> bool:
    return x.dtype.is_floating_point


@operator
def is_integer(x: Tensor) -> bool:
    return x.dtype.kind in "iu"


@operator
def real(x: Tensor, name: str | None = None) -> Tensor:
    """A copy of the real part."""
    return arithmetic.real(x) if x.dtype.is_complex else maps.copy(x)


@operator
def imag(x: Tensor, name: str | None = None) -> Tensor:
    """A copy of the imaginary part of a complex tensor."""
    return arithmetic.imag(x)


export(globals())
