"""Losses for classes and for sequences of them, as layers."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.layer.loss._common import Loss, either_label, refusing_size_average


class CrossEntropyLoss(Loss):
    """`functional.cross_entropy`."""

    @refusing_size_average(1, 3)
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
        super().__init__(reduction)
        self.weight, self.ignore_index, self.soft_label = weight, ignore_index, soft_label
        self.axis, self.use_softmax, self.label_smoothing = axis, use_softmax, label_smoothing
        self.name = name

    def forward(self, input: Tensor, label: Any = None, *, target: Any = None) -> Tensor:
        return functional.cross_entropy(
            input,
            either_label(self, label, target),
            self.weight,
            self.ignore_index,
            self.reduction,
            self.soft_label,
            self.axis,
            self.use_softmax,
            self.label_smoothing,
        )


class NLLLoss(Loss):
    """`functional.nll_loss`."""

    @refusing_size_average(1, 3)
    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self._weight, self._ignore_index, self._reduction = weight, ignore_index, reduction
        self._name = name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.nll_loss(input, label, self._weight, self._ignore_index, self._reduction)


class BCELoss(Loss):
    """`functional.binary_cross_entropy`."""

    @refusing_size_average(1, 2)
    def __init__(
        self, weight: Tensor | None = None, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction)
        self.weight, self.name = weight, name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.binary_cross_entropy(input, label, self.weight, self.reduction)


class BCEWithLogitsLoss(Loss):
    """`functional.binary_cross_entropy_with_logits`."""

    @refusing_size_average(1, 2)
    def __init__(
        self,
        weight: Tensor | None = None,
        reduction: str = "mean",
        pos_weight: Tensor | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self.weight, self.pos_weight, self.name = weight, pos_weight, name

    def forward(self, logit: Tensor, label: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            logit, label, self.weight, self.reduction, self.pos_weight
        )


class SoftMarginLoss(Loss):
    """`functional.soft_margin_loss`."""

    @refusing_size_average(0, 1)
    def __init__(self, reduction: str = "mean", name: str | None = None) -> None:
        super().__init__(reduction)
        self.name = name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.soft_margin_loss(input, label, self.reduction)


class MultiLabelSoftMarginLoss(Loss):
    """`functional.multi_label_soft_margin_loss`."""

    @refusing_size_average(1, 2)
    def __init__(
        self, weight: Tensor | None = None, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction)
        self.weight, self.name = weight, name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.multi_label_soft_margin_loss(input, label, self.weight, self.reduction)


class CTCLoss(Loss):
    """`functional.ctc_loss`."""

    def __init__(
        self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False
    ) -> None:
        super().__init__(reduction)
        self.blank, self.zero_infinity = blank, zero_infinity

    def forward(
        self,
        log_probs: Tensor,
        labels: Tensor,
        input_lengths: Tensor,
        label_lengths: Tensor,
        norm_by_times: bool = False,
    ) -> Tensor:
        return functional.ctc_loss(
            log_probs,
            labels,
            input_lengths,
            label_lengths,
            self.blank,
            self.reduction,
            norm_by_times,
            self.zero_infinity,
        )


class RNNTLoss(Loss):
    """`functional.rnnt_loss`."""

    def __init__(
        self,
        blank: int = 0,
        fastemit_lambda: float = 0.001,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self.blank, self.fastemit_lambda, self.name = blank, fastemit_lambda, name

    def forward(
        self, input: Tensor, label: Tensor, input_lengths: Tensor, label_lengths: Tensor
    ) -> Tensor:
        return functional.rnnt_loss(
            input,
            label,
            input_lengths,
            label_lengths,
            self.blank,
            self.fastemit_lambda,
            self.reduction,
        )


export(globals())
