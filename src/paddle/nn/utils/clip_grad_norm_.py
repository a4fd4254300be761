"""A limit on the norm of the gradients that parameters hold."""

from __future__ import annotations

import math
from collections.abc import Iterable

from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, views
from paddle.tensor.linalg._norm import p_norm


def gradients_of(name: str, parameters: Iterable[Tensor] | Tensor) -> list[tuple[Tensor, Tensor]]:
    if state.graph is not None and not state.graph.aliasing:
        raise RuntimeError(f"{name}: parameters hold no gradients in static mode")
    given = [parameters] if isinstance(parameters, Tensor) else dict.fromkeys(parameters)
    return [(parameter, grad) for parameter in given if (grad := parameter.grad) is not None]


@fused
def _norm(x: Tensor, order: float) -> Tensor:
    return views.reshape(p_norm(maps.widened(x), order, tuple(range(x.ndim))), (1,))


@fused
def _scaled(x: Tensor, factor: Tensor) -> Tensor:
    wide = maps.widened(x)
    return maps.cast(wide * maps.cast(factor, wide.dtype), x.dtype)


def clip_grad_norm_(
    parameters: Iterable[Tensor] | Tensor,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor:
    """Shrink all gradients by one factor, so that together their norm is at most `max_norm`.

    Returns the norm that they had: that of their single norms, in float32 for half types.
    """
    pairs, order = gradients_of("clip_grad_norm_", parameters), float(norm_type)
    if order not in (0, 1, 2, math.inf):
        raise ValueError(f"clip_grad_norm_: norm_type must be 0, 1, 2 or inf, got {norm_type}")
    if not pairs:
        return creation.full((), 0, dtypes.default())
    with using(state.graph, grad=False):
        norms = [_norm(grad, order) for _, grad in pairs]
        dtype = max((norm.dtype for norm in norms), key=lambda each: each.numpy.itemsize)
        together = views.concat([maps.cast(norm, dtype) for norm in norms], 0)
        total = views.reshape(_norm(together, order), ())
        if error_if_nonfinite and not math.isfinite(total):
            raise RuntimeError(f"clip_grad_norm_: the total norm is non-finite: {float(total)}")
        factor = arithmetic.minimum(float(max_norm) / (total + 1e-6), 1)
        for parameter, grad in pairs:
            parameter.grad = _scaled(grad, factor)
    return total
