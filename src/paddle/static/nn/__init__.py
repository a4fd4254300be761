"""Layers as functions, and control flow, for Programs."""

from paddle._lazy import load_on_use
from paddle.static.nn.control_flow import case, cond, switch_case, while_loop
from paddle.static.nn.python import py_func, static_pylayer

_MODULES = {
    "common": "common bilinear_tensor_product embedding fc prelu row_conv",
    "conv": "conv2d conv2d_transpose conv3d conv3d_transpose deform_conv2d",
    "loss": "loss nce",
    "metric": "metric",
    "norm": "batch_norm group_norm instance_norm layer_norm spectral_norm",
}
_LAZY = {name: f"static.nn.{path}" for path, names in _MODULES.items() for name in names.split()}
__getattr__ = load_on_use(globals(), _LAZY | {"create_parameter": "nn.parameter"})

__all__ = ["case", "cond", "py_func", "static_pylayer", "switch_case", "while_loop"]
