"""Nested arguments and results, taken apart into their tensors and the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor
from oarlock.runtime.eager import exact_key

_VALUES = (int, float, complex, str, bytes, type(None), np.generic, DType)


class _Identity:
    """Any other object, equal only to itself."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def flatten(value: Any, tensors: list[Tensor], objects: list[Any]) -> Any:
    """A hashable outline of `value`. Its tensors, and objects of unknown types, are appended."""
    if isinstance(value, Tensor):
        tensors.append(value)
        return Tensor
    if isinstance(value, _VALUES):
        return exact_key(value)
    if type(value) is dict:
        return dict, tuple(value), tuple([flatten(v, tensors, objects) for v in value.values()])
    if isinstance(value, (list, tuple)):
        return type(value), None, tuple([flatten(item, tensors, objects) for item in value])
    objects.append(value)
    return _Identity(value)


def rebuild(outline: Any, tensors: Iterator[Tensor]) -> Any:
    """The reverse of `flatten`."""
    if outline is Tensor:
        return next(tensors)
    if isinstance(outline, _Identity):
        return outline.value
    kind, detail, parts = outline
    if issubclass(kind, _VALUES):
        return detail
    items = [rebuild(part, tensors) for part in parts]
    return dict(zip(detail, items)) if kind is dict else getattr(kind, "_make", kind)(items)
