"""The base of the schedules, and checks of their arguments."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor

NUMBER = (float, int)


def check_types(owner: object, kinds: Any, **values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, kinds):
            wanted = " or ".join(k.__name__ for k in (kinds if type(kinds) is tuple else [kinds]))
            raise TypeError(f"{type(owner).__name__}: {name} must be {wanted}, got {value!r}")


def require(owner: object, holds: bool, wanted: str, **values: Any) -> None:
    """Paddle raises ValueError for some bad values and AssertionError for others."""
    if not holds:
        got = ", ".join(f"{name}={value!r}" for name, value in values.items())
        raise AssertedError(f"{type(owner).__name__}: needs {wanted}, got {got}")


def check_count(owner: object, **values: Any) -> None:
    for name, value in values.items():
        require(owner, isinstance(value, int) and value > 0, "a positive integer", **{name: value})


class LRScheduler:
    """A subclass defines `get_lr`, which gives the rate from `base_lr` and `last_epoch`.

    Calling a schedule gives its present rate. `verbose` prints each new one.
    """

    def __init__(
        self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self._start(learning_rate, last_epoch, verbose)
        self.step()

    def _start(self, learning_rate: float, last_epoch: int, verbose: bool) -> None:
        check_types(self, NUMBER, learning_rate=learning_rate)
        require(self, learning_rate >= 0, "a rate of 0 or more", learning_rate=learning_rate)
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch, self.verbose = last_epoch, verbose

    def __call__(self) -> float:
        return self.last_lr

    def get_lr(self) -> float:
        """The rate for `last_epoch`."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr")

    def step(self, epoch: int | None = None) -> None:
        """Go on to the next epoch, or to the given one."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        jump = None if epoch is None else getattr(self, "_get_closed_form_lr", None)
        self._announce((jump or self.get_lr)())

    def _announce(self, rate: float) -> None:
        self.last_lr = rate
        if self.verbose:
            print(f"Epoch {self.last_epoch}: {type(self).__name__} set learning rate to {rate}.")

    def state_keys(self) -> None:
        """Set `keys` to the names of the attributes that `state_dict` holds."""
        self.keys = ["last_epoch", "last_lr"]

    def state_dict(self) -> dict[str, Any]:
        """What `set_state_dict` needs to resume a schedule with the same arguments."""
        self.state_keys()
        found = {key: vars(self)[key] for key in self.keys if key in vars(self)}
        return {key: float(x) if isinstance(x, Tensor) else x for key, x in found.items()}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a `state_dict`."""
        self.state_keys()
        if missing := [key for key in self.keys if key not in state_dict]:
            raise RuntimeError(f"{type(self).__name__}: the state lacks {missing}")
        vars(self).update({key: state_dict[key] for key in self.keys})
        if unused := [key for key in state_dict if key not in self.keys]:
            warnings.warn(f"{type(self).__name__} has no use for {unused}", stacklevel=2)

    def set_dict(self, state_dict: Mapping[str, Any]) -> None:
        """The same as `set_state_dict`."""
        self.set_state_dict(state_dict)
