"""Programs with variables, for tests on both implementations."""

from contextlib import contextmanager

import numpy as np

import paddle
from paddle import static


@contextmanager
def building():
    """Static mode with new Programs, names and scope."""
    programs = static.Program(), static.Program()
    paddle.enable_static()
    try:
        with (
            static.program_guard(*programs),
            paddle.utils.unique_name.guard(),
            static.scope_guard(static.Scope()),
        ):
            yield programs
    finally:
        paddle.disable_static()


def held(name):
    return np.array(static.global_scope().find_var(name).get_tensor())
