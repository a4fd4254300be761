"""What a tensor holds when it lives on a GPU."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import strides as stride_rules

Ints = tuple[int, ...]


class Flags(NamedTuple):
    c_contiguous: bool
    writeable: bool

    @property
    def carray(self) -> bool:
        return self.c_contiguous and self.writeable


def dense_strides(shape: Ints, itemsize: int) -> Ints:
    return tuple([step * itemsize for step in stride_rules.contiguous(shape)])


def reach(array: Any) -> tuple[int, int]:
    """The first byte of an array's elements and their end, counted from its first element."""
    if 0 in array.shape:
        return 0, 0
    spans = [(size - 1) * step for size, step in zip(array.shape, array.strides)]
    return sum(n for n in spans if n < 0), sum(n for n in spans if n > 0) + array.dtype.itemsize


class DeviceArray:
    """Strided elements in the memory that `base` keeps alive. Strides are in bytes.

    It has the part of a NumPy array's interface that needs no arithmetic. NumPy itself refuses it,
    so nothing reaches the host unasked.
    """

    __slots__ = (
        "__weakref__", "address", "base", "device", "dtype", "ndim", "shape", "strides", "writeable"
    )  # fmt: skip
    __array_ufunc__ = None
    size = sys.maxsize  # keeps it off the paths for small arrays; see `count`

    def __init__(
        self,
        device: Any,
        base: Any,
        address: int,
        shape: Ints,
        strides: Ints,
        dtype: np.dtype,
        writeable: bool = True,
    ) -> None:
        self.device, self.base, self.address, self.writeable = device, base, address, writeable
        self.shape, self.strides, self.dtype, self.ndim = shape, strides, dtype, len(shape)

    def __repr__(self) -> str:
        return f"DeviceArray({self.dtype}{list(self.shape)} on {self.device})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        raise TypeError(f"NumPy cannot read the memory of {self.device}")

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.count * self.dtype.itemsize

    @property
    def flags(self) -> Flags:
        pairs = zip(self.shape, self.strides, dense_strides(self.shape, self.itemsize))
        in_order = 0 in self.shape or all(size == 1 or a == b for size, a, b in pairs)
        return Flags(in_order, self.writeable)

    def setflags(self, write: bool) -> None:
        self.writeable = write

    def restrided(self, shape: Ints, strides: Any, offset: int = 0) -> DeviceArray:
        """The same memory by unchecked strides, from `offset` bytes after the first element."""
        steps = tuple([0 if size == 1 else int(step) for size, step in zip(shape, strides)])
        address = self.address + (0 if 0 in shape else int(offset))
        shape = tuple(map(int, shape))
        return DeviceArray(
            self.device, self.base, address, shape, steps, self.dtype, self.writeable
        )

    def view(self, dtype: np.dtype | None = None) -> DeviceArray:
        """In a dtype of another width, the last axis must be dense."""
        result = self.restrided(self.shape, self.strides)
        if dtype is not None:
            if dtype.itemsize != self.itemsize:
                last = self.shape[-1] * self.itemsize // dtype.itemsize
                steps = (*self.strides[:-1], dtype.itemsize)
                result = self.restrided((*self.shape[:-1], last), steps)
            result.dtype = dtype
        return result

    def transpose(self, axes: Ints) -> DeviceArray:
        if sorted(axes) != list(range(self.ndim)):
            raise ValueError(f"{list(axes)} is not a permutation of {self.ndim} axes")
        return self.restrided(
            tuple([self.shape[axis] for axis in axes]), [self.strides[axis] for axis in axes]
        )

    def reshape(self, shape: Ints, copy: bool | None = None) -> DeviceArray:
        """Every size is given. With `copy=False` it is a view, or raises ValueError."""
        if math.prod(shape) != self.count or min(shape, default=0) < 0:
            raise ValueError(f"cannot reshape {list(self.shape)} to {list(shape)}")
        if 0 in shape:
            return self.restrided(shape, dense_strides(shape, self.itemsize))
        if (steps := stride_rules.reshaped(self.shape, self.strides, shape)) is not None:
            return self.restrided(shape, steps)
        if copy is False:
            raise ValueError(f"no strides show this array in shape {list(shape)}")
        return self.copy().reshape(shape)

    def broadcast_to(self, shape: Ints) -> DeviceArray:
        """A read-only view."""
        if np.broadcast_shapes(self.shape, shape) != shape:
            raise ValueError(f"cannot broadcast shape {list(self.shape)} to {list(shape)}")
        result = self.restrided(shape, (0,) * (len(shape) - self.ndim) + self.strides)
        result.writeable = False
        return result

    def __getitem__(self, key: Any) -> DeviceArray:
        """By integers, slices and None. An ellipsis may come last."""
        entries = list(key) if type(key) is tuple else [key]
        if entries and entries[-1] is ...:
            entries.pop()
        shape, steps, offset, axis = [], [], 0, 0
        for entry in entries:
            if entry is None:
                shape.append(1)
                steps.append(0)
                continue
            taken, step = range(self.shape[axis])[entry], self.strides[axis]
            if isinstance(taken, range):
                shape.append(len(taken))
                steps.append(taken.step * step if taken else 0)
                taken = taken.start
            offset, axis = offset + taken * step, axis + 1
        return self.restrided((*shape, *self.shape[axis:]), (*steps, *self.strides[axis:]), offset)

    def __setitem__(self, key: Any, value: Any) -> None:
        """`value` has this dtype, and lies on any device."""
        if not self.writeable:
            raise ValueError("the array is read-only")
        self.device.assign(self[key], value)

    def copy(self) -> DeviceArray:
        """C-contiguous and writable."""
        result = self.device.empty(self.shape, self.dtype)
        self.device.assign(result, self)
        return result

    def item(self) -> Any:
        return self.device.download(self).item()
