"""Eager calls on large tensors, each run as a small compiled graph."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes
from oarlock.core.primitive import Primitive
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.graph.ir import Graph, Node, Var
from oarlock.primitives import maps
from oarlock.runtime import capture
from oarlock.runtime.plan import Plan

_SIGNATURES_KEPT = 2048


@functools.lru_cache(_SIGNATURES_KEPT)
def _primitive_plan(
    primitive: Primitive, operands: tuple[Any, ...], params: tuple[Any, ...]
) -> Plan:
    inputs = {Var(shape, dtype): (shape, strides) for shape, strides, dtype in operands}
    outputs = [Var(*primitive.infer(*inputs, **dict(params)))]
    node = Node(primitive, list(inputs), outputs, dict(params))
    return Plan([node], inputs, outputs, {}, contiguous=primitive is maps.copy)


def run_primitive(
    primitive: Primitive, arrays: Sequence[np.ndarray], params: dict[str, Any]
) -> Any:
    operands = tuple([(array.shape, array.strides, array.dtype) for array in arrays])
    return _primitive_plan(primitive, operands, tuple(params.items())).run(arrays)[0]


class _Operand(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype
    carries_gradient: bool


def exact_key(value: Any) -> Any:
    """A key under which 1, 1.0 and True differ, and so do 0.0 and -0.0."""
    return (type(value), value, repr(value) if value == 0 else None)


@functools.lru_cache(_SIGNATURES_KEPT)
def _traced(function: Callable[..., Any], signature: tuple[Any, ...], *_: Any) -> Any:
    graph = Graph()
    arguments = [
        capture.stand_in(graph, *entry) if type(entry) is _Operand else entry[1]
        for entry in signature
    ]
    return capture.trace(function, graph, arguments)


def run_function(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Call a pure function of tensors and hashable values through its compiled graph."""
    signature, tensors, recording = [], [], state.grad
    for argument in arguments:
        if isinstance(argument, Tensor):
            data = argument._data
            if type(data) is not np.ndarray:
                raise data.misuse()
            tensors.append(argument)
            signature.append(
                _Operand(data.shape, data.dtype, recording and argument._node is not None)
            )
        else:
            signature.append(exact_key(argument))
    captured, several = _traced(function, tuple(signature), dtypes.default())
    results = captured(tensors)
    return tuple(results) if several else results[0]
