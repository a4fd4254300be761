"""Transforms of vectors and arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence

import paddle
from oarlock.core import sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from oarlock.primitives.creation import full, iota
from oarlock.primitives.elementary import exp, log
from paddle.distribution import constraint, variable
from paddle.distribution._maths import (
    last_sum,
)
from paddle.distribution._parameters import (
    check_kind,
)
from paddle.distribution.transform.base import Transform, Type
from paddle.nn.functional import log_sigmoid, softmax

_VECTORS = variable.Independent(variable.real, 1)
_SIMPLEX = variable.Variable(False, 1, constraint.simplex)


class ReshapeTransform(Transform):
    """Gives each event another shape."""

    _type = Type.BIJECTION

    def __init__(self, in_event_shape: Sequence[int], out_event_shape: Sequence[int]) -> None:
        super().__init__()
        self._in_event_shape = tuple(check_kind(self, "in_event_shape", in_event_shape, Sequence))
        self._out_event_shape = tuple(
            check_kind(self, "out_event_shape", out_event_shape, Sequence)
        )
        if math.prod(in_event_shape) != math.prod(out_event_shape):
            raise ValueError(
                f"ReshapeTransform: {list(in_event_shape)} and {list(out_event_shape)} differ in "
                "their number of elements"
            )
        self._domain = variable.Independent(variable.real, len(in_event_shape))
        self._codomain = variable.Independent(variable.real, len(out_event_shape))

    @property
    def in_event_shape(self) -> tuple[int, ...]:
        return self._in_event_shape

    @property
    def out_event_shape(self) -> tuple[int, ...]:
        return self._out_event_shape

    @staticmethod
    def _batch(shape: Sequence[int], event: Shape) -> Shape:
        cut = max(len(shape) - len(event), 0)
        if sizes.shapes_differ(tuple(shape[cut:]), event):
            raise ValueError(f"ReshapeTransform: shape {list(shape)} must end in {list(event)}")
        return tuple(shape[:cut])

    def _forward(self, x: Tensor) -> Tensor:
        return views.reshape(x, self._forward_shape(x._shape))

    def _inverse(self, y: Tensor) -> Tensor:
        return views.reshape(y, self._inverse_shape(y._shape))

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._batch(shape, self._in_event_shape) + self._out_event_shape

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._batch(shape, self._out_event_shape) + self._in_event_shape

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return paddle.zeros(self._batch(x._shape, self._in_event_shape), x.dtype)


def _with_axis(transform: Transform, shape: Sequence[int]) -> Sequence[int]:
    if not shape:
        raise ValueError(f"{type(transform).__name__}: needs at least one axis, got shape []")
    return shape


class SoftmaxTransform(Transform):
    """The softmax of the last axis. It is not injective; `inverse` is the logarithm."""

    _type, _domain, _codomain = Type.OTHER, _VECTORS, _SIMPLEX

    def _forward(self, x: Tensor) -> Tensor:
        return softmax(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return log(y)

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return _with_axis(self, shape)

    _inverse_shape = _forward_shape


class StickBreakingTransform(Transform):
    """From K numbers to K + 1 shares: each breaks a part off what is left. Zeros share equally."""

    _type, _domain, _codomain = Type.BIJECTION, _VECTORS, _SIMPLEX

    @staticmethod
    def _offsets(x: Tensor) -> Tensor:
        return log(maps.cast(x._shape[-1] - iota(x._shape[-1]), x.dtype))

    def _logs(self, x: Tensor) -> Tensor:
        """The logarithms of the shares."""
        z, zero = x - self._offsets(x), full((*x._shape[:-1], 1), 0, x.dtype)
        left = paddle.concat([zero, log_sigmoid(-z).cumsum(-1)], -1)
        return left + paddle.concat([log_sigmoid(z), zero], -1)

    def _forward(self, x: Tensor) -> Tensor:
        return exp(self._logs(x))

    def _inverse(self, y: Tensor) -> Tensor:
        parts, later = y[..., :-1], y[..., 1:].flip(-1).cumsum(-1).flip(-1)
        return log(parts) - log(later) + self._offsets(parts)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return last_sum(self._logs(x))

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return (*_with_axis(self, shape)[:-1], shape[-1] + 1)

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return (*_with_axis(self, shape)[:-1], shape[-1] - 1)
