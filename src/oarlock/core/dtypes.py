"""The element types, and their NumPy counterparts."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np


class DType:
    """An element type. `kind` is b(ool), u(nsigned), i(nteger), f(loat) or c(omplex)."""

    def __init__(self, label: str, kind: str, itemsize: int, value: int) -> None:
        self.label = label
        self.name = label.upper()
        self.kind = kind
        self.itemsize = itemsize
        self.value = value  # Paddle's number for this type
        self.is_floating_point = kind == "f"
        self.is_complex = kind == "c"
        self.is_half = kind == "f" and itemsize == 2
        _BY_LABEL[label] = self

    @cached_property
    def numpy(self) -> np.dtype:
        """The type of the arrays that store such elements."""
        if self.label == "bfloat16":
            import ml_dtypes  # slow to import, so loaded on first use

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(self.label)

    def __str__(self) -> str:
        return f"paddle.{self.label}"

    def __repr__(self) -> str:
        return f"<DataType.{self.name}: {self.value}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return convert, (self.label,)


class _ByNumpy(dict[np.dtype, DType]):
    def __missing__(self, key: np.dtype) -> DType:
        if key.name not in _BY_LABEL:
            raise TypeError(f"dtype {key} is not supported")
        self[key] = _BY_LABEL[key.name]
        return self[key]


_BY_LABEL: dict[str, DType] = {}
of = _ByNumpy().__getitem__
"""The DType of a NumPy dtype."""

bool_ = DType("bool", "b", 1, 1)
uint8 = DType("uint8", "u", 1, 2)
int8 = DType("int8", "i", 1, 3)
int16 = DType("int16", "i", 2, 5)
int32 = DType("int32", "i", 4, 7)
int64 = DType("int64", "i", 8, 9)
float32 = DType("float32", "f", 4, 10)
float64 = DType("float64", "f", 8, 11)
complex64 = DType("complex64", "c", 8, 12)
complex128 = DType("complex128", "c", 16, 13)
float16 = DType("float16", "f", 2, 15)
bfloat16 = DType("bfloat16", "f", 2, 16)
ALL = tuple(_BY_LABEL.values())

_SYNONYMS = {"uint16": bfloat16, "float": float32}
_default = float32


def convert(dtype: Any) -> DType:
    """The DType that a user means by a name, a NumPy type or a Python type."""
    if isinstance(dtype, DType):
        return dtype
    if dtype is None:
        raise TypeError("a dtype is needed, got None")
    known = isinstance(dtype, str) and (dtype in _BY_LABEL or dtype in _SYNONYMS)
    label = dtype if known else np.dtype(dtype).name
    if label not in _BY_LABEL and label not in _SYNONYMS:
        raise TypeError(f"dtype {dtype!r} is not supported; use one of {', '.join(_BY_LABEL)}")
    return _BY_LABEL.get(label) or _SYNONYMS[label]


def default() -> DType:
    """The type that Python floats and new tensors get."""
    return _default


def set_default(dtype: DType) -> None:
    global _default
    _default = dtype


def real_of(dtype: DType) -> DType:
    """The type of a complex type's parts; any other type itself."""
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def complex_of(dtype: DType) -> DType:
    return complex128 if dtype in (float64, complex128) else complex64


def computed_in(dtype: DType) -> DType:
    """The type in which arithmetic on `dtype` is done."""
    return float32 if dtype.is_half else dtype


def largest(dtype: DType) -> float:
    """The largest finite value of a float type."""
    return (2 - 2**-7) * 2.0**127 if dtype is bfloat16 else float(np.finfo(dtype.numpy).max)
