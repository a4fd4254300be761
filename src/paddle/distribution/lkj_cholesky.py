"""The LKJ distribution, over the Cholesky factors of correlation matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence

import paddle
from oarlock.core import sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import indexing, maps, random, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import iota
from oarlock.primitives.elementary import exp, sqrt
from oarlock.primitives.guards import guard
from oarlock.primitives.special import lgamma
from paddle.distribution._maths import (
    last_sum,
    log_gamma_sample,
    precise,
    xlogy,
)
from paddle.distribution._parameters import (
    check_kind,
    operand,
    parameters,
)
from paddle.distribution.beta import Beta
from paddle.distribution.distribution import Distribution

_positive = guard("LKJCholesky: concentration must be positive")


def _countdown(concentration: Tensor, dim: int) -> Tensor:
    """concentration + (dim - 1 - i) / 2 for each row i, on a new last axis."""
    return concentration.unsqueeze(-1) + maps.cast(dim - 1 - iota(dim), concentration.dtype) / 2


@precise
def _log_density(diagonal: Tensor, concentration: Tensor) -> Tensor:
    dim = diagonal._shape[-1]
    shapes = _countdown(concentration, dim)
    terms = xlogy(2 * shapes - 2, diagonal) - lgamma(shapes) + lgamma(shapes[..., :1])
    return last_sum(terms[..., 1:]) - dim * (dim - 1) / 4 * math.log(math.pi)


class LKJCholesky(Distribution):
    """The matrix has a density proportional to its determinant ** (concentration - 1).

    Both methods of sampling, "onion" and "cvine", give that distribution.
    """

    def __init__(
        self, dim: int = 2, concentration: float | Tensor = 1.0, sample_method: str = "onion"
    ) -> None:
        if check_kind(self, "dim", dim, int) < 2:
            raise ValueError(f"LKJCholesky: dim must be at least 2, got {dim}")
        if sample_method not in ("onion", "cvine"):
            raise ValueError(
                f"LKJCholesky: sample_method must be 'onion' or 'cvine', got {sample_method!r}"
            )
        (concentration,) = parameters(concentration)
        self.concentration = _positive(concentration > 0, concentration)
        self.dim, self.sample_method, self.dtype = dim, sample_method, concentration.dtype.label
        super().__init__(concentration._shape, (dim, dim))

    def _onion(self, shape: Shape) -> Tensor:
        """Each row is normal numbers and then the root of a chi-squared one, scaled to length 1."""
        shapes = _countdown(maps.widened(self.concentration), self.dim)
        roots = exp(log_gamma_sample(shapes, shape[:-1]) / 2) * math.sqrt(2)
        rows = random.normal(shape, shapes.dtype).tril(-1) + paddle.diag_embed(roots)
        return rows / sqrt((rows * rows).sum(-1, keepdim=True))

    def _cvine(self, shape: Shape) -> Tensor:
        """Partial correlations, each of which takes its share of what is left of its row."""
        shapes = _countdown(maps.widened(self.concentration), self.dim).roll(-1, -1)
        shapes = views.broadcast_to(shapes.unsqueeze(-2), shape)
        shares = Beta(shapes, shapes).rsample()
        below = indexing.positions(shape, len(shape) - 2) > iota(self.dim)
        kept = where(below, 2 * sqrt(shares * (1 - shares)), 1)
        left = where(iota(self.dim) > 0, kept.roll(1, -1), 1).cumprod(-1)
        return (where(below, 2 * shares - 1, 1) * left).tril()

    def sample(self, sample_shape: Sequence[int] = []) -> Tensor:
        method = self._onion if self.sample_method == "onion" else self._cvine
        with paddle.no_grad():
            return maps.cast(method(self._extend_shape(sample_shape)), self.concentration.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        value = operand(value, self.concentration)
        if sizes.shapes_differ(value._shape[-2:], self._event_shape):
            raise ValueError(
                f"LKJCholesky: value must end in {self.event_shape}, got {value.shape}"
            )
        return _log_density(value.diagonal(0, -2, -1), self.concentration)
