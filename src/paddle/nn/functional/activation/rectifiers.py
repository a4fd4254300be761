"""Activations that are made of straight pieces."""

from __future__ import annotations

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, maps, random, views
from oarlock.primitives.arithmetic import where
from paddle._operator import export, inplace, operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.activation._formulas import activation, formula, gated

_shrink = operator(method=False, static_kinds="fc", aliases={"lambd": "threshold"})
_LAYOUTS = ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC")


def _clamped(x: Tensor, bottom: float, top: float) -> Tensor:
    """`x` within [bottom, top], with no gradient at the ends."""
    return where(x <= bottom, bottom, where(x >= top, top, x))


@operator(method=False)
def relu(x: Tensor, name: str | None = None) -> Tensor:
    """max(x, 0)."""
    return arithmetic.relu(x)


@formula
def _relu6(x: Tensor) -> Tensor:
    return _clamped(x, 0, 6)


@operator(method=False)
def relu6(x: Tensor, name: str | None = None) -> Tensor:
    """min(max(x, 0), 6)."""
    return _relu6(x)


@formula
def _leaky_relu(x: Tensor, slope: float) -> Tensor:
    return where(x < 0, x * slope if slope else 0, x)


@operator(method=False)
def leaky_relu(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    """`x`, times `negative_slope` where it is negative."""
    return _leaky_relu(x, float(negative_slope))


@formula
def _hardswish(x: Tensor) -> Tensor:
    return gated(x, lambda inside: (inside + 3) * (1 / 6), 3)


@operator(method=False)
def hardswish(x: Tensor, name: str | None = None) -> Tensor:
    """x * relu6(x + 3) / 6."""
    return _hardswish(x)


@formula
def _hardsigmoid(x: Tensor, slope: float, offset: float) -> Tensor:
    return _clamped(x * slope + offset, 0, 1)


@operator(method=False)
def hardsigmoid(
    x: Tensor, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None
) -> Tensor:
    """slope * x + offset, held within [0, 1]."""
    return _hardsigmoid(x, float(slope), float(offset))


@formula
def _hardtanh(x: Tensor, bottom: float, top: float) -> Tensor:
    return _clamped(x, min(bottom, top), top)


@activation
def hardtanh(x: Tensor, min: float = -1.0, max: float = 1.0, name: str | None = None) -> Tensor:
    """`x` held within [min, max]."""
    return _hardtanh(x, float(min), float(max))


@formula
def _hardshrink(x: Tensor, threshold: float) -> Tensor:
    return where(arithmetic.absolute(x) < threshold, 0, x)


@_shrink
def hardshrink(x: Tensor, threshold: float = 0.5, name: str | None = None) -> Tensor:
    """`x`, but 0 where it is nearer to 0 than `threshold`."""
    return _hardshrink(x, float(threshold))


@formula
def _softshrink(x: Tensor, threshold: float) -> Tensor:
    moved = where(x > 0, x - threshold, x + threshold)
    return where(arithmetic.absolute(x) <= threshold, 0, moved)


@_shrink
def softshrink(x: Tensor, threshold: float = 0.5, name: str | None = None) -> Tensor:
    """`x` moved towards 0 by `threshold`, but not past it."""
    if not threshold >= 0:
        raise ValueError(f"threshold must not be negative, got {threshold}")
    return _softshrink(x, float(threshold))


@formula
def _thresholded_relu(x: Tensor, threshold: float, value: float) -> Tensor:
    return where(x <= threshold, value, x)


@activation
def thresholded_relu(
    x: Tensor, threshold: float = 1.0, value: float = 0.0, name: str | None = None
) -> Tensor:
    """`x` where it exceeds `threshold`, and `value` elsewhere."""
    return _thresholded_relu(x, float(threshold), float(value))


@fused
def _prelu(x: Tensor, slopes: Tensor) -> Tensor:
    wide = maps.widened(x)
    positive = wide > 0
    leak = where(positive, 0, wide) * maps.cast(slopes, wide.dtype)
    return maps.cast(where(positive, wide, leak), x.dtype)


@activation
def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW", name: str | None = None) -> Tensor:
    """`x`, times `weight` where it is not positive. There is one slope, or one for each channel."""
    if data_format not in _LAYOUTS:
        raise ValueError(f"data_format must be one of {_LAYOUTS}, got {data_format!r}")
    x, shape = as_floats(x), [1] * x.ndim
    if weight._shape not in ((), (1,)):
        axis = 1 if data_format[1] == "C" else -1
        if x.ndim < 2 or sizes.shapes_differ(weight._shape, (x._shape[axis],)):
            raise AssertedError(
                f"weight must be one slope or a vector of one for each channel, got shape "
                f"{list(weight._shape)} for {list(x._shape)} in {data_format}"
            )
        shape[axis] = x._shape[axis]
    return _prelu(x, views.reshape(as_floats(weight), shape))


def _leak_randomly(unit: Tensor, x: Tensor, lower: float, upper: float) -> Tensor:
    wide = maps.widened(x)
    return maps.cast(where(wide < 0, wide * (unit * (upper - lower) + lower), wide), x.dtype)


@activation
def rrelu(
    x: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = True,
    name: str | None = None,
) -> Tensor:
    """`leaky_relu` with a uniformly random slope for each element; outside training, their mean."""
    if not (isinstance(lower, float) and isinstance(upper, float)):
        raise ArgumentError(f"lower and upper must be floats, got {lower!r} and {upper!r}")
    if not 0 <= lower <= upper <= 1:
        raise ValueError(f"needs 0 <= lower <= upper <= 1, got {lower} and {upper}")
    if not training:
        return _leaky_relu(x, (lower + upper) / 2)
    x = as_floats(x)
    return random.uniform(
        x._shape, dtypes.computed_in(x.dtype), 0, (_leak_randomly, x, lower, upper)
    )


relu_ = inplace(relu, method=False)
leaky_relu_ = inplace(leaky_relu, method=False)
hardtanh_ = inplace(hardtanh, method=False)
thresholded_relu_ = inplace(thresholded_relu, method=False)

export(globals())
