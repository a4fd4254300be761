"""Modes, flags and dtypes, and Paddle's older paths to names that live elsewhere."""

from paddle._lazy import load_on_use
from paddle.autograd import grad, no_grad
from paddle.device.places import *
from paddle.framework.dtype import convert_np_dtype_to_dtype_
from paddle.framework.flags import get_flags, set_flags
from paddle.framework.framework import (
    disable_signal_handler,
    disable_static,
    enable_static,
    get_default_dtype,
    in_dynamic_mode,
    in_dynamic_or_pir_mode,
    in_pir_mode,
    set_default_dtype,
)

__getattr__ = load_on_use(
    globals(),
    {
        "Block": "static.program",
        "ParamAttr": "nn.parameter",
        "Parameter": "nn.parameter",
        "Program": "static.program",
        "_current_expected_place": "base.framework",
        "_current_expected_place_": "base.framework",
        "core": "base.core",
        "dygraph_only": "base.framework",
        "in_pir_executor_mode": "base.framework",
        "io": "framework.io",
        "load": "framework.io",
        "save": "framework.io",
        "seed": "tensor",
        "switch_main_program": "base.framework",
        "switch_startup_program": "base.framework",
        "use_pir_api": "base.framework",
    },
)
