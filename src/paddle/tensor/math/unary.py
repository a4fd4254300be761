"""Functions of each element."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, maps, views, writes
from paddle._arguments import as_operand
from paddle._operator import export, inplace, operator, synonym
from paddle.tensor.math._elementwise import unary


def _rounding(primitive: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    return lambda x: maps.copy(x) if x.dtype.kind in "bui" else primitive(x)


@fused
def _rsqrt(x: Tensor) -> Tensor:
    x = maps.floating(x)
    return maps.cast(1 / elementary.sqrt(maps.widened(x)), x.dtype)


@fused
def _isinf(x: Tensor) -> Tensor:
    if x.dtype.is_complex:
        return _isinf(arithmetic.real(x)) | _isinf(arithmetic.imag(x))
    return arithmetic.absolute(x) == float("inf")


@fused
def _isfinite(x: Tensor) -> Tensor:
    return (x == x) & ~_isinf(x)


@fused
def _frac(x: Tensor) -> Tensor:
    if x.dtype.kind in "bc":
        raise TypeError(f"not defined for {x.dtype.label} tensors")
    return x - _rounding(arithmetic.trunc)(x)


@fused
def _angle(x: Tensor) -> Tensor:
    if x.dtype.is_complex:
        return elementary.atan2(arithmetic.imag(x), arithmetic.real(x))
    return arithmetic.relu(-arithmetic.sign(maps.floating(x))) * math.pi + 0


exp = unary("exp", elementary.exp, "e to the power of each element.")
expm1 = unary("expm1", elementary.expm1, "exp(x) - 1, accurate near zero.")
log = unary("log", elementary.log, "The natural logarithm.")
log2 = unary("log2", elementary.log2, "The logarithm to base 2.")
log10 = unary("log10", elementary.log10, "The logarithm to base 10.")
log1p = unary("log1p", elementary.log1p, "log(1 + x), accurate near zero.")
sqrt = unary("sqrt", elementary.sqrt, "The square root.")
rsqrt = unary("rsqrt", _rsqrt, "One over the square root.")
square = unary("square", lambda x: x * x, "x * x.")
reciprocal = unary("reciprocal", lambda x: 1 / x, "1 / x.")
sigmoid = unary("sigmoid", elementary.sigmoid, "1 / (1 + exp(-x)).")
erf = unary("erf", elementary.erf, "The error function.")
sin = unary("sin", elementary.sin, "The sine.")
cos = unary("cos", elementary.cos, "The cosine.")
tan = unary("tan", elementary.tan, "The tangent.")
asin = unary("asin", elementary.asin, "The inverse sine.")
acos = unary("acos", elementary.acos, "The inverse cosine.")
atan = unary("atan", elementary.atan, "The inverse tangent.")
sinh = unary("sinh", elementary.sinh, "The hyperbolic sine.")
cosh = unary("cosh", elementary.cosh, "The hyperbolic cosine.")
tanh = unary("tanh", elementary.tanh, "The hyperbolic tangent.")
asinh = unary("asinh", elementary.asinh, "The inverse hyperbolic sine.")
acosh = unary("acosh", elementary.acosh, "The inverse hyperbolic cosine.")
atanh = unary("atanh", elementary.atanh, "The inverse hyperbolic tangent.")
abs = unary("abs", arithmetic.absolute, "The magnitude, which is real for complex numbers too.")
neg = unary("neg", arithmetic.negative, "-x.")
sign = unary("sign", arithmetic.sign, "x / |x|, and 0 at 0.")
floor = unary("floor", _rounding(arithmetic.floor), "Rounded down.")
ceil = unary("ceil", _rounding(arithmetic.ceil), "Rounded up.")
frac = unary("frac", _frac, "x - trunc(x), which has the sign of `x`.")
negative = unary("negative", arithmetic.negative, "-x.")
sgn = unary("sgn", arithmetic.sign, "The same as `sign`.")
deg2rad = unary("deg2rad", lambda x: x * (math.pi / 180), "Degrees as radians.")
rad2deg = unary("rad2deg", lambda x: x * (180 / math.pi), "Radians as degrees.")
conj = unary(
    "conj", lambda x: maps.conj(x) if x.dtype.is_complex else maps.copy(x), "The complex conjugate."
)
angle = unary("angle", _angle, "The argument of a complex number, in radians.")
isnan = unary("isnan", lambda x: x != x, "Whether each element is NaN.")
isinf = unary("isinf", _isinf, "Whether each element is infinite.")
isfinite = unary("isfinite", _isfinite, "Whether each element is neither infinite nor NaN.")


def positive(x: Tensor, name: str | None = None) -> Tensor:
    """+x, which is `x` itself."""
    if not isinstance(x, Tensor):
        raise errors.ArgumentError(f"positive: x must be a Tensor, got {type(x).__name__}")
    return x.__pos__()


@operator(aliases={"x": "input"})
def trunc(input: Tensor, name: str | None = None) -> Tensor:
    """Rounded towards zero."""
    return _rounding(arithmetic.trunc)(input)


@operator
def round(
    x: Tensor, decimals: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """Rounded to `decimals` places, with halves going to the even neighbour."""
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "bui"):
        return _rounding(arithmetic.rint)(x)
    return _round(x, decimals)


@fused
def _round(x: Tensor, decimals: int) -> Tensor:
    wide = maps.widened(x) if x.dtype.kind in "fc" else x.cast("float64")
    if decimals < 0:
        return maps.cast(arithmetic.rint(wide / 10.0**-decimals) * 10.0**-decimals, x.dtype)
    scaled = wide * 10.0**decimals
    rounded = arithmetic.rint(scaled) / 10.0**decimals
    return maps.cast(arithmetic.where(_isfinite(scaled), rounded, wide), x.dtype)


@fused
def _stanh(x: Tensor, scale_a: float, scale_b: float) -> Tensor:
    return maps.cast(elementary.tanh(maps.widened(x) * scale_a) * scale_b, x.dtype)


@operator
def stanh(
    x: Tensor, scale_a: float = 0.67, scale_b: float = 1.7159, name: str | None = None
) -> Tensor:
    """scale_b * tanh(scale_a * x)."""
    return _stanh(maps.floating(x), scale_a, scale_b)


@fused
def _affine(x: Tensor, factor: Tensor, bias: Tensor, bias_after: bool) -> Tensor:
    wide = maps.cast(x, factor.dtype)
    return maps.cast(wide * factor + bias if bias_after else (wide + bias) * factor, x.dtype)


@operator
def scale(
    x: Tensor,
    scale: float | Tensor = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`x * scale + bias`, or `(x + bias) * scale`, in the dtype of `x`; then `act`."""
    dtype = dtypes.computed_in(x.dtype)
    if dtype.kind in "bui":
        whole = not isinstance(scale, Tensor) and scale % 1 == bias % 1 == 0
        dtype = dtypes.int64 if whole else dtypes.float64
    factor, shift = (views.reshape(as_operand(value, dtype), ()) for value in (scale, bias))
    result = _affine(x, factor, shift, bias_after_scale)
    return result if act is None else _activation(act)(result)


def _activation(name: str) -> Callable[[Tensor], Tensor]:
    from paddle.nn.functional import activation  # which is built on this module

    found: Any = {**globals(), **vars(activation)}.get(name)
    if not hasattr(found, "operator_renames"):
        raise ValueError(f"act must name an activation, got {name!r}")
    return found


@fused
def _clip(x: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
    if low is not None:
        x = arithmetic.where(x < low, low, x)
    return x if high is None else arithmetic.where(x > high, high, x)


@operator
def clip(
    x: Tensor,
    min: Any = None,
    max: Any = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`x` limited to [min, max]. At a limit itself the gradient passes."""
    if min is None and max is None:
        return maps.copy(x)
    numbers = [bound for bound in (min, max) if isinstance(bound, (int, float))]
    if len(numbers) == 2 and min > max:
        raise ValueError(f"min ({min}) must not exceed max ({max})")
    if x.dtype.is_complex:
        raise TypeError("complex numbers have no order")
    if any(isinstance(bound, float) for bound in numbers):
        x = maps.floating(x)
    low, high = (None if bound is None else _bound(bound, x) for bound in (min, max))
    return _clip(x, low, high)


def _bound(value: Any, x: Tensor) -> Tensor:
    if isinstance(value, int) and x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype.numpy)
        value = sorted((limits.min, value, limits.max))[1]
    bound = as_operand(value, x.dtype)
    return views.reshape(bound, ()) if bound._shape == (1,) else bound


@operator
def increment(x: Tensor, value: float = 1.0, name: str | None = None) -> Tensor:
    """Add `value` to the one element of `x`, in place."""
    if any(size != 1 for size in x._shape):
        raise ValueError(f"needs a tensor of one element, got shape {list(x._shape)}")
    writes.update(x, scale, 1, value)
    return x


exp_, expm1_, sqrt_, rsqrt_, square_ = map(inplace, (exp, expm1, sqrt, rsqrt, square))
log_, log2_, log10_, log1p_, sigmoid_, erf_ = map(inplace, (log, log2, log10, log1p, sigmoid, erf))
sin_, cos_, tan_, asin_, acos_, atan_ = map(inplace, (sin, cos, tan, asin, acos, atan))
sinh_, cosh_, tanh_, asinh_, acosh_, atanh_ = map(inplace, (sinh, cosh, tanh, asinh, acosh, atanh))
abs_, neg_, reciprocal_, floor_, ceil_ = map(inplace, (abs, neg, reciprocal, floor, ceil))
trunc_ = inplace(trunc)
round_ = inplace(round)
scale_ = inplace(scale)
clip_ = inplace(clip)
frac_ = inplace(frac)
clamp, clamp_ = synonym("clamp", clip), synonym("clamp_", clip_)

export(globals())
