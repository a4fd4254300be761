"""Adam (Kingma and Ba, 2015) and its AMSGrad variant (Reddi, Kale and Kumar, 2018)."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from typing import Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.fusion import fused_in_place
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, maps
from paddle.optimizer.optimizer import Decay, Group, Optimizer, Slots, decayed

_MOMENTS = ("moment1", "moment2", "moment2_max")


@fused_in_place(0, 2, 3, 4)
def _adam(
    value: Tensor,
    gradient: Tensor,
    mean: Tensor,
    square: Tensor,
    peak: Tensor | None,
    decay: Decay,
    rate: Tensor,
    epsilon: Tensor,
    beta1: Tensor,
    beta2: Tensor,
) -> tuple[Tensor, ...]:
    wide = maps.widened(value)
    gradient = decayed(wide, gradient, decay)
    mean = beta1 * mean + (1 - beta1) * gradient
    square = beta2 * square + (1 - beta2) * gradient * gradient
    moments = [mean, square] if peak is None else [mean, square, arithmetic.maximum(peak, square)]
    new = wide - rate * mean / (elementary.sqrt(moments[-1]) + epsilon)
    return maps.cast(new, value.dtype), *moments


@functools.lru_cache(maxsize=64)  # most parameters of one step share these
def _coefficients(
    dtype: DType,
    rate: float,
    epsilon: float,
    beta1: float,
    beta2: float,
    power1: float,
    power2: float,
) -> tuple[list[Tensor], float, float]:
    """The last operands of `_adam`, with the bias corrections folded in, and the next powers.

    The powers are rounded as a checkpoint holds them, so that a resumed run gives the same bits.
    """

    def rounded(number: float) -> float:
        return creation.scalar_array(number, dtype).item()

    beta1, beta2, power1, power2 = map(rounded, (beta1, beta2, power1, power2))
    if max(power1, power2) >= 1:
        raise ValueError(f"Adam: the betas must be below 1 in {dtype.label}, got {beta1}, {beta2}")
    root = math.sqrt(1 - power2)
    numbers = rate * root / (1 - power1), epsilon * root, beta1, beta2
    operands = [creation.constant(number, dtype) for number in numbers]
    return operands, rounded(power1 * beta1), rounded(power2 * beta2)


class Adam(Optimizer):
    """Steps by the running mean of the gradient over the root of its running mean square.

    `weight_decay` is added to the gradient. The moments of half-precision parameters are float32.
    `lazy_mode` concerns only sparse gradients, and `use_multi_tensor` is a tuning hint.
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-08,
        parameters: Iterable[Any] | None = None,
        weight_decay: float | Decay = None,
        grad_clip: Any = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._defaults = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon, "amsgrad": amsgrad}
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _checked(self, group: Group) -> Group:
        for option, limit in (("beta1", 1), ("beta2", 1), ("epsilon", math.inf)):
            if not 0 <= float(group[option]) < limit:
                raise ValueError(f"Adam: {option} must lie in [0, {limit}), got {group[option]}")
        return super()._checked(group)

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        dtype = dtypes.computed_in(parameter.dtype)
        moments = _MOMENTS if group["amsgrad"] else _MOMENTS[:2]
        slots: Slots = {moment: creation.full(parameter._shape, 0, dtype) for moment in moments}
        return slots | {f"{beta}_pow_acc": float(group[beta]) for beta in ("beta1", "beta2")}

    def _update(
        self, value: Tensor, gradient: Tensor, slots: Slots, rate: float, decay: Decay, group: Group
    ) -> Tensor:
        numbers, power1, power2 = _coefficients(
            slots["moment1"].dtype,
            rate,
            float(group["epsilon"]),
            float(group["beta1"]),
            float(group["beta2"]),
            slots["beta1_pow_acc"],
            slots["beta2_pow_acc"],
        )
        mean, square, peak = slots["moment1"], slots["moment2"], slots.get("moment2_max")
        new, *moments = _adam(value, gradient, mean, square, peak, decay, *numbers)
        slots.update(zip(_MOMENTS, moments), beta1_pow_acc=power1, beta2_pow_acc=power2)
        return new
