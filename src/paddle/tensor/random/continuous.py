"""Uniform and normal numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.state import quiet
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps, random, views
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_operand, as_shape
from paddle._operator import export, operator
from paddle.tensor.random._parameters import inexact, parameter, refill


def _uniform(
    shape: sizes.Shape, dtype: DType, low: Any = 0, high: Any = 1, seed: int = 0
) -> Tensor:
    if inexact(dtype).is_complex:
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
    bounds = [views.reshape(as_operand(bound, wide), ()) for bound in (low, high, top)]
    return random.uniform(shape, wide, seed, (_stretched, *bounds, dtype))


def _stretched(unit: Tensor, low: Tensor, high: Tensor, top: Tensor, dtype: DType) -> Tensor:
    """[0, 1) moved to [low, high). Rounding could reach `high`, so `top` is the limit."""
    half_step = unit * (high * 0.5 - low * 0.5)  # the whole range may overflow
    return maps.cast(arithmetic.minimum(low + half_step + half_step, top), dtype)


def _scaled(noise: Tensor, mean: Tensor, std: Tensor, dtype: DType, log: bool) -> Tensor:
    values = noise * std + mean
    return maps.cast(elementary.exp(values) if log else values, dtype)


def _is_complex(value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.dtype.is_complex
    return isinstance(value, (complex, np.complexfloating))


def _normal(
    shape: sizes.Shape, dtype: DType, mean: Any = 0, std: Any = 1, seed: int = 0, log: bool = False
) -> Tensor:
    """With `log`, the result's logarithm is normal."""
    wide = dtypes.computed_in(inexact(dtype))
    if not dtype.is_complex:
        if _is_complex(mean) or _is_complex(std):
            raise TypeError(f"a complex mean or std needs a complex dtype, got {dtype.label}")
        moments = [parameter(value, shape, wide) for value in (mean, std)]
        return random.normal(shape, wide, seed, (_scaled, *moments, dtype, log))
    if isinstance(mean, complex) and mean.real != mean.imag:
        raise ValueError(f"a complex mean must have equal real and imaginary parts, got {mean}")
    centre = parameter(mean, shape, dtype) * (1 if _is_complex(mean) else 1 + 1j)
    parts = random.normal((2, *shape), dtypes.real_of(dtype), seed) * 0.5**0.5
    noise = arithmetic.make_complex(parts[0], parts[1])
    return _scaled(noise, centre, parameter(std, shape, dtype), dtype, log)


def _normal_of(mean: Any, std: Any, shape: ShapeLike | None, log: bool) -> Tensor:
    tensors = [value for value in (mean, std) if isinstance(value, Tensor)]
    if not tensors and shape is None:
        raise ArgumentError("needs a shape, or a Tensor as mean or std")
    if len(tensors) == 2 and math.prod(mean._shape) == math.prod(std._shape):
        tensors[1] = std = views.reshape(std, mean._shape)
    dtype = maps.floating(tensors[0]).dtype if tensors else dtypes.default()
    drawn = sizes.broadcast(*(t._shape for t in tensors)) if shape is None else as_shape(shape)
    return _normal(
        drawn, dtypes.complex_of(dtype) if _is_complex(mean) else dtype, mean, std, log=log
    )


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


@operator(method=False)
def standard_normal(
    shape: ShapeLike,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The same as `randn`."""
    return randn(shape, dtype)


@operator(method=False)
def gaussian(
    shape: ShapeLike,
    mean: complex = 0.0,
    std: float = 1.0,
    seed: int = 0,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Normal, in any dtype. A `seed` other than 0 gives the same numbers each time."""
    return _normal(as_shape(shape), as_dtype(dtype), mean, std, seed)


@operator(method=False)
def rand_like(
    input: Tensor,
    name: str | None = None,
    *,
    dtype: DTypeLike = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`rand` with the shape of `input`, and by default its dtype."""
    return _uniform(input._shape, as_dtype(dtype, input.dtype))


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
    """Normal. If `mean` or `std` is a tensor, it sets the dtype and by default the shape."""
    return _normal_of(mean, std, shape, log=False)


@operator(method=False)
def log_normal(
    mean: Any = 1.0, std: Any = 2.0, shape: ShapeLike | None = None, name: str | None = None
) -> Tensor:
    """The exponential of `normal`: `mean` and `std` are those of the result's logarithm."""
    return _normal_of(mean, std, shape, log=True)


@operator(aliases={"from": "min", "to": "max"})
def uniform_(
    x: Tensor, min: float = 0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Fill `x` as `uniform` would."""
    return refill(x, _uniform(x._shape, x.dtype, min, max, seed))


@operator
def normal_(x: Tensor, mean: complex = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    """Fill `x` as `normal` would. As in Paddle, a real `mean` serves both parts of complex `x`."""
    return refill(x, _normal(x._shape, x.dtype, mean, std))


@operator(method=False)
def gaussian_(
    x: Tensor, mean: complex = 0.0, std: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Fill `x` as `gaussian` would."""
    return refill(x, _normal(x._shape, x.dtype, mean, std, seed))


@operator
def log_normal_(x: Tensor, mean: float = 1.0, std: float = 2.0, name: str | None = None) -> Tensor:
    """Fill `x` as `log_normal` would."""
    return refill(x, _normal(x._shape, x.dtype, mean, std, log=True))


export(globals())
