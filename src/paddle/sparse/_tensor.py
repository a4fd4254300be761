"""The sparse tensor: a pattern, and a dense tensor of values that carries the gradient."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NoReturn

from oarlock.core import devices, dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import coordinates, creation, indexing, maps, operators, views
from paddle import autograd, sparse
from paddle._arguments import DTypeLike
from paddle.sparse._dense import LayoutError
from paddle.sparse._pattern import Pattern, add_up, index_dtype_for, narrowed
from paddle.tensor._methods import Size
from paddle.tensor.to_string import format_array


def _refuse(*_: Any) -> NoReturn:
    raise LayoutError("this needs a dense tensor, got a sparse one; call to_dense() first")


def _python_operators(name: str) -> tuple[Any, Any]:
    """The plain and the reflected method for a function of `sparse.binary`."""

    def apply(x: Any, y: Any) -> Tensor:
        return getattr(sparse.binary, name)(x, y)

    return operators.binary_method(apply), operators.binary_method(apply, reflected=True)


class SparseTensor(Tensor):
    """Zero but for `values[i]` at the pattern's i-th place. Values at one place add up."""

    # Every dense operator reads one of these, so none can mistake the values for the tensor.
    _data = _node = _storage = _view = property(_refuse, _refuse)

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        """It takes over `values`, which no other sparse tensor may hold."""
        self._pattern, self._values = pattern, values

    def _carrier(self) -> Tensor:
        return self._values

    def _holding(self, values: Tensor) -> SparseTensor:
        return SparseTensor(self._pattern, values)

    def _transfer(self, device: Any) -> SparseTensor:
        indices, values = self._pattern.indices._transfer(device), self._values._transfer(device)
        if values is self._values:
            self._pattern.indices = indices
            return self
        return SparseTensor(dataclasses.replace(self._pattern, indices=indices), values)

    def _merged(self, sort: bool = False) -> SparseTensor:
        """With one value for each place; this very tensor if that is known to hold."""
        pattern, places = self._pattern.distinct(sort)
        if places is None:
            return self
        return SparseTensor(pattern, add_up(self._values, places, pattern.count))

    def _mapped(self, function: Callable[[Tensor], Tensor]) -> SparseTensor:
        """With `function` of the stored elements."""
        merged = self._merged()
        return merged._holding(function(merged._values))

    def _at(self, pattern: Pattern) -> Tensor:
        """The elements at the places of another pattern of this shape and rank."""
        own = self._merged(sort=True)
        zero = creation.full((1, *own._values._shape[1:]), 0, self.dtype)
        places = coordinates.locate(own._pattern.indices, pattern.indices)
        return indexing.take(views.concat([own._values, zero], 0), places)

    # Facts

    @property
    def _dense_shape(self) -> Shape:
        return self._pattern.shape

    @property
    def shape(self) -> Size:
        return Size(size if sizes.is_known(size) else -1 for size in self._dense_shape)

    @property
    def ndim(self) -> int:
        return len(self._dense_shape)

    @property
    def size(self) -> int:
        return math.prod(self._dense_shape) if sizes.is_known(self._dense_shape) else -1

    @property
    def dtype(self) -> DType:
        return self._values.dtype

    def __len__(self) -> int:
        if not sizes.is_known(self._dense_shape[0]):
            raise TypeError(f"a tensor of shape {list(self._dense_shape)} has no length")
        return self._dense_shape[0]

    def numel(self, name: str | None = None) -> Tensor:
        """The number of elements, stored or not."""
        return creation.full((), math.prod(self._dense_shape), dtypes.int64)

    def is_sparse_coo(self) -> bool:
        return not self._pattern.csr

    def is_sparse_csr(self) -> bool:
        return self._pattern.csr

    def sparse_dim(self) -> int:
        return 2 if self._pattern.csr else self._pattern.rank

    def dense_dim(self) -> int:
        return self.ndim - self._pattern.rank

    def nnz(self) -> int:
        return self._values.shape[0]

    def is_coalesced(self) -> bool:
        return self._in_form("is_coalesced", csr=False).coalesced

    # Parts

    def _in_form(self, name: str, csr: bool) -> Pattern:
        if self._pattern.csr != csr:
            want, have = ("CSR", "COO") if csr else ("COO", "CSR")
            raise LayoutError(f"{name}: needs a {want} tensor, got a {have} one")
        return self._pattern

    def indices(self) -> Tensor:
        pattern = self._in_form("indices", csr=False)
        return narrowed(pattern.indices, pattern.index_dtype)

    def crows(self) -> Tensor:
        pattern = self._in_form("crows", csr=True)
        starts = coordinates.row_starts(pattern.indices, shape=pattern.shape[:-1])
        return narrowed(starts, index_dtype_for(pattern.index_dtype, pattern.count))

    def cols(self) -> Tensor:
        pattern = self._in_form("cols", csr=True)
        return narrowed(pattern.row(pattern.rank - 1), pattern.index_dtype)

    def values(self) -> Tensor:
        return views.reshape(self._values, self._values._shape)

    def to_dense(self) -> Tensor:
        pattern = self._pattern
        lines = math.prod(pattern.shape[: pattern.rank])
        zeros = creation.full((lines, *pattern.shape[pattern.rank :]), 0, self.dtype)
        filled = indexing.index_add(zeros, pattern.flat(range(pattern.rank)), self._values)
        return views.reshape(filled, pattern.shape)

    # Copies

    def clone(self, name: str | None = None) -> SparseTensor:
        return self._holding(maps.copy(self._values))

    def detach(self) -> SparseTensor:
        return self._holding(self._values.detach())

    def cast(self, dtype: DTypeLike) -> Tensor:
        return sparse.cast(self, value_dtype=dtypes.convert(dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        pattern = self._pattern
        form = pattern.coalesced, pattern.csr, pattern.index_dtype.label
        return sparse._CooTensor, (pattern.indices, self._values, pattern.shape, *form)

    def __repr__(self) -> str:
        facts = f"shape={list(self._dense_shape)}, dtype={self.dtype}"
        if type(self._values._data) not in devices.ARRAYS:
            return f"Value({facts}, sparse, stop_gradient={self.stop_gradient})"
        lines = [f"Tensor({facts}, place={self.place}, stop_gradient={self.stop_gradient}"]
        with using(None, grad=False):
            for name in ("crows", "cols", "values") if self._pattern.csr else ("indices", "values"):
                start = f"       {name}="
                lines.append(
                    start + format_array(devices.to_host(getattr(self, name)()._data), len(start))
                )
        return ", \n".join(lines) + ")"

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)

    # Arithmetic

    __add__, __radd__ = _python_operators("plus")
    __sub__, __rsub__ = _python_operators("subtract")
    __mul__, __rmul__ = _python_operators("multiply")
    __truediv__, __rtruediv__ = _python_operators("divide")
    __matmul__, __rmatmul__ = _python_operators("times")

    def __neg__(self) -> Tensor:
        return sparse.neg(self)

    def __abs__(self) -> Tensor:
        return sparse.abs(self)

    def __pow__(self, factor: Any) -> Tensor:
        return sparse.pow(self, factor)

    # Gradients

    @property
    def stop_gradient(self) -> bool:
        return self._values.stop_gradient

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._values.stop_gradient = stop

    @property
    def is_leaf(self) -> bool:
        return self._values.is_leaf

    @property
    def grad(self) -> Tensor | None:
        """The gradient of the values, at the same places."""
        return None if self._values.grad is None else self._holding(self._values.grad)

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        self._values.grad = self._stored_weights("grad", value)

    def _stored_weights(self, name: str, weight: Tensor | None) -> Tensor | None:
        if weight is None:
            return None
        if not isinstance(weight, Tensor):
            raise ArgumentError(f"{name}: expected a Tensor, got {type(weight).__name__}")
        if sizes.shapes_differ(weight._dense_shape, self._dense_shape):
            shapes = f"{list(weight._dense_shape)} for a tensor of shape {list(self._dense_shape)}"
            raise AssertedError(f"{name}: got a gradient of shape {shapes}")
        if not isinstance(weight, SparseTensor):
            return self._pattern.sample(weight)
        if weight._pattern is self._pattern:
            return weight._values
        from paddle.sparse.creation import with_rank  # it imports this module

        return with_rank(weight, self._pattern.rank)._at(self._pattern)

    def clear_gradient(self, set_to_zero: bool = True) -> None:
        self._values.clear_gradient(set_to_zero)

    clear_grad = _zero_grads = clear_gradient

    @property
    def grad_fn(self) -> Any:
        return self._values.grad_fn

    def detach_(self) -> Tensor:
        self._values.detach_()
        return self

    def retain_grads(self) -> None:
        self._values.retain_grads()

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> autograd.HookHandle:
        shell = SparseTensor(self._pattern, self._values._unshared())
        shell._values._node = None  # or the node would keep itself alive through its hook

        def on_values(g: Tensor) -> Tensor | None:
            return shell._stored_weights("backward", hook(shell._holding(g)))

        return self._values.register_hook(on_values)
