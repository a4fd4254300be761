"""The primitives that are one of Paddle's operators, or nearly.

A rule takes the builder, the node's result (a list, if there are several), its operands and its
parameters. It returns None where it does not apply.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.sizes import Shape
from oarlock.formats.model import Value
from oarlock.graph.ir import Var
from oarlock.primitives import creation, views
from paddle._export.builder import END, Builder, typed
from paddle.nn.functional.conv import _transposed_size

Rule = Callable[..., Any]
RULES: dict[str, Rule] = {}

_SAME = """acos acosh add asin asinh atan atanh bitwise_and bitwise_not bitwise_or bitwise_xor ceil
    conj cos cosh det digamma divide equal erf erfinv exp expm1 floor floor_divide greater_equal i0
    i0e i1 i1e imag inverse less_equal lgamma log log10 log1p log2 maximum minimum multiply nonzero
    not_equal real relu remainder sigmoid sign sin sinh sqrt subtract tan tanh trunc"""
_RENAMED = {name: name for name in _SAME.split()} | {
    "absolute": "abs",
    "greater": "greater_than",
    "less": "less_than",
    "pow": "elementwise_pow",
}
_ON_BOOLEANS = {
    "add": "logical_or",
    "bitwise_and": "logical_and",
    "bitwise_not": "logical_not",
    "bitwise_or": "logical_or",
    "bitwise_xor": "logical_xor",
    "maximum": "logical_or",
    "minimum": "logical_and",
    "multiply": "logical_and",
    "abs": "assign",
}
_UNCHANGED = "agreed checked checked_envelope checked_rate checked_weights copy probabilities"


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def _renamed(name: str, b: Builder, out: Var, *operands: Var) -> Value:
    if operands[0].dtype.kind == "b":
        name = _ON_BOOLEANS.get(name, name)
    return b.emit(name, operands, out)


def _expanded(name: str, b: Builder, out: Var, *operands: Var, **attributes: Any) -> Value:
    """For an operator that does not broadcast."""
    return b.emit(name, [b.expand(x, out.shape) for x in operands], out, **attributes)


def _with(name: str, **attributes: Any) -> Rule:
    return lambda b, out, *operands: b.emit(name, operands, out, **attributes)


RULES |= {ours: functools.partial(_renamed, theirs) for ours, theirs in _RENAMED.items()}
RULES |= {
    name: functools.partial(_expanded, name)
    for name in ("atan2", "complex", "copysign", "nextafter", "where")
}
RULES |= dict.fromkeys(_UNCHANGED.split(), lambda b, out, x, *_, **__: b.value(x))
RULES |= {
    "broadcast_to": lambda b, out, x, shape: b.expand(x, shape),
    "checked_ids": lambda b, out, x, count: b.cast(x, dtypes.int64),
    "full": lambda b, out, shape, value, dtype: b.full(shape, value, dtype),
    "left_shift": _with("bitwise_left_shift", is_arithmetic=True),
    "literal": lambda b, out, array: b.constant(array),
    "logical_right_shift": _with("bitwise_right_shift", is_arithmetic=False),
    "matmul": _with("matmul", transpose_x=False, transpose_y=False),
    "polygamma": lambda b, out, x, n: b.emit("polygamma", [x], out, n=n),
    "reshape": lambda b, out, x, shape: b.reshape(x, shape),
    "right_shift": _with("bitwise_right_shift", is_arithmetic=True),
    "rint": _with("round", decimals=0),
    "scale_gradient": lambda b, out, x, _: b.value(x),
    "transpose": lambda b, out, x, axes: b.transpose(x, axes),
    "trigamma": _with("polygamma", n=1),
}


@rule("cast")
def _cast(b: Builder, out: Var, x: Var, **_: Any) -> Value:
    return b.cast(x, dtypes.of(out.dtype))


@rule("stop_gradient")
def _stop_gradient(b: Builder, out: Var, x: Var) -> Value:
    if b.value(x).stop_gradient:
        return b.value(x)
    result = b.emit("assign", [x], out)
    result.stop_gradient = True
    return result


@rule("read_size")
def _read_size(b: Builder, out: Var, x: Var, size: Any) -> Value:
    b.scope[size] = b.cast(b.reshape(x, ()), dtypes.int64)
    return b.value(x)


@rule("iota")
def _iota(b: Builder, out: Var, size: Any) -> Value:
    bounds = [b.cast(b.size(bound), dtypes.int64) for bound in (0, size, 1)]
    return b.emit("arange", bounds, out, dtype=dtypes.int64)


@rule("concat")
def _concat(b: Builder, out: Var, *parts: Var, axis: int, lengths: Shape) -> Value:
    return b.emit("concat", [parts, axis], out)


def _is_plain_entry(entry: Any) -> bool:
    """Whether Paddle's slices take this part of a key."""
    if type(entry) is not tuple:
        return sizes.is_known(entry)
    return entry[2] is None or (sizes.is_known(entry[2]) and entry[2] > 0)


def _bounds(entry: Any) -> tuple[Any, Any]:
    if type(entry) is not tuple:
        return entry, entry + 1 or END
    pair = 0 if entry[0] is None else entry[0], END if entry[1] is None else entry[1]
    start, stop = (max(-END, min(n, END)) if sizes.is_known(n) else n for n in pair)
    return start, stop


@rule("slice")
def _slice(b: Builder, out: Var, x: Var, key: views.Key) -> Value | None:
    entries = dict(enumerate(entry for entry in key if entry is not None))
    cut = {axis: entry for axis, entry in entries.items() if entry != views.WHOLE}
    shape = views.slice_shape(x.shape, tuple(entries.values()))
    dropped = [axis for axis, entry in cut.items() if type(entry) is not tuple]
    steps = [1 if axis in dropped else entry[2] or 1 for axis, entry in cut.items()]
    if not cut:
        result = b.value(x)
    elif set(cut.values()) == {(None, None, -1)}:
        result = b.emit("flip", [x], x, axis=list(cut))
    elif not all(map(_is_plain_entry, cut.values())):
        return None
    elif set(steps) == {1}:
        bounds = {axis: _bounds(entry) for axis, entry in cut.items()}
        result = b.slice(x, bounds, dropped, typed(shape, x.dtype))
    else:
        starts, ends = map(b.sizes, zip(*map(_bounds, cut.values())))
        whole = tuple((*_bounds(e), 1) if a in dropped else e for a, e in entries.items())
        kept = typed(views.slice_shape(x.shape, whole), x.dtype)
        result = b.emit("strided_slice", [x, starts, ends, steps], kept, axes=list(cut))
        if dropped:
            result = b.emit("squeeze", [result, dropped], typed(shape, x.dtype))
    left = [entry for entry in key if entry is None or type(entry) is tuple]
    added = [axis for axis, entry in enumerate(left) if entry is None]
    return b.unsqueeze(result, added) if added else result


@rule("pad")
def _pad(b: Builder, out: Var, x: Var, widths: Any, value: Any) -> Value | None:
    if not (sizes.is_known((widths, value)) and 0 < x.ndim <= 6 and x.dtype.kind == "f"):
        return None
    return b.emit("pad", [x, float(value)], out, paddings=[n for pair in widths for n in pair])


@rule("take")
def _take(b: Builder, out: Var, x: Var, index: Var, axis: int) -> Value | None:
    return (
        b.emit("index_select", [x, b.cast(index, dtypes.int64)], out, axis=axis)
        if index.ndim == 1
        else None
    )


def _scatter(how: str, b: Builder, out: Var, x: Var, index: Var, updates: Var, axis: int) -> Any:
    if index.ndim != 1:
        return None
    places = b.cast(index, dtypes.int64)
    if x.ndim > 1:
        others = [other for other in range(x.ndim) if other != axis]
        places = b.expand(b.unsqueeze(places, others), updates.shape)
    attributes = {"axis": axis, "reduce": how, "include_self": True}
    return b.emit("put_along_axis", [x, places, updates], out, **attributes)


SCATTERS = {
    "index_add": "add",
    "index_max": "amax",
    "index_min": "amin",
    "index_multiply": "mul",
    "index_set": "assign",
}
RULES |= {name: functools.partial(_scatter, how) for name, how in SCATTERS.items()}


def _reduce(name: str, b: Builder, out: Var, x: Var, axes: Any, keepdim: bool) -> Value:
    if not (axes and x.ndim):
        return b.value(x)
    if x.dtype.kind == "b":
        name = "any" if name in ("sum", "max") else "all"
        return b.emit(name, [x], out, axis=list(axes), keepdim=keepdim)
    more = {"sum": {"dtype": dtypes.of(out.dtype)}, "prod": {"reduce_all": False}}.get(name, {})
    return b.emit(name, [x, list(axes)], out, keepdim=keepdim, **more)  # type: ignore[arg-type]


RULES |= {f"reduce_{name}": functools.partial(_reduce, name) for name in ("sum", "max", "min")}
RULES["product"] = functools.partial(_reduce, "prod")

_FORWARDS = {"exclusive": False, "reverse": False}


@rule("cumsum")
def _cumsum(b: Builder, out: Var, x: Var, axis: int) -> Value:
    return b.emit("cumsum", [x, axis], out, flatten=False, **_FORWARDS)


@rule("cumprod")
def _cumprod(b: Builder, out: Var, x: Var, axis: int) -> Value:
    return b.emit("cumprod", [x], out, dim=axis, **_FORWARDS)


@rule("logcumsumexp")
def _logcumsumexp(b: Builder, out: Var, x: Var, axis: int) -> Value:
    return b.emit("logcumsumexp", [x], out, axis=axis, flatten=False, **_FORWARDS)


def _latest(name: str, b: Builder, out: Var, x: Var, axis: int) -> Value:
    return b.several(name, [x], [x, out], axis=axis, dtype=dtypes.int64)[1]


RULES["latest_largest"] = functools.partial(_latest, "cummax")
RULES["latest_smallest"] = functools.partial(_latest, "cummin")


def _sorted(part: int, b: Builder, out: Var, x: Var, axis: int, descending: bool) -> Value:
    types = [x, typed(x.shape, dtypes.int64)]
    return b.several("argsort", [x], types, axis=axis, descending=descending, stable=True)[part]


RULES |= {"sort": functools.partial(_sorted, 0), "argsort": functools.partial(_sorted, 1)}


@rule("extreme_position")
def _extreme_position(b: Builder, out: Var, x: Var, axis: int, largest: bool) -> Value:
    operands = [b.cast(x, dtypes.int32) if x.dtype.kind == "b" else x, axis]
    name = "argmax" if largest else "argmin"
    return b.emit(name, operands, out, keepdims=False, flatten=False, dtype=dtypes.int64)


@rule("top_positions")
def _top_positions(b: Builder, out: Var, x: Var, k: Any, axis: int, largest: bool) -> Value:
    count = int(k) if sizes.is_known(k) else b.cast(b.sizes([k]), dtypes.int32)
    types = [typed(out.shape, x.dtype), out]
    return b.several("topk", [x, count], types, axis=axis, largest=largest, sorted=True)[1]


@rule("insertion_points")
def _insertion_points(b: Builder, out: Var, table: Var, values: Var, right: bool) -> Value:
    return b.emit("searchsorted", [table, values], out, out_int32=False, right=bool(right))


@rule("repeated_positions")
def _repeated_positions(b: Builder, out: Var, repeats: Var, total: Any) -> Value:
    positions = _iota(b, typed(repeats.shape, dtypes.int64), repeats.shape[0])
    name = "repeat_interleave_with_tensor_index"
    return b.emit(name, [positions, repeats], out, axis=0, output_size=-1)


def paddings(widths: Any) -> list[int]:
    """One for each axis, or two if they differ."""
    even = all(low == high for low, high in widths)
    return [int(n) for pair in widths for n in pair[: 1 if even else 2]]


def _geometry(geometry: Any) -> dict[str, Any]:
    strides, widths, dilations, groups = geometry
    return {
        "strides": list(strides),
        "paddings": paddings(widths),
        "padding_algorithm": "EXPLICIT",
        "dilations": list(dilations),
        "groups": groups,
        "data_format": "NCHW",
    }


@rule("convolve")
def _convolve(b: Builder, out: Var, x: Var, weight: Var, geometry: Any) -> Value | None:
    if x.ndim < 4 or not sizes.is_known(geometry):
        return None
    if x.ndim == 5:
        return b.emit("conv3d", [x, weight], out, **_geometry(geometry) | {"data_format": "NCDHW"})
    name = "depthwise_conv2d" if 1 < geometry[3] == x.shape[1] else "conv2d"
    return b.emit(name, [x, weight], out, **_geometry(geometry))


def least_shape(image: Shape, weight: Shape, geometry: Any) -> Shape:
    """That of a transposed convolution without `output_padding`."""
    axes = zip(image[2:], weight[2:], *geometry[:3])
    extents = (sizes.deferred(_transposed_size, *axis, 0, None) for axis in axes)
    return image[0], weight[1] * geometry[3], *extents


def arguments_of(size: Any, function: Callable[..., Any]) -> tuple[Any, ...] | None:
    """Those with which `function` was deferred, if `size` is its result."""
    if type(size) is not sizes.Dim or size.scale != 1:
        return None
    source, *others = size.factors.elements()
    is_it = not others and getattr(source, "function", None) is function
    return source.arguments if is_it else None  # type: ignore[union-attr]


def _output_padding(size: Any, least: Any) -> Any:
    *_, extra, wanted = arguments_of(size, _transposed_size) or (None, size)
    return extra if wanted is None else size - least


@rule("convolve_input_gradient")
def _transposed(b: Builder, out: Var, x: Var, weight: Var, shape: Shape, geometry: Any) -> Any:
    extras = list(map(_output_padding, shape[2:], least_shape(x.shape, weight.shape, geometry)[2:]))
    if x.ndim < 4 or not sizes.is_known((geometry, *extras)):
        return None
    attributes = _geometry(geometry) | {"output_padding": extras if any(extras) else []}
    if x.ndim == 5:
        return b.emit("conv3d_transpose", [x, weight], out, output_size=[], **attributes)
    return b.emit("conv2d_transpose", [x, weight, []], out, **attributes)


@rule("triangle")
def _triangle(b: Builder, out: Var, **params: Any) -> Value:
    return b.constant(creation.triangle.kernel(**params))
