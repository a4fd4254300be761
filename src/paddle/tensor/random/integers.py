"""Uniform integers."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    creation,
    maps,
    random,
)
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_ints, as_shape
from paddle._operator import export, operator
from paddle.tensor.random._parameters import refill
from paddle.tensor.random_state import Generator

_NARROW = 2**32  # up to such a span, a remainder of 64 bits is uniform to one part in 2**32

_wide_integers = Primitive(
    "wide_integers",
    lambda seed, shape, low, high: random.numpy_source(seed).randint(low, high, shape, np.int64),
    lambda seed, shape, low, high: (creation.check_shape(shape), dtypes.int64.numpy),
)


def _wrapped(bits: Tensor, low: Tensor, span: Tensor, dtype: DType) -> Tensor:
    return maps.cast(bits % span + low, dtype)


def _limits(dtype: DType) -> tuple[int, int]:
    info = np.iinfo(dtype.numpy if dtype.kind in "iu" else np.int64)
    return info.min, min(info.max + 1, 2**63)


def _integers(shape: Shape, dtype: DType, low: Any, high: Any) -> Tensor:
    low, high = as_ints([0, low] if high is None else [low, high])
    least, most = _limits(dtype)
    if not least <= low < high <= most:
        raise ValueError(f"cannot draw {dtype.label} from [{low}, {high})")
    if high - low > _NARROW:
        return maps.cast(_wide_integers(random.bits((2,)), shape=shape, low=low, high=high), dtype)
    bounds = [creation.constant(value, dtypes.int64) for value in (low, high - low)]
    return random.bits(shape, (_wrapped, *bounds, dtype))


@operator(method=False)
def randint(
    low: int = 0,
    high: int | None = None,
    shape: ShapeLike = [1],  # noqa: B006
    dtype: DTypeLike = None,
    name: str | None = None,
) -> Tensor:
    """Integers in [low, high), or in [0, low) without `high`."""
    wanted = as_dtype(dtype, dtypes.int64)
    if wanted.kind not in "iu":
        raise TypeError(f"needs an integer dtype, got {wanted.label}")
    return _integers(as_shape(shape), wanted, low, high)


@operator(method=False)
def randint_like(
    x: Tensor,
    low: int = 0,
    high: int | None = None,
    dtype: DTypeLike = None,
    name: str | None = None,
) -> Tensor:
    """`randint` with the shape of `x`, cast to any dtype: by default that of `x`."""
    return _integers(x._shape, as_dtype(dtype, x.dtype), low, high)


@operator(aliases={"from": "from_"})
def random_(
    x: Tensor, from_: int = 0, to: int | None = None, *, generator: Generator | None = None
) -> Tensor:
    """Fill `x` with integers in [from_, to), or in [0, from_) without `to`.

    By default they run from 0 as far as the dtype holds every integer.
    """
    if not isinstance(generator, Generator | None):
        raise ArgumentError(f"generator must be a Generator, got {type(generator).__name__}")
    if to is None and from_ == 0:
        if x.dtype.kind in "fc":
            to = 2 ** random.digits_of(x.dtype) + 1
        else:
            to = 2 if x.dtype.kind == "b" else _limits(x.dtype)[1]
    return refill(x, _integers(x._shape, x.dtype, from_, to))


export(globals())
