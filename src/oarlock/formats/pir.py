"""Reading the JSON program of Paddle 3.

Every object has its kind under "#", after the number of a dialect. An operator has its attributes
under "A", its operands under "I" and its results under "O"; "%" numbers a value, and 0 is none.
"""

from __future__ import annotations

import json
import math
from typing import Any

from oarlock.core import dtypes
from oarlock.formats.files import FormatError
from oarlock.formats.model import MAX_NESTING, Block, Model, Operation, Value

NEWEST_VERSION = 4
_BYTES_PER_CONTAINER = 6  # real programs have 14 or more; parsing takes memory for each
ELEMENT_TYPES = {
    "t_bool": dtypes.bool_,
    "t_ui8": dtypes.uint8,
    "t_i8": dtypes.int8,
    "t_i16": dtypes.int16,
    "t_i32": dtypes.int32,
    "t_i64": dtypes.int64,
    "t_f16": dtypes.float16,
    "t_bf16": dtypes.bfloat16,
    "t_f32": dtypes.float32,
    "t_f64": dtypes.float64,
    "t_c64": dtypes.complex64,
    "t_c128": dtypes.complex128,
    "t_f8e4m3fn": dtypes.float8_e4m3fn,
    "t_f8e5m2": dtypes.float8_e5m2,
}
_DTYPES = {dtype.label: dtype for dtype in ELEMENT_TYPES.values()} | {"Undefined(ALL_DTYPE)": None}
_NOT_FINITE = {"INF": math.inf, "-INF": -math.inf, "NaN": math.nan}
_PLAIN = {"a_bool": bool, "a_i32": int, "a_i64": int, "a_index": int, "a_str": str}
_REMARKS = {"struct_name", "op_callstack", "place"}


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise FormatError(f"it has {value!r:.40} in place of a value of type {kind.__name__}")
    return value


def _kind(item: Any) -> str:
    return _typed(item["#"], str).rpartition(".")[2]


def _integers(items: Any) -> list[int]:
    return [_typed(item, int) for item in _typed(items, list)]


def _attribute(item: Any) -> Any:
    kind = _kind(item)
    if kind in _PLAIN:
        return _typed(item["D"], _PLAIN[kind])
    if kind in ("a_f32", "a_f64"):
        return _NOT_FINITE[item["VD"]] if "VD" in item else float(item["D"])
    if kind == "a_array":
        return list(map(_attribute, _typed(item["D"], list)))
    if kind == "a_intarray":
        return _integers(item["D"])
    if kind == "a_dtype":
        return _DTYPES[item["D"]]
    if kind == "a_scalar":
        label, *parts = item["D"]
        return complex(*parts) if label.startswith("complex") else parts[0]
    return complex(*item["D"]) if kind in ("a_c64", "a_c128") else item.get("D")


def _attributes(items: Any) -> dict[str, Any]:
    named = ((_typed(item["N"], str), item["AT"]) for item in _typed(items, list))
    return {name: _attribute(item) for name, item in named if name not in _REMARKS}


def _result(item: Any, stop_gradient: bool = False) -> Any:
    """A Value of the given type, or a list of them."""
    kind = _kind(item)
    if kind == "t_vec":
        return [_typed(_result(part, stop_gradient), Value) for part in item["D"]]
    if kind not in ("t_dtensor", "t_dense_tensor_array"):
        return Value()
    element, shape = item["D"][:2]
    dtype = ELEMENT_TYPES.get(_kind(element))
    return Value(tuple(_integers(shape)), dtype, kind != "t_dtensor", stop_gradient)


class _Program:
    def __init__(self) -> None:
        self.model = Model()
        self.values: dict[int, Any] = {0: None}
        self.fetched: list[tuple[int, str, Value]] = []

    def define(self, number: Any, value: Any) -> Any:
        if _typed(number, int) in self.values:
            raise FormatError(f"it defines value {number} twice")
        self.values[number] = value
        return value

    def operand(self, item: Any) -> Any:
        if _typed(item["%"], int) not in self.values:
            raise FormatError(f"it uses value {item['%']} before any operator makes it")
        return self.values[item["%"]]

    def declare(self, table: dict[str, Value], name: Any, result: Any, stop_gradient: bool) -> None:
        value = _typed(_result(result["TT"], stop_gradient), Value)
        known = table.setdefault(_typed(name, str), value)
        if (known.shape, known.dtype) != (value.shape, value.dtype):
            raise FormatError(f"it declares {name!r:.80} twice, with different types")
        self.define(result["%"], known)

    def add_parameter(self, name: Any, result: Any, saved: bool, stop_gradient: bool) -> None:
        if saved:
            self.declare(self.model.parameters, name, result, stop_gradient)
        elif "dropout_state" in name:  # of a recurrent layer, which draws from the common stream
            self.define(result["%"], None)
        else:
            raise FormatError(f"its parameter {name!r:.80} was not saved")

    def block(self, region: Any, depth: int) -> Block:
        if depth > MAX_NESTING:
            raise FormatError(f"its blocks are nested more than {MAX_NESTING} deep")
        (item,), block = region["blocks"] or [{"args": [], "ops": []}], Block()
        for argument in item["args"]:
            value = _typed(_result(argument["TT"]), Value)
            block.arguments.append(self.define(argument["#"], value))
        for operator in _typed(item["ops"], list):
            self.add(block, operator, depth)
        return block

    def add(self, block: Block, item: Any, depth: int) -> None:
        """Lists of values, and the program's inputs and outputs, need no Operation."""
        name = _typed(item["#"], str)
        if name == "p":
            self.add_parameter(item["A"][3], item["O"], *map(bool, item["OA"][:2]))
            return
        attributes, operands = _attributes(item["A"]), list(map(self.operand, item["I"]))
        stopped = _attributes(item.get("OA", [])).get("stop_gradient", [])
        stopped, results = [*stopped, *[False] * len(item["O"])], item["O"]
        if name in ("1.data", "1.feed"):
            self.declare(self.model.inputs, attributes["name"], results[0], stopped[0] is True)
        elif name == "1.fetch":
            column, label = _typed(attributes["col"], int), _typed(attributes["name"], str)
            self.fetched.append((column, label, _typed(operands[0], Value)))
        elif name == "2.yield":
            block.results = operands
        elif name == "0.combine":
            self.define(results[0]["%"], [_typed(operand, Value) for operand in operands])
        elif name == "0.slice":
            self.define(results[0]["%"], _typed(operands[0], list)[attributes["index"]])
        elif name == "0.split":
            for result, part in zip(results, _typed(operands[0], list), strict=True):
                self.define(result["%"], part)
        else:
            blocks = [self.block(region, depth + 1) for region in item.get("regions", ())]
            made = [
                self.define(result["%"], _result(result["TT"], stops is True))
                if result["%"]
                else None
                for result, stops in zip(results, stopped)
            ]
            name = name.removeprefix("1.")
            block.operations.append(Operation(name, operands, made, attributes, blocks))


def _model(document: Any) -> Model:
    header = document["base_code"]
    if header["magic"] != "pir":
        raise FormatError("it is not a program of Paddle's")
    if _typed(header["version"], int) > NEWEST_VERSION:
        raise FormatError(f"its format's version is {header['version']}, above {NEWEST_VERSION}")
    program, (region,) = _Program(), document["program"]["regions"]
    model = program.model
    model.operations = program.block(region, 0).operations
    for _, name, value in sorted(program.fetched, key=lambda fetch: fetch[0]):
        if model.outputs.setdefault(name, value) is not value:
            raise FormatError(f"it has two outputs named {name!r:.80}")
    return model


def read(data: bytes) -> Model:
    if data.count(b"[") + data.count(b"{") > len(data) // _BYTES_PER_CONTAINER + 1000:
        raise FormatError("it is nested too deeply, or has more lists than a program of its size")
    try:
        return _model(json.loads(data))
    except FormatError:
        raise
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise FormatError(f"it is truncated, or is not JSON: {error}") from None
    except RecursionError:
        raise FormatError("it is nested too deeply") from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise FormatError(f"it does not have the structure of a program: {error!r:.200}") from error
