"""Python's built-in functions, for tensors and sizes whose values a graph does not know yet."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from oarlock.core import dtypes, symbolic
from oarlock.core.errors import CaptureError
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, effects, maps, views
from paddle import tensor as functions
from paddle.tensor.array import TensorList, as_tensor
from paddle.utils import flatten, pack_sequence_as


def _is_unknown(value: Any) -> bool:
    """Whether only the running graph can tell this number."""
    if type(value) is symbolic.SymbolicInt:
        return not state.graph.assumptions.covers(value.dim)
    return isinstance(value, Tensor)


@dataclass
class Steps:
    """A sequence that a graph can loop over."""

    count: Any
    item: Callable[[Any], Any]

    def is_short(self, limit: int | None) -> bool:
        return not _is_unknown(self.count) and (limit is None or self.count <= limit)

    def length(self) -> Tensor:
        return as_tensor(self.count)

    def __iter__(self) -> Iterator[Any]:
        if _is_unknown(self.count):
            raise CaptureError("only a for statement can run over a length that a tensor decides")
        return map(self.item, range(self.count))


def steps_of(items: Any) -> Steps | None:
    if state.graph is None or isinstance(items, Steps):
        return items if isinstance(items, Steps) else None
    if type(items) is range:
        return Steps(len(items), lambda index: items.start + index * items.step)
    if isinstance(items, TensorList) or (isinstance(items, Tensor) and items.ndim):
        return Steps(_len(items), items.__getitem__)
    return None


def _unknown_steps(items: Any) -> Steps | None:
    return steps if (steps := steps_of(items)) and _is_unknown(steps.count) else None


def _len(items: Any) -> Any:
    if isinstance(items, TensorList):
        return 0 if items.stacked is None else items.stacked.shape[0]
    return items.shape[0] if isinstance(items, Tensor) and items.ndim else len(items)


def _range(*bounds: Any) -> Any:
    if not any(map(_is_unknown, bounds)):
        return range(*bounds)
    numbers = [maps.cast(views.reshape(as_tensor(bound), ()), dtypes.int64) for bound in bounds]
    spelt: list[Any] = [0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1][:3]
    start, stop, step = spelt
    return Steps(-((start - stop) // step), lambda index: start + index * step)


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if (steps := _unknown_steps(iterable)) is None:
        return enumerate(iterable, start)
    return Steps(steps.count, lambda index: (index + start, steps.item(index)))


def _zip(*sequences: Any, **options: Any) -> Any:
    parts: list[Any] = list(map(steps_of, sequences))
    if options or not (all(parts) and any(map(_unknown_steps, sequences))):
        return zip(*sequences, **options)
    count = functools.reduce(arithmetic.minimum, [part.length() for part in parts])
    return Steps(count, lambda index: tuple(part.item(index) for part in parts))


def _number(kind: type) -> Callable[..., Any]:
    def convert(*args: Any, **kwargs: Any) -> Any:
        if (
            len(args) != 1
            or kwargs
            or not (_is_unknown(args[0]) or type(args[0]) is symbolic.SymbolicInt)
        ):
            return kind(*args, **kwargs)
        if not isinstance(args[0], Tensor) and (kind is int or not _is_unknown(args[0])):
            return args[0] if kind is int else kind(args[0])
        dtype = {int: dtypes.int64, bool: dtypes.bool_}.get(kind) or dtypes.default()
        return maps.cast(views.reshape(views.stop_gradient(as_tensor(args[0])), ()), dtype)

    return convert


def _extreme(builtin: Callable[..., Any], beats: Callable[..., Any]) -> Callable[..., Any]:
    def choose(*args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) < 2 or not any(map(_is_unknown, args)):
            return builtin(*args, **kwargs)
        best, *others = [as_tensor(x) if _is_unknown(x) else x for x in args]
        for other in others:
            wins = beats(other, best)
            best = (
                arithmetic.where(wins, other, best)
                if isinstance(wins, Tensor)
                else builtin(best, other)
            )
        return best

    return choose


def _print(*args: Any, **options: Any) -> None:
    """Prints whenever the graph runs, with the tensors' values of that run."""
    parts = [
        operator.index(x) if type(x) is symbolic.SymbolicInt and not _is_unknown(x) else x
        for x in flatten(args)
    ]
    places = [index for index, part in enumerate(parts) if _is_unknown(part)]

    def show(*tensors: Tensor) -> None:
        values = dict(enumerate(parts)) | dict(zip(places, tensors))
        print(*pack_sequence_as(args, list(values.values())), **options)

    effects.call(show, [as_tensor(parts[index]) for index in places])


def _joining(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def join(*args: Any, **kwargs: Any) -> Tensor:
        items = args[0] if args else kwargs.get("x")
        if not isinstance(items, TensorList):
            return function(*args, **kwargs)
        axis = args[1] if len(args) > 1 else kwargs.get("axis", kwargs.get("dim", 0))
        return items.stack(axis) if function is functions.stack else items.concat(axis)

    return join


_STAND_INS: dict[Any, Callable[..., Any]] = {
    len: _len,
    range: _range,
    enumerate: _enumerate,
    zip: _zip,
    print: _print,
    min: _extreme(min, operator.lt),
    max: _extreme(max, operator.gt),
    **{kind: _number(kind) for kind in (int, float, bool)},
    **{
        function: _joining(function)
        for function in (functions.stack, functions.concat, functions.cat)
    },
}
STAND_INS = {id(function): stand_in for function, stand_in in _STAND_INS.items()}
