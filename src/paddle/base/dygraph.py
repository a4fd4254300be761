"""Eager mode for a block."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from paddle.device import Place
from paddle.framework import disable_static, enable_static, in_dynamic_mode

__all__ = ["guard"]


@contextmanager
def guard(place: Place | None = None) -> Iterator[None]:
    """Run operators at once inside, whatever the mode outside."""
    was_dynamic = in_dynamic_mode()
    disable_static(place)
    try:
        yield
    finally:
        disable_static() if was_dynamic else enable_static()
