"""Convolutions as functions: each call makes its filters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import paddle
from oarlock.core.tensor import Tensor
from paddle._arguments import as_ints
from paddle.base.layer_helper import LayerHelper
from paddle.nn import functional
from paddle.nn.initializer import Normal
from paddle.static.nn.common import channels, check_input, known

Sizes = int | Sequence[int]


def _per_axis(name: str, value: Sizes, rank: int) -> list[int]:
    given = list(as_ints(value))
    if len(given) not in (1, rank):
        raise ValueError(f"{name}: needs one size or {rank}, got {value}")
    return given * (rank // len(given))


def _parameters(
    helper: LayerHelper,
    x: Tensor,
    rank: int,
    filters: int,
    size: Sizes,
    groups: int | None,
    layout: str,
) -> tuple[Tensor, Tensor | None]:
    name, groups = helper.layer_type, 1 if groups is None else groups
    check_input(name, x, rank + 2, rank + 2)
    count = channels(name, x, layout, "NC" + "DHW"[-rank:])
    if groups < 1 or filters < 1 or count % groups or filters % groups:
        raise ValueError(f"{name}: cannot make {groups} groups of {count} to {filters} channels")
    window = _per_axis(name, size, rank)
    if min(window) < 1:
        raise ValueError(f"{name}: filter_size must be positive, got {window}")
    shape, start = [count, filters // groups], None
    if not name.endswith("transpose"):
        shape = [filters, count // groups]
        start = Normal(0, math.sqrt(2 / max(count * math.prod(window), 1)))
    weight = helper.create_parameter(helper.param_attr, [*shape, *window], x.dtype, False, start)
    if weight is None:
        raise ValueError(f"{name}: it needs filters, so their attribute cannot be False")
    return weight, helper.create_parameter(helper.bias_attr, [filters], x.dtype, is_bias=True)


def _convolution(rank: int, layout: str) -> Any:
    def convolve(
        input: Tensor,
        num_filters: int,
        filter_size: Sizes,
        stride: Sizes = 1,
        padding: Any = 0,
        dilation: Sizes = 1,
        groups: int | None = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
        data_format: str = layout,
    ) -> Tensor:
        """That of `nn.functional` with new filters, and then `act`."""
        helper = LayerHelper(kind, name=name, act=act, param_attr=param_attr, bias_attr=bias_attr)
        tensors = _parameters(helper, input, rank, num_filters, filter_size, groups, data_format)
        options = stride, padding, dilation, groups or 1, data_format
        return helper.append_activation(getattr(functional, kind)(input, *tensors, *options))

    convolve.__name__ = convolve.__qualname__ = kind = f"conv{rank}d"
    return convolve


def _window_for(
    name: str,
    x: Tensor,
    layout: str,
    output_size: Any,
    stride: Sizes,
    padding: Any,
    dilation: Sizes,
) -> list[int]:
    """The size of the filters that give `output_size`."""
    if output_size is None:
        raise ValueError(f"{name}: needs filter_size or output_size")
    rank, given = x.ndim - 2, known(name, x._shape[2:] if layout[1] == "C" else x._shape[1:-1])
    pads = [0] if isinstance(padding, str) else paddle.utils.flatten(padding)
    if len(pads) == 2 * x.ndim:  # with the batch and the channels
        pads = pads[4:] if layout[1] == "C" else pads[2:-2]
    pads = pads if len(pads) == 2 * rank else [n for n in _per_axis(name, pads, rank) for _ in "ab"]
    each = (_per_axis(name, value, rank) for value in (output_size, stride, dilation))
    return [
        (wanted - (size - 1) * step + before + after - 1) // spacing + 1
        for size, before, after, wanted, step, spacing in zip(given, pads[::2], pads[1::2], *each)
    ]


def _transposed(rank: int, layout: str) -> Any:
    def convolve(
        input: Tensor,
        num_filters: int,
        output_size: Sizes | None = None,
        filter_size: Sizes | None = None,
        padding: Any = 0,
        stride: Sizes = 1,
        dilation: Sizes = 1,
        groups: int | None = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
        data_format: str = layout,
    ) -> Tensor:
        """That of `nn.functional` with new filters, whose size may follow from `output_size`."""
        helper = LayerHelper(kind, name=name, act=act, param_attr=param_attr, bias_attr=bias_attr)
        check_input(kind, input, rank + 2, rank + 2)
        if filter_size is None:
            filter_size = _window_for(
                kind, input, data_format, output_size, stride, padding, dilation
            )
        tensors = _parameters(helper, input, rank, num_filters, filter_size, groups, data_format)
        options = {"dilation": dilation, "groups": groups or 1, "output_size": output_size}
        function = getattr(functional, kind)
        result = function(input, *tensors, stride, padding, **options, data_format=data_format)
        return helper.append_activation(result)

    convolve.__name__ = convolve.__qualname__ = kind = f"conv{rank}d_transpose"
    return convolve


conv2d, conv3d = _convolution(2, "NCHW"), _convolution(3, "NCDHW")
conv2d_transpose, conv3d_transpose = _transposed(2, "NCHW"), _transposed(3, "NCDHW")


def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    mask: Tensor | None,
    num_filters: int,
    filter_size: Sizes,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    deformable_groups: int = 1,
    im2col_step: int = 1,
    weight_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
) -> Tensor:
    """`vision.ops.deform_conv2d` with new filters. `im2col_step` is a hint."""
    from paddle.vision import ops

    helper = LayerHelper("deformable_conv", name=name, param_attr=weight_attr, bias_attr=bias_attr)
    tensors = _parameters(helper, x, 2, num_filters, filter_size, groups, "NCHW")
    options: Any = stride, padding, dilation, deformable_groups, groups or 1, mask
    return ops.deform_conv2d(x, offset, *tensors, *options)
