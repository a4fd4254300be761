"""Arithmetic, comparisons and activations."""

from __future__ import annotations

from functools import partial

import paddle
import paddle.nn.functional as F
from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor
from oarlock.primitives import effects, maps, views
from paddle._exported.folding import tensor_of
from paddle._exported.registry import Number, Raw, forward, operation

_UNARY = (
    "abs acos acosh angle asin asinh atan atanh bitwise_not ceil conj cos cosh digamma erf erfinv "
    "exp expm1 floor gammaln i0 i0e i1 i1e imag isfinite isinf isnan lgamma log log10 log1p log2 "
    "logical_not real reciprocal rsqrt sign sin sinh sqrt square tan tanh trunc"
)
_BINARY = (
    "add subtract multiply floor_divide remainder maximum minimum fmax fmin atan2 copysign "
    "heaviside nextafter gammaincc complex equal not_equal less_than less_equal greater_than "
    "greater_equal equal_all logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor"
)
_PAIR = "Tensor Tensor"

for _name in _UNARY.split():
    forward(_name, getattr(paddle, _name), fold="maps")
for _name in _BINARY.split():
    forward(_name, getattr(paddle, _name), operands=_PAIR, fold="maps")
for _name in ("relu", "relu6", "sigmoid", "silu", "swish", "hardswish", "softsign"):
    forward(_name, getattr(F, _name))

forward("trunc_divide", partial(paddle.divide, rounding_mode="trunc"), operands=_PAIR, fold="maps")
forward("elementwise_pow", paddle.pow, operands=_PAIR, fold="maps")
forward("bitwise_left_shift", paddle.bitwise_left_shift, "is_arithmetic", _PAIR)
forward("bitwise_right_shift", paddle.bitwise_right_shift, "is_arithmetic", _PAIR)
forward("isclose", paddle.isclose, "equal_nan", "Tensor Tensor Number Number")
forward("allclose", paddle.allclose, "equal_nan", "Tensor Tensor Number Number")
forward("where", paddle.where, operands="Tensor Tensor Tensor", fold="maps")
forward("lerp", paddle.lerp, operands="Tensor Tensor Tensor")
forward("masked_fill", paddle.masked_fill, operands="Tensor Tensor Tensor")
forward("add_n", paddle.add_n)
forward("as_complex", paddle.as_complex)
forward("as_real", paddle.as_real)
forward("polygamma", paddle.polygamma, "n")
forward("stanh", paddle.stanh, "scale_a scale_b")
forward("logit", lambda x, eps: paddle.logit(x, eps or None), "eps")
forward("celu", F.celu, "alpha")
forward("elu", F.elu, "alpha")
forward("gelu", F.gelu, "approximate")
forward("hardshrink", F.hardshrink, "threshold")
forward("hardsigmoid", F.hardsigmoid, "slope offset")
forward("hardtanh", F.hardtanh, "t_min t_max")
forward("leaky_relu", F.leaky_relu, "negative_slope")
forward("logsigmoid", F.log_sigmoid)
forward("maxout", F.maxout, "groups axis")
forward("mish", F.mish)
forward("selu", F.selu, "scale alpha")
forward("softplus", F.softplus, "beta threshold")
forward("softshrink", F.softshrink, "threshold")
forward("tanh_shrink", F.tanhshrink)
forward("swiglu", F.swiglu, operands=_PAIR)
forward("gumbel_softmax", F.gumbel_softmax, "temperature hard axis")
forward("fused_softmax_mask", lambda x, mask: F.softmax(x + mask), operands=_PAIR)
forward("softmax", F.softmax, "axis")
forward("log_softmax", F.log_softmax, "axis")


def _in_type(number: Number, x: Tensor) -> Number:
    if isinstance(number, Tensor):
        return maps.cast(number, x.dtype)
    return int(number) if x.dtype.kind in "biu" else number


@operation("cast", "maps")
def _cast(x: Tensor, *, dtype: DType) -> Tensor:
    return maps.cast(x, dtype)


@operation("divide", "maps")
def _divide(x: Tensor, y: Tensor, *, results: Raw) -> Tensor:
    """Integers are divided as in C, where the program declares an integer result."""
    declared = results[0].dtype or x.dtype
    return paddle.divide(x, y, rounding_mode="trunc") if declared.kind in "iu" else x / y


@operation("scale", "maps")
def _scale(x: Tensor, scale: Number, *, bias: float = 0.0, bias_after_scale: bool = True) -> Tensor:
    wide = maps.cast(x, dtypes.int32) if x.dtype is dtypes.bool_ else x
    factor, shift = _in_type(scale, wide), _in_type(bias, wide)
    if shift and not bias_after_scale:
        wide, shift = wide + shift, 0
    wide = wide * factor if isinstance(factor, Tensor) or factor != 1 else wide
    return maps.cast(wide + shift if shift else wide, x.dtype)


@operation("increment", "maps")
def _increment(x: Tensor, *, value: float = 1.0) -> Tensor:
    return x + _in_type(value, x)


@operation("pow", "maps")
def _pow(x: Tensor, *, y: float) -> Tensor:
    return maps.cast(paddle.pow(x, int(y) if float(y).is_integer() else y), x.dtype)


@operation("round", "maps")
def _round(x: Tensor, *, decimals: int = 0) -> Tensor:
    return paddle.round(x, decimals)


@operation("clip", "maps")
def _clip(x: Tensor, low: Number, high: Number) -> Tensor:
    return maps.cast(paddle.clip(x, low, high), x.dtype)


@operation("thresholded_relu")
def _thresholded_relu(x: Tensor, *, threshold: float, value: float = 0.0) -> Tensor:
    return F.thresholded_relu(x, threshold, value)


@operation("prelu")
def _prelu(x: Tensor, alpha: Tensor, *, data_format: str, mode: str) -> Tensor:
    if mode == "element":
        return paddle.where(x > 0, x, x * alpha.reshape(x._shape[1:]))
    return F.prelu(x, alpha.flatten(), data_format)


@operation("rrelu")
def _rrelu(x: Tensor, *, lower: float, upper: float, is_test: bool) -> Tensor:
    return F.rrelu(x, lower, upper, not is_test)


@operation("assign memcpy memcpy_d2h memcpy_h2d")
def _assign(x: Raw) -> tuple[Raw]:
    return (x,)


@operation("share_data")
def _detach(x: Raw) -> tuple[Raw]:
    return (views.stop_gradient(x) if isinstance(x, Tensor) else x,)


@operation("print")
def _print(x: Tensor, *, first_n: int, message: str, summarize: int, print_phase: str) -> Tensor:
    return paddle.static.Print(x, first_n, message, summarize, print_phase=print_phase)


@operation("assert")
def _assert(condition: Tensor, _shown: Raw) -> None:
    effects.always(effects.require(condition, "an assertion in the model failed"))


@operation("assign_out_")
def _assign_out(x: Raw, _target: Raw) -> tuple[Raw]:
    return (x,)


@operation("select_input")
def _select_input(index: Tensor, first: Raw, second: Raw) -> Tensor:
    return paddle.static.nn.cond(
        index.reshape([]) != 0, lambda: tensor_of(second), lambda: tensor_of(first)
    )
