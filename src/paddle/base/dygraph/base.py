"""Switching between eager and static mode."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from paddle.autograd import grad, no_grad
from paddle.device import Place
from paddle.device.places import choosing
from paddle.framework.framework import disable_static as enable_dygraph
from paddle.framework.framework import dynamic_mode
from paddle.framework.framework import enable_static as disable_dygraph
from paddle.framework.framework import in_dynamic_mode as enabled

__all__ = ["disable_dygraph", "enable_dygraph", "enabled", "grad", "guard", "no_grad"]

F = TypeVar("F", bound=Callable[..., Any])


@contextmanager
def guard(place: Place | None = None) -> Iterator[None]:
    """Run operators at once inside, whatever the mode outside."""
    with dynamic_mode(True), choosing(place):
        yield


def switch_to_static_graph(func: F) -> F:
    """Make `func` run in static mode."""
    return dynamic_mode(False)(func)
