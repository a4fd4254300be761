"""Fourier transforms, and the frames of a signal.

A transform runs over `axes`, is `inverse` if its exponent is positive, and is divided by the number
of samples to the `power` 0, 0.5 or 1. Its adjoint has the other sign and the same power.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes, memory, sizes, system
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import settings
from oarlock.core.tensor import Tensor
from oarlock.primitives import views, windows
from oarlock.primitives.indexing import positions
from oarlock.primitives.maps import cast

Axes = tuple[int, ...]
_THREADS_FROM = 1 << 15  # elements


def _scipy(name: str, x: np.ndarray, axes: Axes, inverse: bool, power: float, s: Any = None) -> Any:
    from scipy import fft  # slow to import

    norm = ("backward", "ortho", "forward")[int(2 * (1 - power if inverse else power))]
    workers = 1 if x.size < _THREADS_FROM else settings.threads or system.thread_count()
    return getattr(fft, name)(x, s, axes, norm, workers=workers)


def _with_size(shape: Shape, axis: int, size: Any) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _fft_type(x: Any, **_: Any) -> tuple[Shape, np.dtype]:
    return x.shape, dtypes.complex_of(dtypes.of(x.dtype)).numpy


def _rfft_type(x: Any, axes: Axes, **_: Any) -> tuple[Shape, np.dtype]:
    return _with_size(x.shape, axes[-1], x.shape[axes[-1]] // 2 + 1), _fft_type(x)[1]


def _irfft_type(x: Any, axes: Axes, length: Any, **_: Any) -> tuple[Shape, np.dtype]:
    return _with_size(x.shape, axes[-1], length), dtypes.real_of(dtypes.of(x.dtype)).numpy


def _fft_kernel(x: np.ndarray, axes: Axes, inverse: bool, power: float) -> np.ndarray:
    if not x.size:
        return np.zeros(*_fft_type(x))
    result = _scipy("ifftn" if inverse else "fftn", x, axes, inverse, power)
    if x.dtype.kind != "c":
        result += 0  # real bins come with the imaginary part -0, which would turn their angle
    return result


def _rfft_kernel(x: np.ndarray, axes: Axes, inverse: bool, power: float) -> np.ndarray:
    if not x.size:
        return np.zeros(*_rfft_type(x, axes))
    return _scipy("ihfftn" if inverse else "rfftn", x, axes, inverse, power)


def _irfft_kernel(x: np.ndarray, axes: Axes, inverse: bool, power: float, length: int) -> Any:
    shape, dtype = _irfft_type(x, axes, length)
    if 0 in shape:
        return np.zeros(shape, dtype)
    lengths = [shape[axis] for axis in axes]
    return _scipy("irfftn" if inverse else "hfftn", x, axes, inverse, power, lengths)


def _multiplicity(half: Tensor, axis: int, length: Any) -> Tensor:
    """How often each bin of a half spectrum stands in the whole one."""
    bins = positions(half._shape, axis)
    return cast((bins > 0) & (bins * 2 < length), dtypes.real_of(half.dtype)) + 1


def _rfft_rule(g: Tensor, like: Shape, axes: Axes, inverse: bool, power: float) -> Tensor:
    length = like[axes[-1]]
    shares = g * (1 / _multiplicity(g, axes[-1], length))
    return irfft(shares, axes=axes, inverse=not inverse, power=power, length=length)


def _irfft_rule(g: Tensor, axes: Axes, inverse: bool, power: float, length: Any) -> Tensor:
    half = rfft(g, axes=axes, inverse=not inverse, power=power)
    return half * _multiplicity(half, axes[-1], length)


fft: Primitive = Primitive(
    "fft",
    _fft_kernel,
    _fft_type,
    grads=[lambda g, axes, inverse, power: fft(g, axes=axes, inverse=not inverse, power=power)],
)
"""From real or complex numbers to complex ones."""

rfft: Primitive = Primitive("rfft", _rfft_kernel, _rfft_type, grads=[_rfft_rule])
"""From real numbers to the first `length // 2 + 1` bins along the last of the axes."""

irfft: Primitive = Primitive("irfft", _irfft_kernel, _irfft_type, grads=[_irfft_rule])
"""From such bins to real numbers, of which there are `length` along the last of the axes."""


def _frames_shape(old: Shape, length: Any, hop: int) -> Shape:
    return (*old[:-1], sizes.deferred(max, (old[-1] - length) // hop + 1, 0), length)


def _frames_kernel(x: np.ndarray, length: int, hop: int) -> np.ndarray:
    if 0 in (shape := _frames_shape(x.shape, length, hop)):
        return np.empty(shape, x.dtype)
    return memory.copy(windows.window_view(x, (length,), (hop,), (1,)))


frames: Primitive = views.Restride(
    "frames",
    _frames_kernel,
    _frames_shape,
    lambda old, steps, length, hop: windows.windows_layout(old, steps, (length,), (hop,), (1,)),
    lambda g, like, hop: overlap_add(g, total=like[-1], hop=hop),
)
"""The last axis as [count, length]: `windows`, with an adjoint that suits long windows."""


def _overlap_add_kernel(x: np.ndarray, total: int, hop: int) -> np.ndarray:
    *batch, count, length = x.shape
    result = memory.empty((*batch, total), x.dtype)
    result[...] = 0
    if not x.size:
        return result
    target = windows.window_view(result, (length,), (hop,), (1,))
    apart = -(-length // hop)  # frames so far apart do not overlap
    for first in range(min(apart, count)):
        target[..., first::apart, :] += x[..., first::apart, :]
    return result


overlap_add: Primitive = Primitive(
    "overlap_add",
    _overlap_add_kernel,
    lambda x, total, hop: ((*x.shape[:-2], total), x.dtype),
    grads=[lambda g, like, hop: views.reshape(frames(g, length=like[-1], hop=hop), like)],
    widen=True,
)
"""The adjoint of `frames`, for a signal of `total` samples."""


def _envelope_kernel(x: np.ndarray) -> np.ndarray:
    if (gaps := np.flatnonzero(np.abs(x) < 1e-11)).size:
        raise ValueError(f"the overlapping windows add up to zero at sample {gaps[0]}")
    return x.copy()


checked_envelope = Primitive(
    "checked_envelope", _envelope_kernel, lambda x: (x.shape, x.dtype), grads=[lambda g: g]
)
"""A copy of the summed squared windows. Raises ValueError when it runs, if they leave a gap."""
