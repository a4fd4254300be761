"""A limit on each element of the gradients that parameters hold."""

from __future__ import annotations

from collections.abc import Iterable

from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from paddle.nn.utils.clip_grad_norm_ import gradients_of


def clip_grad_value_(parameters: Iterable[Tensor] | Tensor, clip_value: float) -> None:
    """Hold every element of the gradients within [-clip_value, clip_value]."""
    if not (limit := float(clip_value)) >= 0:
        raise ValueError(f"clip_grad_value_: clip_value must not be negative, got {clip_value}")
    with using(state.graph, grad=False):
        for parameter, grad in gradients_of("clip_grad_value_", parameters):
            parameter.grad = grad.clip(-limit, limit)
