"""PaddlePaddle's Python API, on the Oarlock engine.

Oarlock is independent of PaddlePaddle's makers.
"""

from math import e, inf, nan, pi

from oarlock.core.dtypes import DType as dtype
from oarlock.core.dtypes import (
    bfloat16,
    complex64,
    complex128,
    float8_e4m3fn,
    float8_e5m2,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    pstring,
    uint8,
    uint16,
    uint32,
    uint64,
)
from oarlock.core.dtypes import bool_ as bool
from oarlock.core.dtypes import undefined as raw
from oarlock.core.tensor import Tensor
from paddle import (
    _lazy,
    autograd,
    decomposition,
    device,
    framework,
    linalg,
    pir,
    signal,
    sparse,
    static,
    tensor,
    utils,
    version,
)
from paddle.autograd import enable_grad, grad, is_grad_enabled, no_grad, set_grad_enabled
from paddle.batch import batch
from paddle.device import (
    Event,
    Stream,
    device_guard,
    get_default_device,
    get_device,
    get_device_module,
    set_default_device,
    set_device,
)
from paddle.device.build import *
from paddle.device.places import *
from paddle.framework import (
    disable_signal_handler,
    disable_static,
    enable_static,
    get_default_dtype,
    get_flags,
    in_dynamic_mode,
    set_default_dtype,
    set_flags,
)
from paddle.framework.dtype import finfo, iinfo
from paddle.tensor import *
from paddle.tensor._methods import Size
from paddle.utils.dlpack import from_dlpack, to_dlpack

__version__ = version.full_version
"""The version of Paddle's API. Oarlock's own is `oarlock.__version__`."""

newaxis = None
short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128

# Modules, and names from them, that load on first use.
_LAZY = {
    "amp": "amp",
    "base": "base",
    "callbacks": "callbacks",
    "compat": "compat",
    "core": "base.core",
    "cuda": "cuda",
    "distributed": "distributed",
    "distribution": "distribution",
    "fft": "fft",
    "hapi": "hapi",
    "incubate": "incubate",
    "inference": "inference",
    "io": "io",
    "jit": "jit",
    "metric": "metric",
    "nn": "nn",
    "onnx": "onnx",
    "optimizer": "optimizer",
    "pir_utils": "pir_utils",
    "profiler": "profiler",
    "regularizer": "regularizer",
    "sysconfig": "sysconfig",
    "vision": "vision",
    "DataParallel": "distributed.parallel",
    "IrGuard": "pir_utils",
    "LazyGuard": "nn.initializer",
    "Model": "hapi",
    "ParamAttr": "nn.parameter",
    "adaptive_avg_pool1d": "nn.functional",
    "async_save": "framework.io",
    "autocast": "amp",
    "check_shape": "base.data_feeder",
    "clear_async_save_task_queue": "framework.io",
    "conv1d": "nn.functional",
    "conv2d": "nn.functional",
    "conv3d": "nn.functional",
    "create_parameter": "nn.parameter",
    "flops": "hapi",
    "get_autocast_cpu_dtype": "amp",
    "get_autocast_dtype": "amp",
    "get_autocast_gpu_dtype": "amp",
    "group_norm": "nn.functional",
    "is_autocast_enabled": "amp",
    "layer_norm": "nn.functional",
    "load": "framework.io",
    "save": "framework.io",
    "summary": "hapi",
}
__getattr__ = _lazy.load_on_use(globals(), _LAZY)
