"""The choice among attention kernels. One kernel serves for all of them here."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator

__all__ = ["SDPBackend", "sdpa_kernel"]


class SDPBackend(enum.IntEnum):
    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2


@contextlib.contextmanager
def sdpa_kernel(
    backends: list[SDPBackend] | SDPBackend, set_priority: bool = False
) -> Iterator[None]:
    """A tuning hint without effect. It needs at least one backend."""
    listed = [backends] if isinstance(backends, SDPBackend) else backends
    if not isinstance(listed, list) or not all(isinstance(each, SDPBackend) for each in listed):
        raise TypeError(f"sdpa_kernel: needs an SDPBackend or a list of them, got {backends!r}")
    if not listed:
        raise ValueError("sdpa_kernel: needs at least one backend")
    yield
