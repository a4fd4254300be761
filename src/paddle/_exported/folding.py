"""Small tensors that follow from constants and sizes alone.

A program works out shapes with tensor operators. Here they stay numbers and unknown sizes, so no
graph has to stop and read them.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, views
from paddle._arguments import as_shape

LARGEST = 64  # elements
MAX_PARTS = 2**14  # of a list of sizes or of tensors

_ON_SIZES = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}


class Folded:
    """Its `elements` are Python numbers and Dims, in row-major order."""

    __slots__ = ("dtype", "elements", "shape")

    def __init__(self, elements: Sequence[Any], shape: Sequence[int], dtype: DType) -> None:
        self.elements, self.shape, self.dtype = tuple(elements), tuple(shape), dtype

    @classmethod
    def of(cls, array: np.ndarray) -> Folded:
        return cls(array.reshape(-1).tolist(), array.shape, dtypes.of(array.dtype))

    @property
    def is_known(self) -> bool:
        return sizes.is_known(self.elements)

    def tensor(self) -> Tensor:
        if len(set(map(repr if self.is_known else id, self.elements))) == 1:
            return creation.full(self.shape, self.elements[0], self.dtype)
        if self.is_known:
            array = np.array(self.elements, self.dtype.numpy)
            return creation.from_array(array.reshape(self.shape))
        parts = [creation.full((1,), element, self.dtype) for element in self.elements]
        return views.reshape(views.concat(parts, 0), self.shape)


def is_small(shape: Shape, dtype: DType) -> bool:
    plain = dtype.kind in "biu" or dtype in (dtypes.float32, dtypes.float64)
    return plain and sizes.is_known(shape) and all(n >= 0 for n in shape) and _few(shape)


def _few(shape: Shape) -> bool:
    return math.prod(max(size, 1) for size in shape) <= LARGEST


def constant(array: np.ndarray) -> Folded | Tensor:
    small = is_small(array.shape, dtypes.of(array.dtype))
    return Folded.of(array) if small else creation.from_array(array)


def filled(shape: Shape, value: Any, dtype: DType) -> Folded | Tensor:
    if not is_small(shape, dtype):
        return creation.full(shape, value, dtype)
    return Folded([creation.scalar_array(value, dtype).item()] * math.prod(shape), shape, dtype)


def tensor_of(value: Any) -> Any:
    """A tensor, a list of them, or None."""
    if type(value) is Folded:
        return value.tensor()
    if type(value) is list:
        return list(map(tensor_of, value))
    if value is not None and not isinstance(value, Tensor):
        raise TypeError(f"needs a tensor, got {type(value).__name__}")
    return value


def sizes_of(value: Any) -> Shape | None:
    """The integers of a vector, or of a list of scalars."""
    if type(value) is list:
        return tuple(map(size_of, value))
    if type(value) is Folded and value.dtype.kind != "f":
        return value.elements
    if type(value) is Folded:
        return tuple(sizes.deferred(int, element) for element in value.elements)
    if not isinstance(value, Tensor):
        return None if value is None else as_shape([int(value)])
    count = math.prod(value._shape)
    if type(count) is int and count > MAX_PARTS:
        raise ValueError(f"a list of sizes has {count:,} entries, more than {MAX_PARTS:,}")
    return as_shape(views.flatten(value).astype(dtypes.int64))


def size_of(value: Any) -> Any:
    if isinstance(value, Tensor):
        value = views.reshape(value, ())
    (size,) = sizes_of(value) or (None,)
    return size


def number_of(value: Any) -> Any:
    """A Python number if it is known, and else a tensor without axes."""
    if type(value) is Folded and value.is_known:
        (number,) = value.elements
        return number
    return views.reshape(tensor_of(value), ()) if isinstance(value, (Folded, Tensor)) else value


def _eagerly(function: Callable[..., Any], *operands: Any) -> Any:
    with using(None, grad=False):
        return devices.call_on(devices.HOST, function, *operands)


def rearranged(function: Callable[..., Any], source: Any, *others: Any) -> Any:
    """The result of an operator that only picks among the elements of its first operand.

    None if it cannot be folded.
    """
    parts = source if type(source) is list else [source]
    if not parts or any(type(part) is not Folded for part in parts):
        return None
    if not all(type(other) is Folded and other.is_known for other in others):
        return None
    elements = [element for part in parts for element in part.elements]
    if len(elements) > LARGEST or len({part.dtype for part in parts}) > 1:
        return None
    counter, dtype = itertools.count(), parts[0].dtype
    places = [Folded([next(counter) for _ in x.elements], x.shape, dtypes.int64) for x in parts]
    results = _eagerly(function, places if type(source) is list else places[0], *others)

    def picked(result: Tensor) -> Folded:
        return Folded([elements[at] for at in result._data.flat], result._shape, dtype)

    return list(map(picked, results)) if type(results) is list else picked(results)


def _element(function: Any, types: Any, index: int, *columns: tuple[Any, ...]) -> Any:
    operands = [Folded(elements, *kind) for elements, kind in zip(columns, types)]
    return _eagerly(function, *operands)._data.flat[index].item()


def computed(name: str, function: Callable[..., Any], *operands: Any) -> Folded | None:
    """The result of an operator that maps or reduces elements. None if it cannot be folded."""
    if not all(type(operand) is Folded for operand in operands):
        return None
    ones = [
        Folded([1 if type(n) is sizes.Dim else n for n in x.elements], x.shape, x.dtype)
        for x in operands
    ]
    if all(operand.is_known for operand in operands):
        result = _eagerly(function, *operands)
        return Folded.of(result._data) if is_small(result._shape, result.dtype) else None
    result = _eagerly(function, *ones)
    if not is_small(result._shape, result.dtype):
        return None
    if name == "cast" and (result.dtype.kind, operands[0].dtype.kind) == ("i", "i"):
        elements: Any = operands[0].elements
    elif name in _ON_SIZES and result.dtype.kind == "i":
        arrays = (np.array(x.elements, object).reshape(1, *x.shape) for x in operands)
        elements = _ON_SIZES[name](*arrays).flat
    else:
        element = functools.partial(_element, function, [(x.shape, x.dtype) for x in operands])
        columns = [operand.elements for operand in operands]
        elements = [sizes.deferred(element, at, *columns) for at in range(result._data.size)]
    return Folded(elements, result._shape, result.dtype)
