"""Normalisation, dropout, embeddings and recurrent layers."""

from __future__ import annotations

from typing import Any

import paddle
import paddle.nn.functional as F
from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import recurrent, views
from paddle._exported.operators.convolution import layout
from paddle._exported.registry import Number, Raw, forward, operation
from paddle.nn.functional._recurrent import rnn

_CELLS = {
    "LSTM": recurrent.Cell(recurrent.LSTM),
    "GRU": recurrent.Cell(recurrent.GRU),
    "RNN_TANH": recurrent.Cell(recurrent.SIMPLE),
    "RNN_RELU": recurrent.Cell(recurrent.SIMPLE, F.relu),
}

forward("bilinear", F.bilinear, operands="Tensor Tensor Tensor Tensor")
forward("label_smooth", F.label_smooth, "epsilon", "Tensor Tensor")


@operation("batch_norm sync_batch_norm")
def _batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    *,
    epsilon: float,
    momentum: float = 0.9,
    data_format: str = "NCHW",
    is_test: bool = True,
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    by_batch = (not is_test or trainable_statistics) and not use_global_stats
    if by_batch:
        mean, variance = mean.clone(), variance.clone()
    order = "NHWC" if data_format in ("NLC", "NHWC", "NDHWC") else "NCHW"
    y = F.batch_norm(x, mean, variance, weight, bias, by_batch, momentum, epsilon, order)
    return y, mean, variance


@operation("layer_norm")
def _layer_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, *, epsilon: float, begin_norm_axis: int
) -> Tensor:
    shape = x._shape[sizes.normalize_axis(begin_norm_axis, x.ndim) :]
    if len(shape) == 1 and sizes.is_known(shape):
        return F.layer_norm(x, shape, weight, bias, epsilon)
    axes = list(range(-len(shape), 0))
    deviation = x - x.mean(axes, keepdim=True)
    y = deviation * paddle.rsqrt(deviation.square().mean(axes, keepdim=True) + epsilon)
    y = y if weight is None else y * views.reshape(weight, shape)
    return y if bias is None else y + views.reshape(bias, shape)


@operation("group_norm")
def _group_norm(
    x: Tensor, weight: Tensor, bias: Tensor, *, epsilon: float, groups: int, data_format: str
) -> Tensor:
    order = layout(x, data_format) if x.ndim > 2 else "NCHW"
    return F.group_norm(x, groups, epsilon, weight, bias, order)


@operation("instance_norm")
def _instance_norm(x: Tensor, weight: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    return F.instance_norm(x, weight=weight, bias=bias, eps=epsilon)


@operation("dropout")
def _dropout(
    x: Tensor,
    _seed: Raw,
    rate: Number = None,
    *,
    p: float = 0.5,
    is_test: bool,
    mode: str,
) -> Tensor:
    mode = mode.replace("downgrade", "downscale")
    if is_test and mode == "upscale_in_train":
        return x
    return F.dropout(x, p if rate is None else rate, None, not is_test, mode=mode)


@operation("embedding")
def _embedding(ids: Tensor, weight: Tensor, *, padding_idx: int = -1) -> Tensor:
    return F.embedding(ids, weight, None if padding_idx == -1 else padding_idx)


@operation("rnn")
def _rnn(
    x: Tensor,
    states: list[Tensor],
    weights: list[Tensor],
    lengths: Tensor | None = None,
    dropout_state: Raw = None,
    *,
    mode: str,
    is_bidirec: bool,
    num_layers: int,
    dropout_prob: float = 0.0,
    is_test: bool = True,
) -> tuple[Tensor, Raw, list[Tensor]]:
    """`weights` has two matrices for each cell, and after all of those two biases for each."""
    reverse = (False, True)[: 1 + is_bidirec]
    count = 2 * num_layers * len(reverse)
    if len(weights) not in (count, 2 * count) or mode not in _CELLS:
        raise ValueError(f"{len(weights)} weights do not make {num_layers} layers of {mode!r}")
    biases: list[Any] = [*weights[count:], *[None] * count]
    fields = [
        x for at in range(0, count, 2) for x in (*weights[at : at + 2], *biases[at : at + 2], None)
    ]
    rate = 0.0 if is_test else dropout_prob
    y, *last = rnn(x, states, fields, lengths, _CELLS[mode], reverse, True, rate, True)
    return y, dropout_state, last
