"""Adam (Kingma and Ba, 2015) and its AMSGrad variant (Reddi, Kale and Kumar, 2018)."""

from __future__ import annotations

from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary
from paddle.optimizer._moments import MOMENTS, MomentOptimizer, moments
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group, Recipe, Slots, filled
from paddle.optimizer.optimizer import Clip, Parameters, Rate


def _adam(
    value: Tensor, gradient: Tensor, mean: Tensor, square: Tensor, *others: Any
) -> tuple[Tensor, ...]:
    *peaks, rate, epsilon, kept = others[:-4]
    results = moments(gradient, mean, square, others[-4:])
    new = [*results, arithmetic.maximum(peaks[0], results[1])] if peaks else results
    value = value if kept is None else value * kept
    return value - rate * new[0] / (elementary.sqrt(new[-1]) + epsilon), *new


class BaseAdam(MomentOptimizer):
    """The rule of Adam and AdamW, of which neither is a subclass of the other in Paddle."""

    _clocks = ("beta1_pow_acc", "beta2_pow_acc")
    _amsgrad = _use_lowprecision_moment = False

    def _moments(self, group: Group) -> tuple[str, ...]:
        return (*MOMENTS, "moment2_max") if group.get("amsgrad", self._amsgrad) else MOMENTS

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        dtype = (
            parameter.dtype if self._use_lowprecision_moment and parameter.dtype.is_half else None
        )
        slots = {name: filled(parameter, 0, dtype) for name in self._moments(group)}
        return slots | dict(zip(self._clocks, self._betas(parameter, group)))

    def _kept(self, rate: Tensor, group: Group, variant: Any) -> Tensor | None:
        """The share of a parameter that decoupled decay leaves."""
        return None

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        (weights, epsilon), (power1, power2) = self._weights(rate, group), clocks
        root = elementary.sqrt(1 - power2)
        corrected = rate * root / (1 - power1), epsilon * root
        operands = [*corrected, self._kept(rate, group, variant), *weights]
        return Recipe(
            _adam, self._moments(group), operands, [power1 * weights[0], power2 * weights[2]]
        )


class Adam(BaseAdam):
    """Steps by the running mean of the gradient over the root of its running mean square.

    `weight_decay` is added to the gradient. The moments of half-precision parameters are float32.
    `lazy_mode` concerns only sparse gradients, and `use_multi_tensor` is a tuning hint.
    """

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-08,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._beta1, self._beta2, self._epsilon, self._amsgrad = beta1, beta2, epsilon, amsgrad
        self._lazy_mode, self._use_multi_tensor = lazy_mode, use_multi_tensor
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)
