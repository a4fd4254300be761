"""Running sums and products along an axis. Single precision accumulates in double.

The gradient of a running product is a linear recurrence, and so is that of a recurrence. Nothing
divides, so every order of derivative is right where elements are zero.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import full
from oarlock.primitives.maps import conj
from oarlock.primitives.reductions import kept_shape
from oarlock.primitives.views import concat, narrow, reshape


def _accumulator(x: np.ndarray) -> np.dtype:
    return np.promote_types(x.dtype, np.float64) if x.dtype.kind in "fc" else x.dtype


def _same_type(x: Any, *_: Any, axis: int) -> tuple[Any, np.dtype]:
    return x.shape, x.dtype


def _flipped(x: Tensor, axis: int) -> Tensor:
    return narrow(x, axis, None, None, -1)


def _delayed(x: Tensor, axis: int, first: int) -> Tensor:
    """`x` moved one place on along `axis`, with `first` in the gap."""
    longer = concat([full(kept_shape(x._shape, (axis,)), first, x.dtype), x], axis)
    return reshape(narrow(longer, axis, None, -1), x._shape)


cumsum: Primitive = Primitive(
    "cumsum",
    lambda x, axis: np.add.accumulate(x, axis, _accumulator(x)),
    _same_type,
    grads=[lambda g, axis: _flipped(cumsum(_flipped(g, axis), axis=axis), axis)],
    widen=True,
)


def _times(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A product in which zero beats infinity, so that an overflow does not spread past a zero."""
    return np.where((a == 0) | (b == 0), a.dtype.type(0), a * b)


def _solve(factors: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The recurrence along the last axis, in linear work: pairs of steps make one half as long."""
    if terms.shape[-1] < 2:
        return terms
    second = factors[..., 1::2]
    paired_terms = _times(second, terms[..., :-1:2]) + terms[..., 1::2]
    terms[..., 1::2] = _solve(_times(second, factors[..., :-1:2]), paired_terms)
    terms[..., 2::2] += _times(factors[..., 2::2], terms[..., 1:-1:2])
    return terms


def _recurrence_kernel(factors: np.ndarray, terms: np.ndarray, axis: int) -> np.ndarray:
    wide = [array.astype(_accumulator(array)).swapaxes(axis, -1) for array in (factors, terms)]
    return _solve(*wide).swapaxes(axis, -1)


def _carried_back(g: Tensor, factors: Tensor, axis: int) -> Tensor:
    """r[i] = g[i] + conj(factors[i + 1]) * r[i + 1]."""
    factors = _delayed(_flipped(conj(factors), axis), axis, 0)
    return _flipped(recurrence(factors, _flipped(g, axis), axis=axis), axis)


def _recurrence_rule(g: Tensor, x: Tensor, out: Tensor, axis: int) -> list[Tensor]:
    carried = _carried_back(g, x, axis)
    return [carried * conj(_delayed(out, axis, 0)), carried]


recurrence = Primitive(
    "recurrence", _recurrence_kernel, _same_type, vjp=_recurrence_rule, widen=True
)
"""h[i] = factors[i] * h[i - 1] + terms[i], from h[-1] = 0. Both have one shape and dtype."""

cumprod = Primitive(
    "cumprod",
    lambda x, axis: np.multiply.accumulate(x, axis, _accumulator(x)),
    _same_type,
    grads=[lambda g, x, out, axis: _carried_back(g, x, axis) * conj(_delayed(out, axis, 1))],
    widen=True,
)


def _product_rule(g: Tensor, x: Tensor) -> Tensor:
    axis = x.ndim - 1
    before, after = (_delayed(cumprod(v, axis=axis), axis, 1) for v in (x, _flipped(x, axis)))
    return reshape(g, (*g._shape, 1)) * conj(before * _flipped(after, axis))


product = Primitive(
    "product",
    lambda x: np.multiply.reduce(x, -1, _accumulator(x)),
    lambda x: (x.shape[:-1], x.dtype),
    grads=[_product_rule],
    widen=True,
)
"""The product over the last axis."""
