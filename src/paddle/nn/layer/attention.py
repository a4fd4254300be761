"""Multi-head attention and its caches."""

from __future__ import annotations

from typing import Any, NamedTuple

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, flash, maps, views
from paddle._operator import operator
from paddle.nn.functional._attention import check_mask, check_operands
from paddle.nn.functional.dropout import as_rate
from paddle.nn.layer.common import Linear
from paddle.nn.layer.layers import Layer


class Cache(NamedTuple):
    """The keys and values of the positions so far, as [batch, heads, length, size]."""

    k: Tensor
    v: Tensor


class StaticCache(NamedTuple):
    """Keys and values that stay the same in each step, as [batch, heads, length, size]."""

    k: Tensor
    v: Tensor


def check_positive(layer: Layer, **values: int) -> None:
    for name, value in values.items():
        if value <= 0:
            raise AssertedError(f"{type(layer).__name__}: {name} must be positive, got {value}")


def _swapped(x: Tensor) -> Tensor:
    """Heads before positions, or back."""
    return views.transpose(x, (0, 2, 1, 3))


@operator(method=False)
def multi_head_attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, dropout: float, need_weights: bool
) -> list[Tensor]:
    """Attention with its heads joined, and the weights if they are needed."""
    check_operands(q, k, v, grouped=False)
    if mask is not None:
        check_mask(mask, "buif")
        if mask.dtype.kind != "f":
            mask = (maps.cast(mask, dtypes.computed_in(q.dtype)) - 1) * 1e9
    *_, heads, size = q._shape
    rate = as_rate(dropout, "dropout")
    found = flash.attention(q, k, v, mask, None, False, rate, "weights" if need_weights else "")
    result, *weights = found if need_weights else [found]
    return [views.reshape(result, (*result._shape[:2], heads * size)), *weights]


class MultiHeadAttention(Layer):
    """Projects queries, keys and values, attends in `num_heads` heads, and projects the result."""

    Cache, StaticCache = Cache, StaticCache

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__()
        check_positive(self, embed_dim=embed_dim, num_heads=num_heads)
        if embed_dim % num_heads:
            raise AssertedError(
                f"MultiHeadAttention: num_heads {num_heads} does not divide embed_dim {embed_dim}"
            )
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self.dropout, self.need_weights = dropout, need_weights
        self.q_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)
        self.k_proj = Linear(self.kdim, embed_dim, weight_attr, bias_attr)
        self.v_proj = Linear(self.vdim, embed_dim, weight_attr, bias_attr)
        self.out_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)

    def _heads(self, x: Tensor) -> Tensor:
        if x.ndim != 3 or sizes.differ(x._shape[2], self.embed_dim):
            raise ValueError(
                f"MultiHeadAttention: the projected inputs must have shape "
                f"[batch, length, {self.embed_dim}], got {list(x.shape)}"
            )
        return views.reshape(x, (*x._shape[:2], self.num_heads, self.head_dim))

    def compute_kv(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """The projected keys and values, as [batch, heads, length, size]."""
        return _swapped(self._heads(self.k_proj(key))), _swapped(self._heads(self.v_proj(value)))

    def gen_cache(self, key: Tensor, value: Tensor | None = None, type: Any = Cache) -> Any:
        """A StaticCache of `key` and `value` projected, or a Cache of them as they are.

        Without `value`, a Cache starts empty, with the batch size and dtype of `key`.
        """
        if type is StaticCache:
            return StaticCache(*self.compute_kv(key, key if value is None else value))
        if type is not Cache:
            raise ValueError(f"gen_cache: type must be Cache or StaticCache, got {type!r}")
        if value is not None:
            return Cache(key, value)
        shape = (key._shape[0], self.num_heads, 0, self.head_dim)
        return Cache(creation.full(shape, 0, key.dtype), creation.full(shape, 0, key.dtype))

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        """The result; in a tuple with the weights if `need_weights`, and the next `cache` if any.

        `key` and `value` each default to `query`. A float mask is added to the scores; a bool or
        integer one takes 1e9 from them where it is 0.
        """
        key, value = query if key is None else key, query if value is None else value
        q = self._heads(self.q_proj(query))
        if cache is None:
            k, v = self._heads(self.k_proj(key)), self._heads(self.v_proj(value))
        else:
            if isinstance(cache, Cache):
                pairs = zip(cache, self.compute_kv(key, value))
                cache = Cache(*[views.concat(pair, 2) for pair in pairs])
            elif not isinstance(cache, StaticCache):
                kind = type(cache).__name__
                raise TypeError(f"MultiHeadAttention: needs a Cache or a StaticCache, got {kind}")
            k, v = map(_swapped, cache)
        rate = self.dropout if self.training else 0.0
        result, *rest = multi_head_attention(q, k, v, attn_mask, rate, self.need_weights)
        result = self.out_proj(result)
        if cache is not None:
            rest.append(cache)
        return (result, *rest) if rest else result
