"""The sum over all ranks from which SyncBatchNorm takes its statistics."""

from __future__ import annotations

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from paddle.distributed.communication._tasks import channel_of

_NAME = "SyncBatchNorm"


def _kernel(x: np.ndarray) -> np.ndarray:
    flat = x.flatten()
    channel_of(_NAME, None).reduce(f"{_NAME}({x.size} x {x.dtype})", {None: flat}, "SUM")
    return flat.reshape(x.shape)


_sum: Primitive = Primitive(
    _NAME, _kernel, lambda x: (x.shape, x.dtype), grads=[lambda g: sum_over_ranks(g)], impure=True
)


def sum_over_ranks(x: Tensor) -> Tensor:
    """The gradient is the sum of all ranks' gradients, so they must all run the backward pass."""
    channel_of(_NAME, None)  # which refuses to be traced
    return _sum(x)
