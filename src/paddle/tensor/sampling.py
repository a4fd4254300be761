"""Random draws from discrete distributions. They follow `seed`, and are new on each graph run."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import RangeError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, maps, random, reductions, scans, sorting, views, writes
from paddle._arguments import DTypeLike, IntLike, as_dtype, as_operand, as_size
from paddle._operator import export, operator


def _check_probabilities(p: np.ndarray) -> np.ndarray:
    if not (valid := (p >= 0) & (p <= 1)).all():
        raise RangeError(f"a probability must lie in [0, 1], got {p[~valid][0]}")
    return p.astype(np.float64)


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


# Primitives, so that the values are checked whenever a graph runs.
_probabilities = Primitive("probabilities", _check_probabilities, _in_float64, widen=True)
_weights = Primitive("weights", _check_weights, _in_float64, widen=True)


def _trials(x: Tensor, p: Tensor) -> Tensor:
    if sizes.shapes_differ(sizes.broadcast(x._shape, p._shape), x._shape):
        raise ValueError(f"p of shape {list(p._shape)} does not broadcast to {list(x._shape)}")
    return maps.cast(random.uniform(x._shape, dtypes.float64) < p, x.dtype)


@operator(method=False, aliases={})
def bernoulli(x: Tensor, p: float | None = None, name: str | None = None) -> Tensor:
    """Like `x`, with 1 or 0 in each place. The chance of a 1 is `p`, or else that element."""
    return _trials(x, _probabilities(x if p is None else as_operand(p, dtypes.float64)))


@operator(aliases={})
def bernoulli_(x: Tensor, p: float | Tensor = 0.5, name: str | None = None) -> Tensor:
    """Fill `x` with 1 at chance `p`, and else 0. As in Paddle, `p` may lie beyond 0 or 1."""
    writes.write(x, _trials(x, as_operand(p, dtypes.float64)), consume=True)
    return x


@fused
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
        drawn = sorting.count_not_above(sums / reductions.reduce_max(sums, (1,), True), uniform)
    else:
        waits = _log_waits(random.uniform(rows._shape, dtypes.float64), weights)
        drawn = sorting.top_positions(waits, k=count, axis=1, largest=False)
    return views.reshape(drawn, (*x._shape[:-1], count))


def _permutation_size(n: int, dtype: DType) -> int:
    if dtype.kind in "fc":
        digits = {"float16": 11, "bfloat16": 8, "float32": 24, "complex64": 24}.get(dtype.label, 53)
        most = 2**digits + 1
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
