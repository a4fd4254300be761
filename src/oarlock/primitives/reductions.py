"""Primitives that reduce over axes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, sizes
from oarlock.core.primitive import Primitive, Rule
from oarlock.core.sizes import Shape
from oarlock.core.state import quiet, settings, state
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives.arithmetic import where
from oarlock.primitives.maps import WIDE_FLOATS, cast, widened
from oarlock.primitives.views import broadcast_to, diagonal, reshape

Axes = tuple[int, ...]
_add_up: Callable[..., Any] = np.add.reduce
_WIDER = {np.dtype("float32"): np.float64, np.dtype("complex64"): np.complex128}


def kept_shape(shape: Shape, axes: Axes) -> Shape:
    """`shape` with the reduced axes left in at size 1."""
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape))


def reduced_shape(shape: Shape, axes: Axes, keepdim: bool) -> Shape:
    if keepdim:
        return kept_shape(shape, axes)
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


def check_not_empty(shape: Shape, axes: Axes) -> None:
    for axis in axes:
        if shape[axis] == 0:
            raise ValueError(f"cannot reduce over axis {axis} of shape {list(shape)}: it is empty")


class Reduction(Primitive):
    """Folds axes with the instruction `combine`. The result has the operand's dtype."""

    def __init__(self, name: str, kernel: Callable[..., Any], combine: str, rule: Rule) -> None:
        super().__init__(name, kernel, self._infer, grads=[rule], role="reduce", widen=True)
        self.combine = combine

    def __call__(self, x: Tensor, axes: Sequence[int], keepdim: bool = False) -> Tensor:  # type: ignore[override]
        a, axes = x._data, tuple(axes)
        params = {"axes": axes, "keepdim": keepdim}
        if a.dtype not in WIDE_FLOATS or not 0 < a.size < settings.compile_primitive or state.graph:
            return self.dispatch((x,), params)
        result = wrap(quiet().run(self._plain, a, axes, keepdim))
        if x._node is not None:
            self.link((x,), params, result)
        return result

    def _plain(self, a: np.ndarray, axes: Axes, keepdim: bool) -> np.ndarray:
        return np.asarray(self.kernel(a, axes, keepdim), a.dtype)

    def _infer(self, x: Any, axes: Axes, keepdim: bool) -> tuple[Shape, np.dtype]:
        if self.combine in ("max", "min"):
            check_not_empty(x.shape, axes)
            if x.dtype.kind == "c":
                raise errors.ArgumentError("complex numbers have no order")
        return reduced_shape(x.shape, axes, keepdim), x.dtype

    def axes_of(self, shape: Shape, params: dict[str, Any]) -> Axes:
        return params["axes"]


def _sum(x: np.ndarray, axes: Axes, keepdim: bool) -> np.ndarray:
    return _add_up(x, axes, _WIDER.get(x.dtype, x.dtype), None, keepdim)


def _sum_rule(g: Tensor, like: Shape, axes: Axes) -> Tensor:
    return broadcast_to(reshape(g, kept_shape(like, axes)) if g._data.ndim else g, like)


def _extreme_rule(g: Tensor, x: Tensor, out: Tensor, axes: Axes) -> Tensor:
    """Equal extremes share the gradient."""
    shape = kept_shape(x._shape, axes)
    chosen = (x == reshape(out, shape)) | (x != x)
    g = widened(reshape(g, shape))
    return where(chosen, g / reduce_sum(cast(chosen, g.dtype), axes, True), 0)


reduce_sum = Reduction("reduce_sum", _sum, "add", _sum_rule)
reduce_max = Reduction(
    "reduce_max", lambda x, axes, keepdim: x.max(axes, keepdims=keepdim), "max", _extreme_rule
)
reduce_min = Reduction(
    "reduce_min", lambda x, axes, keepdim: x.min(axes, keepdims=keepdim), "min", _extreme_rule
)


_ones = functools.lru_cache(4)(np.ones)


def _diagonal_sum(x: np.ndarray, offset: int, axes: Axes) -> np.ndarray:
    """A product with ones starts sooner than a reduction."""
    terms = x.diagonal(offset, axes[0], axes[1]).astype(np.float64)
    return np.asarray(terms.dot(_ones(terms.shape[-1])), x.dtype)


def diagonal_sum(x: Tensor, offset: int, axes: tuple[int, int]) -> Tensor:
    """The sum along `views.diagonal`. A short one takes less time than making that view does."""
    a = x._data
    if type(a) is np.ndarray and a.dtype in WIDE_FLOATS and x._node is None and state.graph is None:
        side = a.shape[axes[0]]
        if -side < offset < side and a.size < settings.compile_primitive * side:
            return wrap(quiet().run(_diagonal_sum, a, offset, axes))
    return reduce_sum(diagonal(x, offset, axes), (x.ndim - 2,))


class _SumTo(Reduction):
    """Undoes a broadcast. With unknown sizes, which axes to sum is known only at run time."""

    def __init__(self) -> None:
        super().__init__("sum_to", self._sum, "add", lambda g, like: broadcast_to(g, like))
        self.infer = self._type

    def _sum(self, x: np.ndarray, shape: Shape) -> np.ndarray:
        return _sum(x, self.axes_of(x.shape, {"shape": shape}), True).reshape(shape)

    def _type(self, x: Any, shape: Shape) -> tuple[Shape, np.dtype]:
        if sizes.shapes_differ(sizes.broadcast(x.shape, shape), x.shape):
            raise ValueError(f"cannot sum shape {list(x.shape)} to {list(shape)}")
        return shape, x.dtype

    def axes_of(self, shape: Shape, params: dict[str, Any]) -> Axes:
        target = (1,) * (len(shape) - len(params["shape"])) + params["shape"]
        return tuple(axis for axis, size in enumerate(target) if size == 1)


_sum_to = _SumTo()


def sum_to(x: Tensor, shape: Shape) -> Tensor:
    """The sum over the axes along which `shape` broadcasts to that of `x`."""
    return _sum_to.dispatch((x,), {"shape": shape})


def conform(g: Tensor, shape: Shape, dtype: np.dtype) -> Tensor:
    """A gradient summed and cast to suit an operand of this shape and dtype."""
    if g._shape != shape:
        g = _sum_to.dispatch((g,), {"shape": shape})
    return cast(g, dtypes.of(dtype))
