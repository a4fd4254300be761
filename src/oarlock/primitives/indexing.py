"""Primitives that find or follow indices. An index is checked, and may count from the end."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, memory, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import constant, full, iota, zeros_like
from oarlock.primitives.maps import Map, cast, conj, widened
from oarlock.primitives.views import reshape

_INT64 = np.dtype(np.int64)
_BLOCK = 1 << 13  # elements that stay in the cache from one NumPy call to the next


def _check_range(index: np.ndarray, size: Any, lowest: Any) -> None:
    if index.size and (int(index.min()) < lowest or int(index.max()) >= size):
        wide = index.astype(np.int64)
        bad = wide[(wide < lowest) | (wide >= size)].flat[0]
        raise errors.RangeError(f"index {bad} is out of range for an axis of size {size}")


def _check_integer(index: Any) -> None:
    if index.dtype.kind not in "iu":
        raise errors.ArgumentError(f"indices must be integers, got {index.dtype}")


def _checked_kernel(index: np.ndarray, size: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    _check_range(index, int(size), int(lowest))
    return np.where(index < 0, index + size, index)


def checked_scalar(index: Any, size: Any, lowest: Any) -> Any:
    valid = index.call("ge", lowest).call("and", index.call("lt", size))
    return valid.require(index.call("lt", 0).select(index.call("add", size), index))


_checked = Map("checked_index", _checked_kernel, kinds="i", scalar=checked_scalar)


def checked_index(index: Tensor, size: Any, from_end: bool = True) -> Tensor:
    """`index` as int64 positions in [0, size). One that is outside raises IndexError when run."""
    _check_integer(index._data)
    bounds = [constant(bound, dtypes.int64) for bound in (size, -size if from_end else 0)]
    return _checked(cast(index, dtypes.int64), *bounds)


def flat_index(indices: Sequence[Tensor], shape: Shape) -> Tensor:
    """Checked positions in the flattened `shape`, given one index per axis. They broadcast."""
    result = checked_index(indices[0], shape[0])
    for index, size in zip(indices[1:], shape[1:]):
        result = result * size + checked_index(index, size)
    return result


def positions(shape: Shape, axis: int) -> Tensor:
    """Each element's index along `axis`, in a shape that broadcasts to `shape`."""
    return reshape(iota(shape[axis]), (shape[axis], *[1] * (len(shape) - axis - 1)))


def _take_type(x: Any, index: Any, axis: int) -> tuple[Shape, np.dtype]:
    _check_integer(index)
    if axis >= x.ndim:
        raise ValueError(f"cannot index axis {axis} of shape {list(x.shape)}")
    return (*x.shape[:axis], *index.shape, *x.shape[axis + 1 :]), x.dtype


def _key(x: np.ndarray, index: np.ndarray, axis: int) -> tuple[Any, ...]:
    _check_range(index, x.shape[axis], -x.shape[axis])
    return (*[slice(None)] * axis, index)


_take = Primitive(
    "take",
    lambda x, index, axis: x.take(_key(x, index, axis)[-1], axis),
    _take_type,
    grads=[lambda g, y, like, axis: index_add(full(like, 0, g.dtype), y, g, axis), None],
    role="gather",
)


def take(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    """The slices of `x` that `index` names; the shape of `index` replaces `axis`."""
    return _take(x, index, axis=axis)


def _update_type(x: Any, index: Any, updates: Any, axis: int) -> tuple[Shape, np.dtype]:
    expected, _ = _take_type(x, index, axis)
    if sizes.shapes_differ(updates.shape, expected):
        raise ValueError(f"the updates must have shape {list(expected)}, got {list(updates.shape)}")
    if updates.dtype != x.dtype:
        raise errors.ArgumentError(f"the updates must be {x.dtype}, got {updates.dtype}")
    return x.shape, x.dtype


class Scatter(Primitive):
    """Combines updates with slices of a copy, in order, by an instruction or else by replacing."""

    def __init__(self, name: str, combine: str | None, ufunc: Any, **rules: Any) -> None:
        super().__init__(
            name, self._kernel, _update_type, role="scatter", widen=bool(ufunc), **rules
        )
        self.combine, self._ufunc = combine, ufunc

    def _kernel(self, x: np.ndarray, index: np.ndarray, updates: np.ndarray, axis: int) -> Any:
        result = memory.copy(x)
        key = _key(x, np.ascontiguousarray(index).reshape(index.shape), axis)
        if self._ufunc:
            self._ufunc.at(result, key, updates)
        else:
            result[key] = updates
        return result


def _winners_rule(g: Tensor, y: Tensor, axis: int) -> Tensor:
    """Of several updates to one place only the last one counts, and gets a gradient."""
    order = reshape(iota(math.prod(y._shape)), y._shape)
    last = index_set(full((g._shape[axis],), -1, dtypes.int64), y, order)
    won = reshape(take(last, y) == order, (*y._shape, *[1] * (g.ndim - axis - 1)))
    return where(won, take(g, y, axis), 0)


def _extreme_rule(g: Tensor, x: Tensor, y: Tensor, z: Tensor, out: Tensor, axis: int) -> list[Any]:
    """Equal extremes share the gradient."""
    g = widened(g)
    own, given = (x == out) | (x != x), (z == take(out, y, axis)) | (z != z)
    count = index_add(cast(own, g.dtype), y, cast(given, g.dtype), axis)
    return [where(own, g / count, 0), None, where(given, take(g / count, y, axis), 0)]


def _product_rule(g: Tensor, x: Tensor, y: Tensor, z: Tensor, axis: int) -> list[Any]:
    """Zeros are counted apart, so that the first two derivatives are right at them."""

    def parts(factor: Tensor) -> list[Tensor]:
        zero = factor == 0
        return [where(zero, 1, factor), cast(zero, dtypes.int64), where(zero, factor, 0)]

    def others(totals: list[Tensor], own: list[Tensor]) -> Tensor:
        zeros = totals[1] - own[1]
        rest = where(zeros == 0, 1, where(zeros == 1, totals[2] - own[2], 0))
        return conj(totals[0] / own[0] * rest)

    g, old, new = widened(g), parts(widened(x)), parts(widened(z))
    combined = zip((index_multiply, index_add, index_add), old, new)
    totals = [combine(first, y, updates, axis) for combine, first, updates in combined]
    taken = [take(total, y, axis) for total in totals]
    return [g * others(totals, old), None, take(g, y, axis) * others(taken, new)]


_index_add = Scatter(
    "index_add", "add", np.add, grads=[lambda g: g, None, lambda g, y, axis: take(g, y, axis)]
)
_index_set = Scatter(
    "index_set",
    None,
    None,
    grads=[
        lambda g, y, axis: index_set(g, y, zeros_like(take(g, y, axis)), axis),
        None,
        _winners_rule,
    ],
)
_index_max = Scatter("index_max", "max", np.maximum, vjp=_extreme_rule)
_index_min = Scatter("index_min", "min", np.minimum, vjp=_extreme_rule)
_index_multiply = Scatter("index_multiply", "mul", np.multiply, vjp=_product_rule)


def index_add(x: Tensor, index: Tensor, updates: Tensor, axis: int = 0) -> Tensor:
    """A copy of `x` with `updates` added to the slices that `take` would give."""
    return _index_add(x, index, updates, axis=axis)


def index_set(x: Tensor, index: Tensor, updates: Tensor, axis: int = 0) -> Tensor:
    """A copy of `x` with `updates` in the slices that `take` would give. The last one wins."""
    return _index_set(x, index, updates, axis=axis)


def index_max(x: Tensor, index: Tensor, updates: Tensor, axis: int = 0) -> Tensor:
    """Like `index_add`, but each place keeps the largest of its own element and its updates."""
    return _index_max(x, index, updates, axis=axis)


def index_min(x: Tensor, index: Tensor, updates: Tensor, axis: int = 0) -> Tensor:
    return _index_min(x, index, updates, axis=axis)


def index_multiply(x: Tensor, index: Tensor, updates: Tensor, axis: int = 0) -> Tensor:
    return _index_multiply(x, index, updates, axis=axis)


def _nonzero_kernel(x: np.ndarray) -> np.ndarray:
    """NumPy finds flat positions several times as fast as it finds an index for each axis."""
    flat = np.flatnonzero(x if x.dtype.kind == "b" else x != 0)
    if x.ndim == 1:
        return flat[:, None]
    result = memory.empty((len(flat), x.ndim), _INT64)
    for start in range(0, len(flat), _BLOCK):
        rest, rows = flat[start : start + _BLOCK], result[start : start + _BLOCK]
        for axis in reversed(range(1, x.ndim)):
            outer = rest // x.shape[axis]
            rows[:, axis], rest = rest - outer * x.shape[axis], outer
        rows[:, :1] = rest[:, None]
    return result


nonzero = Primitive("nonzero", _nonzero_kernel, lambda x: ((None, x.ndim), _INT64), widen=True)
"""A row of indices for each element that is not zero."""


def _repeat_kernel(repeats: np.ndarray, total: int | None) -> np.ndarray:
    if repeats.size and repeats.min() < 0:
        raise ValueError(f"repeats must not be negative, got {repeats.min()}")
    count = int(repeats.sum(dtype=np.float64))
    if total is not None and total != count:
        raise ValueError(f"output_size is {total}, but the repeats add up to {count}")
    memory.check_allocation((count,), _INT64)
    return np.arange(repeats.size).repeat(repeats)


def _repeat_type(repeats: Any, total: Any) -> tuple[Shape, np.dtype]:
    _check_integer(repeats)
    return (total,), _INT64


repeated_positions = Primitive("repeated_positions", _repeat_kernel, _repeat_type)
"""Each position of a vector as often as its entry says. `total` is their number, or None."""
