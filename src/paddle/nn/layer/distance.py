"""How far apart vectors are, as layers."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from paddle.nn import functional
from paddle.nn.layer._keywords import aliased, other_name, shown
from paddle.nn.layer.layers import Layer

__all__ = ["CosineSimilarity", "PairwiseDistance"]


class CosineSimilarity(Layer):
    """`functional.cosine_similarity`."""

    dim = other_name("_axis")

    @aliased(dim="axis")
    def __init__(self, axis: int = 1, eps: float = 1e-8) -> None:
        super().__init__()
        self._axis, self._eps = axis, eps

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return functional.cosine_similarity(x1, x2, self._axis, self._eps)

    def extra_repr(self) -> str:
        return shown(self, "_axis", "_eps")


class PairwiseDistance(Layer):
    """`functional.pairwise_distance`."""

    eps, norm = other_name("epsilon"), other_name("p")

    @aliased(eps="epsilon")
    def __init__(
        self, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False, name: str | None = None
    ) -> None:
        super().__init__()
        self.p, self.epsilon, self.keepdim, self.name = p, epsilon, keepdim, name

    @aliased(x1="x", x2="y")
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return functional.pairwise_distance(x, y, self.p, self.epsilon, self.keepdim)

    def extra_repr(self) -> str:
        return shown(self, "p", epsilon=1e-6, keepdim=False, name=None)
