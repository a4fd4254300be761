"""The Transformer: its encoder, its decoder and their layers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from oarlock.core import dtypes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from oarlock.primitives.arithmetic import where
from paddle._arguments import as_size
from paddle.nn import functional
from paddle.nn.layer.attention import Cache, MultiHeadAttention, StaticCache, check_positive
from paddle.nn.layer.common import Linear
from paddle.nn.layer.container import LayerList
from paddle.nn.layer.dropout import Dropout
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.norm import LayerNorm

__all__ = [
    "MultiHeadAttention",
    "Transformer",
    "TransformerDecoder",
    "TransformerDecoderLayer",
    "TransformerEncoder",
    "TransformerEncoderLayer",
]


def _convert_attention_mask(attn_mask: Tensor | None, dtype: Any) -> Tensor | None:
    """A mask to add to the scores. Libraries that build on these layers import it."""
    if attn_mask is None:
        return None
    mask = maps.cast(attn_mask, dtypes.convert(dtype))
    return mask if attn_mask.dtype.kind == "f" else (mask - 1) * 1e9


def _attrs(attr: Any, count: int, what: str) -> list[Any]:
    """One for each part of a layer."""
    attrs = list(attr) if isinstance(attr, (list, tuple)) else [attr] * count
    if len(attrs) != count:
        raise AssertedError(f"{what} needs {count} entries, got {len(attrs)}")
    return attrs


class _Block(Layer):
    """Attention layers and a feed-forward net, each with a residual connection and a LayerNorm."""

    _attentions: tuple[str, ...]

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
        check_positive(self, d_model=d_model, nhead=nhead, dim_feedforward=dim_feedforward)
        self._config, self.normalize_before = config, normalize_before
        parts, name = len(self._attentions) + 1, type(self).__name__
        weights = _attrs(weight_attr, parts, f"{name}: weight_attr")
        biases = _attrs(bias_attr, parts, f"{name}: bias_attr")
        rate = dropout if attn_dropout is None else attn_dropout
        for member, weight, bias in zip(self._attentions, weights, biases):
            layer = MultiHeadAttention(d_model, nhead, rate, weight_attr=weight, bias_attr=bias)
            setattr(self, member, layer)
        self.linear1 = Linear(d_model, dim_feedforward, weights[-1], biases[-1])
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[-1], biases[-1])
        for number in range(1, parts + 1):
            setattr(self, f"norm{number}", LayerNorm(d_model, layer_norm_eps))
        for number in range(1, parts + 1):
            setattr(self, f"dropout{number}", Dropout(dropout))
        self.activation = getattr(functional, activation)

    def _residual(
        self, x: Tensor, norm: Layer, dropout: Layer, part: Callable[[Tensor], Any]
    ) -> tuple[Tensor, Any]:
        """`x` after a part, and the cache that the part gave with its result, if any."""
        found = part(norm(x) if self.normalize_before else x)
        change, cache = found if isinstance(found, tuple) else (found, None)
        x = x + dropout(change)
        return x if self.normalize_before else norm(x), cache

    def _feed_forward(self, x: Tensor) -> Tensor:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


def _attending(layer: Layer, memory: Tensor | None, mask: Any, cache: Any) -> Callable[..., Any]:
    """Attention to `memory`, or without it to the queries themselves."""
    extra = [] if cache is None else [cache]
    return lambda x: layer(x, *[x if memory is None else memory] * 2, mask, *extra)


class TransformerEncoderLayer(_Block):
    """Self-attention and a feed-forward net, each with a residual connection and a LayerNorm.

    `weight_attr` and `bias_attr` may be pairs: one for the attention and one for the net.
    """

    _attentions = ("self_attn",)

    def gen_cache(self, src: Tensor) -> Cache:
        """An empty cache for `forward`."""
        return self.self_attn.gen_cache(src)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        """The result; with a `cache`, a pair of it and the next cache."""
        attend = _attending(self.self_attn, None, src_mask, cache)
        src, updated = self._residual(src, self.norm1, self.dropout1, attend)
        src, _ = self._residual(src, self.norm2, self.dropout2, self._feed_forward)
        return src if cache is None else (src, updated)


class TransformerDecoderLayer(_Block):
    """An encoder layer that also attends to `memory`, between its self-attention and its net.

    `weight_attr` and `bias_attr` may be triples, for these three parts in order.
    """

    _attentions = ("self_attn", "cross_attn")

    def gen_cache(self, memory: Tensor) -> tuple[Cache, StaticCache]:
        """An empty cache for the self-attention, and the keys and values of `memory`."""
        fixed = self.cross_attn.gen_cache(memory, memory, type=StaticCache)
        return self.self_attn.gen_cache(memory), fixed

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        """The result; with a `cache`, a pair of it and the next cache."""
        growing, fixed = (None, None) if cache is None else cache
        attend = _attending(self.self_attn, None, tgt_mask, growing)
        tgt, growing = self._residual(tgt, self.norm1, self.dropout1, attend)
        attend = _attending(self.cross_attn, memory, memory_mask, fixed)
        tgt, fixed = self._residual(tgt, self.norm2, self.dropout2, attend)
        tgt, _ = self._residual(tgt, self.norm3, self.dropout3, self._feed_forward)
        return tgt if cache is None else (tgt, (growing, fixed))


class _Stack(Layer):
    def __init__(self, first: _Block, num_layers: int, norm: Layer | None) -> None:
        super().__init__()
        self.layers = LayerList(
            type(first)(**first._config) if index else first for index in range(num_layers)
        )
        self.num_layers, self.norm = num_layers, norm

    def _through(self, x: Tensor, cache: Any, *args: Any, **masks: Any) -> Any:
        caches = []
        for index, layer in enumerate(self.layers):
            if cache is None:
                x = layer(x, *args, **masks)
            else:
                x, updated = layer(x, *args, **masks, cache=cache[index])
                caches.append(updated)
        x = x if self.norm is None else self.norm(x)
        return x if cache is None else (x, caches)


class TransformerEncoder(_Stack):
    """`encoder_layer`, then more layers made anew with its settings, then `norm`."""

    def __init__(
        self, encoder_layer: TransformerEncoderLayer, num_layers: int, norm: Layer | None = None
    ) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def gen_cache(self, src: Tensor) -> list[Cache]:
        """An empty cache for each layer."""
        return [layer.gen_cache(src) for layer in self.layers]

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        """The result; with a `cache` for each layer, a pair of it and the next caches."""
        return self._through(src, cache, src_mask=src_mask)


class TransformerDecoder(_Stack):
    """`decoder_layer`, then more layers made anew with its settings, then `norm`."""

    def __init__(
        self, decoder_layer: TransformerDecoderLayer, num_layers: int, norm: Layer | None = None
    ) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def gen_cache(self, memory: Tensor, do_zip: bool = False) -> list[Any]:
        """Each layer's pair of caches; with `do_zip`, all the first and all the second ones."""
        caches = [layer.gen_cache(memory) for layer in self.layers]
        return list(zip(*caches)) if do_zip else caches

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        """The result; with a `cache` for each layer, a pair of it and the next caches."""
        return self._through(tgt, cache, memory, tgt_mask=tgt_mask, memory_mask=memory_mask)


def _shared_out(attr: Any, what: str) -> tuple[Any, Any]:
    """The encoder's attrs and the decoder's."""
    if not isinstance(attr, (list, tuple)):
        return attr, attr
    if not 1 <= len(attr) <= 3:
        raise AssertedError(f"Transformer: {what} needs 1, 2 or 3 entries, got {len(attr)}")
    return [attr[0], attr[-1]], [attr[0], attr[len(attr) == 3], attr[-1]]


class Transformer(Layer):
    """An encoder and a decoder, each of which ends in a LayerNorm.

    `weight_attr` and `bias_attr` may be pairs, for attention and the feed-forward nets, or triples
    with the decoder's cross-attention in the middle.
    """

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
        custom_encoder: Layer | None = None,
        custom_decoder: Layer | None = None,
    ) -> None:
        super().__init__()
        check_positive(self, d_model=d_model, nhead=nhead, dim_feedforward=dim_feedforward)
        attrs = zip(_shared_out(weight_attr, "weight_attr"), _shared_out(bias_attr, "bias_attr"))
        shared = d_model, nhead, dim_feedforward, dropout, activation, attn_dropout, act_dropout
        encoding, decoding = ((*shared, normalize_before, *own) for own in attrs)
        if custom_encoder is None:
            encoder = TransformerEncoderLayer(*encoding)
            custom_encoder = TransformerEncoder(encoder, num_encoder_layers, LayerNorm(d_model))
        if custom_decoder is None:
            decoder = TransformerDecoderLayer(*decoding)
            custom_decoder = TransformerDecoder(decoder, num_decoder_layers, LayerNorm(d_model))
        self.encoder, self.decoder = custom_encoder, custom_decoder
        self.d_model, self.nhead = d_model, nhead

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        """`tgt` decoded against the encoding of `src`. Both are [batch, length, d_model]."""
        memory = self.encoder(src, src_mask=src_mask)
        return self.decoder(tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask)

    def generate_square_subsequent_mask(self, length: int | Tensor) -> Tensor:
        """A mask that hides later positions: minus infinity above the diagonal, and else 0."""
        places = creation.iota(size := as_size(length))
        zero = creation.constant(0, dtypes.default())
        return where(places > views.reshape(places, (size, 1)), -math.inf, zero)
