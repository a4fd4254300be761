"""Losses as layers."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle.nn import functional
from paddle.nn.functional.loss import check_reduction
from paddle.nn.layer.layers import Layer

__all__ = ["CrossEntropyLoss", "MSELoss"]


class CrossEntropyLoss(Layer):
    """`functional.cross_entropy`."""

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        soft_label: bool = False,
        axis: int = -1,
        use_softmax: bool = True,
        label_smoothing: float = 0.0,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight, self.ignore_index, self.reduction = weight, ignore_index, reduction
        self.soft_label, self.axis, self.use_softmax = soft_label, axis, use_softmax
        self.label_smoothing, self.name = label_smoothing, name

    def forward(self, input: Tensor, label: Any = None, *, target: Any = None) -> Tensor:
        if label is not None and target is not None:
            raise ValueError("CrossEntropyLoss: give only one of label and its alias target")
        return functional.cross_entropy(
            input,
            target if label is None else label,
            weight=self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            soft_label=self.soft_label,
            axis=self.axis,
            use_softmax=self.use_softmax,
            label_smoothing=self.label_smoothing,
        )


class MSELoss(Layer):
    """`functional.mse_loss`."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        check_reduction(reduction)
        self.reduction = reduction

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.mse_loss(input, label, self.reduction)
