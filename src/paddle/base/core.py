"""The names of Paddle's native module that programs and tests use."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from oarlock.core import dtypes, memory
from oarlock.core.dtypes import DType as DataType
from oarlock.core.state import settings
from oarlock.core.system import MOST_THREADS
from oarlock.core.tensor import Tensor, wrap
from paddle._arguments import DTypeLike
from paddle.device.build import *
from paddle.device.build import device_count as get_cuda_device_count
from paddle.device.build import get_all_custom_device_type, get_available_custom_device
from paddle.device.places import *
from paddle.device.places import Place, as_place
from paddle.framework.dtype import VarType
from paddle.static.scope import Scope
from paddle.tensor._methods.dense import DenseTensor

_Scope = Scope
eager = SimpleNamespace(Tensor=Tensor)


class VarDesc:
    VarType = VarType


def is_bfloat16_supported(place: Place) -> bool:
    """Every dtype computes on every place that exists."""
    return bool(as_place(place))


is_float16_supported = is_bfloat16_supported


def _absent() -> bool:
    """This library is no part of Oarlock."""
    return False


is_compiled_with_onednn = is_compiled_with_mkldnn = is_compiled_with_nccl = _absent
is_compiled_with_dist = is_compiled_with_mpi = _absent
supports_bfloat16 = supports_int8 = _absent  # they ask about oneDNN's kernels


def set_num_threads(count: int) -> None:
    """How many threads compiled kernels run on from now on."""
    if not (isinstance(count, int) and 1 <= count <= MOST_THREADS):
        raise ValueError(f"set_num_threads: needs 1 to {MOST_THREADS} threads, got {count!r}")
    settings.threads = count


def frombuffer(buffer: Any, dtype: DTypeLike, count: int = -1, offset: int = 0) -> Tensor:
    """A vector with a copy of `count` elements from `offset` bytes into `buffer`, or of all."""
    return wrap(memory.copy(np.frombuffer(buffer, dtypes.convert(dtype).numpy, count, offset)))


def _set_prim_all_enabled(value: bool) -> None:
    """A hint with no effect: `decompose` always works, and gradients are always primitives."""


_set_prim_forward_enabled = _set_prim_backward_enabled = _set_prim_all_enabled
set_prim_eager_enabled = _set_prim_all_enabled
