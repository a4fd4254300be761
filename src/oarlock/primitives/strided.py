"""Views that see memory anew: by any strides, in overlapping windows, or in another dtype."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, memory, sizes
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.strides import Strides
from oarlock.core.tensor import Tensor
from oarlock.primitives import views, writes
from oarlock.primitives.creation import check_shape, full, iota
from oarlock.primitives.indexing import index_add
from oarlock.primitives.maps import copy


class _Overlapping(views.View):
    overlaps = True


def _strided_shape(old: Shape, shape: Shape, steps: Strides, offset: int) -> Shape:
    if len(check_shape(shape)) != len(steps):
        raise ValueError(f"shape {list(shape)} and strides {list(steps)} differ in length")
    if sizes.is_known((old, shape, steps, offset)) and 0 not in shape:
        reaches = [(size - 1) * step for size, step in zip(shape, steps)]
        first, last = (offset + sum(end(reach, 0) for reach in reaches) for end in (min, max))
        if first < 0 or last >= old[0]:
            raise ValueError(
                f"shape {list(shape)} with strides {list(steps)} reaches the elements "
                f"{first} to {last} of a memory that holds {old[0]}"
            )
    return shape


def _strided_layout(
    old: Shape, old_steps: Strides, shape: Shape, steps: Strides, offset: int
) -> views.Layout:
    (unit,) = old_steps
    return offset * unit, tuple(step * unit if n > 1 else 0 for n, step in zip(shape, steps))


def _strided_kernel(x: np.ndarray, shape: Shape, steps: Strides, offset: int) -> np.ndarray:
    _strided_shape(x.shape, shape, steps, offset)
    _, spacing = _strided_layout(x.shape, x.strides, shape, steps, offset)
    return views.restrided_array(x[offset:], shape, spacing)


def _strided_rule(g: Tensor, like: Shape, shape: Shape, steps: Strides, offset: int) -> Tensor:
    places = _strided(iota(like[0]), shape=shape, steps=steps, offset=offset)
    return index_add(full(like, 0, g.dtype), places, g)


_strided = _Overlapping("strided", _strided_kernel, _strided_shape, _strided_layout, _strided_rule)


def as_strided(x: Tensor, shape: Shape, steps: Strides, offset: int) -> Tensor:
    """A checked view of all the memory that `x` is a part of. `offset` counts from its start."""

    def view_of(root: Tensor) -> Tensor:
        flat = views.flatten(root)
        if flat.dtype is not x.dtype:
            ratio = max(1, x.dtype.itemsize // flat.dtype.itemsize)
            flat = reinterpret(views.narrow(flat, 0, 0, flat._shape[0] // ratio * ratio), x.dtype)
        return _strided(flat, shape=shape, steps=steps, offset=offset)

    result = view_of(writes.root_of(x))
    if x._view and state.grad:  # the gradient passes through `x`, which may be a leaf or stop it
        result._node = x._node and view_of(writes.spliced(x, x))._node
    return result


def _unfolded_count(size: int, length: int, step: int) -> int:
    if not 0 <= length <= size or step < 1:
        raise ValueError(f"cannot take windows of {length} in steps of {step} from {size} elements")
    return (size - length) // step + 1


def _unfold_shape(old: Shape, axis: int, length: int, step: int) -> Shape:
    count = sizes.deferred(_unfolded_count, old[axis], length, step)
    return (*old[:axis], count, *old[axis + 1 :], length)


def _unfold_layout(old: Shape, steps: Strides, axis: int, length: int, step: int) -> views.Layout:
    outer = steps[axis] * step if length + step <= old[axis] else 0
    return 0, (*steps[:axis], outer, *steps[axis + 1 :], steps[axis] if length > 1 else 0)


def _unfold_kernel(x: np.ndarray, **params: int) -> np.ndarray:
    shape = _unfold_shape(x.shape, **params)
    return views.restrided_array(x, shape, _unfold_layout(x.shape, x.strides, **params)[1])


def _unfold_rule(g: Tensor, like: Shape, axis: int, length: int, step: int) -> Tensor:
    places = unfold(iota(like[axis]), axis=0, length=length, step=step)
    updates = views.move_axes(g, [g.ndim - 1], [axis + 1])
    return index_add(full(like, 0, g.dtype), places, updates, axis)


unfold: views.View = _Overlapping(
    "unfold", _unfold_kernel, _unfold_shape, _unfold_layout, _unfold_rule
)
"""Windows along `axis`, which then counts them. A new last axis runs through each."""


def _rescaled(size: int, old: int, new: int) -> int:
    if size * old % new:
        raise ValueError(f"a last axis of {size * old} bytes does not hold elements of {new} bytes")
    return size * old // new


def _fits(shape: Shape, steps: Strides, unit: int, ratio: int) -> bool:
    """Whether the last axis is dense, and the others step by whole multiples of `ratio`."""
    dense = shape[-1] == 1 or steps[-1] == unit
    whole = all(size == 1 or step % ratio == 0 for size, step in zip(shape, steps[:-1]))
    return 0 in shape or (dense and whole)


class _Reinterpret(views.View):
    """The same bytes in another dtype. The last axis grows or shrinks to suit."""

    portable = True

    def __init__(self, name: str, rule: Any) -> None:
        super().__init__(name, self._kernel, tuple, lambda *_, **__: None, rule)
        self.role, self.infer = None, self._type  # a kernel reads a buffer in one dtype only

    @staticmethod
    def _type(x: Any, dtype: DType) -> tuple[Shape, np.dtype]:
        old, new = x.dtype.itemsize, dtype.itemsize
        if old == new:
            return x.shape, dtype.numpy
        if not x.shape:
            raise ValueError(f"a 0-d {x.dtype} tensor cannot be seen as {dtype.label}")
        *lead, last = x.shape
        last = sizes.deferred(_rescaled, last, old, new) if old < new else last * (old // new)
        return (*lead, last), dtype.numpy

    def _kernel(self, x: np.ndarray, dtype: DType) -> np.ndarray:
        shape, _ = self._type(x, dtype)
        if 0 in x.shape:
            return memory.empty(shape, dtype.numpy, x)
        fits = x.itemsize == dtype.itemsize or _fits(x.shape, x.strides, x.itemsize, dtype.itemsize)
        if not fits or getattr(x, "address", 0) % dtype.itemsize:  # a GPU needs alignment
            x = memory.copy(x)  # the first write through an alias makes the memory fit
        return x.view(dtype.numpy)

    def run(self, arrays: Any, params: dict[str, Any], types: Any) -> Any:
        """Each value of a plan has memory of its own."""
        return self._kernel(memory.copy(arrays[0]), **params)

    def apparent_strides(self, parent: Tensor, steps: Strides, params: dict[str, Any]) -> Strides:
        old, new = parent.dtype.itemsize, params["dtype"].itemsize
        if old == new:
            return steps
        last = parent._shape[-1] * old != new
        return (*[step * old // new for step in steps[:-1]], int(last))


_bits = _Reinterpret("reinterpret", None)
_parts = _Reinterpret("reinterpret_parts", lambda g, dtype: reinterpret(g, _partner(dtype)))


def _partner(dtype: DType) -> DType:
    return dtypes.real_of(dtype) if dtype.is_complex else dtypes.complex_of(dtype)


def can_reinterpret(x: Tensor, dtype: DType) -> bool:
    """Whether strides can show the memory of `x` in `dtype`, as far as is known."""
    old, new = x.dtype.itemsize, dtype.itemsize
    if old == new or not (x._view and x.ndim and sizes.is_known(x._shape)):
        return True
    return _fits(x._shape, views.strides_of(x), 1, max(1, new // old))


def reinterpret(x: Tensor, dtype: DType) -> Tensor:
    """The bytes of `x` in another dtype: a view, or a copy if strides cannot express it.

    A gradient passes only between a complex type and the type of its parts.
    """
    if not can_reinterpret(x, dtype):
        x = copy(x)
    linear = x.dtype is not dtype and dtypes.real_of(x.dtype) is dtypes.real_of(dtype)
    return (_parts if linear else _bits)(x, dtype=dtype)
