"""Tracing a Layer or a function for export, and the options that `jit.save` and ONNX share."""

from __future__ import annotations

import inspect
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes, symbolic
from oarlock.core.errors import CaptureError
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.graph.ir import Graph, Var
from paddle._export.program import Source, unique
from paddle.jit import _structure
from paddle.jit._function import StaticFunction
from paddle.jit._trace import run_whole
from paddle.nn import Layer
from paddle.static import InputSpec
from paddle.tensor.creation import to_tensor

_OPTIONS = {
    "clip_extra",
    "combine_params",
    "input_names_after_prune",
    "output_spec",
    "separate_parameters",
    "skip_forward",
    "skip_prune_program",
    "with_hook",
}


def checked_prefix(caller: str, path: Any) -> str:
    prefix = os.fspath(path)
    if not os.path.basename(prefix):
        raise ValueError(f"{caller}: the path must end in the start of a file name, got {prefix!r}")
    return prefix


def check_arguments(caller: str, target: Any, input_spec: Any, options: Mapping[str, Any]) -> None:
    if not callable(target) or isinstance(target, type):
        raise TypeError(f"{caller}: needs a Layer or a function, got {type(target).__name__}")
    if not isinstance(input_spec, (list, tuple, type(None))):
        raise TypeError(f"{caller}: input_spec must be a list or tuple, got {input_spec!r}")
    if unknown := sorted(options.keys() - _OPTIONS):
        raise ValueError(f"{caller}: unknown options {unknown}; it has {sorted(_OPTIONS)}")
    if options.get("separate_parameters"):
        raise NotImplementedError(f"{caller}: separate_parameters is not supported")


def compiled(function: Any) -> StaticFunction | None:
    """What `to_static` has made of a function or a method."""
    inner = getattr(function, "__func__", function)
    return inner if isinstance(inner, StaticFunction) else None


def _latest_call(function: Any) -> tuple[Any, Any] | None:
    """The latest kind of call of a compiled function, with an InputSpec for each tensor."""
    owner = getattr(function, "__self__", None)
    for ((outline, *_), *kinds), family in reversed(compiled(function)._families.items()):  # type: ignore[union-attr]
        specs: Any = [InputSpec(s, dtypes.of(kind[1])) for s, kind in zip(family.pattern, kinds)]
        args, kwargs = _structure.rebuild(outline, iter(specs)) if outline else (specs, {})
        if owner is None:
            return args, kwargs
        if args[0] is owner:
            return args[1:], kwargs
    return None


def _arguments(caller: str, target: Any, function: Any, input_spec: Any) -> tuple[Any, Any]:
    if input_spec is None and (static := compiled(function)):
        input_spec = static._input_spec
        if input_spec is None and (latest := _latest_call(function)):
            return latest
    if input_spec is None and hasattr(target, "_input_spec"):  # a TranslatedLayer
        input_spec = target._input_spec()
    args = input_spec or ()
    try:
        inspect.signature(getattr(function, "forward", function)).bind(*args)
    except TypeError as error:
        problem = "needs an input_spec" if input_spec is None else "input_spec does not fit"
        raise ValueError(f"{caller}: {problem}: {error}") from None
    return args, {}


@contextmanager
def _evaluating(target: Any) -> Iterator[None]:
    owner = target if isinstance(target, Layer) else None
    modes = [(x, x.training) for x in owner.sublayers(include_self=True)] if owner else []
    try:
        for layer, _ in modes:
            layer.training = False
        yield
    finally:
        for layer, training in modes:
            layer.training = training


def _parameter_names(function: Callable[..., Any]) -> Iterator[str]:
    for parameter in inspect.signature(function).parameters.values():
        many = parameter.kind is parameter.VAR_POSITIONAL
        yield from itertools.repeat(parameter.name) if many else [parameter.name]


def _selected(caller: str, outputs: list[Var], chosen: Any) -> list[Var]:
    if not isinstance(chosen, (list, tuple)):
        raise TypeError(f"{caller}: output_spec must be a list, got {type(chosen).__name__}")
    if not all(type(index) is int for index in chosen):
        raise NotImplementedError(f"{caller}: output_spec must hold the positions of outputs")
    if not all(0 <= index < len(outputs) for index in chosen):
        raise ValueError(f"{caller}: output_spec is {chosen}, but there are {len(outputs)} outputs")
    return [outputs[index] for index in chosen]


def _outputs(graph: Graph, result: Any) -> Iterator[Var]:
    """Its tensors and unknown sizes. A dict gives them in the order of its keys."""
    if isinstance(result, Mapping):
        result = [result[key] for key in sorted(result)]
    if isinstance(result, (list, tuple)):
        for item in result:
            yield from _outputs(graph, item)
    elif type(result) is symbolic.SymbolicInt:
        yield graph.size_tensor(result.dim)._data
    else:
        tensors: list[Tensor] = []
        _structure.flatten(result, tensors, [])
        yield from (graph.traced(tensor)._data for tensor in tensors)


def trace(
    caller: str,
    target: Any,
    input_spec: Sequence[Any] | None,
    options: Mapping[str, Any],
    method: str = "forward",
) -> Source:
    """A function, or a Layer's method in evaluation mode, as one graph for all sizes."""
    function = getattr(target, method) if isinstance(target, Layer) else target
    args, kwargs = _arguments(caller, target, function, input_spec)
    graph, inputs = Graph(), dict[str, Var]()
    graph.assumptions = symbolic.Assumptions(whole=True)

    def fed(spec: Any, name: str) -> Any:
        if type(spec) in (list, tuple):
            return type(spec)(fed(item, f"{name}_{at}") for at, item in enumerate(spec))
        if type(spec) is dict:
            return {key: fed(item, str(key)) for key, item in spec.items()}
        if isinstance(spec, (Tensor, np.ndarray)):
            spec = InputSpec(list(spec.shape), to_tensor(spec).dtype)
        if not isinstance(spec, InputSpec):
            return spec
        if spec.name in inputs:
            raise ValueError(f"{caller}: two inputs are named {spec.name!r}")
        shape = tuple(sizes.unknown() if size == -1 else size for size in spec.shape)
        tensor = graph.input(shape, spec.dtype.numpy)
        inputs[spec.name or unique(name, inputs)] = tensor._data
        return tensor

    is_forward = isinstance(target, Layer) and method == "forward"
    with _evaluating(getattr(target, "__self__", target)), using(graph, grad=True):
        args = list(map(fed, args, _parameter_names(function)))
        try:
            result = run_whole(target if is_forward else function, args, fed(kwargs, ""))
        except CaptureError as error:
            refusal = CaptureError(f"{caller}: it cannot be one graph: {error}")
            raise refusal.with_traceback(error.__traceback__) from None
        outputs = list(_outputs(graph, result))
    if options.get("output_spec") is not None:
        outputs = _selected(caller, outputs, options["output_spec"])
    if not outputs:
        raise ValueError(f"{caller}: it returns no tensor")
    kept = options.get("input_names_after_prune")
    if kept is None:
        return Source(graph, inputs, outputs)
    if unknown := sorted(set(kept) - inputs.keys()):
        raise ValueError(f"{caller}: {unknown} are not among the inputs {list(inputs)}")
    others = {var: name for name, var in inputs.items() if name not in kept}
    return Source(graph, {n: var for n, var in inputs.items() if n in kept}, outputs, others)
