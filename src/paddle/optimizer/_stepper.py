"""The inside of a step: slots, clipping, decay and updates, and the hooks for subclasses."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from oarlock.core import devices, dtypes
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_shape
from paddle.optimizer import _update
from paddle.optimizer._update import MASTER, Group, Memory, Recipe, Slots
from paddle.regularizer import L1Decay, L2Decay, WeightDecayRegularizer

Pair = tuple[Tensor, Tensor]
Decay = WeightDecayRegularizer | None

_FUSED_DECAYS = (L1Decay, L2Decay)


def _elements(clock: Tensor) -> bytes:
    if type(clock._data) is devices.DeviceArray:  # from a compiled step; here it would cost a wait
        clock._data = devices.to_host(clock._data)
    return clock._data.tobytes()


class Stepper:
    """A built-in optimizer defines `_initial_slots` and `_recipe`.

    One that is written for Paddle defines `_create_accumulators` and `_append_optimize_op`.
    """

    _clocks: tuple[str, ...] = ()  # the slots that are one number, and that `_recipe` advances
    _multi_precision = False  # whether half-precision parameters have a float32 master copy
    _memory: Memory
    _grad_clip: Any
    regularization: Decay

    # What a built-in optimizer defines

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        """What the rule remembers about a parameter, before the first step."""
        return {}

    def _variant(self, parameter: Tensor) -> Hashable:
        """Whatever else about a parameter its recipe depends on."""
        return None

    def _recipe(self, rate: Tensor, group: Group, variant: Any, clocks: list[Tensor]) -> Recipe:
        """This step's recipe, which parameters with equal clocks share."""
        raise NotImplementedError(f"{type(self).__name__} has no update rule")

    def _renew(self, parameter: Tensor, gradient: Tensor, slots: Slots, recipe: Recipe) -> None:
        """Give a parameter, and the slots that the formula takes, their new values."""
        master, kept = slots.get(MASTER), map(slots.__getitem__, recipe.slots)
        targets = [parameter, *kept] if master is None else [master, *kept, parameter]
        form = recipe.formula, (len(targets), master is not None)
        _update.store(targets, _update.updated(*targets, gradient, *recipe.numbers, *form))

    # A step

    def _apply_group(self, pairs: Sequence[Pair], group: Group) -> None:
        """Clip, decay and update. `_memory.rate` is set, and autograd is off."""
        memory = self._memory
        memory.group = group
        if (clip := group.get("grad_clip", self._grad_clip)) is not None:
            pairs = clip(pairs)
        if new := [parameter for parameter, _ in pairs if parameter not in memory.slots]:
            self._make_slots(new, group)
        # A subclass's own update expects the decay in its gradient, and may change any option.
        memory.decayed = type(self)._append_optimize_op is not Stepper._append_optimize_op
        if memory.decayed:
            pairs = self.append_regularization_ops(pairs, self._decay_of(group))
            if "params" in group:
                self._update_param_group(group)
        memory.recipes = {}
        for pair in pairs:
            self._append_optimize_op(None, pair)
            if memory.decayed:
                memory.recipes = {}
        self._finish_update(None, pairs)

    def _decay_of(self, group: Group) -> Decay:
        """What is added to the gradients of a group's parameters that have no regularizer."""
        decay = group.get("weight_decay", self.regularization)
        return L2Decay(decay) if isinstance(decay, (float, int)) else decay

    def _rate_factor(self, parameter: Tensor, group: Group) -> float:
        attributes = parameter.__dict__.get("optimize_attr")  # a plain tensor has none
        own = attributes.get("learning_rate", 1.0) if attributes else 1.0
        return own * group.get("learning_rate", 1.0)

    def _append_optimize_op(self, block: Any, param_and_grad: Pair) -> None:
        parameter, gradient = param_and_grad
        memory = self._memory
        group, slots = memory.group, memory.slots[parameter]
        decay: Any = None
        if not memory.decayed:
            decay = parameter.__dict__.get("regularizer") or self._decay_of(group)
        if decay is not None and type(decay) not in _FUSED_DECAYS:
            gradient, decay = self._create_regularization_of_grad(parameter, gradient, decay), None
        factor, variant = self._rate_factor(parameter, group), self._variant(parameter)
        clocks = [slots[name] for name in self._clocks]
        known = map(_elements if state.graph is None else id, clocks)
        key = parameter._data.dtype, factor, variant, decay, *known
        if (recipe := memory.recipes.get(key)) is None:
            rate = self._scaled_rate(parameter, factor)
            formula, names, numbers, advanced = self._recipe(rate, group, variant, clocks)
            penalty = (decay._order, _update.number(decay._coeff, rate.dtype)) if decay else (0, 0)
            shared = [value._unshared() for value in advanced]
            recipe = memory.recipes[key] = Recipe(formula, names, [*numbers, *penalty], shared)
        self._renew(parameter, gradient, slots, recipe)
        if clocks:
            _update.store(clocks, recipe.clocks)

    def _scaled_rate(self, parameter: Tensor, factor: float) -> Tensor:
        rate = self._global_learning_rate()
        return maps.cast(rate if factor == 1 else rate * factor, _update.working_dtype(parameter))

    def _make_slots(self, parameters: list[Tensor], group: Group) -> None:
        with using(None, grad=False):
            made = {parameter: self._initial_slots(parameter, group) for parameter in parameters}
            self._memory.slots |= made
            for parameter in parameters:
                if self._multi_precision and parameter.dtype.is_half:
                    self._create_master_weight(parameter)
            self._create_accumulators(None, parameters)

    # What Paddle's subclasses define

    def _create_accumulators(self, block: Any, parameters: list[Tensor]) -> None:
        """Called once for each parameter, before its first update."""

    def _update_param_group(self, parameters: Group) -> Any:
        """Called before a group's parameters are updated."""
        return parameters["params"]

    def _finish_update(self, block: Any, parameters_and_grads: Sequence[Pair]) -> None:
        """Called after a group's parameters are updated."""

    # What they call

    def _global_learning_rate(self, program: Any = None) -> Tensor:
        rate = self._memory.rate
        return _update.learning_rate(of=self._memory) if rate is None else rate

    def _create_param_lr(self, param_and_grad: Pair) -> Tensor:
        parameter = param_and_grad[0]
        return self._scaled_rate(parameter, self._rate_factor(parameter, self._memory.group))

    def _create_regularization_of_grad(
        self, param: Tensor, grad: Tensor, regularization: Decay = None
    ) -> Tensor:
        decay = param.__dict__.get("regularizer") or regularization
        if grad is None or decay is None:
            return grad
        return grad + maps.cast(decay(param, grad, None), grad.dtype)

    def append_regularization_ops(
        self, parameters_and_grads: Iterable[Pair], regularization: Decay = None
    ) -> list[Pair]:
        """The pairs, with the gradient of each parameter's own regularizer or else this one."""
        add = functools.partial(self._create_regularization_of_grad, regularization=regularization)
        return [(parameter, add(parameter, grad)) for parameter, grad in parameters_and_grads]

    def _slots_of(self, tensor: Tensor) -> Slots:
        """Those of a parameter, given it or its master weight."""
        everyone = self._memory.slots
        if tensor not in everyone:
            for slots in everyone.values():
                if slots.get(MASTER) is tensor:
                    return slots
        return everyone.get(tensor, {})

    def _create_master_weight(self, param: Tensor) -> Tensor:
        slots = self._memory.slots.setdefault(param, {})
        if MASTER not in slots:
            with using(None, grad=False):
                slots[MASTER] = maps.cast(param, dtypes.float32)
        return slots[MASTER]

    def _add_accumulator(
        self,
        name: str,
        param: Tensor,
        dtype: DTypeLike = None,
        fill_value: float = 0.0,
        shape: ShapeLike | None = None,
        type: Any = None,
        device: Any = None,
    ) -> Tensor:
        slots = self._slots_of(param) or self._memory.slots.setdefault(param, {})
        if name not in slots:
            with using(None, grad=False):
                size = param._shape if shape is None else as_shape(shape)
                slots[name] = creation.full(size, fill_value, as_dtype(dtype or param.dtype))
        return slots[name]

    def _get_accumulator(self, name: str, param: Tensor) -> Tensor:
        slots = self._slots_of(param)
        if name not in slots:
            raise KeyError(f"{type(self).__name__} keeps no {name} for {param.name}")
        return slots[name]

    _get_accumulator_master = _get_accumulator

    def _is_dtype_fp16_or_bf16(self, dtype: DTypeLike) -> bool:
        return as_dtype(dtype).is_half

    @property
    def _accumulators(self) -> dict[str, dict[str, Tensor]]:
        """The slots by their names, and then by those of their parameters."""
        found: dict[str, dict[str, Tensor]] = {}
        for parameter, slots in self._memory.slots.items():
            for name in slots.keys() - {MASTER}:
                found.setdefault(name, {})[parameter.name] = slots[name]
        return found

    @property
    def _master_weights(self) -> dict[str, Tensor]:
        return {p.name: slots[MASTER] for p, slots in self._memory.slots.items() if MASTER in slots}
