"""Arithmetic between tensors, which broadcast and are promoted to one dtype."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes, errors, promotion, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, maps
from oarlock.primitives.creation import check_shape
from paddle._arguments import as_operand, as_shape, as_tensors
from paddle._operator import export, inplace, operator, synonym


@fused
def _with_multiple(combine: maps.Binary, x: Tensor, y: Tensor, alpha: Tensor) -> Tensor:
    x, y = maps.promote(x, y)
    return maps.cast(combine(maps.widened(x), maps.widened(y) * alpha), x.dtype)


def _scaled(combine: maps.Binary, x: Tensor, y: Tensor, alpha: Any) -> Tensor:
    dtype = dtypes.computed_in(promotion.of_tensors(x.dtype, x.ndim, y.dtype, y.ndim))
    if isinstance(alpha, (complex, Tensor)) or (dtype.kind in "bui" and alpha % 1):
        return combine(x, y * alpha)  # which may change the dtype, or mix two that do not go
    return _with_multiple(combine, x, y, as_operand(alpha, dtype))


@operator
def add(
    x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None
) -> Tensor:
    """x + alpha * y."""
    return arithmetic.add(x, y) if alpha == 1 else _scaled(arithmetic.add, x, y, alpha)


@operator
def subtract(
    x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None
) -> Tensor:
    """x - alpha * y."""
    return arithmetic.subtract(x, y) if alpha == 1 else _scaled(arithmetic.subtract, x, y, alpha)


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
    return _truncated_quotient(x, y)


@fused
def _truncated_quotient(x: Tensor, y: Tensor) -> Tensor:
    x, y = maps.promote(x, y)
    if x.dtype.kind == "f":
        return maps.cast(arithmetic.trunc(maps.widened(x) / maps.widened(y)), x.dtype)
    quotient = x // y
    return quotient + maps.cast((quotient * y != x) & ((x < 0) != (y < 0)), x.dtype)


@operator(aliases={"x": "input", "y": "other"})
def true_divide(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """input / other, in floats."""
    return arithmetic.divide(input, other)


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


@fused
def _prefer_number(keeps: maps.Binary, x: Tensor, y: Tensor) -> Tensor:
    x, y = maps.promote(x, y)
    if x.dtype.is_complex:
        raise TypeError("complex numbers have no order")
    return arithmetic.where(keeps(x, y) | (y != y), x, y)


@operator
def fmax(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The larger of each pair, which is NaN only if both are. A tie's gradient goes to `x`."""
    return _prefer_number(arithmetic.greater_equal, x, y)


@operator
def fmin(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The smaller of each pair, which is NaN only if both are. A tie's gradient goes to `x`."""
    return _prefer_number(arithmetic.less_equal, x, y)


@fused
def _heaviside(x: Tensor, y: Tensor) -> Tensor:
    x, y = maps.promote(x, y)
    step = x if x.dtype.kind == "b" else arithmetic.relu(arithmetic.sign(x))
    return arithmetic.where(x == 0, y, step)


@operator
def heaviside(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """0 where `x` is negative, 1 where it is positive, and `y` where it is zero."""
    return _heaviside(x, y)


@operator
def hypot(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """sqrt(x**2 + y**2), without overflow or underflow on the way for real numbers."""
    if x.dtype.is_complex or y.dtype.is_complex:
        return elementary.sqrt(x * x + y * y)
    return elementary.hypot(x, y)


@operator
def logaddexp(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """log(exp(x) + exp(y)), without overflow."""
    return elementary.logaddexp(x, y)


@fused
def _lerp(x: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    x, y = map(maps.floating, maps.promote(x, y))
    start, end = maps.widened(x), maps.widened(y)
    weight = maps.cast(weight, start.dtype)
    near = arithmetic.absolute(weight) < 0.5
    origin, way = arithmetic.where(near, start, end), arithmetic.where(near, weight, weight - 1)
    return maps.cast(origin + way * (end - start), x.dtype)


@operator
def lerp(x: Tensor, y: Tensor, weight: Tensor | float, name: str | None = None) -> Tensor:
    """The point that lies `weight` of the way from `x` to `y`; exact at both ends."""
    if not isinstance(weight, Tensor):
        dtype = promotion.with_scalar(promotion.join(x.dtype, y.dtype), 0.5)
        weight = as_operand(weight, dtypes.computed_in(dtype))
    elif weight.dtype.is_complex and not (x.dtype.is_complex or y.dtype.is_complex):
        raise TypeError(f"the weight must be real for {x.dtype.label} tensors")
    return _lerp(x, y, weight)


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


def broadcast_shapes(*shapes: Sequence[int]) -> list[int]:
    """The shape that all of `shapes` broadcast to; -1 stands for an unknown size."""
    given = [[sizes.unknown() if n == -1 else n for n in as_shape(shape)] for shape in shapes]
    try:
        result = sizes.broadcast(*map(check_shape, map(tuple, given))) if given else ()
    except ValueError as error:
        errors.label(error, "broadcast_shapes")
        raise
    return [-1 if type(size) is sizes.Dim else size for size in result]


def broadcast_shape(x_shape: Sequence[int], y_shape: Sequence[int]) -> list[int]:
    """`broadcast_shapes` for two."""
    return broadcast_shapes(x_shape, y_shape)


synonym("broadcast_shape", broadcast_shape)
synonym("broadcast_shapes", broadcast_shapes)
hypot_ = inplace(hypot)
lerp_ = inplace(lerp)
add_ = inplace(add)
subtract_ = inplace(subtract)
multiply_ = inplace(multiply)
divide_ = inplace(divide)
floor_divide_ = inplace(floor_divide)
remainder_ = inplace(remainder)
pow_ = inplace(pow)
sub, sub_ = synonym("sub", subtract), synonym("sub_", subtract_)
mul, mul_ = synonym("mul", multiply), synonym("mul_", multiply_)
div, div_ = synonym("div", divide), synonym("div_", divide_)
mod, mod_ = synonym("mod", remainder), synonym("mod_", remainder_)
floor_mod, floor_mod_ = synonym("floor_mod", remainder), synonym("floor_mod_", remainder_)

export(globals())
