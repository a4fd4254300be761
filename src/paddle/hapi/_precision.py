"""A Model's mixed precision."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from oarlock.core.tensor import Tensor
from paddle import amp

_CASTING = {"custom_white_list", "custom_black_list", "dtype"}
_SCALING = {
    "init_loss_scaling",
    "incr_ratio",
    "decr_ratio",
    "incr_every_n_steps",
    "decr_every_n_nan_or_inf",
    "use_dynamic_loss_scaling",
}


class Precision:
    """How the forward pass casts, and how the loss is scaled. Level O0 does neither."""

    def __init__(self, configs: str | dict[str, Any] | None = None) -> None:
        options: dict[str, Any]
        options = {"level": configs} if isinstance(configs, str) else dict(configs or {})
        self.level = options.pop("level", "O1" if options else "O0")
        if self.level not in ("O0", "O1", "O2"):
            raise ValueError(f"Model.prepare: the level must be O0, O1 or O2, got {self.level!r}")
        if unknown := options.keys() - _CASTING - _SCALING:
            raise ValueError(
                f"Model.prepare: amp_configs takes level and {sorted(_CASTING | _SCALING)}, "
                f"got {sorted(unknown)}"
            )
        self._casting = {key: options.pop(key) for key in _CASTING & options.keys()}
        self.scaler: Any = None if self.level == "O0" else amp.GradScaler(**options)

    def decorate(self, network: Any, optimizer: Any) -> None:
        if self.level == "O2":
            amp.decorate(network, optimizer, "O2", self._casting.get("dtype", "float16"))

    def casting(self) -> AbstractContextManager[Any]:
        if self.level == "O0":
            return nullcontext()
        return amp.auto_cast(level=self.level, **self._casting)

    def backward(self, loss: Tensor) -> None:
        (loss if self.scaler is None else self.scaler.scale(loss)).backward()

    def update(self, optimizer: Any) -> None:
        if self.scaler is None:
            optimizer.step()
        else:
            self.scaler.step(optimizer)
            self.scaler.update()
        optimizer.clear_grad()
