"""What all optimizers share: groups, learning rates, weight decay and master weights."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from oarlock.core import dtypes
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, writes
from paddle.framework import in_dynamic_mode
from paddle.optimizer import _checkpoint
from paddle.optimizer._checkpoint import MASTER, Slots
from paddle.regularizer import L2Decay, WeightDecayRegularizer

Group = dict[str, Any]
Decay = WeightDecayRegularizer | None


def decayed(value: Tensor, gradient: Tensor, decay: Decay) -> Tensor:
    """The gradient in the dtype of `value`, with that of the penalty added."""
    gradient = maps.cast(gradient, value.dtype)
    return gradient if decay is None else gradient + decay._gradient(value)


class Optimizer:
    """The base of the optimizers.

    `parameters` holds tensors, or groups: dicts of "params" and options that replace the
    optimizer's own. As in Paddle, a group's "learning_rate" is a factor on the optimizer's.
    """

    _defaults: Group = {}  # a subclass's options, which a group may replace
    _multi_precision = False  # whether half-precision parameters have a float32 master copy

    def __init__(
        self,
        learning_rate: float,
        parameters: Iterable[Any] | None = None,
        weight_decay: float | Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        kind = type(self).__name__
        if callable(learning_rate):
            raise NotImplementedError(f"{kind}: learning rate schedulers")
        if not isinstance(learning_rate, float):
            raise TypeError(f"{kind}: learning_rate must be a float, got {learning_rate!r}")
        if parameters is None and in_dynamic_mode():
            raise AttributeError(f"{kind}: parameters must be given in eager mode")
        if isinstance(parameters, (Tensor, dict)):
            raise TypeError(f"{kind}: parameters must be a list, got {type(parameters).__name__}")
        given = list(parameters or ())
        groups = given if given and all(isinstance(g, dict) for g in given) else [{"params": given}]
        defaults = self._defaults | {"weight_decay": weight_decay, "grad_clip": grad_clip}
        self._learning_rate = learning_rate
        self._param_groups = [self._checked(defaults | group) for group in groups]
        self._parameter_list = [p for group in self._param_groups for p in group["params"]]
        if len(set(map(id, self._parameter_list))) != len(self._parameter_list):
            raise ValueError(f"{kind}: a parameter is in more than one group")
        self._slots: list[Slots] = [{} for _ in self._parameter_list]

    def _checked(self, group: Group) -> Group:
        """`group`, with its entries brought to one form."""
        kind, params, decay = type(self).__name__, group["params"], group["weight_decay"]
        if isinstance(params, set):
            raise TypeError(f"{kind}: a group's params need an order, and a set has none")
        params = [params] if isinstance(params, Tensor) else list(params)
        for parameter in params:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"{kind}: cannot train a {type(parameter).__name__}")
        if group["grad_clip"] is not None:
            raise NotImplementedError(f"{kind}: grad_clip")
        if isinstance(decay, (int, float)):
            decay = L2Decay(float(decay)) if decay else None
        if not isinstance(decay, Decay):
            raise TypeError(f"{kind}: weight_decay must be a float or a regularizer, got {decay!r}")
        return group | {"params": list({id(p): p for p in params}.values()), "weight_decay": decay}

    def _initial_slots(self, parameter: Tensor, group: Group) -> Slots:
        """What the rule remembers about a parameter, before the first step."""
        return {}

    def _update(
        self, value: Tensor, gradient: Tensor, slots: Slots, rate: float, decay: Decay, group: Group
    ) -> Tensor:
        """The new value of a parameter, in its dtype. This renews `slots` too."""
        raise NotImplementedError(f"{type(self).__name__} has no update rule; use SGD or Adam")

    def _new_slots(self, parameter: Tensor, group: Group) -> Slots:
        slots = self._initial_slots(parameter, group)
        if self._multi_precision and parameter.dtype.is_half:
            slots[MASTER] = maps.cast(parameter, dtypes.float32)
        return slots

    def _entries(self) -> list[tuple[Tensor, Group, Slots]]:
        slots = iter(self._slots)
        return [(p, group, next(slots)) for group in self._param_groups for p in group["params"]]

    def _apply(self, skipped: Collection[int] = ()) -> list[tuple[Tensor, Tensor]]:
        if not in_dynamic_mode():
            raise NotImplementedError(f"{type(self).__name__}: training in static mode")
        applied = []
        with using(state.graph, grad=False):
            for parameter, group, slots in self._entries():
                gradient = parameter.grad
                if gradient is None or parameter._node is None or id(parameter) in skipped:
                    continue
                if parameter._data.dtype.kind == "c":
                    raise NotImplementedError(f"{type(self).__name__}: complex parameters")
                if not slots:
                    slots.update(self._new_slots(parameter, group))
                own = parameter.__dict__  # a plain tensor has no training attributes
                rate = self._learning_rate * group.get("learning_rate", 1)
                if "optimize_attr" in own:
                    rate *= own["optimize_attr"]["learning_rate"]
                decay = own.get("regularizer") or group["weight_decay"]
                new = self._update(
                    slots.get(MASTER, parameter), gradient, slots, rate, decay, group
                )
                if MASTER in slots:
                    slots[MASTER], new = new, maps.cast(new, parameter.dtype)
                writes.write(parameter, new, consume=True, counted=False)
                applied.append((parameter, gradient))
        return applied

    def step(self) -> None:
        """Update every trainable parameter that has a gradient."""
        self._apply()

    def minimize(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Iterable[Tensor | str] | None = None,
        no_grad_set: Iterable[Tensor | str] | None = None,
    ) -> tuple[list[Any], list[tuple[Tensor, Tensor]]]:
        """`step`, for `parameters` less `no_grad_set`. As in Paddle, call `loss.backward()` first.

        Returns an empty list, and each updated parameter with its gradient.
        """

        def ids(chosen: Iterable[Tensor | str]) -> set[int]:
            keys = {entry if isinstance(entry, str) else id(entry) for entry in chosen}
            return {id(p) for p in self._parameter_list if id(p) in keys or p.name in keys}

        if not isinstance(loss, Tensor):
            raise TypeError(f"minimize: loss must be a Tensor, got {type(loss).__name__}")
        skipped = ids(no_grad_set or ())
        if parameters:
            skipped |= ids(self._parameter_list) - ids(parameters)
        return [], self._apply(skipped)

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Make the trainable parameters' gradients zero, or None."""
        for parameter in self._parameter_list:
            if parameter._node is not None:
                parameter.clear_gradient(set_to_zero)

    clear_gradients = clear_grad

    def get_lr(self) -> float:
        return self._learning_rate

    def set_lr(self, value: float) -> None:
        if not isinstance(value, (int, float)):
            raise TypeError(f"set_lr: value must be a float, got {value!r}")
        self._learning_rate = float(value)

    def state_dict(self) -> dict[str, Any]:
        """A snapshot of what the steps so far have left, under Paddle's keys."""
        with using(None, grad=False):
            return _checkpoint.pack(self._parameter_list, self._slots)

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a `state_dict`. If its parameters had other names, they match by order."""
        with using(None, grad=False):
            fresh = [self._new_slots(parameter, group) for parameter, group, _ in self._entries()]
            self._slots = _checkpoint.unpack(state_dict, self._parameter_list, fresh)
