"""The base class of transforms."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle._arguments import as_shape
from paddle.distribution import variable
from paddle.distribution._maths import (
    sum_rightmost,
)
from paddle.distribution._parameters import (
    check_kind,
    shown,
    tensor_operand,
)
from paddle.distribution.distribution import Distribution


class Type(enum.Enum):
    """How a transform maps its domain to its codomain. A member's value is its name, lowered."""

    @staticmethod
    def _generate_next_value_(name: str, *_: Any) -> str:
        return name.lower()

    BIJECTION = enum.auto()  # each point of the codomain is reached exactly once
    INJECTION = enum.auto()  # at most once
    SURJECTION = enum.auto()  # at least once
    OTHER = enum.auto()

    @classmethod
    def is_injective(cls, _type: Type) -> bool:
        """Whether such a map keeps different points apart."""
        return _type is cls.INJECTION or _type is cls.BIJECTION


class Transform:
    """A differentiable map of random values.

    A subclass defines `_forward`, `_inverse`, and `_forward_log_det_jacobian` or
    `_inverse_log_det_jacobian`; and `_forward_shape` and `_inverse_shape` if shapes change.
    """

    _type = Type.INJECTION
    _domain: Any = variable.real
    _codomain: Any = variable.real

    def __init__(self) -> None:
        super().__init__()

    @classmethod
    def _is_injective(cls) -> bool:
        return Type.is_injective(cls._type)

    def __call__(self, input: Any) -> Any:
        """Transform a tensor or a distribution. With a transform: a chain of this, then that."""
        from paddle.distribution import ChainTransform, TransformedDistribution

        if isinstance(input, Distribution):
            return TransformedDistribution(input, [self])
        if isinstance(input, Transform):
            return ChainTransform([self, input])
        return self.forward(input)

    def _event(self, name: str, value: Any, space: variable.Variable) -> Tensor:
        if tensor_operand(self, name, value).ndim < space.event_rank:
            raise ValueError(
                f"{type(self).__name__}: {name} needs {space.event_rank} axes, "
                f"got shape {value.shape}"
            )
        return value

    def forward(self, x: Tensor) -> Tensor:
        return self._forward(self._event("x", x, self._domain))

    def inverse(self, y: Tensor) -> Any:
        return self._inverse(self._event("y", y, self._codomain))

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        """log |det dy/dx|, for each event."""
        x = self._event("x", x, self._domain)
        if not self._is_injective():
            raise self._lacks("Jacobian determinant, since it is not injective")
        return self._call_forward_log_det_jacobian(x)

    def inverse_log_det_jacobian(self, y: Tensor) -> Any:
        """log |det dx/dy|, for each event."""
        return self._call_inverse_log_det_jacobian(self._event("y", y, self._codomain))

    def forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._forward_shape(check_kind(self, "shape", shape, Sequence))

    def inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._inverse_shape(check_kind(self, "shape", shape, Sequence))

    def _lacks(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} has no {what}")

    def _forward(self, x: Tensor) -> Tensor:
        raise self._lacks("forward map")

    def _inverse(self, y: Tensor) -> Any:
        raise self._lacks("inverse")

    def _call_forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        if hasattr(self, "_forward_log_det_jacobian"):
            return self._forward_log_det_jacobian(x)
        if hasattr(self, "_inverse_log_det_jacobian"):
            return -self._inverse_log_det_jacobian(self.forward(x))
        raise self._lacks("Jacobian determinant")

    def _call_inverse_log_det_jacobian(self, y: Tensor) -> Any:
        if hasattr(self, "_inverse_log_det_jacobian"):
            return self._inverse_log_det_jacobian(y)
        if hasattr(self, "_forward_log_det_jacobian"):
            return -self._forward_log_det_jacobian(self._inverse(y))
        raise self._lacks("Jacobian determinant")

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return shape

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return shape


def summed_log_det(transform: Transform, x: Tensor, rank: int) -> Tensor:
    """The forward log-determinant, for events that take up the last `rank` axes of `x`."""
    own, terms = transform._domain.event_rank, transform.forward_log_det_jacobian(x)
    shape = sizes.broadcast(terms._shape, x._shape[: x.ndim - own])
    return sum_rightmost(views.broadcast_to(terms, shape), rank - own)


def broadcast_shape(shape: Sequence[int], *tensors: Tensor) -> tuple[int, ...]:
    """The shape of an elementwise result. A size of -1 is an unknown one."""
    given = [sizes.unknown() if size == -1 else size for size in as_shape(shape)]
    shapes = [tensor._shape for tensor in tensors]
    result = sizes.broadcast(tuple(given), *shapes)
    return result if any(type(size) is sizes.Dim for size in shape) else shown(result)
