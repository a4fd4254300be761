"""Seeing a tensor's memory anew: in another dtype, by other strides, or in windows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes, errors, sizes, strides
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, strided, views, writes
from paddle._arguments import ShapeLike, as_axis, as_ints, as_shape, as_size
from paddle._operator import export, operator
from paddle.tensor.manipulation._axes import deferred_shape
from paddle.tensor.manipulation.shapes import reshape


def _pair_size(size: int) -> int:
    if size != 2:
        raise ValueError(f"the last axis must have size 2, got {size}")
    return size


@operator
def as_complex(x: Tensor, name: str | None = None) -> Tensor:
    """The pairs along the last axis as complex numbers: a view, if strides can express it."""
    if x.dtype not in (dtypes.float32, dtypes.float64):
        raise errors.ArgumentError(f"needs a float32 or float64 tensor, got {x.dtype.label}")
    lead = x._shape[:-1]
    pair = sizes.deferred(_pair_size, x._shape[-1] if x.ndim else 1)
    pairs = x if pair == 2 else views.reshape(x, (*lead, pair))
    return views.reshape(strided.reinterpret(pairs, dtypes.complex_of(x.dtype)), lead)


@operator
def as_real(x: Tensor, name: str | None = None) -> Tensor:
    """A view of complex numbers with their two parts along a new last axis."""
    if not x.dtype.is_complex:
        raise errors.ArgumentError(f"needs a complex tensor, got {x.dtype.label}")
    return strided.reinterpret(views.reshape(x, (*x._shape, 1)), dtypes.real_of(x.dtype))


@operator
def view_as_complex(input: Tensor) -> Tensor:
    """The same as `as_complex`."""
    return as_complex(input)


@operator
def view_as_real(input: Tensor) -> Tensor:
    """The same as `as_real`."""
    return as_real(input)


def _viewed(x: Tensor, shape: Shape) -> Tensor:
    if 0 in shape and -1 in shape:
        raise errors.PreconditionError(f"the -1 in {list(shape)} could stand for any size")
    result = views.reshape(x, shape) if 0 in shape else reshape(x, shape)
    if x._view and not result._view:
        raise ValueError(
            f"no view of shape {list(x._shape)} with strides {x.strides} has shape "
            f"{list(shape)}; use reshape"
        )
    return result


@operator(aliases={"size": "shape_or_dtype", "dtype": "shape_or_dtype"}, varargs="shape_or_dtype")
def view(x: Tensor, shape_or_dtype: Any, name: str | None = None) -> Tensor:
    """The same memory in another shape, or in another dtype, to which the last axis adapts.

    Unlike `reshape` it never copies, and a 0 is a size like any other.
    """
    if isinstance(shape_or_dtype, (list, tuple, Tensor)):
        return _viewed(x, as_shape(shape_or_dtype))
    dtype = dtypes.convert(shape_or_dtype)
    if dtype is x.dtype:
        return views.reshape(x, x._shape)
    if not strided.can_reinterpret(x, dtype):
        raise ValueError(
            f"{x.dtype.label} with strides {x.strides} cannot be seen as {dtype.label}"
        )
    return strided.reinterpret(x, dtype)


@operator
def view_as(x: Tensor, other: Tensor, name: str | None = None) -> Tensor:
    """`view` in the shape of `other`."""
    return _viewed(x, other._shape)


def _element_offset(offset: int, itemsize: int) -> int:
    if offset % itemsize:
        raise ValueError(f"offset counts bytes, and must be a multiple of {itemsize}; got {offset}")
    return offset // itemsize


@operator
def as_strided(
    x: Tensor, shape: ShapeLike, stride: ShapeLike, offset: int = 0, name: str | None = None
) -> Tensor:
    """A view of the memory that `x` lies in, by strides that count elements.

    `offset` counts bytes from the start of that memory, and not from the start of `x`. A view that
    would reach outside the memory is refused.
    """
    start = sizes.deferred(_element_offset, as_size(offset), x.dtype.itemsize)
    return strided.as_strided(x, as_shape(shape), as_shape(stride), start)


@operator(aliases={"dimension": "axis"})
def unfold(x: Tensor, axis: int, size: int, step: int, name: str | None = None) -> Tensor:
    """A view of the windows of `size` that begin at every `step` along `axis`.

    `axis` then counts the windows, and a new last axis runs through each.
    """
    params = {"axis": as_axis(axis, x.ndim), "length": as_size(size), "step": as_size(step)}
    if x.ndim:
        return strided.unfold(x, **params)
    return views.basic_index(strided.unfold(views.flatten(x), **params), (0,))


def _split_count(have: int, count: int) -> tuple[int, int]:
    return min(have, count), max(count - have, 0)


@operator
def resize_(
    x: Tensor, shape: Sequence[int], fill_zero: bool = False, name: str | None = None
) -> Tensor:
    """Give `x` any shape. It keeps its first elements, and new ones are always zero."""
    if not isinstance(shape, (list, tuple, Tensor)):
        raise errors.ArgumentError(f"shape must be a list or a tuple, got {shape!r}")
    shape = creation.check_shape(as_shape(shape))
    kept, added = deferred_shape(2, _split_count, math.prod(x._shape), math.prod(shape))
    flat = views.narrow(views.flatten(x), 0, None, kept)
    if added != 0:
        flat = views.concat([flat, creation.full((added,), 0, x.dtype)], 0)
    writes.rebind(x, views.reshape(flat, shape))
    return x


@operator
def set_(
    x: Tensor,
    source: Tensor | None = None,
    shape: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
    offset: int = 0,
    name: str | None = None,
) -> Tensor:
    """Make `x` an alias of `source`, without its gradient; or without a `source`, empty.

    With `shape`, `stride` or `offset`, it becomes that `as_strided` view of `source`.
    """
    if source is None:
        source = creation.full((0,), 0, x.dtype)
    if not isinstance(source, Tensor) or source.dtype is not x.dtype:
        given = source.dtype.label if isinstance(source, Tensor) else type(source).__name__
        raise errors.ArgumentError(f"source must be a Tensor of {x.dtype.label}, got {given}")
    value = writes.detach(source)
    if shape is not None or stride is not None or offset:
        new = source._shape if shape is None else as_ints(shape)
        usual = views.strides_of(source) if shape is None else strides.contiguous(new)
        value = as_strided(value, new, usual if stride is None else stride, offset)
    writes.rebind(x, value)
    return x


export(globals())
