"""The multivariate normal distribution."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import paddle
from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, views
from oarlock.primitives.arithmetic import absolute
from oarlock.primitives.creation import constant, full, iota
from oarlock.primitives.elementary import log
from paddle.distribution._maths import (
    last_sum,
    sum_rightmost,
)
from paddle.distribution._parameters import (
    broadcast,
    check_kind,
    common,
    operand,
)
from paddle.distribution.distribution import Distribution


def _inverse(lower: Tensor) -> Tensor:
    identity = maps.cast(
        indexing.positions(lower._shape, lower.ndim - 2) == iota(lower._shape[-1]), lower.dtype
    )
    return paddle.linalg.triangular_solve(lower, identity, upper=False)


def precision_to_scale_tril(P: Tensor) -> Tensor:
    """The Cholesky factor of the inverse of `P`."""
    backward = paddle.linalg.cholesky(P.flip([-2, -1]))
    return _inverse(views.matrix_transpose(backward.flip([-2, -1])))


def _applied(matrices: Tensor, vectors: Tensor) -> Tensor:
    if matrices.ndim == 2:
        return vectors @ views.matrix_transpose(matrices)
    return (matrices @ vectors.unsqueeze(-1)).squeeze(-1)


def batch_mahalanobis(bL: Tensor, bx: Tensor) -> Tensor:
    """The squared lengths of vectors `bx`, under the covariances with Cholesky factors `bL`."""
    return last_sum(_applied(_inverse(bL), bx) ** 2)


_FACTORS: dict[str, Callable[[Tensor], Tensor]] = {
    "covariance_matrix": paddle.linalg.cholesky,
    "precision_matrix": precision_to_scale_tril,
    "scale_tril": paddle.tril,
}


class MultivariateNormal(Distribution):
    """With mean `loc`, and one of the covariance, its inverse, or its Cholesky factor.

    The attributes of the other two are None.
    """

    def __init__(
        self,
        loc: float | Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
    ) -> None:
        options = zip(_FACTORS, (covariance_matrix, precision_matrix, scale_tril))
        given = {name: matrix for name, matrix in options if matrix is not None}
        if len(given) != 1:
            raise ValueError(f"MultivariateNormal: give exactly one of {', '.join(_FACTORS)}")
        name, matrix = given.popitem()
        loc, matrix = common(loc, matrix)
        loc = loc if loc.ndim else views.reshape(loc, (1,))
        square = (loc._shape[-1],) * 2
        if sizes.shapes_differ(matrix._shape[-2:], square):
            raise ValueError(
                f"MultivariateNormal: for loc of shape {loc.shape}, {name} must end in "
                f"{list(square)}, got {matrix.shape}"
            )
        batch = sizes.broadcast(loc._shape[:-1], matrix._shape[:-2])
        self.covariance_matrix = self.precision_matrix = self.scale_tril = None
        setattr(self, name, views.broadcast_to(matrix, (*batch, *square)))
        self.loc, self.dtype = views.broadcast_to(loc, (*batch, square[0])), loc.dtype.label
        self._unbroadcasted_scale_tril = _FACTORS[name](matrix)
        super().__init__(batch, square[:1])

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return broadcast(last_sum(self._unbroadcasted_scale_tril**2), self.loc)[0]

    @property
    def _half_log_det(self) -> Tensor:
        return last_sum(log(absolute(self._unbroadcasted_scale_tril.diagonal(0, -2, -1))))

    def _log_density(self, squared_distance: Tensor) -> Tensor:
        constant_part = constant(self._event_shape[0], self.loc.dtype) * math.log(2 * math.pi)
        return -(squared_distance + constant_part) / 2 - self._half_log_det

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        noise = paddle.randn(self._extend_shape(shape), self.loc.dtype)
        return self.loc + _applied(self._unbroadcasted_scale_tril, noise)

    def log_prob(self, value: Tensor) -> Tensor:
        centred = operand(value, self.loc, cast=True) - self.loc
        return self._log_density(batch_mahalanobis(self._unbroadcasted_scale_tril, centred))

    def entropy(self) -> Tensor:
        return -self._log_density(full(self._batch_shape, self._event_shape[0], self.loc.dtype))

    def kl_divergence(self, other: MultivariateNormal) -> Tensor:
        check_kind(self, "other", other, MultivariateNormal)
        if sizes.shapes_differ(self._event_shape, other._event_shape):
            shapes = f"{self.event_shape} and {other.event_shape}"
            raise ValueError(f"MultivariateNormal: KL needs one event shape, got {shapes}")
        whiten = _inverse(other._unbroadcasted_scale_tril)
        trace = sum_rightmost((whiten @ self._unbroadcasted_scale_tril) ** 2, 2)
        distance = last_sum(_applied(whiten, self.loc - other.loc) ** 2)
        excess = trace + distance - self._event_shape[0]
        return excess / 2 + other._half_log_det - self._half_log_det
