"""Multi-head attention and the Transformer's encoder."""

from __future__ import annotations

from typing import Any, NamedTuple

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import attention, creation, maps, views
from paddle._operator import operator
from paddle.nn import functional
from paddle.nn.functional.attention import check_mask, check_operands
from paddle.nn.functional.dropout import as_rate
from paddle.nn.layer.common import Linear
from paddle.nn.layer.container import LayerList
from paddle.nn.layer.dropout import Dropout
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.norm import LayerNorm

__all__ = ["MultiHeadAttention", "TransformerEncoder", "TransformerEncoderLayer"]


class Cache(NamedTuple):
    """The keys and values of the positions so far, as [batch, heads, length, size]."""

    k: Tensor
    v: Tensor


class StaticCache(NamedTuple):
    """Keys and values that stay the same in each step, as [batch, heads, length, size]."""

    k: Tensor
    v: Tensor


def _check_positive(layer: Layer, **values: int) -> None:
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
    found = attention.attention(q, k, v, mask, size**-0.5, False, rate, need_weights)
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
        _check_positive(self, embed_dim=embed_dim, num_heads=num_heads)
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


def _attr_pair(attr: Any, name: str) -> list[Any]:
    pair = list(attr) if isinstance(attr, (list, tuple)) else [attr, attr]
    if len(pair) != 2:
        raise AssertedError(f"TransformerEncoderLayer: {name} needs 2 entries, got {len(pair)}")
    return pair


class TransformerEncoderLayer(Layer):
    """Self-attention and a feed-forward net, each with a residual connection and a LayerNorm.

    `weight_attr` and `bias_attr` may be pairs: one for the attention and one for the net.
    """

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
        layer_norm_eps: float = 1e-05,
    ) -> None:
        config = {k: v for k, v in locals().items() if k not in ("self", "__class__")}
        super().__init__()
        _check_positive(self, d_model=d_model, nhead=nhead, dim_feedforward=dim_feedforward)
        self._config, self.normalize_before = config, normalize_before
        weights, biases = _attr_pair(weight_attr, "weight_attr"), _attr_pair(bias_attr, "bias_attr")
        rate = dropout if attn_dropout is None else attn_dropout
        self.self_attn = MultiHeadAttention(
            d_model, nhead, rate, weight_attr=weights[0], bias_attr=biases[0]
        )
        self.linear1 = Linear(d_model, dim_feedforward, weights[1], biases[1])
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[1], biases[1])
        self.norm1 = LayerNorm(d_model, layer_norm_eps)
        self.norm2 = LayerNorm(d_model, layer_norm_eps)
        self.dropout1, self.dropout2 = Dropout(dropout), Dropout(dropout)
        self.activation = getattr(functional, activation)

    def gen_cache(self, src: Tensor) -> Cache:
        """An empty cache for `forward`."""
        return self.self_attn.gen_cache(src)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        """The result; with a `cache`, a pair of it and the next cache."""
        before = self.normalize_before
        x = self.norm1(src) if before else src
        if cache is None:
            x = self.self_attn(x, x, x, src_mask)
        else:
            x, cache = self.self_attn(x, x, x, src_mask, cache)
        src = src + self.dropout1(x)
        src = src if before else self.norm1(src)
        x = self.activation(self.linear1(self.norm2(src) if before else src))
        src = src + self.dropout2(self.linear2(self.dropout(x)))
        src = src if before else self.norm2(src)
        return src if cache is None else (src, cache)


class TransformerEncoder(Layer):
    """`encoder_layer`, then more layers made anew with its settings, then `norm`."""

    def __init__(
        self, encoder_layer: TransformerEncoderLayer, num_layers: int, norm: Layer | None = None
    ) -> None:
        super().__init__()
        self.layers = LayerList(
            type(encoder_layer)(**encoder_layer._config) if index else encoder_layer
            for index in range(num_layers)
        )
        self.num_layers, self.norm = num_layers, norm

    def gen_cache(self, src: Tensor) -> list[Cache]:
        """An empty cache for each layer."""
        return [layer.gen_cache(src) for layer in self.layers]

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        """The result; with a `cache` for each layer, a pair of it and the next caches."""
        caches = []
        for index, layer in enumerate(self.layers):
            if cache is None:
                src = layer(src, src_mask=src_mask)
            else:
                src, updated = layer(src, src_mask=src_mask, cache=cache[index])
                caches.append(updated)
        src = src if self.norm is None else self.norm(src)
        return src if cache is None else (src, caches)
