"""The limited-memory BFGS method (Liu and Nocedal, 1989)."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

from oarlock.core import dtypes
from oarlock.core.fusion import fused
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, reductions, views
from paddle.framework import in_dynamic_mode
from paddle.optimizer import _update
from paddle.optimizer._line_search import Point, strong_wolfe
from paddle.optimizer._stepper import Decay
from paddle.optimizer._update import Group
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Clip, Optimizer, Parameters, Rate
from paddle.regularizer import _NormDecay
from paddle.tensor import concat
from paddle.tensor.creation import to_tensor

_HISTORY = ("old_yk", "old_sk", "ro")  # changes of the gradient, steps, and 1 / their products


@fused
def _dot(x: Tensor, y: Tensor) -> Tensor:
    return reductions.reduce_sum(x * y, (0,), False)


@fused
def _along(x: Tensor, step: Tensor, direction: Tensor) -> Tensor:
    return x + step * direction


def _largest(x: Tensor) -> float:
    return float(reductions.reduce_max(arithmetic.absolute(x), (0,), False)) if x._shape[0] else 0


def _joined(tensors: list[Tensor]) -> Tensor:
    """All their real numbers in one vector."""
    parts = [views.flatten(maps.widened(_update.as_parts(x._unshared()))) for x in tensors]
    dtype = dtypes.float64 if any(x.dtype is dtypes.float64 for x in parts) else dtypes.float32
    return concat([maps.cast(part, dtype) for part in parts])


def _spread(vector: Tensor, parameters: list[Tensor]) -> None:
    """The reverse of `_joined`."""
    end = 0
    for parameter in parameters:
        shape = parameter._shape + (2,) * (parameter.dtype.kind == "c")
        start, end = end, end + math.prod(shape)
        part = maps.cast(views.reshape(vector[start:end], shape), _update.working_dtype(parameter))
        _update.store([parameter], [maps.copy(_update.from_parts(part, parameter.dtype))])


class LBFGS(Optimizer):
    """A quasi-Newton method, which models the curvature from its last `history_size` steps.

    One `step` takes up to `max_iter` iterations and about `max_eval` evaluations. It ends once no
    element of the gradient exceeds `tolerance_grad`, or the loss or the parameters change by less
    than `tolerance_change`. `line_search_fn` is None or "strong_wolfe".
    """

    def __init__(
        self,
        learning_rate: Rate = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-07,
        tolerance_change: float = 1e-09,
        history_size: int = 100,
        line_search_fn: str | None = None,
        parameters: Parameters = None,
        weight_decay: float | Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        rate = float(learning_rate) if isinstance(learning_rate, int) else learning_rate
        super().__init__(rate, parameters, weight_decay, grad_clip, name)
        if history_size < 1:
            raise ValueError(f"LBFGS: history_size must be at least 1, got {history_size}")
        self.max_iter, self.max_eval = max_iter, max_iter * 5 // 4 if max_eval is None else max_eval
        self.tolerance_grad, self.tolerance_change = tolerance_grad, tolerance_change
        self.history_size, self.line_search_fn = history_size, line_search_fn
        self.state: dict[str, Any] = {}

    learning_rate = Optimizer._learning_rate

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        if group.get("learning_rate", 1) != 1:
            raise ValueError(
                "LBFGS: all parameters share one step, so a group has no learning_rate"
            )

    def _trained(self) -> list[Tensor]:
        return [parameter for parameter in self._all_parameters() if not parameter.stop_gradient]

    def _evaluate(self, closure: Callable[[], Any]) -> tuple[Any, float, Tensor]:
        """What `closure` returns, and the loss and its gradient with penalties and clipping."""
        with using(None, grad=True):
            result = closure()
        self.state["func_evals"] += 1
        loss = float(result)
        gradients: dict[Tensor, Tensor] = {}
        for parameters, group in self._groups():
            pairs = self._with_gradients(parameters)
            if (clip := group.get("grad_clip", self._grad_clip)) is not None:
                pairs = clip(pairs)
            gradients.update(self.append_regularization_ops(pairs, self._decay_of(group)))
            for parameter, _ in pairs:
                decay = parameter.__dict__.get("regularizer") or self._decay_of(group)
                if isinstance(decay, _NormDecay):
                    size = float((arithmetic.absolute(parameter) ** decay._order).sum())
                    loss += float(decay._coeff) * size / decay._order
        found = [
            gradients[p] if p in gradients else creation.zeros_like(p) for p in self._trained()
        ]
        return result, loss, _joined(found)

    def _remember(self, change: Tensor, step: Tensor) -> None:
        state, curvature = self.state, _dot(change, step)
        if float(curvature) > 1e-10:
            for key, value in zip(_HISTORY, (change, step, 1 / curvature)):
                state[key] = [*state[key], value][-self.history_size :]
            state["H_diag"] = curvature / _dot(change, change)

    def _direction(self, gradient: Tensor) -> Tensor:
        """The model's inverse Hessian times minus the gradient, by the two-loop recursion."""
        state = self.state
        if state["n_iter"] == 1:
            state.update({key: [] for key in _HISTORY}, H_diag=creation.constant(1, gradient.dtype))
        else:
            self._remember(gradient - state["prev_flat_grad"], state["d"] * state["alpha"])
        history = list(zip(*(state[key] for key in _HISTORY)))
        direction, shares = -gradient, []
        for change, step, inverse in reversed(history):
            shares.append(_dot(step, direction) * inverse)
            direction = _along(direction, -shares[-1], change)
        direction = direction * state["H_diag"]
        for change, step, inverse in history:
            direction = _along(direction, shares.pop() - _dot(change, direction) * inverse, step)
        return direction

    def _move(self, origin: Tensor, step: float) -> None:
        length = creation.constant(step, origin.dtype)
        _spread(_along(origin, length, self.state["d"]), self._trained())

    def _probe(self, closure: Callable[[], Any], origin: Tensor, step: float) -> Point:
        self._move(origin, step)
        _, loss, gradient = self._evaluate(closure)
        return Point(step, loss, float(_dot(gradient, self.state["d"])), gradient)

    def _iterate(self, closure: Callable[[], Any], loss: float, gradient: Tensor) -> None:
        state, rate = self.state, self.get_lr()
        budget = state["func_evals"] - 1 + self.max_eval
        for remaining in reversed(range(self.max_iter)):
            state["n_iter"] += 1
            direction = self._direction(gradient)
            is_first = state["n_iter"] == 1
            step = rate / max(1, float(arithmetic.absolute(gradient).sum())) if is_first else rate
            state.update(d=direction, alpha=step, prev_flat_grad=gradient, prev_loss=loss)
            start = Point(0.0, loss, float(_dot(gradient, direction)), gradient)
            if not start.slope <= -self.tolerance_change:
                return
            origin, reach = _joined(self._trained()), _largest(direction)
            probe = functools.partial(self._probe, closure, origin)
            if self.line_search_fn is not None:
                step, loss, _, gradient = strong_wolfe(probe, start, step, 1e-9 / (reach or 1))
                state["alpha"] = step
                self._move(origin, step)
            elif remaining:
                _, loss, _, gradient = probe(step)
            else:
                self._move(origin, step)
            if (
                _largest(gradient) <= self.tolerance_grad
                or reach * abs(step) <= self.tolerance_change
                or abs(loss - start.loss) < self.tolerance_change
                or state["func_evals"] >= budget
            ):
                return

    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        """Returns the first loss. `closure` clears the gradients, calls `backward` on a new loss,
        and returns that."""
        _update.refuse_in_trace("search along a line")
        if not in_dynamic_mode():
            raise NotImplementedError("LBFGS: it needs eager mode")
        if self.line_search_fn not in (None, "strong_wolfe"):
            raise RuntimeError(f"LBFGS: there is no line search {self.line_search_fn!r}")
        if not self._trained():
            raise ValueError("LBFGS: no parameter is trainable")
        self.state = {"func_evals": 0, "n_iter": 0} | self.state
        with using(None, grad=False):
            result, loss, gradient = self._evaluate(closure)
            if not _largest(gradient) <= self.tolerance_grad:
                self._iterate(closure, loss, gradient)
        return result

    def minimize(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Any = None,
        no_grad_set: Any = None,
    ) -> Any:
        """Raises NotImplementedError, as in Paddle: the method needs a closure."""
        raise NotImplementedError("LBFGS: call step(closure) in place of minimize")

    def state_dict(self) -> dict[str, Any]:
        """The counters and the history, under the key "state"."""
        packed: dict[str, Any] = {"state": dict(self.state)}
        if isinstance(rate := self._learning_rate, LRScheduler):
            packed["LR_Scheduler"] = rate.state_dict()
        return packed

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a `state_dict`."""

        def loaded(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(loaded, value))
            return value if isinstance(value, int | float | None) else to_tensor(value)

        if "state" not in state_dict:
            raise ValueError(f"set_state_dict: LBFGS needs the key 'state', got {list(state_dict)}")
        state = {key: loaded(value) for key, value in state_dict["state"].items()}
        if "d" in state and state["d"]._shape != (shape := _joined(self._trained())._shape):
            sizes = f"{state['d']._shape[0]} numbers, and the optimizer has {shape[0]}"
            raise ValueError(f"set_state_dict: the state is for {sizes}")
        super().set_state_dict({key: state_dict[key] for key in state_dict.keys() - {"state"}})
        self.state = state
