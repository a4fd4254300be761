"""Losses between numbers, as layers."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.functional.loss._common import REDUCTIONS
from paddle.nn.layer.loss._common import Loss, either_label, refusing_size_average


class MSELoss(Loss):
    """`functional.mse_loss`."""

    @refusing_size_average(0, 1)
    def __init__(self, reduction: str = "mean") -> None:
        super().__init__(reduction)

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.mse_loss(input, label, self.reduction)


class L1Loss(Loss):
    """`functional.l1_loss`."""

    @refusing_size_average(0, 1)
    def __init__(self, reduction: str = "mean", name: str | None = None) -> None:
        super().__init__(reduction)
        self.name = name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.l1_loss(input, label, self.reduction)


class SmoothL1Loss(Loss):
    """`functional.smooth_l1_loss`."""

    @refusing_size_average(0, 1)
    def __init__(
        self,
        reduction: str = "mean",
        delta: float = 1.0,
        is_huber: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self.delta, self.is_huber, self.name = delta, is_huber, name

    def forward(self, input: Tensor, label: Any = None, *, target: Any = None) -> Tensor:
        return functional.smooth_l1_loss(
            input, either_label(self, label, target), self.reduction, self.delta, self.is_huber
        )


class KLDivLoss(Loss):
    """`functional.kl_div`."""

    @refusing_size_average(0, 1)
    def __init__(self, reduction: str = "mean", log_target: bool = False) -> None:
        super().__init__(reduction, (*REDUCTIONS, "batchmean"))
        self.log_target = log_target

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.kl_div(input, label, self.reduction, self.log_target)


class PoissonNLLLoss(Loss):
    """`functional.poisson_nll_loss`."""

    @refusing_size_average(2, 4)
    def __init__(
        self,
        log_input: bool = True,
        full: bool = False,
        epsilon: float = 1e-8,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        if not epsilon > 0:
            raise ValueError(f"PoissonNLLLoss: epsilon must be positive, got {epsilon}")
        self._log_input, self._full, self._epsilon = log_input, full, epsilon
        self._reduction, self._name = reduction, name

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return functional.poisson_nll_loss(
            input, label, self._log_input, self._full, self._epsilon, self._reduction
        )


class GaussianNLLLoss(Loss):
    """`functional.gaussian_nll_loss`."""

    full: Any  # as in Paddle, it hides the method of Layer

    def __init__(
        self,
        full: bool = False,
        epsilon: float = 1e-6,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction)
        self.full, self.epsilon, self.name = full, epsilon, name

    def forward(self, input: Tensor, label: Tensor, variance: Tensor) -> Tensor:
        return functional.gaussian_nll_loss(
            input, label, variance, self.full, self.epsilon, self.reduction
        )


export(globals())
