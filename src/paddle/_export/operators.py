"""The operators that keep their names, since tools for inference look for them.

A rule takes the builder, the results, and those of the operator's arguments that it names, with
Vars for tensors. It returns None where it does not apply; the operator's primitives stand in then.
"""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import paddle
from oarlock.core import dtypes, sizes
from oarlock.formats.model import Value
from oarlock.graph.ir import Call, Var
from oarlock.primitives import arithmetic, elementary, recurrent
from paddle._arguments import as_ints
from paddle._export.builder import Builder, typed
from paddle.nn import functional as F
from paddle.nn.functional import _recurrent

Rule = Callable[..., Any]
_RULES: dict[Any, Rule] = {}
_USUAL = (dtypes.float32.numpy, dtypes.float64.numpy)


def rule(*operators: Any) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(map(inspect.unwrap, operators), function))
        return function

    return register


def rule_for(call: Call) -> Callable[[Builder], Any] | None:
    """Only for results in the floats that Paddle has all its CPU kernels for."""
    own = _RULES.get(inspect.unwrap(call.function))
    first = call.results[0] if own and isinstance(call.results, list) else call.results
    if own is None or first.dtype not in _USUAL:
        return None
    bound = inspect.signature(call.function).bind(*call.arguments, **call.keywords)
    bound.apply_defaults()
    wanted = inspect.signature(own).parameters.keys() - {"out"}
    given = {name: value for name, value in bound.arguments.items() if name in wanted}
    return lambda b: own(b, call.results, **given)


def alike(out: Var, *operands: Any) -> bool:
    """Whether those that are given have the dtype of `out`."""
    return all(x is None or (isinstance(x, Var) and x.dtype == out.dtype) for x in operands)


def _plain(name: str, b: Builder, out: Var, x: Var, /, **attributes: Any) -> Value | None:
    if not (alike(out, x) and all(isinstance(value, Real) for value in attributes.values())):
        return None
    return b.emit(name, [x], out, **{key: float(value) for key, value in attributes.items()})


_ACTIVATIONS: dict[Any, Rule] = {
    F.elu: lambda b, out, x, alpha: _plain("elu", b, out, x, alpha=alpha),
    F.hardsigmoid: lambda b, out, x, slope, offset: _plain(
        "hardsigmoid", b, out, x, slope=slope, offset=offset
    ),
    F.hardswish: lambda b, out, x: _plain("hardswish", b, out, x),
    F.leaky_relu: lambda b, out, x, negative_slope: _plain(
        "leaky_relu", b, out, x, negative_slope=negative_slope
    ),
    F.mish: lambda b, out, x: _plain("mish", b, out, x, **{"lambda": 20}),
    F.relu6: lambda b, out, x: _plain("relu6", b, out, x),
    F.silu: lambda b, out, x: _plain("silu", b, out, x),
    F.softplus: lambda b, out, x, beta, threshold: _plain(
        "softplus", b, out, x, beta=beta, threshold=threshold
    ),
    F.swish: lambda b, out, x: _plain("swish", b, out, x),
}
_RULES |= {inspect.unwrap(operator): rule for operator, rule in _ACTIVATIONS.items()}


@rule(F.gelu)
def _gelu(b: Builder, out: Var, x: Var, approximate: Any) -> Value | None:
    rough = bool(approximate) and approximate != "none"
    return b.emit("gelu", [x], out, approximate=rough) if alike(out, x) else None


@rule(F.prelu)
def _prelu(b: Builder, out: Var, x: Var, weight: Var, data_format: str) -> Value | None:
    if not (alike(out, x, weight) and data_format[1] == "C" and x.ndim > 1 and weight.ndim == 1):
        return None
    mode = "all" if weight.shape == (1,) else "channel"
    return b.emit("prelu", [x, weight], out, data_format="NCHW", mode=mode)


def _along_axis(name: str, b: Builder, out: Var, x: Var, axis: Any) -> Value | None:
    applies = alike(out, x) and type(axis) is int and x.ndim
    return b.emit(name, [x], out, axis=axis) if applies else None


rule(F.softmax)(functools.partial(_along_axis, "softmax"))
rule(F.log_softmax)(functools.partial(_along_axis, "log_softmax"))


@rule(paddle.clip)
def _clip(b: Builder, out: Var, x: Var, min: Any, max: Any) -> Value | None:
    bounds = [-math.inf if min is None else min, math.inf if max is None else max]
    if not (alike(out, x) and all(isinstance(bound, Real) for bound in bounds)):
        return None
    return b.emit("clip", [x, *map(float, bounds)], out) if bounds[0] <= bounds[1] else None


@rule(paddle.mean)
def _mean(b: Builder, out: Var, x: Var, axis: Any, keepdim: bool) -> Value | None:
    axes = list(range(x.ndim)) if axis in (None, []) else axis if type(axis) is list else [axis]
    if not (alike(out, x) and x.ndim and all(type(one) is int for one in axes)):
        return None
    return b.emit("mean", [x, axes], out, keepdim=bool(keepdim))


@rule(paddle.matmul)
def _matmul(
    b: Builder, out: Var, x: Var, y: Var, transpose_x: bool = False, transpose_y: bool = False
) -> Value | None:
    if not (alike(out, x, y) and min(x.ndim, y.ndim) > 1):
        return None
    return b.emit(
        "matmul", [x, y], out, transpose_x=bool(transpose_x), transpose_y=bool(transpose_y)
    )


@rule(F.linear)
def _linear(b: Builder, out: Var, x: Var, weight: Var, bias: Var | None) -> Value | None:
    if not alike(out, bias) or weight.ndim != 2 or (bias and bias.shape != weight.shape[1:]):
        return None
    product = _matmul(b, out, x, weight)
    return b.emit("add", [product, bias], out) if product and bias else product


@rule(F.embedding)
def _embedding(
    b: Builder, out: Var, x: Var, weight: Var, padding_idx: Any, max_norm: Any
) -> Value | None:
    if max_norm or not sizes.is_known(weight.shape) or weight.ndim != 2 or not x.ndim:
        return None
    row = -1 if padding_idx is None else int(padding_idx) % weight.shape[0]
    ids = b.cast(x, dtypes.int64)
    return b.emit("embedding", [ids, weight], out, padding_idx=row, sparse=False)


# Normalisation


def _affine(b: Builder, x: Var, size: Any, weight: Any, bias: Any) -> list[Any]:
    """The weight and the bias, made up where they are missing."""
    dtype = dtypes.of(x.dtype)
    return [weight or b.full((size,), 1, dtype), bias or b.full((size,), 0, dtype)]


@rule(F.batch_norm)
def _batch_norm(
    b: Builder,
    out: Var,
    x: Var,
    running_mean: Var,
    running_var: Var,
    weight: Var | None,
    bias: Var | None,
    training: bool,
    momentum: float,
    epsilon: float,
    data_format: str,
    use_global_stats: bool | None,
) -> Value | None:
    running = not training if use_global_stats is None else use_global_stats
    if not (running and alike(out, x, running_mean, running_var, weight, bias)):
        return None
    return b.several(
        "batch_norm_",
        [x, running_mean, running_var, *_affine(b, x, running_mean.shape[0], weight, bias)],
        [out, *[running_mean] * 4, Value((-1,), dtypes.uint8)],
        is_test=True,
        momentum=float(momentum),
        epsilon=float(epsilon),
        data_format="NCHW" if data_format[1] == "C" else "NHWC",
        use_global_stats=True,
        trainable_statistics=False,
    )[0]


@rule(F.layer_norm)
def _layer_norm(
    b: Builder, out: Var, x: Var, normalized_shape: Any, weight: Any, bias: Any, epsilon: float
) -> Value | None:
    axis = x.ndim - len(as_ints(normalized_shape))
    if not (alike(out, x, weight, bias) and axis and sizes.is_known(x.shape[axis:])):
        return None
    operands = [x, *_affine(b, x, math.prod(x.shape[axis:]), weight, bias)]
    types = [out, *[typed(x.shape[:axis], x.dtype)] * 2]
    return b.several("layer_norm", operands, types, epsilon=float(epsilon), begin_norm_axis=axis)[0]


@rule(F.group_norm)
def _group_norm(
    b: Builder,
    out: Var,
    x: Var,
    num_groups: int,
    epsilon: float,
    weight: Any,
    bias: Any,
    data_format: str,
) -> Value | None:
    if not (alike(out, x, weight, bias) and data_format[1] == "C" and x.ndim > 2):
        return None
    types = [out, *[typed((x.shape[0], num_groups), x.dtype)] * 2]
    attributes = {"epsilon": float(epsilon), "groups": int(num_groups), "data_format": "NCHW"}
    operands = [x, *_affine(b, x, x.shape[1], weight, bias)]
    return b.several("group_norm", operands, types, **attributes)[0]


@rule(F.instance_norm)
def _instance_norm(
    b: Builder,
    out: Var,
    x: Var,
    weight: Any,
    bias: Any,
    use_input_stats: bool,
    eps: float,
    data_format: str,
) -> Value | None:
    if not (alike(out, x, weight, bias) and use_input_stats and data_format[1] == "C"):
        return None
    types = [out, *[typed((x.shape[0] * x.shape[1],), x.dtype)] * 2]
    operands = [x, *_affine(b, x, x.shape[1], weight, bias)]
    return (
        b.several("instance_norm", operands, types, epsilon=float(eps))[0] if x.ndim > 2 else None
    )


# Sequences

_MODES = {
    recurrent.Cell(recurrent.LSTM): "LSTM",
    recurrent.Cell(recurrent.GRU): "GRU",
    recurrent.Cell(recurrent.SIMPLE, elementary.tanh): "RNN_TANH",
    recurrent.Cell(recurrent.SIMPLE, arithmetic.relu): "RNN_RELU",
}


@rule(_recurrent.rnn)
def _rnn(
    b: Builder,
    out: list[Var],
    inputs: Var,
    states: Any,
    weight_list: list[Any],
    lengths: Var | None,
    cell: recurrent.Cell,
    reverse: list[bool],
    time_major: bool,
    rate: float,
    zero_padding: bool,
) -> list[Value] | None:
    count = len(recurrent.Weights._fields)
    cells = [weight_list[at : at + count] for at in range(0, len(weight_list), count)]
    if cell not in _MODES or rate or reverse not in ([False], [False, True]):
        return None
    if (lengths and not zero_padding) or any(None in own[:4] or own[4] for own in cells):
        return None
    (result, *last), dtype = out, dtypes.of(inputs.dtype)
    if states is None:
        states = [b.full(state.shape, 0, dtype) for state in last]
    order, nothing = [0, 1, 2] if time_major else [1, 0, 2], Value((-1,), dtypes.uint8)
    weights = [weight for part in (slice(2), slice(2, 4)) for own in cells for weight in own[part]]
    outputs, _, after, _ = b.several(
        "rnn",
        [
            b.transpose(inputs, order),
            states if isinstance(states, list) else [states],
            weights,
            lengths and b.cast(lengths, dtypes.int32),
            b.full((1,), 0, dtypes.uint8),
        ],
        [typed(tuple(result.shape[axis] for axis in order), dtype), nothing, last, nothing],
        dropout_prob=0.0,
        is_bidirec=len(reverse) == 2,
        input_size=weights[0].shape[1],
        hidden_size=weights[1].shape[1],
        num_layers=len(cells) // len(reverse),
        mode=_MODES[cell],
        seed=0,
        is_test=True,
    )
    return [b.transpose(outputs, order), *after]


# Random numbers, which come from the stream of whatever runs the program


@rule(paddle.rand, paddle.uniform)
def _uniform(b: Builder, out: Var, min: Any = 0, max: Any = 1, seed: int = 0) -> Value | None:
    if not (isinstance(min, Real) and isinstance(max, Real)):
        return None
    operands = [b.sizes(out.shape), float(min), float(max)]
    return b.emit("uniform", operands, out, dtype=dtypes.of(out.dtype), seed=int(seed))


@rule(paddle.randn, paddle.standard_normal, paddle.normal)
def _gaussian(b: Builder, out: Var, mean: Any = 0, std: Any = 1) -> Value | None:
    if not (isinstance(mean, Real) and isinstance(std, Real)):
        return None
    attributes = {"mean": float(mean), "std": float(std), "seed": 0, "dtype": dtypes.of(out.dtype)}
    return b.emit("gaussian", [b.sizes(out.shape)], out, **attributes)
