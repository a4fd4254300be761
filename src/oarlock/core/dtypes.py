"""The element types, and their NumPy counterparts."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from oarlock.core.errors import ArgumentError


class DType:
    """An element type. `kind` is b(ool), u(nsigned), i(nteger), f(loat) or c(omplex).

    Each is also an attribute of the class, as `FLOAT32`, and calling the class finds it by `value`.
    """

    __members__: dict[str, DType] = {}
    label: str
    name: str
    kind: str
    itemsize: int
    value: int  # Paddle's number for this type
    is_floating_point: bool
    is_complex: bool
    is_half: bool  # a float narrower than float32, in which it computes
    is_rare: bool  # one outside `ALL`
    numpy_only: bool  # whether no kernel is compiled for it

    def __new__(cls, value: int) -> DType:
        for dtype in cls.__members__.values():
            if dtype.value == value:
                return dtype
        raise ValueError(f"dtype: no dtype has the number {value!r}")

    @cached_property
    def numpy(self) -> np.dtype:
        """The type of the arrays that store such elements."""
        if self.label not in _BY_LABEL:
            raise TypeError(f"a tensor cannot hold elements of {self}")
        if self.is_half and self is not float16:
            import ml_dtypes  # slow to import, so loaded on first use

            return np.dtype(getattr(ml_dtypes, self.label))
        return np.dtype(self.label)

    def __int__(self) -> int:
        return self.value

    def __str__(self) -> str:
        return f"paddle.{self.label}" if self.label in _BY_LABEL else f"DataType.{self.name}"

    def __repr__(self) -> str:
        return f"<DataType.{self.name}: {self.value}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return DType, (self.value,)


def _define(label: str, kind: str, itemsize: int, value: int, rare: bool = False) -> DType:
    dtype = object.__new__(DType)
    dtype.label, dtype.name, dtype.value = label, label.upper(), value
    dtype.kind, dtype.itemsize, dtype.is_rare = kind, itemsize, rare
    dtype.is_floating_point, dtype.is_complex = kind == "f", kind == "c"
    dtype.numpy_only = rare or kind == "c"
    dtype.is_half = kind == "f" and itemsize < 4
    DType.__members__[dtype.name] = dtype
    setattr(DType, dtype.name, dtype)
    if itemsize:
        _BY_LABEL[label] = dtype
    return dtype


class _ByNumpy(dict[np.dtype, DType]):
    def __missing__(self, key: np.dtype) -> DType:
        if key.name not in _BY_LABEL:
            raise TypeError(f"dtype {key} is not supported")
        self[key] = _BY_LABEL[key.name]
        return self[key]


_BY_LABEL: dict[str, DType] = {}
of = _ByNumpy().__getitem__
"""The DType of a NumPy dtype."""

bool_ = _define("bool", "b", 1, 1)
uint8 = _define("uint8", "u", 1, 2)
int8 = _define("int8", "i", 1, 3)
int16 = _define("int16", "i", 2, 5)
int32 = _define("int32", "i", 4, 7)
int64 = _define("int64", "i", 8, 9)
float32 = _define("float32", "f", 4, 10)
float64 = _define("float64", "f", 8, 11)
complex64 = _define("complex64", "c", 8, 12)
complex128 = _define("complex128", "c", 16, 13)
float16 = _define("float16", "f", 2, 15)
bfloat16 = _define("bfloat16", "f", 2, 16)
ALL = tuple(_BY_LABEL.values())

float8_e4m3fn = _define("float8_e4m3fn", "f", 1, 17, rare=True)
float8_e5m2 = _define("float8_e5m2", "f", 1, 18, rare=True)
# As in Paddle, only these objects mean the wider unsigned types: "uint16" is bfloat16.
_BY_NAME = _BY_LABEL | {"uint16": bfloat16, "float": float32}
uint16 = _define("uint16", "u", 2, 4, rare=True)
uint32 = _define("uint32", "u", 4, 6, rare=True)
uint64 = _define("uint64", "u", 8, 8, rare=True)
pstring = _define("pstring", "-", 0, 14, rare=True)
undefined = _define("undefined", "-", 0, 0, rare=True)

# The bits after the point, the exponent of the smallest normal number, and the largest number.
_FLOAT_FORMATS = {
    float8_e4m3fn: (3, -6, 448.0),
    float8_e5m2: (2, -14, 57344.0),
    float16: (10, -14, 65504.0),
    bfloat16: (7, -126, (2 - 2**-7) * 2.0**127),
    float32: (23, -126, (2 - 2**-23) * 2.0**127),
    float64: (52, -1022, (2 - 2**-52) * 2.0**1023),
}
_default = float32


def convert(dtype: Any) -> DType:
    """The DType that a user means by a name, a NumPy type or a Python type."""
    if isinstance(dtype, DType):
        return dtype
    if dtype is None:
        raise TypeError("a dtype is needed, got None")
    if isinstance(numbered := getattr(dtype, "as_dtype", None), DType):  # a VarType
        return numbered
    label = dtype if isinstance(dtype, str) and dtype in _BY_NAME else np.dtype(dtype).name
    if label not in _BY_NAME:
        choices = ", ".join(known.label for known in ALL)
        raise ArgumentError(f"dtype {dtype!r} is not supported; use one of {choices}")
    return _BY_NAME[label]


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
    return _FLOAT_FORMATS[real_of(dtype)][2]


def epsilon(dtype: DType) -> float:
    """The distance from 1 to the next value of a float type."""
    return 2.0 ** -_FLOAT_FORMATS[real_of(dtype)][0]


def smallest_normal(dtype: DType) -> float:
    return 2.0 ** _FLOAT_FORMATS[real_of(dtype)][1]
