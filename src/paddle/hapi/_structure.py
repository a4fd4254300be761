"""Tensors in nested lists and dicts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oarlock.core.tensor import Tensor


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]


def flattened(value: Any) -> list[Any]:
    """The leaves. As in Paddle, those of a dict come in the order of its sorted keys."""
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in flattened(item)]
    return [value]


def tensors_in(value: Any) -> list[Tensor]:
    return [leaf for leaf in flattened(value) if isinstance(leaf, Tensor)]
