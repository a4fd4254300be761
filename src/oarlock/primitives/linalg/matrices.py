"""The checks and small operations that the factorisations and their rules share."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import iota, zeros_like
from oarlock.primitives.indexing import positions, take
from oarlock.primitives.maps import cast
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.views import broadcast_to, narrow, reshape

Type = tuple[Shape, np.dtype]


def check_matrices(shape: Shape, square: bool = False) -> None:
    if len(shape) < 2 or (square and sizes.differ(*shape[-2:])):
        raise AssertedError(f"needs {'square ' * square}matrices, got shape {list(shape)}")


def square_type(x: Any, *_: Any, **__: Any) -> Type:
    check_matrices(x.shape, square=True)
    return x.shape, x.dtype


def real_type(x: Any) -> np.dtype:
    return dtypes.real_of(dtypes.of(x.dtype)).numpy


def _smaller(a: int, b: int) -> int:
    return min(a, b)


def shorter_side(shape: Shape) -> Any:
    check_matrices(shape)
    return shape[-1] if shape[-1] == shape[-2] else sizes.deferred(_smaller, *shape[-2:])


def is_tracked(x: Tensor) -> bool:
    """Whether a gradient may be asked of what is now computed from `x`."""
    return state.grad and x._node is not None


def identity_like(x: Tensor) -> Tensor:
    """One boolean identity matrix, as large as the matrices of `x`."""
    return positions(x._shape[-2:], 0) == positions(x._shape[-2:], 1)


@fused
def triangle(x: Tensor, upper: bool, strict: bool = False) -> Tensor:
    """`x` with zeros outside a triangle, and if `strict` on the diagonal too."""
    offset = positions(x._shape[-2:], 1) - positions(x._shape[-2:], 0)
    return where((offset if upper else -offset) >= int(strict), x, 0)


@fused
def unit_lower(x: Tensor) -> Tensor:
    """`x` with ones on the diagonal and zeros above it."""
    return where(identity_like(x), 1, triangle(x, False))


def rows(x: Tensor, start: Any, stop: Any) -> Tensor:
    return narrow(x, x.ndim - 2, start, stop)


def columns(x: Tensor, start: Any, stop: Any) -> Tensor:
    return narrow(x, x.ndim - 1, start, stop)


def as_row(x: Tensor, like: Tensor) -> Tensor:
    """Vectors as matrices of one row, in the dtype of `like`."""
    return reshape(cast(x, like.dtype), (*x._shape[:-1], 1, x._shape[-1]))


def as_factor(x: Tensor) -> Tensor:
    """Numbers as matrices of one element."""
    return reshape(x, (*x._shape, 1, 1))


def take_rows(x: Tensor, order: Tensor) -> Tensor:
    """Each matrix with its rows in the `order` of a vector. The leading axes broadcast."""
    batch, (height, width) = sizes.broadcast(x._shape[:-2], order._shape[:-1]), x._shape[-2:]
    count = math.prod(batch)
    lines = reshape(broadcast_to(x, (*batch, height, width)), (count * height, width))
    return take(lines, order + reshape(iota(count), (*batch, 1)) * height)


def over(x: Tensor, y: Tensor) -> Tensor:
    """`x / y`, and zero where `y` is."""
    return where(y == 0, 0, x / where(y == 0, 1, y))


def or_zeros(g: Any, out: Any) -> list[Tensor]:
    """The gradients of several results, with zeros for those that were not used."""
    return [zeros_like(part) if given is None else given for given, part in zip(g, out)]


def thin(basis: Tensor, g: Tensor, count: Any) -> tuple[Tensor, Tensor]:
    """The first columns of a full basis, and their gradient: the others turn with them."""
    first, rest = columns(basis, None, count), columns(basis, count, None)
    turned = matmul(rest, matmul(adjoint(columns(g, count, None)), first))
    return first, columns(g, None, count) - turned
