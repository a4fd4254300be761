"""Paddle's neural network operators in ONNX, as further rules of `_operators`."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.formats.model import Value
from paddle.onnx._graph import LackingError, OnnxGraph, number
from paddle.onnx._operators import RULES, rule

RULES |= {
    "elu": lambda g, out, x, alpha: g("Elu", x, alpha=alpha),
    "hardsigmoid": lambda g, out, x, slope, offset: g("HardSigmoid", x, alpha=slope, beta=offset),
    "hardswish": lambda g, out, x: g("HardSwish", x),
    "leaky_relu": lambda g, out, x, negative_slope: g("LeakyRelu", x, alpha=negative_slope),
    "log_softmax": lambda g, out, x, axis: g("LogSoftmax", x, axis=axis),
    "mish": lambda g, out, x, **_: g("Mul", x, g("Tanh", g("Softplus", x))),
    "relu6": lambda g, out, x: g("Clip", x, number(0, x), number(6, x)),
    "softmax": lambda g, out, x, axis: g("Softmax", x, axis=axis),
}
RULES["silu"] = RULES["swish"] = lambda g, out, x: g("Mul", x, g("Sigmoid", x))


@rule("gelu")
def _gelu(g: OnnxGraph, out: Value, x: Value, approximate: bool) -> str:
    """Before opset 20, in the form that runtimes know and fuse."""
    if g.version >= 20:
        return g("Gelu", x, approximate="tanh" if approximate else "none")
    if approximate:
        cubic = g("Add", x, g("Mul", g("Pow", x, number(3, x)), number(0.044715, x)))
        step = g("Tanh", g("Mul", cubic, number(math.sqrt(2 / math.pi), x)))
    else:
        step = g("Erf", g("Div", x, number(math.sqrt(2), x)))
    return g("Mul", g("Mul", x, g("Add", step, number(1, x))), number(0.5, x))


def _per_channel(g: OnnxGraph, vector: Value, x: Any) -> str:
    return g("Reshape", vector, g.ints([-1] + [1] * (len(x.shape) - 2)))


@rule("prelu")
def _prelu(g: OnnxGraph, out: Value, x: Value, slopes: Value, **_: Any) -> str:
    return g("PRelu", x, _per_channel(g, slopes, x))


@rule("embedding")
def _embedding(
    g: OnnxGraph, out: Value, ids: Value, table: Value, padding_idx: int, **_: Any
) -> str:
    rows = g("Gather", table, ids)
    if padding_idx < 0:
        return rows
    blank = g("Unsqueeze", g("Equal", ids, number(padding_idx, ids)), g.ints(-1))
    return g("Where", blank, number(0, out), rows)


@rule("batch_norm_")
def _batch_norm(
    g: OnnxGraph, out: Value, x: Value, *vectors: Value, epsilon: float, data_format: str, **_: Any
) -> str:
    if data_format != "NCHW":
        raise LackingError
    return g("BatchNormalization", x, *vectors[2:], *vectors[:2], epsilon=epsilon)


@rule("layer_norm")
def _layer_norm(
    g: OnnxGraph, out: Value, x: Any, *vectors: Any, epsilon: float, begin_norm_axis: int
) -> str:
    shape = x.shape[begin_norm_axis:]
    if len(shape) > 1:
        vectors = tuple(g("Reshape", vector, g.ints(shape)) for vector in vectors)
    return g("LayerNormalization", x, *vectors, axis=-len(shape), epsilon=epsilon)


@rule("instance_norm")
def _instance_norm(g: OnnxGraph, out: Value, *operands: Value, epsilon: float) -> str:
    return g("InstanceNormalization", *operands, epsilon=epsilon)


@rule("group_norm")
def _group_norm(
    g: OnnxGraph,
    out: Value,
    x: Value,
    weight: Value,
    bias: Value,
    epsilon: float,
    groups: int,
    **_: Any,
) -> str:
    neutral = (np.full(groups, number(value, x)) for value in (1, 0))
    grouped = g("Reshape", x, g.ints([0, groups, -1]))
    result = g(
        "Reshape", g("InstanceNormalization", grouped, *neutral, epsilon=epsilon), g("Shape", x)
    )
    return g("Add", g("Mul", result, _per_channel(g, weight, x)), _per_channel(g, bias, x))


def _pads(paddings: list[int], strides: list[int]) -> list[int]:
    return paddings * 2 if len(paddings) == len(strides) else paddings[::2] + paddings[1::2]


def _convolve(
    kind: str, g: OnnxGraph, out: Value, x: Value, weight: Any, *_: Any, **how: Any
) -> str:
    return g(
        kind,
        x,
        weight,
        kernel_shape=weight.shape[2:] if -1 not in weight.shape else None,
        strides=how["strides"],
        pads=_pads(how["paddings"], how["strides"]),
        dilations=how["dilations"],
        group=how["groups"],
        output_padding=how.get("output_padding") or None,
    )


rule("conv2d", "conv3d", "depthwise_conv2d")(functools.partial(_convolve, "Conv"))
rule("conv2d_transpose", "conv3d_transpose")(functools.partial(_convolve, "ConvTranspose"))


@rule("pool2d", "pool3d")
def _pool(
    g: OnnxGraph, out: Value, x: Value, kernel_size: Any, pooling_type: str, **how: Any
) -> str:
    kind = "MaxPool" if pooling_type == "max" else "AveragePool"
    if how["adaptive"]:
        if set(kernel_size) != {1}:
            raise LackingError
        return g(f"Global{kind}", x)
    padded = kind == "AveragePool" and not how["exclusive"] and any(how["paddings"])
    if padded and how["ceil_mode"]:  # runtimes disagree about the divisor
        raise LackingError
    return g(
        kind,
        x,
        kernel_shape=kernel_size,
        strides=how["strides"],
        pads=_pads(how["paddings"], how["strides"]),
        ceil_mode=int(how["ceil_mode"]),
        count_include_pad=1 if padded else None,
    )


@rule("nearest_interp", "bilinear_interp", "bicubic_interp")
def _resize(
    g: OnnxGraph, out: Value, x: Value, size: Any, *_: Any, interp_method: str, **how: Any
) -> str:
    mode = interp_method.removeprefix("bi")
    transformation = "pytorch_half_pixel"
    if how["align_corners"]:
        transformation = "align_corners"
    elif mode == "nearest" or (mode == "linear" and how["align_mode"]):
        transformation = "asymmetric"
    if how["scale"]:
        target = [np.array([1, 1, *how["scale"]], np.float32)]
    else:
        lead = g("Slice", g("Shape", x), g.ints(0), g.ints(2))
        target = [None, g("Concat", lead, g.ints(size or [how["out_h"], how["out_w"]]), axis=0)]  # type: ignore[list-item]
    attributes = {"coordinate_transformation_mode": transformation, "nearest_mode": "floor"}
    return g("Resize", x, None, *target, mode=mode, **attributes)


@rule("grid_sample")
def _grid_sample(
    g: OnnxGraph, out: Value, *operands: Value, mode: str, padding_mode: str, align_corners: bool
) -> str:
    return g("GridSample", *operands, padding_mode=padding_mode, align_corners=int(align_corners))


@rule("pad3d")
def _pad3d(g: OnnxGraph, out: Value, x: Value, widths: list[int], mode: str, **_: Any) -> str:
    pads = [0, 0, *widths[-2::-2], 0, 0, *widths[::-2]]
    return g("Pad", x, g.ints(pads), mode="edge" if mode == "replicate" else mode)


_GATE_ORDERS = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2], "RNN": [0]}


@rule("rnn")
def _rnn(
    g: OnnxGraph, out: Value, x: Any, states: Any, weights: Any, lengths: Any, _: Any, **how: Any
) -> list[Any]:
    if out.dtype is not dtypes.float32:  # all that ONNX Runtime has kernels for
        raise LackingError
    kind, _, activation = how["mode"].partition("_")
    count, size = 1 + how["is_bidirec"], how["hidden_size"]
    order = g.ints([gate * size + row for gate in _GATE_ORDERS[kind] for row in range(size)])
    attributes = {
        "hidden_size": size,
        "direction": "bidirectional" if how["is_bidirec"] else "forward",
        "activations": [activation.title()] * count if activation else None,
        "linear_before_reset": 1 if kind == "GRU" else None,
    }

    def stacked(parts: list[Value]) -> str:
        """One for each direction, with the gates in ONNX's order."""
        rows = (g("Unsqueeze", g("Gather", part, order), g.ints(0)) for part in parts)
        return g("Concat", *rows, axis=0)

    last, half = [], len(weights) // 2
    for start in range(0, half, 2 * count):
        w, r, *biases = (
            stacked(weights[start + at :][: 2 * count : 2]) for at in (0, 1, half, half + 1)
        )
        cells = g.ints(start // 2), g.ints(start // 2 + count)
        first = [g("Slice", state, *cells) for state in states]
        operands = [x, w, r, g("Concat", *biases, axis=1), lengths, *first]
        y, *after = g.several(kind, operands, 1 + len(states), **attributes)
        x = g("Reshape", g("Transpose", y, perm=[0, 2, 1, 3]), g.ints([0, 0, count * size]))
        last.append(after)
    return [x, None, *(g("Concat", *parts, axis=0) for parts in zip(*last))]
