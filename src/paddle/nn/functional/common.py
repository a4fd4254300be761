"""Dense connections."""

from __future__ import annotations

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, reductions, views
from paddle._lazy import load_on_use
from paddle._operator import operator
from paddle.tensor.linalg.products import matmul


@fused
def _linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return matmul(x, weight) + bias


@operator(method=False)
def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """x @ weight + bias, where `weight` has shape [inputs, outputs]."""
    if bias is None:
        return matmul(x, weight)
    if not isinstance(bias, Tensor):
        raise ArgumentError(f"bias must be a Tensor or None, got {type(bias).__name__}")
    return _linear(x, weight, bias)


@fused
def _bilinear(x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    (outputs, first, second), batch = weight._shape, x1._shape[0]
    matrix = views.reshape(views.transpose(weight, (1, 0, 2)), (first, outputs * second))
    halfway = views.reshape(
        matmul(maps.widened(x1), maps.widened(matrix)), (batch, outputs, second)
    )
    terms = halfway * views.reshape(maps.widened(x2), (x2._shape[0], 1, x2._shape[1]))
    total = reductions.reduce_sum(terms, (2,), False)
    return maps.cast(total if bias is None else total + maps.widened(bias), x1.dtype)


@operator(method=False)
def bilinear(
    x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """Element [n, k] is x1[n] @ weight[k] @ x2[n] + bias[0, k]."""
    if not (bias is None or isinstance(bias, Tensor)):
        raise ArgumentError(f"bias must be a Tensor or None, got {type(bias).__name__}")
    given = [tensor._shape for tensor in (x1, x2, weight, bias) if tensor is not None]
    batch, (outputs, first, second) = x1._shape[:1], (*weight._shape, 0, 0, 0)[:3]
    wanted = [(*batch, first), (*batch, second), (outputs, first, second), (1, outputs)]
    if any(map(sizes.shapes_differ, given, wanted)):
        shapes = ", ".join(str(list(shape)) for shape in given)
        raise ValueError(f"needs the shapes [n, a], [n, b], [k, a, b] and [1, k], got {shapes}")
    return _bilinear(maps.floating(x1), maps.floating(x2), maps.floating(weight), bias)


__all__ = ["bilinear", "linear"]

# Paddle keeps these in this module too.
_ELSEWHERE = """alpha_dropout class_center_sample cosine_similarity dropout dropout1d dropout2d
    dropout3d feature_alpha_dropout fold interpolate label_smooth pad unfold upsample zeropad2d
    """.split()  # noqa: SIM905
__getattr__ = load_on_use(globals(), dict.fromkeys(_ELSEWHERE, "nn.functional"))
