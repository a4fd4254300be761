"""Losses, before their reduction."""

from __future__ import annotations

import paddle
import paddle.nn.functional as F
from oarlock.core.tensor import Tensor
from paddle._exported.registry import operation


@operation("cross_entropy_with_softmax")
def _cross_entropy(
    x: Tensor, label: Tensor, *, soft_label: bool, use_softmax: bool, ignore_index: int, axis: int
) -> tuple[Tensor, Tensor]:
    losses = F.cross_entropy(x, label, None, ignore_index, "none", soft_label, axis, use_softmax)
    return F.softmax(x, axis) if use_softmax else x, losses


@operation("nll_loss")
def _nll(x: Tensor, label: Tensor, weight: Tensor, *, ignore_index: int, reduction: str) -> Tensor:
    return F.nll_loss(x, label, weight, ignore_index, reduction)


@operation("bce_loss")
def _binary_cross_entropy(x: Tensor, label: Tensor) -> Tensor:
    return F.binary_cross_entropy(x, label, reduction="none")


@operation("sigmoid_cross_entropy_with_logits")
def _logistic(
    x: Tensor,
    label: Tensor,
    pos_weight: Tensor | None = None,
    *,
    normalize: bool,
    ignore_index: int,
) -> Tensor:
    """`pos_weight` is already the weight of the whole logarithm."""
    losses = (1 - label) * x - F.log_sigmoid(x) * (1 if pos_weight is None else pos_weight)
    counts = label != ignore_index
    losses = paddle.where(counts, losses, 0)
    return losses / counts.sum().astype(x.dtype).clip(1e-5) if normalize else losses


@operation("huber_loss")
def _huber(x: Tensor, label: Tensor, *, delta: float) -> tuple[Tensor, Tensor]:
    return F.smooth_l1_loss(x, label, "none", delta), label - x


@operation("kldiv_loss")
def _divergence(x: Tensor, label: Tensor, *, reduction: str, log_target: bool = False) -> Tensor:
    return F.kl_div(x, label, reduction, log_target)


@operation("log_loss")
def _log_loss(x: Tensor, label: Tensor, *, epsilon: float) -> Tensor:
    return F.log_loss(x, label, epsilon)
