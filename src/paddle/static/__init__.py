"""Static mode: build a Program, then run it."""

from paddle.static.executor import Executor
from paddle.static.input import InputSpec
from paddle.static.program import (
    Program,
    data,
    default_main_program,
    default_startup_program,
    gradients,
    program_guard,
)

__all__ = [
    "Executor",
    "InputSpec",
    "Program",
    "data",
    "default_main_program",
    "default_startup_program",
    "gradients",
    "program_guard",
]
