"""Static mode: build a Program, then run it."""

import importlib
from typing import Any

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


def __getattr__(name: str) -> Any:
    if name != "nn":
        raise AttributeError(f"module 'paddle.static' has no attribute {name!r}")
    return importlib.import_module("paddle.static.nn")
