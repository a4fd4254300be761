"""The common elementwise work on complex numbers, for which no kernel is generated, on CuPy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


def _composed(cupy: Any, x: Any, y: Any) -> Any:
    result = cupy.empty(np.broadcast_shapes(x.shape, y.shape), np.result_type(x.dtype, "F"))
    result.real[...], result.imag[...] = x, y
    return result


def _cast(cupy: Any, x: Any, dtype: Any) -> Any:
    """A real result is narrowed afterwards, by a generated kernel."""
    if dtype.kind == "b":
        return NotImplemented
    return x.astype(dtype.numpy) if dtype.kind == "c" else x.real


KERNELS: dict[str, Callable[..., Any]] = {
    "absolute": lambda cupy, x: cupy.absolute(x),
    "add": lambda cupy, x, y: cupy.add(x, y),
    "cast": _cast,
    "complex": _composed,
    "conj": lambda cupy, x: x.conj(),
    "divide": lambda cupy, x, y: cupy.divide(x, y),
    "exp": lambda cupy, x: cupy.exp(x),
    "imag": lambda cupy, x: x.imag,
    "multiply": lambda cupy, x, y: cupy.multiply(x, y),
    "negative": lambda cupy, x: -x,
    "real": lambda cupy, x: x.real,
    "subtract": lambda cupy, x, y: cupy.subtract(x, y),
    "where": lambda cupy, condition, x, y: cupy.where(condition, x, y),
}


def kernel(cupy: Any, name: str, dtypes: Iterable[np.dtype]) -> Callable[..., Any] | None:
    """For a primitive whose operands and results have these dtypes."""
    if name in KERNELS and any(dtype.kind == "c" for dtype in dtypes):
        return functools.partial(KERNELS[name], cupy)
    return None
