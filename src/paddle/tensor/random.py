"""Random tensors. After `seed`, the same calls give the same numbers on every machine."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import CaptureError
from oarlock.core.fusion import fused
from oarlock.core.state import quiet, state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, random, writes
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_operand, as_shape
from paddle._operator import export, operator


def seed(seed: int) -> random.Generator:
    """Restart the random numbers. They are not the ones that PaddlePaddle gives for this seed."""
    if state.graph is not None and state.graph.aliasing:
        raise CaptureError("seed: cannot be part of a graph")
    return random.default_generator.manual_seed(int(seed))


def _inexact(dtype: DType) -> DType:
    if dtype.kind not in "fc":
        raise TypeError(f"needs a float or complex dtype, got {dtype.label}")
    return dtype


def _uniform(
    shape: sizes.Shape, dtype: DType, low: Any = 0, high: Any = 1, seed: int = 0
) -> Tensor:
    if _inexact(dtype).is_complex:
        part = dtypes.real_of(dtype)
        parts = _uniform((2, *shape), part, low, high, seed)
        return arithmetic.make_complex(parts[0], parts[1])
    top = high
    if not isinstance(low, Tensor) and not isinstance(high, Tensor):
        if not low <= high:
            raise ValueError(f"min ({low}) must not exceed max ({high})")
        if (low, high) == (0, 1):
            return random.uniform(shape, dtype, seed)
        upper, lower = (creation.scalar_array(end, dtype) for end in (high, low))
        top = float(quiet().run(lambda: np.nextafter(upper, lower)))
    wide = dtypes.computed_in(dtype)
    low, high, top = (as_operand(bound, wide) for bound in (low, high, top))
    return _stretched(random.uniform(shape, wide, seed), low, high, top, dtype)


@fused
def _stretched(unit: Tensor, low: Tensor, high: Tensor, top: Tensor, dtype: DType) -> Tensor:
    """[0, 1) moved to [low, high). Rounding could reach `high`, so `top` is the limit."""
    half_step = unit * (high * 0.5 - low * 0.5)  # the whole range may overflow
    return maps.cast(arithmetic.minimum(low + half_step + half_step, top), dtype)


def _normal(shape: sizes.Shape, dtype: DType) -> Tensor:
    if _inexact(dtype).is_complex:
        parts = random.normal((2, *shape), dtypes.real_of(dtype)) * 0.5**0.5
        return arithmetic.make_complex(parts[0], parts[1])
    return random.normal(shape, dtype)


@operator(method=False, varargs="shape")
def rand(
    shape: ShapeLike,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Uniform in [0, 1)."""
    return _uniform(as_shape(shape), as_dtype(dtype))


@operator(method=False, varargs="shape")
def randn(
    shape: ShapeLike,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Normal with mean 0 and variance 1."""
    return _normal(as_shape(shape), as_dtype(dtype))


standard_normal = randn


@operator(method=False)
def randn_like(
    x: Tensor,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`randn` with the shape of `x`, and by default its dtype."""
    return _normal(x._shape, as_dtype(dtype, x.dtype))


@operator(method=False)
def uniform(
    shape: ShapeLike,
    dtype: DTypeLike = None,
    min: float = 0,
    max: float = 1.0,
    seed: int = 0,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Uniform between `min` and `max`. A `seed` other than 0 gives the same numbers each time."""
    return _uniform(as_shape(shape), as_dtype(dtype), min, max, seed)


@operator(method=False)
def normal(
    mean: Any = 0.0,
    std: Any = 1.0,
    shape: ShapeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Normal. If `mean` or `std` is a tensor, it sets the shape and the dtype."""
    tensors = [value for value in (mean, std) if isinstance(value, Tensor)]
    if tensors:
        noise = _normal(sizes.broadcast(*(t._shape for t in tensors)), tensors[0].dtype)
    else:
        dtype = dtypes.complex_of(dtypes.default()) if isinstance(mean, complex) else as_dtype(None)
        noise = _normal(as_shape(shape), dtype)
    return noise * std + mean


@operator(method=False)
def randint(
    low: int = 0,
    high: int | None = None,
    shape: ShapeLike = [1],  # noqa: B006
    dtype: DTypeLike = None,
    name: str | None = None,
) -> Tensor:
    """Integers in [low, high), or in [0, low) without `high`."""
    low, high = (0, int(low)) if high is None else (int(low), int(high))
    wanted = as_dtype(dtype, dtypes.int64)
    if wanted.kind != "i":
        raise TypeError(f"needs a signed integer dtype, got {wanted.label}")
    limit = 2 ** (8 * wanted.itemsize - 1)
    if not -limit <= low < high <= limit or high - low >= 2**63:
        raise ValueError(f"cannot draw {wanted.label} from [{low}, {high})")
    return maps.cast(random.bits(as_shape(shape)) % (high - low) + low, wanted)


@operator(aliases={"from": "min", "to": "max"})
def uniform_(
    x: Tensor, min: float = 0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Fill `x` as `uniform` would."""
    writes.write(x, _uniform(x._shape, x.dtype, min, max, seed), consume=True)
    return x


@operator
def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    """Fill `x` as `normal` would."""
    writes.write(x, _normal(x._shape, x.dtype) * std + mean, consume=True)
    return x


export(globals())
