"""A snapshot of the Python state that a function can reach, to tell when a trace has gone stale."""

from __future__ import annotations

import collections
import dis
import functools
import inspect
import itertools
import sys
import types
from collections.abc import Iterable, Iterator
from operator import is_
from typing import Any

import numpy as np

from oarlock.core.tensor import Tensor

_MOST_OBJECTS = 100_000
_LIBRARIES = {"oarlock", "paddle", "numpy", "scipy", *sys.stdlib_module_names}
_UNREPEATABLE = ("random.", "time.", "datetime.", "logging.", "numpy.random.", "_io.")
_PLAIN = (int, float, complex, str, bytes, type(None), np.generic, Tensor)
_ABSENT = object()


def _module_of(value: Any) -> str:
    if inspect.ismodule(value):
        return value.__name__
    if inspect.isbuiltin(value) and value.__self__ is not None:
        return _module_of(value.__self__)
    named = value if inspect.isfunction(value) or inspect.isclass(value) else type(value)
    return named.__module__ or ""


@functools.lru_cache(4096)
def _names_in(code: types.CodeType, kind: str) -> frozenset[str]:
    """The names in the instructions of a kind, such as GLOBAL, there and in inner functions."""
    own = (step.argval for step in dis.get_instructions(code) if step.opname.endswith(kind))
    inner = (_names_in(item, kind) for item in code.co_consts if isinstance(item, types.CodeType))
    return frozenset(own).union(*inner)


def _cell_value(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


class Surroundings:
    """The containers, attributes, globals, cells and arrays below `roots`, as they are now.

    Library code is trusted to keep no state that matters, but its objects are looked into.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        self.obstacle: str | None = None  # why any trace would be wrong
        self._containers: list[Any] = []
        self._entries: dict[tuple[int, str], tuple[Any, ...]] = {}  # of modules and classes
        self._cells: list[tuple[types.CellType, Any]] = []
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []
        seen, stack = {}, list(roots)
        while stack and not self.obstacle:
            value = stack.pop()
            if not isinstance(value, _PLAIN) and id(value) not in seen:
                seen[id(value)] = value
                stack += self._look_into(value)
            if len(seen) + len(stack) > _MOST_OBJECTS:
                self.obstacle = f"it can reach more than {_MOST_OBJECTS} objects"
        self._lengths = list(map(len, self._containers))
        self._copies = [container.copy() for container in self._containers]
        self._parts = self._containers + [
            c.values() for c in self._containers if isinstance(c, dict)
        ]
        self._contents = list(itertools.chain.from_iterable(self._parts))

    def _look_into(self, value: Any) -> list[Any]:
        """Watch what `value` holds, and return that."""
        module = _module_of(value)
        if f"{module}.".startswith(_UNREPEATABLE) or value is print:
            self.obstacle = f"it uses {'print' if value is print else module}"
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, np.ndarray):
            self._arrays.append((value, value.copy()))
            return []
        if inspect.isfunction(value) or inspect.isclass(value) or inspect.ismodule(value):
            if module.partition(".")[0] in _LIBRARIES or inspect.ismodule(value):
                return []
            if inspect.isfunction(value):
                return self._look_into_function(value)
            names = [name for name in vars(value) if name[:2] != "__" or name == "__call__"]
            return [*value.__bases__, *self._watch(value, vars(value), names)]
        if isinstance(value, (staticmethod, classmethod, property)):
            return [value.fget if isinstance(value, property) else value.__func__]
        if hasattr(value, "_compiled_function"):
            return [value._compiled_function]
        if isinstance(value, (list, dict, set, collections.deque)):
            self._containers.append(value)
        held = list(value.values()) if isinstance(value, dict) else []
        if isinstance(value, (list, tuple, set, frozenset, collections.deque)):
            held += value
        if isinstance(value, Iterator):
            self.obstacle = "it uses an iterator"
        return [*held, type(value), getattr(value, "__dict__", None)]

    def _look_into_function(self, function: types.FunctionType) -> list[Any]:
        code, namespace = function.__code__, function.__globals__
        names = _names_in(code, "_GLOBAL")
        attributes = _names_in(code, "_ATTR") | _names_in(code, "_METHOD")
        cells = [(cell, _cell_value(cell)) for cell in function.__closure__ or ()]
        self._cells += cells
        found = [*self._watch(namespace, namespace, names), *(value for _, value in cells)]
        modules = [value for value in found if inspect.ismodule(value)]
        for module in modules:  # grows as it goes
            if _module_of(module).partition(".")[0] != "paddle":
                more = self._watch(vars(module), vars(module), attributes & vars(module).keys())
                modules += [
                    value for value in more if inspect.ismodule(value) and value not in modules
                ]
                found += more
        imported = (f"{name}.".startswith(_UNREPEATABLE) for name in _names_in(code, "IMPORT_NAME"))
        if any(imported) or ("random" in attributes and np in modules):
            self.obstacle = "it uses random numbers, a clock or a log from outside Paddle"
        return [*found, function.__defaults__, function.__kwdefaults__, "print" in names and print]

    def _watch(self, owner: Any, namespace: Any, names: Iterable[str]) -> list[Any]:
        values = [(name, namespace.get(name, _ABSENT)) for name in names]
        for name, value in values:
            self._entries[id(owner), name] = owner, namespace, name, value
        return [value for _, value in values if value is not _ABSENT]

    def unchanged(self) -> bool:
        return (
            list(map(len, self._containers)) == self._lengths
            and all(map(is_, itertools.chain.from_iterable(self._parts), self._contents))
            and all(where.get(n, _ABSENT) is value for _, where, n, value in self._entries.values())
            and all(_cell_value(cell) is value for cell, value in self._cells)
            and all(now.tobytes() == then.tobytes() for now, then in self._arrays)
        )

    def restore(self) -> None:
        """Undo what a trace did, so that the function can run again for real."""
        for container, length, copy in zip(self._containers, self._lengths, self._copies):
            contents = (
                (copy.values(), container.values()) if isinstance(copy, dict) else (copy, container)
            )
            if len(container) != length or not all(map(is_, *contents)):
                container.clear()
                (container.update if isinstance(copy, (dict, set)) else container.extend)(copy)
        for owner, where, name, value in self._entries.values():
            if where.get(name, _ABSENT) is not value:
                if inspect.isclass(owner):
                    setattr(owner, name, value)
                elif value is _ABSENT:
                    del where[name]
                else:
                    where[name] = value
        for cell, value in self._cells:
            if value is not _ABSENT:
                cell.cell_contents = value
        for now, then in self._arrays:
            if now.tobytes() != then.tobytes():
                now[...] = then
