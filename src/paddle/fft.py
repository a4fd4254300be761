"""Discrete Fourier transforms.

`n` or `s` first cuts the signal or pads it with zeros; for a real result it is that result's size.
`norm` says which direction is divided by the number of samples: "backward", "forward", or with
"ortho" both by its root. Half types compute in single precision, integers in the default float.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError, PreconditionError, RangeError
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, fourier, maps, views, windows
from paddle._arguments import AxesLike, DTypeLike, as_dtype, as_ints, as_operand, as_shape, as_size
from paddle._operator import export, operator

Ints = Sequence[int] | None
_FORWARD_POWERS = {"backward": 0, "ortho": 0.5, "forward": 1}


def _positive(length: int) -> int:
    if length < 1:
        raise ValueError(f"a transform's length must be positive, got {length}")
    return length


def _lengths_and_axes(x: Tensor, s: Any, axes: Any) -> tuple[Sequence[Any], tuple[int, ...]]:
    """The length asked for along each axis, or None."""
    if any(isinstance(value, (int, float, str)) for value in (s, axes)):
        raise ArgumentError(f"s and axes must be sequences of integers, got {s!r} and {axes!r}")
    lengths = None if s is None else [sizes.deferred(_positive, n) for n in as_shape(s)]
    axes = as_ints(
        range(-(x.ndim if lengths is None else len(lengths)), 0) if axes is None else axes
    )
    if not (x.ndim and axes):
        raise RangeError(f"needs an axis, got axes {list(axes)} of shape {list(x._shape)}")
    if lengths is not None and len(lengths) != len(axes):
        raise ValueError(f"needs a length for each of the axes {list(axes)}, got {lengths}")
    return lengths or [None] * len(axes), sizes.normalize_axes(axes, x.ndim)


def _resized(x: Tensor, axis: int, length: Any) -> Tensor:
    """Cut, or padded with zeros, at the end of an axis."""
    if length is None or length == x._shape[axis]:
        return x
    kept, shape = sizes.deferred(min, x._shape[axis], length), list(x._shape)
    x, shape[axis] = views.narrow(x, axis, 0, kept), length
    if kept == length:
        return x
    widths = [(0, length - kept), *[(0, 0)] * (x.ndim - axis - 1)]
    return views.reshape(windows.pad(x, widths), shape)


def _transform(
    primitive: Primitive, inverse: bool, x: Tensor, s: Any, axes: Any, norm: str
) -> Tensor:
    if norm not in _FORWARD_POWERS:
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', got {norm!r}")
    if primitive is fourier.rfft and x.dtype.is_complex:
        raise PreconditionError(f"needs real numbers, got {x.dtype.label}")
    (*lengths, last), axes = _lengths_and_axes(x, s, axes)
    power = 1 - _FORWARD_POWERS[norm] if inverse else _FORWARD_POWERS[norm]
    x, params = maps.widened(maps.floating(x)), {"axes": axes, "inverse": inverse, "power": power}
    if primitive is fourier.irfft:
        whole = sizes.deferred(max, 2 * (x._shape[axes[-1]] - 1), 0) if last is None else last
        x, last = maps.cast(x, dtypes.complex_of(x.dtype)), whole // 2 + 1
        params["length"] = whole
    for axis, length in zip(axes, [*lengths, last]):
        x = _resized(x, axis, length)
    return primitive(x, **params)


def _transforms(
    label: str, primitive: Primitive, inverse: bool, what: str
) -> Sequence[Callable[..., Tensor]]:
    """The operators for one axis, for two and for any number."""

    def one(
        x: Tensor,
        n: int | None = None,
        axis: int = -1,
        norm: str = "backward",
        name: str | None = None,
        *,
        out: Tensor | None = None,
    ) -> Tensor:
        s, axes = None if n is None else [n], [-1 if axis is None else axis]
        return _transform(primitive, inverse, x, s, axes, norm)

    def two(
        x: Tensor,
        s: Ints = None,
        axes: Ints = (-2, -1),
        norm: str = "backward",
        name: str | None = None,
        *,
        out: Tensor | None = None,
    ) -> Tensor:
        axes = (-2, -1) if axes is None else axes
        if len(as_ints(axes)) != 2:
            raise ValueError(f"needs two axes, got {axes}")
        return _transform(primitive, inverse, x, s, axes, norm)

    def many(
        x: Tensor,
        s: Ints = None,
        axes: Ints = None,
        norm: str = "backward",
        name: str | None = None,
        *,
        out: Tensor | None = None,
    ) -> Tensor:
        return _transform(primitive, inverse, x, s, axes, norm)

    def named(function: Any, suffix: str, where: str) -> Callable[..., Tensor]:
        function.__name__ = function.__qualname__ = label + suffix
        function.__doc__ = f"{what}, along {where}."
        return operator(method=False, aliases={"dim": "axes"} if suffix else None)(function)

    return (
        named(one, "", "one axis"),
        named(two, "2", "two axes"),
        named(many, "n", "`axes`: by default the last `len(s)`, or all"),
    )


fft, fft2, fftn = _transforms("fft", fourier.fft, False, "The spectrum")
ifft, ifft2, ifftn = _transforms("ifft", fourier.fft, True, "The signal that has this spectrum")
rfft, rfft2, rfftn = _transforms(
    "rfft", fourier.rfft, False, "A real signal's spectrum, without the last axis's negative half"
)
irfft, irfft2, irfftn = _transforms(
    "irfft", fourier.irfft, True, "The real signal that has this half spectrum"
)
hfft, hfft2, hfftn = _transforms(
    "hfft", fourier.irfft, False, "The real spectrum of a Hermitian signal, given by half"
)
ihfft, ihfft2, ihfftn = _transforms(
    "ihfft", fourier.rfft, True, "Half of the Hermitian signal that has this real spectrum"
)


@fused
def _bin_frequencies(n: Tensor, spacing: Tensor, wraps: bool, dtype: DType) -> Tensor:
    """`n` is spread to the number of bins."""
    bins = maps.cast(creation.iota(n._shape[0]), n.dtype)
    bins = arithmetic.where(bins * 2 < n, bins, bins - n) if wraps else bins
    return maps.cast(bins / (n * spacing), dtype)


def _frequencies(n: Any, d: Any, dtype: DTypeLike, whole: bool) -> Tensor:
    length, wanted = sizes.deferred(_positive, as_size(n)), as_dtype(dtype)
    if not isinstance(d, Tensor) and d == 0:
        raise ValueError("the spacing d must not be 0")
    if wanted.kind not in "fc":
        raise TypeError(f"needs a float dtype, got {wanted.label}")
    spread = creation.full((length if whole else length // 2 + 1,), length, dtypes.float64)
    return _bin_frequencies(spread, views.reshape(as_operand(d, spread.dtype), ()), whole, wanted)


@operator(method=False)
def fftfreq(
    n: int,
    d: float = 1.0,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each bin of `fft`, for `n` samples that lie `d` apart."""
    return _frequencies(n, d, dtype, whole=True)


@operator(method=False)
def rfftfreq(
    n: int,
    d: float = 1.0,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each bin of `rfft`, for `n` samples that lie `d` apart."""
    return _frequencies(n, d, dtype, whole=False)


def _shifted(x: Tensor, axes: AxesLike, sign: int) -> Tensor:
    chosen = as_ints(range(x.ndim) if axes is None else axes)
    if not all(-x.ndim <= axis < x.ndim for axis in chosen):
        raise RangeError(f"axes {list(chosen)} are out of range for shape {list(x._shape)}")
    return (
        x.roll([x._shape[axis] // 2 * sign for axis in chosen], chosen) if chosen else maps.copy(x)
    )


@operator(method=False, aliases={"dim": "axes"})
def fftshift(x: Tensor, axes: AxesLike = None, name: str | None = None) -> Tensor:
    """A spectrum rolled so that frequency 0 stands in the middle, by default along all axes."""
    return _shifted(x, axes, 1)


@operator(method=False, aliases={"dim": "axes"})
def ifftshift(x: Tensor, axes: AxesLike = None, name: str | None = None) -> Tensor:
    """The reverse of `fftshift`, from which it differs on axes of odd size."""
    return _shifted(x, axes, -1)


export(globals())
