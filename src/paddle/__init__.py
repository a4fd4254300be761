"""PaddlePaddle's Python API, on the Oarlock engine.

Oarlock is independent of PaddlePaddle's makers.
"""

import importlib as _importlib
import typing as _typing

from oarlock.core.dtypes import DType as dtype
from oarlock.core.dtypes import (
    bfloat16,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
)
from oarlock.core.dtypes import bool_ as bool
from oarlock.core.tensor import Tensor
from paddle import (
    autograd,
    base,
    decomposition,
    device,
    framework,
    linalg,
    pir,
    signal,
    sparse,
    static,
    tensor,
)
from paddle.autograd import enable_grad, grad, is_grad_enabled, no_grad, set_grad_enabled
from paddle.base import core
from paddle.device import *
from paddle.framework import (
    disable_static,
    enable_static,
    get_default_dtype,
    in_dynamic_mode,
    set_default_dtype,
)
from paddle.tensor import *
from paddle.tensor._methods import Size

__version__ = "3.3.1"
"""The version of Paddle's API. Oarlock's own is `oarlock.__version__`."""

# Modules, and names from them, that load on first use.
_LAZY = {
    "fft": "fft",
    "incubate": "incubate",
    "jit": "jit",
    "nn": "nn",
    "optimizer": "optimizer",
    "profiler": "profiler",
    "regularizer": "regularizer",
    "vision": "vision",
    "ParamAttr": "nn.parameter",
    "create_parameter": "nn.parameter",
}


def __getattr__(name: str) -> _typing.Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'paddle' has no attribute {name!r}")
    module = _importlib.import_module(f"paddle.{_LAZY[name]}")
    return module if _LAZY[name] == name else getattr(module, name)
