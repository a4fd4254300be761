"""Losses with a margin, as layers."""

from __future__ import annotations

from collections.abc import Callable

from oarlock.core.tensor import Tensor
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.layer.loss._common import Loss, refusing_size_average


class MarginRankingLoss(Loss):
    """`functional.margin_ranking_loss`."""

    @refusing_size_average(1, 2)
    def __init__(
        self, margin: float = 0.0, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction)
        self.margin, self.name = margin, name

    def forward(self, input: Tensor, other: Tensor, label: Tensor) -> Tensor:
        return functional.margin_ranking_loss(input, other, label, self.margin, self.reduction)


class HingeEmbeddingLoss(Loss):
    """`functional.hinge_embedding_loss`."""

    @refusing_size_average(1, 2)
    def __init__(
        self, margin: float = 1.0, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction)
        self.margin, self.name = margin, name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.hinge_embedding_loss(input, label, self.margin, self.reduction)


class CosineEmbeddingLoss(Loss):
    """`functional.cosine_embedding_loss`."""

    @refusing_size_average(1, 2)
    def __init__(self, margin: float = 0, reduction: str = "mean", name: str | None = None) -> None:
        super().__init__(reduction)
        if not -1 <= margin <= 1:
            raise ValueError(f"CosineEmbeddingLoss: margin must lie between -1 and 1, got {margin}")
        self.margin, self.name = margin, name

    def forward(self, input1: Tensor, input2: Tensor, label: Tensor) -> Tensor:
        return functional.cosine_embedding_loss(input1, input2, label, self.margin, self.reduction)


class TripletMarginWithDistanceLoss(Loss):
    """`functional.triplet_margin_with_distance_loss`."""

    def __init__(
        self,
        distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
        margin: float = 1.0,
        swap: bool = False,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self.distance_function, self.margin, self.swap = distance_function, margin, swap
        self.name = name

    def forward(self, input: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return functional.triplet_margin_with_distance_loss(
            input,
            positive,
            negative,
            self.distance_function,
            self.margin,
            self.swap,
            self.reduction,
        )


class TripletMarginLoss(Loss):
    """`functional.triplet_margin_loss`."""

    @refusing_size_average(4, 5)
    def __init__(
        self,
        margin: float = 1.0,
        p: float = 2.0,
        epsilon: float = 1e-6,
        swap: bool = False,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self.margin, self.p, self.epsilon = margin, p, epsilon
        self.swap, self.name = swap, name

    def forward(self, input: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return functional.triplet_margin_loss(
            input, positive, negative, self.margin, self.p, self.epsilon, self.swap, self.reduction
        )


class MultiMarginLoss(Loss):
    """`functional.multi_margin_loss`."""

    @refusing_size_average(3, 4)
    def __init__(
        self,
        p: int = 1,
        margin: float = 1.0,
        weight: Tensor | None = None,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self.p, self.margin, self.weight = p, margin, weight
        self.name = name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.multi_margin_loss(
            input, label, self.p, self.margin, self.weight, self.reduction
        )


class MultiLabelMarginLoss(Loss):
    """`functional.multi_label_margin_loss`."""

    @refusing_size_average(0, 1)
    def __init__(self, reduction: str = "mean", name: str | None = None) -> None:
        super().__init__(reduction)
        self.name = name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.multi_label_margin_loss(input, label, self.reduction)


export(globals())
