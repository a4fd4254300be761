"""Functions of each element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, views, writes
from paddle._arguments import as_operand
from paddle._operator import export, inplace, operator


class _Unary(Protocol):
    def __call__(
        self, x: Tensor, name: str | None = None, *, out: Tensor | None = None
    ) -> Tensor: ...


def _unary(label: str, compute: Callable[[Tensor], Tensor], doc: str) -> _Unary:
    def function(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        return compute(x)

    function.__name__ = function.__qualname__ = label
    function.__doc__ = doc
    return operator(function)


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


def _angle(x: Tensor) -> Tensor:
    if x.dtype.is_complex:
        return elementary.atan2(arithmetic.imag(x), arithmetic.real(x))
    return elementary.atan2(creation.zeros_like(x), x + 0)


exp = _unary("exp", elementary.exp, "e to the power of each element.")
expm1 = _unary("expm1", elementary.expm1, "exp(x) - 1, accurate near zero.")
log = _unary("log", elementary.log, "The natural logarithm.")
log2 = _unary("log2", elementary.log2, "The logarithm to base 2.")
log10 = _unary("log10", elementary.log10, "The logarithm to base 10.")
log1p = _unary("log1p", elementary.log1p, "log(1 + x), accurate near zero.")
sqrt = _unary("sqrt", elementary.sqrt, "The square root.")
rsqrt = _unary("rsqrt", _rsqrt, "One over the square root.")
square = _unary("square", lambda x: x * x, "x * x.")
reciprocal = _unary("reciprocal", lambda x: 1 / x, "1 / x.")
sigmoid = _unary("sigmoid", elementary.sigmoid, "1 / (1 + exp(-x)).")
erf = _unary("erf", elementary.erf, "The error function.")
sin = _unary("sin", elementary.sin, "The sine.")
cos = _unary("cos", elementary.cos, "The cosine.")
tan = _unary("tan", elementary.tan, "The tangent.")
asin = _unary("asin", elementary.asin, "The inverse sine.")
acos = _unary("acos", elementary.acos, "The inverse cosine.")
atan = _unary("atan", elementary.atan, "The inverse tangent.")
sinh = _unary("sinh", elementary.sinh, "The hyperbolic sine.")
cosh = _unary("cosh", elementary.cosh, "The hyperbolic cosine.")
tanh = _unary("tanh", elementary.tanh, "The hyperbolic tangent.")
asinh = _unary("asinh", elementary.asinh, "The inverse hyperbolic sine.")
acosh = _unary("acosh", elementary.acosh, "The inverse hyperbolic cosine.")
atanh = _unary("atanh", elementary.atanh, "The inverse hyperbolic tangent.")
abs = _unary("abs", arithmetic.absolute, "The magnitude, which is real for complex numbers too.")
neg = _unary("neg", arithmetic.negative, "-x.")
sign = _unary("sign", arithmetic.sign, "x / |x|, and 0 at 0.")
floor = _unary("floor", _rounding(arithmetic.floor), "Rounded down.")
ceil = _unary("ceil", _rounding(arithmetic.ceil), "Rounded up.")
conj = _unary("conj", lambda x: maps.copy(maps.conj(x)), "The complex conjugate.")
angle = _unary("angle", _angle, "The argument of a complex number, in radians.")
isnan = _unary("isnan", lambda x: x != x, "Whether each element is NaN.")
isinf = _unary("isinf", _isinf, "Whether each element is infinite.")
isfinite = _unary("isfinite", _isfinite, "Whether each element is neither infinite nor NaN.")


@operator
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
    wide = maps.widened(x) if x.dtype.kind in "fc" else x.cast("float64")
    if decimals < 0:
        return maps.cast(arithmetic.rint(wide / 10.0**-decimals) * 10.0**-decimals, x.dtype)
    scaled = wide * 10.0**decimals
    rounded = arithmetic.rint(scaled) / 10.0**decimals
    return maps.cast(arithmetic.where(_isfinite(scaled), rounded, wide), x.dtype)


@operator
def stanh(
    x: Tensor, scale_a: float = 0.67, scale_b: float = 1.7159, name: str | None = None
) -> Tensor:
    """scale_b * tanh(scale_a * x)."""
    return elementary.tanh(x * scale_a) * scale_b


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
    activations = {None: None, "relu": arithmetic.relu, "tanh": tanh, "sigmoid": sigmoid}
    if act not in activations:
        raise NotImplementedError(f"act must be one of {list(activations)}, got {act!r}")
    dtype = dtypes.computed_in(x.dtype)
    if dtype.kind in "bui":
        whole = not isinstance(scale, Tensor) and scale % 1 == bias % 1 == 0
        dtype = dtypes.int64 if whole else dtypes.float64
    factor, shift = (views.reshape(as_operand(value, dtype), ()) for value in (scale, bias))
    result = _affine(x, factor, shift, bias_after_scale)
    activation = activations[act]
    return activation(result) if activation else result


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

export(globals())
