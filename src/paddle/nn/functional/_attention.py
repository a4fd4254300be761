"""What the attention functions share: checks, options, masks, and packed sequences."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, flash, indexing, maps, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.coordinates import agreed
from paddle._arguments import as_size
from paddle.nn.functional.dropout import as_rate

_BLOCK = 128  # queries and keys in a block of a block mask


def check_operands(query: Tensor, key: Tensor, value: Tensor, grouped: bool) -> None:
    def shapes() -> str:
        return f"query {query.shape}, key {key.shape} and value {value.shape}"

    q, k, v = query._shape, key._shape, value._shape
    if not len(q) == len(k) == len(v) or len(q) not in (3, 4):
        raise ValueError(f"needs three tensors [(batch,) length, heads, size], got {shapes()}")
    if not (query.dtype is key.dtype is value.dtype and query.dtype.kind == "f"):
        labels = ", ".join(x.dtype.label for x in (query, key, value))
        raise ArgumentError(f"query, key and value must have one float dtype, got {labels}")
    if sizes.differ(q[-1], k[-1]) or sizes.differ(k[-3], v[-3]):
        raise ValueError(f"key must have the size of query and the length of value: {shapes()}")
    shared = grouped and k[-2] and not (sizes.is_known((q[-2], k[-2])) and q[-2] % k[-2])
    if sizes.differ(k[-2], v[-2]) or (sizes.differ(q[-2], k[-2]) and not shared):
        relation = "a divisor of" if grouped else "equal to"
        raise AssertedError(
            f"key and value must have one number of heads, {relation} that of query: {shapes()}"
        )


def check_mask(mask: Any, kinds: str) -> None:
    if not isinstance(mask, Tensor):
        raise ArgumentError(f"attn_mask must be a Tensor or None, got {type(mask).__name__}")
    if mask.dtype.kind not in kinds:
        raise ArgumentError(f"attn_mask cannot have dtype {mask.dtype.label}")
    if mask.ndim > 4:
        raise ValueError(f"attn_mask must have at most 4 axes, got shape {mask.shape}")


def as_integers(x: Any, ndim: int, what: str) -> Tensor:
    """In int64."""
    if not isinstance(x, Tensor) or x.dtype.kind not in "iu":
        kind = x.dtype.label if isinstance(x, Tensor) else type(x).__name__
        raise ArgumentError(f"{what} must be a Tensor of integers, got {kind}")
    if x.ndim != ndim:
        raise ValueError(f"{what} must have {ndim} axes, got shape {x.shape}")
    return maps.cast(x, dtypes.int64)


class Options(NamedTuple):
    scale: float | None
    also: str = ""  # a second result, as `attention` names it
    dropout: float = 0.0
    training: bool = True
    seed_offset: Tensor | None = None
    rng_name: str = ""


def attend(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, options: Options
) -> tuple[Tensor, Any]:
    """The result, and the second one or None."""
    check_operands(q, k, v, grouped=True)
    if q.ndim != 4:
        raise ValueError(f"query must have shape [batch, length, heads, size], got {q.shape}")
    rate, drawn = as_rate(options.dropout, "dropout") * bool(options.training), None
    if rate and options.seed_offset is not None:
        pair = as_integers(options.seed_offset, 1, "fixed_seed_offset")
        pair = agreed(pair, pair._shape, (2,), "fixed_seed_offset")
        drawn = pair[1], pair[0] & 0xFFFFFFFF
    elif rate and options.rng_name:
        raise NotImplementedError(f"rng_name {options.rng_name!r}: there are no named generators")
    found = flash.attention(q, k, v, mask, options.scale, causal, rate, options.also, drawn)
    return found if options.also else (found, None)


def unpack(qkv: Tensor, ndim: int) -> tuple[Tensor, Tensor, Tensor]:
    """The queries, keys and values in [..., groups + 2, key heads, size]."""
    if qkv.ndim != ndim or (sizes.is_known(qkv._shape[-3]) and qkv._shape[-3] < 3):
        raise ValueError(f"qkv needs {ndim} axes, the third last of 3 or more, got {qkv.shape}")
    *lead, parts, heads, size = qkv._shape
    q = views.reshape(views.narrow(qkv, ndim - 3, 0, -2), (*lead, (parts - 2) * heads, size))
    return q, qkv[..., -2, :, :], qkv[..., -1, :, :]


def both(a: Tensor | None, b: Tensor) -> Tensor:
    return b if a is None else a & b


def in_window(
    seen: Tensor | None, queries: Any, keys: Any, shift: Any, left: int, right: int
) -> Tensor | None:
    """`seen`, but only the keys near each query's position plus `shift`. Negative is no limit."""
    if left < 0 and right < 0:
        return seen
    ahead = creation.iota(keys) - views.reshape(creation.iota(queries), (queries, 1)) - shift
    seen = seen if left < 0 else both(seen, ahead >= -left)
    return seen if right < 0 else both(seen, ahead <= right)


def _for_each_head(x: Tensor, heads: Any) -> Tensor:
    """`x` [batch, shared heads, ...] with each head repeated for those that share it."""
    if x._shape[1] in (1, heads):
        return x
    if sizes.is_known((heads, x._shape[1])) and (not x._shape[1] or heads % x._shape[1]):
        raise ValueError(f"a mask for {x._shape[1]} heads cannot serve {heads}")
    return indexing.take(x, creation.iota(heads) * x._shape[1] // heads, 1)


def outside_ranges(ranges: Any, causal: bool, queries: Any, heads: Any, keys: Any) -> Tensor:
    """Which pairs are seen, given the ranges of queries from which each key is hidden."""
    ranges = _for_each_head(as_integers(ranges, 4, "startend_row_indices"), heads)
    count, allowed = ranges._shape[3], (1, 2) if causal else (2, 4)
    if count not in allowed:
        raise ValueError(f"with causal={causal} a key takes {allowed} row indices, got {count}")
    ranges = agreed(ranges, ranges._shape, (*ranges._shape[:2], keys, count), "the row indices")
    row = views.reshape(creation.iota(queries), (queries, 1))
    past = [row >= ranges[:, :, None, :, index] for index in range(count)]
    if count == allowed[0]:
        return ~past[0] if causal else ~past[0] & past[1]
    seen = ~past[0] | past[1]
    return seen if causal else seen & (~past[2] | past[3])


def in_blocks(blocks: Any, queries: Any, heads: Any, keys: Any) -> Tensor:
    """Which pairs lie in a block that is kept."""
    blocks = _for_each_head(as_integers(blocks, 4, "block_mask"), heads)
    counts = [(size + (_BLOCK - 1)) // _BLOCK for size in (queries, keys)]
    kept = agreed(blocks, blocks._shape, (*blocks._shape[:2], *counts), "block_mask") != 0
    for axis, size in ((2, queries), (3, keys)):
        kept = indexing.take(kept, creation.iota(size) // _BLOCK, axis)
    return kept


def _spans_kernel(
    offsets: np.ndarray, *used: np.ndarray, total: int, longest: int, padded: bool
) -> tuple[np.ndarray, np.ndarray]:
    room = np.diff(offsets)
    lengths = used[0].copy() if used else room
    starts = np.arange(len(room)) * longest if padded else offsets[:-1].copy()
    if ((lengths < 0) | (lengths > np.minimum(room, longest))).any():
        raise ValueError(
            f"the sequences' lengths {lengths} must lie between 0 and the longest, {longest}, "
            f"and within their offsets {offsets}"
        )
    if ((starts < 0) | (starts + lengths > total)).any():
        raise ValueError(f"sequences of lengths {lengths} from {starts} exceed {total} tokens")
    return starts, lengths


def _spans_types(offsets: Any, *used: Any, **_: Any) -> list[Any]:
    if offsets.shape[0] == 0:
        raise ValueError("the cumulative lengths must have at least one entry")
    return [((offsets.shape[0] - 1,), offsets.dtype)] * 2


_spans = Primitive("sequence_spans", _spans_kernel, _spans_types)
"""The starts and lengths of packed sequences, checked."""


class Packing:
    """Where sequences lie in [tokens, ...]: end to end, or `padded` to the longest."""

    def __init__(
        self, x: Tensor, offsets: Any, longest: Any, used: Any = None, padded: bool = False
    ) -> None:
        if x.ndim != 3:
            raise ValueError(f"needs tensors of shape [tokens, heads, size], got {x.shape}")
        self.total, self.longest = x._shape[0], as_size(longest)
        operands = [as_integers(offsets, 1, "cu_seqlens")]
        batch = offsets._shape[0] - 1
        if used is not None:
            operands.append(
                agreed(as_integers(used, 1, "seqused"), used._shape, (batch,), "seqused")
            )
        starts, self.lengths = _spans(
            *operands, total=self.total, longest=self.longest, padded=bool(padded)
        )
        places = creation.iota(self.longest)
        self.valid = places < self.lengths[:, None]
        self._rows = where(self.valid, starts[:, None] + places, self.total)  # padding: one past

    def spread(self, x: Tensor) -> Tensor:
        """As [batch, longest, ...], padded with zeros."""
        x = agreed(x, x._shape, (self.total, *x._shape[1:]), "value")
        blank = creation.full((1, *x._shape[1:]), 0, x.dtype)
        return indexing.take(views.concat([x, blank], 0), self._rows)

    def pack(self, x: Tensor) -> Tensor:
        """The reverse of `spread`. Tokens outside the sequences are zeros."""
        blank = creation.full((self.total + 1, *x._shape[2:]), 0, x.dtype)
        packed = views.narrow(indexing.index_add(blank, self._rows, x), 0, 0, self.total)
        return views.reshape(packed, (self.total, *x._shape[2:]))


def attend_packed(
    qkv: tuple[Tensor, Tensor, Tensor],
    queries: Packing,
    keys: Packing,
    window: tuple[int, int],
    options: Options,
) -> tuple[Tensor, Any]:
    """Attention within each sequence, whose last query and last key are at one position."""
    lengths = agreed(keys.lengths, keys.lengths._shape, queries.lengths._shape, "the keys' lengths")
    shift = (lengths - queries.lengths)[:, None, None, None]
    seen = keys.valid[:, None, None, :]
    if options.also == "weights":
        seen = seen & queries.valid[:, None, :, None]
    mask = in_window(seen, queries.longest, keys.longest, shift, *window)
    spread = queries.spread(qkv[0]), keys.spread(qkv[1]), keys.spread(qkv[2])
    result, second = attend(*spread, mask, False, options)
    return queries.pack(result), second
