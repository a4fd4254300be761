"""Elementwise arithmetic, comparison and logic."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import zeros_like
from oarlock.primitives.maps import Binary, Map, Unary, boolean, cast, conj, promote

_ALL, _NUMBERS, _ORDERED, _REALS, _BITS = "buifc", "uifc", "buif", "uif", "bui"


def _dividing(ufunc: Callable[..., Any]) -> Callable[..., Any]:
    def kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if y.dtype.kind != "f" and x.size and not y.all():
            raise errors.DivisionByZeroError(f"{y.dtype} division by zero")
        return ufunc(x, y)

    return kernel


def _by_kind(for_floats: str, for_integers: str) -> Callable[[Any, Any], Any]:
    return lambda x, y: x.call(for_floats if x.dtype.kind == "f" else for_integers, y)


def _share(g: Tensor, loses: Tensor, ties: Tensor) -> Tensor:
    """The gradient of one side of a maximum or minimum: a tie splits it."""
    return where(loses, 0, where(ties, cast(g * 0.5, g.dtype), g))


add = Binary("add", np.add, lambda g: g, lambda g: g, kinds=_ALL, scalar="add")
subtract = Binary("subtract", np.subtract, lambda g: g, lambda g: -g, kinds=_NUMBERS, scalar="sub")
multiply = Binary(
    "multiply", np.multiply, lambda g, y: g * y, lambda g, x: g * x, kinds=_ALL, scalar="mul"
)
divide = Binary(
    "divide", np.divide, lambda g, y: g / y, lambda g, x, y: -g * (x / y / y), scalar="div"
)
floor_divide = Binary(
    "floor_divide",
    _dividing(np.floor_divide),
    kinds=_REALS,
    scalar=_by_kind("floor_quotient", "floordiv"),
)
remainder = Binary(
    "remainder",
    _dividing(np.remainder),
    lambda g: g,
    lambda g, x, y: -g * (x // y),
    kinds=_REALS,
    scalar=_by_kind("floor_remainder", "mod"),
)
maximum = Binary(
    "maximum",
    np.maximum,
    lambda g, x, y: _share(g, x < y, x == y),
    lambda g, x, y: _share(g, y < x, x == y),
    kinds=_ORDERED,
    scalar="max",
)
minimum = Binary(
    "minimum",
    np.minimum,
    lambda g, x, y: _share(g, x > y, x == y),
    lambda g, x, y: _share(g, y > x, x == y),
    kinds=_ORDERED,
    scalar="min",
)
negative = Unary("negative", np.negative, lambda g: -g, kinds=_NUMBERS, scalar="neg")
absolute = Unary(
    "absolute",
    np.absolute,
    lambda g, x: g * sign(x),
    kinds=_ALL,
    result=dtypes.real_of,
    scalar="abs",
)
relu = Unary(
    "relu",
    lambda x: np.maximum(x, x.dtype.type(0)),
    lambda g, x: where(x <= 0, 0, g),
    kinds=_REALS,
    scalar=lambda x: x.call("lt", 0).select(0, x),
)


def _sign_rule(g: Tensor, x: Tensor) -> Tensor:
    """Zero on the real line. In the complex plane, z / |z| turns with z."""
    if not x.dtype.is_complex:
        return zeros_like(g)
    unit, size = sign(x), absolute(x)
    return unit * 1j * imag(conj(unit) * g) / where(size == 0, 1, size)


sign: Unary = Unary(
    "sign",
    np.sign,
    _sign_rule,
    kinds=_NUMBERS,
    holomorphic=False,
    scalar=lambda x: x.call("gt", 0).select(1, x.call("lt", 0).select(-1, x.call("abs"))),
)
floor = Unary("floor", np.floor, lambda g: zeros_like(g), kinds="f", scalar="floor")
ceil = Unary("ceil", np.ceil, lambda g: zeros_like(g), kinds="f", scalar="ceil")
trunc = Unary("trunc", np.trunc, lambda g: zeros_like(g), kinds="f", scalar="trunc")
rint = Unary("rint", np.rint, lambda g: zeros_like(g), scalar="rint")

equal = Binary("equal", np.equal, kinds=_ALL, result=boolean, scalar="eq")
not_equal = Binary("not_equal", np.not_equal, kinds=_ALL, result=boolean, scalar="ne")
less = Binary("less", np.less, kinds=_ALL, result=boolean, scalar="lt")
less_equal = Binary("less_equal", np.less_equal, kinds=_ALL, result=boolean, scalar="le")
greater = Binary("greater", np.greater, kinds=_ALL, result=boolean, scalar="gt")
greater_equal = Binary("greater_equal", np.greater_equal, kinds=_ALL, result=boolean, scalar="ge")

bitwise_and = Binary("bitwise_and", np.bitwise_and, kinds=_BITS, scalar="and")
bitwise_or = Binary("bitwise_or", np.bitwise_or, kinds=_BITS, scalar="or")
bitwise_xor = Binary("bitwise_xor", np.bitwise_xor, kinds=_BITS, scalar="xor")
bitwise_not = Unary("bitwise_not", np.invert, kinds=_BITS, scalar="not")


def _shift_in_zeros(x: np.ndarray, count: np.ndarray) -> np.ndarray:
    unsigned = f"u{x.itemsize}"
    return np.right_shift(x.astype(unsigned), count.astype(unsigned)).astype(x.dtype)


# A count that is negative, or not below the width, shifts every bit out.
left_shift = Binary("left_shift", np.left_shift, kinds="ui", scalar="shift_left")
right_shift = Binary(
    "right_shift",
    np.right_shift,
    kinds="ui",
    scalar=lambda x, y: x.call("shift_in_zeros" if x.dtype.kind == "u" else "shift_in_signs", y),
)
logical_right_shift = Binary(
    "logical_right_shift", _shift_in_zeros, kinds="ui", scalar="shift_in_zeros"
)
gcd = Binary(
    "gcd", np.gcd, kinds="ui", scalar=lambda x, y: x.call("abs").call("gcd", y.call("abs"))
)

copysign: Binary = Binary(
    "copysign",
    np.copysign,
    lambda g, x, y: g * sign(x) * copysign(1, y),
    lambda g: zeros_like(g),
    kinds="f",
    scalar="copysign",
)
exponent = Unary("exponent", lambda x: np.frexp(x)[1].astype(x.dtype), kinds="f", scalar="exponent")
_ONLY_X = (lambda g: g, lambda g: zeros_like(g))
_nextafter = Binary("nextafter", np.nextafter, *_ONLY_X, kinds="f", scalar="nextafter")
_next_half = Binary("next_half", np.nextafter, *_ONLY_X, kinds="f")
_next_half.widen = False


def nextafter(x: Tensor, y: Tensor) -> Tensor:
    """The neighbour of `x` in the direction of `y`, in their common dtype."""
    x, y = promote(x, y)
    return (_next_half if x.dtype.is_half else _nextafter)(x, y)


_where = Map(
    "where",
    np.where,
    None,
    lambda g, x: where(x, g, 0),
    lambda g, x: where(x, 0, g),
    kinds=_ALL,
    scalar=lambda condition, x, y: condition.select(x, y),
    holomorphic=False,
)


def where(condition: Tensor, x: Any, y: Any) -> Tensor:
    """`x` where the boolean `condition` holds and `y` elsewhere; either may be a number."""
    return _where(condition, *promote(x, y))


def _compose(real: np.ndarray, imag: np.ndarray) -> np.ndarray:
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real, 1j))
    result.real, result.imag = real, imag
    return result


real = Unary("real", lambda x: x.real.copy(), lambda g: g, kinds="c", result=dtypes.real_of)
imag = Unary("imag", lambda x: x.imag.copy(), lambda g: g * 1j, kinds="c", result=dtypes.real_of)
make_complex = Binary(
    "complex", _compose, lambda g: real(g), lambda g: imag(g), kinds="f", result=dtypes.complex_of
)
