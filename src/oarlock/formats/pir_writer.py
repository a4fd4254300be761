"""Writing a program in the JSON form of Paddle 3, and the file of its parameters."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from typing import IO, Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.formats import dense_tensor
from oarlock.formats.model import Block, Model, Operation, Value

Json = dict[str, Any]

_VERSION = 4
TYPES = {
    dtypes.bool_: "bool",
    dtypes.uint8: "ui8",
    dtypes.int8: "i8",
    dtypes.int16: "i16",
    dtypes.int32: "i32",
    dtypes.int64: "i64",
    dtypes.float16: "f16",
    dtypes.bfloat16: "bf16",
    dtypes.float32: "f32",
    dtypes.float64: "f64",
    dtypes.complex64: "c64",
    dtypes.complex128: "c128",
}
_WIDE = {
    "all": "axis",
    "any": "axis",
    "bicubic_interp": "scale",
    "bilinear_interp": "scale",
    "embedding": "padding_idx",
    "fft_c2c": "axes",
    "fft_c2r": "axes last_dim_size",
    "fft_r2c": "axes",
    "full": "value",
    "full_int_array": "value",
    "assign_value_": "values",
    "group_norm": "epsilon",
    "leaky_relu": "negative_slope",
    "logit": "eps",
    "nearest_interp": "scale",
    "pad3d": "pad_value",
    "pool2d": "strides paddings",
    "pool3d": "kernel_size strides paddings",
    "repeat_interleave_with_tensor_index": "output_size",
    "slice": "axes infer_flags decrease_axis",
    "softplus": "beta threshold",
}
"""The attributes whose numbers have 64 bits. All others have 32."""
_SHAPES = {("data", "shape"), ("full", "shape")}
_PLACED = {"arange", "assign_value_", "data", "full", "full_int_array", "gaussian", "uniform"}
_DIALECTS = {"combine": 0, "split": 0, "yield": 2}


def _attribute(value: Any, bits: int = 32) -> Json:
    if isinstance(value, (list, tuple)):
        return {"#": "0.a_array", "D": [_attribute(item, bits) for item in value]}
    if value is None or isinstance(value, DType):
        return {"#": "1.a_dtype", "D": value.label if value else "Undefined(ALL_DTYPE)"}
    if isinstance(value, float) and not math.isfinite(value):
        word = "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"
        return {"#": f"0.a_f{bits}", "VD": word}
    kinds = {bool: "bool", str: "str", int: f"i{bits}", float: f"f{bits}"}
    return {"#": f"0.a_{kinds[type(value)]}", "D": value}


def _attributes(name: str, attributes: Mapping[str, Any]) -> list[Json]:
    wide, written = _WIDE.get(name, "").split(), {}
    for key, value in attributes.items():
        if (name, key) in _SHAPES:
            written[key] = {"#": "1.a_intarray", "D": list(value)}
        else:
            written[key] = _attribute(value, 64 if key in wide else 32)
    if name in _PLACED:
        written["place"] = {"#": "1.a_place", "D": [int(name != "data"), 0, ""]}
    return [{"AT": value, "N": key} for key, value in written.items()]


def _type(value: Value | list[Value]) -> Json:
    if isinstance(value, list):
        return {"#": "0.t_vec", "D": list(map(_type, value))}
    assert value.dtype is not None and value.shape is not None
    element = {"#": f"0.t_{TYPES[value.dtype]}"}
    return {"#": "0.t_dtensor", "D": [element, list(value.shape), "NCHW", [], 0]}


def _stops(value: Value | list[Value]) -> bool:
    return all(map(_stops, value)) if isinstance(value, list) else value.stop_gradient


class _Writer:
    """Results are numbered from 1 up, and the arguments of blocks from -1 down."""

    def __init__(self) -> None:
        self._numbers: dict[Value, int] = {}
        self._results, self._arguments = itertools.count(1), itertools.count(-1, -1)
        self._regions = itertools.count()

    def _result(self, value: Value | list[Value]) -> Json:
        number = next(self._results)
        if isinstance(value, Value):
            self._numbers[value] = number
        return {"%": number, "TT": _type(value)}

    def _entry(
        self, name: str, operands: Sequence[int], results: Sequence[Any], attributes: Json
    ) -> Json:
        flags = {"stop_gradient": list(map(_stops, results))} if results else {}
        return {
            "#": f"{_DIALECTS.get(name, 1)}.{name}",
            "A": _attributes(name, attributes),
            "I": [{"%": number} for number in operands],
            "O": list(map(self._result, results)),
            "OA": _attributes("", {"persistable": [True]} | flags if name == "fetch" else flags),
        }

    def _operand(self, operand: Any, entries: list[Json]) -> int:
        """Its number. A constant or a list gets an operation of its own first."""
        if operand is None or isinstance(operand, Value):
            return self._numbers[operand] if operand else 0
        if not isinstance(operand, list):
            dtype = dtypes.int32 if isinstance(operand, int) else dtypes.float64
            attributes = {"shape": [1], "value": float(operand), "dtype": dtype}
            entry = self._entry("full", [], [Value((1,), dtype, False, True)], attributes)
        elif operand and isinstance(operand[0], Value):
            entry = self._entry("combine", [self._numbers[x] for x in operand], [operand], {})
        else:
            made = Value((len(operand),), dtypes.int64, False, True)
            entry = self._entry(
                "full_int_array", [], [made], {"value": operand, "dtype": made.dtype}
            )
        entries.append(entry)
        return entry["O"][0]["%"]

    def _write(self, operation: Operation, entries: list[Json]) -> None:
        operands = [self._operand(operand, entries) for operand in operation.operands]
        entry = self._entry(operation.name, operands, operation.results, operation.attributes)
        if operation.blocks:
            entry["regions"] = [
                self.region(block.arguments, [*block.operations, _yield(block)], [])
                for block in operation.blocks
            ]
        entries.append(entry)
        for result, written in zip(operation.results, entry["O"]):
            if isinstance(result, list):
                entries.append(self._entry("split", [written["%"]], result, {}))

    def parameter(self, name: str, value: Value) -> Json:
        flags = [1, int(value.stop_gradient), int(not value.stop_gradient)]
        result = self._result(value)
        return {"#": "p", "A": [0, 1, 1, name], "DA": [], "O": result, "OA": flags, "QA": []}

    def region(
        self, arguments: Sequence[Value], operations: Sequence[Operation], entries: list[Json]
    ) -> Json:
        number = next(self._regions)
        self._numbers.update(zip(arguments, self._arguments))
        declared = [{"#": self._numbers[value], "TT": _type(value)} for value in arguments]
        for operation in operations:
            self._write(operation, entries)
        block = {"#": f"block_{number}", "args": declared, "ops": entries}
        return {"#": f"region_{number}", "blocks": [block]}


def _yield(block: Block) -> Operation:
    return Operation("yield", list(block.results), [])


def program_bytes(model: Model) -> bytes:
    """The content of a `.json` file. Every Value must have a shape and a dtype."""
    writer = _Writer()
    parameters = [writer.parameter(name, value) for name, value in model.parameters.items()]
    feeds = [
        Operation("data", [], [value], {"name": name, "shape": value.shape, "dtype": value.dtype})
        for name, value in model.inputs.items()
    ]
    fetches = [
        Operation("fetch", [x], [Value(x.shape, x.dtype, False, _stops(x))], {"name": n, "col": at})
        for at, (n, x) in enumerate(model.outputs.items())
    ]
    whole = {
        "base_code": {"magic": "pir", "trainable": True, "version": _VERSION},
        "program": {
            "regions": [writer.region([], [*feeds, *model.operations, *fetches], parameters)]
        },
    }
    return json.dumps(whole, separators=(",", ":"), allow_nan=False).encode()


def write_parameters(file: IO[bytes], arrays: Mapping[str, np.ndarray]) -> None:
    """The content of a `.pdiparams` file."""
    for name in sorted(arrays):
        dense_tensor.write(file, arrays[name])
