"""Fourier transforms on cuFFT, through CuPy. See `primitives.fourier` for the parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Axes = tuple[int, ...]


def _norm(inverse: bool, power: float) -> str:
    return ("backward", "ortho", "forward")[int(2 * (1 - power if inverse else power))]


def _complex(x: Any, axes: Axes, inverse: bool, power: float) -> Any:
    import cupy

    if not axes:
        return x
    transform = cupy.fft.ifftn if inverse else cupy.fft.fftn
    return transform(x, axes=tuple(sorted(axes)), norm=_norm(inverse, power))


def _fft(x: Any, axes: Axes, inverse: bool, power: float) -> Any:
    if not axes or x.dtype.kind not in "fc":
        return NotImplemented
    result = _complex(x, axes, inverse, power)
    return result if x.dtype.kind == "c" else result + 0  # no -0 in real bins, as on the host


def _rfft(x: Any, axes: Axes, inverse: bool, power: float) -> Any:
    import cupy

    if x.dtype.kind != "f":
        return NotImplemented
    # The copy is aligned as a complex number, which cuFFT needs of real input too.
    half = cupy.fft.rfft(x.copy(), axis=axes[-1], norm=_norm(False, power))
    return _complex(half.conj() if inverse else half, axes[:-1], inverse, power)


def _irfft(x: Any, axes: Axes, inverse: bool, power: float, length: int) -> Any:
    """cuFFT's result is undefined unless the first bin and the middle one are real."""
    import cupy

    if x.dtype.kind != "c" or length < 2:
        return NotImplemented
    half = _complex(x, axes[:-1], inverse, power).swapaxes(axes[-1], -1)
    half = half.copy() if inverse else half.conj()
    for place in (0,) if length % 2 else (0, length // 2):
        half[..., place : place + 1] = half[..., place : place + 1].real.copy()
    return cupy.fft.irfft(half, n=length, norm=_norm(True, power)).swapaxes(axes[-1], -1)


KERNELS: dict[str, Callable[..., Any]] = {"fft": _fft, "rfft": _rfft, "irfft": _irfft}
