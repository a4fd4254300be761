"""The older paths to modes, Programs and dtypes."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn, TypeVar, cast

from oarlock.core.errors import AssertedError
from paddle._lazy import load_on_use
from paddle.base import core, unique_name
from paddle.device import CPUPlace, CUDAPlace, Place, as_place, build
from paddle.device.build import *
from paddle.framework.dtype import convert_np_dtype_to_dtype_, convert_np_dtype_to_proto_type
from paddle.framework.flags import flag_guard, get_flags, set_flags
from paddle.framework.framework import (
    disable_signal_handler,
    dynamic_mode,
    in_dynamic_or_pir_mode,
    in_pir_mode,
)
from paddle.framework.framework import in_dynamic_mode as in_dygraph_mode
from paddle.pir import Value as Variable
from paddle.static import program as _programs
from paddle.static.blocks import Block, Operation
from paddle.static.program import (
    Program,
    default_main_program,
    default_startup_program,
    program_guard,
)

F = TypeVar("F", bound=Callable[..., Any])

Operator = Operation
use_pir_api = in_pir_executor_mode = in_dynamic_or_pir_mode


def _current_expected_place() -> Place:
    return as_place(None)


_current_expected_place_ = _current_expected_place


def cpu_places(device_count: int | None = None) -> list[Place]:
    """That many CPU places; by default as many as the environment variable CPU_NUM says, or one."""
    count = int(os.environ.get("CPU_NUM", 1)) if device_count is None else device_count
    return [CPUPlace() for _ in range(count)]


def cuda_places(device_ids: Sequence[int] | None = None) -> list[Place]:
    """By default those that the environment variable FLAGS_selected_gpus lists, or all."""
    if not (count := build.device_count()):
        raise AssertedError("cuda_places: there is no usable GPU")
    if device_ids is None:
        selected = os.environ.get("FLAGS_selected_gpus")  # noqa: SIM112
        device_ids = list(map(int, selected.split(","))) if selected else range(count)
    return list(map(CUDAPlace, [device_ids] if isinstance(device_ids, int) else device_ids))


def xpu_places(device_ids: Sequence[int] | None = None) -> NoReturn:
    """There are none."""
    raise AssertedError("xpu_places: Oarlock does not run on XPUs")


@contextmanager
def device_guard(device: str | None = None) -> Iterator[None]:
    """A hint for a block of a Program, all of which runs on its Executor's device."""
    as_place(device or None)
    yield


@contextmanager
def name_scope(prefix: str | None = None) -> Iterator[None]:
    """Label a block of operators. The label is not kept."""
    if not isinstance(prefix, str | None):
        raise TypeError(f"name_scope: prefix must be a string, got {prefix!r}")
    yield


def grad_var_name(var_name: str) -> str:
    return f"{var_name}@GRAD"


def _dygraph_guard(tracer: object) -> AbstractContextManager[None]:
    """Static mode for a block if `tracer` is None, and otherwise eager mode."""
    return dynamic_mode(tracer is not None)


def _only_if(dynamic: bool, func: F) -> F:
    @functools.wraps(func)
    def checked(*args: Any, **kwargs: Any) -> Any:
        if in_dygraph_mode() != dynamic:
            raise AssertionError(f"{func.__name__}: needs {'eager' if dynamic else 'static'} mode")
        return func(*args, **kwargs)

    return cast(F, checked)


dygraph_only = functools.partial(_only_if, True)
static_only = dygraph_not_support = functools.partial(_only_if, False)


def _switch(role: str, program: Program) -> Program:
    if not isinstance(program, Program):
        raise TypeError(f"switch_{role}_program: needs a Program, got {program!r}")
    before, _programs._defaults[role] = _programs._defaults[role], program
    _programs._follow_default()
    return before


def switch_main_program(program: Program) -> Program:
    """Make `program` the default main Program, and return the one before."""
    return _switch("main", program)


def switch_startup_program(program: Program) -> Program:
    return _switch("startup", program)


__getattr__ = load_on_use(
    globals(), {"EagerParamBase": "base.param_attr", "Parameter": "nn.parameter"}
)
