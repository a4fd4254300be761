"""Functions of integers: shifts and common divisors."""

from __future__ import annotations

from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic
from paddle._operator import export, inplace, operator


@operator
def bitwise_left_shift(
    x: Tensor,
    y: Tensor,
    is_arithmetic: bool = True,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """x << y, which is one thing arithmetically and logically. A negative `y` gives 0."""
    return arithmetic.left_shift(x, y)


@operator
def bitwise_right_shift(
    x: Tensor,
    y: Tensor,
    is_arithmetic: bool = True,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """x >> y, filled with the sign bit if `is_arithmetic`, and otherwise with zeros.

    A negative `y` shifts every bit out.
    """
    return (arithmetic.right_shift if is_arithmetic else arithmetic.logical_right_shift)(x, y)


@operator
def gcd(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The greatest common divisor of the magnitudes; gcd(0, 0) is 0."""
    return arithmetic.gcd(x, y)


@fused
def _lcm(x: Tensor, y: Tensor) -> Tensor:
    divisor = arithmetic.gcd(x, y)
    return arithmetic.absolute(x // arithmetic.where(divisor == 0, 1, divisor) * y)


@operator
def lcm(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The least common multiple of the magnitudes, or 0 if either is 0."""
    return _lcm(x, y)


bitwise_left_shift_, bitwise_right_shift_ = map(inplace, (bitwise_left_shift, bitwise_right_shift))
gcd_, lcm_ = map(inplace, (gcd, lcm))

export(globals())
