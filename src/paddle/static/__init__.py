"""Static mode: build a Program, then run it."""

from paddle._lazy import load_on_use
from paddle.pir import Value as Variable
from paddle.static.backward import append_backward, gradients
from paddle.static.compiler import BuildStrategy, CompiledProgram
from paddle.static.executor import Executor
from paddle.static.input import InputSpec
from paddle.static.program import (
    Program,
    data,
    default_main_program,
    default_startup_program,
    program_guard,
)
from paddle.static.scope import Scope, global_scope, scope_guard

_MODULES = {
    "base.framework": "cpu_places cuda_places device_guard name_scope xpu_places",
    "nn.parameter": "Parameter create_parameter",
    "static.averaging": "ExponentialMovingAverage",
    "static.inference_export": (
        "normalize_program save_inference_model save_to_file serialize_persistables "
        "serialize_program"
    ),
    "static.inference_io": (
        "deserialize_persistables deserialize_program load_from_file load_inference_model"
    ),
    "static.io": "io load load_program_state save set_program_state",
    "static.nn": "nn",
    "static.nn.common": "setitem",
    "static.nn.metric": "accuracy auc ctr_metric_bundle",
    "static.nn.python": "Print py_func",
    "static.parameters": "WeightNormParamAttr create_global_var",
}
_LAZY = {name: module for module, names in _MODULES.items() for name in names.split()}
__getattr__ = load_on_use(globals(), _LAZY)

__all__ = [
    "BuildStrategy",
    "CompiledProgram",
    "Executor",
    "InputSpec",
    "Program",
    "Scope",
    "Variable",
    "append_backward",
    "data",
    "default_main_program",
    "default_startup_program",
    "global_scope",
    "gradients",
    "program_guard",
    "scope_guard",
]
