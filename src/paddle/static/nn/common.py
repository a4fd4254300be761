"""Layers as functions: each call makes its parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import paddle
from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle._arguments import DTypeLike
from paddle.base.layer_helper import LayerHelper
from paddle.nn import functional
from paddle.nn.initializer import Constant
from paddle.tensor._indexing import assigned


def check_input(name: str, x: Any, least: int, most: int | None = None) -> None:
    """`x` must be a tensor of floats, with `least` to `most` axes."""
    if not isinstance(x, Tensor) or x.dtype.kind != "f":
        got = x.dtype.label if isinstance(x, Tensor) else type(x).__name__
        raise TypeError(f"{name}: needs a Tensor of floats, got {got}")
    if not least <= x.ndim <= (most or x.ndim):
        count = (
            f"at least {least}" if most is None else f"{least} to {most}" if most > least else most
        )
        raise AssertedError(f"{name}: needs {count} axes, got shape {x.shape}")


def known(name: str, shape: Sequence[Any]) -> list[int]:
    """Sizes that a parameter's shape depends on."""
    if not sizes.is_known(tuple(shape)):
        raise ValueError(f"{name}: the sizes {list(shape)} of its input must be known")
    return list(shape)


def channels(name: str, x: Tensor, data_format: str, first: str = "NCHW") -> int:
    """How many channels `x` has."""
    formats = first, f"N{first[2:]}C"
    if data_format not in formats:
        raise ValueError(f"{name}: the layout must be one of {formats}, got {data_format!r}")
    return known(name, [x._shape[1 if data_format == first else -1]])[0]


def fc(
    x: Tensor | Sequence[Tensor],
    size: int,
    num_flatten_dims: int = 1,
    weight_attr: Any = None,
    bias_attr: Any = None,
    activation: str | None = None,
    name: str | None = None,
) -> Tensor:
    """A linear layer on all axes after the first `num_flatten_dims`. Several inputs are summed."""
    helper = LayerHelper("fc", name=name, act=activation)
    inputs: list[Any] = list(x) if isinstance(x, (list, tuple)) else [x]
    attrs = weight_attr if isinstance(weight_attr, (list, tuple)) else [weight_attr]
    attrs = attrs * len(inputs) if len(attrs) == 1 else attrs
    if not inputs or len(attrs) != len(inputs):
        raise ValueError(f"fc: got {len(attrs)} weight_attr for {len(inputs)} inputs")
    terms = []
    for each, attr in zip(inputs, attrs):
        check_input("fc", each, 1)
        kept = each.ndim - 1 if num_flatten_dims == -1 else num_flatten_dims
        if not 0 <= kept <= each.ndim:
            raise ValueError(f"fc: cannot keep {num_flatten_dims} axes of shape {each.shape}")
        width = math.prod(known("fc", each._shape[kept:]))
        weight = helper.create_parameter(attr, [width, size], each.dtype)
        flat = each if kept == each.ndim - 1 else views.reshape(each, (*each._shape[:kept], width))
        terms.append(paddle.matmul(flat, weight))
    total = sum(terms[1:], terms[0])
    bias = helper.create_parameter(bias_attr, [size], total.dtype, is_bias=True)
    return helper.append_activation(total if bias is None else total + bias)


def embedding(
    input: Tensor,
    size: Sequence[int],
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: Any = None,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """The rows of a new table of shape `size`; zeros for `padding_idx`. `is_sparse` is a hint."""
    if is_distributed:
        raise NotImplementedError("embedding: is_distributed needs a parameter server")
    table = LayerHelper("embedding").create_parameter(param_attr, size, dtype)
    return functional.embedding(input, table, padding_idx)


def prelu(
    x: Tensor,
    mode: str,
    param_attr: Any = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """A leaky ReLU that learns one slope for "all", or one for each "channel" or "element"."""
    if mode not in ("all", "channel", "element"):
        raise ValueError(f"prelu: mode must be all, channel or element, got {mode!r}")
    check_input("prelu", x, {"all": 0, "channel": 2, "element": 1}[mode])
    shape = spread = [1, *known("prelu", x._shape[1:])] if mode == "element" else [1]
    if mode == "channel":
        if data_format not in ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC"):
            raise ValueError(f"prelu: there is no data_format {data_format!r}")
        is_first = data_format[1] == "C"
        count = channels("prelu", x, "NCHW" if is_first else "NHWC")
        shape = [1, count, 1, 1] if is_first else [1, 1, 1, count]
        spread = [count, *[1] * (x.ndim - 2)] if is_first else [count]
    helper = LayerHelper("prelu", name=name)
    slope = helper.create_parameter(param_attr, shape, x.dtype, False, Constant(0.25))
    return paddle.where(x > 0, x, x * views.reshape(slope, () if mode == "all" else spread))


def bilinear_tensor_product(
    x: Tensor,
    y: Tensor,
    size: int,
    act: str | None = None,
    name: str | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
) -> Tensor:
    """For each pair of rows, `x W y` for `size` matrices `W`."""
    helper = LayerHelper("bilinear_tensor_product", name=name, act=act)
    for each in (x, y):
        check_input(helper.layer_type, each, 2, 2)
    shape = [size, *known(helper.layer_type, [x._shape[1], y._shape[1]])]
    result = paddle.einsum(
        "bi,kij,bj->bk", x, helper.create_parameter(param_attr, shape, x.dtype), y
    )
    bias = helper.create_parameter(bias_attr, [1, size], x.dtype, is_bias=True)
    return helper.append_activation(result if bias is None else result + bias)


def row_conv(
    input: Tensor, future_context_size: int, param_attr: Any = None, act: str | None = None
) -> Tensor:
    """For [batch, time, features]: each feature's weighted sum over this step and the next ones."""
    check_input("row_conv", input, 3, 3)
    if future_context_size < 0:
        raise ValueError(f"row_conv: future_context_size is negative: {future_context_size}")
    helper, count = LayerHelper("row_conv", act=act), channels("row_conv", input, "NHWC")
    weight = helper.create_parameter(param_attr, [future_context_size + 1, count], input.dtype)
    filters, padding = weight.t().unsqueeze(1), [0, future_context_size]
    result = functional.conv1d(input, filters, padding=padding, groups=count, data_format="NLC")
    return helper.append_activation(result)


def setitem(x: Tensor, index: Any, value: Any) -> Tensor:
    """A copy of `x` after `x[index] = value`."""
    return assigned(x, index, value)
