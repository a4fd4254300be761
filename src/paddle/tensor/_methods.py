"""Tensor's methods that are not operators: values for Python, memory, devices and gradients."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, memory, sizes, strides
from oarlock.core.autograd import cleared
from oarlock.core.errors import CaptureError
from oarlock.core.state import quiet, state, using
from oarlock.core.tape import Leaf
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, operators, products, views, writes
from paddle import autograd
from paddle._arguments import DTypeLike, as_operand
from paddle.device import CPUPlace, Place, as_place
from paddle.tensor import _indexing
from paddle.tensor.creation import to_tensor
from paddle.tensor.to_string import tensor_to_string

_serials = itertools.count()
_NOT_COPIED = {"_grad", "_retains", "_stopped_node", "_strides"}


class Size(list[int]):
    """A shape: a list that also equals the tuple of its sizes."""

    def __eq__(self, other: object) -> bool:
        return list.__eq__(self, list(other) if isinstance(other, tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getitem__(self, key: Any) -> Any:
        item = list.__getitem__(self, key)
        return Size(item) if type(key) is slice else item

    def __add__(self, other: Any) -> Any:
        return Size([*self, *other])

    def __repr__(self) -> str:
        return f"paddle.Size({list(self)})"

    def numel(self) -> int:
        return math.prod(self)


class _NoLengthError(TypeError, AssertionError):
    """NumPy expects TypeError from `len` of a scalar; Paddle raises AssertionError."""


def _known(shape: sizes.Shape) -> sizes.Shape:
    """The shape for users, with -1 for the unknown sizes of a Program."""
    if state.graph is not None and state.graph.aliasing and not sizes.is_known(shape):
        raise CaptureError(f"shape {list(shape)} depends on values; use paddle.shape")
    return tuple(-1 if type(size) is sizes.Dim else size for size in shape)


def _spread_over(x: Tensor, value: Any, name: str) -> Tensor:
    try:
        return views.broadcast_to(as_operand(value, x.dtype), x._shape)
    except ValueError as error:
        errors.label(error, name)
        raise


class _Methods(Tensor):
    """Never instantiated: `install` moves its members to Tensor."""

    persistable = False

    def __init__(
        self,
        value: Any = (),
        *more_sizes: int,
        place: Any = None,
        stop_gradient: bool = True,
        name: str | None = None,
    ) -> None:
        """A copy of an array or tensor, floats from a list, or zeros of the given sizes."""
        if isinstance(value, int):
            made = creation.full((value, *more_sizes), 0, dtypes.default())
        else:
            made = to_tensor(value, dtypes.default() if isinstance(value, (list, tuple)) else None)
        as_place(place)
        self._data, self._node, self._storage, self._view = made._data, None, None, None
        self.stop_gradient = stop_gradient
        self._name = name

    @property
    def name(self) -> str:
        if not self.__dict__.get("_name"):
            self._name = f"generated_tensor_{next(_serials)}"
        return str(self._name)

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def shape(self) -> Size:
        data = self._data
        return Size(data.shape if type(data) is np.ndarray else _known(data.shape))

    @property
    def size(self) -> Any:
        """The number of elements; a tensor, if a graph does not know it yet."""
        return math.prod(self._shape) if sizes.is_known(self._shape) else self.numel()

    @property
    def place(self) -> Place:
        return CPUPlace()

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

    def dim(self) -> int:
        return self.ndim

    ndimension = dim

    def element_size(self) -> int:
        return self.dtype.itemsize

    def astype(self, dtype: DTypeLike) -> Tensor:
        """Like `cast`, but this very tensor if it has the dtype already."""
        return self if dtypes.convert(dtype) is self.dtype else self.cast(dtype)

    def to(self, *args: Any, **kwargs: Any) -> Tensor:
        """On another device or in another dtype, each given by name, by itself or by a tensor."""
        copy, dtype = kwargs.pop("copy", False), kwargs.pop("dtype", None)
        if unknown := kwargs.keys() - {"device", "other", "blocking", "non_blocking"}:
            raise TypeError(f"to: unknown arguments {sorted(unknown)}")
        as_place(kwargs.get("device"))
        for value in (*args, kwargs.get("other")):
            if isinstance(value, Tensor):
                dtype = value.dtype
            elif (
                isinstance(value, Place) or str(value)[1:3].lower() == "pu" or "cuda" in str(value)
            ):
                as_place(value)
            elif value is not None and not isinstance(value, bool):
                dtype = value
        result = self if dtype is None else self.astype(dtype)
        return maps.copy(result) if copy and result is self else result

    def cpu(self) -> Tensor:
        return self

    def cuda(self, device_id: int | None = None, blocking: bool = True) -> Tensor:
        raise ValueError(f"cuda: cannot use GPU {device_id or 0}: Oarlock runs on the CPU only")

    # Values for Python

    def numpy(self) -> np.ndarray:
        """A copy of the elements. bfloat16 comes as its bits, in uint16."""
        return operators.export_array(memory.copy(writes.array_of(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("a Tensor becomes an array only by a copy")
        if dtype is None or np.dtype(dtype) == np.uint16:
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
        is_number = type(self._data) is np.ndarray and self._data.size == 1
        return format(self.item(), spec) if spec or (is_number and not self.ndim) else repr(self)

    def __repr__(self) -> str:
        return tensor_to_string(self)

    def __len__(self) -> int:
        if not self.ndim or not sizes.is_known(self._shape[0]):
            raise _NoLengthError(f"a tensor of shape {list(self._shape)} has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (views.basic_index(self, (index,)) for index in range(len(self)))

    def __getstate__(self) -> tuple[Any, ...]:
        extra = {k: v for k, v in self.__dict__.items() if k not in _NOT_COPIED}
        return self.numpy(), self.stop_gradient, extra

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        _Methods.__init__(self, saved[0], stop_gradient=saved[1])
        self.__dict__.update(saved[2])

    # Memory

    @property
    def strides(self) -> list[int]:
        """In elements."""
        found = views.strides_of(self)
        return [step or math.prod(self._shape[axis + 1 :]) for axis, step in enumerate(found)]

    def is_contiguous(self) -> bool:
        return not self._view or views.strides_of(self) == strides.contiguous(self._shape)

    def contiguous(self) -> Tensor:
        return self if self.is_contiguous() else maps.copy(self)

    def data_ptr(self) -> int:
        return writes.pin(self).ctypes.data

    def set_value(self, value: Any) -> None:
        """Overwrite the elements with others of this shape and dtype, outside autograd."""
        graph = state.graph if state.graph is not None and state.graph.aliasing else None
        with using(graph, grad=False):
            new = to_tensor(value, self.dtype if isinstance(value, (list, tuple)) else None)
            if new._shape != self._shape or new.dtype is not self.dtype:
                have, got = (f"{t.dtype.label}{list(t._shape)}" for t in (self, new))
                raise errors.AssertedError(f"set_value: the tensor is {have}, the value is {got}")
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

    # Gradients

    @property
    def grad(self) -> Tensor | None:
        """What `backward` has added up for this tensor."""
        if state.graph is not None and state.graph.aliasing:
            raise CaptureError("a tensor's grad cannot be read inside to_static")
        return self._grad

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        if value is not None and (value._shape, value.dtype) != (self._shape, self.dtype):
            have, got = (f"{t.dtype.label}{list(t._shape)}" for t in (self, value))
            raise ValueError(f"grad: the tensor is {have}, the gradient is {got}")
        self._grad = value

    @property
    def is_leaf(self) -> bool:
        return self._node is None or type(self._node) is Leaf

    @property
    def requires_grad(self) -> bool:
        return not self.stop_gradient

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        self.stop_gradient = not value

    def backward(self, grad_tensor: Tensor | None = None, retain_graph: bool = False) -> None:
        """Add the gradient of this tensor's sum, weighted by `grad_tensor`, to the leaves."""
        autograd.backward(self, grad_tensor, retain_graph)

    def gradient(self) -> np.ndarray | None:
        return None if self.grad is None else self.grad.numpy()

    def clear_gradient(self, set_to_zero: bool = True) -> None:
        """Make `grad` zero, or None."""
        if self.grad is not None:
            self._grad = cleared(self) if set_to_zero else None

    clear_grad = clear_gradient

    def detach(self) -> Tensor:
        """An alias through which no gradient flows."""
        return writes.detach(self)

    @property
    def data(self) -> Tensor:
        """The same as `detach()`. Assigning to it replaces the elements, in any shape."""
        return self.detach()

    @data.setter
    def data(self, value: Tensor) -> None:
        with using(state.graph, grad=False):
            writes.rebind(self, to_tensor(value))

    def retain_grads(self) -> None:
        """Keep a `grad` for this tensor although it is not a leaf."""
        autograd.retain_grads(self)

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> autograd.HookHandle:
        """Call `hook` with this tensor's gradient; what it returns, if anything, replaces that."""
        return autograd.HookHandle(self, hook)


def _matmul(x: Tensor, y: Tensor) -> Tensor:
    if not isinstance(x, Tensor) or not isinstance(y, Tensor):
        raise TypeError("matmul: cannot take a number as an operand")
    if x._data.ndim == y._data.ndim == 2 and x._data.dtype is y._data.dtype and state.graph is None:
        return products.matmul.dispatch((x, y), {})  # nothing is left for the operator to do
    return x.matmul(y)


def install() -> None:
    own = {"__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__"}
    members = {k: v for k, v in vars(_Methods).items() if k not in own} | _indexing.METHODS
    members["__matmul__"] = operators.binary_method(_matmul)
    members["__rmatmul__"] = operators.binary_method(_matmul, reflected=True)
    for name, member in members.items():
        setattr(Tensor, name, member)
