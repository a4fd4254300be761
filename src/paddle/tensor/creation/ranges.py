"""Evenly spaced numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.state import quiet
from oarlock.core.symbolic import plain
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    creation,
    maps,
    views,
)
from paddle._arguments import (
    DTypeLike,
    IntLike,
    as_dtype,
    as_operand,
    as_size,
)
from paddle._operator import export, operator


def _length(start: Any, end: Any, step: Any, closed: bool, single: bool) -> int:
    """How many numbers a range has. As in Paddle, fractions are `single` precision if it is."""
    numbers = start, end, step
    if step == 0 or not all(map(math.isfinite, numbers)) or (closed and (end - start) * step < 0):
        raise ValueError(f"cannot count from {start} to {end} in steps of {step}")
    if all(number == int(number) for number in numbers):
        start, end, step = map(int, numbers)
        return (end - start) // step + 1 if closed else max(0, -((start - end) // step))
    steps = (end - start) / step + closed
    if single and abs(steps) < 2**20:  # beyond that, single precision would miscount
        first, last, stride = (creation.scalar_array(n, dtypes.float32) for n in numbers)
        rounded = float(quiet().run(lambda: (last - first) / stride + closed))
        steps = rounded if abs(rounded - steps) < 0.5 else steps
    return math.floor(steps) if closed else max(0, math.ceil(steps))


_counted = Primitive(
    "range_length",
    lambda start, end, step, **how: _length(float(start), float(end), float(step), **how),
    lambda *_, **__: ((), dtypes.int64.numpy),
)
"""`_length`, for bounds that are float tensors."""


def _as_number(value: Any) -> Any:
    """A Python number or an unknown size; a float tensor stays a tensor."""
    if isinstance(value, Tensor):
        return as_size(value) if value.dtype.kind in "iu" else views.stop_gradient(value)
    value = value.item() if isinstance(value, (np.generic, np.ndarray)) else plain(value)
    if not isinstance(value, (int, float, sizes.Dim)):
        raise ArgumentError(f"expected a real number or a Tensor, got {type(value).__name__}")
    return value


def _scalar(value: Any, dtype: DType) -> Tensor:
    return views.reshape(as_operand(value, dtype), ())


@fused
def _stepped(first: Tensor, step: Tensor, dtype: DType) -> Tensor:
    """`first` is spread to the result's length, by which `fused` decides."""
    return maps.cast(maps.cast(creation.iota(first._shape[0]), step.dtype) * step + first, dtype)


def _range(start: Any, end: Any, step: Any, dtype: DTypeLike, closed: bool) -> Tensor:
    numbers = list(map(_as_number, (0, start, step) if end is None else (start, end, step)))
    whole = not any(isinstance(number, (float, Tensor)) for number in numbers)
    wanted = as_dtype(dtype, dtypes.int64 if whole and not closed else None)
    single = dtypes.computed_in(wanted) is dtypes.float32
    first, last, stride = (_scalar(n, dtypes.int64 if whole else dtypes.float64) for n in numbers)
    if any(isinstance(number, Tensor) for number in numbers):
        count = as_size(_counted(first, last, stride, closed=closed, single=single))
    else:
        count = sizes.deferred(_length, *numbers, closed, single)
    return _stepped(views.broadcast_to(first, (count,)), stride, wanted)


@operator(method=False)
def arange(
    start: Any = 0,
    end: Any = None,
    step: Any = 1,
    dtype: DTypeLike = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    name: str | None = None,
) -> Tensor:
    """From `start` up to but without `end`. By default int64 if all three are integers."""
    return _range(start, end, step, dtype, closed=False)


@operator(method=False)
def range(
    start: Any = 0,
    end: Any = None,
    step: Any = 1,
    dtype: DTypeLike = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    name: str | None = None,
) -> Tensor:
    """Like `arange`, but with `end` if a step lands on it, and by default in floats."""
    return _range(start, end, step, dtype, closed=True)


@fused
def _spaced(first: Tensor, last: Tensor, base: Tensor | None, dtype: DType) -> Tensor:
    """Counted from the nearer end. `first` is spread to the result's length."""
    steps = maps.cast(creation.iota(first._shape[0]), dtypes.float64)
    gaps = arithmetic.maximum(creation.constant(first._shape[0], dtypes.float64) - 1, 1)
    half_step = (last * 0.5 - first * 0.5) / gaps  # the whole range may overflow
    early = steps * 2 < gaps
    moved = half_step * (arithmetic.where(early, steps, steps - gaps) * 2)
    values = arithmetic.where(early, first, last) + moved
    return maps.cast(values if base is None else base**values, dtype)


def _space(start: Any, stop: Any, num: Any, base: Tensor | None, dtype: DType) -> Tensor:
    count = as_size(int(num) if isinstance(num, float) and num.is_integer() else num)
    if sizes.is_known(count) and count < (least := int(base is not None)):
        raise ValueError(f"num must be at least {least}, got {count}")
    exact = dtypes.complex128 if dtype.is_complex else dtypes.float64
    first, last = _scalar(start, exact), _scalar(stop, exact)
    return _spaced(views.broadcast_to(first, (count,)), last, base, dtype)


@operator(method=False, aliases={"end": "stop", "steps": "num"})
def linspace(
    start: Any,
    stop: Any,
    num: IntLike,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`num` evenly spaced values, both ends included."""
    return _space(start, stop, num, None, as_dtype(dtype))


@operator(method=False)
def logspace(
    start: Any,
    stop: Any,
    num: IntLike,
    base: Any = 10.0,
    dtype: DTypeLike = None,
    name: str | None = None,
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    return _space(start, stop, num, _scalar(base, dtypes.float64), as_dtype(dtype))


export(globals())
