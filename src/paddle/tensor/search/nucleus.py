"""Nucleus sampling: a draw from the likeliest tokens that together reach a probability."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes, errors, sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, maps, random, reductions, scans, sorting, views
from paddle._arguments import as_size
from paddle._operator import export, operator


def _per_row(value: Any, rows: Any, parameter: str, dtype: dtypes.DType) -> Tensor:
    if not isinstance(value, Tensor):
        raise errors.ArgumentError(f"{parameter} must be a Tensor, got {type(value).__name__}")
    column = views.flatten(maps.cast(views.stop_gradient(value), dtype))
    if sizes.differ(column._shape[0], rows):
        raise ValueError(f"{parameter} needs {rows} elements, got shape {list(value._shape)}")
    return views.reshape(column, (rows, 1))


def _uniform(rows: Any, seeds: Tensor | None, seed: int) -> Tensor:
    if seeds is None:
        return random.uniform((rows, 1), dtypes.float64, 0 if seed == -1 else seed * 2 + 1)
    if seed != -1:
        raise ValueError(f"give topp_seed or seed, not both (seed is {seed})")
    bits = random.philox(_per_row(seeds, rows, "topp_seed", dtypes.int64), 0)
    return maps.cast(bits & (2**53 - 1), dtypes.float64) * 2.0**-53


@operator
def top_p_sampling(
    x: Tensor,
    ps: Tensor,
    threshold: Tensor | None = None,
    topp_seed: Tensor | None = None,
    seed: int = -1,
    k: int = 0,
    mode: str = "truncated",
    return_top: bool = False,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """The probability and the index of one token from each row, both of shape [rows, 1].

    The candidates are the likeliest tokens that reach the row's entry of `ps`, less those below its
    `threshold`; the likeliest always is one. With "truncated", the last candidate has only the
    chance that is left of `ps`, and with "non-truncated" all of its own. `topp_seed` fixes each
    row's draw, and `seed` all of them. With `return_top`, the results of `topk(x, k)` follow.
    """
    if x.ndim != 2 or x.dtype.kind != "f":
        raise errors.ArgumentError(f"needs a matrix of floats, got {x.dtype.label}{list(x._shape)}")
    if mode not in ("truncated", "non-truncated"):
        raise ValueError(f"mode must be 'truncated' or 'non-truncated', got {mode!r}")
    reductions.check_not_empty(x._shape, (1,))
    rows, order = x._shape[0], sorting.argsort(x, axis=1, descending=True)
    chances = maps.cast(sorting.take_along(views.stop_gradient(x), order, 1), dtypes.float64)
    left = _per_row(ps, rows, "ps", dtypes.float64) - (scans.cumsum(chances, axis=1) - chances)
    eligible = left > 0
    if threshold is not None:
        eligible = eligible & (chances >= _per_row(threshold, rows, "threshold", dtypes.float64))
    if mode == "truncated":
        chances = arithmetic.minimum(chances, left)
    sums = scans.cumsum(arithmetic.where(eligible, chances, 0), axis=1)
    goal = _uniform(rows, topp_seed, seed) * reductions.reduce_max(sums, (1,), True)
    passed = reductions.reduce_sum(maps.cast(sums < goal, dtypes.int64), (1,), True)
    chosen = [sorting.take_along(order, passed, 1)]
    if return_top:
        chosen.append(sorting.top_positions(x, k=as_size(k), axis=1, largest=True))
    return tuple(part for ids in chosen for part in (sorting.take_along(x, ids, 1), ids))


export(globals())
