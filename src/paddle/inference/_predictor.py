"""A loaded model, compiled once for every size of input and for every thread."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Collection, Sequence
from typing import NoReturn, overload

import numpy as np

from oarlock.core import devices, memory, tensor
from paddle import _exported
from paddle.device.places import as_device
from paddle.inference import _threads
from paddle.inference._config import Config
from paddle.inference._handles import Request, Requests, Tensor, array_of, check_tensor
from paddle.inference._outputs import Outputs


class Predictor:
    """Runs an exported model. Any number of threads can use one predictor at once."""

    def __init__(self, config: Config, /) -> None:
        if not isinstance(config, Config):
            raise TypeError(f"create_predictor: needs a Config, got {type(config).__name__}")
        if config._used:
            raise ValueError("create_predictor: a Config serves once; copy it with Config(config)")
        self._device = as_device(config._place)
        model = devices.call_on(devices.HOST, _exported.load, *config._sources())
        self._inputs = {name: dtype for name, _, dtype in model.inputs}
        self._outputs = list(model.output_names)
        self._function = devices.call_on(devices.HOST, model.compile, self._device)
        self._threads = _threads.allowed(config._threads)
        self._gives_away = model.is_repeatable and self._device is devices.HOST
        self._requests = Requests()
        config._used = True

    def get_input_names(self) -> list[str]:
        return list(self._inputs)

    def get_output_names(self) -> list[str]:
        return list(self._outputs)

    def get_input_handle(self, name: str, /) -> Tensor:
        _check_name("input", name, self._inputs)
        return Tensor(self._requests, name, self._inputs[name])

    def get_output_handle(self, name: str, /) -> Tensor:
        _check_name("output", name, self._outputs)
        return Tensor(self._requests, name, None)

    @overload
    def run(self) -> None: ...
    @overload
    def run(self, inputs: Sequence[tensor.Tensor]) -> list[tensor.Tensor]: ...

    def run(self, inputs: Sequence[tensor.Tensor] | None = None) -> list[tensor.Tensor] | None:
        """Computes from the input handles into the output handles, or from tensors to tensors.

        The tensors go by their names if those are the inputs' names, and otherwise in order.
        """
        if inputs is None:
            self._compute(self._requests.current())
            return None
        if not isinstance(inputs, list | tuple):
            raise TypeError(f"run: needs a list of Tensors, got {type(inputs).__name__}")
        if len(inputs) != len(self._inputs):
            raise ValueError(f"run: the model takes {list(self._inputs)}, got {len(inputs)} inputs")
        named = {check_tensor("run", x)._name or "": x for x in inputs}
        request = self._requests.to_feed()
        request.inputs.update(
            named if named.keys() == self._inputs.keys() else zip(self._inputs, inputs)
        )
        request.shapes.clear()
        results = [tensor.wrap(memory.copy(array)) for array in self._compute(request)]
        for result, name in zip(results, self._outputs):
            result._name = name
        return results

    def _compute(self, request: Request) -> list[np.ndarray]:
        request.outputs = Outputs()  # so that a failed run leaves no stale results
        if missing := [name for name in self._inputs if name not in request.inputs]:
            raise ValueError(f"run: the inputs {missing} were not fed")
        fed = [request.inputs[name] for name in self._inputs]
        arrays = list(map(array_of, fed))
        results = self._call(arrays)
        lasting = self._gives_away and all(type(value) is np.ndarray for value in fed)
        again = functools.partial(self._repeat, arrays) if lasting else None
        request.outputs = Outputs(dict(zip(self._outputs, results)), arrays, again)
        return results

    def _call(self, arrays: list[np.ndarray]) -> list[np.ndarray]:
        with _threads.limited_to(self._threads):
            return self._function(*arrays)

    def _repeat(self, arrays: list[np.ndarray]) -> dict[str, np.ndarray]:
        """For a caller who reads an output twice, and who gets copies from now on."""
        self._gives_away = False
        return dict(zip(self._outputs, self._call(arrays)))

    def clone(self) -> Predictor:
        """A predictor with handles of its own, which shares the weights and the compiled code."""
        twin = copy.copy(self)
        twin._requests = Requests()
        return twin

    def clear_intermediate_tensor(self) -> None:
        """Without effect: no intermediate result outlives its run."""

    def try_shrink_memory(self) -> int:
        """Without effect: a run's memory goes back to a bounded pool. Returns the 0 bytes freed."""
        return 0

    def register_output_hook(self, hook: object, /) -> NoReturn:
        raise NotImplementedError("a predictor's operators are fused, so they can have no hooks")

    register_input_hook = register_output_hook


def _check_name(kind: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise RuntimeError(f"get_{kind}_handle: no {kind} is named {name!r}, only {list(names)}")


def create_predictor(config: Config, /) -> Predictor:
    """Loads and checks the model that `config` names."""
    return Predictor(config)


class PredictorPool:
    """A predictor and its clones, `size` in all."""

    def __init__(self, config: Config, size: int, /) -> None:
        if operator.index(size) < 1:
            raise ValueError(f"PredictorPool: the size must be at least 1, got {size}")
        first = Predictor(Config(config) if isinstance(config, Config) else config)
        self._predictors = [first, *(first.clone() for _ in range(size - 1))]

    def retrieve(self, index: int, /) -> Predictor:
        if not 0 <= index < len(self._predictors):
            raise ValueError(f"retrieve: no predictor {index} in a pool of {len(self._predictors)}")
        return self._predictors[index]
