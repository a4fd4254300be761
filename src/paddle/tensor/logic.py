"""Comparisons, and logical and bitwise operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from oarlock.core import dtypes, errors, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps
from paddle._operator import export, inplace, operator, synonym
from paddle.tensor import attribute


class _Binary(Protocol):
    def __call__(
        self, x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None
    ) -> Tensor: ...


def _binary(label: str, compute: Callable[[Tensor, Any], Tensor], doc: str) -> _Binary:
    def function(
        x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None
    ) -> Tensor:
        if not isinstance(y, (Tensor, *maps.SCALARS) if label == "equal" else Tensor):
            raise errors.ArgumentError(f"y must be a Tensor, got {type(y).__name__}")
        return compute(x, y)

    function.__name__ = function.__qualname__ = label
    function.__doc__ = doc
    return operator(function)


def _on_truth(primitive: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Tensor, Any], Tensor]:
    def compute(x: Tensor, y: Tensor) -> Tensor:
        return primitive(*(maps.cast(v, dtypes.bool_) for v in maps.promote(x, y)))

    return fused(compute)


equal = _binary("equal", arithmetic.equal, "x == y, for each element.")
not_equal = _binary("not_equal", arithmetic.not_equal, "x != y.")
less_than = _binary("less_than", arithmetic.less, "x < y.")
less_equal = _binary("less_equal", arithmetic.less_equal, "x <= y.")
greater_than = _binary("greater_than", arithmetic.greater, "x > y.")
greater_equal = _binary("greater_equal", arithmetic.greater_equal, "x >= y.")
less = synonym("less", less_than)
eq, ne = synonym("eq", equal), synonym("ne", not_equal)
lt, le = synonym("lt", less_than), synonym("le", less_equal)
gt, ge = synonym("gt", greater_than), synonym("ge", greater_equal)
greater = synonym("greater", greater_than)
logical_and = _binary("logical_and", _on_truth(arithmetic.bitwise_and), "Whether neither is zero.")
logical_or = _binary("logical_or", _on_truth(arithmetic.bitwise_or), "Whether not both are zero.")
logical_xor = _binary("logical_xor", _on_truth(arithmetic.bitwise_xor), "Whether just one is zero.")


@operator
def logical_not(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether each element is zero."""
    return ~x if x.dtype.kind == "b" else x == 0


@operator
def bitwise_and(x: Tensor, y: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """x & y."""
    return x & y


@operator
def bitwise_or(x: Tensor, y: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """x | y."""
    return x | y


@operator
def bitwise_xor(x: Tensor, y: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """x ^ y."""
    return x ^ y


@operator
def bitwise_not(x: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """~x."""
    return ~x


@fused
def _all_equal(x: Tensor, y: Tensor) -> Tensor:
    return (x == y).all()


@operator
def equal_all(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Whether the shapes and all elements are equal, as a boolean scalar."""
    if sizes.shapes_differ(x._shape, y._shape):
        return creation.constant(False, dtypes.bool_)
    if x._shape == y._shape:
        return _all_equal(x, y)
    alike = sizes.deferred(tuple.__eq__, x._shape, y._shape)  # known only at run time
    compared = (flat[: flat._shape[0] * alike] for flat in (x.flatten(), y.flatten()))
    return arithmetic.equal(*compared).all() & creation.constant(alike, dtypes.bool_)


@fused
def _isclose(x: Tensor, y: Tensor, rtol: Any, atol: Any, equal_nan: bool) -> Tensor:
    x, y = (
        maps.cast(v, dtypes.float64) if v.dtype.kind in "bui" else maps.widened(v) for v in (x, y)
    )
    gap = arithmetic.absolute(x - y)
    close = (x == y) | ((gap <= arithmetic.absolute(y) * rtol + atol) & (gap < float("inf")))
    return close | ((x != x) & (y != y)) if equal_nan else close


@operator
def isclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-05,
    atol: float = 1e-08,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether |x - y| <= atol + rtol * |y|, for each element."""
    if sizes.shapes_differ(x._shape, y._shape):
        raise errors.PreconditionError(f"shapes {list(x._shape)} and {list(y._shape)} differ")
    return _isclose(*maps.promote(x, y), rtol, atol, equal_nan)


@operator
def allclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-05,
    atol: float = 1e-08,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether `isclose` holds everywhere, as a boolean scalar."""
    return isclose(x, y, rtol, atol, equal_nan).all()


def _bitwise_twin(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The in-place twin, whose `name` stands where the operator has `out`."""

    def of_one(x: Tensor, name: str | None = None) -> Tensor:
        return function(x)

    def of_two(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
        return function(x, y)

    plain: Callable[..., Tensor] = of_one if function is bitwise_not else of_two
    plain.__name__ = function.__name__
    return inplace(operator(method=False)(plain))


equal_, not_equal_, less_than_, less_equal_ = map(
    inplace, (equal, not_equal, less_than, less_equal)
)
greater_than_, greater_equal_ = map(inplace, (greater_than, greater_equal))
less_ = synonym("less_", less_than_)
logical_and_, logical_or_, logical_xor_ = map(inplace, (logical_and, logical_or, logical_xor))
bitwise_and_, bitwise_or_, bitwise_xor_ = map(_bitwise_twin, (bitwise_and, bitwise_or, bitwise_xor))
logical_not_ = inplace(logical_not)
bitwise_not_ = _bitwise_twin(bitwise_not)
bitwise_invert = synonym("bitwise_invert", bitwise_not)
bitwise_invert_ = synonym("bitwise_invert_", bitwise_not_)
is_tensor, is_empty = attribute.is_tensor, attribute.is_empty

export(globals())
