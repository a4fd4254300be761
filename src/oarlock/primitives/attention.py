"""Attention, whole or in tiles, and the dropout masks that it can make again from counters.

`_forward` defines it, and `_backward` its gradient. Two primitives apply these to one tile of the
scores at a time. A tile spans all the keys that its queries see, so no softmax is split.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import autograd, devices, dtypes, memory, sizes
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import maps, random, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import constant, full, iota, zeros_like
from oarlock.primitives.elementary import exp, log, sqrt
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.reductions import conform, reduce_max, reduce_sum

WHOLE_UP_TO = 1 << 22  # scores that may be in memory at once
TILE = 1 << 19  # scores in a tile, unless that leaves it fewer than TILE_ROWS queries
TILE_ROWS = 128
GPU_TILE = 1 << 26  # for both, on a GPU
_SWAP = (0, 2, 1, 3)  # between [batch, length, heads, size] and [batch, heads, length, size]

# One random word serves four elements. Each compares this many low bits with the rate, so the rate
# is met to 2**-24, and the others move an element's chance by 2**-12 at most.
_WIDTHS = (24, 37, 50, 62)
SHARING = len(_WIDTHS)


def words_for(count: Any) -> Any:
    """How many random words serve `count` elements."""
    return (count + (SHARING - 1)) // SHARING


def survivors(counters: Tensor, key: Tensor, rate: float | Tensor) -> Tensor:
    """Booleans [..., SHARING, n], each False with the chance `rate`, from counters [..., 1, n]."""
    bits, parts = random.philox(counters, key), []
    for width in _WIDTHS:
        limit = rate * 2.0**width
        least = maps.cast(limit, dtypes.int64) if isinstance(limit, Tensor) else int(limit)
        parts.append(bits & (2**width - 1) >= least)
    return views.concat(parts, bits.ndim - 2)


class _Options(NamedTuple):
    scale: float
    causal: bool
    rate: float
    scale_is_given: bool  # if not, the queries are scaled by a size that is not yet known


class _Tile(NamedTuple):
    """The operands of a tile, or of the whole. Heads come before positions."""

    q: Tensor
    k: Tensor
    v: Tensor
    mask: Tensor  # 0-d if there is none
    counters: Tensor  # for each group of SHARING queries, that of its first key
    key: Tensor  # of the random numbers
    start: Tensor  # the position of the first query


def _scores(tile: _Tile, options: _Options) -> Tensor:
    scores, mask = matmul(tile.q, adjoint(tile.k)) * options.scale, tile.mask
    if mask.ndim:
        scores = where(mask, scores, -math.inf) if mask.dtype.kind == "b" else scores + mask
    if options.causal:
        queries, keys = scores._shape[2:]
        seen = iota(keys) <= views.reshape(iota(queries), (queries, 1)) + tile.start
        scores = where(seen, scores, -math.inf)
    return scores


def _dropout(tile: _Tile, options: _Options) -> Callable[[Tensor], Tensor]:
    """The function that zeroes the dropped scores."""
    if not options.rate:
        return lambda x: x
    (batch, heads, groups), keys = tile.counters._shape, tile.k._shape[2]
    counters = views.reshape(tile.counters, (batch, heads, groups, 1, 1)) + iota(keys)
    kept = survivors(counters, tile.key, options.rate)
    kept = views.reshape(kept, (batch, heads, groups * SHARING, keys))
    kept = views.narrow(kept, 2, 0, tile.q._shape[2])
    return lambda x: where(kept, x, 0)


def peaks(scores: Tensor) -> Tensor:
    """Each row's largest. There may be no keys."""
    *rows, keys = scores._shape
    if not sizes.differ(keys, 0):
        scores = views.concat([scores, full((*rows, 1), -math.inf, scores.dtype)], 3)
    return reduce_max(scores, [3], True)


def _powers(tile: _Tile, options: _Options) -> tuple[Tensor, Tensor, Tensor]:
    """exp(scores - peak) after dropout, each row's total before dropout, and its peak."""
    scores = _scores(tile, options)
    peak = peaks(scores)
    peak = views.stop_gradient(where(peak == -math.inf, 0, peak))
    powers = exp(scores - peak)
    return _dropout(tile, options)(powers), reduce_sum(powers, [3], True), peak


@fused
def _forward(options: _Options, *operands: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The values summed by their powers, and the rows' totals and peaks."""
    tile = _Tile(*operands)
    powers, total, peak = _powers(tile, options)
    return matmul(powers, tile.v), total, peak


@fused
def _backward(options: _Options, learned: bool, *operands: Tensor) -> tuple[Tensor, ...]:
    """The gradients of q, k, v and a `learned` mask, given those of the sums and the totals."""
    *inputs, peak, g_sum, g_total = operands
    tile = _Tile(*inputs)
    powers, drop = exp(_scores(tile, options) - peak), _dropout(tile, options)
    g = powers * (drop(matmul(g_sum, adjoint(tile.v))) + g_total)
    g_mask = [conform(g, tile.mask._shape, tile.mask._data.dtype)] if learned else []
    g = g * options.scale
    g_v = matmul(adjoint(drop(powers)), g_sum)
    return matmul(g, tile.k), matmul(adjoint(g), tile.q), g_v, *g_mask


def _tiles(arrays: Sequence[np.ndarray], causal: bool) -> Iterator[tuple[list[Any], list[Tensor]]]:
    """For each tile, where it lies in q, k, v and the mask, and its operands."""
    q, k, _, mask, counters, key, _ = arrays[: len(_Tile._fields)]
    shape, keys = q.shape[:3], k.shape[2]
    if not (math.prod(shape) and keys):
        return
    most = TILE if type(q) is np.ndarray else GPU_TILE
    rows = words_for(min(max(most // keys, TILE_ROWS), shape[2])) * SHARING
    heads = max(most // (rows * keys), 1)
    steps = (max(heads // shape[1], 1), heads, rows)
    stride = max(rows, keys // 16)  # few widths, since each is planned anew
    for corner in itertools.product(*map(range, (0, 0, 0), shape, steps)):
        b, h, i = (slice(start, start + step) for start, step in zip(corner, steps))
        j = slice(-(-i.stop // stride) * stride if causal else keys)
        masked = [part if size > 1 else slice(None) for part, size in zip((b, h, i, j), mask.shape)]
        places: list[Any] = [(b, h, i), (b, h, j), (b, h, j), (*masked, ...)]
        groups = counters[b, h, i.start // SHARING : i.stop // SHARING]
        parts = [array[place] for array, place in zip(arrays, places)]
        yield places, [*map(wrap, (*parts, groups, key, np.array(i.start, np.int64)))]


def _zeros(shape: Shape, dtype: np.dtype, like: Any) -> np.ndarray:
    array = memory.empty(shape, dtype, like)
    array[...] = np.zeros((), dtype)
    return array


def _forward_types(q: Any, k: Any, v: Any, *_: Any, options: _Options) -> list[Any]:
    return [((*q.shape[:3], size), q.dtype) for size in (v.shape[3], 1, 1)]


def _forward_kernel(*arrays: np.ndarray, options: _Options) -> list[np.ndarray]:
    types = _forward_types(*arrays, options=options)
    results = [_zeros(shape, dtype, arrays[0]) for shape, dtype in types]
    with using(None, grad=False):
        for places, tile in _tiles(arrays, options.causal):
            for result, part in zip(results, _forward(options, *tile)):
                result[places[0]] = part._data
    return results


def _backward_types(*operands: Any, options: _Options, learned: bool) -> list[Any]:
    return [(operand.shape, operand.dtype) for operand in operands[: 3 + learned]]


def _backward_kernel(*arrays: np.ndarray, options: _Options, learned: bool) -> list[np.ndarray]:
    results = [_zeros(array.shape, array.dtype, arrays[0]) for array in arrays[: 3 + learned]]
    with using(None, grad=False):
        for places, tile in _tiles(arrays, options.causal):
            rows = [wrap(array[places[0]]) for array in arrays[len(tile) :]]
            parts = _backward(options, learned, *tile, *rows)
            for result, place, part in zip(results, places, parts):
                if type(result) is np.ndarray:
                    result[place] += part._data
                else:
                    result[place] = (wrap(result[place]) + part)._data
    return results


def _forward_rule(g: Any, out: Any, options: _Options, *operands: Tensor) -> list[Tensor | None]:
    mask = _Tile(*operands).mask
    seeds = [zeros_like(result) if seed is None else seed for seed, result in zip(g[:2], out)]
    peak, learned = views.stop_gradient(out[2]), mask._node is not None
    found = _tiled_backward(*operands, peak, *seeds, options=options, learned=learned)
    return [*found, *[None] * (len(operands) - len(found))]


def _backward_rule(g: Any, options: _Options, learned: bool, *operands: Tensor) -> Any:
    """Differentiates the definition, on all the scores at once."""
    higher = state.grad
    with using(state.graph, grad=True):
        own = [maps.copy(x) if x._node else x for x in operands]  # so that derivatives are partial
        ends = [result._node for result in _backward(options, learned, *own)]
    seeds = [(end, seed) for end, seed in zip(ends, g) if end and seed is not None]
    return autograd.gradients(seeds, [x._node for x in own], retain=True, create_graph=higher)


_tiled_forward = Primitive("attention", _forward_kernel, _forward_types, vjp=_forward_rule, arity=7)
_tiled_backward = Primitive(
    "attention_grad", _backward_kernel, _backward_types, vjp=_backward_rule, arity=10
)
_tiled_forward.portable = _tiled_backward.portable = True


def _heads_first(x: Tensor, batch: Any, heads: Any, length: Any, size: Any) -> Tensor:
    """`x` as [batch, heads, length, size], with shared heads repeated. Checks unknown sizes."""
    x, (have, _, own, _) = views.transpose(maps.widened(x), _SWAP), x._shape
    shape = (batch, heads, length, size)
    if x._shape == shape:
        return x
    x = views.reshape(x, (have, own, 1, length, size))
    repeats = sizes.deferred(lambda a, b: a // max(b, 1), heads, own)
    return views.reshape(views.broadcast_to(x, (batch, own, repeats, length, size)), shape)


def _fitted(mask: Shape, scores: Shape, axis: int) -> int:
    if any(size not in (1, want) for size, want in zip(mask, scores)):
        raise ValueError(f"a mask of shape {list(mask)} does not broadcast to {list(scores)}")
    return mask[axis]


def fitted_mask(mask: Tensor, scores: Shape) -> Tensor:
    """With four axes. Checks that it broadcasts to the scores."""
    padded = (1,) * (4 - mask.ndim) + mask._shape
    return views.reshape(mask, [sizes.deferred(_fitted, padded, scores, i) for i in range(4)])


@fused
def _attention(options: _Options, tiled: bool, also: str, shape: Shape, *operands: Any) -> Any:
    q, k, v, mask, first, key = operands
    (batch, heads, queries, keys), dtype, size = shape, q.dtype, q._shape[3]
    zero = constant(0, dtypes.int64)
    if mask is not None:
        mask = fitted_mask(mask, shape)
        mask = mask if mask.dtype.kind == "b" else maps.cast(mask, dtypes.computed_in(dtype))
    groups = (batch, heads, words_for(queries))
    tile = _Tile(
        _heads_first(q, batch, heads, queries, size),
        _heads_first(k, batch, heads, keys, size),
        _heads_first(v, batch, heads, keys, v._shape[3]),
        zero if mask is None else mask,
        views.reshape(iota(math.prod(groups)), groups) * keys + (first if options.rate else zero),
        key if options.rate else zero,
        zero,
    )
    if not options.scale_is_given:
        root = sqrt(constant(sizes.deferred(max, size, 1), tile.q.dtype))
        tile = tile._replace(q=tile.q / root)
    if tiled:
        summed, total, peak = _tiled_forward(*tile, options=options)
    else:
        powers, total, peak = _powers(tile, options)
        summed = matmul(powers, tile.v)
    divisor = where(total == 0, 1, total)
    share = (1 / (1 - options.rate) if options.rate < 1 else 0) / divisor
    result = maps.copy(views.transpose(maps.cast(summed * share, dtype), _SWAP))
    if also == "log_totals":
        logs = where(total == 0, -math.inf, log(divisor) + views.stop_gradient(peak))
        return result, views.reshape(logs, shape[:3])
    return (result, maps.cast(powers * share, dtype)) if also == "weights" else result


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    scale: float | None,
    causal: bool,
    rate: float,
    also: str = "",
    drawn: tuple[Tensor, Tensor] | None = None,
) -> Any:
    """softmax(q k' * scale + mask) v for [batch, length, heads, size], with dropout at `rate`.

    A query that sees no key gives zeros. `scale` is 1 / sqrt(size) by default.

    also: a second result: the "weights" after dropout, as [batch, heads, queries, keys], or the
        "log_totals" of the scores' exponentials, as [batch, heads, queries].
    drawn: the first counter and the key for dropout, in place of the stream's.
    """
    (batch,) = sizes.broadcast(q._shape[:1], k._shape[:1], v._shape[:1])
    _, queries, heads, size = q._shape
    shape = (batch, heads, queries, k._shape[1])
    most = GPU_TILE if devices.is_on_gpu(q) else WHOLE_UP_TO
    few = sizes.is_known(shape) and math.prod(shape) <= most
    count = batch * heads * words_for(queries) * shape[3]
    first, key = (drawn or random._draw(count=count, seed=0)) if rate else (None, None)
    if scale is None and sizes.is_known(size):
        scale = 1 / math.sqrt(size or 1)
    options = _Options(1.0 if scale is None else float(scale), causal, rate, scale is not None)
    tiled = not few and also != "weights"
    return _attention(options, tiled, also, shape, q, k, v, mask, first, key)
