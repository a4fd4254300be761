"""The mode (eager or static) and the default dtype."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from oarlock.core import dtypes
from oarlock.core.state import state
from paddle._arguments import DTypeLike
from paddle.device import Place
from paddle.device.places import choose
from paddle.static.program import default_main_program


def enable_static() -> None:
    """From now on, this thread's operators are added to the default main Program, not run."""
    state.graph = default_main_program()._graph


def disable_static(place: Place | str | None = None) -> None:
    """From now on, this thread's operators run at once. That is the default.

    `place` becomes the default device.
    """
    if place is not None:
        choose(place)
    state.graph = None


def in_dynamic_mode() -> bool:
    return state.graph is None or state.graph.aliasing


@contextmanager
def dynamic_mode(on: bool) -> Iterator[None]:
    """Eager or static mode for a block, whatever the mode outside."""
    was_dynamic = in_dynamic_mode()
    if on != was_dynamic:
        disable_static() if on else enable_static()
    try:
        yield
    finally:
        if in_dynamic_mode() != was_dynamic:
            disable_static() if was_dynamic else enable_static()


def in_pir_mode() -> bool:
    """Whether a Program is being built."""
    return not in_dynamic_mode()


def in_dynamic_or_pir_mode() -> bool:
    """Always true: Paddle's older kind of static graph does not exist here."""
    return True


def get_default_dtype() -> str:
    return dtypes.default().label


def set_default_dtype(d: DTypeLike) -> None:
    """Choose the float type of new tensors and of Python floats."""
    dtype = dtypes.convert(d)
    if not dtype.is_floating_point or dtype.is_rare:
        raise TypeError(f"set_default_dtype: needs a float of 16 bits or more, got {dtype.label}")
    dtypes.set_default(dtype)


def disable_signal_handler() -> None:
    """Leave signals to other libraries. Oarlock installs no handler, so they always are."""
