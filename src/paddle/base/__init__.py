"""Paddle's older paths to names that live elsewhere."""

from paddle.base import backward, core, dygraph
from paddle.device import CPUPlace, CUDAPlace
from paddle.static import (
    Executor,
    Program,
    default_main_program,
    default_startup_program,
    program_guard,
)
