"""The module that operator tests in Paddle's style import as `op_test`.

It uses Paddle's API alone, and relative imports, so it also loads under that name beside
PaddlePaddle, where its verdicts can be checked.
"""

from .arrays import convert_float_to_uint16, convert_uint16_to_float
from .case import OpTest
from .helpers import (
    OpTestTool,
    get_device,
    get_device_place,
    get_devices,
    get_places,
    is_custom_device,
    paddle_static_guard,
    skip_check_grad_ci,
    skip_check_inplace_ci,
)

__all__ = [
    "OpTest",
    "OpTestTool",
    "convert_float_to_uint16",
    "convert_uint16_to_float",
    "get_device",
    "get_device_place",
    "get_devices",
    "get_places",
    "is_custom_device",
    "paddle_static_guard",
    "skip_check_grad_ci",
    "skip_check_inplace_ci",
]
