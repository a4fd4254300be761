"""Coin flips, weighted choices and shuffles."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, sizes
from oarlock.core.dtypes import DType
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, maps, random, ranks, reductions, scans, sorting, views
from paddle._arguments import DTypeLike, IntLike, as_dtype, as_size
from paddle._operator import export, operator
from paddle.tensor.random._parameters import parameter, probabilities, refill


def _check_weights(rows: np.ndarray, needed: int) -> np.ndarray:
    if not (valid := (rows >= 0) & (rows < np.inf)).all():
        raise ValueError(f"weights must be finite and not negative, got {rows[~valid][0]}")
    if (fewest := np.count_nonzero(rows, 1).min(initial=needed)) < needed:
        raise ValueError(f"each row needs {needed} or more positive weights, but one has {fewest}")
    return rows.astype(np.float64)


def _in_float64(x: Any, **_: Any) -> tuple[sizes.Shape, np.dtype]:
    if x.dtype.kind == "c":
        raise errors.ArgumentError(f"needs real numbers, got {x.dtype}")
    return x.shape, np.dtype(np.float64)


# A primitive, so that the values are checked whenever a graph runs.
_weights = Primitive("weights", _check_weights, _in_float64, widen=True)


def _below(unit: Tensor, p: Tensor, checked: bool, dtype: DType) -> Tensor:
    return maps.cast(unit < maps.cast(probabilities(p) if checked else p, unit.dtype), dtype)


def _trials(x: Tensor, p: Any, checked: bool) -> Tensor:
    is_float = isinstance(p, Tensor) and p.dtype.is_floating_point
    chance = parameter(p, x._shape, p.dtype if is_float else dtypes.float64)
    return random.uniform(x._shape, dtypes.float64, then=(_below, chance, checked, x.dtype))


@operator(method=False, aliases={})
def bernoulli(x: Tensor, p: float | None = None, name: str | None = None) -> Tensor:
    """Like `x`, with 1 or 0 in each place. The chance of a 1 is `p`, or else that element."""
    return _trials(x, x if p is None else p, checked=True)


@operator(aliases={})
def bernoulli_(x: Tensor, p: float | Tensor = 0.5, name: str | None = None) -> Tensor:
    """Fill `x` with 1 at chance `p`, and else 0. As in Paddle, `p` may lie beyond 0 or 1."""
    return refill(x, _trials(x, p, checked=False))


def _log_waits(uniform: Tensor, weights: Tensor) -> Tensor:
    """The logarithms of exponential waiting times, with the weights as their rates."""
    return elementary.log(-elementary.log1p(-uniform)) - elementary.log(weights)


@operator
def multinomial(
    x: Tensor,
    num_samples: IntLike = 1,
    replacement: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Indices drawn in proportion to the weights in a vector, or in each row of a matrix."""
    count = as_size(num_samples)
    if x.ndim not in (1, 2):
        raise ValueError(f"needs a vector or a matrix, got shape {list(x._shape)}")
    if sizes.is_known(count) and count < 1:
        raise ValueError(f"num_samples must be at least 1, got {count}")
    rows = views.reshape(x, (math.prod(x._shape[:-1]), x._shape[-1]))
    weights = _weights(rows, needed=1 if replacement else count)
    if replacement:
        sums = scans.cumsum(weights / reductions.reduce_max(weights, (1,), True), axis=1)
        uniform = random.uniform((rows._shape[0], count), dtypes.float64)
        drawn = ranks.insertion_points(
            sums / reductions.reduce_max(sums, (1,), True), uniform, right=True
        )
    else:
        waits = random.uniform(rows._shape, dtypes.float64, then=(_log_waits, weights))
        drawn = sorting.top_positions(waits, k=count, axis=1, largest=False)
    return views.reshape(drawn, (*x._shape[:-1], count))


def _permutation_size(n: int, dtype: DType) -> int:
    if dtype.kind in "fc":
        most = 2 ** random.digits_of(dtype) + 1
    else:
        most = 2 if dtype.kind == "b" else int(np.iinfo(dtype.numpy).max) + 1
    if not 0 <= n <= most:
        raise ValueError(f"n must lie between 0 and {most} for {dtype.label}, got {n}")
    return n


@operator(method=False)
def randperm(
    n: int,
    dtype: DTypeLike = "int64",
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """0, 1, ... n - 1 in a random order. `dtype` must hold them all exactly."""
    wanted = as_dtype(dtype, dtypes.int64)
    size = sizes.deferred(_permutation_size, as_size(n), wanted)
    return maps.cast(sorting.permutation(random.bits((4,)), size=size), wanted)


export(globals())
