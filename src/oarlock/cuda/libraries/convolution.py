"""The three convolutions on cuDNN. Images and filters are channels-last, as tensor cores need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oarlock.cuda.libraries import dnn
from oarlock.cuda.libraries.routines import Ints, Operand, Routine, dense, options
from oarlock.primitives.convolution import output_shape


def _channels_last(rank: int) -> Ints:
    return (0, *range(2, rank), 1)


def _port(shape: Ints, dtype: str) -> dnn.Port:
    dim = (*shape[:2], 1, shape[2]) if len(shape) == 3 else tuple(shape)
    return dnn.Port(dim, dense(dim, _channels_last(len(dim))), dtype)


def _plan(
    device: int, operation: str, operands: Mapping[str, Operand], shape: Ints, geometry: Any
) -> Routine | None:
    """cuDNN reads the number of groups from the channels. It has no form for one spatial axis."""
    (strides, padding, dilations, _), switches = geometry, options()
    dtype, order = next(iter(operands.values())).dtype.name, _channels_last(len(shape))
    if dtype not in dnn.TYPES or not 1 <= len(strides) <= 3 or 0 in shape:
        return None
    if min(map(min, padding)) < 0:
        return None
    if len(strides) == 1:
        strides, padding, dilations = (1, *strides), ((0, 0), *padding), (1, *dilations)
    before, after = zip(*padding)
    attributes = {"pre_padding": before, "post_padding": after}
    attributes |= {"stride": strides, "dilation": dilations}
    barred = ["DOWN_CONVERT_INPUTS", "REDUCED_PRECISION_REDUCTION"]
    barred += ["TENSOR_CORE"] * (dtype == "float32" and not switches.cudnn_tf32)
    barred += ["NONDETERMINISTIC"] * switches.deterministic
    request = dnn.Request(
        operation,
        tuple((name, _port(x.shape, dtype)) for name, x in operands.items()),
        tuple((name, tuple(map(int, values))) for name, values in attributes.items()),
        (_port(tuple(map(int, shape)), dtype),),
        tuple(barred),
        switches.convolution_workspace,
    )
    copies = [None if x.is_dense(order) else order for x in operands.values()]
    return dnn.plan(device, request, copies, [order])


def _forward(device: int, x: Operand, w: Operand, geometry: Any) -> Routine | None:
    shape = output_shape(x.shape, w.shape, geometry)
    return _plan(device, "conv_fprop", {"image": x, "weight": w}, shape, geometry)


def _to_input(device: int, g: Operand, w: Operand, shape: Ints, geometry: Any) -> Routine | None:
    return _plan(device, "conv_dgrad", {"loss": g, "filter": w}, shape, geometry)


def _to_weight(device: int, x: Operand, g: Operand, shape: Ints, geometry: Any) -> Routine | None:
    return _plan(device, "conv_wgrad", {"image": x, "loss": g}, shape, geometry)


ROUTINES: dict[str, Any] = {
    "convolve": _forward,
    "convolve_input_gradient": _to_input,
    "convolve_weight_gradient": _to_weight,
}
