"""Scopes: the elements of variables, by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from oarlock.core.state import using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import writes
from paddle.pir import Value
from paddle.tensor._methods.dense import DenseTensor


def _kind(tensor: Tensor) -> str:
    return f"{tensor.dtype.label}{list(tensor._shape)}"


class ScopeVariable:
    """One name of a Scope."""

    def __init__(self, scope: Scope, name: str) -> None:
        self._scope, self._name = scope, name

    def get_tensor(self) -> DenseTensor:
        """What `numpy.array` reads, and what its `set` changes."""
        return DenseTensor(self._scope._tensors[self._name])


class Scope:
    """Holds the variables of the Programs that run in it. It also sees those of its parent."""

    def __init__(self) -> None:
        self._tensors: dict[str, Tensor] = {}
        self._parent: Scope | None = None
        self._kids: list[Scope] = []

    def var(self, name: str) -> ScopeVariable:
        """This scope's own variable of that name, which is made empty if there is none."""
        if name not in self._tensors:
            self._tensors[name] = wrap(np.empty(0, np.float32))
        return ScopeVariable(self, name)

    def find_var(self, name: str) -> ScopeVariable | None:
        if name in self._tensors:
            return ScopeVariable(self, name)
        return self._parent.find_var(name) if self._parent else None

    def local_var_names(self) -> list[str]:
        return list(self._tensors)

    def size(self) -> int:
        return len(self._tensors)

    def erase(self, names: Iterable[str]) -> None:
        for name in names:
            self._tensors.pop(name, None)

    def new_scope(self) -> Scope:
        self._kids.append(kid := Scope())
        kid._parent = self
        return kid

    def drop_kids(self) -> None:
        self._kids = []

    def _find(self, name: str) -> Tensor | None:
        tensor = self._tensors.get(name)
        return self._parent._find(name) if tensor is None and self._parent else tensor

    def _tensor_for(self, variable: Value) -> Tensor:
        """What holds the variable's elements. One that is new here gets its first ones.

        In the first global scope that is the variable itself, so that its Layer sees the training.
        """
        tensor = self._find(variable._name or "")
        if tensor is not None and (tensor._data.shape, tensor._data.dtype) == variable._declared:
            return tensor
        if tensor is None or (isinstance(tensor, Value) and tensor is not variable):
            if self is not _first:
                return self._start(variable)
            return self._hold(variable.name, variable)
        shape, dtype = variable._declared
        problem = f"is {dtype}{list(shape)} in the Program, but {_kind(tensor)} in the scope"
        raise ValueError(f"the variable {variable.name!r} {problem}; run the startup Program")

    def _hold(self, name: str, tensor: Tensor) -> Tensor:
        self._tensors[name] = tensor
        return tensor

    def _start(self, variable: Value) -> Tensor:
        """Give the variable new elements from its initializers."""
        shape, dtype = variable._declared
        with using(None, grad=False), scope_guard(self):
            fresh = wrap(np.broadcast_to(np.zeros((), dtype), shape))
            for initializer in variable._initializers or ():
                initializer(fresh, None)
            tensor = variable if self is _first else self._tensors.get(variable.name, fresh)
            if tensor is not fresh:
                writes.store(tensor, fresh)
        return self._hold(variable.name, tensor)


_first = Scope()
_current = [_first]


def global_scope() -> Scope:
    """The scope that Programs run in by default."""
    return _current[0]


@contextmanager
def scope_guard(scope: Scope) -> Iterator[None]:
    """Make `scope` the global scope for a block."""
    if not isinstance(scope, Scope):
        raise TypeError(f"scope_guard: needs a Scope, got {type(scope).__name__}")
    before, _current[0] = _current[0], scope
    try:
        yield
    finally:
        _current[0] = before


def tensor_for(tensor: Any, scope: Scope | None = None) -> Tensor:
    """What holds the elements of a variable. An eager tensor has its own, in every scope."""
    if getattr(tensor, "_initializers", None) is None:
        return tensor
    return (scope or global_scope())._tensor_for(tensor)
