"""The Python state that a traced function relies on, to tell when its trace has gone stale.

Attributes, globals and cells are watched from the moment that code which names them starts to
run, and so before it can change them. What no such code names may change freely.
"""

from __future__ import annotations

import collections
import dis
import functools
import inspect
import itertools
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from operator import is_, is_not
from typing import Any

import numpy as np

from oarlock.core.errors import CaptureError
from oarlock.core.tensor import Tensor
from oarlock.runtime.eager import exact_key

LIBRARIES = {"oarlock", "paddle", "numpy", "scipy", "ml_dtypes", *sys.stdlib_module_names}
_MOST_OBJECTS = 100_000
_NUMBERS = (int, float, complex, str, bytes, type(None), np.generic)
_CONTAINERS = (list, dict, set, collections.deque)
_ANY_NAME = {"getattr", "setattr", "hasattr", "delattr", "vars", "__dict__", "attrgetter"}
_IMMUTABLE_TYPE = 1 << 8
_ABSENT = object()


def package_of(value: Any) -> str:
    named = value if inspect.isfunction(value) or inspect.isclass(value) else type(value)
    module = value.__name__ if inspect.ismodule(value) else named.__module__
    return (module or "").partition(".")[0]


@functools.lru_cache(4096)
def _names_in(code: types.CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that it uses, and all else by which it may find an attribute or a cell."""
    steps = [step for step in dis.get_instructions(code) if step.opcode in dis.hasname]
    own = frozenset(step.argval for step in steps if step.opname.endswith("_GLOBAL"))
    others = {step.argval for step in steps if not step.opname.endswith("_GLOBAL")}
    texts = (item for item in code.co_consts if isinstance(item, str))
    return own, frozenset([*others, *texts, *code.co_freevars, code.co_name])


class _Fields(Mapping[str, Any]):
    """A namespace that is no dict: an object's slots, or a function's cells."""

    def __init__(self, holders: dict[str, tuple[Any, str]]) -> None:
        self._holders = holders

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(*self._holders[name])
        except (AttributeError, ValueError):
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._holders)

    def __len__(self) -> int:
        return len(self._holders)

    def put(self, name: str, value: Any) -> None:
        holder = self._holders[name]
        delattr(*holder) if value is _ABSENT else setattr(*holder, value)


def _same(now: Any, then: Any) -> bool:
    return now is then or (isinstance(then, _NUMBERS) and exact_key(now) == exact_key(then))


def _contents(container: Any) -> Iterable[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else container


def _tensor_state(tensor: Tensor) -> tuple[Any, ...]:
    return tensor._data, tensor._node, tensor._stopped_node, tensor._grad


class Surroundings:
    """Raises CaptureError on meeting something whose state it cannot watch."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._names: set[str] = set()
        self._any_name = False
        self._codes: list[types.CodeType] = []  # the user's
        self._seen: dict[int, Any] = {}
        self._copies: dict[int, dict[str, Any]] = {}  # of instances' attributes, when first met
        self._waiting: dict[str, list[tuple[Any, Any]]] = {}  # owners and namespaces, by name
        # Each of these has the name by which it was reached first.
        self._entries: dict[tuple[int, str], tuple[str, Any, Any, Any]] = {}
        self._instances: list[tuple[str, dict[str, Any], dict[str, Any]]] = []
        self._containers: list[tuple[str, Any, Any]] = []
        self._arrays: list[tuple[str, np.ndarray, np.ndarray]] = []
        self._tensors: list[tuple[str, Tensor, tuple[Any, ...]]] = []
        self._caches: list[tuple[str, Any, int]] = []
        self._explore([("an argument", root) for root in roots])

    # Finding what to watch

    def enter(self, code: types.CodeType, user_globals: dict[str, Any] | None) -> None:
        """`code` is about to run for the first time. A library's globals are not watched."""
        own, names = _names_in(code)
        found, fresh = [], names - self._names
        if user_globals is not None:
            self._codes.append(code)
            found += [self._watch(user_globals, user_globals, name) for name in own]
            if not (_ANY_NAME.isdisjoint(own) and _ANY_NAME.isdisjoint(names)):
                self._any_name = True
        self._names |= names
        for name in list(self._waiting) if self._any_name else fresh:
            waiting = self._waiting.pop(name, ())
            found += [pair for entry in waiting for pair in self._offer(*entry, [name])]
        self._explore(found)

    def _watch(self, owner: Any, namespace: Any, name: str) -> tuple[str, Any]:
        first = self._copies.get(id(namespace), namespace)  # a library may have set it meanwhile
        entry = name, owner, namespace, first.get(name, _ABSENT)
        return name, self._entries.setdefault((id(owner), name), entry)[3]

    def _offer(self, owner: Any, namespace: Any, names: Iterable[Any]) -> list[tuple[str, Any]]:
        """Watch those entries that code has named, and keep the others in mind."""
        found, any_name = [], self._any_name and not isinstance(owner, (types.ModuleType, Tensor))
        for name in names:
            if name in self._names or (any_name and str(name)[:2] != "__"):
                found.append(self._watch(owner, namespace, name))
            else:
                self._waiting.setdefault(name, []).append((owner, namespace))
        return found

    def _explore(self, stack: list[tuple[str, Any]]) -> None:
        while stack:
            name, value = stack.pop()
            if not (isinstance(value, _NUMBERS) or value is _ABSENT or id(value) in self._seen):
                self._seen[id(value)] = value
                stack += self._look_into(name, value)
            if len(self._seen) + len(stack) > _MOST_OBJECTS:
                raise CaptureError(f"{name} leads to more than {_MOST_OBJECTS} objects")

    def _look_into(self, name: str, value: Any) -> list[tuple[str, Any]]:
        if isinstance(value, Tensor):
            if not value.is_dense():
                return [(name, value._carrier())]  # its pattern never changes
            self._tensors.append((name, value, _tensor_state(value)))
            return self._offer(value, vars(value), [key for key in vars(value) if key[0] != "_"])
        if isinstance(value, np.ndarray):
            self._arrays.append((name, value, value.copy()))
            return []
        if inspect.ismodule(value):
            if value.__name__.startswith("numpy.random"):
                raise CaptureError("it uses numpy.random")
            if value is np:
                return self._offer(np, {"random": np.random}, ["random"])
            own = package_of(value) not in LIBRARIES
            return self._offer(value, vars(value), list(vars(value))) if own else []
        if inspect.isclass(value):
            if package_of(value) in LIBRARIES or value.__flags__ & _IMMUTABLE_TYPE:
                return []
            bases = [(name, base) for base in value.__bases__]
            return bases + self._offer(value, vars(value), vars(value))
        if inspect.isfunction(value):
            return self._look_into_function(name, value)
        held = [(name, item) for item in self._held_by(name, value)]
        return [*held, (name, type(value)), *self._look_into_attributes(name, value)]

    def _look_into_function(self, name: str, function: Any) -> list[tuple[str, Any]]:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        if function.__globals__.get("__name__", "").partition(".")[0] in LIBRARIES:
            return [(name, vars(function).get("__wrapped__"))]
        fields = _Fields({key: (cell, "cell_contents") for key, cell in cells.items()})
        self._seen[id(fields)] = fields
        defaults = [(name, function.__defaults__), (name, function.__kwdefaults__)]
        attributes = self._look_into_attributes(name, function) if vars(function) else []
        return defaults + attributes + self._offer(fields, fields, fields)

    def _held_by(self, name: str, value: Any) -> Iterable[Any]:
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if inspect.isbuiltin(value):
            return [] if inspect.ismodule(value.__self__) else [value.__self__]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, (staticmethod, classmethod, property)):
            return [value.fget if isinstance(value, property) else value.__func__]
        if isinstance(value, functools._lru_cache_wrapper):
            self._caches.append((name, value, value.cache_info().misses))
        if isinstance(value, _CONTAINERS):
            plain = next(kind for kind in _CONTAINERS if isinstance(value, kind))
            self._containers.append((name, value, plain(value)))
        if isinstance(value, (*_CONTAINERS, tuple, frozenset)):
            return _contents(value)
        kind = type(value)
        foreign = package_of(kind) not in LIBRARIES and kind.__flags__ & _IMMUTABLE_TYPE
        if foreign or isinstance(value, Iterator) or kind.__module__.startswith("numpy.random"):
            raise CaptureError(f"{name} is a {kind.__name__}, whose state cannot be watched")
        return [value.__wrapped__] if "__wrapped__" in getattr(value, "__dict__", ()) else []

    def _look_into_attributes(self, name: str, value: Any) -> list[tuple[str, Any]]:
        if getattr(type(value), "_is_compiled", False):  # its traces are its own business
            return []
        slots = [
            key
            for kind in type(value).__mro__
            if package_of(kind) not in LIBRARIES
            for key, member in vars(kind).items()
            if inspect.ismemberdescriptor(member)
        ]
        fields = _Fields({key: (value, key) for key in slots})
        self._seen[id(fields)] = fields
        found = self._offer(fields, fields, fields)
        if type(namespace := getattr(value, "__dict__", None)) is dict:
            self._copies[id(namespace)] = dict(namespace)
            self._instances.append((name, namespace, self._copies[id(namespace)]))
            found += self._offer(value, namespace, namespace)
        return found

    # Changes

    def _changes(self) -> Iterator[str]:
        for name, _, namespace, then in self._entries.values():
            if not _same(namespace.get(name, _ABSENT), then):
                yield name
        for _, now, then in self._instances:
            yield from now.keys() ^ then.keys()
        for name, now, then in self._containers:
            if len(now) != len(then) or not all(map(_same, _contents(now), _contents(then))):
                yield name
        for name, array, copy in self._arrays:
            if (array.shape, array.tobytes()) != (copy.shape, copy.tobytes()):
                yield name

    def change(self) -> str | None:
        """The name of something that is no longer as it was."""
        return next(self._changes(), None)

    def side_effect(self) -> str | None:
        """`change`, for the end of the trace itself."""
        tensors = (n for n, x, then in self._tensors if any(map(is_not, _tensor_state(x), then)))
        caches = (n for n, cache, misses in self._caches if cache.cache_info().misses != misses)
        return next(itertools.chain(self._changes(), tensors, caches), None)

    def undo(self) -> None:
        """Take back what a trace did, so that the function can run again for real."""
        for name, owner, namespace, then in self._entries.values():
            if namespace.get(name, _ABSENT) is not then:
                if isinstance(namespace, _Fields):
                    namespace.put(name, then)
                elif inspect.isclass(owner):
                    delattr(owner, name) if then is _ABSENT else setattr(owner, name, then)
                else:
                    namespace.pop(name) if then is _ABSENT else namespace.update({name: then})
        copies: list[tuple[str, Any, Any]] = [*self._instances, *self._containers]
        for _, now, then in copies:
            if len(now) != len(then) or any(map(is_not, _contents(now), _contents(then))):
                now.clear()
                (now.update if isinstance(then, (dict, set)) else now.extend)(then)
        for _, array, copy in self._arrays:
            if array.tobytes() != copy.tobytes():
                array[...] = copy
        for _, tensor, then in self._tensors:
            if any(map(is_not, _tensor_state(tensor), then)):
                tensor._data, tensor._node, tensor._stopped_node, tensor._grad = then
        for _, cache, misses in self._caches:
            if cache.cache_info().misses != misses:
                cache.cache_clear()

    def line_of(self, name: str) -> str | None:
        """Where the user's code stores to `name`, or else first mentions it."""
        places = [
            (not step.opname.startswith("STORE"), f"{code.co_filename}:{step.positions.lineno}")
            for code in self._codes
            for step in dis.get_instructions(code)
            if step.positions and isinstance(step.argval, str) and step.argval == name
        ]
        return min(places, key=lambda place: place[0])[1] if places else None

    def seal(self) -> None:
        """Drop what only tracing needs, and lay the rest out for `unchanged`."""
        self._seen, self._waiting, self._tensors = {}, {}, []
        entries = list(self._entries.values())
        quick = [entry for entry in entries if type(entry[2]) is dict]
        self._others = [entry for entry in entries if type(entry[2]) is not dict]
        self._lookups = [e[2] for e in quick], [e[0] for e in quick], [_ABSENT] * len(quick)
        self._sized = [now for _, now, _ in (*self._instances, *self._containers)]
        self._lengths = list(map(len, self._sized))
        self._parts = [now for _, now, _ in self._containers if now]
        self._parts += [now.values() for now in self._parts if isinstance(now, dict)]
        self._values = list(self._current())
        self._is_empty = not (entries or self._lengths or self._arrays)

    def _current(self) -> Iterator[Any]:
        return itertools.chain(map(dict.get, *self._lookups), *self._parts)

    def unchanged(self) -> bool:
        if self._is_empty:
            return True
        if list(map(len, self._sized)) != self._lengths:
            return False
        if self._arrays or not all(map(is_, self._current(), self._values)):
            return self.change() is None
        for name, _, namespace, then in self._others:
            if namespace.get(name, _ABSENT) is not then:
                return self.change() is None
        return True
