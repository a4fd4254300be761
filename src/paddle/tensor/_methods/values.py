"""A tensor's elements for Python, NumPy, pickle and other libraries."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, errors, memory
from oarlock.core.state import quiet
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, operators, views, writes
from paddle import _placement
from paddle._arguments import DTypeLike
from paddle.tensor._methods.dense import Cleared
from paddle.tensor.creation import to_tensor
from paddle.tensor.to_string import tensor_to_string
from paddle.utils import dlpack, unique_name

_NOT_COPIED = {"_grad", "_past_writes", "_retains", "_stopped_node", "_strides"}


def _adopt(tensor: Tensor, data: Any, stop_gradient: bool) -> None:
    tensor._data, tensor._node, tensor._storage, tensor._view = data, None, None, None
    tensor.stop_gradient = stop_gradient


class Values(Tensor):
    def __init__(
        self,
        value: Any = (),
        *more: Any,
        place: Any = None,
        persistable: bool = False,
        zero_copy: bool = False,
        name: str | None = None,
        stop_gradient: bool = True,
    ) -> None:
        """A copy of an array or tensor, floats from a list, or zeros of the given sizes.

        Data may be followed by a place. With `zero_copy`, the tensor shares an array's memory,
        if it is on the CPU.
        """
        if isinstance(value, int):
            made = creation.full((value, *more), 0, dtypes.default())
            made = made if place is None else _placement.in_place(made, place)
        elif more[1:]:
            raise TypeError(f"Tensor: only a place may follow the data, got {more}")
        else:
            dtype = dtypes.default() if isinstance(value, (list, tuple)) else None
            made = to_tensor(value, dtype, more[0] if more else place)
        _adopt(self, made._data, True)
        if _placement.is_pinned(made):
            self._storage = made._storage
        elif zero_copy and isinstance(value, np.ndarray) and not made.is_cuda:
            writes.rebind(self, dlpack.sharing(operators.import_array(value)))
        self.stop_gradient, self._name = stop_gradient, name
        if persistable:
            self.persistable = True

    def numpy(self) -> np.ndarray:
        """A copy of the elements. bfloat16 comes as its bits in uint16, and float8 in int8."""
        array = writes.array_of(self)
        is_fresh = array is not self._data and array.flags.carray  # from a GPU
        return operators.export_array(array if is_fresh else memory.copy(array))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            if self.is_cuda:
                raise ValueError(f"NumPy cannot share the memory of a tensor in {self.place}")
            return np.asarray(operators.export_array(writes.pin(self)), dtype, copy=False)
        if dtype is None or (self.dtype is dtypes.bfloat16 and np.dtype(dtype) == np.uint16):
            return np.asarray(self.numpy(), dtype)
        return quiet().run(writes.array_of(self).astype, dtype)

    def tolist(self) -> Any:
        return writes.array_of(self).tolist()

    def item(self, *args: int) -> Any:
        """The only element, or the one at a flat index or at an index for each axis."""
        array = writes.array_of(self)
        if not args and array.size != 1:
            raise errors.AssertedError(
                f"only a tensor of one element is a number, got shape {list(array.shape)}"
            )
        try:
            return array.item(*args)
        except IndexError as error:
            raise errors.RangeError(f"item: {error}") from None

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    __index__ = __int__

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __format__(self, spec: str) -> str:
        is_number = type(self._data) in devices.ARRAYS and set(self._shape) <= {1}
        return format(self.item(), spec) if spec or (is_number and not self.ndim) else repr(self)

    def __repr__(self) -> str:
        return "Tensor(Not initialized)" if type(self._data) is Cleared else tensor_to_string(self)

    def __iter__(self) -> Iterator[Tensor]:
        return (views.basic_index(self, (index,)) for index in range(len(self)))

    def create_parameter(
        self,
        dtype: DTypeLike,
        name: str | None = None,
        attr: Any = None,
        is_bias: bool = False,
        default_initializer: Any = None,
    ) -> Tensor:
        """`paddle.create_parameter`, with this integer vector as the shape."""
        from paddle.nn.parameter import create_parameter

        return create_parameter(self, dtype, name, attr, is_bias, default_initializer)

    def _md5sum(self) -> str:
        import hashlib

        return hashlib.md5(self.numpy().tobytes(), usedforsecurity=False).hexdigest()

    def __getstate__(self) -> tuple[Any, ...]:
        extra = {k: v for k, v in self.__dict__.items() if k not in _NOT_COPIED}
        return self.numpy(), self.stop_gradient, extra, self.dtype

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        array, stop_gradient, extra, *dtype = saved  # the first release left the dtype out
        array = array.view(dtype[0].numpy) if dtype else operators.import_array(array)
        _adopt(self, devices.moved(memory.copy(array), devices.current()), stop_gradient)
        self.__dict__.update(extra)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        """A new leaf, under a name of its own."""
        recipe: Any = self.__reduce_ex__(4)
        make, arguments, *rest = recipe
        twin = memo[id(self)] = make(*copy.deepcopy(arguments, memo))
        if rest and rest[0] is not None:
            devices.beside(self._carrier(), twin.__setstate__, copy.deepcopy(rest[0], memo))
        twin.name = self.name + unique_name.generate("_deepcopy")
        return twin

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if not self.stop_gradient:
            raise BufferError("a tensor with stop_gradient=False is not shared; use its detach()")
        if stream == -1 and not self.is_cuda:  # it asks not to wait
            stream = None
        return dlpack.capsule_of(
            self, copy, stream=stream, max_version=max_version, dl_device=dl_device
        )

    def __dlpack_device__(self) -> tuple[dlpack.DLDeviceType, int]:
        if self.is_cuda:
            return dlpack.DLDeviceType.kDLCUDA, self.get_device()
        return dlpack.DLDeviceType.kDLCPU, 0

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """The memory of a tensor on a GPU, for CuPy, Numba and PyTorch."""
        if not self.is_dense() or type(self._data) is not devices.DeviceArray:
            raise AttributeError("__cuda_array_interface__: only for a dense tensor on a GPU")
        if not self.stop_gradient:
            raise RuntimeError("a tensor with stop_gradient=False is not shared; use its detach()")
        if self.dtype.is_half and self.dtype is not dtypes.float16:
            raise TypeError(f"__cuda_array_interface__ has no {self.dtype.label}; use DLPack")
        array = writes.pin(self)
        return {
            "version": 3,
            "shape": array.shape,
            "typestr": array.dtype.str,
            "strides": None if array.flags.c_contiguous else array.strides,
            "data": (array.address if array.count else 0, False),
            "stream": array.device.stream().ptr or dlpack.DEFAULT_STREAM,
        }
