"""Transforms of single numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence

import paddle
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import absolute
from oarlock.primitives.elementary import exp, log, log1p, sigmoid, tanh
from paddle.distribution import constraint, variable
from paddle.distribution._maths import (
    xlogy,
)
from paddle.distribution._parameters import (
    tensor_operand,
)
from paddle.distribution.transform.base import Transform, Type, broadcast_shape
from paddle.nn.functional import log_sigmoid


class AbsTransform(Transform):
    """y = |x|. The inverse gives both solutions."""

    _type, _codomain = Type.SURJECTION, variable.positive

    def _forward(self, x: Tensor) -> Tensor:
        return absolute(x)

    def _inverse(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return -y, y

    def _inverse_log_det_jacobian(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return paddle.zeros([], y.dtype), paddle.zeros([], y.dtype)


class AffineTransform(Transform):
    """y = loc + scale * x. The log-determinant has the shape of `scale`."""

    _type = Type.BIJECTION

    def __init__(self, loc: Tensor, scale: Tensor) -> None:
        super().__init__()
        self._loc = tensor_operand(self, "loc", loc)
        self._scale = tensor_operand(self, "scale", scale)

    @property
    def loc(self) -> Tensor:
        return self._loc

    @property
    def scale(self) -> Tensor:
        return self._scale

    def _forward(self, x: Tensor) -> Tensor:
        return self._loc + self._scale * x

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self._loc) / self._scale

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return log(absolute(self._scale))

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return broadcast_shape(shape, self._loc, self._scale)

    _inverse_shape = _forward_shape


class ExpTransform(Transform):
    """y = exp(x)."""

    _type, _codomain = Type.BIJECTION, variable.positive

    def _forward(self, x: Tensor) -> Tensor:
        return exp(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return log(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return x


class PowerTransform(Transform):
    """y = x ** power."""

    _type, _codomain = Type.BIJECTION, variable.positive

    def __init__(self, power: Tensor) -> None:
        super().__init__()
        self._power = tensor_operand(self, "power", power)

    @property
    def power(self) -> Tensor:
        return self._power

    def _forward(self, x: Tensor) -> Tensor:
        return x**self._power

    def _inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self._power)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return log(absolute(self._power)) + xlogy(self._power - 1, absolute(x))

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return broadcast_shape(shape, self._power)

    _inverse_shape = _forward_shape


class SigmoidTransform(Transform):
    """y = 1 / (1 + exp(-x))."""

    _codomain = variable.Variable(False, 0, constraint.Range(0.0, 1.0))

    def _forward(self, x: Tensor) -> Tensor:
        return sigmoid(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return log(y) - log1p(-y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return log_sigmoid(x) + log_sigmoid(-x)


class TanhTransform(Transform):
    """y = tanh(x)."""

    _type, _codomain = Type.BIJECTION, variable.Variable(False, 0, constraint.Range(-1.0, 1.0))

    def _forward(self, x: Tensor) -> Tensor:
        return tanh(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return math.log(4) + log_sigmoid(2 * x) + log_sigmoid(-2 * x)
