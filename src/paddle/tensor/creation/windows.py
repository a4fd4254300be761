"""Window functions for spectral analysis.

A periodic window is the symmetric one that is a sample longer, without its last sample.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    creation,
    elementary,
    maps,
)
from paddle._arguments import (
    DTypeLike,
    as_dtype,
    as_ints,
    as_operand,
)
from paddle._operator import export, operator


@fused
def _sampled(
    span: Tensor, curve: Callable[..., Tensor], dtype: DType, *parameters: Tensor
) -> Tensor:
    """`curve` from -1 on, in `span` steps to 1. `span` is spread to the window's length."""
    steps = maps.cast(creation.iota(span._shape[0]), span.dtype)
    places = (steps * 2 - span) / arithmetic.maximum(span, 1)
    return maps.cast(curve(places, dtypes.computed_in(dtype), *parameters), dtype)


def _window(
    length: Any,
    periodic: bool,
    dtype: DTypeLike,
    layout: Any,
    curve: Callable[..., Tensor],
    *parameters: float,
) -> Tensor:
    (count,), wanted = as_ints([length]), as_dtype(dtype)
    if count < 0:
        raise ValueError(f"window_length must not be negative, got {count}")
    if not wanted.is_floating_point:
        raise TypeError(f"needs a float dtype, got {wanted.label}")
    if layout not in (None, "strided"):
        raise ValueError(f"layout must be None or 'strided', got {layout!r}")
    span = creation.full((count,), count if periodic and count > 1 else count - 1, dtypes.float64)
    numbers = [as_operand(value, dtypes.computed_in(wanted)) for value in parameters]
    return _sampled(span, curve, wanted, *numbers)


def _cosines(places: Tensor, dtype: DType, constant: Tensor, *weights: Tensor) -> Tensor:
    for order, weight in enumerate(weights, 1):
        constant = constant + weight * elementary.cos(maps.cast(places * (order * math.pi), dtype))
    return constant


def _triangle(places: Tensor, dtype: DType) -> Tensor:
    return 1 - arithmetic.absolute(places)


def _bessel(places: Tensor, dtype: DType, beta: Tensor) -> Tensor:
    """With the scaled Bessel function, which does not overflow."""
    peak, height = arithmetic.absolute(beta), elementary.sqrt((1 - places) * (1 + places))
    scaled = (peak * maps.cast(height, dtype)).i0e() / peak.i0e()
    return scaled * elementary.exp(peak * maps.cast(height - 1, dtype))


@operator(method=False)
def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Tensor:
    """A triangle."""
    return _window(window_length, periodic, dtype, layout, _triangle)


@operator(method=False)
def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Tensor:
    """0.42 - 0.5 cos(t) + 0.08 cos(2t), over one turn."""
    return _window(window_length, periodic, dtype, layout, _cosines, 0.42, 0.5, 0.08)


@operator(method=False)
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Tensor:
    """`alpha` - `beta` cos(t), over one turn."""
    return _window(window_length, periodic, dtype, layout, _cosines, alpha, beta)


@operator(method=False)
def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Tensor:
    """0.5 - 0.5 cos(t), over one turn."""
    return _window(window_length, periodic, dtype, layout, _cosines, 0.5, 0.5)


@operator(method=False)
def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Tensor:
    """A bell made of a Bessel function, which narrows as `beta` grows."""
    return _window(window_length, periodic, dtype, layout, _bessel, beta)


export(globals())
