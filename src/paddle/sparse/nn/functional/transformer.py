"""Attention between chosen pairs of positions."""

from __future__ import annotations

from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, creation, elementary, indexing, maps, views
from paddle.nn.functional._operands import as_floats
from paddle.sparse._operator import check_form, sparse_operator
from paddle.sparse._pattern import Pattern, true_positions
from paddle.sparse._products import products_at, times_dense
from paddle.sparse._tensor import SparseTensor
from paddle.sparse.creation import with_rank
from paddle.sparse.nn.functional.activation import softmax_of_groups

__all__ = ["attention"]


def _allowed(
    pattern: Pattern, mask: Tensor, label: str, shape: sizes.Shape, rows: Tensor
) -> Pattern:
    """The places for whose row in `rows` and whose key `mask` is not zero."""
    check_form(mask, label, is_sparse=False)
    flat = views.flatten(coordinates.agreed(mask, mask._shape, shape, label))
    kept = true_positions(indexing.take(flat, rows * shape[1] + pattern.row(2)) != 0)
    return pattern.but(indices=indexing.take(pattern.indices, kept, 1))


@sparse_operator
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_mask: SparseTensor,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Scaled dot-product attention of [batch, heads, length, size], over the stored pairs alone.

    `sparse_mask` is [batch * heads, queries, keys], and its values do not matter. A zero in
    `key_padding_mask` [batch, keys] or `attn_mask` [queries, keys] takes pairs out. A query that
    is left with no key gives zeros.
    """
    shapes = [part._shape for part in (query, key, value)]
    if any(len(shape) != 4 or sizes.shapes_differ(shape[:2], shapes[0][:2]) for shape in shapes):
        given = ", ".join(str(list(shape)) for shape in shapes)
        raise ValueError(f"query, key and value must be [batch, heads, length, size], got {given}")
    (batch, heads, queries, size), keys = shapes[0], shapes[1][2]
    pattern, _ = with_rank(sparse_mask, sparse_mask.ndim)._pattern.distinct(sort=False)
    wanted = (batch * heads, queries, keys)
    indices = coordinates.agreed(pattern.indices, pattern.shape, wanted, "sparse_mask")
    pattern = pattern.but(indices=indices, shape=wanted)
    if key_padding_mask is not None:
        samples = pattern.row(0) // sizes.deferred(max, heads, 1)
        pattern = _allowed(pattern, key_padding_mask, "key_padding_mask", (batch, keys), samples)
    if attn_mask is not None:
        pattern = _allowed(pattern, attn_mask, "attn_mask", (queries, keys), pattern.row(1))
    q, k, v = (
        views.reshape(maps.widened(as_floats(part)), (batch * heads, *part._shape[2:]))
        for part in (query, key, value)
    )
    scores = products_at(pattern, q, views.matrix_transpose(k))
    scores = scores / elementary.sqrt(creation.constant(sizes.deferred(max, size, 1), scores.dtype))
    weights = softmax_of_groups(scores, pattern.flat([0, 1]), batch * heads * queries)
    result = times_dense(SparseTensor(pattern, weights), v)
    dtype = query.dtype if query.dtype.is_half else result.dtype
    return views.reshape(maps.cast(result, dtype), (batch, heads, queries, shapes[2][3]))
