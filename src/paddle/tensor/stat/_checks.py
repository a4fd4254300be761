"""A check of a tensor's values that a graph repeats on each run."""

from __future__ import annotations

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor


def _kernel(x: np.ndarray, valid: np.ndarray, demand: str) -> np.ndarray:
    if not valid.all():
        raise ValueError(f"{demand}, got {np.array2string(x, threshold=12)}")
    return x.copy()


_checked = Primitive(
    "checked", _kernel, lambda x, valid, demand: (x.shape, x.dtype), grads=[lambda g: g, None]
)


def checked(x: Tensor, valid: Tensor, demand: str) -> Tensor:
    """A copy of `x`, or a ValueError that states the `demand` unless all is `valid`."""
    return _checked(x, valid, demand=demand)
