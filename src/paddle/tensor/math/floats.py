"""The parts of floating-point numbers: signs, exponents, neighbours, infinities and NaN."""

from __future__ import annotations

import math

from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps
from paddle._arguments import as_operand
from paddle._operator import export, inplace, operator
from paddle.tensor.math._elementwise import unary


def _real(x: Tensor) -> Tensor:
    if x.dtype.is_complex:
        raise TypeError(f"not defined for {x.dtype.label} tensors")
    return x


@fused
def _signbit(x: Tensor) -> Tensor:
    return (arithmetic.copysign(1, x) if x.dtype.kind == "f" else _real(x)) < 0


def _isreal(x: Tensor) -> Tensor:
    if x.dtype.is_complex:
        return arithmetic.imag(x) == 0
    return creation.full(x._shape, True, dtypes.bool_)


signbit = unary("signbit", _signbit, "Whether the sign is negative, as that of -0.0 is.")
isposinf = unary("isposinf", lambda x: _real(x) == math.inf, "Whether each element is +inf.")
isneginf = unary("isneginf", lambda x: _real(x) == -math.inf, "Whether each element is -inf.")
isreal = unary("isreal", _isreal, "Whether the imaginary part is zero.")


@fused
def _copy_integer_sign(x: Tensor, y: Tensor) -> Tensor:
    size = arithmetic.absolute(x)
    return arithmetic.where(y < 0, -size if x.dtype.kind == "i" else size, size)


@operator
def copysign(x: Tensor, y: Tensor | float, name: str | None = None) -> Tensor:
    """The magnitude of `x` with the sign of `y`. Integers stay integers."""
    if isinstance(y, (int, float)):
        y = as_operand(int(math.copysign(1, y)), x.dtype)
    x, y = maps.promote(x, y)
    return _copy_integer_sign(x, y) if x.dtype.kind in "bui" else arithmetic.copysign(x, y)


@operator
def nextafter(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The float next to `x` in the direction of `y`."""
    return arithmetic.nextafter(x, y)


@fused
def _frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    exponent = arithmetic.exponent(x)
    return elementary.ldexp(x, -exponent), exponent


@operator
def frexp(x: Tensor, name: str | None = None) -> tuple[Tensor, Tensor]:
    """(m, e) with x = m * 2**e and 0.5 <= |m| < 1, both in the dtype of `x`.

    For zero, infinity and NaN, m is `x` and e is 0.
    """
    if x.dtype.kind != "f":
        raise TypeError(f"needs a float tensor, got {x.dtype.label}")
    return _frexp(x)


@fused
def _ldexp(x: Tensor, y: Tensor) -> Tensor:
    dtype = dtypes.float64 if dtypes.float64 in (x.dtype, y.dtype) else dtypes.float32
    return elementary.ldexp(maps.cast(x, dtype), maps.cast(y, dtype))


@operator
def ldexp(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """x * 2**y, in float64 if either is, and otherwise in float32. `y` need not be whole."""
    return _ldexp(_real(x), _real(y))


@fused
def _nan_to_num(x: Tensor, nan: Tensor, posinf: Tensor, neginf: Tensor) -> Tensor:
    if x.dtype.is_complex:
        parts = (part(x) for part in (arithmetic.real, arithmetic.imag))
        return arithmetic.make_complex(*(_nan_to_num(p, nan, posinf, neginf) for p in parts))
    finite = arithmetic.where(x == math.inf, posinf, arithmetic.where(x == -math.inf, neginf, x))
    return arithmetic.where(x != x, nan, finite)


@operator
def nan_to_num(
    x: Tensor,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    name: str | None = None,
) -> Tensor:
    """`x` with NaN and the infinities replaced; the latter by default by the dtype's limits."""
    if x.dtype.kind in "bui":
        return maps.copy(x)
    dtype = dtypes.real_of(x.dtype)
    high = dtypes.largest(dtype) if posinf is None else posinf
    low = -dtypes.largest(dtype) if neginf is None else neginf
    return _nan_to_num(x, *(as_operand(value, dtype) for value in (nan, high, low)))


copysign_ = inplace(copysign)
ldexp_ = inplace(ldexp)
nan_to_num_ = inplace(nan_to_num)

export(globals())
