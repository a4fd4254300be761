"""The decorator that makes a plain function of primitives into one of Paddle's operators."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, cast, overload

import numpy as np

from oarlock.core import errors, events
from oarlock.core.state import settings, state
from oarlock.core.tape import Leaf
from oarlock.core.tensor import Tensor
from oarlock.primitives import transfers, writes
from paddle import _placement
from paddle.device import as_place
from paddle.device.places import as_device

F = TypeVar("F", bound=Callable[..., Any])

_ALIASES = {"input": "x", "other": "y", "dim": "axis", "size": "shape"}
_LABELLED = (ValueError, TypeError, IndexError, MemoryError, NotImplementedError, OverflowError)


@overload
def operator(function: F, /) -> F: ...
@overload
def operator(
    *,
    method: bool = True,
    aliases: Mapping[str, str] | None = None,
    varargs: str | None = None,
    static_kinds: str | None = None,
) -> Callable[[F], F]: ...
def operator(function: Any = None, /, **options: Any) -> Any:
    """Make `function` an operator: a named step in a graph, and the name in its errors.

    Parameters annotated `Tensor` are checked. `out`, `device`, `requires_grad` and `pin_memory`
    stand in the signature, and are dealt with here. The function never returns an operand itself.

    method: whether it is a Tensor method too.
    aliases: other keywords for its parameters; by default input, other, dim and size. The ones
        given are added, and an empty mapping allows none.
    varargs: a list parameter whose integers may be given as separate arguments.
    static_kinds: the dtype kinds that its first operand may have in a Program.
    """
    if function is None:
        return functools.partial(operator, **options)
    return _make_operator(function, **options)


def _make_operator(
    function: Callable[..., Any],
    method: bool = True,
    aliases: Mapping[str, str] | None = None,
    varargs: str | None = None,
    static_kinds: str | None = None,
) -> Any:
    name, code = function.__name__, function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    renames = {} if aliases == {} else _ALIASES | dict(aliases or {})
    renames = {
        alias: real for alias, real in renames.items() if real in names and alias not in names
    }
    tensors = [(i, n) for i, n in enumerate(names) if function.__annotations__.get(n) == "Tensor"]
    out_at = names.index("out") if "out" in names[: code.co_argcount] else sys.maxsize
    varargs_at = names.index(varargs) if varargs else sys.maxsize

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if state.autocast is not None:
            return state.autocast.run(name, call, args, kwargs)
        try:
            if kwargs:
                _rename(kwargs, renames)
                if "device" in kwargs:
                    as_place(kwargs["device"])  # it may be the first use of a GPU
                if varargs in kwargs and _are_sizes((kwargs[varargs],)):
                    kwargs[varargs] = (kwargs[varargs],)
            if len(args) > varargs_at and _are_sizes(args[varargs_at:]):
                args = (*args[:varargs_at], args[varargs_at:])
            for index, parameter in tensors:
                value = args[index] if index < len(args) else kwargs.get(parameter, _ABSENT)
                if not isinstance(value, Tensor) and value is not _ABSENT:
                    kind = type(value).__name__
                    raise errors.ArgumentError(f"{parameter} must be a Tensor, got {kind}")
            graph = state.graph
            run = _placement.placed(function) if settings.gpus else function
            if graph is None and events.listeners:
                result = events.timed("operator", name, run, *args, **kwargs)
            elif graph is None:
                result = run(*args, **kwargs)
            else:
                if kwargs and (asked := kwargs.get("device")) is not None:
                    transfers.check_graph_device(as_device(asked))
                if static_kinds and not graph.aliasing:
                    _check_kind(args[0] if args else kwargs.get(names[0]), static_kinds)
                result = graph.call(name, function, args, kwargs)
            if len(args) > out_at:
                kwargs["out"] = args[out_at]
            return _finish(result, kwargs) if kwargs else result
        except _LABELLED as error:
            errors.label(error, name)
            raise

    call.operator_renames = renames  # type: ignore[attr-defined]
    if method:
        setattr(Tensor, name, call)
    return call


_ABSENT = object()


def _rename(kwargs: dict[str, Any], renames: Mapping[str, str]) -> None:
    for alias in renames.keys() & kwargs.keys():
        if renames[alias] in kwargs:
            raise ValueError(f"give only one of {renames[alias]} and its alias {alias}")
        kwargs[renames[alias]] = kwargs.pop(alias)


def _are_sizes(values: tuple[Any, ...]) -> bool:
    if len(values) == 1:
        return isinstance(values[0], (int, np.integer))
    return all(isinstance(value, (int, np.integer, Tensor)) for value in values)


def _check_kind(x: Any, kinds: str) -> None:
    if isinstance(x, Tensor) and x.dtype.kind not in kinds:
        raise TypeError(f"a Program does not take {x.dtype.label} here; cast it first")


def _finish(result: Any, kwargs: Mapping[str, Any]) -> Any:
    if kwargs.get("pin_memory"):
        result = _placement.pinned(result)
    if (out := kwargs.get("out")) is not None:
        several = isinstance(result, (tuple, list))
        targets, values = (out, result) if several else ([out], [result])
        if not (isinstance(targets, (tuple, list)) and len(targets) == len(values)):
            raise errors.ArgumentError(f"out must be a sequence of {len(values)} Tensors")
        for target, value in zip(targets, values):
            _store(target, value)
        result = getattr(result, "_make", type(result))(out) if several else out
    if kwargs.get("requires_grad"):
        result.stop_gradient = False
    return result


def _store(target: Any, value: Tensor) -> None:
    if not isinstance(target, Tensor):
        raise errors.ArgumentError(f"out must be a Tensor, got {type(target).__name__}")
    if state.grad and type(target._node) is Leaf:
        target._node = None  # it is a result from now on
    writes.store(target, value)


def inplace(function: F, *, view: bool = False, method: bool = True) -> F:
    """The twin of an operator that leaves the result in its first operand, and returns that.

    view: whether the operator only changes the shape.
    """
    name = f"{function.__name__}_"
    first = function.__wrapped__.__code__.co_varnames[0]  # type: ignore[attr-defined]

    @functools.wraps(function)
    def twin(*args: Any, **kwargs: Any) -> Any:
        if state.autocast is not None:
            return state.autocast.run(name, twin, args, kwargs)
        try:
            _rename(kwargs, function.operator_renames)  # type: ignore[attr-defined]
            x, *rest = args or [kwargs.pop(first, None)]
            if not isinstance(x, Tensor) or kwargs.get("out") is not None:
                raise errors.ArgumentError(f"needs a Tensor as {first}, and takes no out")
            if view:
                writes.rebind(x, function(x, *rest, **kwargs))
                return x

            def compute(*values: Any) -> Tensor:
                count = len(values) - len(kwargs)
                return function(*values[:count], **dict(zip(kwargs, values[count:])))

            writes.update(x, compute, *rest, *kwargs.values())
        except _LABELLED as error:
            errors.label(error, name)
            raise
        return x

    twin.__name__ = twin.__qualname__ = name
    twin.__doc__ = f"`{function.__name__}` in place: `{first}` takes the result, and is returned."
    if method:
        setattr(Tensor, name, twin)
    return cast(F, twin)


def synonym(name: str, function: F) -> F:
    """Another name for an operator that is a Tensor method."""
    setattr(Tensor, name, function)
    return function


def export(namespace: dict[str, Any], leave_out: Collection[str] = ()) -> None:
    """Set a module's `__all__` to the public functions and classes of it and its submodules.

    It is no assignment in the module, or type checkers would take the module to export nothing.
    """
    namespace["__all__"] = [
        name
        for name, value in namespace.items()
        if name[0] != "_"
        and name not in leave_out
        and callable(value)
        and f"{getattr(value, '__module__', '')}.".startswith(f"{namespace['__name__']}.")
    ]
