"""What all optimizers share: parameter groups, the learning rate, steps and checkpoints."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from oarlock.core import devices
from oarlock.core.errors import AssertedError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle.framework import in_dynamic_mode
from paddle.nn.clip import ClipGradBase
from paddle.optimizer import _checkpoint, _update
from paddle.optimizer._stepper import Decay, Pair, Stepper
from paddle.optimizer._update import Group, Memory, Slots
from paddle.optimizer.lr import LambdaDecay, LRScheduler
from paddle.regularizer import L2Decay

Rate = float | LRScheduler
Parameters = Iterable[Any] | None
Clip = ClipGradBase | None
Chosen = Iterable[Tensor | str] | None


def _programs_of(loss: Any, startup_program: Any) -> AbstractContextManager[None]:
    if in_dynamic_mode():
        return nullcontext()
    from paddle.static.backward import programs_of

    return programs_of(loss, startup_program)


class Optimizer(Stepper):
    """The base of the optimizers.

    `parameters` holds tensors, or groups: dicts of "params" and options that replace the
    optimizer's own. As in Paddle, a group's "learning_rate" is a factor on the optimizer's, and
    each group's gradients are clipped by themselves. A complex number trains as two real ones.
    """

    _limits: Mapping[str, float] = {}  # each of these options lies in [0, its limit)
    _decouples = False  # whether a group's "weight_decay" is the rule's own, and no regularizer

    def __init__(
        self,
        learning_rate: Rate,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        kind = type(self).__name__
        _update.refuse_in_trace("make a new optimizer")
        if not isinstance(learning_rate, Rate):
            error = AssertedError if learning_rate is None else TypeError
            wanted = "a float or an LRScheduler"
            raise error(f"{kind}: learning_rate must be {wanted}, got {learning_rate!r}")
        if parameters is None and in_dynamic_mode():
            raise AttributeError(f"{kind}: parameters must be given in eager mode")
        if isinstance(parameters, (Tensor, dict)):
            raise TypeError(f"{kind}: parameters must be a list, got {type(parameters).__name__}")
        self._name, self._memory = name, Memory(learning_rate)
        self.regularization, self._grad_clip = self._as_decay(weight_decay), grad_clip
        self._check_options({})
        given = list(parameters or ())
        self._param_groups: list[Any] = []
        if given and all(isinstance(group, dict) for group in given):
            for group in given:
                self._add_param_group(group)
        else:
            self._param_groups = self._as_parameters(given)
        self._parameter_list = self._param_groups

    # Groups

    def _as_decay(self, decay: Any) -> Any:
        if isinstance(decay, numbers.Real):
            return L2Decay(float(decay)) if decay else None
        if not isinstance(decay, Decay):
            wanted = "a float or a regularizer"
            raise TypeError(f"{type(self).__name__}: weight_decay must be {wanted}, got {decay!r}")
        return decay

    def _as_parameters(self, params: Any) -> list[Tensor]:
        kind = type(self).__name__
        if isinstance(params, set):
            raise TypeError(f"{kind}: a group's params need an order, and a set has none")
        params = [params] if isinstance(params, Tensor) else list(params)
        for parameter in params:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"{kind}: cannot train a {type(parameter).__name__}")
        return list(dict.fromkeys(params))

    def _check_options(self, group: Group) -> None:
        kind = type(self).__name__
        if not isinstance(clip := group.get("grad_clip", self._grad_clip), Clip):
            raise TypeError(f"{kind}: grad_clip must be a ClipGradBase, got {clip!r}")
        if not isinstance(factor := group.get("learning_rate", 1), numbers.Real):
            raise TypeError(f"{kind}: a group's learning_rate must be a number, got {factor!r}")
        for option, limit in self._limits.items():
            value = group.get(option, getattr(self, f"_{option}"))
            if isinstance(value, Tensor) and not in_dynamic_mode():
                continue
            if value is None or not 0 <= float(value) < limit:
                raise AssertedError(f"{kind}: {option} must lie in [0, {limit}), got {value}")

    def _add_param_group(self, param_group: Group) -> None:
        group = param_group | {"params": self._as_parameters(param_group["params"])}
        group.setdefault("grad_clip", self._grad_clip)
        if not self._decouples:
            group["weight_decay"] = self._as_decay(group.get("weight_decay", self.regularization))
        self._check_options(group)
        if not set(group["params"]).isdisjoint(self._all_parameters()):
            raise ValueError(f"{type(self).__name__}: a parameter is in more than one group")
        if self._param_groups and not isinstance(self._param_groups[0], dict):
            first, self._param_groups[:] = self._all_parameters(), []
            self._add_param_group({"params": first})
        self._param_groups.append(group)

    def _groups(self) -> list[tuple[list[Tensor], Group]]:
        """Each group's parameters and options. As in Paddle, a plain list is not made a group."""
        entries = self._param_groups
        if entries and isinstance(entries[0], dict):
            return [(group["params"], group) for group in entries]
        return [(getattr(self, "_parameter_list", entries), {})]

    def _all_parameters(self) -> list[Tensor]:
        return [parameter for params, _ in self._groups() for parameter in params]

    # Steps

    def _apply(self, pairs: Sequence[Pair]) -> None:
        """Update each parameter by its gradient, with clipping and decay, in any mode."""
        groups = self._groups()
        parts = [(pairs, groups[0][1])]
        if "params" in groups[0][1]:
            places = {p: index for index, (params, _) in enumerate(groups) for p in params}
            members: list[list[Pair]] = [[] for _ in range(len(groups) + 1)]
            for pair in pairs:
                members[places.get(pair[0], -1)].append(pair)
            parts = list(zip(members, [*(group for _, group in groups), {}]))
        memory, before = self._memory, (state.grad, state.autocast)
        state.grad, state.autocast = False, None
        try:
            memory.rate = _update.learning_rate(of=memory)
            for part, group in parts:
                if part:
                    devices.beside(part[0][0], self._apply_group, part, group)
        finally:
            state.grad, state.autocast = before
            memory.rate, memory.group, memory.recipes = None, {}, {}

    def _with_gradients(self, parameters: Iterable[Tensor]) -> list[Pair]:
        if not in_dynamic_mode():
            raise NotImplementedError(f"{type(self).__name__}: in static mode, use minimize")
        return [(p, g) for p in parameters if p._node is not None and (g := p.grad) is not None]

    def step(self) -> None:
        """Update every trainable parameter that has a gradient."""
        self._apply(self._with_gradients(self._all_parameters()))

    def backward(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Chosen = None,
        no_grad_set: Chosen = None,
        callbacks: Any = None,
    ) -> list[Pair]:
        """Each of `parameters` less `no_grad_set` with the gradient that `loss.backward()` left."""

        def resolved(chosen: Iterable[Tensor | str]) -> list[Tensor]:
            entries = list(chosen)
            names = {entry for entry in entries if isinstance(entry, str)}
            named = [p for p in self._all_parameters() if p.name in names] if names else []
            return named + [entry for entry in entries if not isinstance(entry, str)]

        if not isinstance(loss, Tensor):
            raise TypeError(f"minimize: loss must be a Tensor, got {type(loss).__name__}")
        if callbacks:
            raise NotImplementedError("backward: callbacks")
        if not in_dynamic_mode():
            from paddle.static.backward import pairs_to_train

            return pairs_to_train(loss, parameters or self._all_parameters() or None, no_grad_set)
        skipped = set(resolved(no_grad_set or ()))
        wanted = dict.fromkeys(resolved(parameters) if parameters else self._all_parameters())
        return self._with_gradients(p for p in wanted if p not in skipped)

    def apply_gradients(self, params_grads: Iterable[tuple[Tensor, Tensor | None]]) -> list[Any]:
        """`step`, with the given gradients."""
        pairs = [(p, g) for p, g in params_grads if g is not None and not p.stop_gradient]
        for parameter, gradient in pairs:
            if gradient._shape != parameter._shape:
                shapes = f"{list(gradient._shape)} for a parameter of {list(parameter._shape)}"
                raise ValueError(f"apply_gradients: got a gradient of shape {shapes}")
        if not in_dynamic_mode():
            from paddle.static.backward import add_updates

            return add_updates(self, pairs)
        self._apply(pairs)
        return []

    def _apply_optimize(
        self, loss: Any, startup_program: Any, params_grads: Any, param_group_idx: int = 0
    ) -> list[Any]:
        is_group = isinstance(params_grads, dict)
        with _programs_of(loss, startup_program):
            return self.apply_gradients(params_grads["params"] if is_group else params_grads)

    def minimize(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Chosen = None,
        no_grad_set: Chosen = None,
    ) -> tuple[list[Any], list[Pair]]:
        """`step`, for `parameters` less `no_grad_set`. As in Paddle, call `loss.backward()` first.

        Returns an empty list, and each updated parameter with its gradient.
        """
        with _programs_of(loss, startup_program):
            pairs = self.backward(loss, startup_program, parameters, no_grad_set)
            return self.apply_gradients(pairs), pairs

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Make the trainable parameters' gradients zero, or None."""
        for parameter in self._all_parameters():
            if parameter._node is not None:
                parameter.clear_gradient(set_to_zero)

    clear_gradients = clear_grad

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Make the trainable parameters' gradients None, or zero."""
        self.clear_grad(not set_to_none)

    # The learning rate

    @property
    def _learning_rate(self) -> Rate:
        _update.refuse_in_trace("read the learning rate into Python")
        return self._memory.schedule

    @_learning_rate.setter
    def _learning_rate(self, rate: Rate) -> None:
        _update.refuse_in_trace("set the learning rate")
        if "_memory" not in vars(self):  # a subclass may set it before it calls __init__
            self._memory = Memory(rate)
        self._memory.schedule = rate if callable(rate) else float(rate)

    def get_lr(self) -> float:
        """The present learning rate."""
        rate = self._learning_rate
        return rate() if callable(rate) else rate

    def set_lr(self, value: float) -> None:
        """Replace a constant learning rate."""
        if not isinstance(value, (int, float)):
            raise TypeError(f"set_lr: value must be a float, got {value!r}")
        if callable(self._learning_rate):
            raise RuntimeError("set_lr: a scheduler sets the learning rate of this optimizer")
        self._learning_rate = value

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        """Take the learning rate from `scheduler` from now on."""
        if not isinstance(scheduler, LRScheduler):
            raise TypeError(f"set_lr_scheduler: needs an LRScheduler, got {scheduler!r}")
        self._learning_rate = scheduler

    # Checkpoints

    def _saved_slots(self, parameter: Tensor, slots: Slots) -> Slots:
        """The slots in the shapes of Paddle's checkpoints."""
        return slots | {name: views.reshape(slots[name]._unshared(), (1,)) for name in self._clocks}

    def _loaded_slots(self, saved: dict[str, Any]) -> dict[str, Any]:
        """The saved slots, with any that Paddle's checkpoints lack."""
        return saved

    def state_dict(self) -> dict[str, Any]:
        """A snapshot of what the steps so far have left, under Paddle's keys."""
        _update.refuse_in_trace("take an optimizer's state")
        known = self._memory.slots
        parameters = list(dict.fromkeys([*self._all_parameters(), *known]))
        with using(None, grad=False):
            slots = [self._saved_slots(p, known[p]) if p in known else {} for p in parameters]
            packed = _checkpoint.pack(parameters, slots)
        if isinstance(rate := self._learning_rate, LRScheduler):
            packed[_checkpoint.SCHEDULE] = rate.state_dict()
        return packed

    def get_opti_var_name_list(self) -> list[str]:
        """The keys of the tensors in `state_dict`."""
        return [key for key, value in self.state_dict().items() if isinstance(value, Tensor)]

    def _fresh_slots(self) -> dict[Tensor, Slots]:
        """Every parameter's slots as they are before its first step."""
        memory = self._memory
        present, memory.slots = memory.slots, {}
        try:
            for parameters, group in self._groups():
                self._make_slots(parameters, group)
            self._make_slots([p for p in present if p not in memory.slots], {})
            return memory.slots
        finally:
            memory.slots = present

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a `state_dict`. If its parameters had other names, they match by order."""
        rate, schedule = self._learning_rate, state_dict.get(_checkpoint.SCHEDULE)
        if schedule is None and callable(rate) and not isinstance(rate, LambdaDecay):
            raise AssertedError(f"set_state_dict: the state lacks {_checkpoint.SCHEDULE}")
        with using(None, grad=False):
            fresh, present = self._fresh_slots(), self._memory.slots
            saved = _checkpoint.unpack(state_dict, list(fresh), set().union(*fresh.values()))
            loaded = {
                p: _checkpoint.restored(p, fresh[p], self._loaded_slots(slots))
                for p, slots in zip(fresh, saved)
                if slots
            }
            if schedule is not None and isinstance(rate, LRScheduler):
                rate.set_state_dict(schedule)
            for parameter, slots in fresh.items():
                if parameter in present:
                    for name, value in loaded.get(parameter, slots).items():
                        _update.store([present[parameter].setdefault(name, value)], [value])
                elif parameter in loaded:
                    present[parameter] = loaded[parameter]

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """The same as `set_state_dict`."""
        self.set_state_dict(state_dict)
