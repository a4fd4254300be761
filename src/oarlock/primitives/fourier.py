"""Fourier transforms over the last axis. None divides by the length."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import iota
from oarlock.primitives.maps import cast


def _multiplicity(length: Any, dtype: dtypes.DType) -> Tensor:
    """How often each bin of a half spectrum stands in the whole one."""
    bins = iota(length // 2 + 1)
    return cast((bins > 0) & (bins * 2 < length), dtype) + 1


def _rfft_type(x: Any) -> tuple[Shape, np.dtype]:
    return (*x.shape[:-1], x.shape[-1] // 2 + 1), dtypes.complex_of(dtypes.of(x.dtype)).numpy


def _irfft_type(x: Any, length: Any) -> tuple[Shape, np.dtype]:
    return (*x.shape[:-1], length), dtypes.real_of(dtypes.of(x.dtype)).numpy


fft: Primitive = Primitive(
    "fft",
    lambda x, inverse: np.fft.ifft(x, norm="forward") if inverse else np.fft.fft(x),
    lambda x, inverse: (x.shape, x.dtype),
    grads=[lambda g, inverse: fft(g, inverse=not inverse)],
)
"""From complex to complex."""

rfft: Primitive = Primitive(
    "rfft",
    lambda x: np.fft.rfft(x),
    _rfft_type,
    grads=[lambda g, like: irfft(g / _multiplicity(like[-1], g.dtype), length=like[-1])],
)
"""The first `length // 2 + 1` bins of a real signal's spectrum."""

irfft: Primitive = Primitive(
    "irfft",
    lambda x, length: np.fft.irfft(x, length, norm="forward"),
    _irfft_type,
    grads=[lambda g, length: rfft(g) * _multiplicity(length, dtypes.complex_of(g.dtype))],
)
"""The real signal of `length` samples, from the bins that `rfft` gives."""


def _envelope_kernel(x: np.ndarray) -> np.ndarray:
    if (gaps := np.flatnonzero(np.abs(x) < 1e-11)).size:
        raise ValueError(f"the overlapping windows add up to zero at sample {gaps[0]}")
    return x.copy()


checked_envelope = Primitive(
    "checked_envelope", _envelope_kernel, lambda x: (x.shape, x.dtype), grads=[lambda g: g]
)
"""A copy of the summed squared windows. Raises ValueError when it runs, if they leave a gap."""
