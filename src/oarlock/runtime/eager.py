"""Eager calls on large tensors, each run as a small compiled graph."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, events, memory
from oarlock.core.primitive import Primitive
from oarlock.core.state import settings, state
from oarlock.core.tensor import Tensor
from oarlock.graph.ir import Graph, Node, Var
from oarlock.primitives import maps
from oarlock.runtime import capture
from oarlock.runtime.plan import Plan, Planner
from oarlock.runtime.steps import Shortcut

_SIGNATURES_KEPT = 2048
_TYPE = operator.attrgetter("shape", "dtype")
_FACTS = operator.attrgetter("shape", "strides", "dtype")


@functools.lru_cache(_SIGNATURES_KEPT)
def _primitive_plan(
    primitive: Primitive, operands: tuple[Any, ...], params: tuple[Any, ...], target: Any = None
) -> tuple[Plan, Shortcut | None]:
    inputs = {Var(shape, dtype): (shape, strides) for shape, strides, dtype in operands}
    types = primitive.infer(*inputs, **dict(params))
    outputs = [Var(*one) for one in (types if type(types) is list else [types])]
    node = Node(primitive, list(inputs), outputs, dict(params))
    planner = Planner([node], list(inputs), outputs, (), primitive is maps.copy, None, target)
    plan = planner(list(inputs.values()))
    return plan, plan.shortcut()


def run_primitive(
    primitive: Primitive, arrays: Sequence[np.ndarray], params: dict[str, Any]
) -> Any:
    operands = tuple(map(_FACTS, arrays))
    plan, shortcut = _primitive_plan(primitive, operands, tuple(params.items()))
    if shortcut and not (settings.debug or events.listeners):
        result = shortcut(arrays)
        if result is not None:
            return result
    return plan.run(arrays)[0]


@functools.cache
def _gpu_modules() -> tuple[Any, Any]:
    from oarlock.cuda import unfused
    from oarlock.runtime.gpu_steps import Target

    return Target, unfused


def run_on_gpu(
    primitive: Primitive, arrays: Sequence[Any], params: dict[str, Any], gpu: Any = None
) -> Any:
    """Whatever its size, it runs as a plan if it fuses."""
    for array in arrays:
        if type(array) not in devices.ARRAYS:
            raise array.misuse()
    gpu = gpu or devices.shared_by(arrays, strict=state.device is None)
    targets, unfused = _gpu_modules()
    target = targets.of(gpu)
    if primitive.role not in (None, "view") or target.offers(primitive.name):
        arrays = devices.gathered(arrays, gpu)
        facts = tuple(map(_FACTS, arrays))
        results = _primitive_plan(primitive, facts, tuple(params.items()), target)[0].run(arrays)
        return results[0] if len(results) == 1 else tuple(results)
    types = primitive.infer(*arrays, **params)
    if primitive.role == "view":
        return primitive.kernel(*arrays, **params)
    for shape, dtype in types if type(types) is list else [types]:
        if None not in shape:
            memory.check_allocation(shape, dtype)
    results = [devices.moved(a, gpu) for a in unfused.run(gpu, primitive, arrays, params, types)]
    return tuple(results) if type(types) is list else results[0]


def exact_key(value: Any) -> Any:
    """A key under which 1, 1.0 and True differ, and so do 0.0 and -0.0."""
    return (type(value), value, repr(value) if value == 0 else None)


@functools.lru_cache(_SIGNATURES_KEPT)
def _traced(function: Callable[..., Any], signature: tuple[Any, ...], *_: Any) -> Any:
    graph = Graph()
    arguments = [
        capture.stand_in(graph, *entry[1:]) if entry[0] is Tensor else entry[1]
        for entry in signature
    ]
    return capture.trace(function, graph, arguments)


def run_function(
    function: Callable[..., Any], arguments: Sequence[Any], spent: Sequence[int] = ()
) -> Any:
    """Call a pure function of tensors and hashable values through its compiled graph."""
    signature, tensors, recording = [], [], state.grad
    for argument in arguments:
        if isinstance(argument, Tensor):
            if type(argument._data) not in devices.ARRAYS:
                raise argument._data.misuse()
            tensors.append(argument)
            carries_gradient = recording and argument._node is not None
            signature.append((Tensor, *_TYPE(argument._data), carries_gradient))
        else:
            signature.append(exact_key(argument))
    captured, several = _traced(function, tuple(signature), dtypes.default())
    spare = {}
    for var, index in zip(captured.outputs, () if recording else spent):
        if arguments[index] is not None and memory.is_sole_user(arguments[index]):
            spare[var] = id(arguments[index]._data)
    results = captured(tensors, spare)
    return tuple(results) if several else results[0]
