"""Paddle's older paths to names that live elsewhere."""

from paddle._lazy import load_on_use
from paddle.base import backward, core, data_feeder, dygraph, executor, framework, unique_name
from paddle.base import core as libpaddle
from paddle.base.core import DenseTensor
from paddle.base.dygraph import disable_dygraph, enable_dygraph
from paddle.base.framework import (
    Variable,
    cpu_places,
    cuda_places,
    device_guard,
    in_dygraph_mode,
    in_dynamic_or_pir_mode,
    in_pir_mode,
    name_scope,
)
from paddle.device.build import *
from paddle.device.places import *
from paddle.framework import get_flags, set_flags
from paddle.static import (
    BuildStrategy,
    CompiledProgram,
    Executor,
    Program,
    Scope,
    default_main_program,
    default_startup_program,
    global_scope,
    gradients,
    program_guard,
    scope_guard,
)
from paddle.utils import require_version

Tensor = DenseTensor

__getattr__ = load_on_use(
    globals(),
    {
        "ParamAttr": "nn.parameter",
        "WeightNormParamAttr": "static.parameters",
        "compiler": "static.compiler",
        "layer_helper": "base.layer_helper",
        "param_attr": "base.param_attr",
    },
)
