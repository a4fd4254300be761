"""Arithmetic between tensors, which broadcast and are promoted to one dtype."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, maps
from paddle._arguments import as_tensors
from paddle._operator import export, inplace, operator, synonym


def _times(y: Tensor, alpha: Any) -> Tensor:
    if y.dtype.kind in "bui" and alpha % 1:
        raise TypeError(f"alpha must be whole for {y.dtype.label} tensors, got {alpha}")
    return y.scale(alpha)


@operator
def add(
    x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None
) -> Tensor:
    """x + alpha * y."""
    return arithmetic.add(x, y if alpha == 1 else _times(y, alpha))


@operator
def subtract(
    x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None
) -> Tensor:
    """x - alpha * y."""
    return arithmetic.subtract(x, y if alpha == 1 else _times(y, alpha))


@operator
def multiply(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x * y."""
    return arithmetic.multiply(x, y)


@operator
def divide(
    x: Tensor,
    y: Tensor,
    name: str | None = None,
    *,
    rounding_mode: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """x / y, in floats unless `rounding_mode` is "floor" or "trunc"."""
    if rounding_mode is None:
        return arithmetic.divide(x, y)
    if rounding_mode == "floor":
        return x // y
    if rounding_mode != "trunc":
        raise ValueError(f"rounding_mode must be None, 'floor' or 'trunc', got {rounding_mode!r}")
    x, y = maps.promote(x, y)
    if x.dtype.kind == "f":
        return arithmetic.trunc(x / y)
    return x // y + maps.cast((x % y != 0) & ((x < 0) != (y < 0)), x.dtype)


@operator
def floor_divide(
    x: Tensor, y: Tensor | float, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """x / y rounded down. An integer division by zero raises."""
    return arithmetic.floor_divide(x, y)


@operator
def remainder(
    x: Tensor, y: Tensor | float, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """x - y * floor(x / y), which has the sign of `y`."""
    return arithmetic.remainder(x, y)


@operator(aliases={"exponent": "y"})
def pow(
    x: Tensor, y: Tensor | complex, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """x ** y. Integers stay integers if `y` is whole, and refuse a negative integer exponent."""
    if x.dtype.kind in "ui" and isinstance(y, float) and y.is_integer() and y >= 0:
        y = int(y)
    return elementary.power(x, y)


@operator
def maximum(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The larger of each pair, or NaN if one is. A tie splits the gradient."""
    return arithmetic.maximum(x, y)


@operator
def minimum(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The smaller of each pair, or NaN if one is. A tie splits the gradient."""
    return arithmetic.minimum(x, y)


@operator
def atan2(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The angle of the point with height `x` and abscissa `y`. Integers give float64."""
    x, y = maps.promote(x, y)
    dtype = dtypes.float64 if x.dtype.kind in "bui" else x.dtype
    return elementary.atan2(maps.cast(x, dtype), maps.cast(y, dtype))


@fused
def _total(*terms: Tensor) -> Tensor:
    return maps.cast(functools.reduce(arithmetic.add, map(maps.widened, terms)), terms[0].dtype)


@operator
def add_n(inputs: Tensor | Sequence[Tensor], name: str | None = None) -> Tensor:
    """The sum of tensors of one shape and dtype."""
    first, *rest = as_tensors([inputs] if isinstance(inputs, Tensor) else inputs, "inputs")
    for term in rest:
        if term.dtype is not first.dtype or sizes.shapes_differ(term._shape, first._shape):
            a, b = (f"{t.dtype.label}{list(t._shape)}" for t in (first, term))
            raise ValueError(f"the tensors must have one shape and dtype, got {a} and {b}")
    return _total(first, *rest) if rest else maps.copy(first)


add_ = inplace(add)
subtract_ = inplace(subtract)
multiply_ = inplace(multiply)
divide_ = inplace(divide)
floor_divide_ = inplace(floor_divide)
remainder_ = inplace(remainder)
pow_ = inplace(pow)
mod, mod_ = synonym("mod", remainder), synonym("mod_", remainder_)
floor_mod, floor_mod_ = synonym("floor_mod", remainder), synonym("floor_mod_", remainder_)

export(globals())
