"""Running sums and products along an axis. Single precision accumulates in double.

The gradient of a running product is a linear recurrence, and so is that of a recurrence. Nothing
divides, so every order of derivative is right where elements are zero.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import errors
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.creation import full
from oarlock.primitives.elementary import exp
from oarlock.primitives.maps import conj
from oarlock.primitives.reductions import Reduction, kept_shape, reduced_shape
from oarlock.primitives.views import concat, move_axes, narrow, reshape


def _accumulator(x: np.ndarray) -> np.dtype:
    return np.promote_types(x.dtype, np.float64) if x.dtype.kind in "fc" else x.dtype


class Scan(Primitive):
    """Carries a running result along an axis. `step` names the way to go on, for a back end."""

    def __init__(self, name: str, step: str, kernel: Callable[..., Any], **rules: Any) -> None:
        super().__init__(name, kernel, self._infer, role="scan", widen=True, **rules)
        self.step = step

    def _infer(self, x: Any, *_: Any, axis: int) -> tuple[Any, np.dtype]:
        if x.dtype.kind == "c" and self.step in ("max", "min", "logaddexp"):
            raise errors.ArgumentError("complex numbers have no order")
        return x.shape, np.dtype(np.int64) if self.step in ("max", "min") else x.dtype


def _flipped(x: Tensor, axis: int) -> Tensor:
    return narrow(x, axis, None, None, -1)


def _delayed(x: Tensor, axis: int, first: float) -> Tensor:
    """`x` moved one place on along `axis`, with `first` in the gap."""
    longer = concat([full(kept_shape(x._shape, (axis,)), first, x.dtype), x], axis)
    return reshape(narrow(longer, axis, None, -1), x._shape)


cumsum: Scan = Scan(
    "cumsum",
    "add",
    lambda x, axis: np.add.accumulate(x, axis, _accumulator(x)),
    grads=[lambda g, axis: _flipped(cumsum(_flipped(g, axis), axis=axis), axis)],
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


recurrence = Scan("recurrence", "recurrence", _recurrence_kernel, vjp=_recurrence_rule)
"""h[i] = factors[i] * h[i - 1] + terms[i], from h[-1] = 0. Both have one shape and dtype."""

cumprod = Scan(
    "cumprod",
    "mul",
    lambda x, axis: np.multiply.accumulate(x, axis, _accumulator(x)),
    grads=[lambda g, x, out, axis: _carried_back(g, x, axis) * conj(_delayed(out, axis, 1))],
)


def _share_of(part: Tensor, total: Tensor) -> Tensor:
    """exp(part - total), where an infinity is all of itself."""
    return exp(where((absolute(total) == np.inf) & (part == total), 0, part - total))


def _log_sum_rule(g: Tensor, x: Tensor, out: Tensor, axis: int) -> Tensor:
    kept = _share_of(_delayed(out, axis, -np.inf), out)
    return where(x == -np.inf, 0, _carried_back(g, kept, axis) * _share_of(x, out))


logcumsumexp = Scan(
    "logcumsumexp",
    "logaddexp",
    lambda x, axis: np.logaddexp.accumulate(x, axis, np.float64),
    grads=[_log_sum_rule],
)


def _latest(ufunc: np.ufunc) -> Callable[..., np.ndarray]:
    def kernel(x: np.ndarray, axis: int) -> np.ndarray:
        wins = (x == ufunc.accumulate(x, axis)) | (x != x)
        places = np.arange(x.shape[axis]).reshape(-1, *[1] * (x.ndim - axis - 1))
        return np.maximum.accumulate(np.where(wins, places, 0), axis)

    return kernel


latest_largest = Scan("latest_largest", "max", _latest(np.maximum))
"""Up to each place: where the last NaN is, or else the last largest element."""
latest_smallest = Scan("latest_smallest", "min", _latest(np.minimum))


def _product_rule(g: Tensor, x: Tensor, axes: tuple[int, ...]) -> Tensor:
    kept = reduced_shape(x._shape, axes, False)
    last, axis = range(len(kept), x.ndim), len(kept)
    moved = move_axes(x, axes, last)
    rows = reshape(moved, (*kept, math.prod(moved._shape[axis:])))
    before, after = (_delayed(cumprod(v, axis=axis), axis, 1) for v in (rows, _flipped(rows, axis)))
    others = reshape(g, (*kept, 1)) * conj(before * _flipped(after, axis))
    return move_axes(reshape(others, moved._shape), last, axes)


product = Reduction(
    "product",
    lambda x, axes, keepdim: np.multiply.reduce(x, axes, _accumulator(x), keepdims=keepdim),
    "mul",
    _product_rule,
)
