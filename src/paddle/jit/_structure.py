"""Nested arguments and results, taken apart into their tensors and the rest."""

from __future__ import annotations

import collections
import dataclasses
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from oarlock.core.dtypes import DType
from oarlock.core.symbolic import SymbolicInt
from oarlock.core.tensor import Tensor
from oarlock.runtime.eager import exact_key
from paddle.tensor.array import TensorList

_VALUES = (int, float, complex, str, bytes, type(None), np.generic, DType, range, type(...))
_DICTS = (dict, collections.OrderedDict)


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
    if isinstance(value, Tensor) and value.is_dense():
        tensors.append(value)
        return Tensor
    if isinstance(value, _VALUES):
        return exact_key(operator.index(value) if type(value) is SymbolicInt else value)
    kind = type(value)
    if kind is TensorList:
        return kind, None, (flatten(value.stacked, tensors, objects),)
    if kind in _DICTS:
        return kind, tuple(value), tuple([flatten(v, tensors, objects) for v in value.values()])
    if isinstance(value, (list, tuple)) and not getattr(value, "__dict__", None):
        return kind, None, tuple([flatten(item, tensors, objects) for item in value])
    if dataclasses.is_dataclass(kind) and _holds_tensors(value):
        items = dict(value) if isinstance(value, dict) else None
        return kind, "record", tuple(flatten(v, tensors, objects) for v in (vars(value), items))
    objects.append(value)
    return _Identity(value)


def _holds_tensors(record: Any) -> bool:
    found: list[Tensor] = []
    flatten(list(getattr(record, "__dict__", {}).values()), found, [])
    return bool(found)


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
    if kind is TensorList:
        return [] if items[0] is None else [item.clone() for item in items[0]]
    if detail == "record":
        record = kind.__new__(kind)
        vars(record).update(items[0])
        for key, item in (items[1] or {}).items():
            record[key] = item
        return record
    return kind(zip(detail, items)) if kind in _DICTS else getattr(kind, "_make", kind)(items)
