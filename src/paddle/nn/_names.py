"""Numbered names for layers and parameters."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

_counters: dict[str, Iterator[int]] = {}


def unique_name(prefix: str) -> str:
    """prefix_0, then prefix_1, and so on."""
    return f"{prefix}_{next(_counters.setdefault(prefix, itertools.count()))}"
