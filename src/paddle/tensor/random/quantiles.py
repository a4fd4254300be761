"""Distributions that are drawn by putting uniform numbers into their quantile function."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    elementary,
    maps,
    random,
)
from paddle._arguments import as_operand
from paddle._operator import export, operator
from paddle.tensor.random._parameters import parameter, probabilities, refill


def _open(unit: Tensor) -> Tensor:
    """[0, 1) with 0 moved up by half a step, so that no logarithm or quotient of it is infinite."""
    return arithmetic.maximum(unit, 0.5 ** (random.digits_of(unit.dtype) + 1))


def _exponential(unit: Tensor, rate: Tensor, dtype: DType) -> Tensor:
    return maps.cast(-elementary.log1p(-_open(unit)) / rate, dtype)


def _geometric(unit: Tensor, chance: Tensor, dtype: DType) -> Tensor:
    trials = arithmetic.ceil(_exponential(unit, -elementary.log1p(-chance), unit.dtype))
    return maps.cast(arithmetic.maximum(trials, 1), dtype)


def _cauchy(unit: Tensor, loc: Tensor, scale: Tensor, dtype: DType) -> Tensor:
    angle = (_open(unit) - 0.5) * math.pi
    return maps.cast(loc + scale * elementary.sin(angle) / elementary.cos(angle), dtype)


def _refill_by(x: Tensor, quantile: Callable[..., Tensor], *values: Any) -> Tensor:
    """Fill `x` with a function of uniform numbers and of the distribution's parameters."""
    if x.dtype.kind not in ("uif" if quantile is _geometric else "f"):
        raise ArgumentError(f"cannot fill a tensor of {x.dtype.label}")
    wide = dtypes.computed_in(x.dtype) if x.dtype.is_floating_point else dtypes.float64
    parameters = [parameter(value, x._shape, wide) for value in values]
    return refill(x, random.uniform(x._shape, wide, then=(quantile, *parameters, x.dtype)))


@operator(aliases={"lambd": "lam"})
def exponential_(x: Tensor, lam: float = 1.0, name: str | None = None) -> Tensor:
    """Fill `x` with waiting times at the rate `lam`, whose mean is `1 / lam`."""
    if isinstance(lam, (int, float, np.number)) and not lam >= 0:
        raise ValueError(f"lam must not be negative, got {lam}")
    return _refill_by(x, _exponential, lam)


@operator
def geometric_(x: Tensor, probs: float | Tensor, name: str | None = None) -> Tensor:
    """Fill `x` with the number of trials up to and with the first success, of chance `probs`."""
    return _refill_by(x, _geometric, probabilities(as_operand(probs, dtypes.float64)))


@operator
def cauchy_(x: Tensor, loc: Any = 0, scale: Any = 1, name: str | None = None) -> Tensor:
    """Fill `x` with Cauchy numbers, half of which lie within `scale` of `loc`."""
    return _refill_by(x, _cauchy, loc, scale)


export(globals())
