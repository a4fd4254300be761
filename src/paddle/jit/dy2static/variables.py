"""The Python values that a branch or a loop's step may change, and how a graph carries them.

A template is what several courses have in common: their values' structure, with a Hole wherever
they hold different tensors or numbers.
"""

from __future__ import annotations

import types
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock.core.errors import CaptureError
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from oarlock.runtime.eager import exact_key
from paddle.jit._surroundings import LIBRARIES, package_of
from paddle.nn import Layer
from paddle.tensor.array import TensorList, as_tensor

UNSET: Any = object()
_NUMBERS = (int, float, np.number, np.bool_)


class Unmergeable(Exception):
    """No one value of a graph stands for these. Unlike a CaptureError, it may come to nothing."""


@dataclass
class Hole:
    model: Any  # a tensor of the dtype and rank that it takes, or a number
    is_list: bool = False

    def tensor(self, value: Any) -> Tensor:
        """What one course has here, as a value of the graph that is being built."""
        if self.is_list:
            items = (
                value
                if isinstance(value, TensorList)
                else TensorList(value if value is not UNSET else ())
            )
            return _filler(self.model, 0) if items.stacked is None else items.stacked
        if value is UNSET:
            return (
                _filler(self.model, None)
                if isinstance(self.model, Tensor)
                else as_tensor(self.model)
            )
        if not isinstance(self.model, Tensor):
            return as_tensor(value if isinstance(value, Tensor) else type(self.model)(value))
        if not isinstance(value, Tensor):
            return _filler(self.model, None) + creation.constant(value, self.model.dtype)
        if value.dtype.kind == "b" and value.ndim != self.model.ndim:
            return views.reshape(value, self.model._shape)
        return maps.cast(value, self.model.dtype) if _was_number(value) else value


def _was_number(tensor: Tensor) -> bool:
    return bool(vars(tensor).get("_was_number"))


def _filler(model: Tensor, length: int | None) -> Tensor:
    """Zeros like `model`, as far as its sizes are known here."""
    shape = [size if state.graph.knows(size) else 1 for size in model._shape]
    return creation.full((*shape,) if length is None else (length, *shape[1:]), 0, model.dtype)


def _is_same(a: Any, b: Any) -> bool:
    if type(a) is type(b) is TensorList:
        return a.stacked is b.stacked
    plain = (*_NUMBERS, str, bytes)
    return a is b or (
        type(a) is type(b) and issubclass(type(a), plain) and exact_key(a) == exact_key(b)
    )


def is_unchanged(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in (list, dict) and len(a) == len(b):
        return all(k == j and _is_same(x, y) for (k, x), (j, y) in zip(_parts(a), _parts(b)))
    return _is_same(a, b)


def _list_hole(values: Sequence[Any]) -> Hole:
    for value in values:
        if isinstance(value, TensorList) and value.stacked is not None:
            return Hole(value.stacked, True)
    items = [item for value in values if type(value) is list for item in value]
    if not items or not all(isinstance(item, (Tensor, *_NUMBERS)) for item in items):
        raise Unmergeable("lists of different lengths that hold more than tensors")
    first = next((item for item in items if isinstance(item, Tensor)), None)
    first = as_tensor(items[0]) if first is None else first
    return Hole(types.SimpleNamespace(_shape=(0, *first._shape), dtype=first.dtype), True)


def _leaf_hole(values: Sequence[Any]) -> Hole:
    tensors = [value for value in values if isinstance(value, Tensor)]
    if not tensors:
        return Hole(
            max(
                values,
                key=lambda v: isinstance(v, (float, np.floating)) * 2 + (type(v) is not bool),
            )
        )
    real = [tensor for tensor in tensors if not _was_number(tensor)] or tensors
    model = max(real, key=lambda tensor: tensor.dtype.kind == "f")
    flags = all(t.dtype.kind == "b" and set(t._shape) <= {1} for t in tensors)
    if not flags and any(
        t.ndim != model.ndim or (t.dtype is not model.dtype and not _was_number(t)) for t in tensors
    ):
        raise Unmergeable(" and ".join(f"{t.dtype.label}{list(t._shape)}" for t in tensors))
    if model.dtype.kind != "f" and any(isinstance(value, float) for value in values):
        raise Unmergeable(f"a {model.dtype.label} tensor and a float")
    return Hole(model)


def join(values: Sequence[Any]) -> Any:
    """The template for what several courses hold in one place."""
    present = [value for value in values if value is not UNSET]
    first = present[0] if present else UNSET
    everywhere = len(present) == len(values)
    if all(_is_same(first, value) for value in present) and (
        everywhere or not _holds_tensors(first)
    ):
        return first
    if all(isinstance(value, (Tensor, *_NUMBERS)) for value in present):
        return _leaf_hole(present)
    alike = all(type(value) is type(first) for value in present)
    if alike and isinstance(first, dict):
        keys = dict.fromkeys(key for value in present for key in value)
        return type(first)({key: join([_item(value, key) for value in values]) for key in keys})
    if alike and isinstance(first, (list, tuple)) and len(set(map(len, present))) == 1:
        items = [join([_item(value, index) for value in values]) for index in range(len(first))]
        return getattr(type(first), "_make", type(first))(items)
    if all(type(value) in (list, TensorList) for value in present):
        return _list_hole(present)
    raise Unmergeable(" and ".join(dict.fromkeys(type(value).__name__ for value in present)))


def _item(value: Any, key: Any) -> Any:
    return (
        value.get(key, UNSET)
        if isinstance(value, dict)
        else UNSET
        if value is UNSET
        else value[key]
    )


def _parts(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, (list, tuple)) else []


def _holds_tensors(value: Any) -> bool:
    found = isinstance(value, (Tensor, TensorList, Hole))
    return found or any(_holds_tensors(part) for _, part in _parts(value))


def holes(template: Any, value: Any = UNSET) -> Iterator[tuple[Hole, Any]]:
    """Each Hole, with what `value` has in its place."""
    if isinstance(template, Hole):
        yield template, value
    for key, part in _parts(template):
        yield from holes(part, _item(value, key))


def extract(template: Any, value: Any) -> list[Tensor]:
    return [hole.tensor(found) for hole, found in holes(template, value)]


def fill(template: Any, tensors: Iterator[Tensor]) -> Any:
    if isinstance(template, Hole):
        tensor = next(tensors)
        if not template.is_list and (
            not isinstance(template.model, Tensor) or _was_number(template.model)
        ):
            vars(tensor)["_was_number"] = True
        return TensorList.of(tensor) if template.is_list else tensor
    if next(holes(template), None) is None:
        return template
    parts = [(key, fill(part, tensors)) for key, part in _parts(template)]
    if isinstance(template, dict):
        return type(template)(parts)
    return getattr(type(template), "_make", type(template))([part for _, part in parts])


class Variables:
    """The cells of some functions, and the lists, dicts and plain objects that those lead to."""

    def __init__(self, functions: Sequence[Callable[..., Any]]) -> None:
        self._holders: list[Any] = []
        self.names: list[str | None] = []  # of those that are variables
        seen: set[int] = set()
        stack: list[tuple[str | None, Any]] = [(None, function) for function in functions]
        while stack:
            name, value = stack.pop()
            if id(value) not in seen:
                seen.add(id(value))
                if isinstance(value, (types.CellType, list, dict, TensorList)):
                    self._holders.append(value)
                    self.names.append(name)
                stack += self._inside(value)

    def _inside(self, value: Any) -> list[tuple[str | None, Any]]:
        if isinstance(value, types.FunctionType):
            return list(zip(value.__code__.co_freevars, value.__closure__ or ()))
        if isinstance(value, types.CellType):
            return [(None, self._read(value))]
        own = package_of(value) not in LIBRARIES or type(value) is types.SimpleNamespace
        if own and not isinstance(value, (Layer, type, types.ModuleType, dict)):
            return [(None, getattr(value, "__dict__", None))]
        return [(None, part) for _, part in _parts(value) if not isinstance(part, (*_NUMBERS, str))]

    @staticmethod
    def _read(holder: Any) -> Any:
        if isinstance(holder, TensorList):
            return TensorList.of(holder.stacked)
        if not isinstance(holder, types.CellType):
            return dict(holder) if isinstance(holder, dict) else list(holder)
        try:
            return holder.cell_contents
        except ValueError:
            return UNSET

    def read(self) -> list[Any]:
        return list(map(self._read, self._holders))

    def write(self, values: Sequence[Any]) -> None:
        for holder, value in zip(self._holders, values):
            if isinstance(holder, types.CellType):
                holder.cell_contents = value
                if value is UNSET:
                    del holder.cell_contents
            elif isinstance(holder, TensorList):
                holder.stacked = value.stacked
            elif isinstance(holder, dict):
                holder.clear()
                holder.update({key: part for key, part in value.items() if part is not UNSET})
            else:
                holder[:] = value

    def growing(self, courses: Sequence[list[Any]]) -> set[int]:
        """The ids of the lists whose length differs among the courses."""
        found = set()
        for holder, *values in zip(self._holders, *courses):
            if type(holder) is list:
                contents = [value for value in values if value is not UNSET]
                stale = any(items and type(items[0]) is _Stale for items in contents)
                found |= {id(holder)} if stale or len(set(map(len, contents))) > 1 else set()
        return found

    def start_again(self, start: list[Any], growing: set[int]) -> None:
        """Write `start`, but with a TensorList in the place of each growing list."""
        grown = {}
        for holder, items in zip(self._holders, start):
            if id(holder) in growing:
                if not all(isinstance(item, (Tensor, *_NUMBERS)) for item in items):
                    raise CaptureError("a tensor decides the length of a list of other things")
                grown[id(holder)] = TensorList(items)

        def replaced(holder: Any, value: Any) -> Any:
            if id(holder) in grown:
                return [_Stale()]
            if isinstance(holder, (list, dict)):
                parts = {key: grown.get(id(part), part) for key, part in _parts(value)}
                return parts if isinstance(holder, dict) else list(parts.values())
            return grown.get(id(value), value)

        self.write(list(map(replaced, self._holders, start)))

    def join(self, courses: Sequence[list[Any]], wanted: Collection[str]) -> list[Any]:
        """The template for each holder. A variable without one is unset: it may not be needed."""
        templates = []
        for name, values in zip(self.names, zip(*courses)):
            unneeded = name is not None and name not in wanted and any(v is UNSET for v in values)
            try:
                templates.append(UNSET if unneeded else join(values))
            except Unmergeable as error:
                if name is None:
                    raise CaptureError(f"a list or dict may hold {error}") from None
                state.graph.assumptions.unset[name] = f"a tensor decides whether it holds {error}"
                templates.append(UNSET)
        return templates


class _Stale:
    """What stays behind in a list whose length has come to depend on a tensor."""

    def __getattr__(self, name: str) -> Any:
        raise CaptureError("this list has been changed under a tensor's control, by another name")
