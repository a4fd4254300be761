"""Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import Any

from oarlock.core.tensor import Tensor
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, numbers
from paddle.optimizer.adam import BaseAdam
from paddle.optimizer.optimizer import Clip, Parameters, Rate


class AdamW(BaseAdam):
    """Adam, after each parameter has shrunk by the learning rate times `weight_decay`.

    `apply_decay_param_fun` says by a parameter's name whether it shrinks, and `lr_ratio` gives a
    factor on a parameter's learning rate. A parameter's own regularizer is added to its gradient.
    """

    _decouples = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-08,
        parameters: Parameters = None,
        weight_decay: float | Tensor = 0.01,
        use_lowprecision_moment: bool = False,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._beta1, self._beta2, self._epsilon = beta1, beta2, epsilon
        self._weight_decay, self._apply_decay_param_fun = weight_decay, apply_decay_param_fun
        self._lr_ratio, self._use_lowprecision_moment = lr_ratio, use_lowprecision_moment
        self._lazy_mode, self._multi_precision, self._amsgrad = lazy_mode, multi_precision, amsgrad
        super().__init__(learning_rate, parameters, None, grad_clip, name)

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        decay = group.get("weight_decay", self._weight_decay)
        if not isinstance(decay, (Real, Tensor)):
            raise TypeError(f"AdamW: weight_decay must be a number or a Tensor, got {decay!r}")

    def _decay_of(self, group: Group) -> Decay:
        return None

    def _rate_factor(self, parameter: Tensor, group: Group) -> float:
        factor = super()._rate_factor(parameter, group)
        return factor if self._lr_ratio is None else factor * self._lr_ratio(parameter)

    def _variant(self, parameter: Tensor) -> bool:
        decays = self._apply_decay_param_fun
        return decays is None or bool(decays(parameter.name))

    def _kept(self, rate: Tensor, group: Group, variant: Any) -> Tensor | None:
        if not variant:
            return None
        return 1 - rate * numbers(group, rate, weight_decay=self._weight_decay)[0]
