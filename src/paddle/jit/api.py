"""`to_static`."""

from __future__ import annotations

import functools
import types
import warnings
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.errors import CaptureError
from oarlock.core.state import settings, state
from oarlock.core.tensor import Tensor
from oarlock.graph.text import report
from paddle.jit import _structure
from paddle.jit._surroundings import Surroundings
from paddle.jit._trace import Trace, facts
from paddle.nn import Layer
from paddle.static import InputSpec

_SIGNATURES_KEPT = 64
_TRACES_PER_SIGNATURE = 8
_enabled = True


def enable_to_static(enable_to_static_bool: bool) -> None:
    """With False, what `to_static` returned runs eagerly."""
    global _enabled
    _enabled = bool(enable_to_static_bool)


class StaticFunction:
    """A function that is traced once for each kind of call, and then runs as a compiled graph."""

    def __init__(
        self, function: Callable[..., Any], input_spec: Sequence[Any] | None, full_graph: bool
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._compiled_function, self._input_spec, self._full_graph = (
            function,
            input_spec,
            full_graph,
        )
        self._traces: OrderedDict[Any, list[tuple[Surroundings, Trace | None]]] = OrderedDict()

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return StaticFunction, (self._compiled_function, self._input_spec, self._full_graph)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _enabled and state.graph is None:
            tensors: list[Tensor] = []
            objects: list[Any] = []
            outline = _structure.flatten((args, kwargs), tensors, objects)
            trace = self._trace_for(outline, tensors, objects)
            if trace and (inputs := trace.inputs(tensors)) is not None:
                return trace.run(inputs)
        return self._compiled_function(*args, **kwargs)

    def _trace_for(self, outline: Any, tensors: list[Tensor], objects: list[Any]) -> Trace | None:
        if any(isinstance(value, np.ndarray) for value in objects) or not all(
            type(tensor._data) is np.ndarray for tensor in tensors
        ):
            return self._give_up("an argument is neither a dense Tensor nor a constant")
        first: dict[int, int] = {}
        repeats = tuple([first.setdefault(id(tensor), len(first)) for tensor in tensors])
        key = outline, tuple(map(facts, tensors)), repeats, state.grad, dtypes.default()
        known = self._traces.pop(key, [])
        self._traces[key] = known
        if len(self._traces) > _SIGNATURES_KEPT:
            self._traces.popitem(last=False)
        for surroundings, trace in known:
            if surroundings.obstacle or (surroundings.unchanged() and (not trace or trace.holds())):
                return trace
        if len(known) >= _TRACES_PER_SIGNATURE:
            return self._give_up("the Python state that it can reach keeps changing")
        self._check_spec(tensors)
        surroundings = Surroundings([self._compiled_function, *objects])
        known.append((surroundings, self._trace(surroundings, outline, tensors)))
        return known[-1][1]

    def _trace(
        self, surroundings: Surroundings, outline: Any, tensors: list[Tensor]
    ) -> Trace | None:
        if surroundings.obstacle:
            return self._give_up(surroundings.obstacle)
        try:
            trace = Trace(self._compiled_function, outline, tensors)
            if not surroundings.unchanged():
                raise CaptureError("it changes Python state outside itself")
        except Exception as error:  # if the function is at fault, it raises again when it runs
            surroundings.restore()
            return self._give_up(str(error), warn=isinstance(error, CaptureError))
        return trace

    def _give_up(self, reason: str, warn: bool = True) -> Trace | None:
        name = getattr(self, "__qualname__", "the function")
        message = f"to_static: {name} runs eagerly: {reason}"
        if self._full_graph and warn:
            warnings.warn(message, stacklevel=5)
        elif settings.debug:
            report(message)
        return None

    def _check_spec(self, tensors: list[Tensor]) -> None:
        """As in Paddle, `input_spec` binds only with `full_graph`."""
        found: list[Any] = []
        _structure.flatten(self._input_spec if self._full_graph else None, [], found)
        for spec, tensor in zip([item for item in found if isinstance(item, InputSpec)], tensors):
            if not spec._admits(tensor):
                given = f"{tensor.dtype.label}{list(tensor._shape)}"
                raise ValueError(f"to_static: an argument is {given}, which does not fit {spec}")


def to_static(
    function: Any = None,
    input_spec: Sequence[Any] | None = None,
    build_strategy: Any = None,
    backend: str | None = "CINN",
    **kwargs: Any,
) -> Any:
    """Compile a function, a method or a Layer's `forward`, with its backward. A decorator too.

    Code that a graph cannot hold, such as a branch on a tensor's value, makes the whole function
    run eagerly; with `full_graph=True` there is a warning then.
    """
    full_graph = bool(kwargs.pop("full_graph", False))
    if kwargs:
        raise TypeError(f"to_static: unknown arguments {sorted(kwargs)}")
    if not isinstance(input_spec, (list, tuple, type(None))):
        raise TypeError(f"to_static: input_spec must be a list or tuple, got {input_spec!r}")

    def compile_(target: Any) -> Any:
        if isinstance(target, Layer):
            vars(target)["forward"] = compile_(target.forward)
            return target
        if not callable(target):
            raise TypeError(f"to_static: needs a function or a Layer, got {type(target).__name__}")
        inner = target._compiled_function if isinstance(target, StaticFunction) else target
        return StaticFunction(inner, input_spec, full_graph)

    return compile_ if function is None else compile_(function)
