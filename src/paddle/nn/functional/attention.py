"""Attention."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, flash, views
from oarlock.primitives.coordinates import agreed
from paddle._operator import operator
from paddle.nn.functional._attention import check_mask, check_operands
from paddle.nn.functional.dropout import as_rate
from paddle.nn.functional.flash_attention import (
    flash_attention_v3_varlen,
    flash_attn_qkvpacked,
    flash_attn_varlen_qkvpacked,
    flashmask_attention,
    sdp_kernel,
)


@operator(method=False)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    backend: str | None = None,
    scale: float | None = None,
    enable_gqa: bool = True,
    name: str | None = None,
) -> Tensor:
    """softmax(query key' * scale + attn_mask) value, for tensors [(batch,) length, heads, size].

    The mask broadcasts to [batch, heads, queries, keys]; a bool one is True for the keys to see.
    `is_causal` also hides from query i the keys after i. A query that sees no key gives zeros.
    With `enable_gqa`, neighbouring query heads may share a key head. `scale` is 1 / sqrt(size) by
    default. Memory is linear in the length, for the result and its first derivatives.
    """
    if backend is not None:
        raise NotImplementedError(f"backend {backend!r}: only None is supported")
    check_operands(query, key, value, enable_gqa)
    if attn_mask is not None:
        check_mask(attn_mask, "bf")
    rate = as_rate(dropout_p, "dropout_p")
    settings = attn_mask, scale, bool(is_causal), rate if training else 0.0
    if query.ndim == 4:
        return flash.attention(query, key, value, *settings)
    q, k, v = (views.basic_index(x, (None,)) for x in (query, key, value))
    return views.basic_index(flash.attention(q, k, v, *settings), (0,))


@operator(method=False)
def sparse_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_csr_offset: Tensor,
    sparse_csr_columns: Tensor,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Attention of [batch, heads, length, size] between the pairs that a CSR matrix lists.

    Each head has a matrix of its own: the offsets are [batch, heads, length + 1], and the columns
    [batch, heads, pairs]. A zero in `key_padding_mask` [batch, length] or `attn_mask`
    [length, length] takes pairs out. A query that is left with no key gives zeros.
    """
    from paddle import sparse

    offsets, columns = sparse_csr_offset, sparse_csr_columns
    if query.ndim != 4 or key.ndim != 4 or columns.ndim != 3:
        shapes = f"{query.shape}, {key.shape} and {columns.shape}"
        raise ValueError(f"query and key need 4 axes and sparse_csr_columns 3, got {shapes}")
    batch, heads, queries, _ = query._shape
    offsets = agreed(offsets, offsets._shape, (batch, heads, queries + 1), "sparse_csr_offset")
    columns = views.flatten(views.reshape(columns, (batch, heads, columns._shape[2])))
    ones = creation.full(columns._shape, 1, query.dtype)
    shape = [batch * heads, queries, key._shape[2]]
    pairs = sparse.sparse_csr_tensor(views.flatten(offsets), columns, ones, shape)
    return sparse.nn.functional.attention(query, key, value, pairs, key_padding_mask, attn_mask)


__all__ = [
    "flash_attention_v3_varlen",
    "flash_attn_qkvpacked",
    "flash_attn_varlen_qkvpacked",
    "flashmask_attention",
    "scaled_dot_product_attention",
    "sdp_kernel",
    "sparse_attention",
]
