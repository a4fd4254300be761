"""Normalisations as functions: each call makes its parameters."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import dtypes
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle.base.layer_helper import LayerHelper
from paddle.nn import functional
from paddle.nn.initializer import Constant, Normal
from paddle.nn.parameter import ParamAttr
from paddle.static.nn.common import channels, check_input, known


def _scale_and_shift(
    helper: LayerHelper, x: Tensor, count: int, param_attr: Any, bias_attr: Any
) -> tuple[Any, Any]:
    dtype = dtypes.computed_in(x.dtype)
    scale = helper.create_parameter(param_attr, [count], dtype, False, Constant(1))
    return scale, helper.create_parameter(bias_attr, [count], dtype, is_bias=True)


def batch_norm(
    input: Tensor,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-05,
    param_attr: Any = None,
    bias_attr: Any = None,
    data_layout: str = "NCHW",
    in_place: bool = False,
    name: str | None = None,
    moving_mean_name: str | None = None,
    moving_variance_name: str | None = None,
    do_model_average_for_mean_and_var: bool = True,
    use_global_stats: bool = False,
) -> Tensor:
    """That of `nn.functional` with new statistics, and then `act`. `in_place` is a hint."""
    check_input("batch_norm", input, 2, 5)
    helper = LayerHelper("batch_norm", name=name, act=act)
    count = channels("batch_norm", input, data_layout)
    affine = _scale_and_shift(helper, input, count, param_attr, bias_attr)
    options: Any = {"trainable": False, "do_model_average": do_model_average_for_mean_and_var}
    mean, variance = (
        helper.create_parameter(
            ParamAttr(own, Constant(start), **options), [count], dtypes.computed_in(input.dtype)
        )
        for own, start in ((moving_mean_name, 0), (moving_variance_name, 1))
    )
    tracks = not (is_test or use_global_stats)
    result = functional.batch_norm(
        input, mean, variance, *affine, tracks, momentum, epsilon, data_layout
    )
    return helper.append_activation(result)


def layer_norm(
    input: Tensor,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-05,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """That of `nn.functional` over the axes from `begin_norm_axis`, and then `act`."""
    check_input("layer_norm", input, 1)
    if not -input.ndim <= begin_norm_axis < input.ndim:
        raise ValueError(f"layer_norm: shape {input.shape} has no axis {begin_norm_axis}")
    helper = LayerHelper("layer_norm", name=name, act=act)
    shape = known("layer_norm", input._shape[begin_norm_axis:])
    attrs = param_attr if scale else False, bias_attr if shift else False
    affine = _scale_and_shift(helper, input, math.prod(shape), *attrs)
    return helper.append_activation(functional.layer_norm(input, shape, *affine, epsilon))


def group_norm(
    input: Tensor,
    groups: int,
    epsilon: float = 1e-05,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    data_layout: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """That of `nn.functional`, and then `act`. It has only the parameters that get an attribute."""
    check_input("group_norm", input, 2)
    helper = LayerHelper("group_norm", name=name, act=act)
    count = channels("group_norm", input, data_layout)
    affine = _scale_and_shift(helper, input, count, param_attr or False, bias_attr or False)
    result = functional.group_norm(input, groups, epsilon, *affine, data_format=data_layout)
    return helper.append_activation(result)


def instance_norm(
    input: Tensor,
    epsilon: float = 1e-05,
    param_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
) -> Tensor:
    """That of `nn.functional`. It has only the parameters that get an attribute."""
    check_input("instance_norm", input, 2, 5)
    helper, count = (
        LayerHelper("instance_norm", name=name),
        channels("instance_norm", input, "NCHW"),
    )
    weight, bias = _scale_and_shift(helper, input, count, param_attr or False, bias_attr or False)
    return functional.instance_norm(input, weight=weight, bias=bias, eps=epsilon)


def spectral_norm(
    weight: Tensor, dim: int = 0, power_iters: int = 1, eps: float = 1e-12, name: str | None = None
) -> Tensor:
    """`weight` over its largest singular value as a matrix whose rows lie along `dim`.

    The power iteration starts from the same random vectors in each run.
    """
    check_input("spectral_norm", weight, 2)
    shape = known("spectral_norm", weight._shape)
    if dim not in (0, 1) or power_iters < 0 or 0 in shape:
        got = f"dim {dim} and {power_iters} iterations for shape {shape}"
        raise ValueError(f"spectral_norm: needs dim 0 or 1 and some elements, got {got}")
    matrix = views.reshape(
        views.move_axes(weight, [dim], [0]), (shape[dim], math.prod(shape) // shape[dim])
    )
    helper, attr = (
        LayerHelper("spectral_norm", name=name),
        ParamAttr(None, Normal(), trainable=False),
    )
    u, v = (helper.create_parameter(attr, [size], weight.dtype) for size in matrix._shape)
    with using(state.graph, grad=False):
        for _ in range(power_iters):
            v = u @ matrix
            v = v / (v.norm() + eps)
            u = matrix @ v
            u = u / (u.norm() + eps)
    return weight / (u @ (matrix @ v))
