"""What `to_static` makes: a function with its traces, and the choice among them."""

from __future__ import annotations

import collections
import functools
import threading
import types
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes
from oarlock.core.errors import CaptureError
from oarlock.core.state import settings, state
from oarlock.core.tensor import Tensor, data_of, wrap
from oarlock.graph.text import report
from paddle.jit import _structure, _watcher
from paddle.jit._surroundings import Surroundings
from paddle.jit._trace import Pattern, Trace, facts
from paddle.jit.dy2static import conversion
from paddle.static import InputSpec
from paddle.tensor.creation import to_tensor

_CALLS_KEPT = 1024  # kinds of call, each with its shapes
_FAMILIES_KEPT = 256  # kinds of call, whatever their shapes
_TRACES_KEPT = 8  # in a family
_FREE_TRACES = 16  # in a family; further ones must be earned
_CALLS_PER_TRACE = 16
_SIDE_EFFECTS_FORGIVEN = 3  # first calls often set something up
_LAYERS_KEPT = 4096
_FAILURES = (ValueError, IndexError, ArithmeticError)
_PLAIN_TENSOR = {Tensor}
_tracing = threading.RLock()


class options:
    enabled = True
    verbose = False


@dataclass
class _Entry:
    """A trace; or None where, in these surroundings, the function cannot be captured."""

    surroundings: Surroundings | None
    trace: Trace | None


@dataclass
class _Family:
    """The calls that differ only in their tensors' sizes."""

    pattern: Pattern
    entries: list[_Entry] = field(default_factory=list)
    widenings: int = 0
    attempts: int = 0
    calls: int = 0
    side_effects: int = 0

    def widen(self, shapes: Pattern) -> None:
        """A size that changes becomes symbolic; the second time, so do its tensor's other sizes."""
        merged = tuple(
            tuple(old if old == new else None for old, new in zip(*pair))
            for pair in zip(self.pattern, shapes)
        )
        if merged != self.pattern:
            if self.widenings:
                merged = tuple((None,) * len(s) if None in s else s for s in merged)
            self.pattern, self.widenings = merged, self.widenings + 1


class _SideEffect(CaptureError):
    line: str | None = None


def _keep(table: dict[Any, Any], key: Any, value: Any, most: int) -> Any:
    if len(table) >= most:
        table.pop(next(iter(table)), None)
    table[key] = value
    return value


class StaticFunction:
    """A function that is traced once for each kind of call, and then runs as a compiled graph.

    `diagnostics` has the latest reasons, each with its line, why it was traced again or not at all.
    """

    _is_compiled = True

    def __init__(
        self,
        function: Callable[..., Any],
        input_spec: Sequence[Any] | None = None,
        full_graph: bool = False,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self.dygraph_function, self._input_spec, self._full_graph = function, input_spec, full_graph
        self.diagnostics: collections.deque[str] = collections.deque(maxlen=64)
        self._families: dict[Any, _Family] = {}
        self._calls: dict[Any, tuple[_Family, list[_Entry]]] = {}
        self._met: weakref.WeakSet[Any] = weakref.WeakSet()
        self._layers: dict[int, tuple[Any, StaticFunction]] = {}
        self._traced = self._newcomers = self._count = 0

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return StaticFunction, (self.dygraph_function, self._input_spec, self._full_graph)

    @property
    def code(self) -> str:
        """Its source as `full_graph=True` rewrites it."""
        return conversion.source_of(self.dygraph_function)

    def rollback(self) -> Callable[..., Any]:
        """The function as it was. If it is a Layer's `forward`, the Layer gets that back."""
        owner = getattr(self.dygraph_function, "__self__", None)
        if getattr(owner, "__dict__", {}).get("forward") is self:
            del vars(owner)["forward"]
        return self.dygraph_function

    def get_traced_count(self) -> int:
        """How many graphs have been made of it, or of the layers that it calls eagerly."""
        return self._traced + sum(part.get_traced_count() for _, part in self._layers.values())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if state.graph is not None or not options.enabled:
            return self.dygraph_function(*args, **kwargs)
        self._count += 1
        tensors: list[Tensor] = []
        objects: list[Any] = []
        if not kwargs and _PLAIN_TENSOR.issuperset(map(type, args)):
            outline, tensors = None, list(args)  # the commonest call needs no taking apart
        else:
            outline = _structure.flatten((args, kwargs), tensors, objects)
        repeats = (
            len(tensors) > 1 and len(set(map(id, tensors))) < len(tensors) and _places(tensors)
        )
        device = _device_for(tensors) if settings.gpus else devices.HOST
        kind = outline, repeats, state.grad, state.autocast, dtypes.default(), device
        key = (kind, *map(facts, tensors))
        known = self._calls.get(key)
        if known is None:
            if self._full_graph and any(type(value) is np.ndarray for value in objects):
                args, kwargs = _with_tensors((args, kwargs))
                return self(*args, **kwargs)
            known = self._look_up(key, tensors, objects)
        trace = inputs = None
        if known:
            known[0].calls += 1
            for entry in known[1]:
                if entry.surroundings is None or entry.surroundings.unchanged():
                    trace = entry.trace
                    if trace and trace.direct and not (repeats or settings.gpus):
                        try:
                            return wrap(trace.direct(list(map(data_of, tensors)), {})[0])
                        except _FAILURES:
                            return self._eagerly(args, kwargs)
                    if trace is None or (inputs := trace.inputs(tensors)) is not None:
                        break
            else:
                outline = outline or _structure.flatten((args, kwargs), [], [])
                trace = devices.call_on(device, self._trace_anew, *known, outline, tensors, objects)
                inputs = trace.inputs(tensors) if trace else None
        if trace and inputs is not None and not (trace.has_effects and trace.tangles(inputs)):
            bound: dict[Any, int] = {}
            try:
                if not settings.gpus:
                    outputs = trace.compute(inputs, bound)
                elif devices.shared_by(map(data_of, inputs), strict=True) in (None, device):
                    outputs = devices.call_on(device, trace.compute, inputs, bound)
                else:  # the trace took its tensors to be elsewhere
                    return self._eagerly(args, kwargs)
            except _FAILURES:
                pass  # it fails again eagerly, at the user's line
            else:
                return trace.conclude(inputs, outputs, bound)
        return self._eagerly(args, kwargs)

    # Running eagerly

    def _eagerly(self, args: Any, kwargs: Any) -> Any:
        before, state.forward_of = state.forward_of, self._forward_of
        try:
            return self.dygraph_function(*args, **kwargs)
        finally:
            state.forward_of = before

    def _forward_of(self, layer: Any) -> Callable[..., Any]:
        """A layer that eager code calls is compiled on its own, once it has shown that it lasts."""
        forward = layer.forward
        if state.graph is not None or hasattr(forward, "dygraph_function") or is_excluded(forward):
            return forward
        if (known := self._layers.get(id(layer))) and known[0] == forward:
            return known[1]
        if not isinstance(layer, collections.abc.Hashable):
            return forward
        if layer not in self._met:
            self._met.add(layer)
            return forward
        part = StaticFunction(forward)
        part.diagnostics = self.diagnostics
        return _keep(self._layers, id(layer), (forward, part), _LAYERS_KEPT)[1]

    # Tracing

    def _note(self, what: str, line: str | None = None) -> str:
        name = getattr(self, "__qualname__", "the function")
        message = f"{line or _watcher.present_line()}: {name} {what}"
        if message not in self.diagnostics:
            self.diagnostics.append(message)
            if options.verbose or settings.debug:
                report(f"to_static: {message}")
        return message

    def _look_up(
        self, key: Any, tensors: list[Tensor], objects: list[Any]
    ) -> tuple[_Family, list[_Entry]] | None:
        if any(isinstance(value, (np.ndarray, Tensor)) for value in objects) or not all(
            type(tensor._data) in devices.ARRAYS for tensor in tensors
        ):
            return self._refuse(
                CaptureError("an argument is neither a dense Tensor nor a constant")
            )
        self._check_spec(tensors)
        shapes = tuple(shape for shape, *_ in key[1:])
        kind = (key[0], *((len(shape), *rest) for shape, *rest in key[1:]))
        if (family := self._families.get(kind)) is None:
            self._newcomers += 1
            if self._newcomers > _FAMILIES_KEPT // 4 + self._count // _CALLS_PER_TRACE:
                self._newcomers -= 1
                if not self._full_graph:
                    return self._refuse(CaptureError("its other arguments keep changing"))
            if len(self._families) >= _FAMILIES_KEPT:
                self._calls.clear()
            family = _keep(self._families, kind, _Family(shapes), _FAMILIES_KEPT)
        fitting = [
            e for e in family.entries if e.trace is None or e.trace.objection(shapes) is None
        ]
        return _keep(self._calls, key, (family, fitting), _CALLS_KEPT)

    def _check_spec(self, tensors: list[Tensor]) -> None:
        """As in Paddle, `input_spec` binds only with `full_graph`."""
        found: list[Any] = []
        _structure.flatten(self._input_spec if self._full_graph else None, [], found)
        for spec, tensor in zip([item for item in found if isinstance(item, InputSpec)], tensors):
            if not spec._admits(tensor):
                given = f"{tensor.dtype.label}{list(tensor._shape)}"
                raise ValueError(f"to_static: an argument is {given}, which does not fit {spec}")

    def _explain(self, family: _Family, fitting: list[_Entry], shapes: Pattern) -> None:
        surroundings = fitting[0].surroundings if fitting else None
        if surroundings and (name := surroundings.change()):
            self._note(f"is traced again: {name} has changed", surroundings.line_of(name))
        elif fitting:
            self._note("is traced again: a tensor that it reads has another type or gradient")
        elif family.entries:
            line = latest.objection(shapes) if (latest := family.entries[0].trace) else None
            self._note(f"is traced again: it is called with shapes {list(map(list, shapes))}", line)
        elif self._traced:
            self._note("is traced again: it is called with other kinds of argument, or modes")

    def _trace_anew(
        self, family: _Family, fitting: list[_Entry], outline: Any, tensors: Any, objects: Any
    ) -> Trace | None:
        if not self._full_graph:
            if family.side_effects >= _SIDE_EFFECTS_FORGIVEN:
                return None
            if family.attempts >= _FREE_TRACES + family.calls // _CALLS_PER_TRACE:
                return self._refuse(CaptureError("it needs a new trace too often"))
        shapes = tuple(tensor._shape for tensor in tensors)
        self._explain(family, fitting, shapes)
        family.attempts += 1
        if not (empty := any(0 in shape for shape in shapes)):
            family.widen(shapes)
        for pattern in dict.fromkeys([shapes if empty else family.pattern, shapes]):
            surroundings, outcome = self._attempt(outline, tensors, objects, pattern)
            if isinstance(outcome, (Trace, _SideEffect)) or pattern == shapes:
                break
            self._note(f"is tied to its sizes: {outcome}", _watcher.line_of_error(outcome))
        if isinstance(outcome, _SideEffect):
            family.side_effects += 1
            return self._refuse(outcome, outcome.line)
        if isinstance(outcome, Exception):
            if self._full_graph and not isinstance(outcome, CaptureError):
                raise outcome
            self._refuse(outcome, _watcher.line_of_error(outcome))
            if not isinstance(outcome, CaptureError):  # it may be the fault of these arguments
                return None
        entry = _Entry(surroundings, outcome if isinstance(outcome, Trace) else None)
        self._traced += entry.trace is not None
        family.entries = [entry, *family.entries[: _TRACES_KEPT - 1]]
        self._calls = {key: found for key, found in self._calls.items() if found[0] is not family}
        return entry.trace

    def _attempt(
        self, outline: Any, tensors: list[Tensor], objects: list[Any], pattern: Pattern
    ) -> tuple[Surroundings | None, Trace | Exception]:
        """Trace the function. Whatever it changed meanwhile is changed back."""
        outcome: Trace | Exception
        try:
            surroundings = Surroundings([self.dygraph_function, *objects])
        except CaptureError as error:
            return None, error
        with _tracing:
            before = state.forward_of
            state.forward_of = state.refusal = None
            try:
                with _watcher.watching(surroundings):
                    function = self.dygraph_function
                    outcome = Trace(function, outline, tensors, pattern, self._full_graph)
                outcome = state.refusal or outcome  # the function may have caught it
            except Exception as error:
                outcome = state.refusal or error
            except BaseException:
                surroundings.undo()
                raise
            finally:
                state.forward_of, state.refusal = before, None
            if name := surroundings.side_effect():
                if isinstance(outcome, Trace):
                    outcome = _SideEffect(f"it changes {name}, which lives outside it")
                    outcome.line = surroundings.line_of(name)
                surroundings.undo()
        surroundings.seal()
        return surroundings, outcome

    def _refuse(self, error: Exception, line: str | None = None) -> Any:
        """Raises with `full_graph`, and else returns None."""
        if self._full_graph:
            message = self._note(f"cannot be one graph: {error}", line)
            raise CaptureError(f"to_static: {message}").with_traceback(error.__traceback__)
        self._note(f"runs eagerly: {error}", line)


def is_excluded(function: Any) -> bool:
    return getattr(function, "_not_to_static", False) is True


def _places(tensors: list[Tensor]) -> tuple[int, ...]:
    """Which arguments are one and the same tensor."""
    ids = list(map(id, tensors))
    return tuple(map(ids.index, ids))


def _device_for(tensors: list[Tensor]) -> Any:
    """Where a call with these arguments is expected to run."""
    found = (devices.of(x._carrier()._data) for x in tensors if x.is_cuda or x.ndim)
    return next(found, devices.current())


def _with_tensors(value: Any) -> Any:
    """With `full_graph`, as in Paddle, an array is taken for a tensor."""
    if type(value) in (list, tuple):
        return type(value)(map(_with_tensors, value))
    if type(value) is dict:
        return {key: _with_tensors(item) for key, item in value.items()}
    return to_tensor(value) if type(value) is np.ndarray else value
