"""The handles through which arrays go into a predictor and come out."""

from __future__ import annotations

import operator
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from oarlock.core import devices, dtypes, memory, tensor
from oarlock.core.dtypes import DType
from paddle.inference._facts import DataType
from paddle.inference._outputs import Outputs


@dataclass
class Request:
    """One thread's inputs and outputs, by name. `shapes` are those asked for but not yet filled."""

    inputs: dict[str, np.ndarray | tensor.Tensor] = field(default_factory=dict)
    shapes: dict[str, list[int]] = field(default_factory=dict)
    outputs: Outputs = field(default_factory=Outputs)


class Requests:
    """A thread that feeds a predictor has a Request of its own, so that calls never mix.

    A thread that has never fed it works on that of the latest feeder: one thread may feed, and
    another run. An input that is set once, in any thread, holds for the threads that come later.
    """

    def __init__(self) -> None:
        self._local = threading.local()
        self._latest = Request()

    def current(self) -> Request:
        return getattr(self._local, "request", self._latest)

    def to_feed(self) -> Request:
        if not hasattr(self._local, "request"):
            self._local.request = Request(self._latest.inputs.copy())
        self._latest = self._local.request
        return self._local.request


def array_of(value: np.ndarray | tensor.Tensor) -> np.ndarray:
    return value._data if isinstance(value, tensor.Tensor) else value


def check_tensor(caller: str, value: object) -> tensor.Tensor:
    if not (isinstance(value, tensor.Tensor) and type(value._data) in devices.ARRAYS):
        raise TypeError(f"{caller}: needs a Tensor with values, got {type(value).__name__}")
    return value


class Tensor:
    """An input or an output of a predictor. Any number of threads can use one handle at once."""

    def __init__(self, requests: Requests, name: str, declared: DType | None) -> None:
        """Only an input has a `declared` dtype."""
        self._requests, self._name, self._declared = requests, name, declared

    def _array(self) -> np.ndarray | None:
        request = self._requests.current()
        if self._declared is None:
            return request.outputs.described(self._name)
        value = request.inputs.get(self._name)
        return None if value is None else array_of(value)

    def _request(self, caller: str) -> Request:
        if self._declared is None:
            raise RuntimeError(f"{caller}: {self._name!r} is an output, which only `run` can set")
        return self._requests.to_feed()

    def _fill(self, caller: str, value: np.ndarray | tensor.Tensor) -> None:
        request = self._request(caller)
        request.inputs[self._name] = value
        request.shapes.pop(self._name, None)

    def reshape(self, shape: Iterable[int], /) -> None:
        """Announces a shape. It is never needed, since the next array brings its own."""
        self._request("reshape").shapes[self._name] = list(map(operator.index, shape))

    def copy_from_cpu(self, data: np.ndarray) -> None:
        """Feeds a copy of the array."""
        if not isinstance(data, np.ndarray) or data.dtype.kind in "OSUMm":
            kind = data.dtype if isinstance(data, np.ndarray) else type(data).__name__
            raise TypeError(f"copy_from_cpu: needs a NumPy array of numbers, got {kind}")
        if not data.dtype.isnative:
            data = data.astype(data.dtype.newbyteorder())
        self._fill("copy_from_cpu", memory.copy(data))

    def share_external_data(self, data: tensor.Tensor) -> None:
        """Feeds the tensor itself: each run reads the values that it has by then."""
        self._fill("share_external_data", check_tensor("share_external_data", data))

    def copy_to_cpu(self) -> np.ndarray:
        """A new array with the values."""
        outputs = self._requests.current().outputs
        if self._declared is None and outputs.described(self._name) is not None:
            return outputs.take(self._name)
        if (array := self._array()) is None or self._declared is None:
            lack = "the predictor has not run" if self._declared is None else "it was not fed"
            raise RuntimeError(f"copy_to_cpu: {self._name!r} has no values, since {lack}")
        return memory.copy(devices.to_host(array))

    def shape(self) -> list[int]:
        """[0] until there are values or a `reshape`."""
        announced = self._requests.current().shapes.get(self._name)
        if announced is not None and self._declared is not None:
            return list(announced)
        return [0] if (array := self._array()) is None else list(array.shape)

    def type(self) -> DataType:
        """That of the values. Until there are some, an input has the type that the model wants."""
        array = self._array()
        dtype = (self._declared or dtypes.float32).numpy if array is None else array.dtype
        if dtype.name.upper() not in DataType.__members__:
            raise TypeError(f"type: {self._name!r} holds {dtype}, for which there is no DataType")
        return DataType[dtype.name.upper()]

    def lod(self) -> list[list[int]]:
        return []

    def set_lod(self, lod: list[list[int]], /) -> None:
        if lod:
            raise NotImplementedError("set_lod: tensors with levels of detail are not supported")
