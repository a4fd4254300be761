"""The short-time Fourier transform and its inverse."""

from __future__ import annotations

import math
from typing import Any

from oarlock.core import dtypes, promotion, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, fourier, indexing, maps, views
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


def _padded(x: Tensor, before: int, after: int) -> Tensor:
    """With zeros at both ends of the last axis."""
    ends = [creation.full((*x._shape[:-1], size), 0, x.dtype) for size in (before, after)]
    return views.concat([ends[0], x, ends[1]], x.ndim - 1)


def _window(window: Tensor | None, width: int, size: int, dtype: DType) -> Tensor:
    """The window in the middle of `size` samples, in at least the precision of the real `dtype`."""
    if window is None:
        window = creation.full((width,), 1, dtype)
    if not isinstance(window, Tensor):
        raise ArgumentError(f"window must be a Tensor, got {type(window).__name__}")
    if sizes.shapes_differ(window._shape, (width,)):
        raise AssertedError(f"window must have shape [{width}], got {list(window._shape)}")
    window = maps.cast(views.reshape(window, (width,)), promotion.join(dtype, window.dtype))
    return _padded(window, (size - width) // 2, (size - width + 1) // 2)


def _precision(x: Tensor) -> DType:
    dtype = dtypes.default() if x.dtype.kind in "bui" else x.dtype
    return dtypes.computed_in(dtypes.real_of(dtype))


def _frame_positions(count: Any, size: int, hop: int) -> Tensor:
    """Where in the signal each sample of each frame lies."""
    return views.reshape(creation.iota(count) * hop, (count, 1)) + creation.iota(size)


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
        x = _padded(x, pad, pad)
    if normalized:
        weights = weights / math.sqrt(size)
    frames = indexing.take(x, _frame_positions(count, size, hop), axis) * weights
    if not x.dtype.is_complex and (onesided is None or onesided):
        return views.matrix_transpose(fourier.rfft(frames))
    frames = maps.cast(frames, dtypes.complex_of(x.dtype))
    return views.matrix_transpose(fourier.fft(frames, inverse=False))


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

    spectra, axis = (
        views.matrix_transpose(maps.cast(x, dtypes.complex_of(weights.dtype))),
        x.ndim - 2,
    )
    if return_complex:
        frames = fourier.fft(spectra, inverse=True)
    else:
        frames = fourier.irfft(views.narrow(spectra, axis + 1, 0, size // 2 + 1), length=size)
    frames = frames * (weights / (math.sqrt(size) if normalized else size))
    positions = _frame_positions(x._shape[-1], size, hop)

    def overlap_add(parts: Tensor) -> Tensor:
        zeros = creation.full((*parts._shape[:-2], total), 0, parts.dtype)
        added = indexing.index_add(zeros, positions, parts, zeros.ndim - 1)
        return views.narrow(added, zeros.ndim - 1, start, stop)

    envelope = overlap_add(views.broadcast_to(weights * weights, positions._shape))
    return overlap_add(frames) / fourier.checked_envelope(envelope)
