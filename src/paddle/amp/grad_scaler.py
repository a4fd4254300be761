"""Loss scaling, which keeps small gradients from vanishing in float16."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, reductions, views, writes
from paddle.amp import _policy

_SETTINGS = (
    "incr_ratio",
    "decr_ratio",
    "incr_every_n_steps",
    "decr_every_n_nan_or_inf",
    "incr_count",
    "decr_count",
    "use_dynamic_loss_scaling",
)
_FLOAT32 = np.finfo(np.float32)


class OptimizerState(enum.Enum):
    """How far an optimizer has come since the scaler's last `update`."""

    INIT = 0
    UNSCALED = 1
    STEPPED = 2


@fused
def _unscaled(gradient: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    """The gradient over the scale, and a number that is 0 only if all of that is finite."""
    wide = maps.widened(gradient)
    result = maps.cast(wide / maps.cast(scale, wide.dtype), gradient.dtype)
    return result, reductions.reduce_sum(maps.widened(result) * 0, tuple(range(wide.ndim)), False)


def _getter(name: str) -> Any:
    def get(self: AmpScaler) -> Any:
        return getattr(self, f"_{name}")

    get.__name__, get.__doc__ = f"get_{name}", f"The present `{name}`."
    return get


class AmpScaler:
    """Multiplies the loss by a scale, divides the gradients by it, and skips steps that overflow.

    A dynamic scale grows by `incr_ratio` after `incr_every_n_steps` good steps in a row, and
    shrinks by `decr_ratio` after `decr_every_n_nan_or_inf` bad ones. A scaler that is not enabled
    only passes calls on.
    """

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 2.0**15,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 1000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        self._enable = bool(enable) and _policy.is_available()
        if enable and not self._enable:
            _policy.warn_unavailable(type(self).__name__)
        self._use_dynamic_loss_scaling = self._enable and use_dynamic_loss_scaling
        self._incr_count = self._decr_count = 0
        self._found_inf = False
        self._optimizer_states: dict[int, tuple[OptimizerState, bool]] = {}  # and if it overflowed
        self.set_init_loss_scaling(init_loss_scaling if self._enable else 1.0)
        self.set_incr_ratio(incr_ratio)
        self.set_decr_ratio(decr_ratio)
        self.set_incr_every_n_steps(incr_every_n_steps)
        self.set_decr_every_n_nan_or_inf(decr_every_n_nan_or_inf)

    def scale(self, var: Tensor) -> Tensor:
        """`var` times the scale, in at least float32."""
        if not isinstance(var, Tensor):
            raise TypeError(f"scale: var must be a Tensor, got {type(var).__name__}")
        if not self._enable:
            return var
        wide = maps.widened(var)
        return wide * maps.cast(views.reshape(self._scale, ()), wide.dtype)

    def _stage(self, optimizer: Any) -> tuple[OptimizerState, bool]:
        return self._optimizer_states.get(id(optimizer), (OptimizerState.INIT, False))

    def _unscale(self, optimizer: Any) -> None:
        if not self._enable:
            return
        if self._stage(optimizer)[0] is not OptimizerState.INIT:
            raise RuntimeError("unscale_: these gradients are unscaled already; call update first")
        residues = []
        with using(state.graph, grad=False):
            scale = views.reshape(self._scale, ())
            for _, gradient in optimizer._with_gradients(optimizer._all_parameters()):
                result, residue = _unscaled(gradient, scale)
                residues.append(residue)
                writes.write(gradient, result, consume=True, counted=False)
        overflows = any(map(bool, residues))  # read last, since it waits for a GPU
        self._found_inf = self._found_inf or overflows
        self._optimizer_states[id(optimizer)] = OptimizerState.UNSCALED, overflows

    def _may_step(self, optimizer: Any) -> bool:
        if not self._enable:
            return True
        if self._stage(optimizer)[0] is OptimizerState.STEPPED:
            raise RuntimeError("step: this optimizer has stepped already; call update first")
        if self._stage(optimizer)[0] is OptimizerState.INIT:
            self._unscale(optimizer)
        self._cache_founf_inf = overflows = self._stage(optimizer)[1]  # Paddle's spelling
        self._optimizer_states[id(optimizer)] = OptimizerState.STEPPED, overflows
        if not self._use_dynamic_loss_scaling:
            self._update()
        return not overflows

    def _update(self) -> None:
        if self._use_dynamic_loss_scaling:
            self._incr_count = 0 if self._found_inf else self._incr_count + 1
            self._decr_count = self._decr_count + 1 if self._found_inf else 0
            if self._found_inf and self._decr_count >= self._decr_every_n_nan_or_inf:
                self._rescale(self._decr_ratio)
            elif not self._found_inf and self._incr_count >= self._incr_every_n_steps:
                self._rescale(self._incr_ratio)
        self._found_inf = False
        self._optimizer_states.clear()

    def _rescale(self, ratio: float) -> None:
        self._incr_count = self._decr_count = 0
        if float(_FLOAT32.tiny) <= (scale := self._scale.item() * ratio) <= float(_FLOAT32.max):
            self._set_scale(scale)

    def _set_scale(self, scale: float) -> None:
        with using(None, grad=False):
            self._scale = creation.full((1,), scale, dtypes.float32)

    def minimize(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Unscale, call `optimizer.minimize` unless a gradient overflowed, and adjust the scale."""
        result = optimizer.minimize(*args, **kwargs) if self._may_step(optimizer) else (None, None)
        self._update()
        return result

    def is_enable(self) -> bool:
        """Whether it scales at all."""
        return self._enable

    def is_use_dynamic_loss_scaling(self) -> bool:
        """Whether the scale adapts."""
        return self._use_dynamic_loss_scaling

    get_init_loss_scaling = _getter("init_loss_scaling")
    get_incr_ratio, get_decr_ratio = _getter("incr_ratio"), _getter("decr_ratio")
    get_incr_every_n_steps = _getter("incr_every_n_steps")
    get_decr_every_n_nan_or_inf = _getter("decr_every_n_nan_or_inf")

    def _require(self, holds: bool, wanted: str, value: Any) -> None:
        if self._enable and not holds:
            raise AssertedError(f"{type(self).__name__}: needs {wanted}, got {value}")

    def set_init_loss_scaling(self, new_init_loss_scaling: float) -> None:
        """Start again from this scale."""
        self._require(new_init_loss_scaling > 0, "init_loss_scaling > 0", new_init_loss_scaling)
        self._init_loss_scaling = new_init_loss_scaling
        self._set_scale(new_init_loss_scaling)

    def set_incr_ratio(self, new_incr_ratio: float) -> None:
        """Set the factor by which the scale grows."""
        self._require(new_incr_ratio > 1, "incr_ratio > 1", new_incr_ratio)
        self._incr_ratio = new_incr_ratio

    def set_decr_ratio(self, new_decr_ratio: float) -> None:
        """Set the factor by which the scale shrinks."""
        self._require(0 < new_decr_ratio < 1, "0 < decr_ratio < 1", new_decr_ratio)
        self._decr_ratio = new_decr_ratio

    def set_incr_every_n_steps(self, new_incr_every_n_steps: int) -> None:
        """Set the number of good steps after which the scale grows."""
        self._incr_every_n_steps = new_incr_every_n_steps

    def set_decr_every_n_nan_or_inf(self, new_decr_every_n_nan_or_inf: int) -> None:
        """Set the number of bad steps after which the scale shrinks."""
        self._decr_every_n_nan_or_inf = new_decr_every_n_nan_or_inf

    def state_dict(self) -> dict[str, Any]:
        """The scale, the settings and the counts; nothing if it is not enabled."""
        if not self._enable:
            return {}
        return {"scale": self._scale.numpy()} | {key: getattr(self, f"_{key}") for key in _SETTINGS}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a `state_dict`, if it is enabled."""
        if not self._enable:
            return
        if missing := [key for key in ("scale", *_SETTINGS) if key not in state_dict]:
            raise RuntimeError(f"load_state_dict: the state lacks {missing}")
        self.set_init_loss_scaling(np.asarray(state_dict["scale"]).item())
        vars(self).update({f"_{key}": state_dict[key] for key in _SETTINGS})


class GradScaler(AmpScaler):
    """An `AmpScaler` whose `minimize` also comes in parts: `unscale_`, `step` and `update`."""

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 2.0**16,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 2000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        ratios, counts = (incr_ratio, decr_ratio), (incr_every_n_steps, decr_every_n_nan_or_inf)
        super().__init__(enable, init_loss_scaling, *ratios, *counts, use_dynamic_loss_scaling)

    def unscale_(self, optimizer: Any) -> None:
        """Divide the gradients of the optimizer's parameters by the scale, ahead of `step`."""
        self._unscale(optimizer)

    def step(self, optimizer: Any) -> None:
        """Unscale unless that is done, and call `optimizer.step` unless a gradient overflowed."""
        if self._may_step(optimizer):
            optimizer.step()

    def update(self) -> None:
        """Adjust the scale, once all optimizers have stepped."""
        self._update()
