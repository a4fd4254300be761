"""NVIDIA's libraries, as kernels of primitives."""

from __future__ import annotations

from typing import Any

ROUTINES: dict[str, Any] = {}
KERNELS: dict[str, Any] = {}
kernel = KERNELS.get


def options() -> None:
    return None
