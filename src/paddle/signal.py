"""The short-time Fourier transform, its inverse, and the frames that they work on."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes, promotion, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError, AssertedError, RangeError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, fourier, maps, views, windows
from paddle._arguments import as_ints, as_size
from paddle._operator import operator

__all__ = ["istft", "stft"]


def _lengths(n_fft: int, hop_length: int | None, win_length: int | None) -> tuple[int, ...]:
    (size,) = as_ints([n_fft])
    hop, width = as_ints(
        [
            size // 4 if hop_length is None else hop_length,
            size if win_length is None else win_length,
        ]
    )
    if hop <= 0 or not 0 < width <= size:
        raise AssertedError(
            "needs hop_length > 0 and 0 < win_length <= n_fft, "
            f"got hop_length {hop}, win_length {width} and n_fft {size}"
        )
    return size, hop, width


def _window(window: Tensor | None, width: int, size: int, dtype: DType) -> Tensor:
    """The window in the middle of `size` samples, in at least the precision of the real `dtype`."""
    if window is None:
        window = creation.full((width,), 1, dtype)
    if not isinstance(window, Tensor):
        raise ArgumentError(f"window must be a Tensor, got {type(window).__name__}")
    if sizes.shapes_differ(window._shape, (width,)):
        raise AssertedError(f"window must have shape [{width}], got {list(window._shape)}")
    window = maps.cast(views.reshape(window, (width,)), promotion.join(dtype, window.dtype))
    return windows.pad(window, [((size - width) // 2, (size - width + 1) // 2)])


def _precision(x: Tensor) -> DType:
    dtype = dtypes.default() if x.dtype.kind in "bui" else x.dtype
    return dtypes.computed_in(dtypes.real_of(dtype))


@fused
def _weighted_frames(x: Tensor, weights: Tensor, hop: int) -> Tensor:
    return fourier.frames(x, length=weights._shape[0], hop=hop) * weights


def _frame_count(length: int, size: int, hop: int, pad: int) -> int:
    if size > length:
        raise AssertedError(f"n_fft is {size}, but the signal has only {length} samples")
    return (length + 2 * pad - size) // hop + 1


@operator
def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The spectra of a signal's windowed frames, as [bins, frames] or a batch of those.

    Frames of `n_fft` samples start every `hop_length`, by default `n_fft // 4`. `center` first pads
    half a frame at each end. `normalized` divides by the root of `n_fft`. `onesided`, the default
    for real input, keeps the first `n_fft // 2 + 1` bins.
    """
    if x.ndim not in (1, 2):
        raise AssertedError(f"needs a signal or a batch of signals, got shape {list(x._shape)}")
    if center and pad_mode not in ("reflect", "constant"):
        raise AssertedError(f"pad_mode must be 'reflect' or 'constant', got {pad_mode!r}")
    size, hop, width = _lengths(n_fft, hop_length, win_length)
    weights = _window(window, width, size, _precision(x))
    x = maps.cast(x, promotion.join(x.dtype, weights.dtype))
    if onesided and x.dtype.is_complex:
        raise AssertedError("onesided must not be True for a complex signal or window")
    axis, pad = x.ndim - 1, size // 2 if center else 0
    count = sizes.deferred(_frame_count, x._shape[axis], size, hop, pad)
    if pad and pad_mode == "reflect":
        head, tail = views.narrow(x, axis, pad, 0, -1), views.narrow(x, axis, -2, -2 - pad, -1)
        x = views.concat([head, x, tail], axis)
    elif pad:
        x = windows.pad(x, [(pad, pad)])
    frames = views.reshape(_weighted_frames(x, weights, hop), (*x._shape[:-1], count, size))
    half = not x.dtype.is_complex and (onesided is None or onesided)
    transform, power = fourier.rfft if half else fourier.fft, 0.5 if normalized else 0
    return views.matrix_transpose(transform(frames, axes=(x.ndim,), inverse=False, power=power))


def _signal_length(shape: sizes.Shape, bins: int, size: int, hop: int) -> Any:
    if len(shape) not in (2, 3) or sizes.differ(shape[-2], bins) or 0 in shape:
        raise AssertedError(
            f"needs [{bins}, frames] or a batch of those, and not empty, got shape {list(shape)}"
        )
    return (shape[-1] - 1) * hop + size


@operator
def istft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool = True,
    length: int | None = None,
    return_complex: bool = False,
    name: str | None = None,
) -> Tensor:
    """The signal whose `stft` with the same arguments is `x`, cut to at most `length` samples.

    Unless `return_complex` is set, only the first `n_fft // 2 + 1` bins are read. Windows that
    leave a sample uncovered raise ValueError.
    """
    size, hop, width = _lengths(n_fft, hop_length, win_length)
    if hop > width:
        raise AssertedError(f"hop_length {hop} must not exceed win_length {width}")
    layout = (x._shape, size // 2 + 1 if onesided else size, size, hop)
    _signal_length(*layout)
    total = sizes.deferred(_signal_length, *layout)  # checks unknown sizes on each run
    weights = _window(window, width, size, _precision(x))
    if return_complex and onesided:
        raise AssertedError("return_complex needs onesided=False")
    if weights.dtype.is_complex and not return_complex:
        raise AssertedError("a complex window needs return_complex=True")
    start = size // 2 if center else 0
    if length is None:
        stop = -start or None
    elif sizes.is_known(stop := start + as_size(length)) and stop <= start:
        raise ValueError(f"length must be positive, got {length}")

    spectra = views.matrix_transpose(maps.cast(x, dtypes.complex_of(weights.dtype)))
    how = {"axes": (x.ndim - 1,), "inverse": True, "power": 0.5 if normalized else 1}
    if return_complex:
        frames = fourier.fft(spectra, **how)
    else:
        half = views.narrow(spectra, x.ndim - 1, 0, size // 2 + 1)
        frames = fourier.irfft(half, length=size, **how)

    def added(parts: Tensor) -> Tensor:
        signal = fourier.overlap_add(parts, total=total, hop=hop)
        return views.narrow(signal, signal.ndim - 1, start, stop)

    envelope = added(views.broadcast_to(weights * weights, frames._shape[-2:]))
    return added(frames * weights) / fourier.checked_envelope(envelope)


def _check_framing(x: Tensor, least: int, hop_length: int, axis: int) -> int:
    (hop,) = as_ints([hop_length])
    if axis not in (0, -1) or hop < 1:
        raise ValueError(f"needs axis 0 or -1 and a positive hop_length, got {axis} and {hop}")
    if x.ndim < least:
        raise RangeError(f"needs {least} or more axes, got shape {list(x._shape)}")
    return hop


def _fitting(length: int, size: int) -> int:
    if not 0 < length <= size:
        raise ValueError(f"frame_length must lie between 1 and the {size} samples, got {length}")
    return length


@fused
def _framed(x: Tensor, length: int, hop: int, first: bool) -> Tensor:
    if first:
        frames = fourier.frames(views.move_axes(x, [0], [x.ndim - 1]), length=length, hop=hop)
        return maps.copy(views.move_axes(frames, [x.ndim - 1, x.ndim], [0, 1]))
    return maps.copy(views.matrix_transpose(fourier.frames(x, length=length, hop=hop)))


@operator(method=False)
def frame(
    x: Tensor, frame_length: int, hop_length: int, axis: int = -1, name: str | None = None
) -> Tensor:
    """Frames, `hop_length` apart: [..., length, count], or with axis 0 [count, length, ...]."""
    hop = _check_framing(x, 1, hop_length, axis)
    length = sizes.deferred(_fitting, *as_ints([frame_length]), x._shape[axis])
    return _framed(x, length, hop, axis == 0)


def _overlapped_length(count: int, length: int, hop: int) -> int:
    if hop > length:
        raise ValueError(f"hop_length {hop} must not exceed the frames' length {length}")
    return (count - 1) * hop + length


@operator(method=False)
def overlap_add(x: Tensor, hop_length: int, axis: int = -1, name: str | None = None) -> Tensor:
    """The sum of frames, laid out as `frame` gives them, each moved on by `hop_length`."""
    hop, ends = _check_framing(x, 2, hop_length, axis), (x.ndim - 2, x.ndim - 1)
    frames = views.move_axes(x, (0, 1), ends) if axis == 0 else views.matrix_transpose(x)
    total = sizes.deferred(_overlapped_length, *frames._shape[-2:], hop)
    signal = fourier.overlap_add(frames, total=total, hop=hop)
    return maps.copy(views.move_axes(signal, ends[:1], [0])) if axis == 0 else signal
