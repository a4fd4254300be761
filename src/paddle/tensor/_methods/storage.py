"""How a tensor's elements lie in memory, and writes that autograd does not record."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import devices, errors, strides
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import creation, maps, views, writes
from paddle._arguments import as_operand
from paddle.tensor._methods.dense import Cleared, DenseTensor, replace
from paddle.tensor.creation import to_tensor


def _spread_over(x: Tensor, value: Any, name: str) -> Tensor:
    try:
        return views.broadcast_to(as_operand(value, x.dtype), x._shape)
    except ValueError as error:
        errors.label(error, name)
        raise


def _address(array: Any) -> int:
    return array.ctypes.data if type(array) is np.ndarray else array.address


def _check_tensor(name: str, value: Any) -> None:
    if not isinstance(value, Tensor):
        raise errors.ArgumentError(f"{name}: needs a Tensor, got {type(value).__name__}")


class Memory(Tensor):
    @property
    def T(self) -> Tensor:
        """A view with the axes in reverse order."""
        return views.transpose(self, range(self.ndim)[::-1])

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"mT: needs at least two axes, got shape {list(self._shape)}")
        return views.matrix_transpose(self)

    @property
    def strides(self) -> list[int]:
        """In elements."""
        found = views.strides_of(self)
        return [step or math.prod(self._shape[axis + 1 :]) for axis, step in enumerate(found)]

    def get_strides(self) -> list[int]:
        return self.strides

    def stride(self, dim: int | None = None) -> Any:
        """The list of strides, or that of one axis."""
        if dim is None:
            return self.strides
        if not -self.ndim <= dim < self.ndim:
            raise errors.RangeError(f"stride: shape {list(self._shape)} has no axis {dim}")
        return self.strides[dim]

    @property
    def offset(self) -> int:
        """The bytes between the start of the memory and the first element."""
        if not self._view:
            return 0
        return _address(writes.settle(self)) - _address(writes.root_of(self)._data)

    def _offset(self) -> int:
        return self.offset

    def _holder_size(self) -> int:
        """The bytes of the memory that this tensor is a view of."""
        return writes.memory_of(writes.root_of(self)).nbytes

    @property
    def inplace_version(self) -> int:
        """The number of in-place writes so far, to this tensor and its aliases."""
        return self._version

    def _inplace_version(self) -> int:
        return self._version

    def _bump_inplace_version(self) -> None:
        self._shared().version += 1

    def is_contiguous(self) -> bool:
        return not self._view or views.strides_of(self) == strides.contiguous(self._shape)

    def contiguous(self) -> Tensor:
        return self if self.is_contiguous() else maps.copy(self)

    def data_ptr(self) -> int:
        return _address(writes.pin(self))

    def set_value(self, value: Any) -> None:
        """Overwrite the elements with others of this shape and dtype, outside autograd."""
        graph = state.graph if state.graph is not None and state.graph.aliasing else None
        with using(graph, grad=False):
            dtype = self.dtype if isinstance(value, (list, tuple)) else None
            new = devices.beside(self, to_tensor, value, dtype)
            if new._shape != self._shape or new.dtype is not self.dtype:
                have, got = (f"{t.dtype.label}{list(t._shape)}" for t in (self, new))
                raise errors.AssertedError(f"set_value: the tensor is {have}, the value is {got}")
            if type(self._data) is Cleared:
                self._data = devices.moved(new._data, self._data.device)
            else:
                writes.write(self, new, consume=True, counted=False)

    def copy_(self, other: Tensor, blocking: bool = True) -> Tensor:
        """Overwrite the elements with those of `other`, broadcast and cast, outside autograd."""
        with using(state.graph, grad=False):
            writes.write(self, _spread_over(self, other, "copy_"), consume=True, counted=False)
        return self

    def fill_(self, value: Any) -> Tensor:
        writes.write(self, _spread_over(self, value, "fill_"), consume=True)
        return self

    def zero_(self) -> Tensor:
        return self.fill_(0)

    @property
    def data(self) -> Tensor:
        """The same as `detach()`. Assigning to it replaces the elements, in any shape."""
        return self.detach()

    @data.setter
    def data(self, value: Tensor) -> None:
        replace(self, to_tensor(value))

    def apply(self, func: Callable[[Tensor], Tensor]) -> Tensor:
        """`func` of this tensor, which must not carry a gradient."""
        if not self.stop_gradient and (state.graph is None or state.graph.aliasing):
            raise RuntimeError("apply: the tensor must have stop_gradient=True")
        result = func(self)
        if not isinstance(result, Tensor):
            raise TypeError(f"apply: func must return a Tensor, got {type(result).__name__}")
        return result

    def apply_(self, func: Callable[[Tensor], Tensor]) -> Tensor:
        """`apply` in place: this tensor takes the result, and is returned."""
        writes.store(self, maps.copy(self.apply(func)))
        return self

    def value(self) -> Tensor:
        return self

    def get_tensor(self) -> DenseTensor:
        """A handle through which the elements are read and replaced."""
        return DenseTensor(self)

    def set_tensor(self, value: Tensor) -> None:
        """Become an alias of `value`, in its shape and dtype."""
        _check_tensor("set_tensor", value)
        replace(self, value.detach())

    def reconstruct_from_(self, src: Tensor, blocking: bool = True) -> None:
        """Become an alias of `src` that has its place in autograd too."""
        self.set_tensor(src)
        self._node = src._node

    def _share_underline_tensor_to(self, dst: Tensor) -> None:
        _check_tensor("_share_underline_tensor_to", dst)
        dst.set_tensor(self)

    def _share_buffer_to(self, dst: Tensor) -> None:
        """Make `dst`, in its own shape if it has elements, an alias of this tensor's first ones."""
        _check_tensor("_share_buffer_to", dst)
        shape = dst._shape if dst.size else self._shape
        count = math.prod(shape)
        if count > self.size or not self.is_contiguous() or (dst.size and dst.dtype != self.dtype):
            have, got = (f"{t.dtype.label}{list(t._shape)}" for t in (self, dst))
            raise ValueError(f"_share_buffer_to: {got} does not fit contiguously into {have}")
        replace(dst, views.reshape(views.flatten(self.detach())[:count], shape))

    def _is_shared_buffer_with(self, other: Tensor) -> bool:
        _check_tensor("_is_shared_buffer_with", other)
        return self is other or (self._storage is not None and self._storage is other._storage)

    def _slice(self, begin: int, end: int) -> Tensor:
        return self.detach()[begin:end]

    def _is_initialized(self) -> bool:
        """Whether there is memory with elements in it."""
        return type(self._data) in devices.ARRAYS and 0 not in self._shape

    _is_dense_tensor_hold_allocation = _is_initialized

    def _clear_data(self) -> None:
        """Give up the memory, and keep the shape and dtype. `set_value` gives it new memory."""
        if type(self._data) is not Cleared:
            cleared = Cleared(writes.memory_of(self))
            replace(self, wrap(creation.spread(np.zeros((), cleared.dtype), cleared.shape)))
            self._data = cleared

    _clear = _clear_dataptr = _clear_to_zero_allocation = _clear_data
