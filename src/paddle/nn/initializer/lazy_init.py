"""Parameters that get their memory later."""

from __future__ import annotations

import contextvars

_depth = contextvars.ContextVar("lazy_depth", default=0)


def is_lazy() -> bool:
    return _depth.get() > 0


class LazyGuard:
    """Parameters made in this block have no elements until their `initialize` or `set_value`."""

    def __enter__(self) -> None:
        _depth.set(_depth.get() + 1)

    def __exit__(self, *error: object) -> None:
        _depth.set(_depth.get() - 1)
