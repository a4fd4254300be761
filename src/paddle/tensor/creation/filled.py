"""Tensors that hold one value throughout."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, promotion, sizes
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    creation,
    maps,
    views,
)
from paddle import _placement
from paddle._arguments import (
    DTypeLike,
    ShapeLike,
    as_dtype,
    as_shape,
)
from paddle._operator import export, operator
from paddle.tensor.creation.conversion import to_tensor


def _filled(shape: ShapeLike, value: Any, dtype: DType) -> Tensor:
    if isinstance(value, str):
        value = float(value)
    if isinstance(value, np.ndarray):
        value = to_tensor(value)
    if isinstance(value, Tensor):
        if any(sizes.differ(size, 1) for size in value._shape):
            raise ValueError(f"the fill value must be one number, got shape {list(value._shape)}")
        number = views.reshape(maps.cast(views.stop_gradient(value), dtype), ())
        return views.broadcast_to(number, as_shape(shape))
    if not isinstance(value, maps.SCALARS):
        raise TypeError(f"the fill value must be a number or a Tensor, got {type(value).__name__}")
    return creation.full(as_shape(shape), value, dtype)


@operator(method=False)
def full(
    shape: ShapeLike | int,
    fill_value: Any,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of one value. Without `dtype`, even an integer value gives the default float."""
    natural = {"b": dtypes.bool_, "c": dtypes.complex128}.get(promotion.of_scalar(fill_value).kind)
    shape = [shape] if isinstance(shape, (int, np.integer)) else shape
    return _filled(shape, fill_value, as_dtype(dtype, natural))


@operator(method=False)
def fill_constant(
    shape: ShapeLike,
    dtype: DTypeLike,
    value: Any,
    force_cpu: bool = False,
    out: Tensor | None = None,
    place: Any = None,
    name: str | None = None,
) -> Tensor:
    """`full`, with the older order of arguments. `force_cpu` is a hint without effect."""
    result = _filled(shape, value, as_dtype(dtype))
    return result if place is None else _placement.in_place(result, place)


def _overflows(value: Any, dtype: DType) -> bool:
    """Whether it is a finite real number beyond the range of `dtype`."""
    if not (isinstance(value, (int, float, np.integer, np.floating)) and math.isfinite(value)):
        return False
    if dtype.kind in "fc":
        return not np.isfinite(creation.scalar_array(value, dtype))
    limits = np.iinfo(dtype.numpy) if dtype.kind in "iu" else None
    return not (limits.min <= int(value) <= limits.max if limits else 0 <= value <= 1)


@operator(method=False)
def full_like(
    x: Tensor,
    fill_value: Any,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of one value, with the shape of `x` and by default its dtype, which must hold it."""
    wanted = as_dtype(dtype, x.dtype)
    if _overflows(fill_value, wanted):
        raise ValueError(f"{fill_value} is beyond the range of {wanted.label}")
    return _filled(x._shape, fill_value, wanted)


@operator
def new_full(
    var: Tensor,
    size: ShapeLike | int,
    fill_value: Any,
    *,
    dtype: DTypeLike = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of one value, by default in this tensor's dtype."""
    return full(size, fill_value, as_dtype(dtype, var.dtype))


def _constant_operators(label: str, value: int, what: str) -> tuple[Any, Any, Any]:
    def make(
        shape: ShapeLike,
        dtype: DTypeLike = None,
        name: str | None = None,
        *,
        out: Tensor | None = None,
        device: Any = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        return creation.full(as_shape(shape), value, as_dtype(dtype))

    def make_like(
        x: Tensor,
        dtype: DTypeLike = None,
        name: str | None = None,
        *,
        device: Any = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        return creation.full(x._shape, value, as_dtype(dtype, x.dtype))

    def make_new(
        var: Tensor,
        size: ShapeLike,
        *,
        dtype: DTypeLike = None,
        device: Any = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        return creation.full(as_shape(size), value, as_dtype(dtype, var.dtype))

    make_new.__name__ = make_new.__qualname__ = f"new_{label}"
    make.__name__ = make.__qualname__ = label
    make_like.__name__ = make_like.__qualname__ = f"{label}_like"
    make.__doc__ = f"A tensor of {what}."
    make_like.__doc__ = f"A tensor of {what}, with the shape of `x` and by default its dtype."
    make_new.__doc__ = f"A tensor of {what}, by default in this tensor's dtype."
    return (
        operator(method=False, varargs="shape")(make),
        operator(method=False)(make_like),
        operator(varargs="size")(make_new),
    )


zeros, zeros_like, new_zeros = _constant_operators("zeros", 0, "zeros")
ones, ones_like, new_ones = _constant_operators("ones", 1, "ones")
empty, empty_like, new_empty = _constant_operators("empty", 0, "unspecified values")


@operator
def create_tensor(dtype: DTypeLike, name: str | None = None, persistable: bool = False) -> Tensor:
    """An empty tensor that serves as the target of `assign`, which gives it its shape."""
    result = creation.full((0,), 0, dtypes.convert(dtype))
    result.name, result.persistable = name or result.name, persistable
    return result


export(globals(), leave_out=("new_empty", "new_full", "new_ones", "new_zeros"))
