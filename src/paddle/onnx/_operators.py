"""Paddle's tensor operators in ONNX.

A rule takes the graph, the operation's first result, its operands and its attributes. It gives the
results as names, Values or arrays, or raises LackingError.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.formats.model import Value
from paddle.onnx._graph import LackingError, OnnxGraph, element_type, number

Rule = Callable[..., Any]

_SAME = """Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Det Equal Erf Exp Floor Log
    Sigmoid Sign Sin Sinh Sqrt Tan Tanh Round"""
_RENAMED = {name.lower(): name for name in _SAME.split()} | {
    "bitwise_and": "BitwiseAnd",
    "bitwise_not": "BitwiseNot",
    "bitwise_or": "BitwiseOr",
    "bitwise_xor": "BitwiseXor",
    "divide": "Div",
    "elementwise_pow": "Pow",
    "logical_and": "And",
    "logical_not": "Not",
    "logical_or": "Or",
    "logical_xor": "Xor",
    "maximum": "Max",
    "minimum": "Min",
    "multiply": "Mul",
    "subtract": "Sub",
}
_ORDERINGS = {
    "greater_equal": "GreaterOrEqual",
    "greater_than": "Greater",
    "less_equal": "LessOrEqual",
    "less_than": "Less",
}
_SCATTERS = {"assign": ("none", 13), "add": ("add", 16), "mul": ("mul", 16)}
_SCATTERS |= {"amax": ("max", 18), "amin": ("min", 18)}
_LONGEST_FILLED = 1024


def _is_float(x: Any) -> bool:
    return x.dtype.kind == "f"


def _as_numbers(g: OnnxGraph, x: Value) -> Any:
    return g.cast(x, dtypes.int32) if x.dtype is dtypes.bool_ else x


def _renamed(kind: str, g: OnnxGraph, out: Value, *operands: Value, **_: Any) -> str:
    return g(kind, *operands)


def _ordering(kind: str, g: OnnxGraph, out: Value, *operands: Value) -> str:
    return g(kind, *(_as_numbers(g, x) for x in operands))


RULES: dict[str, Rule] = {
    "arange": lambda g, out, *bounds, dtype: g("Range", *bounds),
    "assign": lambda g, out, x: x,
    "assign_value_": lambda g, out, _, shape, dtype, values: np.array(values, dtype.numpy).reshape(
        shape
    ),
    "cast": lambda g, out, x, dtype: g.cast(x, dtype),
    "concat": lambda g, out, parts, axis: g("Concat", *parts, axis=axis),
    "cumsum": lambda g, out, x, axis, **_: g("CumSum", x, np.array(axis)),
    "expand": lambda g, out, x, shape: g("Expand", x, g.ints(shape)),
    "full_with_tensor": lambda g, out, value, shape, dtype: g("Expand", value, shape),
    "index_select": lambda g, out, x, index, axis: g("Gather", x, index, axis=axis),
    "nonzero": lambda g, out, x: g("Transpose", g("NonZero", g.cast(x, dtypes.bool_)), perm=[1, 0]),
    "not_equal": lambda g, out, x, y: g("Not", g("Equal", x, y)),
    "relu": lambda g, out, x: g("Relu", x) if _is_float(x) else g("Max", x, number(0, x)),
    "shape64": lambda g, out, x: g("Shape", x),
    "squeeze": lambda g, out, x, axes: g("Squeeze", x, g.ints(axes)),
    "transpose": lambda g, out, x, perm: g("Transpose", x, perm=perm),
    "unsqueeze": lambda g, out, x, axes: g("Unsqueeze", x, g.ints(axes)),
}
RULES |= {name: functools.partial(_renamed, kind) for name, kind in _RENAMED.items()}
RULES |= {name: functools.partial(_ordering, kind) for name, kind in _ORDERINGS.items()}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


@rule("full")
def _full(g: OnnxGraph, out: Value, shape: Any, value: float, dtype: Any) -> Any:
    if np.prod(shape) <= _LONGEST_FILLED:
        return np.full(shape, number(value, out))
    return g("Expand", number(value, out), g.ints(shape))


@rule("remainder")
def _remainder(g: OnnxGraph, out: Value, x: Value, y: Value) -> str:
    if not _is_float(x):
        return g("Mod", x, y)
    rest, zero = g("Mod", x, y, fmod=1), number(0, x)
    opposed = g("Less", g("Mul", rest, g("Sign", y)), zero)
    return g("Where", opposed, g("Add", rest, y), rest)


@rule("floor_divide")
def _floor_divide(g: OnnxGraph, out: Value, x: Value, y: Value) -> str:
    quotient = g("Div", g("Sub", x, _remainder(g, out, x, y)), y)
    return g("Round", quotient) if _is_float(x) else quotient


@rule("where")
def _where(g: OnnxGraph, out: Value, condition: Value, x: Value, y: Value) -> str:
    if out.dtype is dtypes.bool_:  # for which ONNX Runtime has no kernel
        return g("Or", g("And", condition, x), g("And", g("Not", condition), y))
    return g("Where", condition, x, y)


@rule("clip")
def _clip(g: OnnxGraph, out: Value, x: Value, low: float, high: float) -> str:
    return g("Clip", x, number(low, x), number(high, x))


@rule("reshape")
def _reshape(g: OnnxGraph, out: Value, x: Value, shape: Any) -> str:
    if isinstance(shape, list) and 0 not in shape:
        return g("Reshape", x, g.ints(shape))
    g.need(14)
    return g("Reshape", x, g.ints(shape), allowzero=1)


@rule("stack")
def _stack(g: OnnxGraph, out: Value, parts: list[Value], axis: int) -> str:
    def widened(x: Value) -> Any:
        if x in g.constants:
            return np.expand_dims(g.constants[x], axis)
        return g("Unsqueeze", x, g.ints(axis))

    return g("Concat", *map(widened, parts), axis=axis)


@rule("slice")
def _slice(
    g: OnnxGraph,
    out: Value,
    x: Value,
    starts: Any,
    ends: Any,
    axes: Any,
    decrease_axis: Any,
    **_: Any,
) -> str:
    if len(axes) == 1 and decrease_axis and isinstance(starts, list):
        return g("Gather", x, np.array(starts[0]), axis=axes[0])
    result = g("Slice", x, *map(g.ints, (starts, ends, axes)))
    return g("Squeeze", result, g.ints(decrease_axis)) if decrease_axis else result


@rule("strided_slice")
def _strided_slice(
    g: OnnxGraph, out: Value, x: Value, starts: Any, ends: Any, strides: Any, axes: Any
) -> str:
    return g("Slice", x, *map(g.ints, (starts, ends, axes, strides)))


@rule("flip")
def _flip(g: OnnxGraph, out: Value, x: Value, axis: list[int]) -> str:
    back = [-1] * len(axis)
    return _strided_slice(g, out, x, back, [-(2**63)] * len(axis), back, axis)


@rule("pad")
def _pad(g: OnnxGraph, out: Value, x: Value, value: float, paddings: list[int]) -> str:
    return g("Pad", x, g.ints(paddings[::2] + paddings[1::2]), number(value, x))


@rule("put_along_axis")
def _put_along_axis(
    g: OnnxGraph, out: Value, *operands: Value, axis: int, reduce: str, **_: Any
) -> str:
    how, version = _SCATTERS[reduce]
    g.need(version)
    return g("ScatterElements", *operands, axis=axis, reduction=None if how == "none" else how)


@rule("matmul")
def _matmul(
    g: OnnxGraph, out: Value, x: Value, y: Value, transpose_x: bool, transpose_y: bool
) -> str:
    def turned(z: Any) -> str:
        *lead, rows, columns = range(len(z.shape))
        return g("Transpose", z, perm=[*lead, columns, rows])

    return g("MatMul", turned(x) if transpose_x else x, turned(y) if transpose_y else y)


def reduced(g: OnnxGraph, kind: str, x: Any, axes: list[int], keepdim: bool) -> str:
    if kind == "ReduceSum" or g.version >= 18:
        return g(kind, x, g.ints(axes), keepdims=int(keepdim))
    return g(kind, x, axes=axes, keepdims=int(keepdim))


def _reduce(kind: str, g: OnnxGraph, out: Value, x: Any, axis: Any, keepdim: bool, **_: Any) -> str:
    rank = len(x.shape)
    return reduced(g, kind, x, [one % rank for one in axis], keepdim)


for _name in ("sum", "max", "min", "prod", "mean"):
    RULES[_name] = functools.partial(_reduce, f"Reduce{_name.title()}")


@rule("any")
def _any(g: OnnxGraph, out: Value, x: Any, axis: list[int], keepdim: bool) -> str:
    return g.cast(reduced(g, "ReduceSum", g.cast(x, dtypes.int64), axis, keepdim), dtypes.bool_)


@rule("all")
def _all(g: OnnxGraph, out: Value, x: Value, axis: list[int], keepdim: bool) -> str:
    return g("Not", _any(g, out, g("Not", x), axis, keepdim))


RULES["argmax"] = lambda g, out, x, axis, **_: g("ArgMax", x, axis=axis, keepdims=0)
RULES["argmin"] = lambda g, out, x, axis, **_: g("ArgMin", x, axis=axis, keepdims=0)


@rule("topk")
def _topk(
    g: OnnxGraph, out: Value, x: Value, k: Any, axis: int, largest: bool, **_: Any
) -> list[str]:
    return g.several("TopK", [x, g.ints(k)], 2, axis=axis, largest=int(largest))


@rule("argsort")
def _argsort(
    g: OnnxGraph, out: Value, x: Value, axis: int, descending: bool, **_: Any
) -> list[str]:
    count = g("Gather", g("Shape", x), g.ints(axis))
    return g.several("TopK", [x, count], 2, axis=axis, largest=int(descending))


@rule("searchsorted")
def _searchsorted(
    g: OnnxGraph, out: Value, table: Any, values: Value, right: bool, **_: Any
) -> str:
    rows = g("Unsqueeze", table, g.ints(-2)) if len(table.shape) > 1 else table
    below = g("LessOrEqual" if right else "Less", rows, g("Unsqueeze", values, g.ints(-1)))
    return reduced(g, "ReduceSum", g.cast(below, dtypes.int64), [len(values.shape or ())], False)


def _random(kind: str, g: OnnxGraph, out: Value, shape: Any, seed: int, **attributes: Any) -> str:
    if seed:
        raise LackingError
    like = g("ConstantOfShape", g.ints(shape))
    return g(kind, like, dtype=element_type(out.dtype), **attributes)


RULES["uniform"] = lambda g, out, shape, low, high, dtype, seed: _random(
    "RandomUniformLike", g, out, shape, seed, low=low, high=high
)
RULES["gaussian"] = lambda g, out, shape, mean, std, seed, dtype: _random(
    "RandomNormalLike", g, out, shape, seed, mean=mean, scale=std
)
