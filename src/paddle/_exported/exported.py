"""A loaded model."""

from __future__ import annotations

import functools
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import devices, sizes
from oarlock.core.dtypes import DType
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, data_of, wrap
from oarlock.formats.model import Model, walk
from oarlock.graph import ir
from oarlock.graph.ir import Graph, Node, Var
from oarlock.primitives import writes
from paddle._exported.interpreter import Interpreter

Shapes = tuple[tuple[int, ...], ...]


class Input(NamedTuple):
    """An unknown size is -1."""

    name: str
    shape: tuple[int, ...]
    dtype: DType


class _Trace(NamedTuple):
    nodes: list[Node]
    inputs: list[Var]
    outputs: list[Var]
    weights: dict[Var, str]


def _dense(array: Any, requirement: Any) -> Any:
    """In C order; on the host, with another of NumPy's requirements."""
    if type(array) is np.ndarray:
        return np.require(array, None, ("C", requirement))
    return array if array.flags.c_contiguous else array.copy()


class Exported:
    """Making one traces its program, which raises if the operators do not fit each other."""

    def __init__(self, model: Model, arrays: Mapping[str, np.ndarray]) -> None:
        self.model = model
        self.inputs = [Input(name, x.shape, x.dtype) for name, x in model.inputs.items()]  # type: ignore[arg-type]
        self.output_names = list(model.outputs)
        self.parameters = {name: wrap(arrays[name]) for name in model.parameters}
        self.operators = Counter(operation.name for operation in walk(model.operations))
        self._interpreter = Interpreter(model)
        self._declared = tuple(given.shape for given in self.inputs)
        self._trace = functools.lru_cache(8)(self._record)
        self.outputs = [
            Input(name, tuple(n if type(n) is int else -1 for n in var.shape), wrap(var).dtype)
            for name, var in zip(self.output_names, self._trace(self._declared).outputs)
        ]

    @property
    def is_repeatable(self) -> bool:
        """Whether a second call with the same inputs gives the same, and does nothing else."""
        nodes = self._trace(self._declared).nodes
        return not (self._interpreter.changed or any(node.primitive.impure for node in nodes))

    def __call__(
        self, *inputs: Tensor, parameters: Mapping[str, Tensor] | None = None
    ) -> list[Tensor]:
        """The outputs. `parameters` stand in for its own."""
        self._check(list(map(data_of, inputs)))
        given, count = self.parameters if parameters is None else parameters, len(self.outputs)
        results = self._interpreter.run(inputs, given)
        with using(state.graph, grad=False):
            for name, value in zip(self._interpreter.changed, results[count:]):
                writes.write(given[name], value, counted=False)
        return results[:count]

    def _check(self, arrays: Sequence[Any]) -> None:
        if len(arrays) != len(self.inputs):
            names = [given.name for given in self.inputs]
            raise ValueError(f"the model takes the inputs {names}, got {len(arrays)}")
        for array, (name, shape, dtype) in zip(arrays, self.inputs):
            if array.dtype != dtype.numpy or array.ndim != len(shape):
                raise ValueError(
                    f"the model's input {name!r} must be {dtype.label}{list(shape)}, "
                    f"got {array.dtype}{list(array.shape)}"
                )

    def _record(self, shapes: Shapes) -> _Trace:
        graph = Graph(aliasing=False)
        inputs = [
            graph.input(tuple(sizes.unknown() if n < 0 else n for n in shape), given.dtype.numpy)
            for shape, given in zip(shapes, self.inputs)
        ]
        weights = {n: graph.input(x._shape, x._data.dtype) for n, x in self.parameters.items()}
        changing = [weights[name] for name in self._interpreter.changed]
        fixed = {
            x._data: name for name, x in weights.items() if name not in self._interpreter.changed
        }
        autocast, state.autocast = state.autocast, None
        try:
            with using(graph, grad=False):
                outputs = list(map(data_of, self._interpreter.run(inputs, weights)))
        finally:
            state.autocast = autocast
        effects = [node.outputs[0] for node in graph.nodes() if node.primitive.impure]
        nodes = ir.prune(graph.nodes(), [*outputs, *effects])
        return _Trace(nodes, list(map(data_of, inputs + changing)), outputs, fixed)

    def compile(self, device: Any = devices.HOST) -> Callable[..., list[np.ndarray]]:
        """A function from an array for each input to the outputs, for any number of threads.

        It takes arrays of any device, and runs on `device`, where the outputs stay.

        The parameters must not change afterwards. As in Paddle, an input may have other sizes than
        those that the program declares, if its operators can take them.
        """
        from oarlock.runtime.executable import Executable, frozen

        lock, count = threading.Lock(), len(self.outputs)
        memory = [self.parameters[name]._data for name in self._interpreter.changed]

        @functools.lru_cache(8)
        def executable(shapes: Shapes) -> Executable:
            nodes, inputs, outputs, names = self._trace(shapes)
            weights = {var: self.parameters[name]._data for var, name in names.items()}
            return frozen(nodes, inputs, outputs, weights)

        def run(*arrays: np.ndarray) -> list[np.ndarray]:
            self._check(arrays)
            shapes = tuple(
                tuple(want if want == have else -1 for want, have in zip(shape, array.shape))
                for shape, array in zip(self._declared, arrays)
            )
            given = [_dense(devices.moved(array, device), "A") for array in arrays]
            with lock:
                compiled = devices.call_on(devices.HOST, executable, shapes)
                if memory:  # a program that changes its parameters runs one call at a time
                    results = devices.call_on(device, compiled, [*given, *memory], {})
                    memory[:] = results[count:]
            results = results[:count] if memory else devices.call_on(device, compiled, given, {})
            return [_dense(result, "W") for result in results]

        executable(self._declared)
        return run
