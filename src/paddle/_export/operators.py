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
from oarlock.core.tensor import wrap
from oarlock.formats.model import Value
from oarlock.graph.ir import Call, Var
from oarlock.primitives import arithmetic, elementary, recurrent
from paddle._arguments import as_ints
from paddle._export.builder import Builder, typed
from paddle._export.primitives import paddings
from paddle.nn import functional as F
from paddle.nn.functional import _pools, _recurrent

Rule = Callable[..., Any]
_RULES: dict[Any, Rule] = {}
_USUAL = (dtypes.float32.numpy, dtypes.float64.numpy)


def _rule(*operators: Any) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(map(inspect.unwrap, operators), function))
        return function

    return register


def rule_for(call: Call) -> Callable[[Builder], Any] | None:
    """Only for results in the floats that Paddle has all its CPU kernels for."""
    rule = _RULES.get(inspect.unwrap(call.function))
    first = call.results[0] if rule and isinstance(call.results, list) else call.results
    if rule is None or first.dtype not in _USUAL:
        return None
    bound = inspect.signature(call.function).bind(*call.arguments, **call.keywords)
    bound.apply_defaults()
    wanted = inspect.signature(rule).parameters.keys() - {"out"}
    given = {name: value for name, value in bound.arguments.items() if name in wanted}
    return lambda b: rule(b, call.results, **given)


def _alike(out: Var, *operands: Any) -> bool:
    """Whether those that are given have the dtype of `out`."""
    return all(x is None or (isinstance(x, Var) and x.dtype == out.dtype) for x in operands)


def _plain(name: str, b: Builder, out: Var, x: Var, /, **attributes: Any) -> Value | None:
    if not (_alike(out, x) and all(isinstance(value, Real) for value in attributes.values())):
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


@_rule(F.gelu)
def _gelu(b: Builder, out: Var, x: Var, approximate: Any) -> Value | None:
    rough = bool(approximate) and approximate != "none"
    return b.emit("gelu", [x], out, approximate=rough) if _alike(out, x) else None


@_rule(F.prelu)
def _prelu(b: Builder, out: Var, x: Var, weight: Var, data_format: str) -> Value | None:
    if not (_alike(out, x, weight) and data_format[1] == "C" and x.ndim > 1 and weight.ndim == 1):
        return None
    mode = "all" if weight.shape == (1,) else "channel"
    return b.emit("prelu", [x, weight], out, data_format="NCHW", mode=mode)


def _along_axis(name: str, b: Builder, out: Var, x: Var, axis: Any) -> Value | None:
    applies = _alike(out, x) and type(axis) is int and x.ndim
    return b.emit(name, [x], out, axis=axis) if applies else None


_rule(F.softmax)(functools.partial(_along_axis, "softmax"))
_rule(F.log_softmax)(functools.partial(_along_axis, "log_softmax"))


@_rule(paddle.clip)
def _clip(b: Builder, out: Var, x: Var, min: Any, max: Any) -> Value | None:
    bounds = [-math.inf if min is None else min, math.inf if max is None else max]
    if not (_alike(out, x) and all(isinstance(bound, Real) for bound in bounds)):
        return None
    return b.emit("clip", [x, *map(float, bounds)], out) if bounds[0] <= bounds[1] else None


@_rule(paddle.mean)
def _mean(b: Builder, out: Var, x: Var, axis: Any, keepdim: bool) -> Value | None:
    axes = list(range(x.ndim)) if axis in (None, []) else axis if type(axis) is list else [axis]
    if not (_alike(out, x) and x.ndim and all(type(one) is int for one in axes)):
        return None
    return b.emit("mean", [x, axes], out, keepdim=bool(keepdim))


@_rule(paddle.matmul)
def _matmul(
    b: Builder, out: Var, x: Var, y: Var, transpose_x: bool = False, transpose_y: bool = False
) -> Value | None:
    if not (_alike(out, x, y) and min(x.ndim, y.ndim) > 1):
        return None
    return b.emit(
        "matmul", [x, y], out, transpose_x=bool(transpose_x), transpose_y=bool(transpose_y)
    )


@_rule(F.linear)
def _linear(b: Builder, out: Var, x: Var, weight: Var, bias: Var | None) -> Value | None:
    if not _alike(out, bias) or weight.ndim != 2 or (bias and bias.shape != weight.shape[1:]):
        return None
    product = _matmul(b, out, x, weight)
    return b.emit("add", [product, bias], out) if product and bias else product


@_rule(F.embedding)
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


@_rule(F.batch_norm)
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
    if not (running and _alike(out, x, running_mean, running_var, weight, bias)):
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


@_rule(F.layer_norm)
def _layer_norm(
    b: Builder, out: Var, x: Var, normalized_shape: Any, weight: Any, bias: Any, epsilon: float
) -> Value | None:
    axis = x.ndim - len(as_ints(normalized_shape))
    if not (_alike(out, x, weight, bias) and axis and sizes.is_known(x.shape[axis:])):
        return None
    operands = [x, *_affine(b, x, math.prod(x.shape[axis:]), weight, bias)]
    types = [out, *[typed(x.shape[:axis], x.dtype)] * 2]
    return b.several("layer_norm", operands, types, epsilon=float(epsilon), begin_norm_axis=axis)[0]


@_rule(F.group_norm)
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
    if not (_alike(out, x, weight, bias) and data_format[1] == "C" and x.ndim > 2):
        return None
    types = [out, *[typed((x.shape[0], num_groups), x.dtype)] * 2]
    attributes = {"epsilon": float(epsilon), "groups": int(num_groups), "data_format": "NCHW"}
    operands = [x, *_affine(b, x, x.shape[1], weight, bias)]
    return b.several("group_norm", operands, types, **attributes)[0]


@_rule(F.instance_norm)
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
    if not (_alike(out, x, weight, bias) and use_input_stats and data_format[1] == "C"):
        return None
    types = [out, *[typed((x.shape[0] * x.shape[1],), x.dtype)] * 2]
    operands = [x, *_affine(b, x, x.shape[1], weight, bias)]
    return (
        b.several("instance_norm", operands, types, epsilon=float(eps))[0] if x.ndim > 2 else None
    )


# Images


def _pool(b: Builder, out: Var, x: Var, how: _pools.Sliding, **attributes: Any) -> Value:
    """With one spatial axis, as an image of height 1."""
    lengths, strides, widths, _ = how
    image: Any = x
    if x.ndim == 3:
        lengths, strides, widths = (1, *lengths), (1, *strides), ((0, 0), *widths)
        image = b.unsqueeze(x, [2])
    attributes = {
        "strides": list(strides),
        "paddings": paddings(widths),
        "ceil_mode": False,
        "exclusive": True,
        "data_format": "NCDHW" if x.ndim == 5 else "NCHW",
        "global_pooling": False,
        "adaptive": False,
        "padding_algorithm": "EXPLICIT",
    } | attributes
    if x.ndim == 5:
        return b.emit("pool3d", [x], out, kernel_size=list(lengths), **attributes)
    result = typed((*out.shape[:2], *[1] * (4 - x.ndim), *out.shape[2:]), out.dtype)
    result = b.emit("pool2d", [image, lengths], result, **attributes)
    return b.emit("squeeze", [result, [2]], out) if x.ndim == 3 else result


def _sliding_pool(
    kind: str,
    b: Builder,
    out: Any,
    x: Var,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    exclusive: bool = True,
    divisor_override: Any = None,
    data_format: str = "NCL",
) -> Value | None:
    if isinstance(out, list) or divisor_override or not _alike(out, x):
        return None
    ceil = bool(ceil_mode)
    how, last = _pools.sliding(wrap(x), x.ndim - 2, data_format, kernel_size, stride, padding, ceil)
    if last or not sizes.is_known(how[:3]):
        return None
    # Runtimes disagree about a window that holds nothing but padding.
    for length, step, (low, high), more in zip(*how):
        if max(low, high + (more if sizes.is_known(more) else (step - 1) * ceil)) >= length:
            return None
    return _pool(b, out, x, how, pooling_type=kind, ceil_mode=ceil, exclusive=bool(exclusive))


def _adaptive_pool(kind: str, b: Builder, out: Any, x: Var, data_format: str = "NCL") -> Any:
    if isinstance(out, list) or data_format[1] != "C" or not _alike(out, x):
        return None
    counts, rank = out.shape[2:], x.ndim - 2
    if not sizes.is_known(counts) or 0 in counts:
        return None
    how, _ = _pools.adaptive(wrap(x), rank, _pools.FORMATS[rank][0], counts)
    if isinstance(how, _pools.Sliding) and sizes.is_known(how.lengths) and set(counts) != {1}:
        return _pool(b, out, x, how, pooling_type=kind)
    how = _pools.Sliding(counts, (1,) * rank, ((0, 0),) * rank, ())
    return _pool(b, out, x, how, pooling_type=kind, adaptive=True)


for _kind in ("max", "avg"):
    _names = [f"{_kind}_pool{rank}d" for rank in (1, 2, 3)]
    _rule(*(getattr(F, name) for name in _names))(functools.partial(_sliding_pool, _kind))
    _rule(*(getattr(F, f"adaptive_{n}") for n in _names))(functools.partial(_adaptive_pool, _kind))


@_rule(F.interpolate, F.upsample)
def _interpolate(
    b: Builder,
    out: Var,
    x: Var,
    scale_factor: Any,
    mode: str,
    align_corners: bool,
    align_mode: int,
    data_format: str | None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Value | None:
    mode, first = mode.lower(), (data_format or "NCHW").upper() == "NCHW"
    if x.ndim != 4 or mode == "area" or antialias or not (first and _alike(out, x)):
        return None
    scales, size, extents = [], None, [-1, -1]
    if scale_factor is not None and not recompute_scale_factor:
        scales = scale_factor if isinstance(scale_factor, list) else [scale_factor] * 2
        if not all(isinstance(scale, Real) for scale in scales):
            return None
    elif sizes.is_known(out.shape[2:]):
        extents = list(out.shape[2:])
    else:
        size = b.cast(b.sizes(out.shape[2:]), dtypes.int32)
    return b.emit(
        f"{mode}_interp",
        [x, size, None, None],
        out,
        data_format="NCHW",
        out_d=-1,
        out_h=extents[0],
        out_w=extents[1],
        scale=list(map(float, scales)),
        interp_method=mode,
        align_corners=bool(align_corners),
        align_mode=int(align_mode),
    )


@_rule(F.grid_sample)
def _grid_sample(
    b: Builder, out: Var, x: Var, grid: Var, mode: str, padding_mode: str, align_corners: bool
) -> Value | None:
    if x.ndim != 4 or mode != "bilinear" or not _alike(out, x, grid):
        return None
    attributes = {"mode": mode, "padding_mode": padding_mode, "align_corners": bool(align_corners)}
    return b.emit("grid_sample", [x, grid], out, **attributes)


@_rule(F.pad)
def _pad(b: Builder, out: Var, x: Var, pad: Any, mode: str, data_format: Any) -> Value | None:
    """A constant one is a single primitive."""
    if mode not in ("reflect", "replicate") or x.ndim != 4 or data_format not in (None, "NCHW"):
        return None
    if not (type(pad) is list and len(pad) == 4 and all(type(n) is int and n >= 0 for n in pad)):
        return None
    deep = typed((*out.shape[:2], 1, *out.shape[2:]), out.dtype)
    operands = [b.unsqueeze(x, [2]), [*pad, 0, 0]]
    padded = b.emit("pad3d", operands, deep, mode=mode, pad_value=0.0, data_format="NCDHW")
    return b.emit("squeeze", [padded, [2]], out)


# Sequences

_MODES = {
    recurrent.Cell(recurrent.LSTM): "LSTM",
    recurrent.Cell(recurrent.GRU): "GRU",
    recurrent.Cell(recurrent.SIMPLE, elementary.tanh): "RNN_TANH",
    recurrent.Cell(recurrent.SIMPLE, arithmetic.relu): "RNN_RELU",
}


@_rule(_recurrent.rnn)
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


@_rule(paddle.rand, paddle.uniform)
def _uniform(b: Builder, out: Var, min: Any = 0, max: Any = 1, seed: int = 0) -> Value | None:
    if not (isinstance(min, Real) and isinstance(max, Real)):
        return None
    operands = [b.sizes(out.shape), float(min), float(max)]
    return b.emit("uniform", operands, out, dtype=dtypes.of(out.dtype), seed=int(seed))


@_rule(paddle.randn, paddle.standard_normal, paddle.normal)
def _gaussian(b: Builder, out: Var, mean: Any = 0, std: Any = 1) -> Value | None:
    if not (isinstance(mean, Real) and isinstance(std, Real)):
        return None
    attributes = {"mean": float(mean), "std": float(std), "seed": 0, "dtype": dtypes.of(out.dtype)}
    return b.emit("gaussian", [b.sizes(out.shape)], out, **attributes)
