"""Automatic mixed precision.

As in PaddlePaddle it is off on the CPU, where `auto_cast`, `decorate` and `GradScaler` change
nothing. With OARLOCK_AMP=1 in the environment they act as they do on an accelerator.
"""

from paddle.amp import debugging as debugging
from paddle.amp._decorate import amp_decorate as amp_decorate
from paddle.amp._decorate import decorate
from paddle.amp.amp_lists import black_list as black_list
from paddle.amp.amp_lists import white_list as white_list
from paddle.amp.auto_cast import amp_guard as amp_guard
from paddle.amp.auto_cast import (
    auto_cast,
    get_autocast_cpu_dtype,
    get_autocast_dtype,
    get_autocast_gpu_dtype,
    is_autocast_enabled,
    is_bfloat16_supported,
    is_float16_supported,
)
from paddle.amp.auto_cast import autocast as autocast
from paddle.amp.grad_scaler import AmpScaler as AmpScaler
from paddle.amp.grad_scaler import GradScaler
from paddle.amp.grad_scaler import OptimizerState as OptimizerState

__all__ = [
    "GradScaler",
    "auto_cast",
    "decorate",
    "get_autocast_cpu_dtype",
    "get_autocast_dtype",
    "get_autocast_gpu_dtype",
    "is_autocast_enabled",
    "is_bfloat16_supported",
    "is_float16_supported",
]
