"""Attention under the names of the FlashAttention kernels, in every float dtype.

Neighbouring query heads may share a key head, and a query that sees no key gives zeros. Dropout
with a `fixed_seed_offset`, a tensor of two integers, drops the same weights on each call.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle._operator import operator
from paddle.nn.attention import SDPBackend, sdpa_kernel
from paddle.nn.functional import _attention
from paddle.nn.functional._attention import Options, Packing


@contextlib.contextmanager
def sdp_kernel(
    enable_math: bool = False, enable_flash: bool = True, enable_mem_efficient: bool = True
) -> Iterator[None]:
    """A tuning hint without effect. At least one kernel must be enabled."""
    kinds = SDPBackend.MATH, SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION
    enabled = enable_math, enable_flash, enable_mem_efficient
    with sdpa_kernel([kind for kind, on in zip(kinds, enabled) if on]):
        yield


@operator(method=False)
def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    *,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
    softmax_scale: float | None = None,
) -> tuple[Tensor, Tensor | None]:
    """Attention of [batch, length, heads, size], and with `return_softmax` its weights.

    `causal` hides from query i the keys after i.
    """
    also = "weights" if return_softmax else ""
    options = Options(softmax_scale, also, dropout, training, fixed_seed_offset, rng_name)
    return _attention.attend(query, key, value, None, bool(causal), options)


@operator(method=False)
def flash_attn_qkvpacked(
    qkv: Tensor,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    *,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor | None]:
    """`flash_attention` of [batch, length, groups + 2, key heads, size]: queries, keys, values."""
    also = "weights" if return_softmax else ""
    options = Options(None, also, dropout, training, fixed_seed_offset, rng_name)
    return _attention.attend(*_attention.unpack(qkv, 5), None, bool(causal), options)


@operator(method=False)
def flash_attn_unpadded(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    scale: float,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor | None]:
    """Attention within sequences that lie end to end in [tokens, heads, size].

    The cumulative lengths say where each starts. `causal` aligns a sequence's last query with its
    last key. The weights are padded to [batch, heads, max_seqlen_q, max_seqlen_k].
    """
    also = "weights" if return_softmax else ""
    options = Options(scale, also, dropout, training, fixed_seed_offset, rng_name)
    packings = Packing(query, cu_seqlens_q, max_seqlen_q), Packing(key, cu_seqlens_k, max_seqlen_k)
    return _attention.attend_packed(
        (query, key, value), *packings, (-1, 0 if causal else -1), options
    )


@operator(method=False)
def flash_attn_varlen_qkvpacked(
    qkv: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    scale: float,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    varlen_padded: bool = True,
    training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor | None]:
    """`flash_attn_unpadded` of [tokens, groups + 2, key heads, size].

    With `varlen_padded` each sequence has the room of the longest, and the padding gives zeros.
    """
    parts = _attention.unpack(qkv, 4)
    queries = Packing(parts[0], cu_seqlens_q, max_seqlen_q, padded=varlen_padded)
    keys = Packing(parts[1], cu_seqlens_k, max_seqlen_k, padded=varlen_padded)
    also = "weights" if return_softmax else ""
    options = Options(scale, also, dropout, training, fixed_seed_offset, rng_name)
    return _attention.attend_packed(parts, queries, keys, (-1, 0 if causal else -1), options)


def _window(size: Any, causal: bool) -> tuple[int, int]:
    pair = size if isinstance(size, Sequence) else (-1 if size is None else size,) * 2
    if len(pair) != 2:
        raise ValueError(f"window_size must be an integer or a pair, got {size}")
    return int(pair[0]), 0 if causal else int(pair[1])


@operator(method=False)
def flash_attention_v3_varlen(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    seqused_q: Tensor | None = None,
    seqused_k: Tensor | None = None,
    softmax_scale: float | None = None,
    causal: bool = False,
    qv: Tensor | None = None,
    q_descale: Tensor | None = None,
    k_descale: Tensor | None = None,
    v_descale: Tensor | None = None,
    window_size: tuple[int, int] = (-1, -1),
    softcap: float = 0.0,
    num_splits: int = 1,
    pack_gqa: bool | None = None,
    sm_margin: int = 0,
) -> tuple[Tensor, Tensor]:
    """`flash_attn_unpadded`, and the log-sum-exp of each query's scores as [heads, tokens].

    `seqused_q` and `seqused_k` shorten the sequences. `window_size` is how many keys a query sees
    before and after its own position; -1 is no limit.
    """
    if softcap or any(x is not None for x in (qv, q_descale, k_descale, v_descale)):
        raise NotImplementedError("softcap, qv, q_descale, k_descale and v_descale")
    queries = Packing(query, cu_seqlens_q, max_seqlen_q, seqused_q)
    keys = Packing(key, cu_seqlens_k, max_seqlen_k, seqused_k)
    window, options = _window(window_size, causal), Options(softmax_scale, "log_totals")
    result, logs = _attention.attend_packed((query, key, value), queries, keys, window, options)
    return result, views.matrix_transpose(queries.pack(views.matrix_transpose(logs)))


flash_attn_varlen_func = flash_attention_v3_varlen


@operator(method=False)
def flashmask_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    startend_row_indices: Tensor | None = None,
    *,
    dropout: float = 0.0,
    causal: bool = False,
    window_size: int | tuple[int, int] | None = None,
    return_softmax_lse: bool = False,
    return_seed_offset: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
    softmax_scale: float | None = None,
    block_mask: Tensor | None = None,
) -> Any:
    """Attention of [batch, length, heads, size], where each key is hidden from ranges of queries.

    `startend_row_indices` is [batch, key heads or 1, keys, n]. If `causal`, they are [a, end) for
    n = 1 and [a, b) for n = 2. If not, they are [a, end) and [0, b) for n = 2, and [a, b) and
    [c, d) for n = 4. `causal` and `window_size` align the last query with the last key.
    `block_mask` is 0 for the blocks of 128 by 128 to hide. With `return_softmax_lse` the result is
    a list, with the log-sum-exp of the scores as [batch, heads, queries].
    """
    if return_seed_offset:
        raise NotImplementedError("return_seed_offset; give fixed_seed_offset")
    if query.ndim != 4 or key.ndim != 4:
        raise ValueError(f"query and key must have 4 axes, got {query.shape} and {key.shape}")
    (_, queries, heads, _), keys, seen = query._shape, key._shape[1], None
    if startend_row_indices is not None:
        seen = _attention.outside_ranges(startend_row_indices, causal, queries, heads, keys)
    if block_mask is not None:
        seen = _attention.both(seen, _attention.in_blocks(block_mask, queries, heads, keys))
    (left, right), plain = _window(window_size, causal), bool(causal) and queries == keys
    seen = _attention.in_window(seen, queries, keys, keys - queries, left, -1 if plain else right)
    also = "log_totals" if return_softmax_lse else ""
    options = Options(softmax_scale, also, dropout, training, fixed_seed_offset, rng_name)
    result, logs = _attention.attend(query, key, value, seen, plain, options)
    return [result, logs] if return_softmax_lse else result
