"""An ONNX graph in the making."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.formats.model import Value
from oarlock.primitives.creation import scalar_array

OLDEST, NEWEST = 13, 21


class LackingError(Exception):
    """ONNX has no operator for this."""


def element_type(dtype: DType | None) -> int:
    if dtype is None or dtype.is_complex or dtype.is_rare:
        raise LackingError
    return helper.np_dtype_to_tensor_dtype(dtype.numpy)


@functools.cache
def _takes(kind: str, version: int, given: tuple[DType | None, ...]) -> bool:
    """Whether an operator exists, for operands of these dtypes."""
    try:
        schema = onnx.defs.get_schema(kind, version)
    except onnx.defs.SchemaError:
        return False
    return all(
        f"tensor({onnx.TensorProto.DataType.Name(element_type(dtype)).lower()})" in formal.types
        for dtype, formal in zip(given, schema.inputs)
        if dtype
    )


class OnnxGraph:
    """An operand is a Value, the name of a result, an array, or None where it is left out.

    `needed` is the least opset that holds all nodes; they are right only if it is `version`.
    """

    def __init__(self, version: int) -> None:
        self.version = self.needed = version
        self.nodes: list[onnx.NodeProto] = []
        self.names: dict[Value, str] = {}
        self.taken: set[str] = set()
        self.arrays: dict[str, np.ndarray] = {}  # the initializers
        self.constants: dict[Value, np.ndarray] = {}  # which become initializers on use
        self._small: dict[Any, str] = {}
        self._numbers = itertools.count()

    def need(self, version: int) -> None:
        self.needed = max(self.needed, version)

    def fresh(self, stem: str) -> str:
        return next(name for n in self._numbers if (name := f"{stem}.{n}") not in self.taken)

    def name(self, operand: Any) -> str:
        if isinstance(operand, Value):
            if operand in self.constants and operand not in self.names:
                return self.name(self.constants[operand])
            if operand not in self.names:
                self.names[operand] = self.fresh("value")
            return self.names[operand]
        if not isinstance(operand, np.ndarray):
            return operand or ""
        if (key := (operand.dtype, operand.shape, operand.tobytes())) not in self._small:
            self._small[key] = name = self.fresh("constant")
            self.arrays[name] = operand
        return self._small[key]

    def several(
        self, kind: str, operands: Sequence[Any], count: int, **attributes: Any
    ) -> list[str]:
        given = tuple(x.dtype if isinstance(x, Value) else None for x in operands)
        fitting = (v for v in range(self.version, NEWEST + 1) if _takes(kind, v, given))
        if (version := next(fitting, None)) is None:
            raise LackingError
        self.need(version)
        results = [self.fresh(kind) for _ in range(count)]
        inputs = list(map(self.name, operands))
        self.nodes.append(helper.make_node(kind, inputs, results, results[0], **attributes))
        return results

    def __call__(self, kind: str, /, *operands: Any, **attributes: Any) -> str:
        return self.several(kind, operands, 1, **attributes)[0]

    def cast(self, x: Any, dtype: DType | None) -> Any:
        if isinstance(x, Value) and x.dtype is dtype:
            return x
        return self("Cast", x, to=element_type(dtype))

    def ints(self, values: Any) -> Any:
        """A list of integers, one integer, or a Value that is a vector of them."""
        if isinstance(values, Value):
            return self.cast(values, dtypes.int64)
        return np.array(values, np.int64).reshape(-1)

    def describe(self, value: Value, shape: Sequence[Any] | None = None) -> onnx.ValueInfoProto:
        shape = shape or [None if size < 0 else size for size in value.shape or ()]
        return helper.make_tensor_value_info(self.name(value), element_type(value.dtype), shape)

    @contextmanager
    def apart(self) -> Iterator[list[onnx.NodeProto]]:
        """The nodes that are made meanwhile, for a subgraph."""
        outer, self.nodes = self.nodes, []
        try:
            yield self.nodes
        finally:
            self.nodes = outer


def number(value: Any, like: Value) -> np.ndarray:
    assert like.dtype is not None
    return scalar_array(value, like.dtype)


def as_tensor(array: np.ndarray, name: str | None = None) -> onnx.TensorProto:
    return numpy_helper.from_array(np.asarray(array, order="C"), name)
