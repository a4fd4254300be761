"""Dropout."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.errors import ArgumentError, PreconditionError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, random, views, writes
from oarlock.primitives.arithmetic import where
from oarlock.primitives.attention import survivors, words_for
from oarlock.primitives.creation import iota
from paddle._arguments import as_ints
from paddle._operator import export, operator
from paddle.nn.functional.activation.smooth import SELU_ALPHA, SELU_SCALE

_MODES = ("upscale_in_train", "downscale_in_infer")


def as_rate(p: Any, name: str) -> float:
    """A probability."""
    if not isinstance(p, (int, float, np.integer, np.floating)):
        raise ArgumentError(f"{name} must be a number, got {p!r}")
    if not 0 <= p <= 1:
        raise ValueError(f"{name} must lie between 0 and 1, got {p}")
    return float(p)


_checked_rate = Primitive(
    "checked_rate", lambda p: as_rate(p.item(), "p"), lambda p: ((), dtypes.float64.numpy)
)


def _mask_shape(shape: Shape, axis: Any) -> Shape:
    if axis is None:
        return shape
    axes = as_ints(axis)
    if not axes or not all(0 <= each < len(shape) for each in axes):
        raise ValueError(f"axis must name axes from 0 to {len(shape) - 1}, got {axis}")
    return tuple(size if each in axes else 1 for each, size in enumerate(shape))


def _scaled(x: Tensor, factor: float | Tensor) -> Tensor:
    wide = maps.widened(x)
    factor = maps.cast(factor, wide.dtype) if isinstance(factor, Tensor) else factor
    return maps.cast(wide * factor, x.dtype)


def _draw(shape: Shape) -> tuple[Tensor, Tensor]:
    return random._draw(count=words_for(math.prod(shape)), seed=0)


def _kept(first: Tensor, key: Tensor, p: Any, shape: Shape) -> Tensor:
    count = math.prod(shape)
    words = words_for(count)
    kept = survivors(views.reshape(iota(words), (1, words)) + first, key, p)
    return views.reshape(views.narrow(views.flatten(kept), 0, 0, count), shape)


@fused
def _dropped(x: Tensor, first: Tensor, key: Tensor, p: Any, shape: Shape, upscale: bool) -> Tensor:
    kept = _kept(first, key, p, shape)
    if upscale:
        left = where(p == 1, 1, 1 - p) if isinstance(p, Tensor) else 1 - p or 1
        x = _scaled(x, 1 / left)
    return where(kept, x, 0)


@operator(method=False, aliases={"input": "x"})
def dropout(
    x: Tensor,
    p: float | Tensor = 0.5,
    axis: int | Sequence[int] | None = None,
    training: bool = True,
    inplace: bool = False,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """In training, each element becomes 0 with probability `p`.

    With `axis`, the choice varies only along those axes. "upscale_in_train" divides the rest by
    1 - p; "downscale_in_infer" multiplies by 1 - p outside training instead. Where there is
    nothing to do, the result is `x` itself if `p` is 0 and a copy otherwise.
    """
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {_MODES}, got {mode!r}")
    p = _checked_rate(p) if isinstance(p, Tensor) else as_rate(p, "p")
    shape, upscale = _mask_shape(x._shape, axis), mode == "upscale_in_train"
    if type(p) is float and (p == 0 or (inplace and upscale and not training)):
        return x
    if x.dtype.kind not in "fc":
        raise ArgumentError(f"not defined for {x.dtype.label} tensors")

    def apply(x: Tensor) -> Tensor:
        if not training:
            return maps.copy(x) if upscale else _scaled(x, 1 - p)
        return _dropped(x, *_draw(shape), p, shape, upscale)

    if not inplace:
        return apply(x)
    writes.update(x, apply)
    return x


@operator(method=False)
def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, in the shape [batch, channels, length] or [channels, length]."""
    if input.ndim not in (2, 3):
        raise PreconditionError(f"needs 2 or 3 axes, got shape {list(input._shape)}")
    return dropout(input, p, list(range(input.ndim - 1)), training, inplace)


def _drop_channels(x: Tensor, p: float, training: bool, layout: str, space: str) -> Tensor:
    if layout not in (f"NC{space}", f"N{space}C"):
        raise ValueError(f"data_format must be 'NC{space}' or 'N{space}C', got {layout!r}")
    if x.ndim != len(layout):
        raise ValueError(f"needs {len(layout)} axes, got shape {list(x._shape)}")
    return dropout(x, p, [0, layout.index("C")], training)


@operator(method=False)
def dropout2d(
    x: Tensor,
    p: float = 0.5,
    training: bool = True,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """`dropout` of whole channels of images."""
    return _drop_channels(x, p, training, data_format, "HW")


@operator(method=False)
def dropout3d(
    x: Tensor,
    p: float = 0.5,
    training: bool = True,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """`dropout` of whole channels of volumes."""
    return _drop_channels(x, p, training, data_format, "DHW")


@fused
def _alpha_dropped(x: Tensor, first: Tensor, key: Tensor, p: float, shape: Shape) -> Tensor:
    floor = -SELU_SCALE * SELU_ALPHA
    gain = ((1 - p) * (1 + p * floor**2)) ** -0.5 if p < 1 else 0.0
    mixed = where(_kept(first, key, p, shape), maps.widened(x), floor)
    return maps.cast((mixed - p * floor) * gain, x.dtype)


def _alpha_dropout(x: Tensor, p: float, training: bool, axis: Any) -> Tensor:
    p, shape = as_rate(p, "p"), _mask_shape(x._shape, axis)
    if x.dtype.kind != "f":
        raise ArgumentError(f"not defined for {x.dtype.label} tensors")
    return _alpha_dropped(x, *_draw(shape), p, shape) if training else x


@operator(method=False)
def alpha_dropout(
    x: Tensor, p: float = 0.5, training: bool = True, name: str | None = None
) -> Tensor:
    """Dropout to the lowest value of `selu`, rescaled to keep a mean of 0 and a variance of 1.

    Outside training, the result is `x` itself.
    """
    return _alpha_dropout(x, p, training, None)


@operator(method=False)
def feature_alpha_dropout(
    x: Tensor, p: float = 0.5, training: bool = True, name: str | None = None
) -> Tensor:
    """`alpha_dropout` of whole channels, which go along the second axis."""
    if x.ndim < 2:
        raise ValueError(f"needs at least 2 axes, got shape {list(x._shape)}")
    return _alpha_dropout(x, p, training, [0, 1])


export(globals(), leave_out=["as_rate"])
